package exec

import (
	"context"
	"errors"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

const noTime = "a run without a time limit would store"

// meet is the statistics node. It takes the pass for a need, or else tells the request to do without.
// Under a deadline, the pass gets at most half of the time left.
func (x *execution) meet(ctx context.Context, need *collect.Need, request *access.Request, deadline time.Time) error {
	if !request.Dry && x.spared(ctx, need, request.Plan) {
		x.deferred = append(x.deferred, need)
		request.Withhold(need, "is being collected between queries")
		return nil
	}
	if request.Dry && !need.Essential || request.Timed && time.Until(deadline) < 2*x.costs.Pass(request.Plan, need.Rows) {
		request.Withhold(need, noTime)
		return nil
	}
	if request.Timed {
		deadline = time.Now().Add(time.Until(deadline) / 2)
	}
	inTime, cancel := until(ctx, deadline)
	defer cancel()
	x.tracef("statistics: %s", need.Label)
	collected, err := x.collect(inTime, need)
	// Another query may evict it before this one reads it, and then this one does without.
	request.Withhold(need, "was evicted as soon as it was stored")

	unstorable, refused := errors.AsType[collect.Unstorable](err)
	switch {
	case refused:
		request.Withhold(need, unstorable.Error())
	case err != nil && inTime.Err() != nil && ctx.Err() == nil:
		request.Withhold(need, noTime)
	case err != nil:
		return err
	case collected.Census == nil || collected.Census.Rows > 0: // else a glance showed it to be futile
		x.work.RowsRead += need.Rows
		x.work.Collected = append(x.work.Collected, need.Label)
	}
	return nil
}

// collect takes the pass for a need.
func (x *execution) collect(ctx context.Context, need *collect.Need) (*catalog.Statistic, error) {
	need.Saves = x.statement.Took
	return need.Collect(ctx)
}

// spared reports whether the statement should not wait for a statistic. On a cluster the exact query would cost as much.
// With an Inline executor nothing else would collect it, so the statement does, unless that could add half to an exact pass
// which is noticeable, or cells can answer.
func (x *execution) spared(ctx context.Context, need *collect.Need, s *plan.Scan) bool {
	switch {
	case x.weighing:
		return need.Panel != nil
	case x.rehearsal || !x.tables[0].Home.Embedded():
		return false
	case !x.inline || need.Panel != nil || x.atHand(ctx) != nil:
		return true
	case !x.costs.Noticeable(s.Table) || x.clauses.TimeLimit > 0 || need.Rows < s.Table.Known.Rows():
		return false
	default:
		return x.ownPass(ctx) != nil || need.Width > 0 && 2*need.Width > len(s.Reads())
	}
}
