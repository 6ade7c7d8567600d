package refine

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
	"github.com/ballpark-sql/ballpark/internal/stats/order"
)

// maxPairs is the most pairs whose order is estimated.
const maxPairs = 4 << 20

var methods = map[string]order.Method{"": order.Default, "IFOCUS": order.IFocus, "IREFINE": order.IRefine, "ROUNDROBIN": order.RoundRobin}

// A ranking is the state of one PRESERVE goal.
type ranking struct {
	asked   *plan.Ranking
	tracker *order.Tracker
	// top is how many rows from the start of the order are asked for, or 0 for all.
	top int
	// nats is the evidence that a pair needs.
	nats  float64
	known []order.Group // parallels the run's groups
}

// startRankings fixes the pairs, from the groups known so far.
func (r *run) startRankings() error {
	keys := make([][]any, len(r.groups))
	for i, g := range r.groups {
		keys[i] = g.Key
	}
	r.rankings = nil
	for _, asked := range r.frame.Plan.Rankings {
		ranked, err := r.newRanking(asked, keys)
		if err != nil {
			return err
		}
		r.rankings = append(r.rankings, ranked)
	}
	return nil
}

func (r *run) newRanking(asked *plan.Ranking, keys [][]any) (*ranking, error) {
	n, share := len(keys), r.model.OrderRisk.Each(len(r.frame.Plan.Rankings))
	ranked := &ranking{asked: asked, known: make([]order.Group, n)}
	if steps := r.frame.Plan.Steps; asked.Sorts && steps.Limit != finish.NoLimit {
		ranked.top = max(1, steps.Offset+steps.Limit)
	}
	spec := order.Spec{
		Groups: n, Top: ranked.top, Descending: asked.Descending, Method: methods[asked.Method], Mistakes: asked.Mistakes,
		Absolute: asked.Resolution.Absolute, Relative: asked.Resolution.Relative, Risk: share.Chance(),
	}
	spec.Pairs, spec.AllPairs = r.options.Borders.Asked(asked.Kind, keys, asked.Axis, asked.Series)
	pairs := len(spec.Pairs)
	if spec.AllPairs {
		pairs = n * (n - 1) / 2
	}
	if spec.AllPairs && pairs > maxPairs && (spec.Top == 0 || spec.Top*n > maxPairs) {
		return nil, access.Refusef("it asks for the order of all pairs of %d groups, which are too many to estimate", n)
	}
	share.Spend(ranked)
	ranked.tracker = order.New(spec)
	ranked.nats = share.Each(2 * max(1, pairs)).Nats()
	return ranked, nil
}

// observe tells the trackers of the last look, and gives the rows their ranks.
func (r *run) observe() {
	for i := range r.rows {
		row := &r.rows[i]
		row.Dropped = row.Dropped || r.goal.Dropped(row)
		row.Ranked = nil
		for _, ranked := range r.rankings {
			e, known := ranked.asked.Formula(row), &ranked.known[i]
			known.Estimate, known.Bounds = e.Value.Lo, e.Bounds.OrNull(!row.Exists)
			known.Look, known.Excluded = int(r.groups[i].Depth), row.Dropped
			if e.Value.Empty() {
				known.Estimate = math.NaN()
			}
		}
	}
	for _, ranked := range r.rankings {
		ranked.tracker.Observe(ranked.known)
		for i, value := range ranked.tracker.Values() {
			r.rows[i].Ranked = append(r.rows[i].Ranked, value)
		}
		if ranked.asked.Sorts {
			ranked.rank(r.rows)
		}
	}
}

// rank numbers the rows in order. Values that are known to be equal share a rank, so that the rest of ORDER BY decides.
func (ranked *ranking) rank(rows []finish.Row) {
	previous := -1
	for rank, i := range ranked.tracker.Ranking() {
		rows[i].Rank = rank
		if bounds := ranked.known[i].Bounds; previous >= 0 && bounds.Single() && bounds == ranked.known[previous].Bounds {
			rows[i].Rank = rows[previous].Rank
		}
		previous = i
	}
}

// unranked lists the groups whose order is open. One may be listed twice.
func (r *run) unranked() (open []int) {
	for _, ranked := range r.rankings {
		open = append(open, ranked.tracker.Open()...)
	}
	return open
}

// growth gives the steps by which the open pairs should next be read, and the least that could settle them all.
func (r *run) growth() (next, least access.Depth) {
	steps := func(growth float64) access.Depth {
		return access.Depth(math.Round(catalog.StepsPerLevel * min(math.Log2(growth), 100)))
	}
	next = r.deepest
	for _, ranked := range r.rankings {
		if len(ranked.tracker.Open()) > 0 {
			next = min(next, steps(ranked.tracker.Growth()))
			least = max(least, steps(ranked.tracker.LeastGrowth()))
		}
	}
	return next, least
}

// rankMoves takes the groups whose order is open to one shared look, and says
// whether any look might settle them. It takes over the moves that their tranches have already.
func (r *run) rankMoves(moves []move) (_ []move, hopeful bool) {
	open, stride, need := r.everyGroup(), access.Level/2, access.Depth(0)
	if r.judged {
		open = r.unranked()
		if len(open) == 0 {
			return moves, true
		}
		stride, need = r.growth()
	}
	tranches, ranked, from := r.tranchesOf(open), make([]bool, len(r.tranches)), access.Depth(0)
	for _, t := range tranches {
		ranked[t.number] = true
		from = max(from, t.depth)
	}
	hopeful = from+need <= r.deepest+access.Level/2 || r.read < r.cheap() || r.insists

	// A look costs about as much as lookRows more rows would, so small samples double.
	const lookRows = 1 << 16
	to := from + stride
	for to < min(r.deepest, from+access.Level) && r.rowsOf(tranches, to+1)-r.rowsOf(tranches, from) < lookRows {
		to++
	}
	for _, m := range moves {
		if ranked[m.tranche.number] {
			to = max(to, m.to)
		}
	}
	moves = slices.DeleteFunc(moves, func(m move) bool { return ranked[m.tranche.number] })
	for _, t := range tranches {
		moves = append(moves, move{t, to})
	}
	return moves, hopeful && slices.ContainsFunc(tranches, func(t *tranche) bool { return t.depth < r.deepest })
}
