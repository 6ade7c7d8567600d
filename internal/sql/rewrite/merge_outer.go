package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// mergeOuter folds into an aggregating subquery an outer query that only computes
// and sorts. Neither may cut by an aggregate: as one block that would be a HAVING,
// which is allowed slack.
//
//	SELECT k, a / b FROM (SELECT k, sum(x) AS a, sum(y) AS b FROM t GROUP BY k) ORDER BY a
//	SELECT k, sum(x) / sum(y) FROM t GROUP BY k ORDER BY sum(x)
func mergeOuter(b *block.Block) {
	if len(b.From) != 1 || b.From[0].Only() == nil || b.Grouped() || b.Windowed() || b.Distinct {
		return
	}
	inner := b.From[0].Only()
	if !inner.Grouped() || inner.Windowed() || inner.Distinct || inner.Cut() || inner.Having != nil || inner.Sets != nil {
		return
	}
	merged := b.Copy()
	merged.Rename(itemsOf(b.From[0]))
	merged.Having, merged.From, merged.Where, merged.GroupBy = merged.Where, inner.From, inner.Where, inner.GroupBy
	if merged.OrderBy == nil {
		merged.OrderBy = inner.OrderBy
	}
	// With none of its aggregates left, a block without keys would no longer have one row.
	if merged.Grouped() && !slices.ContainsFunc(merged.Having, func(e *syntax.Expr) bool { return e.Any((*syntax.Expr).Aggregate) }) {
		*b = *merged
	}
}
