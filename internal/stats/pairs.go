package stats

import (
	"math"

	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A Pair summarises two numbers of each of some rows, in which NULL counts as 0.
// With the total of their product, it gives the moments of any mix of the two.
type Pair struct {
	Rows  float64
	X, Z  Moments // of the values that are not NULL
	Cross float64
}

// Add takes in more rows.
func (p *Pair) Add(other Pair) {
	p.Rows += other.Rows
	p.Cross += other.Cross
	p.X.Add(other.X)
	p.Z.Add(other.Z)
}

func (m Moments) squares() float64 { return m.M2 + m.N*m.Mean*m.Mean }

// spread is at least the centred sum of squares of ax + bz over so many rows, whose mean is given.
func (p *Pair) spread(a, b, rows, mean float64) float64 {
	apart := a*a*p.X.squares() + b*b*p.Z.squares()
	return max(0, apart+2*a*b*p.Cross-rows*mean*mean) + summing*apart
}

// A PairClass is the sample of a group's rows in one class, and the ranges of all of them.
type PairClass struct {
	Pair
	Rate           Rate
	XRange, ZRange interval.Interval
}

// Pairs is what has been read of two quantities in one group. It is Evidence with both.
type Pairs struct {
	Known   Pair
	Classes []PairClass
	Unread  float64

	mixed Evidence
}

// derive gives the evidence about a quantity y. Its moments may have too wide a
// spread and too wide ends, which only weakens the evidence.
func (p *Pairs) derive(moments func(*Pair) Moments, span func(x, z interval.Interval) interval.Interval) *Evidence {
	e := &p.mixed
	*e = Evidence{Known: moments(&p.Known), Classes: e.Classes[:0], Counted: true, Unread: p.Unread}
	for i := range p.Classes {
		c := &p.Classes[i]
		if values := span(c.XRange, c.ZRange); !values.Empty() {
			e.Classes = append(e.Classes, Class{c.Rate, values.Lo, values.Hi, moments(&c.Pair)})
		}
	}
	return e
}

// first gives the evidence about x alone.
func (p *Pairs) first() *Evidence {
	return p.derive(func(q *Pair) Moments { return q.X }, func(x, _ interval.Interval) interval.Interval { return x })
}

// mix gives the evidence about ax + bz.
func (p *Pairs) mix(a, b float64) *Evidence {
	ends := func(xLo, xHi, zLo, zHi float64) interval.Interval {
		return interval.Of(min(a*xLo, a*xHi)+min(b*zLo, b*zHi), max(a*xLo, a*xHi)+max(b*zLo, b*zHi))
	}
	return p.derive(func(q *Pair) Moments {
		if q.Rows == 0 {
			return Moments{}
		}
		x, z := q.X, q.Z
		x.Add(Repeat(0, max(0, q.Rows-x.N)))
		z.Add(Repeat(0, max(0, q.Rows-z.N)))
		span, mean := ends(x.Min, x.Max, z.Min, z.Max), a*x.Mean+b*z.Mean
		return within(q.Rows, mean, q.spread(a, b, q.Rows, mean), span)
	}, func(x, z interval.Interval) interval.Interval {
		return ends(min(x.Lo, 0), max(x.Hi, 0), min(z.Lo, 0), max(z.Hi, 0))
	})
}

// within makes moments whose spread is no more than values in a span can have.
func within(n, mean, m2 float64, span interval.Interval) Moments {
	mean = min(max(mean, span.Lo), span.Hi)
	return Moments{n, mean, min(m2, n*(mean-span.Lo)*(span.Hi-mean)), span.Lo, span.Hi}
}

// Ratio bounds Σx / Σz, where z is never negative. It exceeds m when the total of
// x - mz is positive, and the evidence for that falls as m rises. With counts, Σx
// is 0 rather than NULL where it has no values.
func (p *Pairs) Ratio(test Test, counts bool) Estimate {
	x := p.first()
	absent := !counts && x.Seen().N == 0
	if absent && x.unread().Empty() {
		return Exactly(interval.Null)
	}
	z := p.mix(0, 1)
	weight, scaled := z.Total(), z.Seen().wellScaled()
	x = p.mix(1, 0)
	estimate, seen := x.Total()/weight, x.Seen()
	if !(weight > 0) || estimate-estimate != 0 || !scaled || !seen.wellScaled() {
		return Unknown
	}
	if x.unread().Empty() {
		return enclose(estimate, estimate, estimate, 2*summing*seen.N*seen.largest()/weight, true)
	}
	floor, ceiling := p.ratioEnd(test, estimate, weight, 1), p.ratioEnd(test, estimate, weight, -1)
	ratio := enclose(estimate, floor, ceiling, summing*math.Abs(estimate), !absent)
	ratio.Sampled = true
	return ratio
}

// ratioEnd is the lower end, or with a side of -1 the upper. The floor of the
// total of x - mz falls at about the slope weight, so a few steps find where it is 0.
func (p *Pairs) ratioEnd(test Test, estimate, weight, side float64) float64 {
	surplus := func(m float64) float64 { return p.mix(side, -side*m).floor(test) }
	end, m, at := -side*math.Inf(1), estimate, surplus(estimate)
	enough := math.Abs(at) / 50
	for step := 0; step < 6 && !math.IsInf(at, 0); step++ {
		if at >= 0 {
			end = side * max(side*end, side*m)
			if at <= 2*enough {
				break
			}
		}
		m += side * (at - enough) / weight
		if test.Forecast {
			return m
		}
		at = surplus(m)
	}
	if side*end < 0 && side*estimate >= 0 && surplus(0) >= 0 {
		return 0
	}
	return end
}

// Variance bounds that of x over the group, where z is x². It is the average of
// (x - center)² less the square of how far the average of x is from center, which
// must owe nothing to the sampled rows. The two averages have a test each.
func (p *Pairs) Variance(squares, values Test, center float64, sample bool) Estimate {
	x := p.first()
	seen, count, whole := x.Seen(), x.Count(), x.unread().Empty()
	switch {
	case !seen.finite() || !seen.wellScaled():
		return Unknown
	case whole && (seen.N == 0 || seen.N == 1 && sample):
		return Exactly(interval.Null)
	case seen.N < 2 && !whole:
		return Unknown
	}
	correction := interval.Point(1)
	if sample {
		correction.Hi = seen.N / (seen.N - 1)
	}
	// Any way of computing a variance loses more digits the further the values are from zero.
	rounding := 0.0
	if variance := seen.M2 / seen.N; variance > 0 {
		rounding = 1e-9*variance + 8*merging*seen.largest()*math.Sqrt(variance)
	}
	if whole {
		variance := seen.M2 / seen.N * correction.Hi
		return enclose(variance, max(0, variance-rounding), variance+rounding, 0, true)
	}

	square := func(span interval.Interval) interval.Interval {
		if span.Empty() {
			return span
		}
		span = interval.Subtract(span, interval.Point(center))
		return interval.Of(span.Smallest()*span.Smallest(), span.Largest()*span.Largest())
	}
	mean := x.Mean(values)
	second := p.derive(func(q *Pair) Moments {
		if q.X.N == 0 {
			return Moments{}
		}
		mean := q.X.M2/q.X.N + (q.X.Mean-center)*(q.X.Mean-center)
		return within(q.X.N, mean, q.spread(-2*center, 1, q.X.N, mean-center*center), square(interval.Of(q.X.Min, q.X.Max)))
	}, func(x, _ interval.Interval) interval.Interval { return square(x) }).Mean(squares)

	bounds, estimate := interval.Subtract(second.Bounds, square(mean.Bounds)), second.Value.Lo-square(mean.Value).Lo
	if sample {
		estimate *= count / (count - 1)
	}
	variance := enclose(estimate, max(0, bounds.Lo-rounding), bounds.Hi*correction.Hi+rounding, 0, true)
	variance.Sampled = mean.Sampled || second.Sampled
	return variance
}
