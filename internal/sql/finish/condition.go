package finish

import (
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A Decision says whether a condition holds for the estimates, and whether the
// bounds confirm that.
type Decision struct{ Holds, Sure bool }

// A Condition is a test of a group. NULL counts as false, so there is no NOT:
// the planner moves it onto the comparisons.
type Condition func(*Row) Decision

// KeyHolds tests the group's i-th key, which is a BOOLEAN.
func KeyHolds(i int) Condition {
	return func(r *Row) Decision { return Decision{r.Key[i] == true, true} }
}

// IsNull tests whether a formula is NULL, or with want false, whether it is not.
func IsNull(f Formula, want bool) Condition {
	return func(r *Row) Decision {
		e := f(r)
		return Decision{e.Value.Empty() == want, e.Bounds.Empty() || !e.Bounds.Nullable}
	}
}

// Combine is the AND of conditions, or with decisive true, their OR. One sure
// part with the decisive outcome settles it.
func Combine(decisive bool, conditions ...Condition) Condition {
	return func(r *Row) Decision {
		all := Decision{!decisive, true}
		for _, condition := range conditions {
			part := condition(r)
			if part.Holds == decisive && part.Sure {
				return part
			}
			if part.Holds == decisive {
				all.Holds = decisive
			}
			all.Sure = all.Sure && part.Sure
		}
		return all
	}
}

var outcomes = map[string][3]bool{ // when the left side is less, equal, greater
	"=": {false, true, false}, "<>": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
}

// Compare tests a formula against a cut. An inequality is sure once the bounds
// show that it errs by no more than the slack, taken at the cut's size.
func Compare(f Formula, op string, cut Formula, slack Slack) (Condition, bool) {
	outcome, known := outcomes[op]
	return func(r *Row) Decision {
		a, b := f(r), cut(r)
		holds := !a.Value.Empty() && !b.Value.Empty() && outcome[1+duck.Compare(a.Value.Lo, b.Value.Lo)]
		gap := interval.Subtract(a.Bounds, b.Bounds)
		if gap.Empty() || a.Bounds.Single() && b.Bounds.Single() {
			return Decision{holds, true}
		}
		sure := gap.Lo > 0 && outcome[2] == holds || gap.Hi < 0 && outcome[0] == holds
		if outcome[0] != outcome[2] {
			// How far the truth may lie on the wrong side of the cut.
			overshoot, allowed := gap.Hi, slack.In(r).At(b.Bounds.Smallest())
			if holds == outcome[2] {
				overshoot = -gap.Lo
			}
			sure = overshoot < 0 || overshoot < allowed && !r.Strict && !r.Certain() || overshoot == 0 && outcome[1] == holds
		}
		return Decision{holds, sure && (!holds || !gap.Nullable)}
	}, known
}
