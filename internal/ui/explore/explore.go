// Package explore makes linked charts of a table's columns, as queries that count rows.
//
// A facet is one column's chart: bars whose order is fixed when the column is surveyed. Picking
// some of a facet's bars filters every other facet. A tally is a facet's counts under those filters.
//
// The package keeps no state. Its caller holds the facets, and runs the queries.
package explore

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/ui/complete"
)

// Ask runs a query.
type Ask func(ctx context.Context, sql string, options ...ballpark.QueryOption) (*ballpark.Answer, error)

// A Facet is the bars of one column. The one with no Column has a single bar, for all the rows that pass.
type Facet struct {
	Column string `json:"column"`
	// Ranged says that its bars are bins, side by side. Otherwise each is one value.
	Ranged bool  `json:"ranged"`
	Bars   []Bar `json:"bars"`
	// About says what a bar is, and what has none.
	About string `json:"about"`
	// Key is SQL for the bar that a row is in. Where, if set, leaves out the rows that are in none.
	Key   string `json:"key"`
	Where string `json:"where"`
	// Subject is SQL for what the bins divide, and Slack is how far a key may be from a bin's At.
	Subject string  `json:"subject"`
	Slack   float64 `json:"slack"`

	// Picked lists the bars that filter the other facets. Bins are picked from the least of them to the greatest.
	Picked []int `json:"picked"`
	// Peak is the Peak of its last tally.
	Peak float64 `json:"peak"`
}

// A Bar is a value or a bin.
type Bar struct {
	Label string `json:"label"`
	// Literal is SQL for the value.
	Literal string `json:"literal,omitempty"`

	// At is the key of a bin: a number, or a time on the wall clock in seconds since 1970.
	At float64 `json:"at,omitempty"`
	// From and To are SQL for a bin's ends, the second of which it lacks. First and Last name them.
	// All are blank on a side that is open.
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
	First string `json:"first,omitempty"`
	Last  string `json:"last,omitempty"`
	// Tick, if set, labels the bin's start on the axis.
	Tick string `json:"tick,omitempty"`
}

// A Board is a table or a view, and its facets.
type Board struct {
	Table string `json:"table"`
	// Sampled says that its counts can be estimated.
	Sampled bool    `json:"sampled"`
	Facets  []Facet `json:"facets"`
}

// Check fails for a board that picks a bar which it lacks.
func (b Board) Check() error {
	for _, f := range b.Facets {
		if slices.ContainsFunc(f.Picked, func(i int) bool { return i < 0 || i >= len(f.Bars) }) {
			return fmt.Errorf("the chart of %s has no such bar", f.Column)
		}
	}
	return nil
}

// condition is SQL for the rows in the picked bars, or blank if none is.
func (f Facet) condition() string {
	if len(f.Picked) == 0 {
		return ""
	}
	if name := f.Subject; f.Ranged {
		switch from, to := f.Bars[slices.Min(f.Picked)].From, f.Bars[slices.Max(f.Picked)].To; {
		case from != "" && to != "":
			return fmt.Sprintf("%s >= %s AND %[1]s < %[3]s", name, from, to)
		case from != "":
			return name + " >= " + from
		case to != "":
			return name + " < " + to
		default:
			return name + " IS NOT NULL"
		}
	}
	var literals []string
	for _, i := range f.Picked {
		literals = append(literals, f.Bars[i].Literal)
	}
	return among(complete.Name(f.Column), literals)
}

// among is SQL for a column's having one of some values, which may include NULL.
func among(name string, literals []string) string {
	values := slices.DeleteFunc(slices.Clone(literals), func(literal string) bool { return literal == null })
	in := name + " IN (" + strings.Join(values, ", ") + ")"
	switch {
	case len(values) == 0:
		return name + " IS NULL"
	case len(values) < len(literals):
		return "(" + in + " OR " + name + " IS NULL)"
	default:
		return in
	}
}

// from is the FROM and the WHERE of a facet, which its own picks do not filter.
func (b Board) from(i int) string {
	var conditions []string
	for j, f := range b.Facets {
		if j == i {
			conditions = append(conditions, f.Where)
		} else {
			conditions = append(conditions, f.condition())
		}
	}
	sql := "\nFROM " + complete.Name(b.Table)
	if conditions = slices.DeleteFunc(conditions, func(c string) bool { return c == "" }); len(conditions) > 0 {
		sql += "\nWHERE " + strings.Join(conditions, "\n  AND ")
	}
	return sql
}

// counting is the query of a facet, with no clause.
func (b Board) counting(i int) string {
	f, name := b.Facets[i], complete.Name(b.Facets[i].Column)
	if f.Column == "" {
		return "SELECT count(*) AS rows" + b.from(i)
	}
	key, tail := f.Key, "\nORDER BY 2 DESC"
	if key != name {
		key += " AS " + name
	}
	if f.Ranged {
		tail = "\nORDER BY 1"
	}
	return "SELECT " + key + ", count(*) AS rows" + b.from(i) + "\nGROUP BY 1" + tail
}

// The lengths of a glance. Brief ones follow a brush, so those of all the facets must fit in a blink.
const (
	Brief = 8 * time.Millisecond
	Long  = 100 * time.Millisecond
)

// A chart is sharp within an error, as a share of its greatest count, or once a time is up.
const (
	sharpError = 0.01
	sharpTime  = "\nWITHIN 3 SECONDS"
)

// sharp is the query that a facet's chart ends as, apart from its time limit.
func (b Board) sharp(i int) string {
	f, sharply := b.Facets[i], "\nERROR WITHIN "+syntax.Percent(sharpError)+" OF MAX"
	switch {
	case !b.Sampled:
		return b.counting(i)
	case (f.Ranged || f.Where != "") && f.Peak > 0:
		// Only the exact query can show that a bar is empty, and one that is too low to see may as well be.
		unseen := math.Pow10(int(math.Floor(math.Log10(min(1, f.Peak) / 200))))
		return b.counting(i) + sharply + "\nIGNORE GROUPS BELOW " + syntax.Percent(unseen)
	default:
		return b.counting(i) + sharply
	}
}

// Glance gives a facet's best tally within a time. It is nil if there is none to be had so soon.
func (b Board) Glance(ctx context.Context, ask Ask, i int, limit time.Duration) (*Tally, error) {
	clause := "\nWITHIN " + syntax.Duration(limit)
	if !b.Sampled {
		clause = "\nEXACT"
	}
	answer, err := ask(ctx, b.counting(i)+clause)
	if late(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	tally := b.tally(i, answer, false)
	tally.Done = tally.Blur <= sharpError
	return tally, nil
}

// Sharpen shows a facet's tally as it grows more exact. The last has Done set.
func (b Board) Sharpen(ctx context.Context, ask Ask, i int, show func(*Tally)) error {
	interim := ballpark.OnInterim(func(answer *ballpark.Answer) { show(b.tally(i, answer, false)) })
	answer, err := inTime(ctx, ask, b.sharp(i), sharpTime, interim)
	if err == nil {
		show(b.tally(i, answer, true))
	}
	return err
}

// inTime runs a query under a time limit, and if only the exact query can answer, waits for that.
func inTime(ctx context.Context, ask Ask, sql, limit string, options ...ballpark.QueryOption) (*ballpark.Answer, error) {
	answer, err := ask(ctx, sql+limit, options...)
	if late(err) {
		return ask(ctx, sql+" WITHIN 24 HOURS", options...) // in place of any setting
	}
	return answer, err
}
