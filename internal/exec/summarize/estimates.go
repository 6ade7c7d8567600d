package summarize

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// queriesPerColumn is the most estimated queries that a column takes: its values, its extremes, its average,
// its deviation and its quartiles.
const queriesPerColumn = 5

// usualTimeShare is the error of a time, as a share of its range, where the statement allows only an absolute one.
const usualTimeShare = 0.01

func (j *job) tolerance() syntax.Tolerance { return j.statement.Query.Clauses.Errors[0].Tolerance }

// ask runs a query of one row within a tolerance, at its share of the risk.
func (j *job) ask(ctx context.Context, sql string, tolerance syntax.Tolerance) (*exec.Result, error) {
	q, err := j.query(sql)
	if err != nil {
		return nil, err
	}
	q.Clauses.Errors = []syntax.ErrorClause{{Tolerance: tolerance}}
	share := j.statement.Risk.Each(queriesPerColumn * len(j.columns))
	result, err := j.executor.Run(ctx, exec.Statement{Query: q, Risk: share, Began: j.statement.Began})
	if err != nil {
		return nil, unplaced(err)
	}
	work := &j.summary.Work
	work.RowsRead = max(work.RowsRead, result.Work.RowsRead) // the samples nest, so these are the same rows
	work.Looks += result.Work.Looks
	work.Collected = append(work.Collected, result.Work.Collected...)
	j.summary.Estimate.Met = j.summary.Estimate.Met && result.Estimate.Met
	if sample := result.Estimate.Sample; sample != "" {
		j.samples = append(j.samples, strings.Split(sample, " and ")...)
	}
	return result, nil
}

func boundsOf(result *exec.Result, item int) *interval.Interval {
	if result.Estimate.Bounds == nil {
		return nil
	}
	return result.Estimate.Bounds[0][item]
}

func (c *column) setExtremes(least, greatest any) {
	c.set(minAt, least, c.Type)
	c.set(maxAt, greatest, c.Type)
	c.first, c.last = seconds(least), seconds(greatest)
}

// seconds is NaN for what is no finite time.
func seconds(value any) float64 {
	if t, isTime := value.(time.Time); isTime {
		return float64(t.Unix()) + float64(t.Nanosecond())/1e9
	}
	return math.NaN()
}

const quartiles = "quantile_disc(?, 0.25), quantile_disc(?, 0.5), quantile_disc(?, 0.75)"

func (j *job) estimate(ctx context.Context) (err error) {
	for _, c := range j.columns {
		switch {
		case c.present == 0:
		case c.Type.Numeric():
			err = j.estimateNumber(ctx, c)
		case c.Type.Temporal():
			err = j.estimateTime(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) estimateNumber(ctx context.Context, c *column) error {
	figures := []struct {
		at    int
		items string
	}{{avgAt, "avg(?)"}, {stdAt, "stddev(?)"}, {quartilesAt, quartiles}, {minAt, "min(?), max(?)"}}
	for _, f := range figures {
		if f.at == minAt && !c.Type.Floating() {
			continue
		}
		result, err := j.ask(ctx, "SELECT "+each([]*column{c}, f.items)+" FROM "+j.relation, j.tolerance())
		if err != nil {
			return err
		}
		for i, value := range result.Estimate.Rows[0] {
			c.set(f.at+i, value, result.Columns[i].Type)
			c.cells[f.at+i].bounds = boundsOf(result, i)
		}
	}
	return nil
}

// estimateTime works in seconds from the column's first time. A share of a date means nothing, so the error is one of the range.
func (j *job) estimateTime(ctx context.Context, c *column) error {
	span := c.last - c.first
	if !(span > 0) { // it has one value, or an infinite one
		rows, err := j.exactly(ctx, "SELECT "+each([]*column{c}, "avg(?)::VARCHAR, "+quartiles)+" FROM "+j.relation)
		if err != nil {
			return err
		}
		c.set(avgAt, rows[0][0], duck.Varchar)
		for i, value := range rows[0][1:] {
			c.set(quartilesAt+i, value, c.Type)
		}
		return nil
	}
	j.summary.TimeShare = cmp.Or(max(j.tolerance().Relative, j.tolerance().OfMax), usualTimeShare)
	elapsed := fmt.Sprintf("least(greatest(epoch(%s) - %s, 0e0), %s)", c.sql(), duck.Number(c.first), duck.Number(span))
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s IS NOT NULL", strings.ReplaceAll("avg(?), "+quartiles, "?", elapsed), j.relation, c.sql())
	result, err := j.ask(ctx, sql, syntax.Tolerance{Absolute: j.summary.TimeShare * span})
	if err != nil {
		return err
	}
	for i, value := range result.Estimate.Rows[0] {
		at, shown := quartilesAt+i-1, c.Type
		if i == 0 {
			at = avgAt
		}
		if i == 0 && shown == duck.Date {
			shown = duck.Timestamp
		}
		x, known := duck.ToFloat(value)
		if known {
			c.set(at, time.UnixMicro(int64(math.Round((c.first+x)*1e6))), shown)
		}
		if bounds := boundsOf(result, i); bounds != nil {
			c.cells[at].bounds = &interval.Interval{Lo: c.first + bounds.Lo, Hi: c.first + bounds.Hi}
		}
	}
	return nil
}
