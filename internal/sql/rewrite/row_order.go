package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// checkRowOrder refuses a block that relies on the order in which a subquery's rows
// arrive. SQL promises none, but DuckDB keeps it, and the rewrites do not.
func (r *Rewriter) checkRowOrder(b *block.Block) error {
	takesFirstRows := func(inner *block.Block) bool { return inner.Cut() && inner.OrderBy == nil && !inner.Grouped() }
	inFrom := slices.ContainsFunc(b.From, func(relation *block.Relation) bool {
		return slices.ContainsFunc(relation.Branches, takesFirstRows)
	})
	inExpression := block.Parts(b.Places(), func(e *syntax.Expr) bool {
		return e.Subquery() && e.Op != syntax.Exists && takesFirstRows(r.Subqueries[e.Name])
	})
	switch {
	case inFrom || inExpression != nil:
		return syntax.Unsupported("a subquery has a LIMIT or OFFSET without an ORDER BY")
	case readsSorted(b) && block.Parts(b.Results(), (*syntax.Expr).Sequential) != nil:
		return syntax.Unsupported("an aggregate or a window function depends on the order of a subquery's rows")
	default:
		return nil
	}
}

func readsSorted(b *block.Block) bool {
	return slices.ContainsFunc(b.From, func(relation *block.Relation) bool {
		return slices.ContainsFunc(relation.Branches, func(inner *block.Block) bool {
			return inner.OrderBy != nil || !inner.Grouped() && readsSorted(inner)
		})
	})
}
