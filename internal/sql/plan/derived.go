package plan

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// uniqueByForm reports whether a subquery's DISTINCT or GROUP BY makes some of its columns unique.
func uniqueByForm(r *block.Relation, keys []*syntax.Expr) bool {
	b := r.Only()
	if b == nil || b.Sets != nil {
		return false
	}
	covered := func(exprs []*syntax.Expr) bool {
		return !slices.ContainsFunc(exprs, func(e *syntax.Expr) bool {
			return !e.Constant() && !slices.ContainsFunc(keys, func(key *syntax.Expr) bool {
				i := slices.Index(r.Names, key.Name)
				return key.Op == syntax.Column && i >= 0 && b.Items[i].Equal(e)
			})
		})
	}
	return b.Distinct && covered(b.Items) || b.Grouped() && covered(b.GroupBy)
}

// origin names the table's column that one of a relation passes on, provided that
// the relation's rows with each value depend only on the table's rows with it.
func origin(r *block.Relation, column *syntax.Expr) string {
	i, b := slices.Index(r.Names, column.Name), r.Only()
	switch {
	case column.Op != syntax.Column || i < 0:
		return ""
	case r.Table != nil:
		return r.Table.Columns[i].Name
	case b == nil || len(b.From) != 1 || b.Cut() || b.Windowed() || b.Sets != nil || b.Grouped() && !slices.ContainsFunc(b.GroupBy, b.Items[i].Equal):
		return ""
	default:
		return origin(b.From[0], b.Items[i])
	}
}

// steadyAggregates give the same result whatever the order of their rows.
var steadyAggregates = []string{"count", "count_star", "count_if", "countif", "sum", "avg", "mean", "min", "max", "bool_and", "bool_or", "median"}

// checkDerived refuses a joined subquery that might differ from one scan to the
// next, or that would cost about as much as the exact query.
func (s *star) checkDerived(j *join.Join, r *block.Relation, used []*syntax.Expr) {
	for _, branch := range r.Branches {
		s.rewriter.Walk(branch, func(b *block.Block) {
			for _, e := range block.Parts(b.Results(), func(e *syntax.Expr) bool { return e.Op == syntax.Window || e.Aggregate() }) {
				if function, _ := e.Unfiltered(); e.Op == syntax.Window || !slices.Contains(steadyAggregates, function.Name) {
					s.refuse("it joins a subquery with %s", e.Brief())
				}
			}
		})
	}
	switch {
	case !j.Derived || 4*j.Tables.Rows() <= s.Table.Files.Rows():
	case s.subqueries != nil:
		rows := *r
		rows.Optional, rows.On = false, nil
		s.subqueries[j] = &block.Block{From: []*block.Relation{&rows}, Items: append([]*syntax.Expr{syntax.True}, used...)}
	case j.Shared == nil:
		s.refuse("it joins a subquery that reads all of %s", j.Label())
	}
}
