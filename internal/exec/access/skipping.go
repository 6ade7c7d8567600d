package access

import (
	"context"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Unskipped estimates the share of the table's rows that DuckDB reads for the frame's filter. It passes over
// the row groups whose least and greatest values rule them out, which is most where the files are sorted by a filtered column.
func (f *Frame) Unskipped(ctx context.Context) float64 {
	t, least := f.Table, 1.0
	if f.Plan.PerKey != nil {
		return least
	}
	limits := map[duck.Column][]*syntax.Expr{}
	for _, condition := range f.Plan.Filter {
		subject, op, _, compares := condition.AgainstConstant()
		if !compares || op == "<>" || subject.Op != syntax.Column {
			continue
		}
		if column, own := catalog.FindColumn(t.Snapshot.Columns, subject.Name); own {
			limits[column] = append(limits[column], condition)
		}
	}
	for column, conditions := range limits {
		if overlap, sorted := t.samples.Overlaps[column.Name]; sorted {
			least = min(least, overlap+f.pilotShare(ctx, conditions))
		}
	}
	return least
}

// pilotShare estimates the share of the rows that pass a filter.
func (f *Frame) pilotShare(ctx context.Context, filter []*syntax.Expr) float64 {
	base := f.Table.base
	look := scan.Look{Span: scan.Span{From: catalog.NoRows, To: base.Stored.Pilot}}
	result, err := f.Request.Scanner.Open(&scan.Request{Source: base.Source, Filter: filter}).Scan(ctx, look)
	if err != nil {
		return 1
	}
	return result.Passed() / float64(max(1, base.Stored.RowsAt(look.To)))
}
