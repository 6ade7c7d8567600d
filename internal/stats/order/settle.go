package order

import "math"

// progress is how far the goal was at the latest look.
type progress struct {
	open                []int
	unsettled           []bool
	beaten              []int // with Top, how many groups are certified to beat each
	cutOpen             bool
	growth, leastGrowth float64
}

// settle certifies what it can and works out what is left.
func (t *Tracker) settle() {
	t.arrange()
	// A new ranking asks new pairs. It seldom changes twice.
	for range 8 {
		t.certify()
		if t.arranged {
			break
		}
		t.arrange()
	}
	t.proven.close(t.ranking)
	t.review()
}

// certify judges each asked pair in the order shown, which can make no cycle,
// and failing that in the order of the estimates.
func (t *Tracker) certify() {
	for a, b := range t.asked {
		known := t.proven.get(a, b)
		if known == strict {
			continue
		}
		first, second := &t.standings[a], &t.standings[b]
		v := t.judge(first, second, known)
		if v != known {
			t.proven.put(a, b, v)
			t.arranged = t.arranged && (t.shown[a] > t.shown[b] || v == weak || second.null())
		}
		if (v == unproven || t.shown[a] < t.shown[b]) && second.score > first.score && t.judge(second, first, weak) == strict {
			t.proven.put(a, b, unproven)
			t.proven.put(b, a, strict)
			t.arranged = false
		}
	}
}

// out reports whether a group is certified not to be in the top. It needs no
// pair with the leaders: a group that beats it is left out too, or they all lead.
func (t *Tracker) out(g int) bool { return t.spec.Top > 0 && t.beaten[g] >= t.spec.Top }

// review finds the unsettled pairs, and from them the open groups and the growth.
func (t *Tracker) review() {
	clear(t.unsettled)
	clear(t.beaten)
	if t.spec.Top > 0 {
		for _, a := range t.ranking {
			t.behind(a, func(b int, v verdict) { t.beaten[b] += int(v - weak) })
		}
	}
	var within, across forecast // the pairs of leaders, and those over the cut
	leaders, asked := len(t.leaders()), 0.0
	for a, b := range t.asked {
		pairs := &across
		if t.place[b] < leaders {
			pairs = &within
			asked++
		}
		if t.status(a, b) == unproven && !t.out(b) {
			t.unsettled[a], t.unsettled[b] = true, true
			pairs.add(t.hope(&t.standings[a], &t.standings[b]))
		}
	}
	spare := int(t.spec.Mistakes*asked + 1e-9)
	t.open = t.open[:0]
	t.cutOpen = across.pairs > 0
	t.growth, t.leastGrowth = 1, 1
	if within.pairs <= spare && !t.cutOpen {
		return
	}
	for g, unsettled := range t.unsettled {
		if unsettled && !t.standings[g].exact {
			t.open = append(t.open, g)
		}
	}
	t.growth = min(within.soonest(), across.soonest())
	t.leastGrowth = max(within.allBut(spare), across.allBut(0), t.crowding())
}

// optimism is how many standard errors a hopeful view adds to a gap.
const optimism = 1.5

// hope is the growth at which a pair would settle on a hopeful view of its gap.
func (t *Tracker) hope(a, b *standing) float64 {
	z := t.reach()
	spread := math.Sqrt(a.spread*a.spread + b.spread*b.spread)
	needed := z * spread
	if !a.shares(b) {
		needed = a.score - a.lo + b.hi - b.score
		spread = needed / z
	}
	lead := resolution{t.spec.Absolute, t.spec.Relative}.above(max(a.score, b.score)) - min(a.score, b.score)
	ratio := needed / (lead + optimism*spread)
	if a.nullable || !(ratio >= 0) { // nothing is known to go by
		return 2
	}
	return ratio * ratio
}

// reach is about how many standard errors apart the pair test needs two groups.
func (t *Tracker) reach() float64 { return math.Sqrt(2 * (t.nats + 3)) }

// crowding is the growth that a full ranking needs even if the open groups turn
// out evenly spaced, which is far more than any one pair suggests when they are many.
func (t *Tracker) crowding() float64 {
	if !t.spec.AllPairs || t.spec.Top > 0 || t.spec.Mistakes > 0 {
		return 1
	}
	n, lo, hi, spread := 0.0, math.Inf(1), math.Inf(-1), math.Inf(1)
	for _, g := range t.open {
		if s := &t.standings[g]; s.spread > 0 && !s.nullable {
			n++
			spread = min(spread, s.spread)
			lo, hi = min(lo, s.score-optimism*s.spread), max(hi, s.score+optimism*s.spread)
		}
	}
	if n < 2 {
		return 1
	}
	slack := max(t.spec.Absolute, t.spec.Relative*max(-lo, hi))
	ratio := t.reach() * math.Sqrt2 * spread / ((hi-lo)/(n-1) + slack)
	return ratio * ratio
}

// A forecast counts pairs by the growth they need, in quarters of a doubling.
type forecast struct {
	pairs  int
	counts [64]int
}

func (f *forecast) add(growth float64) {
	f.pairs++
	f.counts[int(min(4*math.Log2(max(1, growth)), float64(len(f.counts)-1)))]++
}

func (f *forecast) soonest() float64 {
	if f.pairs == 0 {
		return math.Inf(1)
	}
	return f.allBut(f.pairs - 1)
}

// allBut is the growth that leaves at most so many pairs unsettled.
func (f *forecast) allBut(spare int) float64 {
	for i := len(f.counts) - 1; i > 0; i-- {
		spare -= f.counts[i]
		if spare < 0 {
			return math.Exp2(float64(i) / 4)
		}
	}
	return 1
}
