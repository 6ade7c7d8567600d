package render

import (
	"io"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/ballpark-sql/ballpark"
)

// narrowestText is the width below which text is not cut.
const narrowestText = 12

// Head is the first rows of an answer, at most n.
func Head(answer *ballpark.Answer, n int) *ballpark.Answer {
	head := *answer
	head.Rows = head.Rows[:min(n, len(head.Rows))]
	return &head
}

// Fit writes a Table of at most so many rows, in lines of at most width. It cuts
// long text and then leaves out the last columns, but never cuts a number. Until
// the goal is met, it ticks the rows that are settled.
//
// lost says what was left out, and is blank if nothing was.
func Fit(w io.Writer, answer *ballpark.Answer, width, rows int) (lost string, err error) {
	if IsPlan(answer) {
		return "", Table(w, answer)
	}
	head := Head(answer, rows)
	columns := layOut(head, Printable)
	ticked := Settling(answer) != ""
	if ticked {
		width -= len(gutter) + 1
	}
	all := len(columns)
	for len(columns) > 1 && span(columns, narrowestText) > width {
		columns = columns[:len(columns)-1]
	}
	room := max(width, narrowestText)
	for room > narrowestText && span(columns, room) > width {
		room--
	}
	var losses []string
	if n := len(answer.Rows) - len(head.Rows); n > 0 {
		losses = append(losses, Plural(n, "more row"))
	}
	if n := all - len(columns); n > 0 {
		losses = append(losses, Plural(n, "more column"))
	}
	if cutText(columns, room) {
		losses = append(losses, "the ends of long text")
	}
	if ticked {
		columns = append(columns, ticks(answer.Settled[:len(head.Rows)]))
	}
	return strings.Join(losses, ", "), ruled(w, columns)
}

func ticks(settled []bool) column {
	cells := make([]string, 1+len(settled))
	for r := range settled {
		if settled[r] {
			cells[1+r] = "✓"
		}
	}
	return column{cells: cells}
}

// span is the width of a table whose text is cut to room.
func span(columns []column, room int) int {
	total := len(gutter) * (len(columns) - 1)
	for _, c := range columns {
		total += c.widthIn(room)
	}
	return total
}

// widthIn is a column's width with its text cut to room. A heading is text.
func (c column) widthIn(room int) int {
	width := min(room, Widest(c.cells))
	if c.right {
		width = max(width, Widest(c.cells[1:]))
	}
	return width
}

func cutText(columns []column, room int) (cut bool) {
	for _, c := range columns {
		width := c.widthIn(room)
		for i, cell := range c.cells {
			c.cells[i] = displaywidth.TruncateString(cell, width, "…")
			cut = cut || c.cells[i] != cell
		}
	}
	return cut
}
