package refine

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/finish"
	"github.com/ballpark-sql/ballpark/internal/goal"
	"github.com/ballpark-sql/ballpark/internal/order"
	"github.com/ballpark-sql/ballpark/internal/plan"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// maxPairs is the most pairs whose order is estimated.
const maxPairs = 4 << 20

var errManyPairs = syntax.Unsupported("it asks for the order of too many pairs of groups")

var methods = map[string]order.Method{"": order.Default, "IFOCUS": order.IFocus, "IREFINE": order.IRefine, "ROUNDROBIN": order.RoundRobin}

// A ranking is the state of one PRESERVE goal.
type ranking struct {
	*plan.Ranking
	tracker *order.Tracker
	// top is how many rows from the start of the order are asked for, or 0 for all.
	top int
	// nats is the evidence that a pair needs.
	nats  float64
	known []order.Group // parallels the run's groups
}

// startRankings fixes the pairs, from the groups known so far.
func (r *run) startRankings() error {
	r.rankings = nil
	for _, planned := range r.Plan.Rankings {
		ranked := &ranking{Ranking: planned, known: make([]order.Group, len(r.groups))}
		if steps := r.Plan.Steps; ranked.Sorts && steps.Limit != finish.NoLimit {
			ranked.top = max(1, steps.Offset+steps.Limit)
		}
		if err := r.track(ranked); err != nil {
			return err
		}
		r.rankings = append(r.rankings, ranked)
	}
	return nil
}

func (r *run) track(ranked *ranking) error {
	spec := order.Spec{
		Groups: len(r.groups), Top: ranked.top, Descending: ranked.Descending, Method: methods[ranked.Method], Mistakes: ranked.Mistakes,
		Absolute: ranked.Resolution.Absolute, Relative: ranked.Resolution.Relative, Risk: r.orderRisk / float64(len(r.Plan.Rankings)),
	}
	keys := make([][]any, len(r.groups))
	for i, g := range r.groups {
		keys[i] = g.key
	}
	switch ranked.Kind {
	case syntax.Trend:
		spec.Pairs = goal.Consecutive(keys, ranked.Axis, ranked.Series)
	case syntax.Neighbors:
		spec.Pairs = r.Borders.Pairs(keys, ranked.Axis, ranked.Series)
	default:
		spec.AllPairs = true
	}
	pairs := len(spec.Pairs)
	if n := len(keys); spec.AllPairs {
		if pairs = n * (n - 1) / 2; pairs > maxPairs && (spec.Top == 0 || spec.Top*n > maxPairs) {
			return errManyPairs
		}
	}
	ranked.tracker, ranked.nats = order.New(spec), math.Log(2*float64(max(1, pairs))/spec.Risk)
	return nil
}

// witness weighs claims about the n-th ranked value of the group in focus. Its
// stakes aim at the resolution, going by the pilot.
func (b *bounder) witness(n int) stats.Witness {
	ranked := b.rankings[n]
	if ranked.Aggregate < 0 || !b.listed || b.most == 0 || b.uniform() || b.rankAims == nil {
		return stats.Witness{}
	}
	a, stakes := b.Plan.Aggregates[ranked.Aggregate], b.grids[ranked.Aggregate].Aimed(ranked.nats/2, b.rankAims[n])
	var w stats.Witness
	switch {
	case a.Func == plan.Avg:
		b.gather(a.Measure + 1)
		w = b.evidence.MeanWitness(stakes)
	case b.sized() && b.seen < b.most:
		first, others, _ := b.gatherSampled(a.Measure+1, true)
		w = b.evidence.MeanWitness(stakes).Affine(others, first.Sum())
	default:
		b.gather(a.Measure + 1)
		w = b.evidence.SumWitness(stakes)
	}
	return w.Affine(ranked.Scale, ranked.Shift)
}

// observe tells the trackers of the last look, and gives the rows their ranks.
func (r *run) observe() {
	for i := range r.rows {
		row := &r.rows[i]
		row.Dropped, row.Ranked = row.Dropped || r.goal.Dropped(row), nil
		for _, ranked := range r.rankings {
			e, known := ranked.Formula(row), &ranked.known[i]
			known.Estimate, known.Bounds, known.Look = e.Value.Lo, e.Bounds.OrNull(!row.Exists), int(r.groups[i].block.depth)
			if known.Excluded = row.Dropped; e.Value.Empty() {
				known.Estimate = math.NaN()
			}
		}
	}
	for _, ranked := range r.rankings {
		ranked.tracker.Observe(ranked.known)
		for i, value := range ranked.tracker.Values() {
			r.rows[i].Ranked = append(r.rows[i].Ranked, value)
		}
		if ranked.Sorts {
			// Values that are known to be equal share a rank, so that the rest of ORDER BY decides.
			previous := -1
			for rank, i := range ranked.tracker.Ranking() {
				r.rows[i].Rank = rank
				if bounds := ranked.known[i].Bounds; previous >= 0 && bounds.Single() && bounds == ranked.known[previous].Bounds {
					r.rows[i].Rank = r.rows[previous].Rank
				}
				previous = i
			}
		}
	}
}

// unranked lists the groups whose order is open. One may be listed twice.
func (r *run) unranked() (open []int) {
	for _, ranked := range r.rankings {
		open = append(open, ranked.tracker.Open()...)
	}
	return open
}

// rankMoves takes the groups whose order is open to one shared look, and says
// whether any look might settle them. It takes over the moves that their blocks have already.
func (r *run) rankMoves(moves []move) (_ []move, hopeful bool) {
	open := r.everyGroup()
	to, need := level/2, depth(0)
	if r.judged {
		if open = r.unranked(); len(open) == 0 {
			return moves, true
		}
		steps := func(growth float64) depth {
			return depth(math.Round(catalog.StepsPerLevel * min(math.Log2(growth), 100)))
		}
		to = r.deepest
		for _, ranked := range r.rankings {
			if len(ranked.tracker.Open()) > 0 {
				to, need = min(to, steps(ranked.tracker.Growth())), max(need, steps(ranked.tracker.LeastGrowth()))
			}
		}
	}
	blocks, deepest := r.blocksOf(open), depth(0)
	pack := make(map[*block]bool, len(blocks))
	for _, b := range blocks {
		pack[b], deepest = true, max(deepest, b.depth)
	}
	hopeful = deepest+need <= r.deepest+level/2 || r.read < r.cheap()
	// A look costs about as much as lookRows more rows would, so small samples double.
	const lookRows = 1 << 16
	for to += deepest; to < min(r.deepest, deepest+level) && r.rowsOf(blocks, to+1)-r.rowsOf(blocks, deepest) < lookRows; {
		to++
	}
	moves = slices.DeleteFunc(moves, func(m move) bool {
		if pack[m.block] {
			to = max(to, m.to)
		}
		return pack[m.block]
	})
	stuck := true
	for _, b := range blocks {
		moves, stuck = append(moves, move{b, to}), stuck && b.depth == r.deepest
	}
	return moves, hopeful && !stuck
}
