// Package estimator turns the rows read of a group into estimates and bounds for its aggregates.
//
// An estimate is Horvitz-Thompson's: each sampled row counts for one over its inclusion probability.
// A bound is a confidence sequence from package stats, so it holds at every look at once. The rows of
// fresh files and of the pilot count as read in full, so anything may be chosen from them.
//
// A Model has what all the groups of one path share, a Group what has been read of one, and a
// Bounder computes from the two. The package reads nothing, and chooses no look.
package estimator

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
)

// A Model is the sampling design of one path, and the division of its risk among everything that an
// answer may claim. That is drawn up before any row is sampled.
type Model struct {
	Plan *plan.Scan
	// Measures and Designs are as in the frame and the path.
	Measures []access.Ranges
	Designs  []access.Design
	// Listed says that the groups include every true one.
	Listed bool
	// Glimpsed says that units may be drawn more often than the designs say, so only upper bounds hold.
	Glimpsed bool
	// OrderRisk pays for all the pairs of the PRESERVE goals.
	OrderRisk risk.Risk
	// PilotMeans has the average of each measure over the whole pilot.
	PilotMeans []float64
	// Threads is the most cores that compute bounds.
	Threads int

	// unseenRisk pays for the bound on the size of groups that no sample shows.
	unseenRisk risk.Risk
	// cellRisk pays for both ends of one bound. Without a list it is for a group
	// that holds all the rows, and a smaller group gets its part.
	cellRisk          risk.Risk
	rows, sampledRows float64
	grids             []stats.Stakes // by aggregate
}

// NewModel makes the model of a path, whose groups so far are given.
func NewModel(f *access.Frame, path *access.Path, groups []*Group, listed bool) *Model {
	m := &Model{
		Plan: f.Plan, Measures: f.Measures, Designs: path.Designs(), Listed: listed, Glimpsed: f.Glimpsed(), Threads: runtime.GOMAXPROCS(0),
		PilotMeans: make([]float64, len(f.Measures)), rows: f.Table.Rows(), sampledRows: f.Table.SampledRows(),
	}
	var unseen, order float64
	if len(f.Plan.Keys) > 0 {
		unseen = 0.1
	}
	// An order alone takes most of the rest, since its bounds are only shown.
	if listed && slices.ContainsFunc(f.Plan.Rankings, (*plan.Ranking).Linear) {
		order = 0.8
		if len(f.Request.Clauses.Errors) > 0 || f.Plan.Steps.Having != nil || f.IgnoreBelow > 0 {
			order = 0.45
		}
	}
	parts := path.Risk.Split(unseen, order, 1-unseen-order)
	m.unseenRisk, m.OrderRisk = parts[0], parts[1]
	m.cellRisk = parts[2].Each(max(1, m.cells(groups)))
	for _, a := range f.Plan.Aggregates {
		m.grids = append(m.grids, m.gridOf(a))
	}
	return m
}

// cells counts the bounds that rest on chance.
func (m *Model) cells(groups []*Group) (cells int) {
	if !m.Listed {
		return len(m.Plan.Aggregates)
	}
	for _, a := range m.Plan.Aggregates {
		for _, g := range groups {
			if g.Most > 0 && (!a.CountsRows() || !g.Sized()) && !a.Extreme() {
				cells++
			}
		}
	}
	return cells
}

// riskOf is what each of a group's aggregates may take.
func (m *Model) riskOf(g *Group) risk.Risk {
	if m.Listed {
		return m.cellRisk
	}
	return m.cellRisk.Part(g.Seen+at(g.fresh, 0).N, m.rows)
}

// gridOf spreads an aggregate's stakes by the size of what it totals.
func (m *Model) gridOf(a plan.Aggregate) stats.Stakes {
	ranges := m.Measures[a.Measure+1]
	scale := ranges.Scale(interval.Interval.Largest)
	switch a.Func {
	case plan.Quantile:
		scale = 1
	case plan.Avg, plan.Variance, plan.SampleVariance:
		// Classes of one value each still differ from one another.
		narrow := ranges.Scale(func(values interval.Interval) float64 {
			hull := interval.Hull(values, ranges[0])
			return hull.Hi - hull.Lo
		})
		scale = cmp.Or(narrow, scale)
		if a.Func != plan.Avg {
			scale *= scale
		}
	}
	return stats.Grid(scale, m.sampledRows)
}

// LargestUnseen bounds the rows of a group that has none in the sample of a depth.
func (m *Model) LargestUnseen(s *access.Support, d access.Depth) float64 {
	rate := 1.0
	for _, class := range s.Classes {
		rate = min(rate, m.Designs[max(d, 0)][class].Reach)
	}
	m.unseenRisk.Spend(m)
	return stats.LargestUnseen(m.sampledRows, rate, m.unseenRisk.Chance())
}

// InParallel shares n items among the cores, each with a Bounder of its own.
func (m *Model) InParallel(n int, work func(b *Bounder, i int)) {
	const worthAWorker, together = 64, 16
	workers := min(m.Threads, 1+n/worthAWorker)
	share := func(worker int) {
		b := &Bounder{model: m}
		for start := worker * together; start < n; start += workers * together {
			for i := start; i < min(n, start+together); i++ {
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
