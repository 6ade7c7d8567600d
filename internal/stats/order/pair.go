package order

import "math"

// judge finds the best verdict on showing a before b, trying only for ones
// better than known.
func (t *Tracker) judge(a, b *standing, known verdict) verdict {
	exact := resolution{}
	allowed := resolution{t.spec.Absolute, t.spec.Relative}
	switch {
	case a.beats(b):
		return strict
	case a.null() && b.null():
		return weak
	case a.nullable:
		return known
	case t.outweighs(a, b, exact):
		return strict
	case known == weak, a.exact && b.exact && a.lo == b.lo:
		return weak
	case allowed != exact && (b.hi <= allowed.above(a.lo) && b.hi < math.Inf(1) || t.outweighs(a, b, allowed)):
		return weak
	}
	return unproven
}

type resolution struct{ absolute, relative float64 }

// above is the greatest score within the resolution of m. It rises with m.
func (r resolution) above(m float64) float64 {
	if m > 0 {
		return max(m+r.absolute, m/(1-r.relative))
	}
	return max(m+r.absolute, m*(1-r.relative))
}

// outweighs is the pair test: it rejects that b's true score is r.above(a's) or more.
//
// At the two true scores, E_a(above) × E_b(below) is a supermartingale along the
// shared looks, so with chance 1 - α it never reaches 1/α. The test passes when
// the product reaches 1/α at every pair of scores that the claim and the bounds
// allow. That one event makes it sound for every r at once: trying with and
// without the resolution costs no more risk than trying one.
func (t *Tracker) outweighs(a, b *standing, r resolution) bool {
	if !a.shares(b) {
		return false
	}
	// The evidence is near z²/2, less several nats for the mixture of stakes.
	lead, va, vb := r.above(a.score)-b.score, a.spread*a.spread, b.spread*b.spread
	if !(lead > 0) || lead*lead < 1.5*t.nats*(va+vb) {
		return false
	}
	share := 0.5
	if va+vb > 0 {
		share = va / (va + vb)
	}
	test := pairTest{a: a, b: b, r: r, nats: t.nats, splits: 64, stride: lead / 4}
	test.weakest = min(max(a.score-share*lead, a.lo), a.hi)
	middle := test.at(test.weakest)
	return middle.above+middle.below >= t.nats && test.covers(test.at(a.lo), middle) && test.covers(middle, test.at(a.hi))
}

// A pairTest covers the possible true scores of a with cells.
type pairTest struct {
	a, b    *standing
	r       resolution
	nats    float64
	weakest float64 // about where the product is least
	stride  float64 // the width of the cells next to it
	splits  int     // how many more cells may be split
}

// An edge of a cell has the evidence that a exceeds m, and that b is under r.above(m).
type edge struct{ m, above, below float64 }

func (p *pairTest) at(m float64) edge {
	e := edge{m, p.a.above.at(m), math.Inf(1)}
	if limit := p.r.above(m); limit <= p.b.hi {
		e.below = p.b.below.at(max(limit, p.b.lo))
	}
	return e
}

// covers tests a cell by the weaker edge of each side, and halves it on failure.
// A cell that is long, or endless, is split near its weak end instead.
func (p *pairTest) covers(lo, hi edge) bool {
	if hi.above+lo.below >= p.nats {
		return true
	}
	p.splits--
	if p.splits < 0 {
		return false
	}
	m := lo.m/2 + hi.m/2
	if lo.m >= p.weakest {
		m = min(m, lo.m+max(p.stride, lo.m-p.weakest))
	} else {
		m = max(m, hi.m-max(p.stride, p.weakest-hi.m))
	}
	middle := p.at(m)
	return middle.above+middle.below >= p.nats && p.covers(lo, middle) && p.covers(middle, hi)
}
