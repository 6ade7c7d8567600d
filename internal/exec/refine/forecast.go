package refine

import (
	"sync"

	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/estimator"
	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A forecast guesses what the goal would say at greater depths, by scaling what
// has been read. It only steers: nothing that an answer claims rests on it.
type forecast struct {
	run     *run
	open    []int             // the groups that it guesses at
	guesses []estimator.Guess // parallels open
	done    []bool            // by group: needs no more guesses
	// rows and verdict are those of the last guess. The groups that are not open keep their present bounds.
	rows    []finish.Row
	verdict goal.Verdict
}

// newForecast takes each open group to be larger than it looks, by so many
// standard errors, unless a census knows its size.
func (r *run) newForecast(open []int, hope float64) *forecast {
	groups := r.estimated()
	f := &forecast{run: r, open: open, guesses: make([]estimator.Guess, len(open)), done: make([]bool, len(groups))}
	f.rows = r.model.BlankRows(groups)
	for i, row := range r.rows {
		copy(f.rows[i].Aggregates, row.Aggregates)
		row.Aggregates = f.rows[i].Aggregates
		f.rows[i] = row
	}
	typical := sync.OnceValue(func() []stats.Moments { return r.model.Typical(groups) })
	r.model.InParallel(len(open), func(_ *estimator.Bounder, n int) { f.guesses[n] = r.model.Guess(groups[open[n]], hope, typical) })
	return f
}

// failing guesses, by their numbers, which tranches would be open with each at its trial depth. A
// tranche whose trial is Unread is left as last guessed.
func (f *forecast) failing() []bool {
	r := f.run
	r.model.InParallel(len(f.open), func(b *estimator.Bounder, n int) {
		i := f.open[n]
		if g := r.groups[i]; g.tranche.trial != access.Unread && !f.done[i] && !g.finished {
			b.Forecast(&f.rows[i], &g.Group, g.tranche.trial, f.guesses[n])
		}
	})
	f.verdict = r.goal.Judge(f.rows)
	failing := make([]bool, len(r.tranches))
	for _, i := range f.verdict.Open() {
		failing[r.groups[i].tranche.number] = true
	}
	if trial := r.tranches[0].trial; trial != access.Unread && !r.unseenIgnorable(trial) {
		failing[0] = true
	}
	return failing
}

// failingAt is failing with some tranches at one depth.
func (f *forecast) failingAt(tranches []*tranche, d access.Depth) []bool {
	for _, t := range tranches {
		t.trial = d
	}
	return f.failing()
}

// needs finds for each tranche the least depth past a failing one that
// should settle it. The move is to Unread if none should. All are bisected at once.
func (f *forecast) needs(tranches []*tranche, from func(*tranche) access.Depth) []move {
	deepest := f.run.deepest
	moves, failed := make([]move, len(tranches)), make([]access.Depth, len(tranches))
	hopeless := f.failingAt(tranches, deepest)
	for i, t := range tranches {
		moves[i], failed[i] = move{t, deepest}, from(t)
		if hopeless[t.number] || failed[i] >= deepest {
			moves[i].to = access.Unread
		}
	}
	// With many groups the guesses cost more than the rows that a finer choice would save.
	grain := min(3, access.Depth(1+len(f.open)/500))
	for {
		searching := false
		for i, t := range tranches {
			t.trial = access.Unread
			if moves[i].to-failed[i] > grain {
				t.trial = (moves[i].to + failed[i]) / 2
				searching = true
			}
		}
		if !searching {
			return moves
		}
		failing := f.failing()
		f.markDone(failing)
		for i, t := range tranches {
			if t.trial != access.Unread && failing[t.number] {
				failed[i] = t.trial
			} else if t.trial != access.Unread {
				moves[i].to = t.trial
			}
		}
	}
}

// markDone spares guesses. A tranche that fails is tried only deeper from now on, where the groups
// that passed still will.
func (f *forecast) markDone(failing []bool) {
	for _, i := range f.open {
		t := f.run.groups[i].tranche
		f.done[i] = f.done[i] || failing[t.number] && t.trial != access.Unread
	}
	for _, i := range f.verdict.Open() {
		f.done[i] = false
	}
}
