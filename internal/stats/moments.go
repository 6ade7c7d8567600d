// Package stats bounds totals and averages from a sample, for any data.
//
// The rows of a group fall into classes. Each row of a class is in the sample
// independently, at the class's rate, and the range of the class's values is
// known whether or not they were drawn. The bounds rest on nothing else: no
// distribution is assumed, and they hold at every sample size at once, so a
// query may stop whenever it likes what it sees. docs/guarantees.md has the proof.
//
// Risk is the chance that a bound fails. Evidence against a claim is measured
// in nats, and a bound at risk α takes ln(1/α) of them.
package stats

import "math"

// Moments summarises some numbers. The zero value summarises none.
type Moments struct {
	N        float64
	Mean     float64
	M2       float64 // the sum of squared distances from Mean
	Min, Max float64
}

// Repeat summarises n copies of x.
func Repeat(x, n float64) Moments {
	if n == 0 {
		return Moments{}
	}
	return Moments{N: n, Mean: x, Min: x, Max: x}
}

// FromSums summarises n numbers from the sum of their distances from origin and
// the sum of the squares. An origin near the numbers keeps their precision.
func FromSums(n, origin, sum, squares, least, greatest float64) Moments {
	switch {
	case n == 0:
		return Moments{}
	case sum-sum != 0:
		return Repeat(sum, n) // NaN or an infinity, which swallows the rest
	case least == greatest:
		return Repeat(least, n)
	}
	// Too large a spread only weakens the evidence, so it is rounded up.
	spread := max(0, squares-sum*sum/n) + merging*squares
	return Moments{n, min(max(origin+sum/n, least), greatest), min(spread, n*(greatest-least)*(greatest-least)/4), least, greatest}
}

// Sum is the total of the numbers.
func (m Moments) Sum() float64 { return m.N * m.Mean }

// Add takes in more numbers.
func (m *Moments) Add(other Moments) {
	switch n, delta := m.N+other.N, other.Mean-m.Mean; {
	case other.N == 0:
	case m.N == 0:
		*m = other
	case delta-delta != 0:
		*m = Repeat(m.Mean+other.Mean, n)
	default:
		shift := delta * other.N / n
		m.M2 += other.M2 + delta*shift*m.N
		m.N, m.Min, m.Max = n, lesser(m.Min, other.Min), greater(m.Max, other.Max)
		m.Mean = lesser(greater(m.Mean+shift, m.Min), m.Max)
	}
}

// lesser and greater are min and max where neither number is NaN. The built-in ones take several times as long.
func lesser(a, b float64) float64 {
	if b < a {
		return b
	}
	return a
}

func greater(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}

// Scaled summarises a set like this one and factor times as large.
func (m Moments) Scaled(factor float64) Moments {
	m.N *= factor
	m.M2 *= factor
	return m
}

func (m Moments) negated() Moments { return Moments{m.N, -m.Mean, m.M2, -m.Max, -m.Min} }

func (m Moments) finite() bool { return !math.IsNaN(m.Mean) && !math.IsInf(m.Mean, 0) }

// largest is the greatest magnitude among the numbers.
func (m Moments) largest() float64 { return max(-m.Min, m.Max) }

// wellScaled reports whether the squares of the numbers neither underflow nor overflow.
// If they do, M2 says nothing, and a sample gives no evidence.
func (m Moments) wellScaled() bool {
	size := m.largest()
	return size == 0 || size > 1e-140 && size < 1e140
}
