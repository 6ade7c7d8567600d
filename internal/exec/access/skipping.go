package access

import (
	"context"
	"fmt"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Unskipped estimates the share of the table's rows that DuckDB reads for the frame's filter. It passes over
// the row groups whose least and greatest values rule them out, which is most where the files are sorted by a filtered column.
func (f *Frame) Unskipped(ctx context.Context) float64 {
	t, least := f.Table, 1.0
	if !t.Site.Traits().Sealed || f.Plan.PerKey != nil {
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
		if overlap := t.overlap(ctx, column); overlap < 0.5 {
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

// overlap is the chance that a row group's range of a column has the least value of another, going by a few files.
func (t *Table) overlap(ctx context.Context, column duck.Column) float64 {
	if known, found := t.overlaps.Load(column.Name); found {
		return known.(float64)
	}
	const mostFiles, enoughRows = 8, 4 << 20
	var paths []string
	rows, files := int64(0), t.Snapshot.Known
	for i := 0; i < len(files) && rows < enoughRows; i += (len(files) + mostFiles - 1) / mostFiles {
		paths, rows = append(paths, files[i].Path), rows+files[i].Rows
	}
	found, err := t.engine.Rows(ctx, fmt.Sprintf(`
		WITH zones AS (
			SELECT row_number() OVER () AS n, TRY_CAST(stats_min_value AS %s) AS lo, TRY_CAST(stats_max_value AS %[1]s) AS hi
			FROM parquet_metadata(%s) WHERE path_in_schema = %s LIMIT 256)
		SELECT avg(coalesce(a.lo BETWEEN b.lo AND b.hi, true)::INTEGER) FROM zones a JOIN zones b ON a.n <> b.n`,
		column.Type, duck.Paths(paths...), duck.Text(column.Name)))
	overlap := 1.0
	if err == nil && found[0][0] != nil {
		overlap, _ = duck.ToFloat(found[0][0])
	}
	if ctx.Err() == nil {
		t.overlaps.Store(column.Name, overlap)
	}
	return overlap
}
