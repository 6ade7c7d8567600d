// Package refine is the loop of a sampled scan: look at some more rows, bound every aggregate, judge
// the bounds by the goal, and steer the next look.
//
// A run follows one access path. It starts from the pilot, the family's smallest sample. A tranche is
// groups that are read to the same depth: one stratum's, or under PRESERVE a single group. Each later
// look takes every open tranche to the depth at which a forecast says that it will settle, and the run
// stops as soon as no depth would do. Without a deadline every choice rests on the data alone, never on
// timing, so an answer repeats.
//
// The loop reads samples and nothing else. What it leaves open is for the executor.
package refine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/exec/estimator"
	"github.com/ballpark-sql/ballpark/internal/exec/goal"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
)

// Options are what a run needs besides its frame and its path.
type Options struct {
	// Borders are the pairs of a PRESERVE NEIGHBORS.
	Borders goal.Borders
	// Deadline is when reading must stop. It is zero for never.
	Deadline time.Time
	// Answered says that an earlier run has an estimate. Until there is one, the deadline does not stop a look.
	Answered bool
	// Interim, if set, receives the estimate after each look but the last.
	Interim func(*Estimate)
	Threads int
	// Cheaper, if set, says why an exact answer costs less than some effort, or is blank if none does.
	Cheaper func(effort float64) (why string)
}

// A Result is how a run ended.
type Result struct {
	// Estimate is set if the goal was met, or if time ran out or the context ended with something to show.
	Estimate *Estimate
	// Open is nil if the goal was met.
	Open *Open
}

// Run follows a path until its goal is met, or cannot be. An error may come with an estimate.
func Run(ctx context.Context, frame *access.Frame, path *access.Path, options Options) (Result, error) {
	r, err := newRun(ctx, frame, path, options)
	if err == nil {
		err = r.refine(ctx)
	}
	return r.result(ctx, err)
}

// result is that of a run which has stopped with some error, or an *Open, or neither.
func (r *run) result(ctx context.Context, err error) (Result, error) {
	if err == nil && r.unproven() {
		err = r.leftOpen(Unproven)
	}
	if err == nil {
		r.noteFamilies()
		r.frame.Request.Work.Groups += len(r.groups)
	}
	var result Result
	if r.judged && (err == nil || ctx.Err() != nil || r.timed()) && !r.unproven() {
		result.Estimate = r.estimate()
	}
	if open, stopped := errors.AsType[*Open](err); stopped {
		result.Open = open
		return result, nil
	}
	return result, err
}

// noteFamilies records how far the run read.
func (r *run) noteFamilies() {
	work := r.frame.Request.Work
	for _, arm := range r.path.Arms {
		for _, t := range r.tranches {
			if work.Families == nil {
				work.Families = map[string]catalog.Step{}
			}
			name := arm.Family.Stored.Name
			work.Families[name] = min(cmp.Or(work.Families[name], catalog.NoRows), arm.Family.Step(t.depth))
		}
	}
}

type run struct {
	frame   *access.Frame
	path    *access.Path
	options Options
	model   *estimator.Model
	goal    goal.Goal
	deepest access.Depth
	cursors []scan.Cursor // by arm
	// wholeTiers says that a look may as well go on to the end of its tier.
	wholeTiers bool

	groups   []*group // in the order of their keys
	byID     map[string]*group
	tranches []*tranche
	// byGroup says that each group of the base family is a tranche of its own.
	byGroup bool
	// anywhere is the support of a group of which nothing is known.
	anywhere *access.Support
	rankings []*ranking

	// rows parallels groups, and verdict refers to it. Both describe the last look, if judged.
	rows    []finish.Row
	verdict goal.Verdict
	judged  bool

	looks   int
	scouted bool
	// read is the rows that the looks should have held. Unlike those examined, it is the same for every scanner.
	read, passed float64
	pace         pace
	// finishedRows is about how many the finished groups have.
	finishedRows float64
	// insists says to read on for the pairs that can be ordered, although some cannot.
	insists bool
}

func newRun(ctx context.Context, frame *access.Frame, path *access.Path, options Options) (*run, error) {
	r := &run{frame: frame, path: path, options: options, deepest: path.Deepest(), goal: goalOf(frame)}
	return r, r.list(ctx)
}

func goalOf(f *access.Frame) goal.Goal {
	return goal.Goal{Steps: &f.Plan.Steps, IgnoreBelow: f.IgnoreBelow, Size: f.Size, ByRank: f.Plan.Sorting() != nil}
}

func (r *run) timed() bool { return !r.options.Deadline.IsZero() }

// targeted reports whether the query has a goal other than a deadline.
func (r *run) targeted() bool { return r.frame.Request.Clauses.Targeted() }

func (r *run) refine(ctx context.Context) error {
	if done, err := r.open(ctx); done || err != nil {
		return err
	}
	return r.readOn(ctx)
}

func (r *run) readOn(ctx context.Context) error {
	for {
		r.narrow()
		moves, err := r.steer()
		if open, _ := errors.AsType[*Open](err); open == nil || open.Cause != Late {
			r.publish() // if the run stops here, this is what shows during the exact query
		}
		if err != nil {
			return err
		}
		if err := r.preview(ctx, moves); err != nil {
			return err
		}
		if err := r.look(ctx, moves); err != nil {
			return err
		}
		if err := r.judge(); err != nil || r.met() && (r.targeted() || r.certain()) {
			return err
		}
	}
}

// open reads the pilot. The run is done if the census has the whole answer.
func (r *run) open(ctx context.Context) (done bool, err error) {
	onlyCounts := r.frame.OnlyCounts()
	if r.model.Listed && !slices.ContainsFunc(r.groups, func(g *group) bool { return g.Most > 0 && (!onlyCounts || !g.Sized()) }) {
		if err := r.judge(); err != nil || r.met() {
			return true, err
		}
		return true, r.leftOpen(Rounding)
	}
	for _, arm := range r.path.Arms {
		request := r.frame.ScanOf(arm.Family.Source, slices.Concat(arm.Filter, r.frame.Live()))
		r.wholeTiers = request.ReadsWholeTiers() && len(r.path.Arms) == 1
		r.cursors = append(r.cursors, r.frame.Request.Scanner.Open(request))
	}
	moves := make([]move, len(r.tranches))
	for i, t := range r.tranches {
		moves[i] = move{t, 0}
	}
	if err := r.look(ctx, moves); err != nil {
		return false, err
	}
	for m, values := range r.model.Typical(r.estimated()) {
		r.model.PilotMeans[m] = values.Mean
	}
	if r.targeted() || r.frame.Request.Dry {
		r.aim()
	}
	return false, nil
}

func (r *run) aim() {
	pools := make([]int, len(r.groups))
	for i, g := range r.groups {
		if !r.byGroup {
			pools[i] = g.tranche.number
		}
	}
	r.model.Aim(r.estimated(), pools)
}

// judge bounds the aggregates of the tranches that have moved, and asks the goals.
func (r *run) judge() error {
	start := time.Now()
	if r.frame.Plan.Rankings != nil && !r.model.Listed { // new groups may have appeared
		if err := r.startRankings(); err != nil {
			r.judged = false
			return err
		}
	}
	r.bound()
	if r.rankings != nil {
		r.observe()
	}
	r.verdict = r.goal.Judge(r.rows)
	r.judged = true
	r.pace.judging = time.Since(start)
	return nil
}

// bound brings the rows up to date with what has been read.
func (r *run) bound() {
	var stale []int
	for i, g := range r.groups {
		if g.tranche.moved || r.rows == nil {
			stale = append(stale, i)
		}
	}
	if r.rows == nil {
		r.rows = r.model.BlankRows(r.estimated())
	}
	r.model.InParallel(len(stale), func(b *estimator.Bounder, n int) {
		i := stale[n]
		b.Bound(&r.rows[i], &r.groups[i].Group)
		if r.groups[i].finished {
			r.groups[i].show(&r.rows[i], r.frame.Plan)
		}
		for k, ranked := range r.rankings {
			ranked.known[i].Witness = b.Witness(k, ranked.nats)
		}
	})
	for _, t := range r.tranches {
		t.moved = false
	}
}

// met reports whether the last look has reached every goal but the deadline.
func (r *run) met() bool {
	return r.verdict.Settled() && r.unseenIgnorable(r.depth()) && len(r.unranked()) == 0
}

// certain reports whether every aggregate of every group is known exactly.
func (r *run) certain() bool {
	return r.model.Listed && !slices.ContainsFunc(r.rows, func(row finish.Row) bool { return !row.Exists || !row.Certain() })
}

// unproven reports whether some group's min or max is not known, so that no answer may be shown.
func (r *run) unproven() bool {
	for n, a := range r.frame.Plan.Aggregates {
		for _, i := range r.verdict.Shown {
			if a.Extreme() && !r.rows[i].Aggregates[n].Bounds.Single() {
				return true
			}
		}
	}
	return false
}

// depth is that of the first tranche, which without a list is the only one.
func (r *run) depth() access.Depth { return r.tranches[0].depth }

// unseenIgnorable reports whether every group that is neither listed nor seen by
// a depth is one that the query lets go.
func (r *run) unseenIgnorable(d access.Depth) bool {
	return r.model.Listed || r.model.LargestUnseen(r.anywhere, d) < r.frame.IgnoreBelow
}
