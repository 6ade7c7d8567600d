package cached

import (
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// manyCases reports whether a CASE, or a cast of one, has several columns, or one with too many values to evaluate it
// for each. A value that is computed from that one is left to DuckDB, since it may fail outside its branch.
func (c *compiler) manyCases(e *syntax.Expr) bool {
	origins := c.origins(e)
	if len(origins) != 1 {
		return len(origins) > 1
	}
	for i, value := range e.Args {
		if e.Op == syntax.Case && (i%2 == 1 || i == len(e.Args)-1) && value.Op != syntax.Column && !value.Constant() {
			return false
		}
	}
	v, err := c.function(syntax.Col(origins[0]))
	return err == nil && !v.within(smallDomain)
}

// branches compiles a CASE of numbers from its conditions and its values, so that a new literal in it needs no new column.
func (c *compiler) branches(e *syntax.Expr) (measure, error) {
	t, err := c.typeOf(e)
	if err != nil {
		return measure{}, err
	}
	last := len(e.Args) - 1
	var values []*syntax.Expr
	for i := 1; i < last; i += 2 {
		values = append(values, e.Args[i])
	}
	measures, err := c.operands(append(values, e.Args[last]), t, true)
	if err != nil {
		return measure{}, err
	}
	m := measures[len(values)]
	for i := len(values) - 1; i >= 0; i-- {
		when, err := c.condition(e.Args[2*i])
		if err != nil {
			return measure{}, err
		}
		m = either(when, measures[i], m)
	}
	return m, nil
}

// either is one measure where a predicate is true, and another elsewhere. Both are read for all the rows, present or not.
func either(when predicate, then, otherwise measure) measure {
	m := then
	m.least, m.greatest = min(then.least, otherwise.least), max(then.greatest, otherwise.greatest)
	if len(then.present)+len(otherwise.present) > 0 {
		m.present = allOf{anyOf{then.present.and(when), otherwise.present.and(except{when})}}
	}
	m.read = func(b *batch, numbers *floats) {
		otherwise.read(b, numbers)
		passing, chosen, list, values := b.masks.take(), b.masks.take(), b.lists.take(), b.floats.take()
		*passing = b.mask
		when.narrow(b.scratch, b.at, passing)
		kernel.Extract(chosen, passing, &b.mask)
		if rows := chosen.List(list); len(rows) > 0 {
			then.read(b, values)
			for _, row := range rows {
				numbers[row] = values[row]
			}
		}
		b.masks.give(passing)
		b.masks.give(chosen)
		b.lists.give(list)
		b.floats.give(values)
	}
	return m
}
