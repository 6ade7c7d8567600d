package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/exec/refine"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
)

// mayMix reports whether to finish only the open groups exactly, which takes the cache.
// Where the whole exact answer is as cheap, that is better.
func (x *execution) mayMix(ctx context.Context) bool {
	if x.rehearsal && !x.mixing || !x.tables[0].Home.Embedded() {
		return false
	}
	return x.executor.collector.knows(x.subject(tooManyCells)) || slices.ContainsFunc(x.atHand(ctx), func(s supply) bool { return !x.quick(s) })
}

// mix takes up the path that leaves the fewest rows to finish. Its result is nil unless that meets the goal.
func (x *execution) mix(ctx context.Context, paths []*refine.Open) *refine.Result {
	best := slices.MinFunc(paths, func(a, b *refine.Open) int { return cmp.Compare(a.HopelessRows(), b.HopelessRows()) })
	mixed, err := best.Finish(ctx, x.finisher)
	if err != nil || mixed.Open != nil {
		return nil
	}
	x.tracef("mixed: met")
	return &mixed
}

// finisher is a refine.Finisher. It reads cells, and never the files.
func (x *execution) finisher(ctx context.Context, s *plan.Scan, keys [][]any) (rows [][]any, ok bool) {
	remainder, err := x.plan.Remainder(s, keys)
	if err != nil {
		return nil, false
	}
	x.finishing = true
	defer func() { x.finishing = false }()
	for _, part := range remainder.AllParts() {
		if x.rehearsal && x.executor.Columns != nil {
			_ = x.executor.fill(ctx, part.Pass) // without its columns, it is not finished
		}
	}
	ctx, cancel := until(ctx, x.deadline())
	defer cancel()
	rungs := x.withCells(ctx, remainder, func(sql string) (err error) {
		rows, err = x.executor.Engine.Rows(ctx, sql)
		return err
	})
	if rungs == "" {
		return nil, false
	}
	x.tracef("cells: %s, for %d open groups", rungs, len(keys))
	x.finishedBy = rungs
	return rows, true
}
