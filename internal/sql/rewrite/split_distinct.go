package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// splitDistinct parts the aggregates of a lifted block by what they count as
// distinct, since each kind needs a sample of its own. The parts have the same groups.
//
//	SELECT k, sum(x), count(DISTINCT u) FROM t GROUP BY k
//	FROM (SELECT k, sum(x) FROM t GROUP BY k) JOIN (SELECT k, count(DISTINCT u) FROM t GROUP BY k) USING (k)
func (r *Rewriter) splitDistinct(b *block.Block) *block.Block {
	subjects := distinctSubjects(b)
	if len(subjects) < 2 {
		return b
	}
	keys := len(b.GroupBy)
	joined := &block.Block{Items: slices.Clone(b.Items)}
	for _, subject := range subjects {
		part := b.Copy()
		part.Items = part.Items[:keys]
		var at []int
		for i, item := range b.Items[keys:] {
			if distinctSubject(item) == subject {
				part.Items = append(part.Items, item)
				at = append(at, keys+i)
			}
		}
		if subject != "" {
			part.Having = nil
		} else if at == nil {
			part.Items = append(part.Items, call("count_star"))
		}

		relation := r.Derive(part)
		columns := relation.Columns()
		for n, i := range at {
			joined.Items[i] = columns[keys+n]
		}
		for i, key := range columns[:keys] {
			if joined.From == nil {
				joined.Items[i] = key
			} else {
				joined.Where = append(joined.Where, syntax.New(syntax.Compare, "IS NOT DISTINCT FROM", joined.Items[i], key))
			}
		}
		joined.From = append(joined.From, relation)
	}
	return joined
}

// distinctSubjects lists what a block's aggregates count as distinct. It has a blank for those that do not.
func distinctSubjects(b *block.Block) (subjects []string) {
	for _, aggregate := range block.Parts(b.Results(), (*syntax.Expr).Aggregate) {
		subjects = append(subjects, distinctSubject(aggregate))
	}
	if len(b.Having) > 0 && !syntax.All(b.Having...).Any(countsDistinct) {
		subjects = append(subjects, "")
	}
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

func distinctSubject(e *syntax.Expr) string {
	for _, distinct := range block.Parts([]**syntax.Expr{&e}, countsDistinct) {
		value, _ := distinct.Args[0].Guarded()
		return value.String()
	}
	return ""
}

// countsDistinct reports whether e is itself DISTINCT, or a function that means it.
func countsDistinct(e *syntax.Expr) bool {
	return e.Op == syntax.Distinct || e.Op == syntax.Call && e.Name == "approx_count_distinct" && len(e.Args) == 1
}
