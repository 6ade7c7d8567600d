package cells

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// An aggregate that no partial gives is run on copies of each cell, one for each of its rows. Two kinds need fewer:
//
//   - A histogram needs only the rows of each value, which a window adds up.
//   - A quantile whose rank lies well within the rows of one value is that of a single copy of the value.

// copyName numbers the copies of a cell.
const copyName = "ballpark:copy"

// A tally is the rows of each value of a key, within a group, that pass a filter.
type tally struct {
	value, filter *syntax.Expr
	// share is the rank of a quantile. It is nil for a histogram.
	share *syntax.Expr
}

// tallyName names the column for the i-th tally: a value's rows for a histogram, and a cell's copies for a quantile.
func tallyName(i int) string { return fmt.Sprint("ballpark:tally", i) }

// sharesOf gives the ranks of an exact quantile or of a list of them, if they are plain numbers. Otherwise it is nil.
func sharesOf(function *syntax.Expr) (shares []*syntax.Expr, list bool) {
	switch {
	case function.Has(syntax.Distinct) || len(function.Args) == 0 || function.Args[0].Constant():
	case function.Name == "median" && len(function.Args) == 1:
		shares = []*syntax.Expr{syntax.New(syntax.Number, "0.5")}
	case slices.Contains([]string{"quantile", "quantile_cont", "quantile_disc"}, function.Name) && len(function.Args) == 2:
		shares = function.Args[1:]
		if list = shares[0].Op == syntax.Call && shares[0].Name == "list_value"; list {
			shares = shares[0].Args
		}
	}
	irregular := func(share *syntax.Expr) bool {
		x, err := strconv.ParseFloat(share.Name, 64)
		return share.Op != syntax.Number || err != nil || x < 0
	}
	if len(shares) == 0 || slices.ContainsFunc(shares, irregular) {
		return nil, false
	}
	return shares, list
}

func isHistogram(function *syntax.Expr) bool {
	return function.Name == "histogram" && len(function.Args) == 1 && !function.Has(syntax.Distinct) && !function.Args[0].Constant()
}

// noteCopies decides how many copies of each cell an aggregate with no formula needs.
func (g *Grouping) noteCopies(aggregate *syntax.Expr) {
	function, _ := aggregate.Unfiltered()
	shares, _ := sharesOf(function)
	switch plain := g.Block.Sets == nil; {
	case function.Has(syntax.Distinct) || slices.Contains([]string{"approx_count_distinct", "bit_and", "bit_or"}, function.Name):
	case plain && isHistogram(function):
	case plain && shares != nil:
		g.repeats = true
	default:
		g.repeats, g.allCopies = true, true
	}
}

// tallied restates a histogram or a quantile of a key, which may have a filter. It is nil for any other aggregate.
func (g *Grouping) tallied(function, filter *syntax.Expr, t duck.Type) *syntax.Expr {
	shares, list := sharesOf(function)
	if g.Block.Sets != nil || shares == nil && !isHistogram(function) {
		return nil
	}
	value := function.Args[0]
	conditions := where(filter.Conjuncts(), value.Present())
	add := func(share *syntax.Expr) *syntax.Expr {
		g.tallies = append(g.tallies, tally{value, syntax.All(conditions...), share})
		return syntax.Col(tallyName(len(g.tallies) - 1))
	}
	if shares == nil {
		entries := filtered(call("list", syntax.New(syntax.Distinct, "", pack(named("k", value), named("v", add(nil))))), syntax.All(conditions...))
		return cast(call("map_from_entries", call("list_sort", entries)), t)
	}
	quantiles := make([]*syntax.Expr, len(shares))
	for i, share := range shares {
		args := []*syntax.Expr{value, share}[:len(function.Args)]
		own := syntax.New(syntax.Compare, "<", syntax.Col(copyName), add(share))
		quantiles[i] = filtered(call(function.Name, args...), syntax.All(where(conditions, own)...))
	}
	if list {
		return cast(syntax.When(call("list_value", quantiles...), quantiles[0].Present()), t)
	}
	return quantiles[0]
}

// Repeats reports whether Rows may have each cell once for each of its rows.
func (g *Grouping) Repeats() bool { return g.repeats }

// Columns are those of Rows.
func (g *Grouping) Columns() []string {
	names := g.Pass.Names()
	for i := range g.tallies {
		names = append(names, tallyName(i))
	}
	if g.repeats {
		names = append(names, copyName)
	}
	return names
}

// Rows is the query for what the block reads. Where it repeats the cells, it fails if that would take about as long as the exact query.
func (g *Grouping) Rows(cells Relation) string {
	count, from := duck.Name(PartialName(0)), cells.SQL
	var items, copies []string
	for _, name := range g.Pass.Names() {
		items = append(items, duck.Name(name))
	}
	for i, t := range g.tallies {
		name := duck.Name(tallyName(i))
		items = append(items, name)
		switch {
		case t.share == nil:
			from = fmt.Sprintf("(SELECT *, %s AS %s FROM %s)", g.rowsOver(t, ", "+t.value.String()), name, from)
		case cells.Sparse || g.allCopies:
			from, copies = fmt.Sprintf("(SELECT *, %s AS %s FROM %s)", count, name, from), append(copies, name)
		default:
			from, copies = g.thinned(t, name, from), append(copies, name)
		}
	}
	if g.allCopies {
		copies = []string{count}
	}
	if g.repeats {
		const repeated = "unnest(range(CASE WHEN sum(%[1]s) OVER () <= %[2]d THEN %[1]s ELSE error('too many rows to repeat') END))"
		most := max(g.Pass.Table.Files.Rows()/16, 1<<16)
		items = append(items, fmt.Sprintf(repeated, "greatest(1, "+strings.Join(copies, ", ")+")", most))
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + from
}

// window is SQL for a cell's group, and whatever follows that.
func (g *Grouping) window(rest string) string {
	return "(PARTITION BY " + syntax.Join(append([]*syntax.Expr{syntax.True}, g.Block.GroupBy...), ", ") + rest + ")"
}

func (g *Grouping) rowsOver(t tally, rest string) string {
	return fmt.Sprintf("sum(CASE WHEN %s THEN %s ELSE 0 END) OVER %s", t.filter, duck.Name(PartialName(0)), g.window(rest))
}

// thinned adds a column to some cells, with the copies that a quantile needs of each. The margin of two
// ranks allows for any way of rounding one.
func (g *Grouping) thinned(t tally, name, cells string) string {
	through, same, all := g.rowsOver(t, " ORDER BY "+t.value.String()), g.rowsOver(t, ", "+t.value.String()), g.rowsOver(t, "")
	rank := fmt.Sprintf("(%s - 1)::DOUBLE * %s", all, t.share)
	holds := fmt.Sprintf("greatest(%s - 2, 0) >= %s - %s AND least(%[1]s + 3, %[4]s) <= %[2]s", rank, through, same, all)
	copies := fmt.Sprintf("CASE WHEN bool_or(%s) OVER %s THEN %[1]s::BIGINT ELSE %[3]s END", name, g.window(""), duck.Name(PartialName(0)))
	return fmt.Sprintf("(SELECT * REPLACE (%s AS %s) FROM (SELECT *, %s AS %[2]s FROM %[4]s))", copies, name, holds, cells)
}
