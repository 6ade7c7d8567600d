// Package interval is arithmetic on sets of SQL numbers.
//
// It serves twice: it turns the ranges of columns into the range of an
// expression over them, and the bounds of aggregates into the bounds of an
// expression over those. Every result holds whatever DuckDB could compute from
// values in the arguments, up to floating-point rounding.
package interval

import "math"

// An Interval is the numbers from Lo to Hi, and NULL too if Nullable. It holds
// no number when Lo > Hi. An interval with an infinite end may also hold NaN,
// and one whose ends are NaN is NaN alone.
type Interval struct {
	Lo, Hi   float64
	Nullable bool
}

var (
	// Null is NULL alone.
	Null = Interval{math.Inf(1), math.Inf(-1), true}
	// Anything is every number and NULL.
	Anything = Interval{math.Inf(-1), math.Inf(1), true}
)

// Point is x alone.
func Point(x float64) Interval { return Interval{Lo: x, Hi: x} }

// Of is the numbers from lo to hi.
func Of(lo, hi float64) Interval { return Interval{Lo: lo, Hi: hi} }

// Empty reports whether the interval holds no number.
func (a Interval) Empty() bool { return a.Lo > a.Hi }

// Single reports whether the interval holds just one value, which may be NULL.
func (a Interval) Single() bool { return a.Empty() || !a.Nullable && !(a.Lo < a.Hi) }

// Finite reports whether all the interval's numbers are finite.
func (a Interval) Finite() bool { return a.Empty() || a.Hi-a.Lo < math.Inf(1) }

// Smallest is the least magnitude of the interval's numbers.
func (a Interval) Smallest() float64 { return max(0, a.Lo, -a.Hi) }

// Largest is the greatest magnitude of the interval's numbers.
func (a Interval) Largest() float64 { return max(0, -a.Lo, a.Hi) }

// OrNull adds NULL to the interval if nullable.
func (a Interval) OrNull(nullable bool) Interval {
	a.Nullable = a.Nullable || nullable
	return a
}

// Hull is the least interval that holds both.
func Hull(a, b Interval) Interval {
	hull := Interval{min(a.Lo, b.Lo), max(a.Hi, b.Hi), a.Nullable || b.Nullable}
	if math.IsNaN(hull.Lo) && !a.Empty() && !b.Empty() {
		return Anything
	}
	return hull
}

// Widened moves each end outward by a share of its size.
func (a Interval) Widened(share float64) Interval {
	if a.Empty() || !a.Finite() {
		return a
	}
	return Interval{a.Lo - share*math.Abs(a.Lo), a.Hi + share*math.Abs(a.Hi), a.Nullable}
}
