package cells

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Grouping is a grouped block, parted into a pass and a block over the pass's cells.
type Grouping struct {
	Pass *Pass
	// Block has no relation yet. It reads the columns of Rows.
	Block *block.Block
	// Keys counts those of the pass, from its first, that decide the groups.
	Keys int

	typeOf func(*syntax.Expr) duck.Type
	// merges says that a group may have several cells, and repeats that each stands several times. With
	// allCopies that is once for each of its rows.
	merges, repeats, allCopies bool
	tallies                    []tally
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

	g.Keys = len(pass.Keys)

	g.merges = b.Sets != nil || block.Parts(b.Results(), (*syntax.Expr).Groups) != nil
	for _, aggregate := range block.Parts(b.Results(), (*syntax.Expr).Aggregate) {
		if g.formula(aggregate) == nil && counted(aggregate) == nil {
			g.merges = true
			g.noteCopies(aggregate)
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

// key gives an expression's value, from a column of the cells.
func (g *Grouping) key(e *syntax.Expr) *syntax.Expr {
	column := syntax.Col(KeyName(g.Place(e)))
	if t := g.typeOf(e); t.Spelled() {
		return cast(column, t)
	}
	return column
}

// Place gives that of an expression among the keys of the pass, to which it is added if need be.
func (g *Grouping) Place(e *syntax.Expr) int { return g.Pass.addKey(g.native(e)) }

// native gives the key that tells an expression's values apart.
func (g *Grouping) native(e *syntax.Expr) Key {
	t := g.typeOf(e)
	if t.Spelled() {
		return Key{cast(e, duck.Varchar), duck.Varchar}
	}
	if !t.Native() {
		g.refuse("%s is of type %s", e.Brief(), t)
	}
	return Key{e, t}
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

// Doubts reports whether the block may fail at any of its groups, although the query would not.
func (g *Grouping) Doubts() bool { return g.doubts }
