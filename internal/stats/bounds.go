package stats

import (
	"math"

	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A Test sets how each end of a bound is found.
type Test struct {
	Stakes Stakes
	Nats   float64 // ln(1/α) for the risk α of one end
	// Forecast asks for a quick guess at the bounds, which promises nothing.
	Forecast bool
}

// An Estimate is a likely value, and bounds on the true one. Value is NULL, and
// Bounds nullable, until some value has been seen.
type Estimate struct {
	Value, Bounds interval.Interval
	// Sampled says that the bounds rest on chance, even if they hold just one value.
	Sampled bool
}

// Certain reports whether the value is known, with no risk.
func (e Estimate) Certain() bool { return e.Bounds.Single() && !e.Sampled }

// Exactly is a value that is known.
func Exactly(value interval.Interval) Estimate { return Estimate{Value: value, Bounds: value} }

// Unknown is a value of which nothing can be said.
var Unknown = Estimate{Value: interval.Null, Bounds: interval.Anything}

// Sum bounds the total of the group's values.
func (e *Evidence) Sum(test Test) Estimate {
	seen, unread := e.Seen(), e.unread()
	switch {
	case !seen.finite():
		return swallowed(seen, unread)
	case seen.N == 0 && unread.Empty():
		return Exactly(interval.Null)
	}
	estimate := e.Total()
	floor := e.floorOf(test, estimate, seen, unread.Lo, unread.Hi)
	e.negate()
	ceiling := -e.floorOf(test, -estimate, seen.negated(), -unread.Hi, -unread.Lo)
	e.negate()
	typical := math.Hypot(seen.Mean, math.Sqrt(seen.M2/max(1, seen.N)))
	if !seen.wellScaled() {
		typical = seen.largest()
	}
	sum := enclose(estimate, floor, ceiling, summing*seen.N*typical, seen.N > 0)
	sum.Sampled = unread.Lo < 0 || unread.Hi > 0
	return sum
}

// floor is a lower bound on the total, in which NULL counts as 0.
func (e *Evidence) floor(test Test) float64 {
	unread := e.unread()
	return e.floorOf(test, e.Total(), e.Seen(), unread.Lo, unread.Hi)
}

// floorOf is a lower bound on the total, given its estimate, the values seen and the range of the others.
func (e *Evidence) floorOf(test Test, estimate float64, seen Moments, lo, hi float64) float64 {
	floor := seen.Sum()
	// Whatever the sample says, the unread values can move the total only so far.
	if lo < 0 {
		floor += e.mostUnread() * lo
	}
	if (lo < 0 || hi > 0) && seen.wellScaled() {
		floor = max(floor, e.sumFloor(test, estimate))
	}
	return floor
}

// Mean bounds the average of the group's values.
func (e *Evidence) Mean(test Test) Estimate {
	seen, unread := e.Seen(), e.unread()
	switch {
	case !seen.finite():
		return swallowed(seen, unread)
	case seen.N == 0:
		return Estimate{Value: interval.Null, Bounds: unread}
	}
	pull := 1 / (1 + seen.N/e.mostUnread())
	floor, ceiling := seen.Mean, seen.Mean
	if !unread.Empty() {
		floor += pull * min(0, unread.Lo-seen.Mean)
		ceiling += pull * max(0, unread.Hi-seen.Mean)
	}
	count := e.Count()
	estimate := seen.Mean + e.total(seen.Mean)/count
	sampled := floor < ceiling
	if sampled && seen.wellScaled() {
		floor = max(floor, e.meanFloor(test, estimate, count))
		e.negate()
		ceiling = min(ceiling, -e.meanFloor(test, -estimate, count))
		e.negate()
	}
	slack := summing * (seen.Max - seen.Min)
	if slack > 0 || sampled {
		slack += merging * math.Abs(estimate)
	}
	mean := enclose(estimate, floor, ceiling, slack, true)
	mean.Sampled = sampled
	return mean
}

func (e *Evidence) mostUnread() float64 {
	if e.Counted {
		return e.Unread
	}
	return math.Inf(1)
}

// swallowed is a sum or mean that holds NaN or an infinity. Only another of
// those could change an infinity, and nothing changes NaN.
func swallowed(seen Moments, unread interval.Interval) Estimate {
	if math.IsNaN(seen.Mean) || unread.Finite() {
		return Exactly(interval.Point(seen.Mean))
	}
	return Estimate{Value: interval.Point(seen.Mean), Bounds: interval.Of(math.Inf(-1), math.Inf(1))}
}

// Bounds allow for floating-point error in the moments: these shares of the
// size of the numbers summed, and of a mean.
const (
	summing = 1e-12
	merging = 4e-15
)

func enclose(estimate, floor, ceiling, slack float64, seen bool) Estimate {
	bounds := interval.Of(floor-slack, ceiling+slack)
	if !(bounds.Lo <= bounds.Hi) { // the ends crossed, or overflow made one NaN
		bounds = interval.Of(math.Inf(-1), math.Inf(1))
	}
	if !seen {
		return Estimate{Value: interval.Null, Bounds: bounds.OrNull(true)}
	}
	return Estimate{Value: interval.Point(min(max(estimate, bounds.Lo), bounds.Hi)), Bounds: bounds}
}

// sumFloor is a lower bound on the total. Any one stake's wealth is below E, so
// it may use whichever looks best; the wealth is linear in the claimed total.
func (e *Evidence) sumFloor(test Test, estimate float64) float64 {
	limit := e.largestStake(0)
	best, margin := e.bestStake(test, 0, limit, func(theta, margin float64) float64 {
		if theta >= limit {
			return math.Inf(1)
		}
		return margin
	})
	if test.Forecast || best.theta == 0 {
		return estimate - margin
	}
	return orUnbounded((e.logWealth(best.theta, 0) + best.logWeight - test.Nats) / best.theta)
}

// meanFloor is a lower bound on the average: a value m such that the total of
// x - m is shown to be positive.
func (e *Evidence) meanFloor(test Test, estimate, count float64) float64 {
	best, margin := e.bestStake(test, estimate, e.largestStake(estimate), func(theta, margin float64) float64 {
		return max(margin/count, estimate-e.largestShift(theta))
	})
	guess := estimate - margin
	if test.Forecast || best.theta == 0 {
		return guess
	}

	// The surplus of evidence falls as m rises, at a slope near -θ × count, and
	// it is concave: the chord between a proven and an unproven m lies under it.
	surplus := func(m float64) float64 { return e.logWealth(best.theta, m) + best.logWeight - test.Nats }
	highest := e.largestShift(best.theta)
	m := min(guess, highest)
	at := surplus(m)
	for stride := 1.25; stride < 100; stride *= 3 {
		next := min(m+stride*at/(best.theta*count), highest)
		if next == m {
			break
		}
		atNext := surplus(next)
		if at >= 0 && atNext < 0 || at < 0 && atNext >= 0 {
			return orUnbounded(m + (next-m)*at/(at-atNext))
		}
		m, at = next, atNext
	}
	if at >= 0 {
		return m
	}
	return math.Inf(-1)
}

// largestShift is the greatest m for which θ is a valid stake on x - m, less a
// little, since at that m one row could take all the wealth.
func (e *Evidence) largestShift(theta float64) float64 {
	largest := math.Inf(1)
	for i := range e.Classes {
		c := &e.Classes[i]
		largest = min(largest, c.Lo+0.999*c.Rate.room/theta)
	}
	return largest
}

// bestStake picks the stake that should leave the least margin between the
// estimated total of x - shift and its bound, by a series expansion of the
// wealth. adjust turns a margin into the caller's units and limits.
func (e *Evidence) bestStake(test Test, shift, limit float64, adjust func(theta, margin float64) float64) (stake, float64) {
	best, least := stake{}, math.Inf(1)
	ideal := math.Sqrt(2 * (test.Nats - test.Stakes.grid) / e.variance(0, shift))
	if !(limit > 0 && ideal > 0) {
		return best, least
	}
	var scratch [5]stake
	for _, bet := range test.Stakes.near(min(ideal, limit), scratch[:0]) {
		margin := adjust(bet.theta, bet.theta*e.variance(bet.theta, shift)/2+(test.Nats-bet.logWeight)/bet.theta)
		if margin < least {
			best, least = bet, margin
		}
	}
	return best, least
}

// variance estimates the variance of the estimated total of x - shift, inflated
// by the losses beyond second order that a stake θ takes on rows below shift.
func (e *Evidence) variance(theta, shift float64) float64 {
	sum := 0.0
	for i := range e.Classes {
		m, p := &e.Classes[i].Moments, e.Classes[i].Rate.p
		if m.N == 0 {
			continue
		}
		y := m.Mean - shift
		loss := min(1, max(0, theta*(shift-m.Min)/p))
		sum += (m.M2 + m.N*y*y) * (1 - p) / (p * p * (1 - 0.7*loss))
	}
	return sum
}

func orUnbounded(floor float64) float64 {
	if floor-floor != 0 {
		return math.Inf(-1)
	}
	return floor
}
