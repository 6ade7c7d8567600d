package main

import (
	"math"
	"math/rand/v2"

	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
	"github.com/ballpark-sql/ballpark/internal/stats/order"
)

// An algorithm is a method and its settings.
type algorithm struct {
	method     order.Method
	resolution float64 // as a share of the range
	risk       float64
	shrink     float64 // the paper's intervals are divided by this
	everyDraw  bool    // look after every round, however many there are
}

func plain(method order.Method) algorithm { return algorithm{method: method, risk: 0.05, shrink: 1} }

func resolved(method order.Method) algorithm {
	a := plain(method)
	a.resolution = 0.01
	return a
}

func (a algorithm) String() string {
	name, suffix := a.method.String(), "R"
	if a.method == order.Default {
		name, suffix = "Default", " R"
	}
	if a.resolution > 0 {
		name += suffix
	}
	return name
}

// An outcome is one run of an algorithm on a table.
type outcome struct {
	read, rows float64
	wrong      bool                     // some pair is shown the wrong way by more than the resolution
	open       [len(milestones)]float64 // the groups being read as each milestone was passed
}

// milestones are numbers of rows read.
var milestones = [...]float64{1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6, 3e6}

// orderShare is the part of δ that the default spends on order. Bounds get the rest.
const orderShare = 0.8

func (a algorithm) run(rng *rand.Rand, t table) outcome {
	k := len(t.groups)
	spec := order.Spec{Groups: k, AllPairs: true, Absolute: a.resolution * (t.hi - t.lo), Risk: a.risk, Method: a.method}
	depth := 1.0 // the rows that each open group should have read at the next look
	if a.method == order.Default {
		spec.Risk, depth = orderShare*a.risk, 64
	}
	tracker, result := order.New(spec), outcome{rows: t.rows()}
	test := stats.Test{Stakes: stats.Grid(t.hi-t.lo, result.rows), Nats: math.Log(2 * float64(k) / ((1 - orderShare) * a.risk))}
	readers, rates, groups := make([]*reader, k), make([]float64, k), make([]order.Group, k)
	for g, p := range t.groups {
		readers[g] = newReader(rng, p)
		groups[g] = order.Group{
			Estimate: math.NaN(), Bounds: interval.Of(t.lo, t.hi), Size: p.size, Range: (t.hi - t.lo) / a.shrink, Scale: 1,
		}
	}
	for look, passed := 0, 0; len(tracker.Open()) > 0; look++ {
		for _, g := range tracker.Open() {
			r := readers[g]
			result.read -= r.draws
			if a.method == order.Default {
				rate := min(1, depth/r.size)
				r.thin((rate - rates[g]) / (1 - rates[g]))
				rates[g], groups[g] = rate, weigh(t, r, rate, test, look)
			} else {
				r.advance(depth)
				groups[g].Draws, groups[g].Mean = r.draws, r.sum/r.draws
			}
			result.read += r.draws
		}
		for ; passed < len(milestones) && result.read >= milestones[passed]; passed++ {
			result.open[passed] = float64(len(tracker.Open()))
		}
		tracker.Observe(groups)
		switch {
		case a.method == order.Default:
			depth *= tracker.Growth()
		case a.everyDraw:
			depth++
		default:
			depth += math.Ceil(depth / 50)
		}
	}
	highest := math.Inf(-1)
	for _, g := range tracker.Ranking() {
		highest = max(highest, t.groups[g].mean)
		result.wrong = result.wrong || t.groups[g].mean < highest-spec.Absolute
	}
	return result
}

// weigh is what the engine knows of a group of one class, sampled at a rate.
func weigh(t table, r *reader, rate float64, test stats.Test, look int) order.Group {
	e := stats.Evidence{Known: r.moments()}
	if rate < 1 {
		e = stats.Evidence{Classes: []stats.Class{{Rate: stats.NewRate(rate), Lo: t.lo, Hi: t.hi, Moments: e.Known}}}
	}
	group := order.Group{Estimate: r.sum / r.draws, Bounds: e.Mean(test).Bounds, Witness: e.MeanWitness(test.Stakes), Look: look}
	if rate == 1 {
		group.Bounds = interval.Point(group.Estimate)
	}
	return group
}
