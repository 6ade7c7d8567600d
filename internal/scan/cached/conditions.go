package cached

import (
	"errors"
	"math"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

func (c *compiler) conjunction(conditions []*syntax.Expr) (every allOf, err error) {
	for _, e := range conditions {
		p, err := c.condition(e)
		if err != nil {
			return nil, err
		}
		every = every.and(p)
	}
	return every, nil
}

// condition compiles a predicate for where an expression is true.
func (c *compiler) condition(e *syntax.Expr) (predicate, error) {
	for _, way := range []func(*syntax.Expr) (predicate, error){c.decomposed, c.evaluated} {
		if p, err := way(e); !errors.Is(err, errIndirect) {
			return p, err
		}
	}
	v, err := c.view(syntax.New(syntax.Cast, string(duck.Boolean), e))
	if err != nil {
		return nil, err
	}
	return c.holds(&subject{
		id: v.id, expr: syntax.Col(inputName(0)), inputs: []input{{t: v.t, domain: v.domain}},
		cases: v.domain.size(), root: v.root, table: v.table,
	})
}

func (c *compiler) evaluated(e *syntax.Expr) (predicate, error) {
	s, err := c.subjectOf(e, nil)
	if err != nil {
		return nil, err
	}
	return c.holds(s)
}

func (c *compiler) holds(s *subject) (predicate, error) {
	set, err := c.holding(s)
	if err != nil {
		return nil, err
	}
	return newAmong(s.root, set), nil
}

// decomposed compiles the conditions that need not be evaluated for each code: logic, tests for NULL, and comparisons.
func (c *compiler) decomposed(e *syntax.Expr) (predicate, error) {
	e = e.Lowered()
	switch {
	case e.Op == syntax.And:
		return c.conjunction(e.Args)
	case e.Op == syntax.Or:
		return c.disjunction(e.Args)
	case e.Op == syntax.Not && e.Args[0].Op == syntax.IsNull:
		return c.present(e.Args[0].Args[0])
	case e.Op == syntax.IsNull:
		p, err := c.present(e.Args[0])
		return except{p}, err
	case e.Op == syntax.Not && e.Args[0].Negated().Op != syntax.Not:
		return c.decomposed(e.Args[0].Negated())
	case e.Op == syntax.In && len(e.Args) <= 1+mostChoices:
		return c.choices(e.Args[0], e.Args[1:])
	default:
		return c.comparison(e)
	}
}

func (c *compiler) disjunction(conditions []*syntax.Expr) (some anyOf, err error) {
	for _, e := range conditions {
		p, err := c.condition(e)
		if err != nil {
			return nil, err
		}
		some = some.or(p)
	}
	return some, nil
}

// present compiles e IS NOT NULL.
func (c *compiler) present(e *syntax.Expr) (predicate, error) {
	if _, arithmetic := operators[e.Name]; arithmetic && e.Op == syntax.Call || e.Op == syntax.Cast || e.Branched().Op == syntax.Case {
		if m, err := c.arithmetic(e); !errors.Is(err, errIndirect) {
			return m.present, err
		}
	}
	v, err := c.function(e)
	if err != nil {
		return nil, err
	}
	return c.presence(v)
}

func (c *compiler) presence(v *view) (predicate, error) {
	switch {
	case v.column != nil && v.column.HasNulls:
		return &between{v.column, math.MinInt64, math.MaxInt64}, nil
	case v.column != nil:
		return allOf{}, nil
	}
	f, err := c.find(v.id+" is present", v.root.size()/8, func(f *finding) error {
		f.set = kernel.SetOf(v.table, func(code uint32) bool { return code != 0 })
		return nil
	})
	if err != nil {
		return nil, err
	}
	return newAmong(v.root, f.set), nil
}
