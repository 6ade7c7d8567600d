package duck

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var arrowTypes = map[Type]arrow.DataType{
	Boolean: arrow.FixedWidthTypes.Boolean, Float: arrow.PrimitiveTypes.Float32, Double: arrow.PrimitiveTypes.Float64,
	"TINYINT": arrow.PrimitiveTypes.Int8, "SMALLINT": arrow.PrimitiveTypes.Int16,
	"INTEGER": arrow.PrimitiveTypes.Int32, BigInt: arrow.PrimitiveTypes.Int64,
	"UTINYINT": arrow.PrimitiveTypes.Uint8, "USMALLINT": arrow.PrimitiveTypes.Uint16,
	"UINTEGER": arrow.PrimitiveTypes.Uint32, "UBIGINT": arrow.PrimitiveTypes.Uint64,
	Date:          arrow.FixedWidthTypes.Date32,
	"TIMESTAMP_S": &arrow.TimestampType{Unit: arrow.Second}, "TIMESTAMP_MS": &arrow.TimestampType{Unit: arrow.Millisecond},
	Timestamp: &arrow.TimestampType{Unit: arrow.Microsecond}, TimestampNS: &arrow.TimestampType{Unit: arrow.Nanosecond},
}

// arrowType is the one that a stream gives a type, or nil if only DuckDB can make its values.
func (e *Engine) arrowType(ctx context.Context, t Type) (arrow.DataType, error) {
	const mostDigits = 38
	width, scale, exact := t.Digits()
	switch {
	case t.textInArrow():
		return arrow.BinaryTypes.String, nil
	case t == TimestampTZ:
		zone, err := e.TimeZone(ctx)
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: zone}, err
	case exact && arrowTypes[t] == nil:
		return &arrow.Decimal128Type{Precision: int32(min(width, mostDigits)), Scale: int32(scale)}, nil
	default:
		return arrowTypes[t], nil
	}
}

// Batch gives rows of Go values as the batch that a stream would. Those of native types take no round trip.
func (e *Engine) Batch(ctx context.Context, columns []Column, rows [][]any) (arrow.RecordBatch, error) {
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	for c, column := range columns {
		t, err := e.arrowType(ctx, column.Type)
		if err == nil && t != nil {
			arrays[c], err = build(t, rows, c)
		} else if err == nil {
			arrays[c], err = e.recast(ctx, column.Type, rows, c)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot write the column %s as Arrow: %w", column.Name, err)
		}
		fields[c] = arrow.Field{Name: column.Name, Type: arrays[c].DataType(), Nullable: true}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(len(rows))), nil
}

// recast has DuckDB read a column's text back into its type.
func (e *Engine) recast(ctx context.Context, t Type, rows [][]any, c int) (arrow.Array, error) {
	values := make([][]any, len(rows), len(rows)+1)
	for r, row := range rows {
		values[r] = row[c : c+1]
	}
	values = append(values, []any{nil}) // since no rows would give no batch
	result, err := e.Stream(WithArrow(ctx), Values(values, []Type{t}), math.MaxInt64, nil)
	if err != nil {
		return nil, err
	}
	return array.NewSlice(result.Batch.Column(0), 0, int64(len(rows))), nil
}

func build(t arrow.DataType, rows [][]any, c int) (arrow.Array, error) {
	b := array.NewBuilder(memory.DefaultAllocator, t)
	b.Reserve(len(rows))
	for _, row := range rows {
		if err := appendValue(b, row[c]); err != nil {
			return nil, err
		}
	}
	return b.NewArray(), nil
}

func appendValue(builder array.Builder, value any) error {
	if value == nil {
		builder.AppendNull()
		return nil
	}
	switch b := builder.(type) {
	case *array.StringBuilder:
		b.Append(*Castable(value))
	case *array.Float64Builder:
		x, _ := ToFloat(value)
		b.Append(x)
	case *array.Decimal128Builder:
		digits, ok := new(big.Int).SetString(strings.Replace(fmt.Sprint(value), ".", "", 1), 10)
		if !ok || digits.BitLen() > 127 {
			return fmt.Errorf("%v does not fit a decimal", value)
		}
		b.Append(decimal128.FromBigInt(digits))
	case *array.Date32Builder:
		b.Append(arrow.Date32(ticksOf(value, math.MaxInt32, func(t time.Time) int64 { return t.Unix() / 86400 })))
	case *array.TimestampBuilder:
		t, _ := b.Type().(*arrow.TimestampType)
		b.Append(arrow.Timestamp(ticksOf(value, math.MaxInt64, counters[t.Unit])))
	default:
		return builder.AppendValueFromString(fmt.Sprint(value))
	}
	return nil
}

var counters = map[arrow.TimeUnit]func(time.Time) int64{
	arrow.Second: time.Time.Unix, arrow.Millisecond: time.Time.UnixMilli,
	arrow.Microsecond: time.Time.UnixMicro, arrow.Nanosecond: time.Time.UnixNano,
}

// ticksOf undoes instant.
func ticksOf(value any, infinity int64, count func(time.Time) int64) int64 {
	switch t, finite := value.(time.Time); {
	case finite:
		return count(t)
	case value == MinusInfinity:
		return -infinity
	default:
		return infinity
	}
}

// ValueAt gives one of a batch's values as Query would, if its type is native. Of any other it gives text that is fit to show.
func ValueAt(column arrow.Array, row int) any {
	if column.IsNull(row) {
		return nil
	}
	switch a := column.(type) {
	case *array.Boolean:
		return a.Value(row)
	case *array.Float32:
		return a.Value(row)
	case *array.Float64:
		return a.Value(row)
	case *array.Int8, *array.Int16, *array.Int32, *array.Int64, *array.Uint8, *array.Uint16, *array.Uint32, *array.Uint64:
		n, _ := new(big.Int).SetString(a.ValueStr(row), 10)
		return narrowest(n)
	case *array.Decimal128:
		if t, _ := a.DataType().(*arrow.Decimal128Type); t.Scale > 0 {
			return scaled(a.Value(row).BigInt(), int(t.Scale))
		}
		return narrowest(a.Value(row).BigInt())
	case *array.Date32:
		return instant(int64(a.Value(row)), math.MaxInt32, func(int64) time.Time { return a.Value(row).ToTime() })
	case *array.Timestamp:
		t, _ := a.DataType().(*arrow.TimestampType)
		return instant(int64(a.Value(row)), math.MaxInt64, func(int64) time.Time {
			if zone, err := t.GetZone(); err == nil {
				return a.Value(row).ToTime(t.Unit).In(zone)
			}
			return a.Value(row).ToTime(t.Unit)
		})
	case *array.MonthDayNanoInterval:
		v := a.Value(row)
		return fmt.Sprintf("%d months %d days %v", v.Months, v.Days, time.Duration(v.Nanoseconds))
	case array.ListLike, *array.Struct:
		if text, err := json.Marshal(a.GetOneForMarshal(row)); err == nil {
			return JSON(text)
		}
	}
	return column.ValueStr(row)
}
