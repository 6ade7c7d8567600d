// Package layer answers a query that is layers over several scans, or over one.
//
// It works in rounds. A round brings every scan within some error, carries the
// bounds up through the layers, and asks the goal of the outermost. If that is not
// met, the next round asks more of the scans. The errors that a round may ask come
// from a fixed schedule, each with its own share of the risk, so it is free to
// choose the next by what it has seen.
package layer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
)

// A Demand is what is asked of a node.
type Demand struct {
	Clauses syntax.Clauses
	Risk    risk.Risk
	// Deadline is when reading must stop. It is zero for never.
	Deadline time.Time
	// Interim, if set, receives the estimate so far, each time that there is a better one to come.
	Interim func(*refine.Estimate)
}

// An Executor answers what lies under the layers.
type Executor interface {
	// Scan answers a leaf. The result has an estimate unless something is open.
	Scan(context.Context, *plan.Scan, Demand) (refine.Result, error)
	// Rows runs the SQL of a layer.
	Rows(ctx context.Context, l *plan.Layer, sql string) ([][]any, error)
}

// A stage is what one round asks of the scans, as a multiple of the query's error, and its share of the risk.
type stage struct{ error, share float64 }

var (
	// preview is a first round whose only use is to be shown.
	preview = stage{8, 0.05}
	// The quotient of two values that are each within 0.45 of an error is within it.
	schedule = []stage{{1, 0.4}, {0.45, 0.3}, {0.2, 0.1}, {0.09, 0.05}, {0.04, 0.05}, {0.015, 0.05}}
)

var incomplete = &refine.Open{Cause: refine.AtCut, Why: "its outer query needs every group of a subquery to be settled"}

// Run answers a node that is a layer. An error may come with the estimate so far.
func Run(ctx context.Context, x Executor, root *plan.Node, demand Demand) (result refine.Result, err error) {
	stages := schedule
	switch {
	case len(demand.Clauses.Errors) == 0:
		stages = []stage{{share: 1}}
	case demand.Interim != nil || !demand.Deadline.IsZero():
		stages = slices.Concat([]stage{preview}, schedule)
	}
	for {
		r := &round{executor: x, demand: demand, stage: stages[0], left: len(root.Scans()), start: time.Now(), exact: true}
		r.risk = demand.Risk.Part(r.stage.share, 1).Each(r.left)
		estimate, err := r.run(ctx, root.Layer)
		result.Estimate = cmp.Or(estimate, result.Estimate)
		late := !demand.Deadline.IsZero() && time.Until(demand.Deadline) < 2*time.Since(r.start)
		switch open, stopped := errors.AsType[*refine.Open](err); {
		case stopped:
			result.Open = open
			return result, nil
		case err != nil:
			return result, err
		case estimate != nil && (estimate.Met && r.stage != preview || late):
			result.Open = r.shortfall
			return result, nil
		case r.shortfall != nil || late:
			result.Open = cmp.Or(r.shortfall, incomplete)
			return result, nil //nolint:nilerr // a shortfall is an outcome, and no failure
		case estimate != nil && demand.Interim != nil:
			demand.Interim(estimate)
		}
		stages = r.next(stages[1:])
		if len(stages) == 0 {
			why := "the samples are too small to bring " + cmp.Or(r.loosest, "what it computes from its estimates") + " within the error"
			result.Open = &refine.Open{Cause: refine.Loose, Why: why}
			return result, nil
		}
	}
}

// A round answers the whole tree once.
type round struct {
	executor Executor
	demand   Demand
	stage    stage
	risk     risk.Risk // of each scan
	left     int       // scans
	start    time.Time

	// These gather what the scans and inner layers said.
	samples   []string
	exact     bool
	closed    bool // some estimate's bounds hold just one value
	missing   float64
	unignored bool
	unsure    int
	displaced bool         // a missing group may belong in the place of a row that some LIMIT kept
	unsettled bool         // a group that something is computed from may be missing, or wrongly there
	shortfall *refine.Open // what a scan left open
	// excess is how many times its tolerance the error of the loosest output may be.
	excess  float64
	loosest string
}

// next skips the stages that would still leave the worst value too loose.
func (r *round) next(stages []stage) []stage {
	for len(stages) > 1 && r.stage != preview && stages[0].error*r.excess > 1.1*r.stage.error {
		stages = stages[1:]
	}
	return stages
}

// run gives no estimate if the round has left a subquery unsettled.
func (r *round) run(ctx context.Context, l *plan.Layer) (*refine.Estimate, error) {
	tolerances := make([]*syntax.Tolerance, len(l.Steps.Outputs))
	for c, output := range l.Steps.Outputs {
		if t := output.Tolerance; t != nil {
			tolerances[c] = new(t.Scaled(r.stage.error))
		}
	}
	rows, verdict, err := r.layer(ctx, l, tolerances, true)
	if err != nil || r.unsettled {
		return nil, err
	}

	e := refine.Render(&l.Steps, rows, verdict.Shown)
	e.Sample = strings.Join(r.samples, "+")
	e.Exact = e.Exact && r.exact
	e.Missing, e.Ignored = r.missing, !r.unignored
	e.Unsure = r.unsure + len(slices.Compact(slices.Sorted(slices.Values(verdict.Unplaced))))
	e.Met = verdict.Settled() && r.unsure == 0 && !r.unignored
	open := make([]bool, len(rows))
	for _, i := range verdict.Open() {
		open[i] = true
	}
	for _, i := range verdict.Shown {
		e.Settled = append(e.Settled, len(r.demand.Clauses.Errors) > 0 && !open[i])
	}
	for _, i := range verdict.Loose {
		r.noteExcess(&l.Steps, &rows[i])
	}
	return e, nil
}

func (r *round) noteExcess(steps *finish.Steps, row *finish.Row) {
	for c := range steps.Outputs {
		output := &steps.Outputs[c]
		if !goal.Loose(steps, c, row) {
			continue
		}
		value := output.Formula(row)
		excess := (value.Bounds.Hi - value.Bounds.Lo) / 2 / steps.Allowed(c, row).At(value.Value.Lo)
		if output.OfMax() {
			// Much of the excess is from small groups, which tighten faster than the error asked of the
			// largest. A round that asks too much ends the query, so the next one errs on the loose side.
			excess = math.Sqrt(excess)
		}
		r.loosest = cmp.Or(r.loosest, output.Name)
		if excess > r.excess && excess < math.Inf(1) {
			r.excess, r.loosest = excess, output.Name
		}
	}
}

// general is the error that a round allows in an estimate that a layer computes with. Small values may
// be as loose as their column's largest only if every clause lets them.
func (r *round) general() *syntax.Tolerance {
	if len(r.demand.Clauses.Errors) == 0 {
		return nil
	}
	relative, ofMax := math.Inf(1), math.Inf(1)
	for _, clause := range r.demand.Clauses.Errors {
		relative = min(relative, cmp.Or(clause.Relative, clause.OfMax, 0.1))
		ofMax = min(ofMax, clause.OfMax)
	}
	return &syntax.Tolerance{Relative: min(relative*r.stage.error, 0.5), OfMax: min(ofMax*r.stage.error, 0.5)}
}

// scan answers a leaf. With rowWise, a group that it lacks is only missing from the answer.
// If it gives no estimate, the error is what it left open.
func (r *round) scan(ctx context.Context, s *plan.Scan, tolerances []*syntax.Tolerance, rowWise bool) (*refine.Estimate, error) {
	asked := r.demand.Clauses
	demand := Demand{Clauses: syntax.Clauses{TimeLimit: asked.TimeLimit, Errors: asked.Errors}, Risk: r.risk}
	if rowWise {
		demand.Clauses.IgnoreBelow = asked.IgnoreBelow
	}
	if !r.demand.Deadline.IsZero() { // the layers get a share too
		demand.Deadline = time.Now().Add(time.Until(r.demand.Deadline) / time.Duration(r.left+1))
	}
	r.left--

	result, err := r.executor.Scan(ctx, s.WithTolerances(tolerances, r.general()), demand)
	if err != nil {
		return nil, err
	}
	if result.Open != nil { // its advice is for the scan alone
		result.Open = new(*result.Open)
		result.Open.Advice = refine.Advice{}
	}
	e := result.Estimate
	if e == nil {
		return nil, result.Open
	}
	if result.Open != nil && result.Open.Cause != refine.Late {
		r.shortfall = cmp.Or(r.shortfall, result.Open)
	}
	if e.Sample != "" && !slices.Contains(r.samples, e.Sample) {
		r.samples = append(r.samples, e.Sample)
	}
	r.exact = r.exact && e.Exact
	r.missing = max(r.missing, e.Missing)
	r.unignored = r.unignored || e.Missing > 0 && !e.Ignored
	r.unsure += e.Unsure
	r.displaced = r.displaced || e.Missing > 0 && s.Steps.Cut()
	r.unsettled = r.unsettled || !rowWise && (e.Missing > 0 || e.Unsure > 0)
	return e, nil
}
