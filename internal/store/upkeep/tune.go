package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/sql/binding"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/store/tune"
)

// TuneOptions steer Tune. The root package documents them.
type TuneOptions struct {
	Budget, Churn float64
	Workload      []string
	DryRun        bool
	Progress      Progress
	// Report hears the choice before any of it is built. It is not called for a table with no samples.
	Report func(Tuning)
}

// A Tuning is a choice of families, and what it was made from.
type Tuning struct {
	Proposal  *tune.Proposal
	Templates []tune.Template
	// Had lists the families besides the base as they were, and Allowed is the bytes that such may take.
	Had     []*catalog.Family
	Allowed int64
}

// Tune chooses a table's stratified and keyed samples, and builds them.
func (k *Keeper) Tune(ctx context.Context, name string, options TuneOptions) (Result, error) {
	return k.edit(ctx, request{name: name, progress: options.Progress}, func(e *edit) error {
		b := e.builder
		if b.Samples == nil {
			e.table.Budget = cmp.Or(options.Budget, e.table.Budget)
		}
		if err := e.catchUp(ctx); err != nil {
			return err
		}
		if b.Samples == nil {
			e.notef("%s has no samples to tune", e.table.Name)
			return errRollback
		}
		e.setBudget(cmp.Or(options.Budget, e.table.Budget))
		templates, err := e.workload(ctx, options.Workload)
		if err != nil {
			return err
		}
		proposal, err := tune.Choose(ctx, b, templates, options.Churn)
		if err != nil {
			return err
		}
		options.Report(Tuning{proposal, templates, b.Samples.Families[1:], b.Allowed()})
		if options.DryRun {
			return errRollback
		}
		return e.arrange(ctx, proposal.Families)
	})
}

// history is the table's logged queries. The guesses count as one query between
// them, so that they settle what the log leaves open.
func (e *edit) history() []tune.Template {
	templates := tune.Guess(e.builder.Samples)
	for i := range templates {
		templates[i].Weight /= float64(len(templates))
	}
	return append(templates, e.own(e.writer.Store.Logged())...)
}

// workload gives the templates of the queries that are on the table and can be
// estimated. If there are none, it gives the table's history.
func (e *edit) workload(ctx context.Context, queries []string) (templates []tune.Template, err error) {
	binder := binding.New(e.builder.Engine)
	if err := e.builder.Engine.Exec(ctx, syntax.BoundMacros); err != nil {
		return nil, err
	}
	for n, text := range queries {
		planned, err := e.plan(ctx, binder, text)
		if err != nil && !syntax.IsUnsupported(err) {
			failure, _ := errors.AsType[*fault.Error](fault.Of(err, fault.Query))
			return nil, &fault.Error{Code: failure.Code, Message: fmt.Sprintf("statement %d of the workload: %s", n+1, failure.Message), Cause: failure.Cause}
		}
		templates = append(templates, e.own(tune.TemplatesOf(planned))...)
	}
	if len(templates) == 0 {
		return e.history(), nil
	}
	return templates, nil
}

// own keeps the templates that are about the table.
func (e *edit) own(all []catalog.Template) (templates []tune.Template) {
	for _, t := range all {
		if catalog.SameName(t.Table, e.table.Name) && !t.Uncached {
			templates = append(templates, tune.Template{Columns: t.Columns, Keys: t.Keys, Weight: 1, Asked: true})
		}
	}
	return templates
}

// plan plans a statement over the tables as they were last written. The plan is nil if it is no query.
func (e *edit) plan(ctx context.Context, binder *binding.Binder, text string) (*plan.Plan, error) {
	statement, err := syntax.Read(text)
	q, isQuery := statement.(*syntax.Query)
	if err != nil || !isQuery {
		return nil, err
	}
	parsed, err := q.Parse(ctx, e.builder.Engine)
	if err != nil {
		// Parse leaves it to DuckDB to tell a mistake from what is not estimated.
		_, unbound := e.builder.Engine.Describe(ctx, q.SQL)
		if failure, ok := errors.AsType[*duck.Error](unbound); ok && failure.Kind == "Parser" {
			return nil, failure
		}
		return nil, err
	}
	find := func(name string) (*catalog.Snapshot, error) {
		if table := e.writer.Manifest.Table(name); table != nil {
			return table.Recorded(), nil
		}
		return nil, nil
	}
	return plan.Build(ctx, binder, plan.Request{Query: q, Parsed: parsed, Clauses: q.Clauses, Find: find, Embedded: e.keeper.Tables.Embedded})
}
