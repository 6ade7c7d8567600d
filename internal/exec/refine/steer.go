package refine

import (
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
)

const (
	// A forecast from fewer rows of a group than scarce is too rough to jump far on.
	scarce = 30
	// One row in cheapShare costs next to nothing beside an exact pass, so a run
	// reads that many before it believes that no sample will do.
	cheapShare = 512
	// LookRows is about how many rows take as long to scan in SQL as a look does with none.
	LookRows = 1 << 17
)

func (r *run) cheap() float64 { return r.frame.Table.Rows() / cheapShare }

// steer chooses the next look. If there is none, its error is the *Open that says why.
func (r *run) steer() ([]move, error) {
	if r.timed() && r.judged && time.Until(r.options.Deadline) < 3*r.pace.judging {
		return nil, late // before spending any time on a forecast
	}
	moves, hopeful := r.wanted()
	furthest := access.Depth(0)
	for _, m := range moves {
		furthest = max(furthest, m.to)
	}
	for i := range moves {
		if r.byGroup || r.wholeTiers { // the rows are read for one of them anyway
			moves[i].to = furthest
		}
		moves[i].to = min(moves[i].to, r.deepest)
	}
	moves = slices.DeleteFunc(moves, func(m move) bool { return m.to <= m.tranche.depth || m.tranche.frozen })
	switch {
	case len(moves) == 0 || !hopeful && (!r.timed() || !r.path.Last):
		return nil, r.leftOpen(r.cause())
	case r.timed():
		moves, err := r.inTime(moves)
		return r.roundedUp(moves), err
	default:
		moves = r.scouts(r.roundedUp(moves))
		return moves, r.spend(moves)
	}
}

// spend adds a look to the query's effort, unless an exact answer would then cost less.
func (r *run) spend(moves []move) error {
	work := r.frame.Request.Work
	work.Effort += r.rowsAdded(moves) + LookRows
	if r.options.Cheaper == nil {
		return nil
	}
	if why := r.options.Cheaper(work.Effort); why != "" {
		return &Open{Cause: Dearer, Why: why}
	}
	return nil
}

// wanted gives the moves that the goals ask for, and whether any moves might meet them.
func (r *run) wanted() (moves []move, hopeful bool) {
	open := r.everyGroup()
	if r.judged && r.targeted() {
		open = sorted(r.verdict.Open())
	}
	tranches, ranking := r.tranchesOf(open), r.frame.Plan.Rankings != nil
	moves, hopeful = make([]move, len(tranches)), true
	for i, t := range tranches {
		moves[i] = move{t, r.deepest}
	}
	switch {
	case ranking && r.model.Listed && (len(open) == 0 || len(r.frame.Request.Clauses.Errors) == 0 && !r.judged):
		moves = nil
	case r.timed() && !r.judged && !ranking: // the first look is one level, whatever the forecast
	case r.targeted() || r.judged && r.unproven():
		moves, hopeful = r.predict(open, tranches)
	}
	if ranking {
		moves, rankable := r.rankMoves(moves)
		return moves, hopeful && rankable
	}
	return moves, hopeful
}

// sorted lists some groups in order, each once.
func sorted(groups []int) []int { return slices.Compact(slices.Sorted(slices.Values(groups))) }

// roundedUp takes moves on to the end of their tier, where that costs nothing more. It does so
// for a tier with a copy on this machine too, so that copies change no answer.
func (r *run) roundedUp(moves []move) []move {
	for i, m := range moves {
		if f := r.path.Arms[0].Family; r.wholeTiers {
			moves[i].to = f.DepthOf(f.Stored.TierEnd(f.Step(m.to)))
		}
	}
	return moves
}

// scouts cuts a run's first large look down to a few tranches that need all of their
// sample. One that fails sinks the path, which spares reading the others.
func (r *run) scouts(moves []move) (scouts []move) {
	const large = 16 // times what is cheap
	if r.scouted || r.byGroup || r.wholeTiers || r.rowsAdded(moves) < large*r.cheap() {
		return moves
	}
	r.scouted = true
	for _, m := range moves {
		if m.to == r.deepest && r.rowsAdded(scouts) < r.cheap() {
			scouts = append(scouts, m)
		}
	}
	if scouts == nil {
		return moves
	}
	return scouts
}

// predict gives the moves to try next, and whether any moves might meet the goal.
func (r *run) predict(open []int, tranches []*tranche) (moves []move, hopeful bool) {
	const level = access.Level
	rough := make([]bool, len(r.tranches))
	for _, i := range open {
		if g := r.groups[i]; g.Seen < scarce && !g.Sized() {
			rough[g.tranche.number] = true
		}
	}
	moves = r.newForecast(open, 1).needs(tranches, func(t *tranche) access.Depth { return t.depth })
	cheap, sharing := r.cheap(), float64(len(tranches))
	if r.byGroup {
		sharing = 1
	}
	var doubtful []*tranche
	for i, m := range moves {
		switch t := m.tranche; {
		case m.to != access.Unread && rough[t.number]:
			moves[i].to = min(m.to+1, t.depth+4*level)
		case m.to != access.Unread:
			moves[i].to++ // one step more is cheaper than one look more
		case t.depth < r.deepest && (!r.judged || r.read+r.rowsAt(t, t.depth+level)-r.rowsAt(t, t.depth) < cheap):
			moves[i].to = t.depth + level
			for moves[i].to < t.depth+4*level && r.rowsAt(t, moves[i].to+1)*sharing < cheap {
				moves[i].to++
			}
		default:
			moves[i].to = t.depth + 2*level
			doubtful = append(doubtful, t)
		}
	}
	if len(doubtful) == 0 {
		return moves, true
	}

	// The forecast itself may be a little off, so allow it some steps that do not exist.
	failing := r.newForecast(open, 3).failingAt(tranches, r.deepest+access.Beyond)
	for _, i := range r.verdict.Loose {
		if t := r.groups[i].tranche; t.depth == r.deepest {
			failing[t.number] = true
		}
	}
	return moves, !slices.ContainsFunc(doubtful, func(t *tranche) bool { return failing[t.number] })
}

// A pace is how long the last look took.
type pace struct {
	perRow  float64 // nanoseconds
	judging time.Duration
}

// inTime shortens a look so that it should end well before the deadline. A look
// that is cut off is lost, so each takes only part of the time left.
func (r *run) inTime(moves []move) ([]move, error) {
	stride := access.Level
	if r.judged {
		affordable := 0.7 * float64(time.Until(r.options.Deadline)-3*r.pace.judging) / r.pace.perRow
		stride = 3 * access.Level
		for stride > 0 && r.rowsWithin(moves, stride) > affordable {
			stride--
		}
	}
	if stride == 0 {
		return nil, late
	}
	furthest := access.Depth(0)
	for _, m := range moves {
		furthest = max(furthest, m.tranche.depth)
	}
	for i, m := range moves {
		from := m.tranche.depth
		if r.byGroup { // groups that are being ranked must stay together
			from = furthest
		}
		moves[i].to = min(m.to, from+stride)
	}
	return moves, nil
}
