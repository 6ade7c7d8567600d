package rewrite

import (
	"slices"
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// flatten dissolves a subquery that only joins, filters and projects. One on the
// optional side of a join stays, since its items are NULL where nothing matches.
//
//	SELECT sum(v) FROM (SELECT price * n AS v FROM t WHERE paid)
//	SELECT sum(price * n) FROM t WHERE paid
func flatten(b *block.Block) {
	for i := len(b.From) - 1; i >= 0; i-- {
		relation := b.From[i]
		inner := relation.Only()
		if relation.Optional || inner == nil || !inner.Plain() || len(inner.From) == 0 || !keepsSets(b, relation) {
			continue
		}
		b.Rename(itemsOf(relation))
		b.From = slices.Replace(b.From, i, i+1, inner.From...)
		b.Where = slices.Concat(inner.Where, b.Where)
		if b.OrderBy == nil && !b.Grouped() && !b.Distinct {
			b.OrderBy = inner.OrderBy
		}
	}
	var where []*syntax.Expr
	for _, condition := range b.Where { // a column may have stood for several
		where = append(where, condition.Conjuncts()...)
	}
	b.Where = where
}

// keepsSets reports whether a block's grouping sets blank the same parts of its
// results once a relation is dissolved. With b for a + 1, they would blank a + 1 with b.
func keepsSets(b *block.Block, relation *block.Relation) bool {
	if b.Sets == nil {
		return true
	}
	masked := func(b *block.Block) string {
		b = b.Copy()
		block.Rewrite(b.Results(), func(e *syntax.Expr) *syntax.Expr {
			if i := slices.IndexFunc(b.GroupBy, e.Equal); i >= 0 || e.Aggregate() {
				return syntax.Col(strconv.Itoa(i))
			}
			return nil
		})
		b.From, b.Where, b.GroupBy, b.Sets = nil, nil, nil, nil
		return b.String()
	}
	after := b.Copy()
	after.Rename(itemsOf(relation))
	return after.KeysApart() && masked(after) == masked(b)
}

// itemsOf gives the expression behind each column of a relation of one block.
func itemsOf(relation *block.Relation) map[string]*syntax.Expr {
	items := map[string]*syntax.Expr{}
	for i, item := range relation.Only().Items {
		if t := literalType(item); t != "" {
			item = syntax.New(syntax.Cast, string(t), item)
		}
		items[relation.Names[i]] = item
	}
	return items
}

// literalType is the type that a column gives a literal which, bare, would take that of whatever it meets.
func literalType(e *syntax.Expr) duck.Type {
	switch n, err := strconv.ParseInt(e.Name, 10, 64); {
	case e.Op == syntax.String:
		return duck.Varchar
	case e.Op != syntax.Number || err != nil:
		return ""
	case n == int64(int32(n)):
		return "INTEGER"
	default:
		return duck.BigInt
	}
}
