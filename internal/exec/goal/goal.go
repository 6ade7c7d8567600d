// Package goal decides when a query has read enough.
//
// Judge looks at the groups' estimates and names the ones that are still open:
// those whose values are too loose, and those that the bounds cannot yet place
// inside or outside the answer. A query ends when no group is open. The package
// knows nothing of samples, so it judges forecasts as readily as real bounds.
package goal

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A Goal is what a query must establish.
type Goal struct {
	Steps *finish.Steps
	// A group shown to have fewer rows than IgnoreBelow may be left out. Size is
	// the aggregate that counts a group's rows.
	IgnoreBelow float64
	Size        int
	// ByRank says that rows are sorted and cut by Row.Rank, for which another goal answers.
	ByRank bool
	// Partial says that there may be groups besides those given, and Spurious that some given as existing may not.
	Partial, Spurious bool
}

func (g *Goal) having(row *finish.Row) finish.Decision {
	if g.Steps.Having == nil {
		return finish.Decision{Holds: true, Sure: true}
	}
	return g.Steps.Having(row)
}

func (g *Goal) ignored(row *finish.Row) bool {
	return g.IgnoreBelow > 0 && row.Aggregates[g.Size].Bounds.Hi < g.IgnoreBelow
}

// Dropped reports whether HAVING or IGNORE GROUPS surely leaves a group out.
func (g *Goal) Dropped(row *finish.Row) bool {
	return g.having(row) == finish.Decision{Sure: true} || g.ignored(row)
}

// A Verdict lists groups by their index.
type Verdict struct {
	// Shown are the rows of the answer, in order.
	Shown []int
	// Loose are shown with a value that may be outside its tolerance.
	Loose []int
	// Unplaced may be wrongly shown or wrongly left out.
	Unplaced []int
	// Ignored are left out for being small.
	Ignored []int
}

// Open lists the groups that need more rows. One may be listed twice.
func (v *Verdict) Open() []int { return slices.Concat(v.Loose, v.Unplaced) }

// Settled reports whether no group is open.
func (v *Verdict) Settled() bool { return len(v.Loose)+len(v.Unplaced) == 0 }

// Judge applies the goal to groups, which must be in the order of their keys. It marks their Peaks.
func (g *Goal) Judge(rows []finish.Row) Verdict {
	g.MarkPeaks(rows)
	var v Verdict
	var kept, doubtful []int // doubtful groups are left out, but not surely
	unsure := map[int]bool{}
	for i := range rows {
		switch row, having := &rows[i], g.having(&rows[i]); {
		case !having.Holds && having.Sure:
		case g.ignored(row):
			v.Ignored = append(v.Ignored, i)
		case row.Dropped:
		case !having.Holds || !row.Exists:
			doubtful = append(doubtful, i)
		default:
			kept = append(kept, i)
			if !having.Sure {
				unsure[i] = true
			}
		}
	}

	order := ranking{g.Steps.Order, rows}
	start := min(g.Steps.Offset, len(kept))
	end := min(start+g.Steps.Limit, len(kept))
	if g.ByRank {
		order.sort(kept, len(kept))
		slices.SortStableFunc(kept, func(a, b int) int { return rows[a].Rank - rows[b].Rank })
	} else {
		order.sort(kept, end)
	}
	v.Shown = kept[start:end]
	if g.Steps.Limit == 0 {
		return v
	}
	for _, i := range kept[:end] {
		if unsure[i] {
			v.Unplaced = append(v.Unplaced, i)
		}
	}
	switch {
	case end-start < g.Steps.Limit:
		v.Unplaced = append(v.Unplaced, doubtful...)
	case g.ByRank: // a doubtful group matters only if it ranks among those shown
		v.Unplaced = append(v.Unplaced, slices.DeleteFunc(doubtful, func(i int) bool { return rows[i].Rank > rows[kept[end-1]].Rank })...)
		tied := func(groups []int) []int {
			same, _ := partition(groups, func(i int) bool { return rows[i].Rank == rows[kept[end-1]].Rank })
			return same
		}
		v.Unplaced = append(v.Unplaced, order.straddlers(tied(kept[:end]), tied(kept[end:]))...)
	default:
		v.Unplaced = append(v.Unplaced, order.straddlers(kept[:end], slices.Concat(kept[end:], doubtful))...)
	}
	if !g.ByRank {
		v.Unplaced = append(v.Unplaced, order.straddlers(kept[:start], v.Shown)...)
	}

	for _, i := range v.Shown {
		for c := range g.Steps.Outputs {
			if Loose(g.Steps, c, &rows[i]) {
				v.Loose = append(v.Loose, i)
				break
			}
		}
	}
	return v
}

// Loose reports whether a row's c-th output may be outside its tolerance.
func Loose(steps *finish.Steps, c int, row *finish.Row) bool {
	output := &steps.Outputs[c]
	return output.Formula != nil && output.Tolerance != nil && !Within(output.Formula(row), steps.Allowed(c, row))
}

// Within reports whether the estimate is within the tolerance of every value
// that its bounds allow.
func Within(e stats.Estimate, tolerance syntax.Tolerance) bool {
	if e.Bounds.Single() {
		return true
	}
	if e.Bounds.Nullable || e.Value.Empty() || !e.Bounds.Finite() {
		return false
	}
	// The error outgrows the tolerance on each side, so the ends are the worst cases.
	near := func(truth float64) bool { return math.Abs(e.Value.Lo-truth) <= tolerance.At(truth) }
	return near(e.Bounds.Lo) && near(e.Bounds.Hi)
}
