package summarize

import (
	"context"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/exec"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// queriesPerColumn is the most estimated queries that a column takes: its values, its extremes, its average,
// its deviation and its quartiles.
const queriesPerColumn = 5

func (j *job) tolerance() syntax.Tolerance { return j.statement.Query.Clauses.Errors[0].Tolerance }

// ask runs a query within a tolerance, at its share of the risk.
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

const quartiles = "quantile_disc(?, 0.25), quantile_disc(?, 0.5), quantile_disc(?, 0.75)"

func (j *job) estimate(ctx context.Context) (err error) {
	for _, c := range j.columns {
		switch {
		case c.present == 0:
		case c.Type.Numeric():
			err = j.estimateNumber(ctx, c)
		case c.Type.Temporal():
			err = j.boundTimes(ctx, c)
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
