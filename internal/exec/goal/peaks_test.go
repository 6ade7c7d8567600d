package goal_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// charted shows the first aggregate to a tenth of its peak, and sorts by the second, whose cuts have ample slack.
func charted(offset, limit int, having bool) goal.Goal {
	slack := finish.Slack{Tolerance: syntax.Tolerance{Relative: 0.5}}
	steps := &finish.Steps{
		Outputs: []finish.Output{{Formula: finish.Aggregate(0), Tolerance: &syntax.Tolerance{OfMax: 0.1}}},
		Order:   []finish.Term{{Formula: finish.Aggregate(1), Slack: slack}, {}}, Offset: offset, Limit: limit,
	}
	if having {
		steps.Having, _ = finish.Compare(finish.Aggregate(1), ">", finish.Constant(int64(10)), slack)
	}
	return goal.Goal{Steps: steps}
}

func TestOnlyCertainRowsGiveAPeak(t *testing.T) {
	// The groups show 50, -1000 and 20, and sort by these values, each give or take 1.
	sorting := func(a, b, c float64) []finish.Row {
		return groups([4]float64{50, 5, a, 1}, [4]float64{-1000, 100, b, 1}, [4]float64{20, 2, c, 1})
	}
	changed := func(group int, change func(*finish.Row)) []finish.Row {
		rows := sorting(20, 30, 40)
		change(&rows[group])
		return rows
	}
	unseen := func(r *finish.Row) { r.Exists = false }
	all, partial, partialTop, spurious := charted(0, finish.NoLimit, false), charted(0, finish.NoLimit, false), charted(0, 9, false), charted(0, finish.NoLimit, false)
	partial.Partial, partialTop.Partial, spurious.Spurious = true, true, true

	for name, c := range map[string]struct {
		goal goal.Goal
		rows []finish.Row
		want float64
	}{
		"the end nearest zero":         {all, sorting(20, 30, 40), 900},
		"a group that may not exist":   {all, changed(1, unseen), 45},
		"a value that may be NULL":     {all, changed(1, func(r *finish.Row) { r.Aggregates[0].Bounds.Nullable = true }), 45},
		"NaN":                          {all, changed(1, func(r *finish.Row) { r.Aggregates[0] = stats.Exactly(interval.Point(math.NaN())) }), 45},
		"past HAVING":                  {charted(0, finish.NoLimit, true), sorting(20, 12, 40), 900},
		"past it only by the slack":    {charted(0, finish.NoLimit, true), sorting(20, 10.5, 40), 45},
		"within LIMIT":                 {charted(0, 2, false), sorting(20, 30, 40), 900},
		"within it only by the slack":  {charted(0, 2, false), sorting(20, 30, 31), 45},
		"outside it":                   {charted(0, 1, false), sorting(20, 30, 40), 45},
		"behind an unseen group":       {charted(0, 1, false), changed(0, unseen), 0},
		"behind one that may pass":     {charted(0, 1, true), sorting(9.5, 30, 40), 0},
		"behind one that cannot":       {charted(0, 1, true), sorting(5, 30, 40), 900},
		"past OFFSET":                  {charted(1, finish.NoLimit, false), sorting(20, 30, 40), 900},
		"perhaps before it":            {charted(1, finish.NoLimit, false), sorting(29, 30, 40), 18},
		"past it by an unseen group":   {charted(1, finish.NoLimit, false), changed(0, unseen), 18},
		"unlisted groups":              {partial, sorting(20, 30, 40), 900},
		"unlisted groups and a LIMIT":  {partialTop, sorting(20, 30, 40), 0},
		"rows that may not be in fact": {spurious, sorting(20, 30, 40), 0},
	} {
		c.goal.Judge(c.rows)
		if got := c.rows[0].Peaks[0]; got != c.want {
			t.Errorf("%s: the peak is %v, want %v", name, got, c.want)
		}
	}
}

func TestAPeakLoosensValuesAndCuts(t *testing.T) {
	g := charted(0, finish.NoLimit, false)
	rows := groups([4]float64{1000, 50}, [4]float64{0, 94}, [4]float64{10, 96})
	if v := g.Judge(rows); fmt.Sprint(v.Loose) != "[2]" {
		t.Errorf("with 95 allowed, %v are loose", v.Loose)
	}

	slack := finish.Slack{Tolerance: *g.Steps.Outputs[0].Tolerance}
	g.Steps.Order[0], g.Steps.Limit = finish.Term{Formula: finish.Aggregate(0), Descending: true, Slack: slack}, 2
	g.Steps.Having, _ = finish.Compare(finish.Aggregate(0), ">", finish.Constant(int64(5)), slack)
	for margin, settled := range map[float64]bool{40: true, 60: false} {
		v := g.Judge(groups([4]float64{1000, 50}, [4]float64{20, margin}, [4]float64{10, margin}))
		if v.Settled() != settled {
			t.Errorf("at a margin of %v: %+v", margin, v)
		}
	}
}
