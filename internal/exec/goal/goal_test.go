package goal_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// groups makes rows from pairs of a value and its margin, two aggregates to a row.
func groups(cells ...[4]float64) (rows []finish.Row) {
	for i, c := range cells {
		estimate := func(value, margin float64) stats.Estimate {
			return stats.Estimate{Value: interval.Point(value), Bounds: interval.Of(value-margin, value+margin)}
		}
		rows = append(rows, finish.Row{Key: []any{int64(i)}, Exists: true, Aggregates: []stats.Estimate{estimate(c[0], c[1]), estimate(c[2], c[3])}})
	}
	return rows
}

func TestJudge(t *testing.T) {
	tenth := syntax.Tolerance{Relative: 0.1}
	top := func(limit int, slack syntax.Tolerance) *finish.Steps {
		by := func(i int) finish.Term {
			return finish.Term{Formula: finish.Aggregate(i), Descending: true, Slack: finish.Slack{Tolerance: slack}}
		}
		return &finish.Steps{Order: []finish.Term{by(0), by(1), {}}, Limit: limit}
	}
	shown := &finish.Steps{Outputs: []finish.Output{{Formula: finish.Aggregate(0), Tolerance: &tenth}}, Limit: finish.NoLimit}
	unseen := groups([4]float64{100, 1}, [4]float64{0, 1})
	unseen[1].Exists = false

	for name, c := range map[string]struct {
		steps *finish.Steps
		rows  []finish.Row
		want  string // shown, loose and unplaced
	}{
		"errors are of the true value": {shown, groups([4]float64{100, 9}, [4]float64{100, 9.5}), "[0 1] [1] []"},
		"an unseen group stays open":   {shown, unseen, "[0] [] [1]"},
		"or is ruled out by the cut":   {top(1, tenth), unseen, "[0] [] []"},
		"overlap at the cut":           {top(1, syntax.Tolerance{}), groups([4]float64{98, 3}, [4]float64{100, 3}, [4]float64{50, 3}), "[1] [] [0 1]"},
		"within the slack":             {top(1, tenth), groups([4]float64{98, 3}, [4]float64{100, 3}), "[1] [] []"},
		"a tie passes to the next":     {top(1, tenth), groups([4]float64{7, 0, 50, 20}, [4]float64{7, 0, 60, 20}, [4]float64{6, 0, 99, 20}), "[1] [] [0 1]"},
		"which may settle it":          {top(1, tenth), groups([4]float64{7, 0, 50, 2}, [4]float64{7, 0, 60, 2}), "[1] [] []"},
		"and then to the keys":         {top(1, tenth), groups([4]float64{7, 0, 5, 0}, [4]float64{7, 0, 5, 0}), "[0] [] []"},
	} {
		v := (&goal.Goal{Steps: c.steps}).Judge(c.rows)
		if got := fmt.Sprint(v.Shown, v.Loose, slices.Compact(slices.Sorted(slices.Values(v.Unplaced)))); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAskedPairsAndTies(t *testing.T) {
	rows := [][]any{{"b", "x", 1.0}, {"a", "x", 1.0}, {"c", "x", 2.0}, {"a", "y", 1.0}}
	trend, _ := goal.Borders{}.Asked(syntax.Trend, rows, 0, []int{1})
	borders, _ := goal.Borders{{{"A"}, {"z", "c"}}}.Asked(syntax.Neighbors, rows, 0, []int{1})
	got := fmt.Sprint(trend, borders)
	got += fmt.Sprint(goal.Equal(rows, 2, trend, false), goal.Equal(rows, 2, nil, true))
	if got != "[[1 0] [0 2]] [[1 2]][[1 0]] [[0 1] [0 3] [1 3]]" {
		t.Error(got)
	}
}
