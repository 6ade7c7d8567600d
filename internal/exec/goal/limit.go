package goal

import (
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A ranking is groups and the terms that order them.
type ranking struct {
	terms []finish.Term
	rows  []finish.Row
}

// sort orders groups, given in the order of their keys, by their estimates. Past the first so many, it may not.
func (r ranking) sort(groups []int, first int) {
	natural := true
	for i, term := range r.terms {
		natural = natural && term.Formula == nil && term.Key == i && !term.Descending && !term.NullsFirst
	}
	if natural {
		return
	}
	width := len(r.terms)
	values := make([]any, len(r.rows)*width)
	for _, i := range groups {
		for t, term := range r.terms {
			values[i*width+t] = term.Value(&r.rows[i])
		}
	}
	compare := func(a, b int) int {
		for t, term := range r.terms {
			if order := term.Compare(values[a*width+t], values[b*width+t]); order != 0 {
				return order
			}
		}
		return a - b
	}
	const few = 1000
	if first == 0 || first > min(few, len(groups)) {
		first = len(groups)
	}
	best := groups[:first]
	slices.SortFunc(best, compare)
	for i := first; i < len(groups); i++ {
		if group := groups[i]; compare(group, best[first-1]) < 0 {
			place, _ := slices.BinarySearchFunc(best, group, compare)
			groups[i] = best[first-1]
			copy(best[place+1:], best[place:])
			best[place] = group
		}
	}
}

// straddlers checks a cut between groups that sort before it, in order, and
// groups after it. It names those on either side that are not yet shown to be on
// their side, give or take the tolerance.
//
// The terms decide in turn. One passes on to the next just the groups that it is known to tie
// with the last one before the cut.
func (r ranking) straddlers(before, after []int) (open []int) {
	for _, term := range r.terms {
		if len(before) == 0 || len(after) == 0 {
			return open
		}
		last := term.Value(&r.rows[before[len(before)-1]])
		side := func(i int) int { return term.Compare(term.Value(&r.rows[i]), last) }
		tied := func(i int) bool {
			return side(i) == 0 && (term.Formula == nil || term.Formula(&r.rows[i]).Bounds.Single())
		}
		tiedBefore, otherBefore := partition(before, tied)
		tiedAfter, otherAfter := partition(after, tied)
		if term.Formula == nil {
			early, _ := partition(otherAfter, func(i int) bool { return side(i) < 0 })
			open = append(open, early...)
		} else {
			open = slices.Concat(open, r.overlapping(term, before, otherAfter), r.overlapping(term, otherBefore, tiedAfter))
		}
		before, after = tiedBefore, tiedAfter
	}
	if len(before) == 0 {
		return open
	}
	return append(open, after...)
}

func partition(groups []int, test func(int) bool) (passed, failed []int) {
	for _, i := range groups {
		if test(i) {
			passed = append(passed, i)
		} else {
			failed = append(failed, i)
		}
	}
	return passed, failed
}

// overlapping names the groups on either side whose bounds on a term do not show each
// of those before to precede each of those after, give or take the tolerance.
func (r ranking) overlapping(term finish.Term, before, after []int) (open []int) {
	if len(before) == 0 {
		return nil
	}
	uncertain := func(i int) bool { return !r.rows[i].Certain() }
	tolerance := term.Slack.In(&r.rows[before[0]])
	if !slices.ContainsFunc(before, uncertain) && !slices.ContainsFunc(after, uncertain) {
		tolerance = syntax.Tolerance{}
	}
	// Ends that only touch may be a tie, which a later term would decide.
	precedes := func(latest, earliest float64) bool {
		slack := tolerance.At(interval.Of(earliest, latest).Smallest())
		return latest < earliest || tolerance != (syntax.Tolerance{}) && (latest == earliest || latest-earliest <= slack)
	}
	latest, earliest := math.Inf(-1), math.Inf(1)
	for _, i := range before {
		latest = max(latest, term.Place(&r.rows[i]).Hi)
	}
	for _, i := range after {
		if place := term.Place(&r.rows[i]).Lo; !precedes(latest, place) {
			open = append(open, i)
			earliest = min(earliest, place)
		}
	}
	if open == nil {
		return nil
	}
	for _, i := range before {
		if !precedes(term.Place(&r.rows[i]).Hi, earliest) {
			open = append(open, i)
		}
	}
	return open
}
