package order

import (
	"math"

	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A standing is a group's latest look, in scores.
type standing struct {
	score, lo, hi   float64
	nullable, exact bool
	blank           bool // there is no estimate
	excluded        bool
	value           float64 // what to show when there is nothing to adjust

	look         int
	spread       float64
	above, below curve
}

func (s *standing) set(sign, estimate float64, bounds interval.Interval) {
	s.value, s.blank, s.nullable, s.exact = estimate, math.IsNaN(estimate), bounds.Nullable, bounds.Single()
	lo, hi := bounds.Lo, bounds.Hi
	switch {
	case bounds.Empty():
		s.value, s.blank, s.nullable = math.NaN(), true, true
		s.score, s.lo, s.hi = math.Inf(-1), math.Inf(-1), math.Inf(-1)
		return
	case math.IsNaN(lo): // SQL sorts NaN above everything
		s.value, s.blank, lo, hi = lo, false, math.Inf(1), math.Inf(1)
		estimate = lo
	case s.exact:
		s.value = lo
		s.blank = false
		lo = min(lo, math.MaxFloat64)
		estimate, hi = lo, lo
	case math.IsInf(lo, -1): // so it may be NaN
		hi = math.Inf(1)
	}
	if s.blank {
		estimate = lo/2 + hi/2
		if estimate-estimate != 0 {
			estimate = 0
		}
	}
	s.score, s.lo, s.hi = sign*min(max(estimate, lo), hi), min(sign*lo, sign*hi), max(sign*lo, sign*hi)
	if s.blank && s.nullable {
		s.score = math.Inf(-1)
	}
}

func (s *standing) null() bool { return s.exact && s.nullable }

// beats reports whether the bounds alone put s ahead of other.
func (s *standing) beats(other *standing) bool {
	return !s.nullable && (s.lo > other.hi || other.null())
}

// hear takes the witness of a group that is in at least so many pairs.
func (s *standing) hear(sign float64, w stats.Witness, look, pairs int) {
	if w.Above == nil || w.Below == nil || s.blank || s.score-s.score != 0 {
		w = stats.Witness{}
	}
	if sign < 0 {
		w.Above, w.Below = w.Below, w.Above
	}
	s.look, s.spread = look, w.Spread
	s.above = curve{witness: w.Above, sign: sign, calls: 4 * pairs, origin: s.score, step: -w.Spread / stepsPerSpread}
	s.below = curve{witness: w.Below, sign: sign, calls: 4 * pairs, origin: s.score, step: w.Spread / stepsPerSpread}
}

// shares reports whether the two groups' witnesses may be multiplied.
func (s *standing) shares(other *standing) bool {
	return s.above.witness != nil && other.above.witness != nil && s.look == other.look
}

// A curve is one side of a witness, in scores. A group in many pairs would ask
// it much the same again and again, so a busy curve answers from a table, by
// the nearest entry on the weaker side.
type curve struct {
	witness      func(float64) float64
	sign         float64
	origin, step float64              // the evidence grows with each step from the origin
	calls        int                  // made or expected
	table        *[tableSteps]float64 // 0 where not yet known
}

const (
	busy           = 200 // calls
	stepsPerSpread = 10
	stepsBehind    = 4 * stepsPerSpread
	tableSteps     = 16 * stepsPerSpread
)

func (c *curve) at(x float64) float64 {
	c.calls++
	steps := (x-c.origin)/c.step + stepsBehind
	if c.calls < busy || c.step == 0 || !(steps >= 0 && steps < tableSteps) {
		return c.witness(c.sign * x)
	}
	if c.table == nil {
		c.table = new([tableSteps]float64)
	}
	i := int(steps)
	if c.table[i] == 0 {
		c.table[i] = c.witness(c.sign * (c.origin + float64(i-stepsBehind)*c.step))
	}
	return c.table[i]
}
