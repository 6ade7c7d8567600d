package refine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
)

// A Cause is why a goal was not met.
type Cause int

// The causes.
const (
	Refused  Cause = iota // the samples cannot serve the scan at any error
	Crowded               // it has too many groups
	Loose                 // some values would stay outside their tolerance
	Unseen                // some listed groups have shown no row
	Unlisted              // groups that no sample shows may be too large to ignore
	AtCut                 // some groups are too close to the cut of HAVING or LIMIT
	Unranked              // some pairs are too close to order
	Unproven              // a min or a max is not known
	Rounding              // only DuckDB can finish the exact counts
	Spare                 // the samples ran out before the time did
	Dearer                // an exact answer costs less than reading on
	Late                  // the time ran out
)

func (c Cause) String() string {
	return [...]string{"refused", "crowded", "loose", "unseen", "unlisted", "at a cut", "unranked", "unproven", "rounding", "spare time", "dearer", "late"}[c]
}

// An Open is what a sampled scan has left unsettled.
type Open struct {
	Cause Cause
	// Groups has the keys of the groups that are open, out of Listed. Aggregates lists the plan's that
	// are open in any of them. Both are nil if nothing is settled.
	Groups     [][]any
	Listed     int
	Aggregates []int
	// Why completes the sentence "the query ran exactly because".
	Why string
	// Advice is the nearest request that the path would meet, if one is known.
	Advice Advice
	// Failure is for the search among paths.
	Failure access.Failure

	run *run
}

func (o *Open) Error() string { return o.Why }

var late = &Open{Cause: Late, Why: "the time ran out before the samples gave an answer"}

// cause says what keeps the path from meeting the goal.
func (r *run) cause() Cause {
	switch {
	case r.unproven():
		return Unproven
	case !r.targeted():
		return Spare
	case !r.unseenIgnorable(r.deepest):
		return Unlisted
	case slices.ContainsFunc(r.openGroups(), r.unseen):
		return Unseen
	case len(r.unranked()) > 0:
		return Unranked
	case len(r.verdict.Loose) == 0:
		return AtCut
	default:
		return Loose
	}
}

func (r *run) openGroups() []int { return sorted(append(r.verdict.Open(), r.unranked()...)) }

func (r *run) unseen(group int) bool { return r.groups[group].Seen == 0 && r.groups[group].Most > 0 }

// leftOpen describes what is open at the last look.
func (r *run) leftOpen(cause Cause) *Open {
	groups := r.openGroups()
	open := &Open{Cause: cause, Listed: len(r.groups), Aggregates: r.openAggregates(groups), run: r}
	for _, i := range groups {
		open.Groups = append(open.Groups, r.groups[i].Key)
	}
	if cause != Unproven {
		open.Failure = access.Failure{Unseen: slices.ContainsFunc(groups, r.unseen), Yield: r.passed / max(1, r.read)}
	}
	var outlook *forecast
	if cause == Loose || cause == Unseen || cause == Unlisted {
		outlook = r.newForecast(groups, 0)
		outlook.failingAt(r.tranches, r.deepest)
		open.Advice = r.advise(cause, outlook)
	}
	open.Why = r.why(cause, groups, outlook)
	return open
}

// openAggregates lists those that some of the groups need more exactly: the ones that are not
// certain, and that would not do as they are were all the others certain.
func (r *run) openAggregates(groups []int) (open []int) {
	for n := range r.frame.Plan.Aggregates {
		blocks := func(i int) bool {
			row := r.rows[i]
			if row.Aggregates[n].Certain() {
				return false
			}
			row.Aggregates = slices.Clone(row.Aggregates)
			for other := range row.Aggregates {
				if e := &row.Aggregates[other]; other != n && !e.Value.Empty() {
					e.Bounds = e.Value
				}
			}
			return !row.Exists || len(r.verdict.Loose) == 0 || looseOutput(r.goal.Steps, &row) != nil
		}
		if r.rows != nil && slices.ContainsFunc(groups, blocks) {
			open = append(open, n)
		}
	}
	return open
}

// looseOutput is the first that may be outside its tolerance in a row, or nil.
func looseOutput(steps *finish.Steps, row *finish.Row) *finish.Output {
	for c := range steps.Outputs {
		if goal.Loose(steps, c, row) {
			return &steps.Outputs[c]
		}
	}
	return nil
}

func (r *run) why(cause Cause, groups []int, outlook *forecast) string {
	switch cause {
	case Unproven:
		return "neither the catalog nor the rows that are read in full prove " + r.unprovenOutput()
	case Spare:
		return "there was time for it"
	case Rounding:
		return "only DuckDB can tell how its arithmetic on exact values rounds or overflows"
	case Unlisted:
		return fmt.Sprintf("the samples could miss a group of %.0f rows", r.model.LargestUnseen(r.anywhere, r.deepest))
	case Unseen:
		if len(r.frame.Plan.Keys) == 0 {
			return "too few rows pass the filter for the samples to show them"
		}
		return "the samples are too small to show " + r.named(slices.DeleteFunc(groups, func(i int) bool { return !r.unseen(i) }))
	case Unranked:
		return "the samples cannot put " + r.named(sorted(r.unranked())) + " in order, since they are equal or too close; a wider RESOLUTION would let them tie"
	case AtCut:
		return "the samples cannot tell on which side of HAVING or LIMIT to put " + r.named(groups)
	default:
		return r.whyLoose(outlook)
	}
}

// whyLoose names the value that would stay furthest outside its tolerance.
func (r *run) whyLoose(outlook *forecast) string {
	rows, loose := outlook.rows, outlook.verdict.Loose
	if len(loose) == 0 {
		rows, loose = r.rows, r.verdict.Loose
	}
	errorOf := func(i int) float64 {
		return finish.RelativeError(looseOutput(r.goal.Steps, &rows[i]).Formula(&rows[i]))
	}
	worst := slices.MaxFunc(loose, func(a, b int) int { return duck.Compare(errorOf(a), errorOf(b)) })
	why := "the samples are too small to bring " + looseOutput(r.goal.Steps, &rows[worst]).Name + " within the error"
	if len(r.frame.Plan.Keys) > 0 {
		why += " for " + r.named(append([]int{worst}, slices.DeleteFunc(slices.Clone(loose), func(i int) bool { return i == worst })...))
	}
	if math.IsInf(errorOf(worst), 1) {
		why += ", where it may be zero"
	}
	return why
}

func (r *run) unprovenOutput() string {
	for _, i := range r.verdict.Shown {
		if output := looseOutput(r.goal.Steps, &r.rows[i]); output != nil && !output.Formula(&r.rows[i]).Bounds.Finite() {
			return output.Name
		}
	}
	return "its min or max"
}

// named spells some groups for a message, by the first of them.
func (r *run) named(groups []int) string {
	keys := r.frame.Plan.Keys
	if len(groups) == 0 || len(keys) == 0 {
		return "its one row"
	}
	var parts []string
	for k, value := range r.groups[groups[0]].Key[:min(3, len(keys))] {
		parts = append(parts, keys[k].Expr.Brief()+" = "+duck.Show(value))
	}
	text := strings.Join(parts, ", ")
	if len(groups) > 1 {
		text += fmt.Sprintf(" and %d more of the %d groups", len(groups)-1, len(r.groups))
	}
	return text
}
