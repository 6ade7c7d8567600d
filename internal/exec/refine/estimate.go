package refine

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// An Estimate is the answer as of some look.
type Estimate struct {
	Rows   [][]any
	Bounds [][]*interval.Interval // nil for a value that is exact
	// Sample names the families read. It is blank if a census sufficed.
	Sample string
	// Exact says that nothing in the answer rests on chance.
	Exact bool
	// Met says that every value shown is within its tolerance, and every cut certain.
	Met bool
	// Missing is the most rows that a group left out may have, or 0 if none is.
	Missing float64
	// Ignored says that IGNORE GROUPS permits every omission that Missing bounds.
	Ignored bool
	// Unsure counts the groups that HAVING or LIMIT may have wrongly kept or dropped.
	Unsure int

	// Ties lists the pairs of rows whose order a PRESERVE goal does not promise.
	// A second number past the last row stands for a group that LIMIT leaves out.
	Ties [][2]int
	// Settled says, for each row, that every goal is done with it.
	Settled []bool

	worst float64 // relative error
}

// Better reports whether the estimate has more rows than another, or as many and no greater error. Any is better than nil.
func (e *Estimate) Better(other *Estimate) bool {
	return other == nil || cmp.Or(cmp.Compare(len(other.Rows), len(e.Rows)), cmp.Compare(e.worst, other.worst)) <= 0
}

// Render makes an estimate of some rows, which is Exact if none of them shows bounds.
func Render(steps *finish.Steps, rows []finish.Row, shown []int) *Estimate {
	e := &Estimate{Rows: make([][]any, len(shown)), Bounds: make([][]*interval.Interval, len(shown)), Exact: true}
	for n, i := range shown {
		e.Rows[n], e.Bounds[n] = steps.Render(&rows[i])
		e.Exact = e.Exact && !slices.ContainsFunc(e.Bounds[n], func(bounds *interval.Interval) bool { return bounds != nil })
	}
	return e
}

func (r *run) estimate() *Estimate {
	e := Render(&r.frame.Plan.Steps, r.rows, r.verdict.Shown)
	e.Met = r.met()
	if r.looks > 0 {
		e.Sample = r.path.Name()
	}
	open := make([]bool, len(r.groups))
	for _, i := range r.verdict.Open() {
		open[i] = true
	}
	for _, i := range r.verdict.Shown {
		for _, aggregate := range r.rows[i].Aggregates {
			e.worst = max(e.worst, finish.RelativeError(aggregate))
		}
		unranked := slices.ContainsFunc(r.rankings, func(ranked *ranking) bool { return !ranked.tracker.Settled(i) })
		e.Settled = append(e.Settled, r.targeted() && !open[i] && !unranked)
	}
	r.noteMissing(e)
	r.noteTies(e)
	e.Exact = e.Exact && e.Missing == 0 && r.certain()
	return e
}

// noteMissing bounds the groups that an estimate leaves out, and counts those near a cut.
func (r *run) noteMissing(e *Estimate) {
	e.Ignored = r.unseenIgnorable(r.depth())
	if !r.model.Listed {
		e.Missing = r.model.LargestUnseen(r.anywhere, r.depth())
	}
	for _, i := range r.verdict.Ignored {
		e.Missing = max(e.Missing, math.Floor(r.rows[i].Aggregates[r.frame.Size].Bounds.Hi))
	}
	for _, i := range sorted(r.verdict.Unplaced) {
		if r.rows[i].Exists {
			e.Unsure++
			continue
		}
		e.Ignored = false
		if g := r.groups[i]; g.Most > e.Missing {
			e.Missing = max(e.Missing, min(g.Most, r.model.LargestUnseen(g.Support, g.Depth)))
		}
	}
}

func (r *run) noteTies(e *Estimate) {
	for _, ranked := range r.rankings {
		e.Ties = append(e.Ties, ranked.tracker.Ties(r.verdict.Shown)...)
		if ranked.top == 0 {
			continue
		}
		tied := len(ranked.tracker.TiedAtCut())
		if tied > 0 && len(e.Rows) > 0 {
			e.Ties = append(e.Ties, [2]int{len(e.Rows) - 1, len(e.Rows)})
		}
		if !ranked.tracker.CutSettled() {
			e.Unsure = max(e.Unsure, tied, 1)
		}
	}
}
