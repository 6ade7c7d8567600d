package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/ballpark-sql/ballpark"
)

// A column is a heading and its cells, as text.
type column struct {
	cells []string // the heading first
	right bool
}

// gutter parts the columns of a table.
const gutter = "  "

// Table writes aligned columns for a terminal. Each part of an answer has its own widths.
func Table(w io.Writer, answer *ballpark.Answer) error {
	if IsPlan(answer) || answer.Offset > 0 {
		return grid(w, layOut(answer, Printable), "", gutter, "", nil)
	}
	return ruled(w, layOut(answer, Printable))
}

// IsPlan reports whether an answer is the lines of an EXPLAIN.
func IsPlan(answer *ballpark.Answer) bool {
	return len(answer.Columns) == 1 && answer.Columns[0].Name == "QUERY PLAN"
}

func ruled(w io.Writer, columns []column) error {
	return grid(w, columns, "", gutter, "", func(width int, _ bool) string { return strings.Repeat("─", width) })
}

var markup = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "&", "&amp;", "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "~", `\~`)

// Markdown writes a pipe table.
func Markdown(w io.Writer, answer *ballpark.Answer) error {
	escape := func(text string) string { return markup.Replace(Printable(text)) }
	rule := func(width int, right bool) string {
		if right {
			return strings.Repeat("-", max(1, width-1)) + ":"
		}
		return strings.Repeat("-", max(1, width))
	}
	if answer.Offset > 0 {
		rule = nil
	}
	return grid(w, layOut(answer, escape), "| ", " | ", " |", rule)
}

// layOut turns an answer into text. Each estimate is followed by its margin, and
// after Verify by the exact value and the real error.
func layOut(answer *ballpark.Answer, escape func(string) string) []column {
	var columns []column
	for c, source := range answer.Columns {
		values, margins := []string{escape(source.Name)}, []string{""}
		truths, errors := []string{"exact"}, []string{"real error"}
		estimated := false
		for r := range answer.Rows {
			shown := Show(answer, r, c)
			values = append(values, escape(shown.Text))
			margins = append(margins, shown.Margin)
			truths = append(truths, escape(shown.Truth))
			if shown.Outside {
				shown.Error = "OUTSIDE " + shown.Error
			}
			errors = append(errors, shown.Error)
			estimated = estimated || answer.Bounds[r][c] != nil
		}
		if estimated {
			width := Widest(margins)
			for i := 1; i < len(values); i++ {
				values[i] += " " + Pad(margins[i], width, false)
			}
		}
		columns = append(columns, column{values, source.Numeric()})
		if estimated && answer.Verification != nil {
			columns = append(columns, column{truths, true}, column{errors, true})
		}
	}
	return columns
}

// grid leaves out the headings if it has no rule for below them.
func grid(w io.Writer, columns []column, open, between, end string, rule func(width int, right bool) string) error {
	if len(columns) == 0 {
		return nil
	}
	widths := make([]int, len(columns))
	for c := range columns {
		widths[c] = Widest(columns[c].cells)
	}
	out := bufio.NewWriter(w)
	line := func(cell func(c int) string) {
		cells := make([]string, len(columns))
		for c := range cells {
			cells[c] = Pad(cell(c), widths[c], columns[c].right)
		}
		fmt.Fprintln(out, strings.TrimRight(open+strings.Join(cells, between)+end, " "))
	}
	for r := range columns[0].cells {
		if r > 0 || rule != nil {
			line(func(c int) string { return columns[c].cells[r] })
		}
		if r == 0 && rule != nil {
			line(func(c int) string { return rule(widths[c], columns[c].right) })
		}
	}
	return out.Flush()
}
