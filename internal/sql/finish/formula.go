// Package finish is what a query does with its groups once their aggregates are
// estimated: output expressions, HAVING, ORDER BY and LIMIT.
//
// Each step works on estimates and carries their bounds along, so that a goal
// can tell whether the result is certain.
package finish

import (
	"math"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A Row is one group.
type Row struct {
	Key []any
	// Exists is false for a group that the data may or may not have.
	Exists     bool
	Aggregates []stats.Estimate

	// PRESERVE goals set the rest. Rank is the row's place by the one that sorts,
	// Ranked has the estimate that agrees with each, and Dropped says that the
	// group is out for good.
	Rank    int
	Ranked  []float64
	Dropped bool

	// Peaks has, by output, a lower bound of the largest magnitude in the true answer. The goal sets
	// it where a tolerance needs it, and all the rows of an answer share it.
	Peaks []float64
	// Strict denies HAVING its slack.
	Strict bool
}

// Certain reports whether all the group's aggregates are known. A cut then has no slack, since the answer may be exact.
func (r *Row) Certain() bool {
	return !slices.ContainsFunc(r.Aggregates, func(e stats.Estimate) bool { return !e.Certain() })
}

// A Formula is a numeric expression over a group.
type Formula func(*Row) stats.Estimate

// Aggregate is the group's i-th aggregate.
func Aggregate(i int) Formula { return func(r *Row) stats.Estimate { return r.Aggregates[i] } }

// Key is the group's i-th key, which must be numeric.
func Key(i int) Formula { return func(r *Row) stats.Estimate { return Exactly(r.Key[i]) } }

// Constant is a number or NULL.
func Constant(value any) Formula {
	constant := Exactly(value)
	return func(*Row) stats.Estimate { return constant }
}

// exactIntegers is the size up to which a float64 holds every integer, and every half.
const exactIntegers = 1 << 52

// exactDigits is the most that decimals can have and each be nearest to a float64 of its own.
const exactDigits = 15

// Exactly is a value that is known, as an estimate.
func Exactly(value any) stats.Estimate {
	x, numeric := duck.ToFloat(value)
	if !numeric {
		return stats.Exactly(interval.Null)
	}
	estimate := stats.Exactly(interval.Point(x))
	digits, _ := value.(duck.Decimal)
	if _, whole := value.(int64); whole && math.Abs(x) > exactIntegers || len(strings.Trim(string(digits), "-0.")) > exactDigits {
		estimate.Bounds = estimate.Bounds.Widened(1e-15)
	}
	return estimate
}

// Apply is a function of two formulas. A function of one ignores the second.
func Apply(f interval.Func, a, b Formula) Formula {
	return func(r *Row) stats.Estimate {
		x, y := a(r), b(r)
		value := f(x.Value, y.Value)
		if !value.Empty() {
			value = interval.Point(value.Hi) // at a tie in rounding, either end will do
		}
		return stats.Estimate{Value: value, Bounds: f(x.Bounds, y.Bounds)}
	}
}

// Choose is CASE WHEN condition THEN a ELSE b END.
func Choose(condition Condition, a, b Formula) Formula {
	return func(r *Row) stats.Estimate {
		chosen, other, decision := a(r), b(r), condition(r)
		if !decision.Holds {
			chosen, other = other, chosen
		}
		if !decision.Sure {
			chosen.Bounds = interval.Hull(chosen.Bounds, other.Bounds)
		}
		return chosen
	}
}

// Typed is a formula whose true value has a numeric type. The estimate is rounded
// to that type, and the bounds shrink to the values that the type has. A value that the type
// cannot hold is unknown, since DuckDB would fail on it.
func Typed(f Formula, t duck.Type) Formula {
	_, scale, exact := t.Digits()
	if !exact {
		return f
	}
	unit := math.Pow10(scale)
	least, greatest := t.Range()
	return func(r *Row) stats.Estimate {
		e := f(r)
		if e.Bounds.Empty() {
			return e
		}
		if !e.Value.Empty() && !(e.Value.Lo > least-0.5/unit && e.Value.Hi < greatest+0.5/unit) {
			return stats.Unknown
		}
		wide := e.Bounds.Widened(1e-15)
		lo, hi := math.Ceil(wide.Lo*unit)/unit+0, math.Floor(wide.Hi*unit)/unit
		if lo > hi || e.Bounds.Smallest()*unit > exactIntegers || scale > 22 { // past that, unit itself is rounded
			lo, hi = wide.Lo, wide.Hi
		}
		e.Bounds.Lo, e.Bounds.Hi = lo, hi
		if !e.Value.Empty() {
			e.Value = interval.Point(min(max(math.Round(e.Value.Lo*unit)/unit, lo), hi))
		}
		return e
	}
}

// Proven is a formula that is shown only when it is known exactly, which takes a
// float64 that tells its value from the type's others.
func Proven(f Formula, t duck.Type) Formula {
	_, scale, exact := t.Digits()
	return Typed(func(r *Row) stats.Estimate {
		e := f(r)
		if exact && e.Bounds.Largest()*math.Pow10(scale) > 1e14 {
			return stats.Unknown
		}
		return e
	}, t)
}

// Ranked is the formula that the i-th PRESERVE goal ranks, with the estimate that agrees with the ranking.
func Ranked(f Formula, i int) Formula {
	return func(r *Row) stats.Estimate {
		e := f(r)
		if r.Ranked != nil && !e.Value.Empty() && !e.Bounds.Single() && !math.IsNaN(r.Ranked[i]) {
			e.Value = interval.Point(r.Ranked[i])
			e.Bounds = interval.Hull(e.Bounds, e.Value)
		}
		return e
	}
}

// Report is a formula that states something about other estimates. It is itself exact.
func Report(measure func(stats.Estimate) float64, of ...Formula) Formula {
	return func(r *Row) stats.Estimate {
		worst := interval.Null
		for _, f := range of {
			if e := f(r); !e.Value.Empty() {
				worst = interval.Point(max(worst.Hi, measure(e)))
			}
		}
		return stats.Exactly(worst)
	}
}

// LowerBound is the least that the true value can be.
func LowerBound(e stats.Estimate) float64 { return e.Bounds.Lo }

// UpperBound is the most that the true value can be.
func UpperBound(e stats.Estimate) float64 { return e.Bounds.Hi }

// AbsoluteError is the furthest that the estimate can be from the true value.
func AbsoluteError(e stats.Estimate) float64 {
	if e.Bounds.Single() {
		return 0
	}
	return max(e.Value.Lo-e.Bounds.Lo, e.Bounds.Hi-e.Value.Lo)
}

// RelativeError is the greatest error that the estimate can have, as a share of the true value.
func RelativeError(e stats.Estimate) float64 {
	switch {
	case e.Bounds.Single():
		return 0
	case e.Bounds.Smallest() == 0 || !e.Bounds.Finite():
		return math.Inf(1)
	default:
		return max(math.Abs(e.Value.Lo/e.Bounds.Lo-1), math.Abs(e.Value.Lo/e.Bounds.Hi-1))
	}
}
