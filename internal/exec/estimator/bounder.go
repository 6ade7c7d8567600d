package estimator

import (
	"math"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
)

// A Bounder bounds the aggregates of one group at a time, for one goroutine.
type Bounder struct {
	model  *Model
	group  *Group
	design access.Design
	// guess is set for a forecast, in place of what has been read.
	guess    Guess
	evidence stats.Evidence
	pairs    stats.Pairs
}

func (b *Bounder) focus(g *Group, d access.Depth, guess Guess) {
	b.group, b.design, b.guess = g, b.model.Designs[max(d, 0)], guess
}

// Bound fills a row with the group's estimates and bounds.
func (b *Bounder) Bound(row *finish.Row, g *Group) {
	b.focus(g, g.Depth, nil)
	b.fill(row)
}

// Forecast fills a row with what Bound is likely to give at a depth. It promises nothing.
func (b *Bounder) Forecast(row *finish.Row, g *Group, d access.Depth, guess Guess) {
	b.focus(g, d, guess)
	b.fill(row)
	row.Exists = row.Exists || g.Most > 0 && guess[len(b.model.Measures)].N*b.design[g.Support.Classes[0]].Reach >= 1
}

func (b *Bounder) fill(row *finish.Row) {
	row.Exists = b.group.Exists() || len(b.model.Plan.Keys) == 0
	for i := range row.Aggregates {
		row.Aggregates[i] = b.aggregate(i)
	}
}

// A claim names one of the tests of a group's aggregate.
type claim struct {
	group           *Group
	aggregate, part int
}

// test spends a risk on both ends of a bound.
func (b *Bounder) test(aggregate, part int, stakes stats.Stakes, r risk.Risk) stats.Test {
	if r.Watched() && b.guess == nil && b.group.Most > 0 {
		r.Spend(claim{b.group, aggregate, part})
	}
	return stats.Test{Stakes: stakes, Nats: r.Each(2).Nats(), Forecast: b.guess != nil}
}

// stakes are an aggregate's, aimed if the group has been.
func (b *Bounder) stakes(aggregate int) stats.Stakes {
	if b.group.aims == nil {
		return b.model.grids[aggregate]
	}
	return b.model.grids[aggregate].Aimed(b.group.aimedNats, b.group.aims[aggregate])
}

// onlyTest is that of an aggregate which has one.
func (b *Bounder) onlyTest(aggregate int) stats.Test {
	return b.test(aggregate, 0, b.stakes(aggregate), b.model.riskOf(b.group))
}

// halfTest is the first or second of an aggregate which has two.
func (b *Bounder) halfTest(aggregate, part int, stakes stats.Stakes) stats.Test {
	return b.test(aggregate, part, stakes, b.model.riskOf(b.group).Each(2))
}

func (b *Bounder) aggregate(index int) stats.Estimate {
	g, a := b.group, b.model.Plan.Aggregates[index]
	switch {
	case a.CountsRows() && g.Sized():
		return stats.Exactly(interval.Point(g.Most + at(g.fresh, 0).N))
	case a.Func == plan.Avg:
		b.gather(a.Measure + 1)
		return b.evidence.Mean(b.onlyTest(index))
	case a.Func == plan.Ratio:
		return b.ratio(index, a)
	case a.Func == plan.Variance || a.Func == plan.SampleVariance:
		return b.variance(index, a)
	case a.Func == plan.Quantile:
		return b.quantile(a, b.onlyTest(index))
	case a.Extreme():
		return b.extreme(a)
	case a.Func == plan.Sum:
		return b.total(a.Measure+1, b.onlyTest(index))
	default:
		return b.count(a, b.total(a.Measure+1, b.onlyTest(index)))
	}
}

// count turns a total into a count, which is never NULL, and of which the census may know more than the sample.
func (b *Bounder) count(a plan.Aggregate, total stats.Estimate) stats.Estimate {
	fresh := at(b.group.fresh, 0).N
	least, most := b.group.Least+fresh, b.group.Most+fresh
	if a.Measure != plan.AllRows {
		least = 0
	}
	if a.Func == plan.Tally {
		most = math.Inf(1)
	}
	if b.model.Glimpsed && !total.Bounds.Empty() {
		// The count is at least what was seen. The geometric mean has the least error, as a ratio, between the two extremes.
		seen := at(b.group.pilot, a.Measure+1).N + at(b.group.sampled, a.Measure+1).N
		total.Bounds.Lo, total.Value.Hi = seen, math.Sqrt(seen*max(seen, total.Value.Hi))
	}
	bounds := interval.Point(0)
	if !total.Bounds.Empty() {
		bounds = interval.Of(min(max(total.Bounds.Lo, least), most), max(min(total.Bounds.Hi, most), least))
	}
	value := interval.Point(min(max(total.Value.Hi, bounds.Lo), bounds.Hi))
	return stats.Estimate{Value: value, Bounds: bounds, Sampled: total.Sampled || a.Sketched}
}

// total bounds the sum of a measure. Where the group's size is known, that is the sum over the fresh
// and pilot rows, plus the number of other rows times their average. That spares the uncertainty in
// how many rows were drawn.
func (b *Bounder) total(m int, test stats.Test) stats.Estimate {
	if !b.byAverage() {
		b.gather(m)
		return b.evidence.Sum(test)
	}
	first, others, present := b.gatherSampled(m, true)
	mean, start := b.evidence.Mean(test), stats.Exactly(interval.Point(0))
	if first.N > 0 {
		start = (&stats.Evidence{Known: first}).Sum(test)
	}
	if math.IsNaN(start.Value.Lo) {
		return start
	}
	if mean.Value.Empty() {
		mean.Value = interval.Point(0)
	}
	mean.Bounds.Nullable = false
	total := func(start, mean interval.Interval) interval.Interval {
		return interval.Add(start, interval.Multiply(mean, interval.Point(others)))
	}
	bounds := total(start.Bounds, mean.Bounds)
	if !present {
		return stats.Estimate{Value: interval.Null, Bounds: bounds.OrNull(true)}
	}
	value := interval.Point(min(max(total(start.Value, mean.Value).Lo, bounds.Lo), bounds.Hi))
	return stats.Estimate{Value: value, Bounds: bounds, Sampled: mean.Sampled && start.Bounds.Finite()}
}

// byAverage reports whether the group's totals are bounded through its averages.
func (b *Bounder) byAverage() bool { return b.group.Sized() && b.group.Seen < b.group.Most }

// read gives the moments of the group's pilot over all classes, and by slot those of the rows of
// which shareRead have been sampled since.
func (b *Bounder) read() (pilot, sampled []stats.Moments) {
	if b.guess != nil {
		return b.guess[:len(b.model.Measures)], b.guess[len(b.model.Measures):]
	}
	return b.group.pilotTotals, b.group.sampled
}

func (b *Bounder) shareRead(in *access.Inclusion) float64 {
	if b.guess != nil {
		return in.Reach - in.Pilot
	}
	return 1
}

// gather sets the evidence about a measure.
func (b *Bounder) gather(m int) {
	first, _, _ := b.gatherSampled(m, false)
	b.evidence.Known.Add(first)
}

// gatherSampled sets the evidence about a measure in the group's rows that are
// neither fresh nor in the pilot, with NULL as 0 if zeros. It gives the moments
// of the fresh and pilot rows, the most others that there are, and whether any
// value has been seen.
func (b *Bounder) gatherSampled(m int, zeros bool) (first stats.Moments, others float64, present bool) {
	g, e, width := b.group, &b.evidence, len(b.model.Measures)
	pilot, sampled := b.read()
	first, others = at(g.fresh, m), g.Most-at(pilot, 0).N
	first.Add(at(pilot, m))
	*e = stats.Evidence{Classes: e.Classes[:0], Counted: true, Unread: others}
	if g.Most == 0 {
		return first, 0, first.N > 0
	}

	for slot, class := range g.Support.Classes {
		in, values := &b.design[class], &g.Support.Ranges[m][slot]
		e.Classes = append(e.Classes, stats.Class{})
		c := &e.Classes[len(e.Classes)-1]
		c.Rate, c.Lo, c.Hi = in.Rate, values.Lo, values.Hi
		if zeros {
			c.Lo, c.Hi = min(c.Lo, 0), max(c.Hi, 0)
		}
		if slot*width < len(sampled) {
			share := b.shareRead(in)
			read, rows := &sampled[slot*width+m], share*sampled[slot*width].N
			c.Moments.N, c.Moments.Mean, c.Moments.M2 = share*read.N, read.Mean, share*read.M2
			c.Moments.Min, c.Moments.Max = read.Min, read.Max
			e.Unread -= rows
			present = present || c.Moments.N > 0
			if zeros && rows > c.Moments.N {
				c.Moments.Add(stats.Repeat(0, rows-c.Moments.N))
			}
		}
		if in.Reach == 1 && c.Moments.N > 0 {
			e.Known.Add(c.Moments)
		}
		if in.Reach == 1 || c.Lo > c.Hi {
			e.Classes = e.Classes[:len(e.Classes)-1]
		}
	}
	e.Unread = max(e.Unread, 0) // only a forecast can overshoot
	return first, others, present || first.N > 0
}

// Witness weighs claims about the n-th ranked value of the group that was last bounded, for pairs
// that need so many nats. Its stakes aim at the resolution, going by the pilot.
func (b *Bounder) Witness(n int, nats float64) stats.Witness {
	m, ranked := b.model, b.model.Plan.Rankings[n]
	if !ranked.Linear() || !m.Listed || b.group.Most == 0 || ranked.Method != "" || b.group.rankAims == nil {
		return stats.Witness{}
	}
	a, stakes := m.Plan.Aggregates[ranked.Aggregate], m.grids[ranked.Aggregate].Aimed(nats/2, b.group.rankAims[n])
	var w stats.Witness
	switch {
	case a.Func == plan.Avg:
		b.gather(a.Measure + 1)
		w = b.evidence.MeanWitness(stakes)
	case b.byAverage():
		first, others, _ := b.gatherSampled(a.Measure+1, true)
		w = b.evidence.MeanWitness(stakes).Affine(others, first.Sum())
	default:
		b.gather(a.Measure + 1)
		w = b.evidence.SumWitness(stakes)
	}
	return w.Affine(ranked.Scale, ranked.Shift)
}
