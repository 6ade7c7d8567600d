package syntax

import (
	"math"
	"strconv"
	"strings"
)

// A Tolerance is the error allowed in a value: the loosest of a share of its true size, a fixed
// amount, and a share of its column's peak, which is the largest true magnitude in the answer.
type Tolerance struct{ Relative, Absolute, OfMax float64 }

// At is the error allowed in a value whose true size is magnitude. OfMax counts only after Given.
func (t Tolerance) At(magnitude float64) float64 {
	if t.Relative == 0 {
		return t.Absolute
	}
	return max(t.Relative*math.Abs(magnitude), t.Absolute)
}

// Given turns OfMax into an amount, for a column whose peak is at least so large.
func (t Tolerance) Given(peak float64) Tolerance {
	return Tolerance{Relative: t.Relative, Absolute: max(t.Absolute, t.OfMax*peak)}
}

// Scaled is the tolerance with each of its parts multiplied by a factor.
func (t Tolerance) Scaled(factor float64) Tolerance {
	return Tolerance{Relative: t.Relative * factor, Absolute: t.Absolute * factor, OfMax: t.OfMax * factor}
}

func (t Tolerance) String() string { return t.spelled("max") }

// spelled writes the tolerance with some words for the peak.
func (t Tolerance) spelled(peak string) string {
	var parts []string
	if t.Relative > 0 || t == (Tolerance{}) {
		parts = append(parts, Percent(t.Relative))
	}
	if t.OfMax > 0 {
		parts = append(parts, Percent(t.OfMax)+" of "+peak)
	}
	if t.Absolute > 0 {
		parts = append(parts, strconv.FormatFloat(t.Absolute, 'g', -1, 64))
	}
	return strings.Join(parts, " or ")
}

// tolerance reads amounts joined by OR. Without ofMax it stops at an OF, which then names a column.
func (c *cursor) tolerance(clause string, ofMax bool) (Tolerance, error) {
	var t Tolerance
	for more := true; more; more = c.accept("or") {
		start := c.peek(0).start
		value, percent, ok := c.amount()
		switch {
		case !ok:
			return t, errorAt(start, "%s needs a positive amount, such as 5%% or 0.5", clause)
		case percent && value >= 1:
			return t, errorAt(start, "%s needs a percentage below 100%%", clause)
		case ofMax && c.accept("of"):
			if !c.sees("max") || c.peek(1).is("(") {
				return t, c.fail("OF needs the word MAX alone, as in 1%% OF MAX; a clause names its column with ON")
			}
			if !percent {
				return t, errorAt(start, "OF MAX needs a percentage, as in 1%% OF MAX")
			}
			c.next()
			t.OfMax = max(t.OfMax, value)
		case percent:
			t.Relative = max(t.Relative, value)
		default:
			t.Absolute = max(t.Absolute, value)
		}
	}
	return t, nil
}
