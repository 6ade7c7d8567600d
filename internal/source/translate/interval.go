package translate

import (
	"cmp"
	"fmt"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

const (
	microsPerMilli  = 1000
	microsPerSecond = 1000 * microsPerMilli
	microsPerDay    = 86400 * microsPerSecond
)

// A span is an interval, as SQL for its three counts. One that is blank is zero.
// Trino's own intervals cannot mix months with days, and stop at milliseconds.
type span struct {
	months, days, micros string
	// fine says that micros may not be whole milliseconds.
	fine bool
}

// total is the length in microseconds by which DuckDB compares intervals.
func (s span) total() string {
	return fmt.Sprintf("((%s * 30 + %s) * %d + %s)", cmp.Or(s.months, "0"), cmp.Or(s.days, "0"), microsPerDay, cmp.Or(s.micros, "0"))
}

func (s span) times(factor string) span {
	for _, count := range []*string{&s.months, &s.days, &s.micros} {
		if *count != "" {
			*count = "(" + *count + " * " + factor + ")"
		}
	}
	return s
}

// counts has DuckDB take a constant interval apart.
func (t *translation) counts(interval *syntax.Expr) (months, days, micros int64) {
	literal, err := t.binder.LiteralOver(t.ctx, "", `SELECT concat_ws(' ', 12 * year(i) + month(i), day(i),
		(hour(i) * 60 + minute(i)) * 60000000 + microsecond(i))
		FROM (SELECT `+interval.String()+" AS i)")
	if err == nil {
		_, err = fmt.Sscan(literal.Args[0].Name, &months, &days, &micros)
	}
	t.fail(err)
	return months, days, micros
}

func (t *translation) constantSpan(interval *syntax.Expr) span {
	months, days, micros := t.counts(interval)
	count := func(n int64) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("BIGINT '%d'", n)
	}
	s := span{months: count(months), days: count(days), micros: count(micros), fine: micros%microsPerMilli != 0}
	if s == (span{}) {
		s.micros = "BIGINT '0'" // times NULL, it is NULL
	}
	return s
}

// A spanUnit is the length of a unit, in one of the three counts.
type spanUnit struct{ months, days, micros int64 }

var spanUnits = map[string]spanUnit{
	"to_years": {months: 12}, "to_quarters": {months: 3}, "to_months": {months: 1}, "to_weeks": {days: 7}, "to_days": {days: 1},
	"to_hours": {micros: 3600 * microsPerSecond}, "to_minutes": {micros: 60 * microsPerSecond}, "to_seconds": {micros: microsPerSecond},
	"to_milliseconds": {micros: microsPerMilli}, "to_microseconds": {micros: 1},
}

// spanOf translates INTERVAL (n) DAY and its like.
func (t *translation) spanOf(e *syntax.Expr) value {
	amount := e.Args[0]
	if amount.Op == syntax.Cast && amount.Name == string(duck.Double) { // the parser's doing
		amount = amount.Args[0]
	}
	n := t.expr(amount)
	if !n.typ.Integer() {
		return t.refuse("%s() of a value of type %s", e.Name, n.typ)
	}
	s := t.constantSpan(syntax.New(syntax.Call, e.Name, syntax.One))
	return value{typ: intervalType, span: s.times(t.cast(n, duck.BigInt).sql)}
}

// calendar translates arithmetic on dates, timestamps and intervals.
func (t *translation) calendar(op string, args []value, result duck.Type) value {
	if len(args) == 1 {
		args = append(args, t.number(map[string]int64{"+": 1, "-": -1}[op]))
		op = "*"
	}
	a, b := args[0], args[1]
	if op == "+" && b.typ.Temporal() || op == "*" && b.typ == intervalType {
		a, b = b, a
	}
	sign := op + "1"
	switch {
	case a.absent || b.absent:
		return t.cast(null, result)
	case op == "*" && b.typ.Integer():
		return value{typ: intervalType, span: a.span.times(t.cast(b, duck.BigInt).sql)}
	case op != "+" && op != "-":
	case a.typ == duck.Date && b.typ.Integer():
		return value{sql: t.fill("date_add('day', "+sign+" * $2, $1)", a, t.cast(b, duck.BigInt)), typ: duck.Date}
	case op == "-" && result == duck.BigInt:
		return value{sql: t.fill("date_diff('day', $2, $1)", t.castAll(args, duck.Date)...), typ: result}
	case op == "-" && result == intervalType && a.typ != intervalType:
		// DuckDB counts the days between two instants on the calendar, where they are not all as long.
		ends, typ := t.unify(args)
		if typ == duck.TimestampTZ && !t.zone().utc() {
			return t.refuse("the difference of two TIMESTAMPTZs outside UTC; subtract their epoch()")
		}
		return value{typ: intervalType, span: span{micros: "(" + t.ticks(ends[0], 6) + " - " + t.ticks(ends[1], 6) + ")", fine: true}}
	case result.Temporal() && b.typ == intervalType:
		return t.shift(t.cast(a, result), b.span.times(sign), op == "-")
	}
	return t.refuse("%s %s %s", a.typ, op, b.typ)
}

// shift moves a timestamp by months, then days, then time. An instant moves by the first
// two on the wall clock, and when they are subtracted, it moves by the time first.
func (t *translation) shift(v value, by span, subtracted bool) value {
	if by.fine {
		return t.refuse("adding an interval that may have fractions of a millisecond")
	}
	byTime := func(v value) value {
		if by.micros != "" {
			added := fmt.Sprintf("date_add('millisecond', %s / %d, %s)", by.micros, microsPerMilli, t.as(v.sql, v.typ).sql)
			v = value{sql: added, typ: v.typ}
		}
		return v
	}
	byCalendar := func(v value) value { return t.step(t.step(v, "month", by.months), "day", by.days) }
	switch {
	case v.typ == duck.TimestampNS:
		return t.refuse("adding an interval to a %s", v.typ)
	case v.typ == duck.TimestampTZ && subtracted:
		return byCalendar(byTime(v))
	default:
		return byTime(byCalendar(v))
	}
}

// step moves a timestamp by some months or days on the wall clock. When an instant moves
// by days to a time that the clock shows twice, it takes the one at its own offset.
func (t *translation) step(v value, unit, count string) value {
	if count == "" {
		return v
	}
	wall := value{sql: "date_add('" + unit + "', " + count + ", " + t.wall(v).sql + ")", typ: duck.Timestamp}
	moved := t.cast(wall, v.typ)
	if unit == "day" && v.typ == duck.TimestampTZ && !t.zone().utc() {
		even := value{sql: "date_add('hour', 24 * " + count + ", " + v.sql + ")", typ: v.typ}
		moved.sql = t.fill("if($1 = $2, $3, $4)", t.wall(even), wall, even, moved)
	}
	return moved
}
