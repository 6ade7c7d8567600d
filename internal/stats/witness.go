package stats

import (
	"math"
	"slices"
)

// A Witness weighs claims about one true value. Above(x) is a lower bound on
// ln E for "it exceeds x", and so for every smaller x too; Below mirrors it.
// The zero Witness knows nothing. A Witness is not safe for concurrent use.
type Witness struct {
	Above, Below func(x float64) float64
	// Spread guesses the standard error of the estimate, and promises nothing.
	Spread float64
}

// MeanWitness is the Witness of the group's average. It copies the evidence.
func (e *Evidence) MeanWitness(s Stakes) Witness {
	count := e.Count()
	return e.witness(math.Sqrt(e.variance(0, e.Total()/count))/count, func(e *Evidence, x float64) float64 {
		return e.quickNats(s, x+merging*math.Abs(x), 0)
	})
}

// SumWitness is the Witness of the group's total. It copies the evidence.
func (e *Evidence) SumWitness(s Stakes) Witness {
	return e.witness(math.Sqrt(e.variance(0, 0)), func(e *Evidence, x float64) float64 {
		return e.quickNats(s, 0, x+summing*math.Abs(x))
	})
}

// Affine is the Witness of scale × value + offset.
func (w Witness) Affine(scale, offset float64) Witness {
	if w.Above == nil || w.Below == nil || scale == 0 || scale-scale != 0 || offset-offset != 0 {
		return Witness{}
	}
	above, below := w.Above, w.Below
	if scale < 0 {
		above, below = below, above
	}
	return Witness{
		Above:  func(x float64) float64 { return above((x - offset) / scale) },
		Below:  func(x float64) float64 { return below((x - offset) / scale) },
		Spread: w.Spread * math.Abs(scale),
	}
}

// witness serves both sides from one copy, which it negates on demand.
func (e *Evidence) witness(spread float64, exceeds func(e *Evidence, x float64) float64) Witness {
	if total := e.Total(); total-total != 0 || spread-spread != 0 || !e.Seen().wellScaled() {
		return Witness{}
	}
	own, facing := &Evidence{Known: e.Known, Classes: slices.Clone(e.Classes)}, 1.0
	side := func(sign float64) func(float64) float64 {
		return func(x float64) float64 {
			if facing != sign {
				own.negate()
				facing = sign
			}
			return exceeds(own, sign*x)
		}
	}
	return Witness{side(1), side(-1), spread}
}

// quickNats is a lower bound on Nats from the few stakes around the best one.
//
// The smaller stakes that it skips still count: l is concave and l(0) = 0, so
// halving a stake leaves at least half of l.
func (e *Evidence) quickNats(s Stakes, shift, t float64) float64 {
	limit, lead, variance := e.largestStake(shift), e.total(shift)-t, e.variance(0, shift)
	if lead-lead != 0 || !(limit > 0) {
		return s.grid
	}
	wealth := func(theta float64) float64 {
		if theta < limit {
			if l := e.logWealth(theta, shift) - theta*t; l-l == 0 {
				return l
			}
		}
		return math.Inf(-1)
	}
	ideal := 0.5 / (math.Sqrt(variance) + max(0, -lead))
	if lead > 0 {
		ideal = max(ideal, lead/variance)
	}
	start := 0
	ideal = min(ideal, limit)
	if ideal <= s.top {
		_, start = math.Frexp(s.top / ideal)
		start = min(start, s.size-1)
	}

	// Walk the grid each way for as long as the wealth rises.
	first := wealth(math.Ldexp(s.top, -start))
	total := first
	for i, last := start-1, first; i >= 0; i-- {
		l := wealth(math.Ldexp(s.top, -i))
		total = logAdd(total, l)
		if l <= last {
			break
		}
		last = l
	}
	smallest, last := start, first
	for rising := true; rising && smallest+1 < s.size; {
		smallest++
		l := wealth(math.Ldexp(s.top, -smallest))
		total = logAdd(total, l)
		rising = l > last+0.5
		last = l
	}
	rest := 0.0 // the stake θ = 0 alone
	if skipped := s.size - 1 - smallest; skipped > 0 {
		n := float64(skipped + 1)
		rest = max(0, math.Log(n)+last*(1-math.Ldexp(1, -skipped))/n)
	}
	total = s.grid + logAdd(total, rest)

	var scratch [2]stake
	for _, bet := range s.aimed(scratch[:0]) {
		total = logAdd(total, bet.logWeight+wealth(bet.theta))
	}
	return total
}

// logAdd is ln(exp(a) + exp(b)).
func logAdd(a, b float64) float64 {
	if gap := math.Abs(a - b); gap < 30 {
		return max(a, b) + math.Log1p(math.Exp(-gap))
	}
	return max(a, b)
}
