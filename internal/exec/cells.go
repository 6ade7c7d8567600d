package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/store/summary"
)

// The rungs that give cells, as an answer names them.
const (
	summaryRung = "summary"
	cacheRung   = "column cache"
)

// A supply is where the cells of one pass come from: a summary, or else the column cache.
type supply struct {
	reading *summary.Reading
	program *cached.Program
}

// rows is about how many it reads.
func (s supply) rows() int64 {
	if s.reading != nil {
		return s.reading.Rows
	}
	return s.program.Rows()
}

// A reach says which rungs a search for cells may use.
type reach int

const (
	noRungs    reach = iota
	quickRungs       // summaries, and the cache where it can skip nearly every row
	bothRungs
	cacheAlone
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
		values, err := x.scalars(ctx, reduction.Scalars, x.rehearsal) // the exact query might have to run them again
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

// supplies finds one for each pass, or gives nil.
func (x *execution) supplies(ctx context.Context, r *plan.Reduction, within reach) (supplies []supply) {
	for _, pass := range r.Passes {
		var s supply
		if within != cacheAlone {
			s.reading = x.summaryOf(ctx, pass)
		}
		if s.reading == nil {
			s.program = x.programOf(ctx, pass)
			if s.program == nil || within == quickRungs && !x.quick(s, pass) {
				return nil
			}
		}
		supplies = append(supplies, s)
	}
	return supplies
}

// quick reports whether a supply costs no more than a look at the samples.
func (x *execution) quick(s supply, pass *cells.Pass) bool {
	return s.reading != nil || x.costs.Skips(s.rows(), pass.Table)
}

// atHand gives the whole query's passes and a supply for each, or nil if cells cannot answer it now.
func (x *execution) atHand(ctx context.Context) ([]*cells.Pass, []supply) {
	whole := x.reduce(ctx)
	if whole == nil {
		return nil, nil
	}
	return whole.Passes, x.supplies(ctx, whole, bothRungs)
}

func (x *execution) summaryOf(ctx context.Context, pass *cells.Pass) *summary.Reading {
	samples, err := x.samplesOf(pass.Table)
	if err != nil {
		return nil
	}
	reading, _ := summary.Find(ctx, samples.Library(), pass, x.statement.Began)
	return reading
}

// programOf gives the cache's program for a pass, if all that it needs is cached and it is worth running.
func (x *execution) programOf(ctx context.Context, pass *cells.Pass) *cached.Program {
	if x.executor.Columns == nil || x.executor.collector.knows(x.subject(tooManyCells)) {
		return nil
	}
	program, err := x.executor.Columns.Prepare(ctx, pass)
	if err != nil {
		return nil
	}
	if program.Missing() {
		x.uncached = append(x.uncached, pass)
		return nil
	}
	return program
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
	supplies := x.supplies(ctx, reduction, within)
	if supplies == nil {
		return nil, nil
	}
	result, err := x.overCells(ctx, reduction, supplies)
	if err == nil || x.handed > 0 || ctx.Err() != nil {
		return result, cmp.Or(ctx.Err(), err)
	}
	x.tracef("cells failed: %v", err)
	if _, refused := errors.AsType[*duck.Error](err); refused && reduction.Repeats() {
		x.executor.collector.learn(x.subject(tooManyCells))
	}
	if within == bothRungs && slices.ContainsFunc(supplies, func(s supply) bool { return s.reading != nil }) {
		return x.fromCells(ctx, cacheAlone)
	}
	return nil, nil
}

// overCells has DuckDB finish the query over the cells of its passes.
func (x *execution) overCells(ctx context.Context, r *plan.Reduction, supplies []supply) (*Result, error) {
	relations, release, err := x.gather(ctx, r, supplies)
	defer release()
	if err != nil {
		return nil, err
	}
	x.tracef("cells: %s", rungsOf(supplies))
	result, err := x.exact(ctx, r.Exact(relations, x.plan), func(ctx context.Context, sql string) (*duck.Result, catalog.Snapshots, error) {
		request := x.request(sql, nil)
		if limit, _ := duck.ResultLimit(ctx); request.Part != nil && !r.Streams() { // a larger result is streamed from the files
			request.Part, ctx = nil, duck.WithResultLimit(ctx, min(limit, request.PartBytes))
		}
		rows, _, err := x.tables[0].Home.Run(ctx, request)
		return rows, home.Snapshots(x.tables), cmp.Or(x.unaltered(supplies), err)
	})
	if err == nil {
		result.Rungs = rungsOf(supplies)
	}
	return result, err
}

// gather gives a relation with the cells of each pass. release must be called, even after an error.
func (x *execution) gather(ctx context.Context, r *plan.Reduction, supplies []supply) (relations []string, release func(), err error) {
	var held []*cached.Result
	release = func() {
		for _, found := range held {
			found.Release()
		}
	}
	if err := x.unaltered(supplies); err != nil { // rows that are streamed cannot be taken back
		return nil, release, err
	}
	for i, s := range supplies {
		if s.reading != nil {
			relations = append(relations, s.reading.Relation)
			x.work.RowsRead += s.reading.Rows
			continue
		}
		found, err := s.program.Run(ctx)
		if errors.Is(err, cached.ErrMissing) {
			x.uncached = append(x.uncached, r.Passes[i])
		}
		if err != nil {
			return nil, release, err
		}
		held = append(held, found)
		relations = append(relations, found.Relation)
		x.work.RowsRead += found.Examined
		if x.costs.Crowded(found.Cells, r.Passes[i].Table) {
			x.executor.collector.learn(x.subject(tooManyCells))
		}
	}
	return relations, release, nil
}

// unaltered gives any damage to the summaries, or to the copies of text files.
func (x *execution) unaltered(supplies []supply) error {
	err := copiesUnaltered(home.Snapshots(x.tables))
	for _, s := range supplies {
		if s.reading != nil {
			err = errors.Join(err, s.reading.Unaltered())
		}
	}
	return err
}

func rungsOf(supplies []supply) string {
	var rungs []string
	if slices.ContainsFunc(supplies, func(s supply) bool { return s.reading != nil }) {
		rungs = append(rungs, summaryRung)
	}
	if slices.ContainsFunc(supplies, func(s supply) bool { return s.reading == nil }) {
		rungs = append(rungs, cacheRung)
	}
	return strings.Join(rungs, " and ")
}

// shape is the same for statements that differ only in the literals of their filters, and in their time limits.
func (x *execution) shape() string {
	return fmt.Sprint(x.statement.Query.Shape(), x.clauses.Promise(), x.clauses.Confidence, x.clauses.IgnoreBelow)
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
	case all[i].Hopeless && x.clauses.TimeLimit == 0:
		return bothRungs
	default:
		return quickRungs
	}
}
