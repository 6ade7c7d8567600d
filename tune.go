package ballpark

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/exec"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/risk"
	"github.com/ballpark-sql/ballpark/internal/store/upkeep"
)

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
// It also caches the columns that those queries lacked, and for a Workload stores the summaries.
func (db *DB) Tune(ctx context.Context, name string, options TuneOptions) (*Tuning, error) {
	if err := checkBudget(options.Budget); err != nil {
		return nil, err
	}
	tuning, churn := &Tuning{}, *cmp.Or(options.Churn, new(math.Inf(1)))
	if !(churn >= 0) {
		return nil, errorf(CodeArgument, "the churn must not be negative")
	}
	result, err := db.keeper.Tune(ctx, name, upkeep.TuneOptions{
		Budget: options.Budget, Churn: churn, Workload: options.Workload, DryRun: options.DryRun,
		Progress: upkeep.Progress(options.Progress), Report: tuning.report,
	})
	if err != nil {
		return nil, public(err, CodeFile)
	}
	tuning.Notes = result.Notes
	if options.DryRun {
		return tuning, nil
	}
	// Summaries and cached columns only save time, so the tuning stands without them.
	if err := db.prepareFor(ctx, name, options); ctx.Err() != nil {
		return nil, public(ctx.Err(), CodeQuery)
	} else if err != nil {
		tuning.Notes = append(tuning.Notes, "some summaries or columns could not be stored: "+err.Error())
	}
	return tuning, nil
}

// prepareFor collects what a workload's queries need, or without one, caches the columns that logged queries lacked.
func (db *DB) prepareFor(ctx context.Context, name string, options TuneOptions) (err error) {
	if options.Workload == nil {
		return db.executor.CacheLogged(ctx, name, options.Progress)
	}
	for _, text := range options.Workload {
		statement, _ := syntax.Read(text)
		if q, isQuery := statement.(*syntax.Query); isQuery && q.Mentions(name) {
			q.Clauses.Confidence = cmp.Or(q.Clauses.Confidence, defaultConfidence)
			_, failure := db.executor.Prepare(ctx, exec.Statement{Query: q, Risk: risk.Of(q.Clauses.Confidence)})
			err = cmp.Or(err, failure)
		}
	}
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
