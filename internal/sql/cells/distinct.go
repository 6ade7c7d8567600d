package cells

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// counted gives what an aggregate counts the distinct values of, or nil if it is not such a count.
func counted(aggregate *syntax.Expr) *syntax.Expr {
	function, _ := aggregate.Unfiltered()
	if function.Name != "count" || len(function.Args) != 1 || function.Args[0].Op != syntax.Distinct || function.Args[0].Constant() {
		return nil
	}
	return function.Args[0].Args[0]
}

// distinct restates a distinct count as a partial, where each group is one cell.
func (g *Grouping) distinct(aggregate *syntax.Expr) *syntax.Expr {
	_, filter := aggregate.Unfiltered()
	value, conditions := counted(aggregate), filter.Conjuncts()
	if guarded, guards := value.Guarded(); guarded.Op == syntax.Column {
		value, conditions = guarded, where(conditions, guards...)
	}
	key := g.native(value)
	p := Partial{Func: Distinct, Args: []*syntax.Expr{key.Expr}, Filter: conditions, Type: duck.BigInt, Counted: key.Type}
	return syntax.Col(PartialName(g.Pass.addPartial(p)))
}

// CountsDistinct reports whether the pass has a partial that cannot be merged.
func (p *Pass) CountsDistinct() bool {
	return slices.ContainsFunc(p.Partials, func(partial Partial) bool { return partial.Func == Distinct })
}

// Expanded is a pass with no Distinct, since what that counts has become keys. collapse is
// the query for this pass's cells, given a relation of that one's.
func (p *Pass) Expanded() (wide *Pass, collapse func(relation string) string) {
	wide = &Pass{Table: p.Table, Joins: p.Joins, Columns: p.Columns, Filter: p.Filter, Keys: slices.Clone(p.Keys)}
	key := func(e *syntax.Expr, t duck.Type) *syntax.Expr { return syntax.Col(KeyName(wide.addKey(Key{e, t}))) }
	var groups, items []string
	for i := range p.Keys {
		groups = append(groups, duck.Name(KeyName(i)))
	}
	for i, partial := range p.Partials {
		var item *syntax.Expr
		if partial.Func != Distinct {
			item = partial.merge(syntax.Col(PartialName(wide.addPartial(partial))), nil)
		} else {
			item = call("count", syntax.New(syntax.Distinct, "", key(partial.Args[0], partial.Counted)))
			if len(partial.Filter) > 0 {
				item = filtered(item, key(cast(syntax.All(partial.Filter...), duck.Boolean), duck.Boolean))
			}
		}
		items = append(items, item.String()+" AS "+duck.Name(PartialName(i)))
	}
	return wide, func(relation string) string {
		return fmt.Sprintf("SELECT %s FROM %s GROUP BY (%s)", strings.Join(slices.Concat(groups, items), ", "), relation, strings.Join(groups, ", "))
	}
}
