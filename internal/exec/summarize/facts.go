package summarize

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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

// readFacts reads the counts and the extremes that the footers have not given. Those of floating-point numbers come
// with their estimates, from the catalog.
func (j *job) readFacts(ctx context.Context) error {
	uncounted := slices.DeleteFunc(slices.Clone(j.columns), func(c *column) bool { return c.counted })
	unbounded := slices.DeleteFunc(j.those(duck.Type.Native), func(c *column) bool { return c.bounded || c.Type.Floating() })
	if len(uncounted)+len(unbounded) == 0 {
		return nil
	}
	items := slices.DeleteFunc([]string{"count(*)", each(uncounted, "count(?)"), each(unbounded, "min(?), max(?)")},
		func(list string) bool { return list == "" })
	rows, err := j.exactly(ctx, "SELECT "+strings.Join(items, ", ")+" FROM "+j.relation)
	if err != nil {
		return err
	}
	j.rows, _ = rows[0][0].(int64)
	j.summary.Work.RowsRead = j.summary.Tables.Rows()
	counts, extremes := rows[0][1:], rows[0][1+len(uncounted):]
	for i, c := range uncounted {
		c.present, _ = counts[i].(int64)
	}
	for i, c := range unbounded {
		c.setExtremes(extremes[2*i], extremes[2*i+1])
	}
	return nil
}

func (c *column) setExtremes(least, greatest any) {
	c.set(minAt, least, c.Type)
	c.set(maxAt, greatest, c.Type)
	c.bounded = true
}

const (
	// glanceRows is how many rows are read to tell the columns of few values, and fewValues is how many those have there.
	glanceRows = 50_000
	fewValues  = 1000
)

// countValues counts the distinct values where that is cheap. Elsewhere the first rows give a lower bound.
func (j *job) countValues(ctx context.Context) error {
	columns := j.those(duck.Type.Native)
	if len(columns) == 0 {
		return nil
	}
	glance := fmt.Sprintf("(FROM %s LIMIT %d)", j.relation, glanceRows)
	rows, err := j.exactly(ctx, "SELECT "+each(columns, "count(DISTINCT ?)")+" FROM "+glance)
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
