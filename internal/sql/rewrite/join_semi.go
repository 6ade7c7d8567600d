package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

var errCorrelated = syntax.Unsupported("a subquery depends on the outer row other than by equal keys")

// joinSemi turns EXISTS and IN into a left join that matches at most once.
//
//	FROM c WHERE NOT EXISTS (SELECT 1 FROM o WHERE o.c = c.id AND o.paid)
//	FROM c LEFT JOIN (SELECT DISTINCT true AS found, o.c FROM o WHERE o.paid) ON o.c = c.id WHERE found IS NULL
func (r *Rewriter) joinSemi(b *block.Block) (err error) {
	semi := func(e *syntax.Expr) bool { return e.Op == syntax.Exists || e.Op == syntax.InQuery }
	for _, relation := range b.From {
		if slices.ContainsFunc(relation.On, func(e *syntax.Expr) bool { return e.Any(semi) }) {
			return syntax.Unsupported("a left join's condition has EXISTS or IN with a subquery")
		}
	}
	for _, place := range b.Results() {
		ungrouped := func(e *syntax.Expr) bool { return semi(e) && !slices.ContainsFunc(b.GroupBy, within(e)) }
		if b.Grouped() && outsideAggregates(*place, ungrouped) {
			return syntax.Unsupported("it tests its groups with EXISTS or IN and a subquery")
		}
	}

	uses := block.Parts(b.Places(), semi)
	replacements := make([]*syntax.Expr, len(uses))
	for i, use := range uses {
		// As a condition of its own, NULL is as good as false.
		twoValued := use.Op == syntax.Exists || slices.ContainsFunc(b.Where, use.Equal)
		if replacements[i], err = r.match(b, use, twoValued); err != nil {
			return err
		}
	}
	block.Rewrite(b.Places(), substitute(uses, replacements))
	return nil
}

func within(part *syntax.Expr) func(*syntax.Expr) bool {
	return func(e *syntax.Expr) bool { return e.Any(part.Equal) }
}

// match adds the join for one use of a subquery, and gives what takes its place.
func (r *Rewriter) match(b *block.Block, use *syntax.Expr, twoValued bool) (*syntax.Expr, error) {
	query := r.Subqueries[use.Name]
	rows := query.Copy()
	rows.OrderBy = nil
	if !query.Plain() {
		relation := r.Derive(query)
		rows = &block.Block{From: []*block.Relation{relation}, Items: relation.Columns()}
	}
	outer, inner := detach(rows)
	if use.Op == syntax.InQuery {
		if len(rows.Items) != 1 || use.Args[0].Any((*syntax.Expr).Subquery) || outer != nil && !twoValued {
			return nil, syntax.Unsupported("Ballpark does not estimate this form of IN")
		}
		outer = append(outer, use.Args[0])
		inner = append(inner, rows.Items[0])
	}
	rows.Distinct, rows.Items = true, append([]*syntax.Expr{syntax.True}, inner...)
	if r.Correlated(rows) || !block.Within(syntax.New(syntax.List, "", outer...).Columns(), b.Names()) {
		return nil, errCorrelated
	}
	if err := r.compareAlike(b, rows, outer); err != nil {
		return nil, err
	}

	if b.From == nil { // a left join needs a row on its left
		b.From = []*block.Relation{r.Derive(&block.Block{Items: []*syntax.Expr{syntax.One}})}
	}
	relation := r.Derive(rows)
	relation.Optional = true
	b.From = append(b.From, relation)
	for i, key := range relation.Columns()[1:] {
		relation.On = append(relation.On, equal(outer[i], key))
	}
	found := relation.Columns()[0].Present()
	if twoValued {
		return found, nil
	}
	// Without a match, IN is NULL if a NULL on either side might have been one.
	count := func(e *syntax.Expr) *syntax.Expr {
		return r.scalar(&block.Block{From: rows.From, Where: rows.Where, Items: []*syntax.Expr{e}})
	}
	some := syntax.New(syntax.Compare, ">", call("count_star"), syntax.Zero)
	nulls := syntax.New(syntax.Compare, ">", call("count_star"), call("count", inner[0]))
	unknown := syntax.New(syntax.Or, "", count(nulls), syntax.All(syntax.New(syntax.IsNull, "", outer[0]), count(some)))
	return syntax.New(syntax.Case, "", found, syntax.True, unknown, syntax.Null, syntax.False), nil
}

// detach takes from a block the conditions that equate something outside it with something inside.
func detach(b *block.Block) (outer, inner []*syntax.Expr) {
	own := b.Names()
	outside := func(e *syntax.Expr) bool { return e.Columns() != nil && block.Apart(e.Columns(), own) }
	b.Where = slices.DeleteFunc(b.Where, func(e *syntax.Expr) bool {
		for side := 0; side < 2 && e.Op == syntax.Compare && e.Name == "="; side++ {
			if outside(e.Args[side]) && e.Args[1-side].Columns() != nil && block.Within(e.Args[1-side].Columns(), own) {
				outer = append(outer, e.Args[side])
				inner = append(inner, e.Args[1-side])
				return true
			}
		}
		return false
	})
	return outer, inner
}

// compareAlike gives the keys of rows the types in which they are compared. Two
// values that differ only until then would otherwise both match.
func (r *Rewriter) compareAlike(b, rows *block.Block, outer []*syntax.Expr) error {
	both := &block.Block{From: slices.Concat(b.From, rows.From), Items: []*syntax.Expr{syntax.One}}
	for i, key := range rows.Items[1:] {
		both.Items = append(both.Items, key, call("coalesce", outer[i], key))
	}
	columns, err := r.Describe(both)
	for i := 1; err == nil && i < len(rows.Items); i++ {
		if own, common := columns[2*i-1].Type, columns[2*i].Type; own != common && (!own.Integer() || !common.Integer()) {
			rows.Items[i] = syntax.New(syntax.Cast, string(common), rows.Items[i])
		}
	}
	return err
}
