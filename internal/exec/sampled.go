package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/layer"
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

// estimate answers from the samples, given the store's stamp before prepare, and how that ended. A writer
// may remove the files of the version that it began on, and then it begins again on the new one.
func (x *execution) estimate(ctx context.Context, stamp catalog.Stamp, err error) (result refine.Result, _ error) {
	store := x.executor.Tables.Store
	for tries := 1; ; tries++ {
		if err == nil {
			result, err = x.runRoot(ctx)
			if damage := cmp.Or(x.samplesUnaltered(), copiesUnaltered(home.Snapshots(x.tables))); damage != nil {
				result, err = refine.Result{}, damage
			}
		}
		if err == nil && result.Open == nil || ctx.Err() != nil || result.Estimate != nil || tries == 3 || stamp == store.Stamp() {
			return result, err
		}
		stamp = store.Stamp()
		err = x.prepare(ctx)
	}
}

func (x *execution) runRoot(ctx context.Context) (refine.Result, error) {
	demand := layer.Demand{Clauses: x.clauses, Risk: x.statement.Risk, Deadline: x.crowdedDeadline(ctx)}
	if show := x.statement.Interim; show != nil {
		demand.Interim = func(e *refine.Estimate) { show(x.estimated(e)) }
	}
	if root := x.plan.Root; root.Layer != nil {
		return layer.Run(ctx, x, root, demand)
	}
	return x.Scan(ctx, x.plan.Root.Scan, demand)
}

// Rows implements layer.Executor.
func (x *execution) Rows(ctx context.Context, l *plan.Layer, sql string) ([][]any, error) {
	x.work.RowsRead += l.Tables.Rows()
	x.tracef("layer")
	return x.executor.Engine.Rows(ctx, l.Tables.Under((*catalog.Snapshot).Whole, sql))
}

// Scan implements layer.Executor. It runs a sampled node, and a statistics node for each need of its.
func (x *execution) Scan(ctx context.Context, s *plan.Scan, demand layer.Demand) (refine.Result, error) {
	node, err := x.newSampled(s, demand)
	if err != nil {
		return refine.Result{}, err
	}
	for {
		outcome, err := node.run(ctx)
		if err == nil && outcome.Needs != nil {
			if err = x.meet(ctx, outcome.Needs, node.request, demand.Deadline); err == nil {
				continue
			}
		}
		if err == nil && outcome.Open != nil && outcome.Open.Groups != nil && x.mayMix(ctx) {
			if mixed := x.mix(ctx, append([]*refine.Open{outcome.Open}, node.failed...)); mixed != nil {
				return *mixed, nil
			}
		}
		return refine.Result{Estimate: node.best, Open: outcome.Open}, err
	}
}

// An Outcome is how a sampled node ended. If neither field is set, it met its goal.
type Outcome struct {
	// Open has the groups and aggregates that the samples cannot settle.
	Open *refine.Open
	// Needs is a statistic to collect or withhold, before the node runs again.
	Needs *collect.Need
}

// A sampled is the node that answers a scan from its table's samples.
type sampled struct {
	table   *access.Table
	request *access.Request
	options refine.Options
	trace   func(format string, args ...any)
	cheaper func(context.Context, *access.Frame) func(effort float64) string

	// best is the estimate to show if it is stopped now, and open what the best path so far left.
	best *refine.Estimate
	open *refine.Open
	// failed has what each path left.
	failed []*refine.Open
}

func (x *execution) newSampled(s *plan.Scan, demand layer.Demand) (*sampled, error) {
	table, err := x.samplesOf(s.Table)
	if err != nil {
		return nil, err
	}
	node := &sampled{table: table, trace: x.tracef, cheaper: x.cheaper}
	node.request = &access.Request{
		Plan: s, Clauses: demand.Clauses, Risk: demand.Risk, Timed: !demand.Deadline.IsZero(),
		Scanner: x.executor.Scanner, Tables: x.samplesOf, Began: x.statement.Began, Work: &x.work,
	}
	node.options = refine.Options{Borders: x.statement.Borders, Deadline: demand.Deadline, Threads: x.executor.Threads}
	if demand.Interim != nil {
		node.options.Interim = func(e *refine.Estimate) {
			node.keep(e)
			demand.Interim(node.best)
		}
	}
	return node, nil
}

func (n *sampled) keep(e *refine.Estimate) {
	if e != nil && e.Better(n.best) {
		n.best = e
	}
}

// run tries each frame, and within it each path, until one meets the goal.
func (n *sampled) run(ctx context.Context) (Outcome, error) {
	frames, err := n.table.Frames(ctx, n.request)
	for _, frame := range frames {
		over := false
		if err = frame.Prepare(ctx); err == nil {
			err = frame.Search(ctx, func(path *access.Path) (*access.Failure, error) {
				failure, err := n.follow(ctx, frame, path)
				over = failure == nil && err == nil
				return failure, err
			})
		}
		if _, refused := errors.AsType[access.Refusal](err); over || err != nil && !refused {
			break
		}
	}
	if need, needed := errors.AsType[*collect.Need](err); needed {
		return Outcome{Needs: need}, nil
	}
	if refused, ok := errors.AsType[access.Refusal](err); ok {
		return Outcome{Open: &refine.Open{Cause: refine.Refused, Why: string(refused)}}, nil
	}
	return Outcome{Open: n.open}, err
}

// follow is an access.Follow.
func (n *sampled) follow(ctx context.Context, frame *access.Frame, path *access.Path) (*access.Failure, error) {
	options := n.options
	options.Answered, options.Cheaper = n.best != nil, n.cheaper(ctx, frame)
	result, err := refine.Run(ctx, frame, path, options)
	n.keep(result.Estimate)
	if err != nil {
		return nil, err
	}
	open := result.Open
	n.trace("sampled %v: %v", path, outcomeOf{frame.Plan, open})
	switch {
	case open == nil:
		n.best, n.open = result.Estimate, nil
		return nil, nil
	case open.Cause == refine.Late || open.Cause == refine.Rounding || open.Cause == refine.Dearer: // no other path would do better
		n.open = open
		return nil, nil
	}
	n.failed = append(n.failed, open)
	if n.open == nil || open.Advice.Nearer(n.open.Advice) {
		n.open = open
	}
	return &open.Failure, nil
}

// An outcomeOf spells how a path ended, for a trace.
type outcomeOf struct {
	scan *plan.Scan
	open *refine.Open
}

func (o outcomeOf) String() string {
	if o.open == nil {
		return "met"
	}
	if o.open.Groups == nil {
		return o.open.Cause.String()
	}
	text := fmt.Sprintf("%v, with %d of %d groups open", o.open.Cause, len(o.open.Groups), o.open.Listed)
	for _, n := range o.open.Aggregates {
		text += "; " + o.scan.Spell(o.scan.Aggregates[n])
	}
	return text
}
