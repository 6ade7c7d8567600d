package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
)

// reduce restates the query over cells. It is nil if that cannot be done, or not without running a subquery.
func (x *execution) reduce(ctx context.Context) *plan.Reduction {
	if x.bound == nil && x.parsed == nil && x.mentionsSampled() {
		_ = x.bind(ctx) // the exact run reports any fault of the query's
	}
	if x.bound == nil || !x.executor.Tables.Embedded(home.Snapshots(x.tables)) {
		return nil
	}
	for bound := *x.bound; ; {
		reduction, _ := bound.Reduce()
		if reduction == nil || reduction.Scalars == nil {
			return reduction
		}
		x.reducible = true
		values, err := x.scalars(ctx, bound, reduction.Scalars, x.rehearsal) // the exact query might have to run them again
		if err != nil || slices.Contains(values, nil) {
			return nil
		}
		bound = bound.Given(reduction.Scalars, values)
	}
}

func (x *execution) mentionsSampled() bool {
	manifest, err := x.executor.Tables.Manifest()
	return err == nil && slices.ContainsFunc(manifest.Tables, func(t *catalog.Table) bool {
		return t.Samples != "" && t.Remote == nil && x.statement.Query.Mentions(t.Name)
	})
}

// fromCells is the cells node. Its result and error are both nil if another node must answer.
func (x *execution) fromCells(ctx context.Context, within reach) (*Result, error) {
	if within == noRungs {
		return nil, nil
	}
	reduction := x.reduce(ctx)
	if reduction == nil {
		return nil, nil
	}
	x.reducible = true
	all := x.supplies(ctx, reduction, within)
	if all == nil {
		return nil, nil
	}
	result, err := x.overCells(ctx, reduction, all)
	switch {
	case err == nil:
		return result, nil
	case x.handed > 0 || ctx.Err() != nil:
		return nil, cmp.Or(ctx.Err(), err)
	}
	x.tracef("cells failed: %v", err)
	if errors.Is(err, errBeyondHead) {
		x.headless = true
		x.executor.collector.learn(x.subject(beyondHeads))
		return x.fromCells(ctx, within)
	}
	if _, refused := errors.AsType[*duck.Error](err); refused && reduction.Repeats() {
		x.executor.collector.learn(x.subject(tooManyCells))
	}
	if all.summarised() {
		x.summariesFail = true
		return x.fromCells(ctx, within)
	}
	return nil, nil
}

// overCells has DuckDB finish the query over the cells of its parts.
func (x *execution) overCells(ctx context.Context, r *plan.Reduction, all supplies) (*Result, error) {
	g := &gathering{x: x}
	defer g.release()
	relations, err := g.gather(ctx, all)
	if err != nil {
		return nil, err
	}
	x.tracef("cells: %s", all.rungs())
	result, err := x.exact(ctx, r.Exact(relations, x.plan), func(ctx context.Context, sql string) (*duck.Result, catalog.Snapshots, error) {
		request := x.request(sql, nil)
		if limit, _ := duck.ResultLimit(ctx); request.Part != nil && !r.Streams() { // a larger result is streamed from the files
			request.Part, ctx = nil, duck.WithResultLimit(ctx, min(limit, request.PartBytes))
		}
		rows, _, err := x.tables[0].Home.Run(ctx, request)
		return rows, home.Snapshots(x.tables), cmp.Or(x.unaltered(all), err)
	})
	if err == nil {
		result.Rungs = all.rungs()
	}
	return result, err
}

// withCells hands the SQL of a reduction to a function, if there are cells for it. It gives their rungs, or is blank if there are none or anything fails.
func (x *execution) withCells(ctx context.Context, r *plan.Reduction, use func(sql string) error) (rungs string) {
	all := x.supplies(ctx, r, bothRungs)
	if all == nil {
		return ""
	}
	g := &gathering{x: x}
	defer g.release()
	relations, err := g.gather(ctx, all)
	if err == nil {
		err = use(r.Exact(relations, nil).SQL)
	}
	if err = cmp.Or(err, x.unaltered(all)); err != nil {
		x.tracef("cells failed: %v", err)
		return ""
	}
	return all.rungs()
}
