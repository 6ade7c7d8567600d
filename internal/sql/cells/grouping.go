package cells

import (
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// copyName numbers the copies of a cell that is repeated once for each of its rows.
const copyName = "ballpark:copy"

// A Grouping is a grouped block, parted into a pass and a block over the pass's cells.
type Grouping struct {
	Pass *Pass
	// Block has no relation yet. It reads the columns of Rows.
	Block *block.Block

	typeOf func(*syntax.Expr) duck.Type
	// merges says that a group may have several cells, and repeats that each stands once for each of its rows.
	merges, repeats bool
	// doubts says that any group may fail the query.
	doubts bool
	err    error
}

// Group fills in the keys and partials of a pass for a block, whose expressions are over the pass's columns.
func Group(b *block.Block, pass *Pass, typeOf func(*syntax.Expr) duck.Type) (*Grouping, error) {
	b = b.Copy()
	g := &Grouping{Pass: pass, Block: b, typeOf: typeOf}
	if !b.Grouped() { // it is a SELECT DISTINCT
		b.GroupBy, b.Distinct = slices.Clone(b.Items), false
	}
	if b.GroupBy != nil && !slices.ContainsFunc(b.GroupBy, func(key *syntax.Expr) bool { return !key.Constant() }) {
		return nil, syntax.Unsupported("it groups by constants alone")
	}
	pass.Filter, pass.Partials, b.Where = b.Where, []Partial{{Func: Count, Type: duck.BigInt}}, nil
	keys := slices.DeleteFunc(b.GroupBy, (*syntax.Expr).Constant)
	b.GroupBy = nil
	for _, key := range keys {
		b.GroupBy = append(b.GroupBy, g.key(key))
	}

	g.merges = b.Sets != nil || block.Parts(b.Results(), (*syntax.Expr).Groups) != nil
	for _, aggregate := range block.Parts(b.Results(), (*syntax.Expr).Aggregate) {
		if g.formula(aggregate) == nil {
			g.merges = true
			g.repeats = g.repeats || countsRepeats(aggregate)
		}
	}
	block.Rewrite(b.Results(), func(e *syntax.Expr) *syntax.Expr {
		switch {
		case e.Aggregate():
			return g.aggregate(e)
		case slices.ContainsFunc(keys, e.Equal):
			return g.key(e)
		case e.Op == syntax.Column:
			g.refuse("%s is neither grouped nor aggregated", e.Brief())
		}
		return nil
	})
	if !g.merges {
		b.Where, b.Having, b.GroupBy = b.Having, nil, nil
	}
	return g, g.err
}

func (g *Grouping) refuse(format string, args ...any) {
	if g.err == nil {
		g.err = syntax.Unsupportedf(format, args...)
	}
}

// key gives the column of the cells that has an expression's value.
func (g *Grouping) key(e *syntax.Expr) *syntax.Expr {
	t := g.typeOf(e)
	if !t.Native() {
		g.refuse("%s is of type %s", e.Brief(), t)
	}
	return syntax.Col(KeyName(g.Pass.addKey(Key{e, t})))
}

// partial gives the value of one for a whole group.
func (g *Grouping) partial(f Func, filter []*syntax.Expr, args ...*syntax.Expr) *syntax.Expr {
	p := Partial{Func: f, Args: args, Filter: filter}
	switch f {
	case Count:
		p.Type = duck.BigInt
	case Spread:
		p.Type = SpreadType
	case CoSpread:
		p.Type = CoSpreadType
	default:
		p.Type = g.typeOf(call(string(f), args...))
	}
	column := syntax.Col(PartialName(g.Pass.addPartial(p)))
	switch {
	case g.repeats:
		return p.merge(column, syntax.New(syntax.Compare, "=", syntax.Col(copyName), syntax.Zero))
	case g.merges:
		return p.merge(column, nil)
	default:
		return column
	}
}

// Repeats reports whether Rows has each cell once for each of its rows.
func (g *Grouping) Repeats() bool { return g.repeats }

// Doubts reports whether the block may fail at any of its groups, although the query would not.
func (g *Grouping) Doubts() bool { return g.doubts }

// Columns are those of Rows.
func (g *Grouping) Columns() []string {
	if g.repeats {
		return append(g.Pass.Names(), copyName)
	}
	return g.Pass.Names()
}

// Rows is the query for what the block reads, given a relation of the cells. Where it repeats
// them, it fails if that would take about as long as the exact query.
func (g *Grouping) Rows(cells string) string {
	items := ""
	for _, name := range g.Pass.Names() {
		items += duck.Name(name) + ", "
	}
	if g.repeats {
		const repeated = "unnest(range(CASE WHEN sum(%[1]s) OVER () <= %[2]d THEN %[1]s ELSE error('too many rows to repeat') END))"
		items += fmt.Sprintf(repeated, duck.Name(PartialName(0)), max(g.Pass.Table.Files.Rows()/16, 1<<16))
	}
	return "SELECT " + items + " FROM " + cells
}
