package exec

import (
	"context"
	"errors"
	"time"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/store/collect"
)

const noTime = "a run without a time limit would store"

// meet is the statistics node. It takes the pass for a need, or else tells the request to do without.
// Under a deadline, the pass gets at most half of the time left.
func (x *execution) meet(ctx context.Context, need *collect.Need, request *access.Request, deadline time.Time) error {
	if !request.Dry && x.spared(ctx) {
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
	collected, err := need.Collect(inTime)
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

// spared reports whether the statement should not wait for a statistic. On a cluster the exact query would cost
// as much. With an Inline executor nothing else would collect it, so only cells that are at hand spare the wait.
func (x *execution) spared(ctx context.Context) bool {
	if x.rehearsal || !x.tables[0].Home.Embedded() {
		return false
	}
	if !x.inline {
		return true
	}
	_, supplies := x.atHand(ctx)
	return supplies != nil
}
