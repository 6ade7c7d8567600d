package plan

import (
	"fmt"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Remainder is the query for the keys and the exact aggregates of some groups of a scan, and perhaps of others.
func (b Bound) Remainder(s *Scan, groups [][]any) (*Reduction, error) {
	p := b.tree.newPlanner(&block.Block{Where: slices.Clone(s.Filter)}, &asked{})
	p.Table, p.Joins, p.Columns = s.Table, s.Joins, s.Columns
	if s.Splitting > 0 || s.Distinct != "" {
		p.refuse("its groups cannot be finished apart")
	}
	for k, key := range s.Keys {
		p.block.GroupBy = append(p.block.GroupBy, key.Expr)
		p.block.Where = append(p.block.Where, among(key, groups, k))
	}
	p.block.Items = slices.Clone(p.block.GroupBy)
	for _, a := range s.Aggregates {
		p.block.Items = append(p.block.Items, p.exactly(s, a))
	}

	r := &Reduction{bound: b, columns: make([]duck.Column, len(p.block.Items))}
	for i := range r.columns {
		r.columns[i].Name = fmt.Sprint("value", i)
	}
	var err error
	r.root, err = r.overCells(p)
	return r, err
}

// among holds where a key has the k-th value of any of some groups.
func among(key Key, groups [][]any, k int) *syntax.Expr {
	in, conditions := []*syntax.Expr{key.Expr}, []*syntax.Expr{}
	for _, group := range groups {
		text := duck.Castable(group[k])
		if text == nil {
			conditions = []*syntax.Expr{syntax.New(syntax.IsNull, "", key.Expr)}
			continue
		}
		if value := syntax.New(syntax.Cast, string(key.Type), syntax.New(syntax.String, *text)); !slices.ContainsFunc(in, value.Equal) {
			in = append(in, value)
		}
	}
	if len(in) > 1 {
		conditions = append(conditions, syntax.New(syntax.In, "", in...).Lowered())
	}
	if len(conditions) == 1 {
		return conditions[0]
	}
	return syntax.New(syntax.Or, "", conditions...)
}

var exactFunctions = map[Func]string{
	Count: "count", Sum: "sum", Avg: "avg", Variance: "var_pop", SampleVariance: "var_samp", Min: "min", Max: "max",
}

// exactly is the SQL of an aggregate.
func (p *planner) exactly(s *Scan, a Aggregate) *syntax.Expr {
	over := func(function string, measure int) *syntax.Expr {
		if measure == AllRows {
			return syntax.New(syntax.Call, "count_star")
		}
		m := s.Measures[measure]
		call := syntax.New(syntax.Call, function, m.Value)
		if len(m.Filter) == 0 {
			return call
		}
		return syntax.New(syntax.Filtered, "", call, syntax.All(m.Filter...))
	}
	switch function := exactFunctions[a.Func]; {
	case a.Func == Ratio:
		return syntax.New(syntax.Call, "/", over("sum", a.Measure), over("sum", a.Other))
	case function == "":
		p.refuse("a quantile cannot be finished apart")
		return syntax.Null
	default:
		return over(function, a.Measure)
	}
}
