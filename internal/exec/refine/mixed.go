package refine

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/exec/access"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/plan"
)

const (
	// A run finishes at most maxFinished groups, with one row in finishedShare, in maxFinishes turns.
	// Past that the whole exact answer costs little more.
	maxFinished   = 512
	finishedShare = 8
	maxFinishes   = 3
)

// A Finisher gives the exact rows of some groups of a scan, and perhaps of others: the keys, and
// then each aggregate. A group that the filter empties has none. ok is false if it cannot.
type Finisher func(ctx context.Context, s *plan.Scan, keys [][]any) (rows [][]any, ok bool)

// Finish takes up the run that left this open. It has the groups that no sample would settle
// finished exactly, and reads on for the others, which keep their estimates.
func (o *Open) Finish(ctx context.Context, finisher Finisher) (Result, error) {
	r, err := o.run, error(o)
	if !o.finishable() {
		return Result{Open: o}, nil
	}
	if len(r.unranked()) > 0 { // until then, the ties cannot be told from the other open pairs
		r.insists = true
		err = r.readOn(ctx)
	}
	for range maxFinishes {
		if _, open := errors.AsType[*Open](err); !open {
			break
		}
		if groups := r.setAside(ctx); groups == nil || !r.finish(ctx, finisher, groups) {
			return Result{Open: o}, ctx.Err()
		}
		err = r.resume(ctx)
	}
	return r.result(ctx, err)
}

// HopelessRows is about how many Finish would begin by setting aside. It is infinite if that cannot help.
func (o *Open) HopelessRows() (rows float64) {
	if !o.finishable() {
		return math.Inf(1)
	}
	for _, i := range o.run.hopeless() {
		rows += o.run.groups[i].ListedRows
	}
	return rows
}

func (o *Open) finishable() bool {
	return o.run != nil && o.Groups != nil && o.Cause != Rounding && o.run.finishable()
}

// finishable is false, among other cases, where all the groups together have so few rows that the whole answer costs the same.
func (r *run) finishable() bool {
	rows := 0.0
	for _, g := range r.groups {
		rows += g.ListedRows
	}
	return r.judged && r.model.Listed && len(r.frame.Plan.Keys) > 0 && !r.frame.Joins.FansOut() && !r.frame.Glimpsed() &&
		(r.tooLarge(rows) || r.frame.Uniform())
}

func (r *run) resume(ctx context.Context) error {
	if err := r.judge(); err != nil || r.met() {
		return err
	}
	return r.readOn(ctx)
}

// setAside gives the groups to finish, or nil if they are too many or too large. It first reads on as if they
// had no rows, so that one pass serves any others that prove hopeless, and none is taken in vain. A ranking cannot do so.
func (r *run) setAside(ctx context.Context) (aside []int) {
	defer func(interim func(*Estimate)) { r.options.Interim = interim }(r.options.Interim)
	r.options.Interim = nil // it would lack those groups
	for range maxFinishes {
		groups := r.hopeless()
		for _, i := range groups {
			r.finishedRows += r.groups[i].ListedRows
		}
		aside = append(aside, groups...)
		if len(groups) == 0 || len(aside) > maxFinished || r.tooLarge(r.finishedRows) {
			return nil
		}
		if r.rankings != nil {
			return aside
		}
		for _, i := range groups {
			r.groups[i].finished = true
			r.groups[i].show(&r.rows[i], r.frame.Plan)
		}
		err := r.resume(ctx)
		if err == nil {
			return aside
		}
		if open, _ := errors.AsType[*Open](err); open == nil || open.Groups == nil {
			return nil
		}
	}
	return nil
}

// hopeless lists the open groups that would take most of the samples, or more.
func (r *run) hopeless() []int {
	open := r.openGroups()
	outlook := r.newForecast(open, 0)
	outlook.failingAt(r.tranches, max(r.deepest-access.Level, 0))
	// A large group is often unranked only for being paired with a rare one.
	unranked := slices.DeleteFunc(r.unranked(), func(i int) bool { return r.tooLarge(r.groups[i].ListedRows) })
	groups := sorted(append(outlook.verdict.Open(), unranked...))
	if len(groups) == 0 { // the forecast is at fault
		groups = open
	}
	return slices.DeleteFunc(groups, func(i int) bool { return r.groups[i].finished })
}

// tooLarge reports whether groups of so many rows are not worth finishing apart. The paper's methods draw on from the whole
// table, so for them none is: past the base sample, a draw from a group touches nearly every tile that its rows are in.
func (r *run) tooLarge(rows float64) bool {
	return finishedShare*rows > r.frame.Table.Rows() && !r.frame.Uniform()
}

// finish makes some groups exact, and reports whether it could.
func (r *run) finish(ctx context.Context, finisher Finisher, groups []int) bool {
	var keys [][]any
	for _, i := range groups {
		keys = append(keys, r.groups[i].Key)
	}
	rows, ok := finisher(ctx, r.frame.Request.Plan, keys)
	width, found := len(r.frame.Plan.Keys), map[*group][]any{}
	for _, row := range rows {
		g := r.byID[duck.Identity(row[:width])]
		found[g] = row[width:]
		ok = ok && g != nil && r.plain(found[g])
	}
	if !ok || slices.ContainsFunc(groups, func(i int) bool { return r.groups[i].Exists() && found[r.groups[i]] == nil }) {
		return false
	}
	for _, i := range groups {
		g := r.groups[i]
		r.rows[i].Dropped = r.rows[i].Dropped && !g.finished // for being set aside
		g.finished, g.values = true, found[g]
		g.show(&r.rows[i], r.frame.Plan)
	}
	return true
}

// plain reports whether a group's aggregates are all such as an estimate can hold.
func (r *run) plain(values []any) bool {
	for n, value := range values {
		x, numeric := duck.ToFloat(value)
		if math.IsNaN(x) && numeric || math.IsInf(x, 0) || !numeric && r.frame.Plan.Aggregates[n].Func == plan.Ratio {
			return false
		}
	}
	return true
}

// show fills in the row of a finished group.
func (g *group) show(row *finish.Row, p *plan.Scan) {
	row.Exists, row.Dropped = g.values != nil, row.Dropped || g.values == nil
	for n, value := range g.values {
		row.Aggregates[n] = finish.Exactly(value)
		row.Aggregates[n].Sampled = p.Aggregates[n].Sketched
	}
}
