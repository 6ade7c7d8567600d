package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/summary"
)

// What may be known of a query's shape, on one version of its tables.
const (
	prepared     = "prepared"
	fillingFails = "filling fails"
	tooManyCells = "too many cells"
)

func (x *execution) subject(what string) string { return x.versions() + what + x.shape() }

// versions is the same for as long as the tables' files and samples are, and the mode.
func (x *execution) versions() (versions string) {
	versions = x.mode.String()
	for _, t := range x.tables {
		versions += t.Version() + t.Table.Samples
	}
	return versions
}

// leaveGroundwork queues what would have made the statement faster, now that it has its result.
// An Inline executor only logs the columns, for CacheLogged.
func (x *execution) leaveGroundwork(result *Result) {
	e := x.executor
	if x.inline {
		for _, pass := range x.uncached {
			e.Tables.Store.Log(catalog.Template{Table: pass.Table.Table.Name, Columns: pass.Reads(), Uncached: true})
		}
		return
	}
	for _, need := range x.deferred {
		e.collector.add(&job{subject: x.versions() + need.Subject, mode: x.mode, run: func(ctx context.Context) bool {
			_, err := need.Collect(ctx)
			return err != nil
		}})
	}
	slow := result.Scanned && (result.Rungs != summaryRung || result.Fallback != nil && x.plan != nil)
	if x.finishedBy == "" && (!slow || !x.reducible && x.deferred == nil) {
		return
	}
	again := Statement{Query: x.statement.Query, Risk: x.statement.Risk, Borders: x.statement.Borders}
	j := &job{subject: x.subject(prepared), run: func(ctx context.Context) bool {
		final, _ := e.Prepare(ctx, again)
		return final
	}}
	if x.uncached != nil { // it is worth another try, however lately the shape was prepared
		j = &job{subject: x.subject(fillingFails), run: func(ctx context.Context) bool {
			_, err := e.Prepare(ctx, again)
			return err != nil
		}}
	}
	j.mode = x.mode
	e.collector.add(j)
}

// Prepare collects what makes statements like one fast. It runs the sampled nodes, with every statistic that they
// need, and caches the columns. If the samples leave something open, it also stores the summaries. final says that
// none could be. Otherwise another try may gain something: other literals may leave more open, and a summary may be evicted.
func (e *Executor) Prepare(ctx context.Context, s Statement) (final bool, err error) {
	s.Began = time.Now()
	x := e.begin(s)
	x.clauses.TimeLimit, x.rehearsal, x.mode = 0, true, duck.ModeOf(ctx)
	open, hopeless := true, true
	if x.clauses.Approximate() {
		stamp := e.Tables.Store.Stamp()
		sampled, err := x.estimate(ctx, stamp, x.prepare(ctx))
		open = err != nil || sampled.Open != nil
		hopeless = sampled.Open == nil || sampled.Open.Groups == nil
	}
	reduction := x.reduce(ctx)
	if reduction == nil || ctx.Err() != nil {
		return open, ctx.Err()
	}
	for _, pass := range reduction.Passes {
		samples, _ := x.samplesOf(pass.Table) // the cache does without
		err = errors.Join(err, x.cacheColumns(ctx, pass, samples))
		if open && samples != nil && x.summaryOf(ctx, pass) == nil {
			err = errors.Join(err, x.summarise(ctx, pass, samples))
		}
		final = final || open && x.summaryOf(ctx, pass) == nil
	}
	if open && x.plan != nil && x.samples != nil && x.clauses.Approximate() {
		_, unmarked := summary.Unsettled(x.samples[0].Library(), x.shape(), hopeless).Collect(ctx)
		err = errors.Join(err, unmarked)
	}
	return final, err
}

// cacheColumns fills the cache for a pass, unless that has so many cells that DuckDB would be as fast.
func (x *execution) cacheColumns(ctx context.Context, pass *cells.Pass, samples *access.Table) error {
	e := x.executor
	if e.Columns == nil {
		return nil
	}
	if samples != nil {
		expected, err := summary.Cells(ctx, e.Engine, pass, samples.Glance())
		if err != nil {
			return err
		}
		if x.costs.Crowded(expected, pass.Table) {
			e.collector.learn(x.subject(tooManyCells))
			return nil
		}
	}
	return e.fill(ctx, pass)
}

func (e *Executor) fill(ctx context.Context, pass *cells.Pass) error {
	program, err := e.Columns.Prepare(ctx, pass)
	if err == nil {
		err = program.Fill(ctx) // which alone finds all that is missing
	}
	if errors.Is(err, cached.ErrUnsupported) {
		return nil
	}
	return err
}

// CacheLogged caches the columns of a table that logged queries have lacked.
func (e *Executor) CacheLogged(ctx context.Context, name string, progress func(stage string, done float64)) error {
	now, err := e.Tables.Now(ctx, name, false)
	if err != nil || e.Columns == nil || now.Snapshot == nil || !now.Home.Embedded() {
		return err
	}
	lacked := map[string]bool{}
	for _, template := range e.Tables.Store.Logged() {
		for _, column := range template.Columns {
			lacked[column] = lacked[column] || template.Uncached && catalog.SameName(template.Table, name)
		}
	}
	for i, column := range now.Columns {
		if !lacked[column.Name] || !column.Type.Native() {
			continue
		}
		if progress != nil {
			progress("caching columns", float64(i)/float64(len(now.Columns)))
		}
		least := cells.Partial{Func: cells.Min, Args: []*syntax.Expr{syntax.Col(column.Name)}, Type: column.Type}
		if err := e.fill(ctx, &cells.Pass{Table: now.Snapshot, Columns: now.Columns, Partials: []cells.Partial{least}}); err != nil {
			return err
		}
	}
	return nil
}

// unfiltered is the pass whose cells would serve one under any literals, or nil.
func (x *execution) unfiltered(ctx context.Context, pass *cells.Pass, samples *access.Table) *cells.Pass {
	wide := pass.Unfiltered(samples.Few, func(e *syntax.Expr) duck.Type {
		t, _ := x.executor.Binder.TypeOf(ctx, e, pass.Columns)
		return t
	})
	if slices.ContainsFunc(wide.Keys, func(key cells.Key) bool { return !key.Type.Native() }) {
		return nil
	}
	return wide
}

// summarise stores the summary that serves a pass, if that is small enough.
func (x *execution) summarise(ctx context.Context, pass *cells.Pass, samples *access.Table) (err error) {
	if wide := x.unfiltered(ctx, pass, samples); wide != nil {
		_, err = summary.Need(samples.Library(), wide, samples.Glance(), x.knownCells).Collect(ctx)
	}
	return cmp.Or(err, ctx.Err())
}

// keepOwnPass has an Inline executor store the summary of the statement's one pass, where that costs
// about what the exact query would. It reports whether it did, and the summary then gives the answer.
func (x *execution) keepOwnPass(ctx context.Context) bool {
	if !x.inline || x.clauses.TimeLimit > 0 || !x.reducible {
		return false
	}
	r := x.reduce(ctx)
	if r == nil || len(r.Passes) > 1 || r.Repeats() || !x.costs.Noticeable(r.Passes[0].Table) || x.summaryOf(ctx, r.Passes[0]) != nil {
		return false
	}
	pass := r.Passes[0]
	samples, err := x.samplesOf(pass.Table)
	if err != nil {
		return false
	}
	wide := x.unfiltered(ctx, pass, samples)
	if wide == nil || !summary.Cheap(ctx, x.executor.Engine, pass, wide, samples.Glance()) || x.summarise(ctx, pass, samples) != nil {
		return false
	}
	x.work.RowsRead += pass.Table.Known.Rows()
	x.work.Collected = append(x.work.Collected, summaryRung)
	return true
}

// knownCells is a summary.Source. It uses the column cache where it can.
func (x *execution) knownCells(ctx context.Context, pass *cells.Pass) (relation string, release func(), err error) {
	table := pass.Table
	if len(table.Fresh) == 0 {
		if program := x.programOf(ctx, pass); program != nil {
			if found, err := program.Run(ctx); err == nil {
				return found.Relation, found.Release, nil
			}
		}
	}
	return "(" + pass.SQL("("+table.Known.Query(table.Columns)+")") + ")", func() {}, ctx.Err()
}
