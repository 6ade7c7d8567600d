package refine

import (
	"math"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/finish"
	"github.com/ballpark-sql/ballpark/internal/interval"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A bounder bounds aggregates for one goroutine.
type bounder struct {
	*run
	*group
	design design
	// whole, in a forecast, guesses the group's pilotTotals, and then all its rows by class.
	whole    []stats.Moments
	evidence stats.Evidence
	pairs    stats.Pairs
}

// inParallel shares n items among the cores, each with a bounder of its own.
func (r *run) inParallel(n int, work func(b *bounder, i int)) {
	const worthAWorker = 64
	workers := min(r.threads, 1+n/worthAWorker)
	share := func(worker int) {
		b := &bounder{run: r}
		for start := worker * 16; start < n; start += workers * 16 {
			for i := start; i < min(n, start+16); i++ {
				work(b, i)
			}
		}
	}
	var helpers sync.WaitGroup
	for w := 1; w < workers; w++ {
		helpers.Go(func() { share(w) })
	}
	share(0)
	helpers.Wait()
}

// blankRows makes a row for each group, with room for its aggregates.
func (r *run) blankRows() []finish.Row {
	rows, width := make([]finish.Row, len(r.groups)), len(r.Plan.Aggregates)
	estimates := make([]stats.Estimate, len(rows)*width)
	for i, g := range r.groups {
		rows[i] = finish.Row{Key: g.key, Aggregates: estimates[i*width:][:width]}
	}
	return rows
}

// bound brings the rows up to date with what has been read.
func (r *run) bound() {
	var stale []int
	for i, g := range r.groups {
		if g.block.moved || r.rows == nil {
			stale = append(stale, i)
		}
	}
	if r.rows == nil {
		r.rows = r.blankRows()
	}
	r.inParallel(len(stale), func(b *bounder, n int) {
		g := r.groups[stale[n]]
		b.fill(&r.rows[stale[n]], g, g.block.depth, nil)
		for i, ranked := range r.rankings {
			ranked.known[stale[n]].Witness = b.witness(i)
		}
	})
	for _, b := range r.blocks {
		b.moved = false
	}
}

func (b *bounder) focus(g *group, d depth, whole []stats.Moments) {
	b.group, b.design, b.whole = g, b.designs[max(d, 0)], whole
}

func (b *bounder) fill(row *finish.Row, g *group, d depth, whole []stats.Moments) {
	b.focus(g, d, whole)
	row.Exists = g.exists() || len(b.Plan.Keys) == 0
	for i := range row.Aggregates {
		row.Aggregates[i] = b.aggregate(i)
	}
}

func (b *bounder) test(aggregate int) stats.Test {
	test := stats.Test{Stakes: b.grids[aggregate], Nats: b.nats(b.group), Forecast: b.whole != nil}
	if b.aims != nil {
		test.Stakes = test.Stakes.Aimed(b.aimedNats, b.aims[aggregate])
	}
	return test
}

func (b *bounder) aggregate(index int) stats.Estimate {
	a, fresh := b.Plan.Aggregates[index], at(b.fresh, 0).N
	least, most := b.least+fresh, b.most+fresh
	var e stats.Estimate
	switch {
	case a.CountsRows() && b.sized():
		return stats.Exactly(interval.Point(most))
	case a.Func == plan.Avg:
		b.gather(a.Measure + 1)
		return b.evidence.Mean(b.test(index))
	case a.Func == plan.Ratio:
		return b.ratio(a, b.test(index))
	case a.Func == plan.Variance || a.Func == plan.SampleVariance:
		return b.variance(a, b.test(index))
	case a.Func == plan.Quantile:
		return b.quantile(a, b.test(index))
	case a.Extreme():
		return b.extreme(a)
	case b.sized() && b.seen < b.most:
		e = b.sizedTotal(a.Measure+1, b.test(index))
	default:
		b.gather(a.Measure + 1)
		e = b.evidence.Sum(b.test(index))
	}
	if a.Func == plan.Sum {
		return e
	}

	// A count is never NULL, and the census may know more than the sample.
	if a.Measure != plan.AllRows {
		least = 0
	}
	if a.Func == plan.Tally {
		most = math.Inf(1)
	}
	bounds := interval.Point(0)
	if !e.Bounds.Empty() {
		bounds = interval.Of(min(max(e.Bounds.Lo, least), most), max(min(e.Bounds.Hi, most), least))
	}
	return stats.Estimate{Value: interval.Point(min(max(e.Value.Hi, bounds.Lo), bounds.Hi)), Bounds: bounds, Sampled: e.Sampled}
}

// read gives the group's pilotTotals, and by slot the rows of which shareRead have been sampled since.
func (b *bounder) read() (pilot, sampled []stats.Moments) {
	if b.whole != nil {
		return b.whole[:len(b.measures)], b.whole[len(b.measures):]
	}
	return b.pilotTotals, b.sampled
}

func (b *bounder) shareRead(d *classDesign) float64 {
	if b.whole != nil {
		return d.reach - d.pilot
	}
	return 1
}

// gather sets the evidence about a measure.
func (b *bounder) gather(m int) {
	first, _, _ := b.gatherSampled(m, false)
	b.evidence.Known.Add(first)
}

// gatherSampled sets the evidence about a measure in the group's rows that are
// neither fresh nor in the pilot, with NULL as 0 if zeros. It gives the moments
// of the fresh and pilot rows, the most others that there are, and whether any
// value has been seen.
func (b *bounder) gatherSampled(m int, zeros bool) (first stats.Moments, others float64, present bool) {
	e, width := &b.evidence, len(b.measures)
	pilot, sampled := b.read()
	first, others = at(b.fresh, m), b.most-at(pilot, 0).N
	first.Add(at(pilot, m))
	*e = stats.Evidence{Classes: e.Classes[:0], Counted: true, Unread: others}
	if b.most == 0 {
		return first, 0, first.N > 0
	}

	for slot, class := range b.support.classes {
		d, values := &b.design[class], &b.support.ranges[m][slot]
		e.Classes = append(e.Classes, stats.Class{})
		c := &e.Classes[len(e.Classes)-1]
		if c.Rate, c.Lo, c.Hi = d.rate, values.Lo, values.Hi; zeros {
			c.Lo, c.Hi = min(c.Lo, 0), max(c.Hi, 0)
		}
		if slot*width < len(sampled) {
			share := b.shareRead(d)
			read, rows := &sampled[slot*width+m], share*sampled[slot*width].N
			c.Moments.N, c.Moments.Mean, c.Moments.M2, c.Moments.Min, c.Moments.Max = share*read.N, read.Mean, share*read.M2, read.Min, read.Max
			if e.Unread, present = e.Unread-rows, present || c.Moments.N > 0; zeros && rows > c.Moments.N {
				c.Moments.Add(stats.Repeat(0, rows-c.Moments.N))
			}
		}
		if d.reach == 1 && c.Moments.N > 0 {
			e.Known.Add(c.Moments)
		}
		if d.reach == 1 || c.Lo > c.Hi {
			e.Classes = e.Classes[:len(e.Classes)-1]
		}
	}
	e.Unread = max(e.Unread, 0) // only a forecast can overshoot
	return first, others, present || first.N > 0
}

// sizedTotal bounds a total as that of the fresh and pilot rows, plus the number
// of other rows times their average. That spares the uncertainty in how many
// rows were drawn.
func (b *bounder) sizedTotal(m int, test stats.Test) stats.Estimate {
	first, others, present := b.gatherSampled(m, true)
	mean, start := b.evidence.Mean(test), stats.Exactly(interval.Point(0))
	if first.N > 0 {
		if start = (&stats.Evidence{Known: first}).Sum(test); math.IsNaN(start.Value.Lo) {
			return start
		}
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
	return stats.Estimate{Value: interval.Point(min(max(total(start.Value, mean.Value).Lo, bounds.Lo), bounds.Hi)), Bounds: bounds, Sampled: mean.Sampled && start.Bounds.Finite()}
}
