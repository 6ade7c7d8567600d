package export

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A boundedColumn names a column and the two that hold its bounds.
type boundedColumn struct {
	index  int
	Column string `json:"column"`
	Lower  string `json:"lower"`
	Upper  string `json:"upper"`
}

// boundedColumns lists those that are estimated, or could have been. So a query that
// comes to be answered exactly keeps its columns.
func boundedColumns(a *ballpark.Answer) (bounded []boundedColumn) {
	fresh := namer(a.Columns)
	for c, column := range a.Columns {
		if column.Numeric() && slices.Contains(a.Measures, c) || estimated(a, c) {
			bounded = append(bounded, boundedColumn{c, column.Name, fresh(column.Name + "_lower"), fresh(column.Name + "_upper")})
		}
	}
	return bounded
}

// namer gives names for more columns. One that is taken gets an underscore more.
func namer(columns []ballpark.Column) func(name string) string {
	taken := map[string]bool{}
	for _, column := range columns {
		taken[strings.ToLower(column.Name)] = true
	}
	return func(name string) string {
		for taken[strings.ToLower(name)] {
			name += "_"
		}
		taken[strings.ToLower(name)] = true
		return name
	}
}

func estimated(a *ballpark.Answer, c int) bool {
	return !a.Exact && slices.ContainsFunc(a.Bounds, func(row []*ballpark.Bound) bool { return row[c] != nil })
}

// boundOf gives that of a cell. An exact number is its own, and NULL has none.
func boundOf(a *ballpark.Answer, r, c int) (_ ballpark.Bound, present bool) {
	var value any
	switch {
	case a.Batch != nil:
		value = duck.ValueAt(a.Batch.Column(c), r)
	case a.Bounds[r][c] != nil:
		return *a.Bounds[r][c], true
	default:
		value = a.Rows[r][c]
	}
	x, numeric := ballpark.Float(value)
	return ballpark.Bound{Lo: x, Hi: x}, numeric
}

// withBounds gives an answer with columns for some bounds, to be written as text.
func withBounds(a *ballpark.Answer, bounded []boundedColumn) *ballpark.Answer {
	if bounded == nil {
		return a
	}
	wide := &ballpark.Answer{Columns: slices.Clone(a.Columns), Rows: slices.Clone(a.Rows), Offset: a.Offset, More: a.More}
	for _, b := range slices.Backward(bounded) {
		wide.Columns = slices.Insert(wide.Columns, b.index+1,
			ballpark.Column{Name: b.Lower, Type: string(duck.Double)}, ballpark.Column{Name: b.Upper, Type: string(duck.Double)})
		for r, row := range wide.Rows {
			ends := []any{nil, nil}
			if bound, present := boundOf(a, r, b.index); present {
				ends = []any{bound.Lo, bound.Hi}
			}
			wide.Rows[r] = slices.Concat(row[:b.index+1], ends, row[b.index+1:])
		}
	}
	return wide
}

// annotated gives an answer's batch with columns for some bounds, and with its promise.
func annotated(batch arrow.RecordBatch, a *ballpark.Answer, bounded []boundedColumn) arrow.RecordBatch {
	fields, columns := batch.Schema().Fields(), slices.Clone(batch.Columns())
	for _, b := range slices.Backward(bounded) {
		lower, upper := array.NewFloat64Builder(memory.DefaultAllocator), array.NewFloat64Builder(memory.DefaultAllocator)
		for r := range a.Len() {
			if bound, present := boundOf(a, r, b.index); present {
				lower.Append(bound.Lo)
				upper.Append(bound.Hi)
			} else {
				lower.AppendNull()
				upper.AppendNull()
			}
		}
		fields = slices.Insert(fields, b.index+1,
			arrow.Field{Name: b.Lower, Type: lower.Type(), Nullable: true}, arrow.Field{Name: b.Upper, Type: upper.Type(), Nullable: true})
		columns = slices.Insert(columns, b.index+1, lower.NewArray(), upper.NewArray())
	}
	metadata := arrow.NewMetadata([]string{metadataKey}, []string{promiseOf(a, bounded)})
	return array.NewRecordBatch(arrow.NewSchema(fields, &metadata), columns, batch.NumRows())
}
