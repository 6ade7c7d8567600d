// Package compose answers a query that is layers over several scans, or over one.
//
// It works in rounds. A round brings every scan within some error, carries the
// bounds up through the layers, and asks the goal of the outermost. If that is not
// met, the next round asks more of the scans. The errors that a round may ask are
// rungs of a fixed ladder, each with its own share of the risk, so it is free to
// choose the next rung by what it has seen.
package compose

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/duck"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/refine"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// A Query is a tree of scans and layers, and what is asked of it.
type Query struct {
	Root *plan.Node
	// Clauses must have a Confidence.
	Clauses syntax.Clauses
	Engine  *duck.Engine
	// Scan answers one scan, by a deadline unless that is zero.
	Scan     func(context.Context, *plan.Plan, syntax.Clauses, time.Time) (refine.Outcome, error)
	Deadline time.Time
	// Interim, if set, receives the estimate after each round but the last.
	Interim func(*refine.Estimate, refine.Work)
}

// A rung is what one round asks of the scans, as a multiple of the query's error, and its share of the risk.
type rung struct{ error, share float64 }

var (
	// preview is a first round whose only use is to be shown.
	preview = rung{8, 0.05}
	// The quotient of two values that are each within 0.45 of an error is within it.
	ladder = []rung{{1, 0.4}, {0.45, 0.3}, {0.2, 0.1}, {0.09, 0.05}, {0.04, 0.05}, {0.015, 0.05}}
)

var (
	errIncomplete = syntax.Unsupported("its outer query needs every group of a subquery to be settled")
	errLoose      = syntax.Unsupported("the samples are too small to bring what it computes from its estimates within the error")
)

// Run is as refine.Table.Run.
func Run(ctx context.Context, q Query) (outcome refine.Outcome, err error) {
	rungs := ladder
	switch {
	case len(q.Clauses.Errors) == 0:
		rungs = []rung{{share: 1}}
	case q.Interim != nil || !q.Deadline.IsZero():
		rungs = slices.Concat([]rung{preview}, ladder)
	}
	for {
		r := &round{Query: q, rung: rungs[0], work: &outcome.Work, left: len(q.Root.Scans()), exact: true}
		r.risk = (1 - q.Clauses.Confidence) * r.share / float64(r.left)
		estimate, err := r.run(ctx)
		if estimate != nil {
			outcome.Estimate = estimate
		}
		late := !q.Deadline.IsZero() && time.Until(q.Deadline) < 2*time.Since(r.start)
		switch {
		case err != nil:
			return outcome, err
		case estimate != nil && estimate.Met && r.rung != preview, estimate != nil && late:
			return outcome, r.shortfall
		case r.shortfall != nil || late:
			return outcome, cmp.Or(r.shortfall, error(errIncomplete))
		case estimate != nil && q.Interim != nil:
			q.Interim(estimate, outcome.Work)
		}
		// Skip the rungs that would still leave the worst value too loose.
		for rungs = rungs[1:]; len(rungs) > 1 && r.rung != preview && rungs[0].error*r.excess > 1.1*r.error; {
			rungs = rungs[1:]
		}
		if len(rungs) == 0 {
			return outcome, errLoose
		}
	}
}

// A round answers the whole tree once.
type round struct {
	Query
	rung
	work  *refine.Work
	risk  float64 // of each scan
	left  int     // scans
	start time.Time

	// These gather what the scans and inner layers said.
	samples   []string
	exact     bool
	closed    bool // some estimate's bounds hold just one value
	missing   float64
	unignored bool
	unsure    int
	unsettled bool  // a group that something is computed from may be missing, or wrongly there
	shortfall error // why a scan stopped short of its goal
	// excess is how many times its tolerance the loosest value's error may be.
	excess float64
}

// run gives no estimate if the round has left a subquery unsettled.
func (r *round) run(ctx context.Context) (*refine.Estimate, error) {
	r.start = time.Now()
	layer := r.Root.Layer
	tolerances := make([]*syntax.Tolerance, len(layer.Steps.Outputs))
	for c, output := range layer.Steps.Outputs {
		if t := output.Tolerance; t != nil {
			tolerances[c] = &syntax.Tolerance{Relative: t.Relative * r.error, Absolute: t.Absolute * r.error}
		}
	}
	rows, verdict, err := r.layer(ctx, layer, tolerances, true)
	if err != nil || r.unsettled {
		return nil, err
	}

	e := refine.Render(&layer.Steps, rows, verdict.Shown)
	e.Sample, e.Exact = strings.Join(r.samples, "+"), e.Exact && r.exact
	e.Missing, e.Ignored, e.Unsure = r.missing, !r.unignored, r.unsure+len(slices.Compact(slices.Sorted(slices.Values(verdict.Unplaced))))
	e.Met = verdict.Settled() && r.unsure == 0 && !r.unignored
	for _, i := range verdict.Shown {
		e.Settled = append(e.Settled, len(r.Clauses.Errors) > 0 && !slices.Contains(verdict.Loose, i) && !slices.Contains(verdict.Unplaced, i))
	}
	for _, i := range verdict.Loose {
		for _, output := range layer.Steps.Outputs {
			if output.Formula != nil && output.Tolerance != nil {
				value := output.Formula(&rows[i])
				if excess := (value.Bounds.Hi - value.Bounds.Lo) / 2 / output.Tolerance.At(value.Value.Lo); excess < math.Inf(1) {
					r.excess = max(r.excess, excess)
				}
			}
		}
	}
	return e, nil
}

// general is the error that a round allows in an estimate that a layer computes with.
func (r *round) general() *syntax.Tolerance {
	if len(r.Clauses.Errors) == 0 {
		return nil
	}
	relative := math.Inf(1)
	for _, clause := range r.Clauses.Errors {
		relative = min(relative, cmp.Or(clause.Relative, 0.1))
	}
	return &syntax.Tolerance{Relative: min(relative*r.error, 0.5)}
}

// scan answers a leaf. With rowWise, a group that it lacks is only missing from the answer.
func (r *round) scan(ctx context.Context, p *plan.Plan, tolerances []*syntax.Tolerance, rowWise bool) (*refine.Estimate, error) {
	clauses := syntax.Clauses{Confidence: 1 - r.risk, TimeLimit: r.Clauses.TimeLimit, Errors: r.Clauses.Errors}
	if rowWise {
		clauses.IgnoreBelow = r.Clauses.IgnoreBelow
	}
	for c, tolerance := range tolerances {
		if tolerance != nil {
			p.Steps.Outputs[c].Tolerance = tolerance
		}
	}
	p.Tolerance = r.general()
	deadline := r.Deadline
	if !deadline.IsZero() { // the layers get a share too
		deadline = time.Now().Add(time.Until(deadline) / time.Duration(r.left+1))
	}
	r.left--

	outcome, err := r.Scan(ctx, p, clauses, deadline)
	r.work.RowsRead, r.work.Looks, r.work.Learned = r.work.RowsRead+outcome.RowsRead, r.work.Looks+outcome.Looks, append(r.work.Learned, outcome.Learned...)
	e := outcome.Estimate
	if err != nil && (e == nil || !syntax.IsUnsupported(err)) {
		return nil, err
	}
	r.shortfall, r.exact = cmp.Or(r.shortfall, err), r.exact && e.Exact
	if e.Sample != "" && !slices.Contains(r.samples, e.Sample) {
		r.samples = append(r.samples, e.Sample)
	}
	r.missing, r.unignored, r.unsure = max(r.missing, e.Missing), r.unignored || e.Missing > 0 && !e.Ignored, r.unsure+e.Unsure
	r.unsettled = r.unsettled || !rowWise && (e.Missing > 0 || e.Unsure > 0)
	return e, nil
}
