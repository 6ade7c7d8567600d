package render

import (
	"fmt"
	"math"
	"slices"
)

// RoundStep is the least of 1, 2 or 5 times a power of ten that is no less than x.
func RoundStep(x float64) float64 {
	unit := math.Pow10(magnitude(x))
	steps := []float64{unit, 2 * unit, 5 * unit, 10 * unit}
	return steps[slices.IndexFunc(steps, func(step float64) bool { return step >= x })]
}

// Short writes a number for an axis whose ticks are a round step apart, in millions or more where that is shorter.
func Short(x, step float64) string {
	if x == 0 {
		return "0"
	}
	if step >= 1e15 || step < 1e-6 {
		return fmt.Sprintf("%.14g", x)
	}
	unit, suffix := 1.0, ""
	for i, name := range []string{"M", "B", "T"} {
		if size := math.Pow10(6 + 3*i); step >= size/10 {
			unit, suffix = size, name
		}
	}
	return Fixed(x/unit, -int(math.Floor(math.Log10(step/unit)+1e-9))) + suffix
}
