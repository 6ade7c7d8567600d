package exec

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/tune"
)

// worthTuning is the time that a table's queries must have spent past its samples, before it is tuned again.
const worthTuning = 15 * time.Second

// templates says what the statement asked of each table, what it cost and how it ended.
func (x *execution) templates(took time.Duration, outcome string) []catalog.Template {
	templates := tune.TemplatesOf(x.plan, x.executor.Tables.Embedded)
	for i := range templates {
		templates[i].Seconds, templates[i].Outcome, templates[i].Families = took.Seconds(), outcome, x.work.Families
	}
	return templates
}

// log records a statement. Where nothing collects between queries, it also records what that lacked, for CollectLogged.
func (x *execution) log(result *Result) {
	e, took := x.executor, time.Since(x.statement.Began).Round(10*time.Microsecond)
	outcome := result.Rungs
	if !result.Scanned {
		outcome = catalog.Sampled
	}
	for _, template := range x.templates(took, outcome) {
		e.Tables.Store.Log(template)
		if result.Scanned && outcome != summaryRung && len(template.Columns) > 0 && x.deferred == nil && x.uncached == nil {
			x.tuneIfDue(template.Table, took)
		}
	}
	if !x.inline && !e.Passive {
		return
	}
	for _, pass := range x.uncached {
		e.Tables.Store.Log(catalog.Template{Table: pass.Table.Table.Name, Columns: pass.Reads(), Uncached: true, Seconds: took.Seconds()})
	}
	for _, need := range x.deferred {
		if spec := need.Panel; spec != nil {
			plain := *spec // an expression may hold a literal
			plain.Measures = slices.DeleteFunc(slices.Clone(spec.Measures), func(sql string) bool {
				return !slices.ContainsFunc(spec.Columns, func(name string) bool { return duck.Name(name) == sql })
			})
			e.Tables.Store.Log(catalog.Template{Table: need.Table, Panel: &plain, Seconds: took.Seconds()})
		}
	}
}

// tuneIfDue adds to the time that better strata might have saved, and queues a tuning once that is worthTuning.
func (x *execution) tuneIfDue(table string, took time.Duration) {
	e := x.executor
	if x.inline || e.Passive || e.Tune == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.spent == nil {
		e.spent = map[string]time.Duration{}
	}
	e.spent[table] += took
	if e.spent[table] >= worthTuning {
		delete(e.spent, table)
		e.collector.add(&job{subject: "tune " + table, meek: true, run: func(ctx context.Context) bool {
			_ = e.Tune(ctx, table) // it only saves time
			return true
		}})
	}
}

// Weigh runs a statement's sampled nodes, and gives what the log would have of it. The time of an exact run is predicted.
func (e *Executor) Weigh(ctx context.Context, s Statement) []catalog.Template {
	s.Began = time.Now()
	x := e.begin(s)
	x.clauses.TimeLimit, x.rehearsal, x.weighing = 0, true, true
	sampled, err := x.estimate(ctx, e.Tables.Store.Stamp(), x.prepare(ctx))
	switch {
	case x.plan == nil:
		return nil
	case err != nil || sampled.Open != nil:
		return x.templates(x.costs.Exact(x.plan.Root.Scans()...), "")
	default:
		return x.templates(time.Duration(x.work.Effort*x.costs.PerValue), catalog.Sampled)
	}
}

// CollectLogged stores the panels, and caches the columns, that a table's logged queries have lacked. Those that would have
// saved most go first, and it stops caching before one would evict another.
func (e *Executor) CollectLogged(ctx context.Context, name string, progress func(stage string, done float64)) error {
	now, err := e.Tables.Now(ctx, name, false)
	if err != nil || now.Snapshot == nil || !now.Home.Embedded() {
		return err
	}
	lacked, panels := map[string]float64{}, []catalog.Template{}
	for _, template := range e.Tables.Store.Logged() {
		switch i := slices.IndexFunc(panels, func(other catalog.Template) bool { return template.Panel != nil && other.Panel.Alike(*template.Panel) }); {
		case !catalog.SameName(template.Table, name):
		case i >= 0:
			panels[i].Panel, panels[i].Seconds = new(panels[i].Panel.With(*template.Panel)), panels[i].Seconds+template.Seconds
		case template.Panel != nil:
			panels = append(panels, template)
		case template.Uncached:
			for _, column := range template.Columns {
				lacked[column] += template.Seconds
			}
		}
	}
	return errors.Join(e.collectPanels(ctx, now, panels, progress), e.cacheLacked(ctx, now.Snapshot, lacked, progress))
}

func (e *Executor) collectPanels(ctx context.Context, now home.Table, wanted []catalog.Template, progress func(string, float64)) error {
	samples, unsampled := e.samplesOf(now)
	for i := 0; unsampled == nil && i < len(wanted); i++ {
		spec := *wanted[i].Panel
		if len(spec.Held(now.Columns)) < len(spec.With(spec).Columns) { // a column has gone
			continue
		}
		progress("sampling keys", float64(i)/float64(len(wanted)))
		need, err := samples.PanelNeed(ctx, spec)
		if need != nil {
			need.Saves = time.Duration(wanted[i].Seconds * float64(time.Second))
			_, err = need.Collect(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Executor) cacheLacked(ctx context.Context, table *catalog.Snapshot, lacked map[string]float64, progress func(string, float64)) error {
	names := slices.SortedFunc(maps.Keys(lacked), func(a, b string) int { return cmp.Or(cmp.Compare(lacked[b], lacked[a]), strings.Compare(a, b)) })
	var kept []string
	for i, name := range names {
		column, found := catalog.FindColumn(table.Columns, name)
		if e.Columns == nil || !found || !column.Type.Native() {
			continue
		}
		progress("caching columns", float64(i)/float64(len(names)))
		if err := e.fill(ctx, passOver(table, append(kept, column.Name))); err == nil {
			kept = append(kept, column.Name)
		} else if !errors.Is(err, cache.ErrFull) {
			return err
		}
	}
	return nil
}

// passOver is a pass that needs just some columns of a table.
func passOver(table *catalog.Snapshot, columns []string) *cells.Pass {
	pass := &cells.Pass{Table: table, Columns: table.Columns}
	for _, name := range columns {
		pass.Partials = append(pass.Partials, cells.Partial{Func: cells.Count, Filter: []*syntax.Expr{syntax.Col(name).Present()}, Type: duck.BigInt})
	}
	return pass
}
