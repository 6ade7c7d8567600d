package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Unfold restates a grouped block that one scan cannot answer as a query over
// blocks that are nearer to that. It is nil for a block that needs no such help.
func (r *Rewriter) Unfold(b *block.Block) (*block.Block, error) {
	settled := func(e *syntax.Expr) bool { return e.Aggregate() || slices.ContainsFunc(b.GroupBy, e.Equal) }
	parts := block.Parts(b.Results(), func(e *syntax.Expr) bool { return settled(e) || r.total(e) })
	compared := slices.ContainsFunc(parts, func(e *syntax.Expr) bool { return !settled(e) })
	if b.Sets == nil && !b.Windowed() && !compared && len(distinctSubjects(b)) < 2 {
		return nil, nil
	}
	outer := r.Lift(b)
	relation, err := outer.From[0], error(nil)
	if b.Sets != nil {
		relation.Branches, err = groupingSets(relation.Only())
	} else {
		relation.Branches[0] = r.splitDistinct(relation.Only())
	}
	return outer, err
}

// Lift parts a grouped block into its aggregates, and a query over them that does the rest.
//
//	SELECT k, sum(x) / sum(sum(x)) OVER () FROM t GROUP BY k
//	SELECT k, s / sum(s) OVER () FROM (SELECT k, sum(x) AS s FROM t GROUP BY k)
func (r *Rewriter) Lift(b *block.Block) *block.Block {
	inner := &block.Block{From: b.From, Where: b.Where, GroupBy: b.GroupBy, Sets: b.Sets}
	outer := b.Copy()
	outer.Where, outer.GroupBy, outer.Sets, outer.Having = nil, nil, nil, nil
	for _, condition := range b.Having {
		keyed := outsideAggregates(condition, func(e *syntax.Expr) bool { return e.Op == syntax.Column })
		if condition.Has(syntax.Scalar) || condition.Any(countsDistinct) || b.Sets != nil && keyed {
			outer.Where = append(outer.Where, condition)
		} else {
			inner.Having = append(inner.Having, condition)
		}
	}
	outer.From = nil
	inner.Items = slices.Clone(b.GroupBy)
	for _, part := range block.Parts(outer.Places(), func(e *syntax.Expr) bool {
		return slices.ContainsFunc(b.GroupBy, e.Equal) || e.Aggregate() || e.Groups() || arithmetic(e)
	}) {
		if !slices.ContainsFunc(inner.Items, part.Equal) {
			inner.Items = append(inner.Items, part)
		}
	}
	if len(inner.Items) == 0 {
		inner.Items = []*syntax.Expr{call("count_star")}
	}
	return r.above(outer, inner)
}

// arithmetic reports whether e is a calculation on aggregates and numbers alone.
// It is best kept whole, since a ratio is bounded more tightly than its parts.
func arithmetic(e *syntax.Expr) bool {
	operator := e.Op == syntax.Call && slices.Contains([]string{"+", "-", "*", "/", "//", "nullif"}, e.Name) ||
		e.Op == syntax.Cast && e.Name == string(duck.Double)
	return operator && !e.Constant() && !e.Any(countsDistinct) && !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool {
		return arg.Op != syntax.Number && !arg.Aggregate() && !arithmetic(arg)
	})
}
