package cells

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A Top says that a query shows only groups in which one aggregate, its measure, is large. A catalog.Head
// can then stand for all the groups, if those outside it weigh too little to be shown.
type Top struct {
	// Weighing has the keys of the groups, and no filter. Its last partial is the weight: under
	// any filter, a group's measure is at most that, or 0.
	Weighing *Pass
	// Partition has the places of the keys within whose values the groups are ranked.
	Partition []int
	// Count is how many groups of each partition may be shown. If it is zero, those whose measure reaches Floor may.
	Count int
	Floor *syntax.Expr
}

// nullWeight stands for a NULL where that ranks first. Some filter may leave a group that has one with nothing else.
var nullWeight = syntax.New(syntax.Number, "1e290")

// Weight gives the partial that bounds an aggregate, if there is one. nullsFirst says that NULL ranks above all else.
func Weight(aggregate *syntax.Expr, nullsFirst bool, typeOf func(*syntax.Expr) duck.Type) (_ Partial, ok bool) {
	function, filter := aggregate.Unfiltered()
	switch {
	case !aggregate.Aggregate():
	case slices.Contains([]string{"count", "count_star", "count_if", "countif"}, function.Name):
		return Partial{Func: Count, Type: duck.BigInt}, true
	case len(function.Args) != 1 || function.Has(syntax.Distinct) || !typeOf(function.Args[0]).Numeric():
	case nullsFirst && filter != nil:
	case function.Name == string(Sum) || function.Name == string(Max):
		value := function.Args[0]
		if guarded, _ := value.Guarded(); nullsFirst {
			value = call("coalesce", syntax.New(syntax.Cast, string(duck.Double), value), nullWeight)
		} else if !guarded.Constant() {
			value = guarded
		}
		positive := syntax.New(syntax.Compare, ">", value, syntax.Zero)
		p := Partial{Func: Func(function.Name), Args: []*syntax.Expr{value}, Filter: []*syntax.Expr{positive}}
		p.Type = typeOf(call(function.Name, value))
		return p, true
	}
	return Partial{}, false
}

// Subject is the same for tops that the same heads serve.
func (t *Top) Subject() string {
	return catalog.Digest(fmt.Sprint(t.Weighing.Summary().Keys, t.Weighing.Partials, t.Weighing.tags(), t.Partition))
}

// Weights is the query for each group's keys and weight, given a relation of the cells of Weighing.
// The weight is a DOUBLE named weight, with room for rounding.
func (t *Top) Weights(cells string) string {
	weight := duck.Name(PartialName(len(t.Weighing.Partials) - 1))
	return fmt.Sprintf("SELECT *, coalesce(%s::DOUBLE, 0) * 1.000001e0 AS weight FROM %s", weight, cells)
}

// Within is the pass for just the groups of a head. Their keys have few values, so it can be summarised.
func (p *Pass) Within(head *catalog.Head) *Pass {
	narrow := *p
	narrow.Keys, narrow.Filter = slices.Clone(p.Keys), slices.Clone(p.Filter)
	var conditions []*syntax.Expr
	for _, listed := range head.Keys {
		key := p.Keys[listed.Place]
		kept := syntax.When(key.Expr, OneOf(key, listed.Values))
		narrow.Keys[listed.Place].Expr = kept
		condition := kept.Present()
		if listed.Null {
			condition = syntax.New(syntax.Or, "", condition, syntax.New(syntax.IsNull, "", key.Expr))
		}
		conditions = append(conditions, condition)
		for i, other := range narrow.Filter {
			narrow.Filter[i] = other.Rewrite(func(part *syntax.Expr) *syntax.Expr {
				if part.Equal(key.Expr) {
					return kept
				}
				return nil
			})
		}
	}
	narrow.Filter = append(narrow.Filter, conditions...)
	return &narrow
}

// OneOf holds where a key has any of some values, which are given as text.
func OneOf(key Key, values []string) *syntax.Expr {
	in := []*syntax.Expr{key.Expr}
	for _, text := range values {
		in = append(in, cast(syntax.New(syntax.String, text), key.Type))
	}
	if len(values) == 0 {
		return syntax.False
	}
	return syntax.New(syntax.In, "", in...).Lowered()
}

// hashed has some SQL look up the long lists that OneOf made in its expressions. DuckDB would search them for each row.
func hashed(sql string, exprs []*syntax.Expr) string {
	const long = 32
	syntax.New(syntax.List, "", exprs...).Any(func(e *syntax.Expr) bool {
		unlike := func(value *syntax.Expr) bool {
			return value.Op != syntax.Cast || value.Name != e.Args[1].Name || value.Args[0].Op != syntax.String
		}
		if e.Op == syntax.In && len(e.Args) > long && !slices.ContainsFunc(e.Args[1:], unlike) {
			sql = strings.ReplaceAll(sql, e.String(), fmt.Sprintf("(%s IN (SELECT unnest([%s])))", e.Args[0], syntax.Join(e.Args[1:], ", ")))
		}
		return false
	})
	return sql
}
