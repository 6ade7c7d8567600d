package refine

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/interval"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// This file bounds the aggregates that need more than the moments of one measure.

// gatherPairs sets the evidence about an aggregate's two measures.
func (b *bounder) gatherPairs(a plan.Aggregate) *stats.Pairs {
	p, width := &b.pairs, len(b.measures)
	pair := func(moments []stats.Moments, slot int, share float64) stats.Pair {
		of := func(m int) stats.Moments { return at(moments, slot*width+m+1).Scaled(share) }
		return stats.Pair{Rows: of(plan.AllRows).N, X: of(a.Measure), Z: of(a.Other), Cross: of(a.Cross).Sum()}
	}
	pilot, sampled := b.read()
	p.Known, p.Classes, p.Unread = pair(b.fresh, 0, 1), p.Classes[:0], b.most-at(pilot, 0).N
	if p.Known.Add(pair(pilot, 0, 1)); b.most == 0 {
		return p
	}
	for slot, class := range b.support.classes {
		d := &b.design[class]
		read := pair(sampled, slot, b.shareRead(d))
		if p.Unread -= read.Rows; d.reach == 1 {
			p.Known.Add(read)
		} else {
			p.Classes = append(p.Classes, stats.PairClass{Pair: read, Rate: d.rate, XRange: b.support.ranges[a.Measure+1][slot], ZRange: b.support.ranges[a.Other+1][slot]})
		}
	}
	p.Unread = max(p.Unread, 0)
	return p
}

// halved is one of two tests that share an aggregate's risk. Its stakes suit a measure's total.
func (b *bounder) halved(test stats.Test, m int) stats.Test {
	test.Stakes, test.Nats = b.gridOf(plan.Aggregate{Func: plan.Sum, Measure: m}), test.Nats+math.Ln2
	return test
}

// ratio divides bounds only where the denominator may have negative terms. The
// catalog and the rows read in full decide that, so it is the same at every look.
func (b *bounder) ratio(a plan.Aggregate, test stats.Test) stats.Estimate {
	z := a.Other + 1
	if at(b.fresh, z).Min >= 0 && at(b.pilotTotals, z).Min >= 0 && !slices.ContainsFunc(b.measures[z], func(values interval.Interval) bool { return values.Lo < 0 }) {
		return b.gatherPairs(a).Ratio(test, a.Counts)
	}
	b.gather(a.Measure + 1)
	above := b.evidence.Sum(b.halved(test, a.Measure))
	b.gather(z)
	below := b.evidence.Sum(b.halved(test, a.Other))
	if below.Bounds.Smallest() == 0 || above.Value.Empty() {
		return stats.Unknown
	}
	value, bounds := interval.Divide(above.Value, below.Value), interval.Divide(above.Bounds, below.Bounds)
	return stats.Estimate{Value: value, Bounds: bounds, Sampled: above.Sampled || below.Sampled}
}

func (b *bounder) variance(a plan.Aggregate, test stats.Test) stats.Estimate {
	values := b.halved(test, a.Measure)
	values.Stakes, test.Nats = b.gridOf(plan.Aggregate{Func: plan.Avg, Measure: a.Measure}), values.Nats
	return b.gatherPairs(a).Variance(test, values, b.center(a.Measure+1), a.Func == plan.SampleVariance)
}

// center is near a measure's average in the group, going by the rows read in full.
func (b *bounder) center(m int) float64 {
	values := at(b.fresh, m)
	for slot, class := range b.support.classes {
		values.Add(at(b.pilot, slot*len(b.measures)+m).Scaled(1 / b.designs[0][class].pilot))
	}
	if values.N == 0 {
		return b.pilotMeans[m]
	}
	return values.Mean
}

// sourcedBins are a summary's, by measure, and where they came from.
type sourcedBins struct {
	byMeasure [][]stats.Bin
	source    int32
}

func (g *group) sortBins() {
	if g.bins == nil && g.unsorted != nil {
		g.bins = make([][]stats.Bin, len(g.unsorted[0].byMeasure))
	}
	for m, bins := range g.bins {
		more := 0
		for _, part := range g.unsorted {
			more += len(part.byMeasure[m])
		}
		bins = slices.Grow(bins, more)
		for _, part := range g.unsorted {
			for _, bin := range part.byMeasure[m] {
				bin.Source = part.source
				bins = append(bins, bin)
			}
		}
		g.bins[m] = stats.SortBins(bins)
	}
	g.unsorted = nil
}

// binSource numbers where a group's binned values came from: 0 for fresh files, and two for each slot.
func binSource(from origin, slot int) int32 {
	if from == freshRows {
		return 0
	}
	return int32(2*slot + int(from))
}

func (b *bounder) quantile(a plan.Aggregate, test stats.Test) stats.Estimate {
	m, open := a.Measure+1, 0
	b.gather(m)
	sources := []stats.Source{{Class: -1, Weight: 1}}
	for slot, class := range b.support.classes {
		pilot, sampled := sources[0], sources[0]
		if d := &b.design[class]; d.reach < 1 && !b.support.ranges[m][slot].Empty() {
			sampled, open = stats.Source{Class: open, Weight: 1 / d.rate.P()}, open+1
		}
		if test.Forecast { // the bins are those of the present depth
			sampled.Weight = 1 / b.designs[b.block.depth][class].reach
			pilot = sampled
		}
		sources = append(sources, pilot, sampled)
	}
	var bins []stats.Bin
	if b.bins != nil {
		bins = b.bins[a.Measure]
	}
	return b.evidence.Quantile(test, a.Share, bins, sources)
}

// extreme proves a min or a max. The catalog's ranges are those of real rows, so
// they give that of a whole column outright.
func (b *bounder) extreme(a plan.Aggregate) stats.Estimate {
	m, side := b.Plan.Measures[a.Measure], 1.0
	if a.Func == plan.Min {
		side = -1
	}
	b.gather(a.Measure + 1)
	return b.evidence.Greatest(side, m.Value.Op == syntax.Column && len(m.Filter)+len(b.Plan.Filter)+len(b.Plan.Keys)+len(b.joins) == 0)
}

// unproven reports whether some group's min or max is not known, so that no answer may be shown.
func (r *run) unproven() bool {
	for n, a := range r.Plan.Aggregates {
		for _, i := range r.verdict.Shown {
			if a.Extreme() && !r.rows[i].Aggregates[n].Bounds.Single() {
				return true
			}
		}
	}
	return false
}
