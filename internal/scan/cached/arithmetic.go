package cached

import (
	"math"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// The operators that measures have, for vectors and for the ends of their ranges.
var operators = map[string]struct {
	vectors *func(a, b *floats, n int)
	numbers func(x, y float64) float64
}{
	"+": {&kernel.Add, func(x, y float64) float64 { return x + y }},
	"-": {&kernel.Subtract, func(x, y float64) float64 { return x - y }},
	"*": {&kernel.Multiply, func(x, y float64) float64 { return x * y }},
}

// arithmetic compiles a sum, a difference, a product, a widening cast or a CASE of many values from its operands, if it cannot overflow.
func (c *compiler) arithmetic(e *syntax.Expr) (measure, error) {
	if branched := e.Branched(); (branched != e || e.Op == syntax.Case) && c.manyCases(branched) {
		if e = branched; e.Op == syntax.Case {
			return c.branches(e)
		}
	}
	operator, binary := operators[e.Name]
	binary = binary && e.Op == syntax.Call && len(e.Args) == 2
	if !binary && e.Op != syntax.Cast || e.Constant() {
		return measure{}, errIndirect
	}
	t, err := c.typeOf(e)
	if err != nil {
		return measure{}, err
	}
	operands, err := c.operands(e.Args, t, e.Name != "*")
	if err != nil {
		return measure{}, err
	}
	if !binary {
		return operands[0], nil
	}
	a, b := operands[0], operands[1]
	m := a
	m.read, m.present = apply(*operator.vectors, a.read, b.read), a.present.and(b.present)
	if !m.exact {
		return m, nil
	}
	if e.Name == "*" {
		m.scale += b.scale
	}
	m.least, m.greatest = math.Inf(1), math.Inf(-1)
	for _, x := range []float64{a.least, a.greatest} {
		for _, y := range []float64{b.least, b.greatest} {
			m.least, m.greatest = min(m.least, operator.numbers(x, y)), max(m.greatest, operator.numbers(x, y))
		}
	}
	if _, scale, _ := t.Digits(); scale != m.scale || !m.fits(t) {
		return m, errIndirect
	}
	return m, nil
}

// operands compiles those of an expression of some type, converted as DuckDB converts them. If aligned, exact ones take its scale.
func (c *compiler) operands(args []*syntax.Expr, t duck.Type, aligned bool) ([]measure, error) {
	_, scale, exact := t.Digits()
	for _, arg := range args {
		own, err := c.typeOf(arg)
		if err != nil {
			return nil, err
		}
		if !own.Numeric() && !arg.Equal(syntax.Null) || t != duck.Double && (!exact || own.Floating()) {
			return nil, errIndirect
		}
	}
	operands := make([]measure, len(args))
	for i, arg := range args {
		m, err := c.measure(arg)
		switch {
		case err != nil:
		case !exact && m.exact:
			m, err = m.asDouble()
		case exact && aligned:
			m, err = m.rescaled(scale)
		}
		if err != nil {
			return nil, err
		}
		if exact && !m.fits(t) {
			return nil, errIndirect
		}
		operands[i] = m
	}
	return operands, nil
}

func (m measure) rescaled(scale int) (measure, error) {
	if scale < m.scale || scale > m.scale+maxScale {
		return m, errIndirect
	}
	if times := math.Pow10(scale - m.scale); times > 1 {
		m.read, m.least, m.greatest = apply(kernel.Multiply, m.read, constant(times)), m.least*times, m.greatest*times
	}
	m.scale = scale
	return m, nil
}

// fits reports whether an exact measure's digits are within those of a type, and what a float64 holds.
func (m measure) fits(t duck.Type) bool {
	least, greatest := t.Range()
	if width, _, _ := t.Digits(); !t.Integer() {
		least, greatest = 1-math.Pow10(width), math.Pow10(width)-1
	}
	return m.least >= max(least, -kernel.MaxWhole+1) && m.greatest <= min(greatest, kernel.MaxWhole-1)
}

func apply(operator func(a, b *floats, n int), left, right func(*batch, *floats)) func(*batch, *floats) {
	return func(b *batch, numbers *floats) {
		left(b, numbers)
		operand := b.floats.take()
		right(b, operand)
		operator(numbers, operand, b.n)
		b.floats.give(operand)
	}
}

func constant(x float64) func(*batch, *floats) {
	return func(b *batch, numbers *floats) { kernel.Fill(numbers, b.n, x) }
}
