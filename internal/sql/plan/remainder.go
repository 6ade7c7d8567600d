package plan

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/block"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// Remainder is the query for the keys and the exact aggregates of some groups of a scan, and perhaps of others.
func (b Bound) Remainder(s *Scan, groups [][]any) (*Reduction, error) {
	p := b.tree.newPlanner(&block.Block{Where: slices.Concat(s.Filter, s.Among(groups))}, &asked{})
	p.Table, p.Joins, p.Columns = s.Table, s.Joins, s.Columns
	if s.Splitting > 0 || s.PerKey != nil || slices.ContainsFunc(s.Joins, func(j *join.Join) bool { return j.Derived && j.Large(s.Table) }) {
		p.refuse("its groups cannot be finished apart")
	}
	for _, key := range s.Keys {
		p.block.GroupBy = append(p.block.GroupBy, key.Expr)
	}
	p.block.Items = slices.Clone(p.block.GroupBy)
	for _, a := range s.Aggregates {
		p.block.Items = append(p.block.Items, exactly(s, a))
	}

	r := &Reduction{tree: &b.tree, columns: make([]duck.Column, len(p.block.Items))}
	for i := range r.columns {
		r.columns[i].Name = fmt.Sprint("value", i)
	}
	var err error
	r.root, err = r.overCells(p, nil)
	return r, err
}

// Among is a filter that passes the rows of some groups, and perhaps of others.
func (p *Scan) Among(groups [][]any) (conditions []*syntax.Expr) {
	for k, key := range p.Keys {
		conditions = append(conditions, among(key, groups, k))
	}
	return conditions
}

// among holds where a key has the k-th value of any of some groups.
func among(key Key, groups [][]any, k int) *syntax.Expr {
	var values []string
	var conditions []*syntax.Expr
	for _, group := range groups {
		if text := duck.Castable(group[k]); text == nil {
			conditions = []*syntax.Expr{syntax.New(syntax.IsNull, "", key.Expr)}
		} else if !slices.Contains(values, *text) {
			values = append(values, *text)
		}
	}
	if values != nil {
		conditions = append(conditions, cells.OneOf(cells.Key(key), values))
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
func exactly(s *Scan, a Aggregate) *syntax.Expr {
	over := func(function string, measure int, more ...*syntax.Expr) *syntax.Expr {
		if measure == AllRows {
			return syntax.New(syntax.Call, "count_star")
		}
		m := s.Measures[measure]
		if m.Role == Once {
			present := syntax.Col(s.Distinct).Present().String()
			m.Value = syntax.New(syntax.Distinct, "", syntax.Col(s.Distinct))
			m.Filter = slices.DeleteFunc(slices.Clone(m.Filter), func(e *syntax.Expr) bool { return e.String() == present })
		}
		call := syntax.New(syntax.Call, function, append([]*syntax.Expr{m.Value}, more...)...)
		if len(m.Filter) == 0 {
			return call
		}
		return syntax.New(syntax.Filtered, "", call, syntax.All(m.Filter...))
	}
	switch share := syntax.New(syntax.Number, strconv.FormatFloat(a.Share, 'f', -1, 64)); {
	case a.Func == Ratio:
		return syntax.New(syntax.Call, "/", over("sum", a.Measure), over("sum", a.Other))
	case a.Func == Quantile && a.Name == "median":
		return over(a.Name, a.Measure)
	case a.Func == Quantile && a.Sketched: // it is shown as an estimate of the true one
		return over("quantile_disc", a.Measure, share)
	case a.Func == Quantile:
		return over(a.Name, a.Measure, share)
	default:
		return over(exactFunctions[a.Func], a.Measure)
	}
}
