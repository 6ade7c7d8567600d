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
	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
	"github.com/ballpark-sql/ballpark/internal/store/summary"
)

// What may be known of a query's shape, on one version of its tables.
const (
	prepared         = "prepared"
	fillingFails     = "filling fails"
	tooManyCells     = "too many cells"
	tooManyOpenCells = "too many cells in the open groups"
	beyondHeads      = "beyond the heads"
	spared           = "spared"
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
func (x *execution) leaveGroundwork(result *Result) {
	e := x.executor
	if x.inline || e.Passive {
		return
	}
	took := time.Since(x.statement.Began)
	for _, need := range x.deferred {
		e.collector.add(&job{subject: x.versions() + need.Subject, mode: x.mode, run: func(ctx context.Context) bool {
			need.Saves = took
			_, err := need.Collect(ctx)
			return err != nil
		}})
	}
	again := Statement{Query: x.statement.Query, Risk: x.statement.Risk, Borders: x.statement.Borders, Took: took}
	if !result.Scanned && x.clauses.Targeted() && x.costs.Laborious(x.work) {
		e.collector.add(&job{subject: x.subject(spared), mode: x.mode, meek: true, run: func(ctx context.Context) bool {
			e.spare(ctx, again)
			return true
		}})
	}
	slow := result.Scanned && (result.Rungs != summaryRung || x.unrehearsed || result.Fallback != nil && x.plan != nil)
	if x.finishedBy == "" && (!slow || !x.reducible && x.deferred == nil) {
		return
	}
	j := &job{subject: x.subject(prepared), run: func(ctx context.Context) bool {
		final, err := e.Prepare(ctx, again)
		_, readOnly := errors.AsType[collect.Unstorable](err)
		return final || readOnly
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

// leaveColumns queues only the filling of the column cache, which serves any shape, and always gives way to a query.
func (x *execution) leaveColumns() {
	e := x.executor
	if x.inline || e.Passive {
		return
	}
	for _, pass := range x.uncached {
		e.collector.add(&job{subject: x.subject(fillingFails), mode: x.mode, meek: true, run: func(ctx context.Context) bool {
			return e.fill(ctx, pass) != nil
		}})
	}
}

// Prepare collects what makes statements like one fast. It runs the sampled nodes, with every statistic that they
// need, and caches the columns. If the samples leave something open, it also stores the summaries. final says that
// none could be. Otherwise another try may gain something: other literals may leave more open, and a summary may be evicted.
func (e *Executor) Prepare(ctx context.Context, s Statement) (final bool, err error) {
	s.Began = time.Now()
	x := e.begin(s)
	x.clauses.TimeLimit, x.rehearsal, x.mode = 0, true, duck.ModeOf(ctx)
	open := &refine.Open{}
	if x.clauses.Approximate() {
		open = x.rehearse(ctx)
	}
	var parts []*plan.Part
	if reduction := x.reduce(ctx); reduction != nil {
		parts = reduction.AllParts()
	}
	if parts == nil && x.scalarParts == nil || ctx.Err() != nil {
		return open != nil, ctx.Err()
	}
	for i, part := range slices.Concat(parts, x.scalarParts) {
		served, failure := x.preparePart(ctx, part, open != nil || i >= len(parts))
		final, err = final || open != nil && !served, errors.Join(err, failure)
	}
	if x.plan != nil && x.samples != nil && x.clauses.Approximate() {
		err = errors.Join(err, x.mark(ctx, open))
	}
	return final, err
}

// fewCells is the most of a summary that DuckDB finishes about as soon as it does any statement.
const fewCells = 1 << 15

// spare stores a summary for statements like one whose estimate was laborious, if that has few cells and costs no download.
func (e *Executor) spare(ctx context.Context, s Statement) {
	s.Began = time.Now()
	x := e.begin(s)
	x.rehearsal, x.mode = true, duck.ModeOf(ctx)
	r := x.reduce(ctx)
	if r == nil || len(r.AllParts()) > 1 || r.Repeats() || slices.ContainsFunc(x.tables, func(t home.Table) bool { return t.Table.InObjectStorage() }) {
		return
	}
	pass := r.Parts[0].Pass
	samples, err := x.samplesOf(pass.Table)
	if err != nil || !x.costs.Noticeable(pass.Table) {
		return
	}
	if wide := x.unfiltered(ctx, pass, samples); wide != nil && x.summaryOf(ctx, pass) == nil {
		if expected, err := summary.Cells(ctx, e.Engine, wide, samples.Glance()); err == nil && expected <= fewCells {
			_ = x.summarise(ctx, pass, samples) // it only saves time
		}
	}
	if found := x.summaryOf(ctx, pass); found != nil && found.Rows <= 2*fewCells {
		_, _ = summary.Unsettled(samples.Library(), x.shape(), false).Collect(ctx)
	}
}

// rehearse runs the sampled nodes, and gives what they leave open.
func (x *execution) rehearse(ctx context.Context) *refine.Open {
	sampled, err := x.estimate(ctx, x.executor.Tables.Store.Stamp(), x.prepare(ctx))
	if err != nil {
		return &refine.Open{}
	}
	return sampled.Open
}

// mark records how the samples did for the statement's shape.
func (x *execution) mark(ctx context.Context, open *refine.Open) error {
	library, hopeless := x.samples[0].Library(), open != nil && x.hopeless(ctx, open)
	mark := summary.Unsettled(library, x.shape(), hopeless)
	if old, _ := library.Find(ctx, mark.Subject); old != nil && old.Hopeless != hopeless && ctx.Err() == nil {
		library.Remove(func(s *catalog.Statistic) bool { return s.Subject == mark.Subject })
	}
	if open == nil {
		mark = summary.Settled(library, x.kin())
	}
	_, err := mark.Collect(ctx)
	return err
}

// hopeless reports whether the samples had better not be tried for such a query, since not even a mixed answer would come of them.
func (x *execution) hopeless(ctx context.Context, open *refine.Open) bool {
	x.mixing = true
	return open.Groups == nil || x.mayMix(ctx) && x.rehearse(ctx) != nil
}

// preparePart caches a part's columns. If it is open, it also stores a summary, and reports whether one serves it.
func (x *execution) preparePart(ctx context.Context, part *plan.Part, open bool) (served bool, err error) {
	samples, _ := x.samplesOf(part.Pass.Table) // the cache does without
	err = x.cacheColumns(ctx, part.Pass, samples)
	varies := func(j *join.Join) bool { return j.Reduced && part.Subqueries[j].HasLiterals() }
	if !open || samples == nil || slices.ContainsFunc(part.Pass.Joins, varies) {
		return false, err
	}
	if x.summaryOf(ctx, part.Pass) == nil {
		err = errors.Join(err, x.summarise(ctx, part.Pass, samples))
	}
	if whole := x.summaryOf(ctx, part.Pass); part.Top != nil && (whole == nil || whole.Rows > fewCells) {
		_, failure := x.collectHead(ctx, part, samples)
		err = errors.Join(err, failure)
	}
	_, served = x.fromSummary(ctx, part)
	return served, err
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
		_, err = x.collect(ctx, summary.Need(samples.Library(), wide, samples.Glance(), x.knownCells))
	}
	return cmp.Or(err, ctx.Err())
}

// ownPass gives the statement's one pass, if an Inline executor could store its summary at about the cost of the exact query.
func (x *execution) ownPass(ctx context.Context) *cells.Pass {
	if x.weighedOwnPass || !x.inline || x.executor.Passive || x.clauses.TimeLimit > 0 {
		return x.cheapPass
	}
	x.weighedOwnPass = true
	r := x.reduce(ctx)
	if r == nil || len(r.AllParts()) > 1 || r.Repeats() {
		return nil
	}
	pass := r.Parts[0].Pass
	samples, err := x.samplesOf(pass.Table)
	if err != nil || !x.costs.Noticeable(pass.Table) || x.summaryOf(ctx, pass) != nil {
		return nil
	}
	if wide := x.unfiltered(ctx, pass, samples); wide != nil && summary.Cheap(ctx, x.executor.Engine, pass, wide, samples.Glance()) {
		x.cheapPass = pass
	}
	return x.cheapPass
}

// keepOwnPass stores the summary of the ownPass, if there is one. It reports whether it did, and the summary then gives the answer.
func (x *execution) keepOwnPass(ctx context.Context) bool {
	if !x.reducible || x.ownPass(ctx) == nil {
		return false
	}
	samples, err := x.samplesOf(x.cheapPass.Table)
	if err != nil || x.summarise(ctx, x.cheapPass, samples) != nil {
		return false
	}
	x.work.RowsRead += x.cheapPass.Table.Known.Rows()
	x.work.Collected = append(x.work.Collected, summaryRung)
	return true
}

// knownCells is a summary.Source.
func (x *execution) knownCells(ctx context.Context, pass *cells.Pass) (relation string, release func(), err error) {
	if table := pass.Table; len(table.Fresh) > 0 {
		return "(" + pass.SQL("("+table.Known.Query(table.Columns)+")") + ")", func() {}, nil
	}
	return x.anyCells(ctx, pass)
}

// anyCells gives those of a pass from the column cache, or else from the files.
func (x *execution) anyCells(ctx context.Context, pass *cells.Pass) (relation string, release func(), err error) {
	if program := x.programOf(ctx, pass); program != nil {
		if found, err := program.Run(ctx); err == nil {
			return found.Relation, found.Release, nil
		}
	}
	return "(" + pass.SQL("("+pass.Table.Whole()+")") + ")", func() {}, ctx.Err()
}
