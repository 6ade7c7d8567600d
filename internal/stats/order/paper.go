package order

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// paper runs the methods of Kim et al. Each group has an interval from its draws
// and its range alone, and stays active while that touches an active group's.
//
// A look at which no group retires and the draws have hardly grown costs a few
// operations a group and allocates nothing, so it can follow every draw.
type paper struct {
	*Tracker
	bars     []bar
	active   []int
	highest  []int   // with Top, the groups with the highest lower ends, highest first
	reviewed float64 // the draws of all groups when the certificates were last updated

	logRisk       float64 // ln(π²k / 3δ)
	draws, radius float64 // the latest ε computed, for a range of 1 with replacement
}

// A bar is a group's state under the paper's methods.
type bar struct {
	active bool
	rival  int // the group it touched last, which it most likely still does
	draws  float64

	// IRefine has finished so many stages. The last had this mean, and ended at
	// these draws with this sum.
	stages           int
	mean, spent, sum float64
}

func newPaper(t *Tracker) *paper {
	p := &paper{Tracker: t, bars: make([]bar, t.spec.Groups), active: slices.Clone(t.open)}
	p.logRisk = math.Log(math.Pi * math.Pi * float64(t.spec.Groups) / (3 * t.spec.Risk))
	for _, g := range p.active {
		p.bars[g] = bar{active: true, rival: g}
	}
	return p
}

func (p *paper) observe(groups []Group) {
	largest, draws, news := 0.0, 0.0, false
	for _, g := range p.active {
		largest = max(largest, groups[g].Size)
	}
	for g := range groups {
		group, s := &groups[g], &p.standings[g]
		if b := &p.bars[g]; b.active || b.draws != group.Draws || group.Bounds.Single() {
			wasExact := s.exact
			p.measure(s, b, group, largest)
			news = news || s.exact != wasExact
		}
		if group.Excluded && !s.excluded {
			s.excluded, news = true, true
		}
		draws += group.Draws
	}
	if p.retire() || news || draws >= 1.05*p.reviewed || draws == 0 {
		p.reviewed = draws
		p.update()
	}
}

// measure sets a group's interval. Largest is the size of the largest active group.
func (p *paper) measure(s *standing, b *bar, g *Group, largest float64) {
	b.draws = g.Draws
	if g.Bounds.Single() || g.Draws == 0 || g.Scale == 0 || !(g.Range < math.Inf(1)) {
		s.set(p.sign, g.Estimate, g.Bounds)
		return
	}
	mean, radius := g.Mean, math.Inf(1)
	switch {
	case g.Size > 0 && g.Draws >= g.Size:
		radius = 0
	case p.spec.Method == IRefine:
		if fresh := g.Draws - b.spent; fresh >= p.stageDraws(b.stages+1) {
			sum := g.Draws * g.Mean
			b.stages++
			b.mean = (sum - b.sum) / fresh
			b.spent = g.Draws
			b.sum = sum
		}
		if b.stages > 0 {
			mean, radius = b.mean, math.Ldexp(g.Range, -b.stages-1)
		}
	case g.Draws >= 2:
		if g.Draws != p.draws {
			p.draws, p.radius = g.Draws, math.Sqrt((2*math.Log(math.Log(g.Draws))+p.logRisk)/(2*g.Draws))
		}
		radius = g.Range * p.radius
		if g.Size > 0 {
			radius *= math.Sqrt(1 - (g.Draws-1)/max(largest, g.Size))
		}
	}
	mean = g.Scale * mean
	radius = math.Abs(g.Scale) * radius
	estimate := g.Estimate
	if math.IsNaN(estimate) {
		estimate = mean
	}
	s.set(p.sign, estimate, interval.Of(mean-radius, mean+radius).OrNull(g.Bounds.Nullable))
}

// stageDraws is how many fresh draws IRefine needs at a stage, from 1, where
// ε = c / 2^(stage+1) and the risk is δ / (2k × 2^stage).
func (p *paper) stageDraws(stage int) float64 {
	nats := math.Log(4*float64(p.spec.Groups)/p.spec.Risk) + float64(stage)*math.Ln2
	return math.Ceil(math.Ldexp(nats, 2*stage+1))
}

// retire drops the groups that are out of the top or touch no active group, and
// reports whether there were any. RoundRobin drops all or none.
func (p *paper) retire() bool {
	p.findHighest()
	if p.spec.Method == RoundRobin && slices.ContainsFunc(p.active, p.touches) {
		return false
	}
	before := len(p.active)
	for _, g := range p.active {
		p.bars[g].active = p.touches(g)
		if p.outOfTop(g) {
			for _, a := range p.highest {
				p.proven.put(a, g, strict)
			}
		}
	}
	p.active = slices.DeleteFunc(p.active, func(g int) bool { return !p.bars[g].active })
	return len(p.active) < before
}

func (p *paper) findHighest() {
	top := p.spec.Top
	p.highest = p.highest[:0]
	for g := 0; top > 0 && g < len(p.standings); g++ {
		s, i := &p.standings[g], len(p.highest)
		for i > 0 && p.standings[p.highest[i-1]].lo < s.lo {
			i--
		}
		if i < top && !s.nullable && !s.excluded {
			p.highest = slices.Insert(p.highest[:min(len(p.highest), top-1)], i, g)
		}
	}
}

func (p *paper) outOfTop(g int) bool {
	top := p.spec.Top
	return top > 0 && len(p.highest) == top && p.standings[p.highest[top-1]].beats(&p.standings[g])
}

// touches reports whether an active group keeps g active.
func (p *paper) touches(g int) bool {
	if p.standings[g].excluded || p.outOfTop(g) {
		return false
	}
	if p.rivals(g, p.bars[g].rival) {
		return true
	}
	others := p.active
	if !p.spec.AllPairs {
		others = p.neighbours[g]
	}
	for _, other := range others {
		if p.rivals(g, other) {
			p.bars[g].rival = other
			return true
		}
	}
	return false
}

// rivals reports whether two intervals touch, unless both have ε < r/4 or are points.
func (p *paper) rivals(g, other int) bool {
	a, b := &p.standings[g], &p.standings[other]
	if g == other || !p.bars[other].active || b.excluded || a.beats(b) || b.beats(a) || a.exact && b.exact || p.outOfTop(other) {
		return false
	}
	r := max(p.spec.Absolute, p.spec.Relative*max(a.lo, -a.hi, b.lo, -b.hi))
	return a.nullable || b.nullable || !(max(a.hi-a.lo, b.hi-b.lo) < r/2)
}

// update certifies what the intervals show, and opens the active groups.
func (p *paper) update() {
	p.settle()
	if len(p.open) == 0 && (p.spec.Mistakes > 0 || len(p.active) == 0) {
		return
	}
	readable := func(g int) bool { return !p.standings[g].exact && !p.standings[g].excluded }
	if !slices.ContainsFunc(p.active, readable) {
		// The certificates can need a group that the paper's rule has let go.
		for _, g := range p.open {
			p.bars[g].active, p.bars[g].rival, p.active = true, g, append(p.active, g)
		}
		slices.Sort(p.active)
	}
	p.open = p.open[:0]
	stage := math.Inf(1)
	for _, g := range p.active {
		if b := &p.bars[g]; readable(g) {
			p.open = append(p.open, g)
			stage = min(stage, (b.spent+p.stageDraws(b.stages+1))/b.draws)
		}
	}
	if p.spec.Method == IRefine {
		p.growth = 1.05 * stage // a look that falls just short of a stage shows nothing
	}
}
