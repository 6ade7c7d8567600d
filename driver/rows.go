package driver

import (
	"database/sql/driver"
	"io"
	"strconv"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

type rows struct {
	columns []ballpark.Column
	left    [][]any
}

func (r *rows) Close() error { return nil }

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, column := range r.columns {
		names[i] = column.Name
	}
	return names
}

// Next gives exact numbers that are no int64, nested values and infinite dates as text.
func (r *rows) Next(dest []driver.Value) error {
	if len(r.left) == 0 {
		return io.EOF
	}
	for i, value := range r.left[0] {
		switch value.(type) {
		case ballpark.Decimal, ballpark.JSON, ballpark.Eternity:
			dest[i] = r.columns[i].Text(value)
		case float32: // by its digits, so that 0.1 stays 0.1
			dest[i], _ = strconv.ParseFloat(r.columns[i].Text(value), 64)
		default:
			dest[i] = value
		}
	}
	r.left = r.left[1:]
	return nil
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	if _, _, decimal := r.ColumnTypePrecisionScale(i); decimal {
		return "DECIMAL"
	}
	return r.columns[i].Type
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := duck.Type(r.columns[i].Type)
	if width, places, exact := t.Digits(); exact && !t.Integer() {
		return int64(width), int64(places), true
	}
	return 0, 0, false
}
