package refine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/finish"
	"github.com/ballpark-sql/ballpark/internal/goal"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/syntax"
)

// A run is the state of one route. Its classes are those of its arms, end to end.
type run struct {
	*job
	route
	goal    goal.Goal
	cursors []scan.Cursor // by arm
	// wholeTiers says that a look may as well go on to the end of its tier.
	wholeTiers bool
	// designs is indexed by depth, and goes two past deepest.
	designs []design
	deepest depth

	ledger
	rankings []*ranking
	groups   []*group // in the order of their keys
	byID     map[string]*group
	blocks   []*block
	// byGroup says that each group of the base family is a block of its own.
	byGroup  bool
	supports map[string]*support
	// pilotMeans has the average of each measure over the whole pilot.
	pilotMeans []float64

	// rows parallels groups, and verdict refers to it. Both describe the last
	// look, if judged.
	rows    []finish.Row
	verdict goal.Verdict
	judged  bool

	looks   int
	scouted bool
	// read is the rows that the looks should have held. Unlike those examined, it is the same for every scanner.
	read, passed float64
	pace         pace
}

func (j *job) newRun(ctx context.Context, route route) (*run, error) {
	r := &run{job: j, route: route, goal: goal.Goal{Steps: &j.Plan.Steps, IgnoreBelow: j.ignoreBelow, Size: j.size}, supports: map[string]*support{}}
	for _, arm := range r.arms {
		r.deepest = max(r.deepest, arm.family.deepest())
	}
	if r.designs = r.arms[0].family.designs; len(r.arms) > 1 {
		r.designs = make([]design, r.deepest+3)
		for d := range r.designs {
			for _, arm := range r.arms {
				r.designs[d] = append(r.designs[d], arm.family.designs[min(depth(d), arm.family.deepest())]...)
			}
		}
	}
	r.goal.ByRank = j.Plan.Sorting() != nil
	return r, r.list(ctx)
}

func (r *run) refine(ctx context.Context) error {
	if done, err := r.open(ctx); done || err != nil {
		return err
	}
	for {
		moves, err := r.steer()
		if !errors.Is(err, errOutOfTime) { // after giving up, this is what shows during the exact query
			r.publish()
		}
		if err == nil {
			err = r.preview(ctx, moves)
		}
		if err != nil {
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

var errRounding = syntax.Unsupported("only DuckDB can tell how its arithmetic on the exact counts rounds or overflows")

// open reads the pilot. The run is done if a census has the whole answer.
func (r *run) open(ctx context.Context) (done bool, err error) {
	onlyCounts := r.onlyCounts()
	if r.listed && !slices.ContainsFunc(r.groups, func(g *group) bool { return g.most > 0 && (!onlyCounts || !g.sized()) }) {
		r.pilotMeans = make([]float64, len(r.measures))
		if err := r.judge(); err != nil || r.met() {
			return true, err
		}
		return true, errRounding
	}
	for _, arm := range r.arms {
		request := r.request(arm.family.source, slices.Concat(arm.filter, r.live))
		r.wholeTiers = request.ReadsWholeTiers() && len(r.arms) == 1
		r.cursors = append(r.cursors, r.Scanner.Open(request))
	}
	moves := make([]move, len(r.blocks))
	for i, b := range r.blocks {
		moves[i] = move{b, 0}
	}
	if err := r.look(ctx, moves); err != nil {
		return false, err
	}
	for _, values := range r.typical() {
		r.pilotMeans = append(r.pilotMeans, values.Mean)
	}
	r.aim()
	return false, nil
}

// A move takes a block deeper.
type move struct {
	block *block
	to    depth
}

// look reads on. Until the job has some answer it ignores the deadline.
func (r *run) look(ctx context.Context, moves []move) error {
	scanCtx, cancel := ctx, func() {}
	if r.timed() && (r.judged || r.best != nil) {
		scanCtx, cancel = context.WithDeadline(ctx, r.Deadline.Add(-2*r.pace.judging))
	}
	defer cancel()

	start, before := time.Now(), r.read
	var results [][]*scan.Result // by arm
	for i := range r.arms {
		results = append(results, nil)
		for _, look := range r.looksAt(i, moves) {
			result, err := r.cursors[i].Scan(scanCtx, look)
			if err != nil && scanCtx.Err() != nil && ctx.Err() == nil {
				return errOutOfTime
			} else if err != nil {
				return err
			}
			results[i], r.passed, r.RowsRead = append(results[i], result), r.passed+passed(result), r.RowsRead+result.Rows
		}
	}
	r.read += r.rowsAdded(moves, r.deepest+1)
	r.pace.perRow = float64(time.Since(start)) / max(1, r.read-before)

	from, firstClass := sampledRows, 0
	if r.looks == 0 {
		from = pilotRows
	}
	for _, m := range moves {
		m.block.depth, m.block.moved = m.to, true
	}
	r.looks, r.Looks = r.looks+1, r.Looks+1
	for i, arm := range r.arms {
		for _, result := range results[i] {
			if err := r.absorb(result, from, firstClass); err != nil {
				r.judged = false
				return err
			}
		}
		firstClass += arm.family.source.Classes()
	}
	if r.uniform() && r.listed && from == sampledRows {
		return r.uniformLook(ctx, moves)
	}
	return nil
}

// looksAt is what an arm reads for some moves. Blocks that are single groups
// all move to one depth, and take a look for each depth that they come from.
func (r *run) looksAt(arm int, moves []move) (looks []scan.Look) {
	f := r.arms[arm].family
	for _, m := range moves {
		span := scan.Span{From: f.step(m.block.depth), To: f.step(m.to)}
		i := slices.IndexFunc(looks, func(look scan.Look) bool { return !r.byGroup || look.Span == span })
		if i < 0 {
			i, looks = len(looks), append(looks, scan.Look{Span: span})
		}
		look := &looks[i]
		look.From, look.To = max(look.From, span.From), min(look.To, span.To)
		for _, id := range m.block.strata[arm] {
			look.Strata = append(look.Strata, scan.Stratum{ID: id, Span: span})
		}
		if r.byGroup {
			look.Groups = append(look.Groups, m.block.group)
		}
	}
	if len(looks) == 1 && len(moves) == len(r.blocks) {
		looks[0].Groups = nil
	}
	return looks
}

// judge bounds the aggregates of the blocks that have moved, and asks the goals.
func (r *run) judge() error {
	start := time.Now()
	if r.Plan.Rankings != nil && !r.listed { // new groups may have appeared
		if err := r.startRankings(); err != nil {
			r.judged = false
			return err
		}
	}
	if r.bound(); r.rankings != nil {
		r.observe()
	}
	r.verdict, r.judged = r.goal.Judge(r.rows), true
	r.pace.judging = time.Since(start)
	return nil
}

// met reports whether the last look has reached every goal but the deadline.
func (r *run) met() bool {
	return r.verdict.Settled() && r.unseenIgnorable(r.depth()) && len(r.unranked()) == 0
}

// certain reports whether every aggregate of every group is known exactly.
func (r *run) certain() bool {
	return r.listed && !slices.ContainsFunc(r.rows, func(row finish.Row) bool {
		return !row.Exists || !row.Certain()
	})
}
