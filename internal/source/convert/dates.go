package convert

import (
	"fmt"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

// dateReadings gives the readings of --date-format, and those that need no option.
func (j *job) dateReadings() (given, known []reading) {
	const (
		day    = `\d{4}[-/]\d\d?[-/]\d\d?`
		clock  = `\d\d?:\d\d(:\d\d(\.\d{1,6})?)?`
		finest = `\d\d?:\d\d(:\d\d(\.\d{1,9})?)?`
		zone   = `(Z| UTC| ?[-+]\d\d(:?\d\d)?)`
	)
	known = []reading{
		{typ: duck.Date, pattern: day},
		{typ: duck.Timestamp, pattern: day + `([ T]` + clock + `)?`},
		{typ: duck.TimestampNS, pattern: day + `([ T]` + finest + `)?`},
		{typ: duck.TimestampTZ, pattern: day + `[ T]` + clock + `0{0,3}` + zone, parse: joinZone},
		{typ: zonedNanoseconds, pattern: day + `[ T]` + finest + zone, parse: joinZone},
		{typ: "TIME", pattern: `[0-2]\d:\d\d:\d\d(\.\d{1,6})?`},
	}
	add := func(pattern string, doubt bool, formats ...string) {
		for _, format := range formats {
			known = append(known, formatReadings(format, pattern+`( .+)?`, doubt)...)
		}
	}
	for _, s := range []string{"/", ".", "-"} {
		join := func(parts ...string) string { return strings.Join(parts, s) }
		add(`\d\d?\`+s+`\d\d?\`+s+`\d{4}`, j.DateFormat != "", join("%d", "%m", "%Y"), join("%m", "%d", "%Y"))
		part := `\d\d\` + s // 1.2.10 is a version
		if s == "/" {
			part = `\d\d?/`
		}
		add(part+part+`\d\d`, true, join("%d", "%m", "%y"), join("%m", "%d", "%y"), join("%y", "%m", "%d"))
	}
	add(`\d{4}[-/.]\d\d[-/.]\d\d`, false, "%Y.%m.%d", "%Y/%m/%d", "%Y-%m-%d")
	add(`\d\d?[- ]\pL+[- ]\d{4}`, false, "%d %b %Y", "%d-%b-%Y", "%d %B %Y")
	add(`\d\d?-\pL+-\d\d`, true, "%d-%b-%y")
	add(`\pL+ \d\d?, \d{4}`, false, "%b %d, %Y", "%B %d, %Y")
	if j.DateFormat != "" {
		given = formatReadings(j.DateFormat, "", false)
	}
	return given, known
}

// zonedNanoseconds keeps in a copy what TIMESTAMP WITH TIME ZONE would cut off.
const zonedNanoseconds duck.Type = "TIMESTAMPTZ_NS"

func joinZone(text string) string { return "replace(replace(" + text + ", ' +', '+'), ' -', '-')" }

// serialReadings take a spreadsheet's count of days, and serve only --type.
var serialReadings = []reading{
	{typ: duck.Date, pattern: `\d{5}`, parse: serialTime, note: serialNote},
	{typ: duck.Timestamp, pattern: `\d{5}([.,]\d+)?`, parse: serialTime, note: serialNote},
}

const serialNote = "was read as a spreadsheet's serial dates, in which 45292 is 2024-01-01"

func serialTime(text string) string {
	return fmt.Sprintf("TIMESTAMP '1899-12-30' + "+
		"to_milliseconds(TRY_CAST(TRY_CAST(replace(%s, ',', '.') AS DOUBLE) * 86400e3 AS BIGINT))", text)
}

var (
	clockSpecifier = memo.Regexp(`%-?[HIMScXT]`)
	zoneSpecifier  = memo.Regexp(`%[zZ]`)
)

// formatReadings reads a strptime format. One without a time of day also reads
// dates that are followed by one.
func formatReadings(format, pattern string, doubt bool) []reading {
	as := func(typ duck.Type, clocks ...string) reading {
		formats := make([]string, len(clocks))
		for i, clock := range clocks {
			formats[i] = duck.Text(format + clock)
		}
		return reading{
			typ: typ, pattern: pattern, format: format, doubt: doubt, note: "was read as dates of the form " + format,
			parse: func(text string) string { // %Y would take 24 for the year 24
				parsed := fmt.Sprintf("try_strptime(%s, [%s])", text, strings.Join(formats, ", "))
				return fmt.Sprintf("nullif(greatest(%s, DATE '0999-01-01'), DATE '0999-01-01')", parsed)
			},
		}
	}
	switch {
	case zoneSpecifier().MatchString(format):
		return []reading{as(duck.TimestampTZ, "")}
	case clockSpecifier().MatchString(format):
		return []reading{as(duck.Timestamp, "")}
	default:
		return []reading{as(duck.Date, ""), as(duck.Timestamp, " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p", "")}
	}
}
