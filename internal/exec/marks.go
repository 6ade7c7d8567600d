package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/turns"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/store/summary"
)

// A rehearsal leaves a mark in the store, which says how the samples did for its shape. This file
// decides from that mark whether cells come before the samples.

// shape is the same for statements that differ only in the literals of their filters, and in their time limits.
func (x *execution) shape() string { return x.statement.Query.Outline() + x.promise() }

// kin is the same for those that differ in any literals. The samples that serve one mostly serve all, while a summary does not.
func (x *execution) kin() string { return x.statement.Query.Skeleton() + x.promise() }

func (x *execution) promise() string {
	return fmt.Sprint(x.clauses.Promise(), x.clauses.Confidence, x.clauses.IgnoreBelow)
}

// findMark gives the statement's, or nil. If it has both kinds, that is the unsettled one.
func (x *execution) findMark(ctx context.Context) (mark *catalog.Statistic) {
	library := x.samples[0].Library()
	all, _ := library.All(ctx)
	if !slices.ContainsFunc(all, func(s *catalog.Statistic) bool { return s.Settled || s.Unsettled }) {
		return nil
	}
	for _, subject := range []string{summary.Settled(library, x.kin()).Subject, summary.Unsettled(library, x.shape(), false).Subject} {
		if i := slices.IndexFunc(all, func(s *catalog.Statistic) bool { return s.Subject == subject }); i >= 0 {
			mark = all[i]
		}
	}
	library.Use(x.statement.Began, func(s *catalog.Statistic) bool { return s == mark })
	return mark
}

// beforeSamples says which rungs to try first. Cells come before the samples where those have left such a query open
// before, or are not in memory and the cache is as quick, or where it has only a time limit, which they would use up.
func (x *execution) beforeSamples(ctx context.Context) reach {
	if !x.clauses.Targeted() {
		return quickRungs
	}
	switch mark := x.findMark(ctx); {
	case mark == nil && x.quickerThanCold(ctx):
		x.unrehearsed = true
		return bothRungs
	case mark == nil || mark.Settled:
		return noRungs
	case (mark.Hopeless || x.inline && x.coldCosts()) && x.clauses.TimeLimit == 0:
		return bothRungs
	default:
		return quickRungs
	}
}

// coldCosts reports whether reading the samples from disk costs about what a pass over the cache does. Counting distinct values costs that far more.
func (x *execution) coldCosts() bool {
	scans := x.plan.Root.Scans()
	return x.costs.Noticeable(scans[0].Table) && !slices.ContainsFunc(scans, func(s *plan.Scan) bool { return s.Distinct != "" || s.PerKey != nil })
}

// quickerThanCold reports whether the cache should answer a shape that has no mark. It should not where none will ever be stored,
// nor in a command, whose first touch of each mapped page doubles the time of a pass, nor on a busy server, where a
// pass takes the cores from others and the mark is long in coming.
func (x *execution) quickerThanCold(ctx context.Context) bool {
	e, s := x.executor, x.plan.Root.Scans()[0]
	if e.Columns == nil || e.Passive || x.inline || x.clauses.TimeLimit > 0 || turns.Delay(ctx) > 0 || !x.coldCosts() {
		return false
	}
	columns := s.Reads()
	if !x.costs.Brief(s.Table, len(columns)) {
		return false
	}
	program, err := e.Columns.Prepare(ctx, passOver(s.Table, columns))
	return err == nil && !program.Missing() && !e.collector.knows(x.subject(prepared))
}
