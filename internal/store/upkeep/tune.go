package upkeep

import (
	"cmp"
	"context"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/store/tune"
)

// TuneOptions steer Tune. The root package documents them.
type TuneOptions struct {
	Budget, Churn float64
	// Workload has the templates of some queries, in place of the log's.
	Workload []catalog.Template
	// Meek has it give way to any other writer, and change nothing but a choice of families that gains enough.
	Meek     bool
	DryRun   bool
	Progress Progress
	// Report hears the choice before any of it is built. It is not called for a table with no samples.
	Report func(Tuning)
}

// worthwhileGain is the share of the possible gain for which a meek tuning builds anything.
const worthwhileGain = 0.1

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
	ctx, giveWay := context.WithCancel(ctx)
	defer giveWay()
	progress := options.Progress
	if options.Meek {
		progress = func(stage string, _ float64) {
			if stage == waitingStage {
				giveWay()
			}
		}
	}
	return k.edit(ctx, request{name: name, progress: progress}, func(e *edit) error {
		b := e.builder
		if options.Meek {
			go e.writer.Yield(ctx, giveWay)
		}
		if b.Samples == nil {
			e.table.Budget = cmp.Or(options.Budget, e.table.Budget)
		}
		if err := e.catchUp(ctx); err != nil {
			return err
		} else if options.Meek && e.dirty { // its files are for a refresh to take in
			return errRollback
		}
		if b.Samples == nil {
			e.notef("%s has no samples to tune", e.table.Name)
			return errRollback
		}
		e.setBudget(cmp.Or(options.Budget, e.table.Budget))
		templates := tune.Weighed(e.table.Name, options.Workload)
		if len(templates) == 0 {
			templates = e.history()
		}
		proposal, err := tune.Choose(ctx, b, templates, options.Churn)
		if err != nil {
			return err
		}
		options.Report(Tuning{proposal, templates, b.Samples.Families[1:], b.Allowed()})
		if options.DryRun || options.Meek && proposal.After < proposal.Before+worthwhileGain {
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
	return append(templates, tune.Weighed(e.table.Name, e.writer.Store.Logged())...)
}
