package interval

import "math"

// A Func is a SQL function over intervals. A unary one ignores b.
type Func func(a, b Interval) Interval

// Function finds a SQL function by its name and number of arguments. One that
// takes any number of arguments is applied to them pairwise, from the left.
func Function(name string, arguments int) (Func, bool) {
	f, found := variadic[name]
	switch {
	case found && arguments == 1:
		return unary["+"], true
	case found:
		return f, arguments > 1
	case arguments == 1:
		f, found = unary[name]
	case arguments == 2:
		f, found = binary[name]
	}
	return f, found
}

var (
	unary = map[string]Func{
		"+":   func(a, _ Interval) Interval { return a },
		"-":   func(a, _ Interval) Interval { return Interval{-a.Hi, -a.Lo, a.Nullable} },
		"abs": abs, "sqrt": rising(math.Sqrt), "cbrt": rising(math.Cbrt), "exp": rising(math.Exp),
		"ln": rising(math.Log), "log": rising(math.Log10), "log10": rising(math.Log10), "log2": rising(math.Log2),
		"floor": whole(math.Floor), "ceil": whole(math.Ceil), "ceiling": whole(math.Ceil),
		"trunc": whole(math.Trunc), "round": whole(math.Round),
	}
	binary = map[string]Func{
		"+": Add, "-": Subtract, "*": Multiply, "/": Divide,
		"pow": power, "power": power, "^": power, "**": power,
		"round": Round, "round_even": Round, "nullif": nullIf,
	}
	variadic = map[string]Func{
		"coalesce": coalesce, "ifnull": coalesce,
		"least":    extreme(math.Min),
		"greatest": extreme(math.Max),
	}
)

// corners applies a function that is monotone in each argument.
func corners(a, b Interval, f func(x, y float64) float64) Interval {
	if a.Empty() || b.Empty() {
		return Null
	}
	p, q, r, s := f(a.Lo, b.Lo), f(a.Lo, b.Hi), f(a.Hi, b.Lo), f(a.Hi, b.Hi)
	result := Interval{min(p, q, r, s), max(p, q, r, s), a.Nullable || b.Nullable}
	// An unbounded argument may be NaN, which no finite result could hold.
	if spread := a.Lo < a.Hi || b.Lo < b.Hi; spread && (math.IsNaN(result.Lo) || result.Finite() && (!a.Finite() || !b.Finite())) {
		return unbounded(result.Nullable)
	}
	return result
}

func unbounded(nullable bool) Interval { return Interval{math.Inf(-1), math.Inf(1), nullable} }

// Add is a + b.
func Add(a, b Interval) Interval { return corners(a, b, func(x, y float64) float64 { return x + y }) }

// Subtract is a - b.
func Subtract(a, b Interval) Interval {
	return corners(a, b, func(x, y float64) float64 { return x - y })
}

// Multiply is a * b.
func Multiply(a, b Interval) Interval {
	return corners(a, b, func(x, y float64) float64 { return x * y })
}

// Divide is a / b, in floating point.
func Divide(a, b Interval) Interval {
	if !a.Empty() && b.Lo < b.Hi && b.Smallest() == 0 {
		return unbounded(a.Nullable || b.Nullable)
	}
	return corners(a, b, func(x, y float64) float64 { return x / y })
}

func rising(f func(float64) float64) Func {
	return func(a, _ Interval) Interval {
		return corners(a, Point(0), func(x, _ float64) float64 { return f(x) })
	}
}

// tie is how near to a step, relative to its size, a value may fall on either
// side: DuckDB computes some of these numbers in decimal and we in binary.
const tie = 4e-15

func stepping(f func(float64) float64) Func {
	return func(a, b Interval) Interval { return rising(f)(a.Widened(tie), b) }
}

// whole lifts to intervals a rising step function whose steps a float64 holds exactly, so that one value has one result.
func whole(f func(float64) float64) Func {
	return func(a, b Interval) Interval {
		if a.Single() {
			return rising(f)(a, b)
		}
		return stepping(f)(a, b)
	}
}

// Round is a rounded to a number of decimal places, whichever way ties go.
func Round(a, places Interval) Interval {
	if places.Empty() {
		return Null
	}
	if !places.Single() {
		return Anything
	}
	unit := math.Pow(10, places.Lo)
	return stepping(func(x float64) float64 {
		if rounded := math.Round(x*unit) / unit; rounded-rounded == 0 {
			return rounded
		}
		return x
	})(a, places)
}

func abs(a, _ Interval) Interval {
	if a.Empty() {
		return a
	}
	return Interval{a.Smallest(), a.Largest(), a.Nullable}
}

func power(a, b Interval) Interval {
	switch natural := b.Lo == b.Hi && b.Lo == math.Trunc(b.Lo) && b.Lo > 0; {
	case natural && math.Mod(b.Lo, 2) == 0:
		return corners(abs(a, b), b, math.Pow)
	case natural || a.Lo >= 0 || a.Empty() || b.Empty() || a.Single() && b.Single():
		return corners(a, b, math.Pow)
	default:
		return unbounded(a.Nullable || b.Nullable)
	}
}

func nullIf(a, b Interval) Interval {
	if a.Single() && b.Single() && a.Lo == b.Lo {
		return Null
	}
	return a.OrNull(!(a.Hi < b.Lo || b.Hi < a.Lo || b.Empty()))
}

func coalesce(a, b Interval) Interval {
	if !a.Nullable {
		return a
	}
	a.Nullable = false
	return Hull(a, b)
}

// extreme makes least or greatest, which pass over NULL.
func extreme(pick func(x, y float64) float64) Func {
	return func(a, b Interval) Interval {
		if !a.Finite() || !b.Finite() {
			return Anything
		}
		result := corners(a, b, pick)
		if a.Nullable {
			result = Hull(result, b)
		}
		if b.Nullable {
			result = Hull(result, a)
		}
		result.Nullable = a.Nullable && b.Nullable
		return result
	}
}
