package pgsql

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// unit reads the name of a part of a time, and gives its usual one.
func (t *translator) unit(v value) string {
	name := strings.ToLower(t.constantText(v, "a unit of time", "day"))
	for _, usual := range strings.Fields("microseconds milliseconds second minute hour day week month quarter year decade century millennium") {
		if one, known := intervalUnits[name]; known && one == intervalUnits[usual] {
			return usual
		}
	}
	return name
}

// yearUnits are those that DuckDB counts through a year 0, and that it lacks for an infinite date.
var yearUnits = set("year isoyear decade century millennium")

// datePart is the rule for that and extract.
func datePart(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 2 || c.args[0].Dims > 0 {
		return null, false
	}
	of := t.settle(c.args[1], timestampTZ)
	if !of.isInstant() && !of.is("time", "interval") {
		return null, false
	}
	var part value
	unit := t.unit(c.args[0])
	switch {
	case unit == "julian":
		t.refuse("the Julian day")
	case unit == "epoch" && of.is("date"):
		part = t.fill(whole, "CAST(epoch($1) AS BIGINT)", of)
	case unit == "epoch":
		part = t.fill(quotient, "epoch($1)", of)
	case unit == "second":
		part = t.fill(Type{Name: "numeric", scale: 6}, "(microsecond($1) * 0.000001)", of)
	case unit == "milliseconds":
		part = t.fill(Type{Name: "numeric", scale: 3}, "(microsecond($1) * 0.001)", of)
	default:
		part = t.fill(whole, "date_part($2, $1)", of, literal(unit))
	}
	switch {
	case !of.isInstant():
	case unit == "epoch":
		part = t.fill(part.Type, "CASE WHEN isinf($1) THEN $2 ELSE $3 END", of, refusal("the epoch of an infinite date"), part)
	case yearUnits[unit]:
		part = t.fill(part.Type, "CASE WHEN isinf($1) OR year($1) < 1 THEN $2 ELSE $3 END",
			of, refusal("the "+unit+" of a date that is infinite or BC"), part)
	}
	if c.name == "date_part" {
		return t.plainCast(part, float8), true
	}
	return part, true
}

func dateTrunc(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) < 2 || len(c.args) > 3 {
		return null, false
	}
	of := t.settle(c.args[1], timestampTZ)
	if !of.isInstant() && !of.is("interval") {
		return null, false
	}
	if len(c.args) == 3 {
		local := t.call(&call{name: "timezone", args: []value{c.args[2], t.cast(of, timestampTZ)}})
		start, _ := dateTrunc(t, &call{args: []value{c.args[0], local}})
		return atTimeZone(t, &call{args: []value{c.args[2], start}})
	}
	unit := t.unit(c.args[0])
	template := "date_trunc($2, $1)"
	if (unit == "century" || unit == "millennium") && !of.is("interval") { // they start with the year 1
		template = "(date_trunc($2, $1 - INTERVAL 1 YEAR) + INTERVAL 1 YEAR)"
	}
	start := t.fill(of.Type, template, of, literal(unit))
	if of.is("date") {
		return t.plainCast(start, timestampTZ), true
	}
	return start, true
}

func dateBin(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 3 {
		return null, false
	}
	stride := t.settle(c.args[0], interval)
	if s := t.span(t.constantText(stride, "a stride for date_bin", "1 day")); s.months != 0 || s.days*microsInDay+s.micros <= 0 {
		t.fail(stateBadValue, "the stride of date_bin must be positive, and have no months or years")
	}
	times, of := t.unify(c.args[1:])
	if of.is("timestamp") {
		return t.fill(of, "time_bucket($*)", stride, t.passed(times[0], of.Name), t.passed(times[1], of.Name)), true
	}
	return t.fill(timestampTZ, "timezone('UTC', time_bucket($1, timezone('UTC', $2), timezone('UTC', $3)))",
		stride, t.cast(times[0], timestampTZ), t.cast(times[1], timestampTZ)), true
}

// atTimeZone is the rule for timezone, which AT TIME ZONE calls.
func atTimeZone(t *translator, c *call) (_ value, applies bool) {
	if len(c.args) != 2 {
		return null, false
	}
	zone, of := c.args[0], t.settle(c.args[1], timestampTZ)
	if !of.isInstant() {
		return null, false
	}
	result := timestampTZ
	if !of.is("timestamp") {
		of, result = t.cast(of, timestampTZ), timestamp
	}
	var east time.Duration
	switch {
	case zone.is("interval"):
		s := t.span(t.constantText(zone, "an interval as a time zone", "0"))
		east = time.Duration(s.micros) * time.Microsecond
	case zone.constant:
		var name string
		if name, east = t.zone(zone.text); name != "" {
			return t.fill(result, "timezone($*)", literal(name), of), true
		}
	default: // DuckDB reads abbreviations and offsets otherwise
		return t.fill(result, "timezone(CASE WHEN contains($1, '/') OR upper($1) = 'UTC' THEN $1 ELSE 'not a region: ' || $1 END, $2)",
			t.settle(zone, textType), of), true
	}
	shift := t.interval(fmt.Sprint(east.Microseconds(), " us"))
	switch {
	case east == 0:
		return t.fill(result, "timezone('UTC', $1)", of), true
	case result == timestamp:
		return t.fill(result, "(timezone('UTC', $1) + $2)", of, shift), true
	default:
		return t.fill(result, "timezone('UTC', $1 - $2)", of, shift), true
	}
}

func (t *translator) makeInterval(c *call) value {
	names := []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}
	sum := t.interval("0")
	for i, arg := range c.args {
		if at := slices.Index(names, arg.name); c.named && at >= 0 {
			i = at
		} else if i >= len(names) {
			t.fail(stateSyntax, "make_interval takes %d arguments", len(names))
		}
		if names[i] == "secs" {
			arg = t.fill(interval, "to_seconds($1)", t.cast(arg, float8))
		} else {
			arg = t.fill(interval, "to_"+strings.Replace(names[i], "mins", "minutes", 1)+"(CAST($1 AS INTEGER))", t.settle(arg, int4))
		}
		sum = t.infix(interval, sum, "+", arg)
	}
	return sum
}
