package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// factorOr takes out of an OR the conditions that all its branches have, so that
// a join among them shows.
//
//	WHERE (a.k = b.k AND x) OR (a.k = b.k AND y)
//	WHERE a.k = b.k AND (x OR y)
func factorOr(b *block.Block) {
	for i, condition := range b.Where {
		if condition.Op != syntax.Or {
			continue
		}
		common := condition.Args[0].Conjuncts()
		for _, branch := range condition.Args[1:] {
			own := branch.Conjuncts()
			common = slices.DeleteFunc(common, func(e *syntax.Expr) bool { return !slices.ContainsFunc(own, e.Equal) })
		}
		if len(common) == 0 {
			continue
		}
		var rests []*syntax.Expr
		for _, branch := range condition.Args {
			rests = append(rests, syntax.All(slices.DeleteFunc(branch.Conjuncts(), func(e *syntax.Expr) bool {
				return slices.ContainsFunc(common, e.Equal)
			})...))
		}
		if !slices.Contains(rests, nil) { // a branch with nothing left is true
			common = append(common, syntax.New(syntax.Or, "", rests...))
		}
		b.Where[i] = common[0]
		b.Where = append(b.Where, common[1:]...)
	}
}
