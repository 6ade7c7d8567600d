package postgres

import (
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/postgres/pgcatalog"
	"github.com/ballpark-sql/ballpark/internal/sql/pgsql"
)

// A field is a column of a result.
type field struct {
	pgsql.Column
	sent pgcatalog.Type
	// nameOf shows the values of a type such as regclass.
	nameOf func(oid int64) string
}

func fieldOf(column pgsql.Column) field {
	column.Name = strings.ReplaceAll(column.Name, "\x00", "")
	return field{Column: column, sent: pgcatalog.Sent(column.Type)}
}

// fields gives those of a statement's rows: what its translation knows of them, and otherwise what DuckDB says.
func (r restatement) fields(held []ballpark.Column) (fields []field, _ error) {
	for i, column := range typed(held) {
		if len(r.Columns) == len(held) {
			column.Name = r.Columns[i].Name
			if r.Columns[i].Type.Name != "" {
				column.Type = r.Columns[i].Type
			}
		}
		f := fieldOf(column)
		if strings.HasPrefix(f.Type.Name, "reg") {
			facts, err := r.facts()
			if err != nil {
				return nil, err
			}
			f.nameOf = facts.Namer()
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// admits reports whether the values of another field can be sent as this one was
// described. They differ when DuckDB has chosen a type by a parameter's value.
func (f field) admits(other field) bool {
	integer := func(f field) bool { return slices.Contains([]string{"int2", "int4", "int8"}, f.sent.Name) }
	return f.sent.OID == other.sent.OID || f.sent.Category == "S" ||
		f.sent.Category == "N" && other.sent.Category == "N" && (integer(other) || !integer(f))
}
