package translate

import (
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// zone is the engine's time zone. Trino's sessions are in UTC, and its values have zones of their own.
func (t *translation) zone() value {
	return t.constant(syntax.New(syntax.Call, "current_setting", syntax.New(syntax.String, "TimeZone")))
}

func (v value) utc() bool { return v.text == "UTC" || v.text == "Etc/UTC" }

// wall gives a date or a timestamp as a clock in the engine's zone shows it.
func (t *translation) wall(v value) value {
	if v.typ == duck.Date {
		return v
	}
	return t.cast(v, duck.Timestamp)
}

func (t *translation) wallIn(instant, zone value) value {
	return t.as(t.fill("at_timezone($1, $2)", instant, zone), duck.Timestamp)
}

// instantIn gives the moment at which a zone's clocks show a time. When they show
// it twice, DuckDB takes the second and Trino the first. It is put in UTC, where
// the text in which results arrive is never in doubt.
func (t *translation) instantIn(wall, zone value) value {
	const later = "date_add('hour', -3, with_timezone(date_add('hour', 3, $1), $2))"
	template := "at_timezone(if(CAST(" + later + " AS TIMESTAMP(6)) = $1, " + later + ", with_timezone($1, $2)), 'UTC')"
	if zone.utc() {
		template = "with_timezone($1, $2)"
	}
	return value{sql: t.fill(template, wall, zone), typ: duck.TimestampTZ}
}

func (t *translation) toTemporal(v value, to duck.Type) value {
	switch {
	case to == duck.TimestampTZ:
		return t.instantIn(t.cast(v, duck.Timestamp), t.zone())
	case v.typ == duck.TimestampTZ:
		return t.cast(t.wallIn(v, t.zone()), to)
	case v.typ == duck.TimestampNS && to == duck.Date: // DuckDB rounds to microseconds on the way
		return t.as(t.as(v.sql, duck.Timestamp).sql, to)
	default:
		return t.as(v.sql, to)
	}
}

// atTimeZone translates AT TIME ZONE, which turns either kind of timestamp into the other.
func atTimeZone(t *translation, name string, args []value) value {
	if len(args) != 2 || !args[1].typ.Temporal() {
		return t.refuse("this form of timezone()")
	}
	// The engines disagree on abbreviations and offsets.
	if zone := t.fixed(name, args[0]); zone != "UTC" && !regionName().MatchString(zone) {
		return t.refuse("the time zone %q; name it like Europe/Paris", zone)
	}
	if t.resultOf(name, args...) == duck.Timestamp {
		return t.wallIn(t.cast(args[1], duck.TimestampTZ), args[0])
	}
	return t.instantIn(t.cast(args[1], duck.Timestamp), args[0])
}

var regionName = memo.Regexp(`^[A-Za-z]+(/[A-Za-z_-]+)+$`)
