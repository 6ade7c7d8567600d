package resident

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/calendar"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// asNumber is SQL for a DOUBLE that sorts as the value does. Times count
// microseconds, and one between two of those falls halfway.
func asNumber(sql string, t duck.Type) string {
	if !t.Temporal() {
		return "CAST(" + sql + " AS DOUBLE)"
	}
	finite := "epoch_us(%[1]s)::DOUBLE"
	if t == duck.TimestampNS {
		finite = "(epoch_ns(%[1]s) // 1000)::DOUBLE + 0.5e0 * sign(epoch_ns(%[1]s) %% 1000)"
	}
	return fmt.Sprintf("CASE WHEN isfinite(%[1]s) THEN "+finite+" WHEN %[1]s > '2000-01-01' THEN 'inf' WHEN %[1]s IS NOT NULL THEN '-inf' END", sql)
}

// comparison compiles "subject op constant" as a test of the subject's numbers.
// It is nil unless the numbers are sure to compare as the values do.
func (k *compiler) comparison(e *syntax.Expr) predicate {
	subject, op, constant, ok := e.AgainstConstant()
	if !ok {
		return nil
	}
	t, err := k.binder.TypeOf(k.ctx, subject, k.columns)
	if err != nil {
		k.err = err
		return nil
	}
	width, scale, exact := t.Digits()
	if !t.Temporal() && t != duck.Double && (!exact || scale > 0 && width > 18) {
		return nil
	}
	c := k.number(constant, t)
	// Beyond 15 digits, neighbouring values may share a float64.
	limit := 4e15
	if exact {
		limit = 1e15 / math.Pow10(scale)
	}
	if !(math.Abs(c) < limit) {
		return nil
	}

	in := k.input(numbersKind, asNumber(subject.String(), t))
	below := between{in, math.Inf(-1), math.Nextafter(c, math.Inf(-1))}
	above := between{in, math.Nextafter(c, math.Inf(1)), math.Inf(1)}
	switch op {
	case "<":
		return below
	case "<=":
		return between{in, math.Inf(-1), c}
	case ">":
		return above
	case ">=":
		return between{in, c, math.Inf(1)}
	case "=":
		return between{in, c, c}
	default:
		return anyOf{below, above}
	}
}

// plainNumber reports whether e is a literal that a float64 tells from every other such.
func plainNumber(e *syntax.Expr) bool {
	return e.Op == syntax.Number && len(e.Name) <= 15 && !strings.ContainsAny(e.Name, "eE")
}

// number gives a constant as asNumber would give the value of type t that equals it.
func (k *compiler) number(constant *syntax.Expr, t duck.Type) float64 {
	if x, err := strconv.ParseFloat(constant.Name, 64); err == nil && plainNumber(constant) && t.Numeric() {
		return x
	}
	if instant, ok := calendar.Literal(constant, t); ok {
		return float64(instant.UnixMicro())
	}
	id := [2]string{duck.ModeOf(k.ctx).String() + string(t), constant.String()}
	x, known := k.constants.Get(id)
	if known {
		return x
	}
	rows, err := k.engine.Rows(k.ctx, fmt.Sprintf("SELECT %s, converted = %s, typeof(%[2]s) FROM (SELECT CAST(%[2]s AS %s) AS converted)", asNumber("converted", t), constant, t))
	if k.ctx.Err() != nil {
		k.err = k.ctx.Err()
		return math.NaN()
	}
	x = math.NaN()
	// With a constant of these types DuckDB converts the subject, and values that differ may become equal.
	converts := func(own any) bool {
		return own == string(duck.Float) || own == string(duck.TimestampTZ) && t != duck.TimestampTZ && t != duck.Date
	}
	if err == nil && rows[0][1] == true && !converts(rows[0][2]) {
		if value, present := rows[0][0].(float64); present && (t != duck.TimestampNS || value == math.Trunc(value)) {
			x = value
		}
	}
	k.constants.Add(id, x)
	return x
}
