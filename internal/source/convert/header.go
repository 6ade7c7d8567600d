package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/memo"
)

var (
	// dataLike matches numbers and dates, which are seldom the names of columns.
	dataLike = memo.Regexp(`^\s*[-+]?\d[\d.,:/ TZ+-]*$`)
	// wordLike matches names and units such as kg, % or m2, and no amount such as $5.
	wordLike = memo.Regexp(`^(\D|\pL\d)+$`)
)

// mostHeaderRows is how many rows below the names may be more of the header.
const mostHeaderRows = 3

// checkFirstRows refuses rows that may be more of the header: units, or the
// names below a row of headings. Read as data they would add a row, and turn
// every column into text.
func (j *job) checkFirstRows(l layout, rows []record) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return r.extent() == 0 || len(r.fields) < len(l.header.fields) })
	if len(rows) < 2 {
		return nil
	}
	first, data := rows[0], slices.IndexFunc(rows, func(r record) bool { return slices.ContainsFunc(r.fields, dataLike().MatchString) })
	if data == 0 {
		return nil
	}
	dashes := strings.Trim(strings.Join(first.fields, ""), "- ") == ""
	next := rows[1]
	switch {
	case data > 0 && data <= mostHeaderRows && (dashes || j.wordAboveNumbers(l.header, first, rows[data:])):
		next = rows[data]
	case !j.namesBelowHeadings(l.header, first):
		return nil
	}
	return fmt.Errorf("line %d: %s looks like units or a second row of the header; pass --data-line %d to skip it, "+
		"--header-line %[1]d if it has the names, or --data-line %[1]d if it is data",
		first.line, excerpt(strings.Join(first.fields, l.delimiter)), next.line)
}

// wordAboveNumbers reports whether a record has a word in a column that has no
// other, and mostly numbers or dates. A column with a --type is judged by that.
func (j *job) wordAboveNumbers(header, r record, below []record) bool {
	for i, name := range header.fields {
		if _, forced := j.forcedType(strings.TrimSpace(name)); forced || !j.isWord(r.fields[i]) {
			continue
		}
		numbers, words := 0, 0
		for _, other := range below {
			if i < len(other.fields) && dataLike().MatchString(other.fields[i]) {
				numbers++
			} else if i < len(other.fields) && j.isWord(other.fields[i]) {
				words++
			}
		}
		if words == 0 && 2*numbers > len(below) {
			return true
		}
	}
	return false
}

// namesBelowHeadings reports whether a record is all words, below a header with
// the gaps that merged cells leave. A gap at the start is usual for row names.
func (j *job) namesBelowHeadings(header, r record) bool {
	names := r.fields[:min(r.extent(), len(header.fields))]
	return header.extent() > 0 && len(names) > 1 && slices.Contains(header.fields[1:len(names)], "") &&
		!slices.ContainsFunc(names, func(name string) bool { return !j.isWord(name) })
}

var infinity = memo.Regexp(`^(?i)[-+]?inf(inity)?$`)

func (j *job) isWord(field string) bool {
	field = strings.TrimSpace(field)
	return wordLike().MatchString(field) && !infinity().MatchString(field) &&
		!slices.Contains(usualNulls, field) && !slices.Contains(j.Nulls, field)
}
