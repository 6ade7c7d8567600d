package exec

import (
	"cmp"
	"context"

	"github.com/ballpark-sql/ballpark/internal/sql/plan"
)

// mayMix reports whether to finish only the open groups exactly, which takes the cache.
// Where the whole exact answer is as cheap, that is better.
func (x *execution) mayMix(ctx context.Context) bool {
	if x.rehearsal || !x.tables[0].Home.Embedded() {
		return false
	}
	passes, supplies := x.atHand(ctx)
	for i, s := range supplies {
		if !x.quick(s, passes[i]) {
			return true
		}
	}
	return false
}

// finisher is a refine.Finisher. It reads cells, and never the files.
func (x *execution) finisher(ctx context.Context, s *plan.Scan, keys [][]any) (rows [][]any, ok bool) {
	remainder, err := x.plan.Remainder(s, keys)
	if err != nil {
		return nil, false
	}
	supplies := x.supplies(ctx, remainder, bothRungs)
	if supplies == nil {
		return nil, false
	}
	ctx, cancel := until(ctx, x.deadline())
	defer cancel()
	relations, release, err := x.gather(ctx, remainder, supplies)
	defer release()
	if err == nil {
		rows, err = x.executor.Engine.Rows(ctx, remainder.Exact(relations, nil).SQL)
	}
	if err = cmp.Or(err, x.unaltered(supplies)); err != nil {
		x.tracef("cells failed: %v", err)
		return nil, false
	}
	x.tracef("cells: %s, for %d open groups", rungsOf(supplies), len(keys))
	x.finishedBy = rungsOf(supplies)
	return rows, true
}
