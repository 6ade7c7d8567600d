package estimator

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// This file bounds the aggregates that need more than the moments of one measure.

// gatherPairs sets the evidence about an aggregate's two measures.
func (b *Bounder) gatherPairs(a plan.Aggregate) *stats.Pairs {
	g, p, width := b.group, &b.pairs, len(b.model.Measures)
	pair := func(moments []stats.Moments, slot int, share float64) stats.Pair {
		of := func(m int) stats.Moments { return at(moments, slot*width+m+1).Scaled(share) }
		return stats.Pair{Rows: of(plan.AllRows).N, X: of(a.Measure), Z: of(a.Other), Cross: of(a.Cross).Sum()}
	}
	pilot, sampled := b.read()
	p.Known = pair(g.fresh, 0, 1)
	p.Classes = p.Classes[:0]
	p.Unread = g.Most - at(pilot, 0).N
	p.Known.Add(pair(pilot, 0, 1))
	if g.Most == 0 {
		return p
	}
	for slot, class := range g.Support.Classes {
		in, ranges := &b.design[class], g.Support.Ranges
		read := pair(sampled, slot, b.shareRead(in))
		p.Unread -= read.Rows
		if in.Reach == 1 {
			p.Known.Add(read)
		} else {
			p.Classes = append(p.Classes, stats.PairClass{Pair: read, Rate: in.Rate, XRange: ranges[a.Measure+1][slot], ZRange: ranges[a.Other+1][slot]})
		}
	}
	p.Unread = max(p.Unread, 0)
	return p
}

// ratio divides bounds only where the denominator may have negative terms. The
// catalog and the rows read in full decide that, so it is the same at every look.
func (b *Bounder) ratio(index int, a plan.Aggregate) stats.Estimate {
	z, negative := a.Other+1, func(values interval.Interval) bool { return values.Lo < 0 }
	if at(b.group.fresh, z).Min >= 0 && at(b.group.pilotTotals, z).Min >= 0 && !slices.ContainsFunc(b.model.Measures[z], negative) {
		return b.gatherPairs(a).Ratio(b.onlyTest(index), a.Counts)
	}
	sum := func(part, measure int) stats.Estimate {
		b.gather(measure + 1)
		return b.evidence.Sum(b.halfTest(index, part, b.model.gridOf(plan.Aggregate{Func: plan.Sum, Measure: measure})))
	}
	above, below := sum(0, a.Measure), sum(1, a.Other)
	if below.Bounds.Smallest() == 0 || above.Value.Empty() {
		return stats.Unknown
	}
	value, bounds := interval.Divide(above.Value, below.Value), interval.Divide(above.Bounds, below.Bounds)
	return stats.Estimate{Value: value, Bounds: bounds, Sampled: above.Sampled || below.Sampled}
}

func (b *Bounder) variance(index int, a plan.Aggregate) stats.Estimate {
	squares := b.halfTest(index, 0, b.stakes(index))
	values := b.halfTest(index, 1, b.model.gridOf(plan.Aggregate{Func: plan.Avg, Measure: a.Measure}))
	return b.gatherPairs(a).Variance(squares, values, b.center(a.Measure+1), a.Func == plan.SampleVariance)
}

// center is near a measure's average in the group, going by the rows read in full.
func (b *Bounder) center(m int) float64 {
	values := at(b.group.fresh, m)
	for slot, class := range b.group.Support.Classes {
		values.Add(at(b.group.pilot, slot*len(b.model.Measures)+m).Scaled(1 / b.model.Designs[0][class].Pilot))
	}
	if values.N == 0 {
		return b.model.PilotMeans[m]
	}
	return values.Mean
}

func (b *Bounder) quantile(a plan.Aggregate, test stats.Test) stats.Estimate {
	g, m, open := b.group, a.Measure+1, 0
	b.gather(m)
	sources := []stats.Source{{Class: -1, Weight: 1}}
	for slot, class := range g.Support.Classes {
		pilot, sampled := sources[0], sources[0]
		if in := &b.design[class]; in.Reach < 1 && !g.Support.Ranges[m][slot].Empty() {
			sampled = stats.Source{Class: open, Weight: 1 / in.Rate.P()}
			open++
		}
		if test.Forecast { // the bins are those of the present depth
			sampled.Weight = 1 / b.model.Designs[g.Depth][class].Reach
			pilot = sampled
		}
		sources = append(sources, pilot, sampled)
	}
	var bins []stats.Bin
	if g.bins != nil {
		bins = g.bins[a.Measure]
	}
	quantile := b.evidence.Quantile(test, a.Share, bins, sources)
	quantile.Sampled = quantile.Sampled || a.Sketched
	return quantile
}

// extreme proves a min or a max. The catalog's ranges are those of real rows, so
// they give that of a whole column outright.
func (b *Bounder) extreme(a plan.Aggregate) stats.Estimate {
	p, side := b.model.Plan, 1.0
	if a.Func == plan.Min {
		side = -1
	}
	m := p.Measures[a.Measure]
	b.gather(a.Measure + 1)
	return b.evidence.Greatest(side, m.Value.Op == syntax.Column && len(m.Filter)+len(p.Filter)+len(p.Keys)+len(p.Joins) == 0)
}
