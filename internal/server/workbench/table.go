package workbench

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A page is slow to lay out more than this.
const (
	shownRows  = 1000
	shownCells = 20_000
)

type column struct {
	ballpark.Column
	Numeric   bool `json:"numeric"`
	Estimated bool `json:"estimated"`
}

type row struct {
	Cells []cell `json:"cells"`
	// Settled is set if the answer says whether its rows are.
	Settled *bool `json:"settled,omitempty"`
	// Extra says that a check finds no such row in the exact answer.
	Extra bool `json:"extra,omitempty"`
}

type cell struct {
	render.Shown
	Null bool `json:"null,omitempty"`
	// Digits has all of an exact number's, if its text has other characters or fewer.
	Digits string `json:"digits,omitempty"`
}

// head gives the rows that a view shows.
func head(answer *ballpark.Answer) [][]any {
	return render.Head(answer, min(shownRows, 1+shownCells/max(1, len(answer.Columns)))).Rows
}

func (v *view) addTable(answer *ballpark.Answer) {
	shown := head(answer)
	if len(shown) < len(answer.Rows) {
		v.Notes = append(v.Notes,
			note{Text: fmt.Sprintf("the table shows the first %s; the CSV has them all", render.Plural(len(shown), "row"))})
	}
	settles := answer.Settled != nil && (!answer.Met || !answer.Exact && answer.Promise != "")
	v.Rows = make([]row, len(shown))
	for r := range shown {
		if settles {
			v.Rows[r].Settled = new(!render.Unsettled(answer, r))
		}
		v.Rows[r].Extra = answer.Verification != nil && slices.Contains(answer.Verification.Extra, r)
	}
	for c, source := range answer.Columns {
		heading, amounts := column{Column: source, Numeric: source.Numeric()}, holdsAmounts(answer, c)
		number := render.Aligned(source, shown, c)
		for r, values := range shown {
			bounded := answer.Bounds[r][c] != nil
			one := cell{Shown: render.Show(answer, r, c), Null: values[c] == nil && !bounded}
			_, floating := values[c].(float64)
			if _, numeric := ballpark.Float(values[c]); numeric && !bounded && (amounts || floating) {
				one.write(number(values[c]), amounts)
			}
			one.Text = render.Printable(one.Text)
			heading.Estimated = heading.Estimated || bounded
			v.Rows[r].Cells = append(v.Rows[r].Cells, one)
		}
		v.Columns = append(v.Columns, heading)
	}
}

// write shows an exact number as it is easiest to read.
func (c *cell) write(number string, separated bool) {
	if !separated {
		number = strings.ReplaceAll(number, ",", "")
	}
	if number != c.Text {
		c.Text, c.Digits = number, c.Text
	}
}

// codeName matches the names of columns whose numbers are labels.
var codeName = regexp.MustCompile(`(?i:(^|[_\W])(id|key|code|zip|number|no|phone))$|[a-z](Id|ID|Key|Code|No)$|key$`)

// holdsAmounts reports whether a column's numbers read better with their thousands apart, as years and identifiers do not.
func holdsAmounts(answer *ballpark.Answer, c int) bool {
	if slices.Contains(answer.Measures, c) {
		return true
	}
	return !codeName.MatchString(answer.Columns[c].Name) && slices.ContainsFunc(head(answer), func(row []any) bool {
		x, numeric := ballpark.Float(row[c])
		return numeric && (math.Abs(x) >= 10_000 || x != math.Trunc(x))
	})
}

// plainRows reports whether an answer is a list of records, which a chart would only hide.
// It is not if its query groups, or if it is a small table that no bare LIMIT has picked.
func plainRows(sql string, answer *ballpark.Answer) bool {
	const mostColumns, mostRows = 3, 40
	tokens := syntax.Phrase(syntax.Tokens(sql))
	if len(answer.Measures) > 0 || tokens.Has("group", "by") {
		return false
	}
	return len(answer.Columns) > mostColumns || len(answer.Rows) > mostRows || tokens.Has("limit") && !tokens.Has("order", "by")
}
