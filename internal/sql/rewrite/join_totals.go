package rewrite

import (
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// JoinTotals makes a relation of each scalar subquery that is sure to have one
// row, so that it can be estimated too. The block must not be grouped.
//
//	SELECT k, s / (SELECT sum(x) FROM t) FROM groups
//	SELECT k, s / total FROM groups, (SELECT sum(x) AS total FROM t)
func (r *Rewriter) JoinTotals(b *block.Block) *block.Block {
	b = b.Copy()
	places := b.Results()
	for i := range b.Where {
		places = append(places, &b.Where[i])
	}
	totals := block.Parts(places, r.total)
	columns := make([]*syntax.Expr, len(totals))
	for i, total := range totals {
		relation := r.Derive(r.Subqueries[total.Name])
		b.From = append(b.From, relation)
		columns[i] = relation.Columns()[0]
	}
	block.Rewrite(places, substitute(totals, columns))
	return b
}

// total reports whether e is a scalar subquery that aggregates all its rows into one.
func (r *Rewriter) total(e *syntax.Expr) bool {
	if e.Op != syntax.Scalar {
		return false
	}
	b := r.Subqueries[e.Name]
	return b.Grouped() && len(b.GroupBy)+len(b.Sets)+len(b.Having)+len(b.Qualify) == 0 && !b.Cut()
}
