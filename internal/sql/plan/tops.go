package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// mostRanked is the most groups of a partition that a top may show.
const mostRanked = 1000

// A cut keeps only the groups with a large measure: so many of each partition, or else those that reach a floor.
type cut struct {
	measure   *syntax.Expr
	partition []*syntax.Expr
	count     int
	floor     *syntax.Expr
	// nullsFirst says that it ranks a NULL measure above all others.
	nullsFirst bool
}

// cutsOf lists a block's own.
func cutsOf(b *block.Block) (cuts []cut) {
	if !b.Grouped() && len(b.From) != 1 {
		return nil
	}
	conditions := b.Having
	if !b.Grouped() {
		conditions = b.Where
	}
	for _, condition := range conditions {
		if measure, op, floor, ok := condition.AgainstConstant(); ok && op[0] == '>' {
			cuts = append(cuts, cut{measure: measure, floor: floor})
		}
	}
	if b.Distinct || !b.Grouped() && len(b.Where) > 0 { // what follows sees only some of the groups
		return cuts
	}
	for _, condition := range b.Qualify {
		if c, ok := rankCut(condition); ok && c.keepsRanks(b) {
			cuts = append(cuts, c)
		}
	}
	limit, limited := wholeNumber(b.Limit)
	offset, _ := wholeNumber(b.Offset)
	if limited && (b.Offset == nil || offset > 0) && len(b.Qualify) == 0 && len(b.OrderBy) > 0 {
		first := b.OrderBy[0]
		c := cut{measure: first.Expr, count: offset + limit + 1, nullsFirst: first.NullsFirst} // PRESERVE looks one row further
		if first.Descending && c.keepsRanks(b) {
			cuts = append(cuts, c)
		}
	}
	return cuts
}

func wholeNumber(e *syntax.Expr) (n int, ok bool) {
	if e == nil || e.Op != syntax.Number {
		return 0, false
	}
	n, err := strconv.Atoi(e.Name)
	return n, err == nil && n > 0 && n <= mostRanked
}

// ranks reads a window function that ranks the largest of some measure first, as a cut that has no count yet.
func ranks(e *syntax.Expr) (_ cut, ok bool) {
	if e.Op != syntax.Window || !slices.Contains([]string{"row_number", "rank", "dense_rank"}, e.Name) || len(e.Args[2].Args) == 0 {
		return cut{}, false
	}
	first := e.Args[2].Args[0]
	c := cut{measure: first.Args[0], partition: e.Args[1].Args}
	c.nullsFirst = first.Name == syntax.Order{Descending: true, NullsFirst: true}.Direction()
	return c, c.nullsFirst || first.Name == syntax.Order{Descending: true}.Direction()
}

// keepsRanks reports whether no window function of a block's depends on the rows that the cut drops.
func (c cut) keepsRanks(b *block.Block) bool {
	return block.Parts(b.Results(), func(e *syntax.Expr) bool {
		window, ok := ranks(e)
		lacked := func(key *syntax.Expr) bool { return !slices.ContainsFunc(window.partition, key.Equal) }
		alike := ok && window.measure.Equal(c.measure) && window.nullsFirst == c.nullsFirst
		return e.Op == syntax.Window && (!alike || slices.ContainsFunc(c.partition, lacked))
	}) == nil
}

// rankCut reads a condition such as row_number() OVER (PARTITION BY k ORDER BY n DESC) <= 3.
func rankCut(condition *syntax.Expr) (c cut, ok bool) {
	window, op, last, ok := condition.AgainstConstant()
	count, whole := wholeNumber(last)
	if !ok || !whole || op != "<" && op != "<=" && op != "=" || window.Name == "dense_rank" {
		return cut{}, false
	}
	c, ok = ranks(window)
	c.count = count
	return c, ok
}

// cutsUnder restates, for the only block under another, the cuts that apply to its rows: the outer block's own,
// and those of a WHERE on its ranks, which is given over its items.
func cutsUnder(outer *block.Block, above []*syntax.Expr) (cuts []cut, where []*syntax.Expr) {
	if len(outer.From) != 1 || outer.From[0].Only() == nil {
		return nil, nil
	}
	inner, items := outer.From[0].Only(), map[string]*syntax.Expr{}
	if inner.Distinct || inner.Cut() || len(inner.Qualify) > 0 {
		return nil, nil
	}
	for i, name := range outer.From[0].Names {
		items[name] = inner.Items[i]
	}
	seen := *outer
	if outer.Grouped() {
		seen = block.Block{From: outer.From, Where: outer.Where}
	} else {
		seen.Qualify = slices.Concat(outer.Qualify, above)
	}
	for _, c := range cutsOf(&seen) {
		if !inner.Windowed() {
			cuts = append(cuts, cut{c.measure.Renamed(items), renamed(c.partition, items), c.count, c.floor, c.nullsFirst})
		}
	}
	onRanks := slices.DeleteFunc(renamed(outer.Where, items), func(condition *syntax.Expr) bool {
		_, ok := rankCut(condition)
		return !ok
	})
	return cuts, onRanks
}

// topOf gives the first of some cuts for which a head can stand for a grouped block's groups.
func (p *planner) topOf(cuts []cut) (c cut, weight cells.Partial, ok bool) {
	b := p.block
	if b.Sets != nil || len(b.GroupBy) == 0 {
		return c, weight, false
	}
	for _, c := range cuts {
		unkeyed := func(e *syntax.Expr) bool { return e.Constant() || !slices.ContainsFunc(b.GroupBy, e.Equal) }
		if weight, ok := cells.Weight(c.measure, c.nullsFirst, p.typeOf); ok && !slices.ContainsFunc(c.partition, unkeyed) {
			return c, weight, true
		}
	}
	return c, weight, false
}

// newTop describes a cut of a grouping whose block has the cut's measure as its last item, which this takes away.
// It also gives the block that selects each group's partition and measure.
func newTop(g *cells.Grouping, c cut, weight cells.Partial) (*cells.Top, *block.Block) {
	pass, last := g.Pass, len(g.Block.Items)-1
	top := &cells.Top{Count: c.count, Floor: c.floor}
	top.Weighing = &cells.Pass{Table: pass.Table, Joins: pass.Joins, Columns: pass.Columns, Keys: pass.Keys[:g.Keys:g.Keys], Partials: []cells.Partial{weight}}
	measured := &block.Block{From: g.Block.From, Where: g.Block.Where, GroupBy: g.Block.GroupBy, Having: g.Block.Having}
	for _, e := range c.partition {
		place := g.Place(e)
		top.Partition = append(top.Partition, place)
		measured.Items = append(measured.Items, syntax.Col(cells.KeyName(place)))
	}
	measured.Items = append(measured.Items, g.Block.Items[last])
	g.Block.Items = g.Block.Items[:last]
	return top, measured
}

// RestWeight names the weight of a head's rest, in the SQL of Suffices.
const RestWeight = "rest"

// Suffices is the query for whether a head has every group that a part shows, given the cells within the head.
// more is SQL for how much heavier than its rests the other groups may be.
func (p *Part) Suffices(head *catalog.Head, within cells.Relation, more string) string {
	var rests [][]any
	var types []duck.Type
	names, alike := "", ""
	for i, place := range p.Top.Partition {
		types = append(types, p.Pass.Keys[place].Type)
		names, alike = names+fmt.Sprint("key", i, ", "), alike+fmt.Sprintf(" AND key%d IS NOT DISTINCT FROM value%[1]d", i)
	}
	for n, rest := range head.Rests {
		var row []any
		for _, text := range rest.Partition {
			if text == nil {
				row = append(row, nil)
			} else {
				row = append(row, *text)
			}
		}
		rests = append(rests, append(row, rest.Weight, int64(n)))
	}
	bounds := fmt.Sprintf("(SELECT *, value%d AS %s FROM (%s))", len(types), RestWeight, duck.Values(rests, append(slices.Clone(types), duck.Double, duck.BigInt)))
	heaviest := RestWeight + " + " + more
	if p.Top.Count == 0 {
		return fmt.Sprintf("SELECT bool_and(%s < %s::DOUBLE) FROM %s", heaviest, p.Top.Floor, bounds)
	}
	printer := block.Printer{StandIns: map[*block.Relation]string{p.measured.From[0]: p.grouping.Rows(within)}}
	return strings.Join([]string{
		fmt.Sprintf("SELECT count(*) = %d FROM (SELECT 1 FROM (%s) AS shown(%smeasure)", len(rests), printer.Block(p.measured), names),
		fmt.Sprintf("JOIN %s ON measure::DOUBLE > %s%s", bounds, heaviest, alike),
		fmt.Sprintf("GROUP BY value%d HAVING count(*) >= %d)", len(types)+1, p.Top.Count),
	}, " ")
}
