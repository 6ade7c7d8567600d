package refine

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
)

// Under a deadline, a query for the top of more than fewGroups reads on only for its leaders: spareLeaders for
// each row that it shows. The other groups keep the bounds that they have.
const spareLeaders, mostLeaders = 8, 2048

// narrow gives the leaders a tranche of their own, once the groups have become too many to follow.
func (r *run) narrow() {
	p, rest := r.frame.Plan, r.tranches[0]
	if !r.timed() || !r.judged || r.model.Listed || rest.frozen || len(r.groups) <= fewGroups || p.Steps.Limit == finish.NoLimit {
		return
	}
	steps, leading := p.Steps, r.goal
	steps.Offset, steps.Limit, steps.Having = 0, min(spareLeaders*(steps.Offset+steps.Limit), mostLeaders), nil
	leading.Steps = &steps
	leaders := r.addTranche("")
	leaders.depth, rest.frozen = rest.depth, true
	var keys [][]any
	for _, i := range leading.Judge(r.rows).Shown {
		g := r.groups[i]
		g.tranche, keys, leaders.members = leaders, append(keys, g.Key), append(leaders.members, duck.Identity(g.Key))
	}
	arm := r.path.Arms[0]
	r.cursors[0] = r.frame.Request.Scanner.Open(r.frame.ScanOf(arm.Family.Source, slices.Concat(arm.Filter, r.frame.Live(), p.Among(keys))))
}
