package ballpark

import (
	"context"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/compose"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/refine"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// prepare plans the query. Its error is syntax.Unsupported if it must run exactly.
func (q *query) prepare(ctx context.Context) (err error) {
	if q.Clauses.Confidence == 1 {
		return syntax.Unsupported("no sample gives 100% confidence")
	}
	if slices.ContainsFunc(q.Clauses.Errors, func(c syntax.ErrorClause) bool { return c.Tolerance == syntax.Tolerance{} }) {
		return syntax.Unsupported("it allows no error")
	}
	if q.engine.Starting() {
		q.preload(ctx)
	}
	if q.parsed, err = q.parser.Parse(ctx, q.Query); err != nil {
		return err
	}
	// Even an exact run uses the plan, to sort and rank its rows as an estimate's would be.
	q.views, q.plan = nil, nil
	if q.root, err = q.build(ctx, q.Clauses); err != nil {
		return err
	}
	q.plan = q.root.Scan
	if slices.ContainsFunc(q.views, func(v *tableView) bool { return home(v.Remote) != home(q.views[0].Remote) }) {
		return syntax.Unsupported("its tables are in different places")
	}
	for _, scan := range q.root.Scans() {
		if _, err := q.samplesOf(scan.Table); err != nil {
			return err
		}
	}
	return unaltered(q.views, (*tableView).samplesUnaltered)
}

// preload reads what the query is likely to need of the store. Planning meets any failure again.
func (q *query) preload(ctx context.Context) {
	manifest, err := q.manifest()
	if err != nil {
		return
	}
	for _, table := range manifest.Tables {
		if table.Remote != nil || !q.Mentions(table.Name) {
			continue
		}
		if view, _ := q.view(ctx, table.Name, false); view != nil {
			_, _ = view.samples(q.DB)
		}
	}
}

func (q *query) build(ctx context.Context, clauses syntax.Clauses) (*plan.Node, error) {
	return plan.Build(ctx, q.binder, plan.Request{Query: q.Query, Parsed: q.parsed, Clauses: clauses, Deadline: q.deadline(), Find: func(name string) (*catalog.Snapshot, error) {
		if i := slices.IndexFunc(q.views, func(v *tableView) bool { return catalog.SameName(v.Table.Name, name) }); i >= 0 {
			return q.views[i].Snapshot, nil
		}
		view, err := q.view(ctx, name, false)
		if view == nil {
			return nil, err
		}
		q.views = append(q.views, view)
		return view.Snapshot, nil
	}})
}

// samplesOf gives those of one of the query's tables.
func (q *query) samplesOf(table *catalog.Snapshot) (*refine.Table, error) {
	return q.views[slices.IndexFunc(q.views, func(v *tableView) bool { return v.Snapshot == table })].samples(q.DB)
}

// exactCost guesses how long the exact query for some scans takes.
func (q *query) exactCost(scans ...*plan.Plan) (cost time.Duration) {
	// A pass takes about this long for each value that it reads, on one core.
	const perValue = 4 * time.Nanosecond
	for _, p := range scans {
		values := p.Table.Files.Rows() * int64(max(1, len(p.Keys)+len(p.Measures)+len(p.Filter)))
		cost = max(cost, perValue*time.Duration(values/int64(q.threads)))
	}
	return cost
}

func (q *query) refinement(p *plan.Plan, clauses syntax.Clauses, deadline time.Time) refine.Query {
	return refine.Query{Plan: p, Clauses: clauses, Scanner: q.scanner, Samples: q.samplesOf, Borders: q.borders, Began: q.start, Deadline: deadline, ExactCost: q.exactCost(p)}
}

// sample answers a query that has been prepared.
func (q *query) sample(ctx context.Context) (refine.Outcome, error) {
	var interim func(*refine.Estimate, refine.Work)
	if q.interim != nil {
		interim = func(estimate *refine.Estimate, work refine.Work) {
			answer := q.estimated(estimate, work)
			answer.Final, answer.Stats.Elapsed = false, time.Since(q.start)
			q.interim(answer)
		}
	}
	scan := func(ctx context.Context, p *plan.Plan, clauses syntax.Clauses, deadline time.Time) (refine.Outcome, error) {
		samples, err := q.samplesOf(p.Table)
		if err != nil {
			return refine.Outcome{}, err
		}
		refinement := q.refinement(p, clauses, deadline)
		if p == q.plan {
			refinement.Interim = interim
		}
		return samples.Run(ctx, refinement)
	}
	if q.plan != nil {
		return scan(ctx, q.plan, q.Clauses, q.crowdedDeadline(ctx))
	}
	return compose.Run(ctx, compose.Query{Root: q.root, Clauses: q.Clauses, Engine: q.engine, Scan: scan, Deadline: q.crowdedDeadline(ctx), Interim: interim})
}

// estimate answers from the samples. A writer may remove the files of the version
// that it began on, and then it begins again on the new one.
func (q *query) estimate(ctx context.Context) (outcome refine.Outcome, err error) {
	for range 3 {
		stamp := q.store.Stamp()
		if err = q.prepare(ctx); err == nil {
			outcome, err = q.sample(ctx)
			if damage := unaltered(q.views, (*tableView).samplesUnaltered, (*tableView).copiesUnaltered); damage != nil {
				outcome.Estimate, err = nil, damage
			}
		}
		if err == nil || ctx.Err() != nil || outcome.Estimate != nil || stamp == q.store.Stamp() {
			break
		}
	}
	return outcome, err
}
