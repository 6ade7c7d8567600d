package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// joinInner makes a left join an inner one, if the filter drops every row that has no match.
//
//	FROM customers LEFT JOIN sales USING (id) WHERE price > 10
//	FROM customers JOIN sales USING (id) WHERE price > 10
func joinInner(b *block.Block) {
	for _, r := range slices.Backward(b.From) { // its conditions may make an earlier one inner too
		if r.Optional && !r.Full && slices.ContainsFunc(b.Where, func(condition *syntax.Expr) bool { return needsRow(condition, r) }) {
			b.Where = append(b.Where, r.On...)
			r.Optional, r.On = false, nil
		}
	}
}

// needsRow reports whether a condition is never true where a relation's columns are all NULL.
func needsRow(condition *syntax.Expr, r *block.Relation) bool {
	own := func(e *syntax.Expr) bool { return e.Op == syntax.Column && slices.Contains(r.Names, e.Name) }
	switch condition.Op {
	case syntax.Compare:
		return slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, condition.Name) && slices.ContainsFunc(condition.Args, own)
	case syntax.In, syntax.Between:
		return own(condition.Args[0])
	case syntax.Not:
		return condition.Args[0].Op == syntax.IsNull && own(condition.Args[0].Args[0])
	case syntax.Call:
		return (condition.Name == "~~" || condition.Name == "~~*") && slices.ContainsFunc(condition.Args, own)
	default:
		return own(condition)
	}
}
