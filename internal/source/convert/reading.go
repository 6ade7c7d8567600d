package convert

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A reading is one way to take text for a value. DuckDB's casts alone are too
// lenient: they round 1.7 to an integer and drop the time from a date.
type reading struct {
	typ     duck.Type
	pattern string                   // what the whole text must match, if anything
	parse   func(text string) string // SQL for the value, NULL if there is none; nil is a cast
	decimal string                   // the decimal separator that it assumes
	format  string                   // the date format that it assumes
	doubt   bool                     // it is never taken unasked
	note    string                   // follows the name of the column
}

// value is SQL for the value of a text that matches the pattern.
func (r reading) value(text string) string {
	if r.parse != nil {
		text = r.parse(text)
	}
	return fmt.Sprintf("TRY_CAST(%s AS %s)", text, r.typ)
}

// fits is SQL that is true when the text can be read this way, and never NULL.
func (r reading) fits(text string) string {
	parses := r.value(text) + " IS NOT NULL"
	if r.pattern == "" {
		return parses
	}
	return fmt.Sprintf("CASE WHEN regexp_full_match(%s, %s) THEN %s ELSE false END", text, duck.Text(r.pattern), parses)
}

// inAccounts also reads negative numbers as accounts have them: (5) and 5-.
func (r reading) inAccounts() reading {
	parse := r.parse
	r.pattern = fmt.Sprintf(`%s|\((%[1]s)\)|(%[1]s)-`, r.pattern)
	r.parse = func(text string) string {
		text = fmt.Sprintf(`regexp_replace(%s, '^\((.*)\)$|^(.*)-$', '-\1\2')`, text)
		if parse != nil {
			return parse(text)
		}
		return text
	}
	return r
}

// contents is what the format of a file already says about a column.
type contents int

const (
	anything contents = iota
	numbers           // JSON numbers
	texts             // JSON strings, which may be dates but are never numbers
)

// readings lists the readings that a column may get, the preferred first.
func (j *job) readings(holds contents) []reading {
	// A leading zero, or a plus before many digits, marks a code or a telephone number.
	const whole = `(-?(0|[1-9]\d*)|\+(0|[1-9]\d{0,5}))`
	integers := []reading{
		{typ: duck.BigInt, pattern: whole},
		{typ: "DECIMAL(38,0)", pattern: whole, note: "has integers too wide for BIGINT, so it is DECIMAL(38,0)"},
	}
	// A DOUBLE holds every integer of 15 digits.
	fractions := j.numberReadings(`(-?(0|[1-9]\d{0,14})|\+(0|[1-9]\d{0,5}))`, `(0|[1-9]\d*)`, holds)
	others := []reading{
		{typ: duck.Boolean, pattern: `(?i)true|false`},
		{typ: duck.Varchar, pattern: `[-+]?\d+`,
			note: "stays text to keep leading zeros, plus signs or very long numbers; --type chooses another type"},
		{typ: duck.Varchar, pattern: `-?\p{Sc} ?-?[\d.,]+|-?[\d.,]+( ?[%\p{Sc}]| \pL{1,3})`,
			note: "stays text because its numbers carry a unit or a currency sign"},
	}
	for _, r := range fractions {
		if r.typ == duck.Double && r.note != "" { // these take every number of their style
			others = append(others, reading{typ: duck.Varchar, pattern: r.inAccounts().pattern,
				note: "stays text because it has numbers such as (5) or 5-; --type with DOUBLE or a DECIMAL reads those as negative"})
		}
	}
	given, dates := j.dateReadings()
	switch holds {
	case numbers:
		return slices.Concat(integers, fractions, others)
	case texts:
		quoted := reading{
			typ: duck.Varchar, pattern: `-?\d+(\.\d+)?`,
			note: "stays text because its numbers are in quotes; --type chooses another type",
		}
		return append(slices.Concat(given, dates), quoted)
	default:
		// A program that writes an exponent gives it a sign, or has fractions too.
		codes := []reading{{typ: duck.Varchar, pattern: `0|[1-9]\d{0,37}|\d+[eE]\d+`,
			note: "stays text because values such as 12E3 may be codes; --type chooses another type"}}
		return slices.Concat(given, integers, codes, fractions, dates, others)
	}
}

// numberReadings takes the patterns of a whole number and of the digits before
// a separator. The first reading has no separator, so a column that needs a
// later one holds at least one.
func (j *job) numberReadings(whole, digits string, holds contents) []reading {
	const exponent, space = `[eE][-+]?\d{1,3}`, `[ '’\x{a0}\x{202f}]`
	plain := fmt.Sprintf(`%s|[-+]?(%s%s|(?i:inf|infinity))`, whole, digits, exponent)
	fraction := func(point string) string {
		return fmt.Sprintf(`%s|[-+]?(%s%s\d*|%[3]s\d+)(%s)?`, plain, digits, point, exponent)
	}
	readings := []reading{{typ: duck.Double, pattern: plain}, {typ: duck.Double, decimal: ".", pattern: fraction(`\.`)}}
	if holds == numbers {
		return readings
	}
	for _, style := range []struct{ decimal, thousands, note string }{
		{"", space, "was read with thousands separators, as in 1 234"},
		{".", ",|" + space, "was read with thousands separators, as in 1,234.5"},
		{",", `\.|` + space, "was read with a decimal comma, as in 1.234,5"},
	} {
		groups := `[-+]?[1-9]\d{0,2}((` + style.thousands + `)\d{3})+`
		r := reading{typ: duck.BigInt, decimal: style.decimal, pattern: whole + "|" + groups, note: style.note}
		r.parse = func(text string) string {
			return fmt.Sprintf("replace(regexp_replace(%s, %s, '', 'g'), ',', '.')", text, duck.Text(style.thousands))
		}
		readings = append(readings, r)
		if point := regexp.QuoteMeta(style.decimal); point != "" {
			r.typ, r.pattern = duck.Double, fraction(point)+"|"+groups+"("+point+`\d*)?`
			readings = append(readings, r)
		}
	}
	return slices.DeleteFunc(readings, func(r reading) bool {
		return j.DecimalSeparator != "" && r.decimal != "" && r.decimal != j.DecimalSeparator
	})
}
