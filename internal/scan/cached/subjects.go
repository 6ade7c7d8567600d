package cached

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/calendar"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A subject is an expression, restated over a relation that has one row for each case that the table's rows can be in.
type subject struct {
	id   string
	expr *syntax.Expr
	// inputs are the relation's columns.
	inputs []input
	cases  int
	root   root
	// table has the case for each code of the root. It is nil if they are the same.
	table []uint32
	// join, if set, is SQL that follows the relation in a FROM.
	join string
}

// An input is a column of a subject.
type input struct {
	t      duck.Type
	domain domain
	// code gives that of the input's value in a case. It is nil if they are the same.
	code func(uint32) uint32
}

func inputName(i int) string { return fmt.Sprint("ballpark:input", i) }

// origins lists the table's columns that decide an expression, through any joins.
func (c *compiler) origins(e *syntax.Expr) (names []string) {
	for _, name := range e.Columns() {
		j := c.joinOf(name)
		if j == nil {
			names = append(names, name)
			continue
		}
		for _, other := range syntax.All(j.On...).Columns() {
			if c.joinOf(other) != j {
				names = append(names, c.origins(syntax.Col(other))...)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// subjectOf restates an expression over views. The columns of one join, if it is given, are left as they are.
func (c *compiler) subjectOf(e *syntax.Expr, own *join.Join) (*subject, error) {
	if times := c.periodic(e); times != nil {
		return periodSubject(e, times)
	}
	e = e.Rewrite(c.byDays)
	var views []*view
	var failure error
	mixed := len(c.origins(e)) > 1
	restated := e.Rewrite(func(part *syntax.Expr) *syntax.Expr {
		if failure != nil || part.Constant() {
			return part
		}
		if !c.isInput(part, own, mixed && part != e) {
			return nil
		}
		v, err := c.input(part)
		failure = err
		if !slices.Contains(views, v) {
			views = append(views, v)
		}
		return syntax.Col(inputName(slices.Index(views, v)))
	})
	if failure != nil {
		return nil, failure
	}
	s := &subject{id: restated.String(), expr: restated}
	for _, v := range views {
		s.id += "\x00" + v.id + "\x01"
		s.inputs = append(s.inputs, input{t: v.t, domain: v.domain})
	}
	return s, s.enumerate(views, evaluable(c.pass.Table))
}

// byDays has a count of days, or of longer periods, between two times take the days of those. It is nil for any other expression.
func (c *compiler) byDays(e *syntax.Expr) *syntax.Expr {
	if !calendar.CountsDays(e) {
		return nil
	}
	args := slices.Clone(e.Args)
	for i := 1; i < len(args); i++ {
		switch t, _ := c.typeOf(args[i]); {
		case t == duck.Timestamp && args[i].Op == syntax.Column && c.joinOf(args[i].Name) == nil:
			args[i] = syntax.New(syntax.Call, "date_trunc", syntax.New(syntax.String, "day"), args[i])
		case t != duck.Timestamp && t != duck.Date:
			return nil
		}
	}
	return syntax.New(e.Op, e.Name, args...)
}

// isInput reports whether a part of an expression is to be a view. Where the expression mixes columns, the
// largest parts that have just one are, since they tend to have fewer values than their columns do.
func (c *compiler) isInput(part *syntax.Expr, own *join.Join, mixed bool) bool {
	bound := func(e *syntax.Expr) bool {
		return e.Op == syntax.Variable || own != nil && e.Op == syntax.Column && c.joinOf(e.Name) == own
	}
	switch {
	case part.Any(bound) || part.Op == syntax.NamedArg || part.Op == syntax.List:
		return false
	case part.Op == syntax.Column || c.periodic(part) != nil:
		return true
	case !mixed || len(c.origins(part)) > 1:
		return false
	}
	t, err := c.typeOf(part)
	return err == nil && t.Native()
}

func (c *compiler) input(e *syntax.Expr) (*view, error) {
	v, err := c.function(e)
	if err != nil {
		return nil, err
	}
	size := evaluable(c.pass.Table)
	if v.plain() && !v.within(size) && v.t.Temporal() && v.t != duck.Date { // too many for a dictionary too, as a rule
		return nil, errIndirect
	}
	return c.numbered(v, size)
}

// enumerate decides the cases: the values of a sole view, the codes of a shared root, or else all combinations of values.
func (s *subject) enumerate(views []*view, most int) error {
	if len(views) == 1 {
		s.root, s.table, s.cases = views[0].root, views[0].table, views[0].domain.size()
		return nil
	}
	if len(views) > 1 && !slices.ContainsFunc(views, func(v *view) bool { return !sameRoot(v.root, views[0].root) }) {
		s.root, s.cases = views[0].root, views[0].root.size()
		for i, v := range views {
			s.inputs[i].code = v.code
		}
		return nil
	}
	combinations := 1
	for i, v := range slices.Backward(views) {
		stride, size := uint32(combinations), uint32(v.domain.size())
		s.inputs[i].code = func(code uint32) uint32 { return (max(code, 1) - 1) / stride % size }
		combinations *= int(size)
		if combinations > most {
			return errIndirect
		}
	}
	s.root, s.cases = &productRoot{views}, combinations+1
	return nil
}

func sameRoot(a, b root) bool {
	x, _ := a.(*periodRoot)
	y, _ := b.(*periodRoot)
	return a == b || x != nil && y != nil && *x == *y
}

// ticks has the length of one in each type of timestamp.
var ticks = map[duck.Type]time.Duration{
	duck.Timestamp: time.Microsecond, duck.TimestampTZ: time.Microsecond, duck.TimestampNS: time.Nanosecond,
	"TIMESTAMP_MS": time.Millisecond, "TIMESTAMP_S": time.Second,
}

// periodic gives the column of many times of which an expression is a calendar function, or else nil.
func (c *compiler) periodic(e *syntax.Expr) *view {
	for _, name := range e.Columns() {
		if !calendar.SteadyInQuarters(e, name) || c.joinOf(name) != nil {
			continue
		}
		if v, err := c.function(syntax.Col(name)); err == nil && v.plain() && ticks[v.t] > 0 && !v.within(smallDomain) {
			return v
		}
	}
	return nil
}

// periodSubject has a case for each hour, or in a time zone each quarter hour, from a column's first time to its last.
func periodSubject(e *syntax.Expr, times *view) (*subject, error) {
	length, all := int64(time.Hour/ticks[times.t]), times.column.Range
	if times.t == duck.TimestampTZ {
		length /= 4
	}
	if all.Least < math.MinInt64/2 || all.Greatest > math.MaxInt64/2 || (all.Greatest-all.Least)/length > largeDomain {
		return nil, errIndirect
	}
	first := all.Least - (all.Least%length+length)%length
	starts := progression{first, uint64(length), int((all.Greatest - first) / length)}
	over := func(input int) *syntax.Expr {
		return e.Renamed(map[string]*syntax.Expr{e.Columns()[0]: syntax.Col(inputName(input))})
	}
	s := &subject{
		id: over(0).String() + "\x00periods of " + times.id, expr: over(0), inputs: []input{{t: times.t, domain: starts}},
		cases: starts.size(), root: &periodRoot{times.column, starts},
	}
	if times.t != duck.Timestamp { // a zone's old offsets can split a period, and so can rounding to microseconds
		ends := starts
		ends.first += length - 1
		s.inputs = append(s.inputs, input{t: times.t, domain: ends})
		split := syntax.New(syntax.Compare, "IS DISTINCT FROM", over(0), over(1))
		fail := syntax.New(syntax.Call, "error", syntax.New(syntax.String, "a period is split"))
		s.expr = syntax.New(syntax.Case, "", split, fail, over(0))
	}
	return s, nil
}
