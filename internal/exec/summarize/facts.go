package summarize

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// unplaced takes the position off an error in SQL that the user did not write.
func unplaced(err error) error {
	if failure, ok := errors.AsType[*duck.Error](err); ok {
		failure.Offset = -1
	}
	return err
}

// countRows counts the rows and the NULLs. For a table, DuckDB does that from the footers.
func (j *job) countRows(ctx context.Context) error {
	rows, err := j.exactly(ctx, "SELECT count(*), "+each(j.columns, "count(?)")+" FROM "+j.relation)
	if err != nil {
		return err
	}
	j.rows, _ = rows[0][0].(int64)
	for i, c := range j.columns {
		c.present, _ = rows[0][1+i].(int64)
	}
	return nil
}

// findExtremes does so for all but floating-point columns, whose footers may leave out NaN. Those have theirs with
// their estimates. DuckDB reads the footers if they serve every item of a query, and does not trust them for text.
func (j *job) findExtremes(ctx context.Context) error {
	texts := j.those(func(t duck.Type) bool { return t == duck.Varchar })
	texts = slices.DeleteFunc(texts, func(c *column) bool { return j.extremesInFooters(ctx, c) })
	others := j.those(func(t duck.Type) bool { return t.Native() && t != duck.Varchar && !t.Floating() })
	for _, columns := range [][]*column{texts, others} {
		if len(columns) == 0 {
			continue
		}
		rows, err := j.exactly(ctx, "SELECT "+each(columns, "min(?), max(?)")+" FROM "+j.relation)
		if err != nil {
			return err
		}
		for i, c := range columns {
			c.setExtremes(rows[0][2*i], rows[0][2*i+1])
		}
	}
	return ctx.Err()
}

// extremesInFooters sets those of a text column, if every row group states that its own are whole values.
func (j *job) extremesInFooters(ctx context.Context, c *column) bool {
	if j.table.Snapshot == nil || j.table.Table.Lake != nil || len(j.table.Files) == 0 { // a lake may rename columns and delete rows
		return false
	}
	var paths []string
	for _, file := range j.table.Files {
		if own, _ := catalog.FindColumn(*file.Columns, c.Name); own != c.Column || catalog.IsURL(file.Path) {
			return false
		}
		paths = append(paths, file.Path)
	}
	rows, err := j.executor.Engine.Rows(ctx, fmt.Sprintf(`
		SELECT min(stats_min_value), max(stats_max_value), sum(row_group_num_rows)::BIGINT, bool_and(coalesce(
			stats_null_count = row_group_num_rows
			OR min_is_exact AND max_is_exact AND stats_min_value IS NOT NULL AND stats_max_value IS NOT NULL, false))
		FROM parquet_metadata(%s) WHERE path_in_schema = %s AND type = 'BYTE_ARRAY'`, duck.Paths(paths...), duck.Text(c.Name)))
	if err != nil || rows[0][2] != j.rows || rows[0][3] != true {
		return false
	}
	c.setExtremes(rows[0][0], rows[0][1])
	return true
}

const (
	// glanceRows is how many rows are read to tell the columns of few values, and fewValues is how many those have there.
	glanceRows = 100_000
	fewValues  = 1000
)

// countValues counts the distinct values where that is cheap. Elsewhere the first rows give a lower bound.
func (j *job) countValues(ctx context.Context) error {
	columns := j.those(duck.Type.Native)
	if len(columns) == 0 {
		return nil
	}
	rows, err := j.exactly(ctx, fmt.Sprintf("SELECT %s FROM (FROM %s LIMIT %d)", each(columns, "count(DISTINCT ?)"), j.relation, glanceRows))
	if err != nil {
		return err
	}
	for i, c := range columns {
		switch seen, _ := rows[0][i].(int64); {
		case j.rows <= glanceRows || seen == c.present:
			c.set(uniqueAt, seen, duck.BigInt)
		case seen <= fewValues && c.Type.Categorical():
			const groups = "SELECT count(*) FROM (SELECT count(*) FROM %s WHERE %s IS NOT NULL GROUP BY %[2]s)"
			counted, err := j.ask(ctx, fmt.Sprintf(groups, j.relation, c.sql()), j.tolerance())
			if err != nil {
				return err
			}
			c.set(uniqueAt, counted.Estimate.Rows[0][0], duck.BigInt)
			c.cells[uniqueAt].bounds = boundsOf(counted, 0)
		default:
			c.cells[uniqueAt].bounds = &interval.Interval{Lo: float64(seen), Hi: float64(c.present)}
			j.summary.Uncounted = append(j.summary.Uncounted, c.Name)
		}
	}
	return nil
}

// summarizeOthers leaves to DuckDB the columns of types that have no estimates, such as lists and intervals.
func (j *job) summarizeOthers(ctx context.Context) error {
	columns := j.those(func(t duck.Type) bool { return !t.Native() })
	if len(columns) == 0 {
		return nil
	}
	rows, err := j.exactly(ctx, "SUMMARIZE SELECT "+each(columns, "?")+" FROM "+j.relation)
	for r, row := range rows {
		for at := minAt; at < countAt; at++ {
			columns[r].set(at, row[at], j.summary.Columns[at].Type)
		}
	}
	return err
}
