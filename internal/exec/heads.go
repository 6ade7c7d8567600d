package exec

import (
	"context"
	"errors"
	"fmt"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/store/summary"
)

var errBeyondHead = errors.New("a group outside the head may belong in the answer")

// headsOf lists the heads that may serve a part, from the largest.
func (x *execution) headsOf(ctx context.Context, part *plan.Part) (heads []*catalog.Head) {
	// Fresh rows may bring a partition of which a head knows nothing.
	if part.Top == nil || x.headless || part.Top.Partition != nil && len(part.Pass.Table.Fresh) > 0 {
		return nil
	}
	samples, err := x.samplesOf(part.Pass.Table)
	if err != nil {
		return nil
	}
	for _, s := range summary.Heads(ctx, samples.Library(), part.Top) {
		samples.Library().Use(x.statement.Began, func(other *catalog.Statistic) bool { return other == s })
		heads = append(heads, s.Head)
	}
	return heads
}

// checkHead fails unless no group outside a supply's head can be shown, given the cells within it.
func (x *execution) checkHead(ctx context.Context, s supply, within cells.Relation) error {
	return x.suffices(ctx, s.part, s.head, within, "0")
}

// suffices is checkHead, for groups outside the head that may weigh some more, which is SQL.
func (x *execution) suffices(ctx context.Context, part *plan.Part, head *catalog.Head, within cells.Relation, more string) error {
	if top, table := part.Top, part.Pass.Table; len(table.Fresh) > 0 {
		fresh := top.Weights("(" + top.Weighing.SQL("("+table.Fresh.Query(table.Columns)+")") + ")")
		more += fmt.Sprintf(" + (SELECT coalesce(max(weight), 0) FROM (%s))", fresh)
	}
	rows, err := x.executor.Engine.Rows(ctx, part.Suffices(head, within, more))
	if err == nil && rows[0][0] != true {
		return errBeyondHead
	}
	return err
}

// collectHead stores the least head that serves a part with room to spare, and its summary. It reports whether one does.
func (x *execution) collectHead(ctx context.Context, part *plan.Part, samples *access.Table) (served bool, err error) {
	if part.Top.Partition != nil && len(part.Pass.Table.Fresh) > 0 {
		return false, nil
	}
	sizes := summary.HeadSizes(part.Top)
	for i, size := range sizes {
		stored, err := x.collect(ctx, summary.HeadNeed(samples.Library(), part.Top, size, x.knownCells))
		if err != nil || stored.Head.Keys == nil {
			return false, err
		}
		within := part.Pass.Within(stored.Head)
		spare := "0"
		last := i == len(sizes)-1 || part.Top.Count > 0 && summary.Flat(stored.Head)
		if !last && part.Top.Count > 0 { // other literals may leave the top lighter
			spare = plan.RestWeight + " / 2"
		}
		relation, release, err := x.anyCells(ctx, within)
		if err != nil {
			return false, err
		}
		err = x.suffices(ctx, part, stored.Head, cells.Relation{SQL: relation}, spare)
		release()
		if err == nil {
			x.executor.collector.forget(x.subject(beyondHeads))
			return true, x.summarise(ctx, within, samples)
		}
		if !errors.Is(err, errBeyondHead) {
			return false, err
		}
		if last {
			break
		}
	}
	x.executor.collector.learn(x.subject(beyondHeads))
	return false, nil
}
