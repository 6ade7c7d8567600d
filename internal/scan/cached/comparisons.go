package cached

import (
	"fmt"
	"math"
	"strconv"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/calendar"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// mostChoices is the longest IN list that is tested value by value.
const mostChoices = 16

// ranged gives a column of the table whose ordinals are those of its values.
func (c *compiler) ranged(e *syntax.Expr) (*view, error) {
	if e.Op != syntax.Column || c.joinOf(e.Name) != nil {
		return nil, errIndirect
	}
	v, err := c.function(e)
	if err == nil && !v.plain() {
		return nil, errIndirect
	}
	return v, err
}

// choices compiles an IN list of integers, for a column with many values.
func (c *compiler) choices(e *syntax.Expr, choices []*syntax.Expr) (predicate, error) {
	v, err := c.ranged(e)
	if err != nil {
		return nil, err
	}
	var some anyOf
	for _, choice := range choices {
		ordinal, plain := literalOrdinal(choice, v.t)
		if !plain || !v.t.Integer() || v.within(smallDomain) {
			return nil, errIndirect
		}
		some = append(some, &between{v.column, ordinal, ordinal})
	}
	return some, nil
}

// literalOrdinal reads the commonest constants for a type, which spares a round trip to DuckDB.
func literalOrdinal(constant *syntax.Expr, t duck.Type) (ordinal int64, plain bool) {
	if instant, ok := calendar.Literal(constant, t); ok && t == duck.Date {
		return instant.Unix() / 86400, true
	} else if ok {
		return instant.UnixMicro(), true
	}
	n, err := strconv.ParseInt(constant.Name, 10, 62)
	return n, err == nil && constant.Op == syntax.Number && t.Integer()
}

// comparison compiles "column op constant" as a range of ordinals.
func (c *compiler) comparison(e *syntax.Expr) (predicate, error) {
	subject, op, constant, ok := e.AgainstConstant()
	if !ok {
		return nil, errIndirect
	}
	v, err := c.ranged(subject)
	if err != nil {
		return nil, err
	}
	if _, plain := literalOrdinal(constant, v.t); !plain && v.within(smallDomain/2) {
		return nil, errIndirect // one round trip settles every code
	}
	if v.t != duck.TimestampTZ && v.t != duck.Date && constant.Zoned() {
		return nil, errIndirect // DuckDB may convert the column, which around a change of the clocks does not keep its order
	}
	ops := map[string][]string{"=": {">=", "<="}, "<>": {"<", ">"}}[op]
	if ops == nil {
		return c.halfLine(v, op, constant)
	}
	a, err := c.halfLine(v, ops[0], constant)
	if err != nil {
		return nil, err
	}
	b, err := c.halfLine(v, ops[1], constant)
	switch {
	case err != nil:
		return nil, err
	case op == "=":
		return allOf{a}.and(b), nil
	case a.lo > a.hi || b.lo > b.hi:
		return anyOf{a, b}, nil
	}
	present, err := c.presence(v)
	return allOf{except{&between{v.column, a.hi + 1, b.lo - 1}}}.and(present), err
}

// halfLine compiles a comparison by <, <=, > or >=.
func (c *compiler) halfLine(v *view, op string, constant *syntax.Expr) (*between, error) {
	below := op[0] == '<'
	edge, plain := literalOrdinal(constant, v.t)
	if plain && (op == "<=" || op == ">") {
		edge++
	}
	if !plain {
		test := syntax.New(syntax.Compare, op, syntax.Col(inputName(0)), constant)
		if below {
			test = test.NotTrue()
		}
		f, err := c.find(fmt.Sprint(v.id, " from ", test), 0, func(f *finding) (err error) {
			f.ordinals, err = c.search(v, test)
			return err
		})
		switch {
		case err != nil:
			return nil, err
		case f.ordinals == nil && below:
			return &between{v.column, math.MinInt64, math.MaxInt64}, nil
		case f.ordinals == nil || below && f.ordinals[0] == math.MinInt64:
			return &between{v.column, 1, 0}, nil
		}
		edge = f.ordinals[0]
	}
	if below {
		return &between{v.column, math.MinInt64, edge - 1}, nil
	}
	return &between{v.column, edge, math.MaxInt64}, nil
}

// search finds the least ordinal of a column that passes a test, which all greater ones must pass too. It gives that
// ordinal alone, or nil. DuckDB judges evenly spaced values, ever closer together, so its rules for comparing types apply.
func (c *compiler) search(v *view, test *syntax.Expr) (least []int64, err error) {
	const probes = 2000
	for rest := v.column.Range; !rest.Empty(); {
		unit, steps := max(1, rest.Step), rest.Steps(rest.Greatest)
		stride := steps/probes + 1
		points := progression{rest.Least, stride * unit, int(steps / stride)}
		passed := kernel.NewSet(points.size())
		if err := c.sift(&subject{expr: test, inputs: []input{{t: v.t, domain: points}}}, 1, points.size(), passed); err != nil {
			return nil, err
		}
		first := uint32(1)
		for int(first) < points.size() && !passed.Has(first) {
			first++
		}
		if int(first) < points.size() {
			passes, _ := points.ordinal(first)
			least, rest.Greatest = []int64{passes}, passes-int64(unit)
		}
		fails, _ := points.ordinal(first - 1)
		if first == 1 || fails >= rest.Greatest {
			break
		}
		rest.Least = fails + int64(unit)
	}
	return least, nil
}
