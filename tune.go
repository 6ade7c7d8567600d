package ballpark

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec"
	"github.com/ballpark-sql/ballpark/internal/fault"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
	"github.com/ballpark-sql/ballpark/internal/store/upkeep"
)

// usualError is the one that a workload's query is tuned for, if it asks for none.
const usualError = 0.05

// TuneOptions steer Tune.
type TuneOptions struct {
	// Budget replaces the table's budget. See AddOptions.
	Budget float64
	// Churn limits the bytes built and dropped, as a share of those that the
	// stratified samples take now. The default is no limit.
	Churn *float64
	// Workload is queries to tune for, in place of the logged ones.
	Workload []string
	// DryRun changes nothing.
	DryRun   bool
	Progress Progress
}

// A Tuning is what Tune did, or would do.
type Tuning struct {
	// Queries counts the ones tuned for. With none, the skewed columns decide.
	Queries int
	Changes []Change
	// Before and After are the share of the workload's rare groups that the
	// stratified samples cover, weighted by how fully.
	Before, After float64
	// Allowed is the bytes that stratified samples may take. The base sample has the rest.
	Allowed int64
	Notes   []string
}

// A Change is the fate of one stratified or keyed sample. Bytes is a prediction for one to build.
type Change struct {
	Sample
	// Action is "build", "keep" or "drop".
	Action string
	// Saving is how many times fewer rows it reads than a uniform sample would, to show every stratum. It is 0 for a keyed one.
	Saving float64
}

// Tune chooses a table's stratified and keyed samples for its logged queries, and builds them.
// It also stores the keyed samples and caches the columns that those queries lacked, and for a Workload the summaries too.
func (db *DB) Tune(ctx context.Context, name string, options TuneOptions) (*Tuning, error) {
	if err := checkBudget(options.Budget); err != nil {
		return nil, err
	}
	tuning, churn := &Tuning{}, *cmp.Or(options.Churn, new(math.Inf(1)))
	if !(churn >= 0) {
		return nil, errorf(CodeArgument, "the churn must not be negative")
	}
	workload, err := db.workload(ctx, name, options.Workload)
	if err != nil {
		return nil, err
	}
	var templates []catalog.Template
	for _, statement := range workload {
		templates = append(templates, db.executor.Weigh(ctx, statement)...)
	}
	result, err := db.keeper.Tune(ctx, name, upkeep.TuneOptions{
		Budget: options.Budget, Churn: churn, Workload: templates, DryRun: options.DryRun,
		Progress: upkeep.Progress(options.Progress), Report: tuning.report,
	})
	if err != nil {
		return nil, public(err, CodeFile)
	}
	tuning.Notes = result.Notes
	if options.DryRun {
		return tuning, nil
	}
	began := time.Now()
	// Summaries and cached columns only save time, so the tuning stands without them.
	if err := db.prepareFor(ctx, name, workload, upkeep.Progress(options.Progress)); ctx.Err() != nil {
		return nil, public(ctx.Err(), CodeQuery)
	} else if err != nil {
		tuning.Notes = append(tuning.Notes, "some summaries or columns could not be stored: "+err.Error())
	}
	return tuning, db.eachShortcut(func(table, _ string, _ catalog.Statistics, s *catalog.Statistic) {
		if catalog.SameName(table, name) && s.Panel != nil && s.Bytes() > 0 && s.Collected.After(began) {
			tuning.Changes = append(tuning.Changes, Change{Sample: publicSample(s.Panel.Family), Action: "build"})
		}
	})
}

// workload checks some statements, and gives the queries among them that mention a table. One with no goal is taken to want the usual error.
func (db *DB) workload(ctx context.Context, name string, texts []string) (statements []exec.Statement, err error) {
	for n, text := range texts {
		q, err := db.queryOn(ctx, name, text)
		if failure, failed := errors.AsType[*fault.Error](fault.Of(err, fault.Query)); failed {
			return nil, public(fault.New(failure.Code, "statement %d of the workload: %s", n+1, failure.Message), CodeQuery)
		}
		if q == nil {
			continue
		}
		if !q.Clauses.Approximate() && !q.Clauses.Exact {
			q.Clauses.Errors = []syntax.ErrorClause{{Tolerance: syntax.Tolerance{Relative: usualError}}}
		}
		q.Clauses.Confidence = cmp.Or(q.Clauses.Confidence, defaultConfidence)
		statements = append(statements, exec.Statement{Query: q, Risk: risk.Of(q.Clauses.Confidence)})
	}
	return statements, nil
}

// queryOn reads a statement, with its views written out. It is nil unless that is a query which mentions a table.
func (db *DB) queryOn(ctx context.Context, name, text string) (*syntax.Query, error) {
	statement, err := syntax.Read(text)
	written, isQuery := statement.(*syntax.Query)
	if err != nil || !isQuery {
		return nil, err
	}
	session := db.Session()
	scope, err := session.scope()
	if err != nil {
		return nil, err
	}
	spelled, err := session.spell(ctx, written, text, scope)
	if err != nil {
		return nil, err
	}
	err = db.executor.Check(ctx, spelled.Query)
	if spelled.Mentions(name) {
		return spelled.Query, err
	} else if failure, refused := errors.AsType[*duck.Error](err); refused && failure.Kind == "Parser" {
		return nil, err
	}
	return nil, nil
}

// prepareFor collects what a workload's queries need, or without one, what logged queries lacked.
func (db *DB) prepareFor(ctx context.Context, name string, workload []exec.Statement, progress upkeep.Progress) (err error) {
	if workload == nil {
		return db.executor.CollectLogged(ctx, name, progress.Tell)
	}
	for i, statement := range workload {
		progress.Tell("preparing for the workload", float64(i)/float64(len(workload)))
		_, failure := db.executor.Prepare(ctx, statement)
		err = cmp.Or(err, failure)
	}
	return err
}

// tuneMeekly is Tune for a DB to do by itself. It gives way to any writer, and leaves a table with new files to its refresh.
func (db *DB) tuneMeekly(ctx context.Context, name string) error {
	now, err := db.tables.Now(ctx, name, true)
	if err != nil || now.Snapshot == nil || !now.Home.Embedded() || len(now.Fresh) > 0 || len(now.Known) < len(now.Table.Files) {
		return err
	}
	_, err = db.keeper.Tune(ctx, name, upkeep.TuneOptions{Churn: math.Inf(1), Meek: true, Report: func(upkeep.Tuning) {}})
	return err
}

func (t *Tuning) report(choice upkeep.Tuning) {
	proposal := choice.Proposal
	t.Before, t.After, t.Allowed = proposal.Before, proposal.After, choice.Allowed
	for _, template := range choice.Templates {
		if template.Asked {
			t.Queries++
		}
	}
	record := func(action string, f *catalog.Family) {
		change := Change{publicSample(f), action, proposal.Saving[f]}
		change.Bytes = proposal.Bytes[f]
		t.Changes = append(t.Changes, change)
	}
	for _, f := range choice.Had {
		if slices.Contains(proposal.Families, f) {
			record("keep", f)
		} else {
			record("drop", f)
		}
	}
	for _, f := range proposal.Families {
		if len(f.Segments) == 0 {
			record("build", f)
		}
	}
}
