package refine

import (
	"context"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
)

// longLook is the rows of a look that a watcher would notice waiting for.
const longLook = 1 << 18

// publish hands the estimate to whoever watches, if there is one to give.
func (r *run) publish() {
	if r.judged && r.options.Interim != nil && !r.unproven() {
		r.options.Interim(r.estimate())
	}
}

// preview reads the start of a long look in growing strides, and publishes each.
// It neither stops the run nor changes its moves, so watching does not change an
// answer. Deadlines and rankings take short steps anyway.
func (r *run) preview(ctx context.Context, moves []move) error {
	if r.options.Interim == nil || r.timed() || r.frame.Plan.Rankings != nil {
		return nil
	}
	for stride := access.Level; r.rowsAdded(moves) > longLook; stride = 2 * access.Level {
		var shorter []move
		for _, m := range moves {
			if next := r.roundedUp([]move{{m.tranche, m.tranche.depth + stride}})[0]; next.to < m.to {
				shorter = append(shorter, next)
			}
		}
		if len(shorter) == 0 {
			break
		}
		if err := r.look(ctx, shorter); err != nil {
			return err
		}
		if err := r.judge(); err != nil {
			return err
		}
		r.publish()
	}
	return nil
}
