package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/store/summary"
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
	if within == bothRungs && all.summarised() {
		return x.fromCells(ctx, cacheAlone)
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

// shape is the same for statements that differ only in the literals of their filters, and in their time limits.
func (x *execution) shape() string {
	return fmt.Sprint(x.statement.Query.Outline(), x.clauses.Promise(), x.clauses.Confidence, x.clauses.IgnoreBelow)
}

// rehearsed reports whether the samples have been read to their end for a query of this shape, and so are likely to be in memory.
func (x *execution) rehearsed(ctx context.Context) bool {
	library := x.samples[0].Library()
	all, _ := library.All(ctx)
	subjects := []string{summary.Settled(library, x.shape()).Subject, summary.Unsettled(library, x.shape(), false).Subject}
	marks := func(s *catalog.Statistic) bool { return slices.Contains(subjects, s.Subject) }
	library.Use(x.statement.Began, marks)
	return slices.ContainsFunc(all, marks)
}

// beforeSamples says which rungs to try first. Cells come before the samples where those have left
// such a query open before, or where it has only a time limit, which they would use up.
func (x *execution) beforeSamples(ctx context.Context) reach {
	if !x.clauses.Targeted() {
		return quickRungs
	}
	library := x.samples[0].Library()
	all, _ := library.All(ctx)
	if !slices.ContainsFunc(all, func(s *catalog.Statistic) bool { return s.Unsettled }) {
		return noRungs
	}
	subject := summary.Unsettled(library, x.shape(), false).Subject
	marks := func(s *catalog.Statistic) bool { return s.Subject == subject }
	library.Use(x.statement.Began, marks)
	switch i := slices.IndexFunc(all, marks); {
	case i < 0:
		return noRungs
	case (all[i].Hopeless || x.cold()) && x.clauses.TimeLimit == 0:
		return bothRungs
	default:
		return quickRungs
	}
}

// cold reports whether the samples would have to be read from disk, at about the cost of a pass over the cache. Counting distinct values costs that far more.
func (x *execution) cold() bool {
	return x.inline && x.costs.Noticeable(x.plan.Root.Scans()[0].Table) &&
		!slices.ContainsFunc(x.plan.Root.Scans(), func(s *plan.Scan) bool { return s.Distinct != "" || s.PerKey != nil })
}
