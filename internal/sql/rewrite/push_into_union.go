package rewrite

import (
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// PushIntoUnion aggregates each branch of a UNION ALL of rows apart, and then
// combines them. It is nil unless that union is the largest relation of a grouped
// block, and every aggregate can be put together from parts.
//
//	SELECT k, avg(x) FROM (FROM a UNION ALL FROM b) GROUP BY k
//	SELECT k, sum(s) / sum(n) FROM (SELECT k, sum(x) AS s, count(x) AS n FROM a GROUP BY k UNION ALL … FROM b …) GROUP BY k
func (r *Rewriter) PushIntoUnion(b *block.Block) (*block.Block, error) {
	at := r.largest(b)
	if at < 0 || len(b.From[at].Branches) < 2 || b.From[at].Operator != syntax.UnionAll ||
		slices.ContainsFunc(b.From[at].Branches, func(branch *block.Block) bool { return !branch.Plain() }) {
		return nil, nil
	}
	union := b.From[at]
	types, err := r.TypesOf(union)
	if err != nil {
		return nil, err
	}
	partial := &block.Block{From: b.From, Where: b.Where, GroupBy: b.GroupBy, Items: slices.Clone(b.GroupBy)}
	aggregates := block.Parts(b.Results(), (*syntax.Expr).Aggregate)
	for _, aggregate := range aggregates {
		parts := partsOf(aggregate)
		partial.Items = append(partial.Items, parts...)
		if parts == nil {
			return nil, nil
		}
	}
	if aggregates == nil {
		return nil, nil
	}

	var branches []*block.Block
	for _, rows := range union.Branches {
		own, err := r.Describe(rows)
		if err != nil {
			return nil, err
		}
		rows = rows.Copy()
		for i, column := range types {
			if own[i].Type != column.Type || rows.Items[i].Constant() {
				rows.Items[i] = syntax.New(syntax.Cast, string(column.Type), rows.Items[i])
			}
		}
		branch := partial.Copy()
		branch.From[at].Branches = []*block.Block{rows}
		flatten(branch)
		branches = append(branches, branch)
	}

	relation, outer := r.Derive(branches...), b.Copy()
	columns := relation.Columns()
	outer.From, outer.Where, outer.GroupBy = []*block.Relation{relation}, nil, columns[:len(b.GroupBy):len(b.GroupBy)]
	wholes, parts := slices.Clone(outer.GroupBy), columns[len(b.GroupBy):]
	for _, aggregate := range aggregates {
		wholes, parts = append(wholes, combined(aggregate, parts)), parts[len(partsOf(aggregate)):]
	}
	block.Rewrite(outer.Results(), substitute(slices.Concat(b.GroupBy, aggregates), wholes))
	return outer, nil
}

// largest finds the relation that reads the most rows, among those that are not optional.
func (r *Rewriter) largest(b *block.Block) int {
	at, most := -1, int64(0)
	for i, relation := range b.From {
		if rows := r.Reads(&block.Block{From: []*block.Relation{relation}}).Rows(); !relation.Optional && rows > most {
			at, most = i, rows
		}
	}
	return at
}

// partsOf lists what each branch must compute for an aggregate. It is nil if nothing would do.
func partsOf(aggregate *syntax.Expr) []*syntax.Expr {
	function, filter := aggregate.Unfiltered()
	as := func(name string) *syntax.Expr {
		if filter == nil {
			return call(name, function.Args...)
		}
		return syntax.New(syntax.Filtered, "", call(name, function.Args...), filter)
	}
	switch {
	case function.Has(syntax.Distinct) || len(function.Args) > 1:
		return nil
	case function.Name == "avg" || function.Name == "mean":
		return []*syntax.Expr{as("sum"), as("count")}
	case slices.Contains([]string{"sum", "count", "count_star", "count_if", "countif", "min", "max"}, function.Name):
		return []*syntax.Expr{aggregate}
	default:
		return nil
	}
}

func combined(aggregate *syntax.Expr, parts []*syntax.Expr) *syntax.Expr {
	switch function, _ := aggregate.Unfiltered(); function.Name {
	case "avg", "mean":
		return call("/", syntax.New(syntax.Cast, string(duck.Double), call("sum", parts[0])), call("sum", parts[1]))
	case "count", "count_star":
		return syntax.New(syntax.Cast, string(duck.BigInt), call("coalesce", call("sum", parts[0]), syntax.Zero))
	case "min", "max":
		return call(function.Name, parts[0])
	default:
		return call("sum", parts[0])
	}
}
