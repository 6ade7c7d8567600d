package exec

import (
	"context"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/source/home"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// prepare plans the statement, and loads the samples that it reads. Even an exact run then uses the
// plan, to sort and rank its rows as an estimate's would be.
func (x *execution) prepare(ctx context.Context) (err error) {
	if x.clauses.Confidence == 1 {
		return access.Refusal("no sample gives 100% confidence")
	}
	if slices.ContainsFunc(x.clauses.Errors, func(c syntax.ErrorClause) bool { return c.Tolerance == syntax.Tolerance{} }) {
		return access.Refusal("it allows no error")
	}
	if err := x.bind(ctx); err != nil {
		return err
	}
	if x.plan, err = x.bound.Plan(); err != nil {
		return err
	}
	if slices.ContainsFunc(x.tables, func(t home.Table) bool { return t.Home != x.tables[0].Home }) {
		return access.Refusal("its tables are in different places")
	}
	for _, scan := range x.plan.Root.Scans() {
		if _, err := x.samplesOf(scan.Table); err != nil {
			return err
		}
	}
	if err := x.samplesUnaltered(); err != nil {
		return err
	}
	// Scalar subqueries are run only once nothing else stands in the way.
	known, err := x.withScalars(ctx, x.plan)
	if err == nil {
		x.plan = known
	}
	return err
}

// bind parses the statement, and binds it to its tables as they are now.
func (x *execution) bind(ctx context.Context) (err error) {
	if x.executor.Engine.Starting() {
		x.preload(ctx)
	}
	if err := x.executor.Tables.DefineMacros(ctx, x.statement.Query); err != nil {
		return err
	}
	if x.parsed, err = x.executor.Parser.Parse(ctx, x.statement.Query); err != nil {
		return err
	}
	x.tables, x.samples, x.plan, x.work.Panels = nil, nil, nil, nil
	x.bound, err = plan.Bind(ctx, x.executor.Binder, x.toPlan(ctx, x.clauses))
	return err
}

// preload reads what the query is likely to need of the store, while DuckDB starts. Planning meets any failure again.
func (x *execution) preload(ctx context.Context) {
	set := x.executor.Tables
	manifest, err := set.Manifest()
	if err != nil {
		return
	}
	for _, table := range manifest.Tables {
		if x.statement.Query.Mentions(table.Name) && set.Embedded(catalog.Snapshots{table.Recorded()}) {
			if now, _ := set.Now(ctx, table.Name, false); now.Snapshot == nil {
				continue
			} else if samples, err := x.executor.samplesOf(now); err == nil {
				samples.Library().ByZone()
			}
		}
	}
}

// toPlan is the query under some clauses, over its tables as they were when it first asked for each.
func (x *execution) toPlan(ctx context.Context, clauses syntax.Clauses) plan.Request {
	find := func(name string) (*catalog.Snapshot, error) {
		if i := slices.IndexFunc(x.tables, func(t home.Table) bool { return catalog.SameName(t.Table.Name, name) }); i >= 0 {
			return x.tables[i].Snapshot, nil
		}
		now, err := x.executor.Tables.Now(ctx, name, false)
		if now.Snapshot != nil {
			x.tables = append(x.tables, now)
		}
		return now.Snapshot, err
	}
	many := func(table *catalog.Snapshot, column string) bool {
		samples, err := x.samplesOf(table)
		return err == nil && samples.Many(column)
	}
	return plan.Request{Query: x.statement.Query, Parsed: x.parsed, Clauses: clauses, Find: find, Embedded: x.executor.Tables.Embedded, Many: many}
}

// samplesOf gives those of one of the query's tables.
func (x *execution) samplesOf(table *catalog.Snapshot) (*access.Table, error) {
	if i := slices.IndexFunc(x.samples, func(t *access.Table) bool { return t.Snapshot == table }); i >= 0 {
		return x.samples[i], nil
	}
	i := slices.IndexFunc(x.tables, func(t home.Table) bool { return t.Snapshot == table })
	loaded, err := x.executor.samplesOf(x.tables[i])
	if err == nil {
		x.samples = append(x.samples, loaded)
	}
	return loaded, err
}

// samplesUnaltered gives the first damage to the samples that the query uses. What it has
// read of them counts only if there is none afterwards.
func (x *execution) samplesUnaltered() error {
	for _, loaded := range x.samples {
		if err := loaded.Unaltered(); err != nil {
			return err
		}
	}
	return x.work.Panels.Unaltered()
}

// samplesOf loads those of a table, unless they are the ones that it last loaded of it.
func (e *Executor) samplesOf(t home.Table) (*access.Table, error) {
	if t.Table.Samples == "" {
		return nil, plan.Unsampled(t.Snapshot)
	}
	e.mu.Lock()
	last := e.samples[t.Table.Name]
	e.mu.Unlock()
	if last != nil && last.Snapshot == t.Snapshot {
		return last, nil
	}
	version, capBytes := e.Tables.Store.Version(t.Table.Samples), func() int64 { return e.StatisticBytes(t.Snapshot) }
	loaded, err := access.Load(e.Engine, t.Home.Site(t.Snapshot, e.Engine), t.Snapshot, version, capBytes)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if other := e.samples[t.Table.Name]; other != nil && other.Snapshot == t.Snapshot {
		return other, nil // so that queries which began together share their passes
	}
	if e.samples == nil {
		e.samples = map[string]*access.Table{}
	}
	e.samples[t.Table.Name] = loaded
	return loaded, nil
}
