package translate

import (
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// fields has a template for each field of a date or time, by the name of its function.
var fields = map[string]string{}

// units has the field for each other name that date_part, date_trunc and date_diff accept.
var units = map[string]string{
	"y": "year", "yr": "year", "mon": "month", "d": "day", "w": "week", "h": "hour", "hr": "hour", "m": "minute", "min": "minute",
	"s": "second", "sec": "second", "ms": "millisecond", "us": "microsecond", "dow": "dayofweek", "doy": "dayofyear",
}

func init() {
	define(fields, map[string]string{
		"year": "year($1)", "quarter": "quarter($1)", "month": "month($1)", "day dayofmonth": "day($1)",
		"week weekofyear": "week($1)", "isoyear": "year_of_week($1)", "yearweek": "(100 * year_of_week($1) + week($1))",
		"dayofweek weekday": "(day_of_week($1) % 7)", "isodow": "day_of_week($1)", "dayofyear": "day_of_year($1)",
		"decade": "(year($1) / 10)", "century": "((year($1) + 99) / 100)",
		"hour": "hour($1)", "minute": "minute($1)", "second": "second($1)", "millisecond": "(1000 * second($1) + millisecond($1))",
	})
	for name, template := range fields {
		functions[name] = plain("w", template)
	}
	define(functions, map[string]rule{
		"dayname":   plain("w", formatted("'%W'")),
		"monthname": plain("w", formatted("'%M'")),
		"last_day":  plain("w", "last_day_of_month($1)"),
		"make_date": plain("iii", "from_iso8601_date(lpad(CAST($1 AS VARCHAR), greatest(4, length(CAST($1 AS VARCHAR))), '0') "+
			"|| '-' || CAST($2 AS VARCHAR) || '-' || CAST($3 AS VARCHAR))"),
		"date": func(t *translation, _ string, args []value) value { return t.cast(args[0], duck.Date) },

		"to_timestamp": plain("d", "from_unixtime_nanos(1000 * CAST(CAST("+
			strings.ReplaceAll(roundEven, "$1", "($1 * 1e6)")+" AS BIGINT) AS DECIMAL(19,0)))"),
		"make_timestamp": plain("i", "from_unixtime_nanos(1000 * CAST($1 AS DECIMAL(19,0)))"),

		"epoch": epoch, "epoch_ms": epochIn(3), "epoch_us": epochIn(6), "epoch_ns": epochIn(9),
		"date_part datepart": datePart, "date_trunc datetrunc": dateTrunc, "date_diff datediff": dateDiff,
		"time_bucket": timeBucket, "strftime": strftime, "timezone": atTimeZone,
	})
}

// unit gives the field that a constant names.
func (t *translation) unit(function string, v value) string {
	name := strings.ToLower(t.fixed(function, v))
	for _, spelling := range []string{name, strings.TrimSuffix(name, "s")} {
		if units[spelling] != "" {
			return units[spelling]
		} else if fields[spelling] != "" {
			return spelling
		}
	}
	return name
}

// ticks counts from 1970 in units of so many decimal places of a second. Trino
// has no such function, and its DOUBLE of seconds is exact only near zero.
func (t *translation) ticks(v value, places int) string {
	const seconds = "date_diff('second', TIMESTAMP '1970-01-01 00:00:00', $1)"
	switch v.typ {
	case duck.TimestampTZ:
		v = t.wallIn(v, t.quoted("UTC"))
	case duck.Date:
		v = t.cast(v, duck.Timestamp)
	}
	return t.fill(fmt.Sprintf("(%s * 1%s + CAST(to_unixtime(date_add('second', -%[1]s, $1)) * 1e%[3]d AS BIGINT))",
		seconds, strings.Repeat("0", places), places), v)
}

func epoch(t *translation, name string, args []value) value {
	switch v := args[0]; {
	case v.typ.Temporal():
		return value{sql: "(" + t.ticks(v, 6) + " / 1e6)", typ: duck.Double}
	case v.typ == intervalType && v.span.months == "":
		return value{sql: "(" + v.span.total() + " / 1e6)", typ: duck.Double}
	default:
		return t.refuse("%s() of this %s", name, v.typ)
	}
}

func epochIn(places int) rule {
	return func(t *translation, name string, args []value) value {
		if args[0].typ.Temporal() {
			return value{sql: t.ticks(args[0], places), typ: duck.BigInt}
		}
		return plain("i", "date_add('millisecond', $1, TIMESTAMP '1970-01-01 00:00:00.000')")(t, name, args)
	}
}

func datePart(t *translation, name string, args []value) value {
	unit, result := t.unit(name, args[0]), t.resultOf(name, args...)
	switch {
	case unit == "epoch":
		return t.cast(epoch(t, unit, args[1:]), result)
	case fields[unit] == "":
		return t.refuse("the part %s of a date", unit)
	default:
		return t.cast(t.apply(name, form{"w", fields[unit]}, args[1:], duck.BigInt), result)
	}
}

// truncations are the units that Trino truncates to, with true for those shorter than a day.
var truncations = map[string]bool{
	"year": false, "quarter": false, "month": false, "week": false, "day": false,
	"hour": true, "minute": true, "second": true, "millisecond": true,
}

// truncated gives the start of a unit on the wall clock.
func (t *translation) truncated(function, unit string, v value) value {
	short, known := truncations[unit]
	switch {
	case !known || !v.typ.Temporal():
		return t.refuse("%s() by %s of a value of type %s", function, unit, v.typ)
	case short:
		v = t.cast(v, duck.Timestamp)
	default:
		v = t.wall(v)
	}
	return value{sql: "date_trunc('" + unit + "', " + v.sql + ")", typ: v.typ}
}

func dateTrunc(t *translation, name string, args []value) value {
	return t.cast(t.truncated(name, t.unit(name, args[0]), args[1]), t.resultOf(name, args...))
}

// dateDiff counts the boundaries between two times, where Trino counts whole units.
func dateDiff(t *translation, name string, args []value) value {
	unit := t.unit(name, args[0])
	ends, typ := t.unify(args[1:])
	template := "date_diff('" + unit + "', $1, $2)"
	if unit == "week" {
		unit, template = "day", "(date_diff('day', $1, $2) / 7)"
	}
	for i, end := range ends {
		ends[i] = t.truncated(name, unit, end)
		if truncations[unit] && typ == duck.TimestampTZ {
			ends[i] = t.cast(ends[i], typ)
		}
	}
	return value{sql: t.fill(template, ends...), typ: duck.BigInt}
}

// timeBucket takes widths of whole months, which count from 2000, or of whole seconds, which count from its first Monday.
func timeBucket(t *translation, name string, args []value) value {
	t.fixed(name, args[0])
	if len(args) != 2 || t.err != nil {
		return t.refuse("time_bucket() with an origin, an offset or a zone")
	}
	months, days, micros := t.counts(t.cast(args[0], intervalType).source)
	unit, width, origin := "second", (days*microsPerDay+micros)/microsPerSecond, "TIMESTAMP '2000-01-03 00:00:00'"
	if months != 0 {
		unit, width, origin = "month", months, "TIMESTAMP '2000-01-01 00:00:00'"
	}
	if width <= 0 || micros%microsPerSecond != 0 || months != 0 && (days != 0 || micros != 0) {
		return t.refuse("time_bucket() of the width %s", args[0].text)
	}
	v, utc := args[1], t.quoted("UTC")
	if v.typ == duck.TimestampTZ {
		v = t.wallIn(v, utc)
	}
	count := value{sql: fmt.Sprintf("date_diff('%s', %s, %s)", unit, origin, t.truncated(name, unit, v).sql)}
	start := t.fill(fmt.Sprintf("date_add('%s', $1 - ($1 %% %d + %[2]d) %% %[2]d, %s)", unit, width, origin), count)
	if args[1].typ == duck.TimestampTZ {
		return t.instantIn(value{sql: start}, utc)
	}
	return t.as(start, t.resultOf(name, args...))
}

// formatted is a template that writes a time. Trino would first round it, perhaps into the next day.
func formatted(format string) string {
	return "date_format(date_trunc('second', CAST($1 AS TIMESTAMP(6))), " + format + ")"
}

// specifiers has what Trino's date_format takes for each of strftime's.
var specifiers = map[string]string{
	"%Y": "%Y", "%y": "%y", "%m": "%m", "%-m": "%c", "%d": "%d", "%-d": "%e", "%j": "%j", "%H": "%H", "%-H": "%k", "%I": "%h", "%-I": "%l",
	"%M": "%i", "%S": "%s", "%p": "%p", "%a": "%a", "%A": "%W", "%b": "%b", "%h": "%b", "%B": "%M", "%G": "%x", "%V": "%v", "%%": "%%",
	"%x": "%Y-%m-%d", "%X": "%H:%i:%s", "%c": "%Y-%m-%d %H:%i:%s", "%T": "%H:%i:%s",
}

var specifier = memo.Regexp(`%-?.?`)

func strftime(t *translation, name string, args []value) value {
	if args[1].typ.Temporal() {
		args = []value{args[1], args[0]}
	}
	if args[0].typ == duck.TimestampNS { // here alone, DuckDB does not round it first
		args[0] = t.as("date_trunc('second', "+args[0].sql+")", duck.Timestamp)
	}
	format := specifier().ReplaceAllStringFunc(t.fixed(name, args[1]), func(s string) string {
		if specifiers[s] == "" {
			t.refuse("%s in the format of strftime()", s)
		}
		return specifiers[s]
	})
	return t.apply(name, form{"wt", formatted("$2")}, []value{args[0], t.quoted(format)}, duck.Varchar)
}
