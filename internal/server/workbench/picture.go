package workbench

import (
	"html"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A picture is an answer as a notebook and a terminal show it.
type picture struct {
	HTML string `json:"html"`
	Text string `json:"text"`
}

const (
	pictureRows  = 30
	pictureWidth = 120 // of its text
	// longestCell is the most characters shown of a value.
	longestCell = 200
)

// newPicture shows the first rows of an answer, and what its last part says of the whole.
func newPicture(first, last *ballpark.Answer) *picture {
	head := render.Head(first, pictureRows)
	lines := render.Remarks(last)
	switch {
	case !last.Final:
		progress := strings.TrimPrefix(render.Settling(last)+"; read "+render.Read(last.Stats), "; ")
		lines = []string{progress + " so far. Interrupt to keep this answer."}
	case !last.Exact:
		lines = slices.Insert(lines, 1, render.Guarantee(last))
	}
	if render.IsPlan(first) {
		head, lines = first, nil
	} else if more := last.Offset + last.Len() - len(head.Rows); more > 0 {
		lines = slices.Insert(lines, 0, "… "+render.Plural(more, "more row"))
	}

	var text, page strings.Builder
	if lost, _ := render.Fit(&text, head, pictureWidth, pictureRows); lost != "" { // a Builder cannot fail
		text.WriteString("… " + lost + "\n")
	}
	// The classes keep Jupyter from setting what lies between two dollar signs as a formula.
	page.WriteString(`<div class="ballpark tex2jax_ignore mathjax_ignore">`)
	if render.IsPlan(first) {
		page.WriteString("<pre>" + html.EscapeString(text.String()) + "</pre>")
	} else if len(head.Columns) > 0 {
		writeTable(&page, head)
	}
	for _, line := range lines {
		text.WriteString(line + "\n")
		page.WriteString(`<div style="font-size:90%;opacity:.75">` + html.EscapeString(line) + "</div>")
	}
	return &picture{HTML: page.String() + "</div>", Text: strings.TrimSuffix(text.String(), "\n")}
}

// writeTable gives the margins of a column a column of their own, so that its values line up.
func writeTable(page *strings.Builder, answer *ballpark.Answer) {
	const left, right, beside = "text-align:left", "text-align:right", "text-align:left;padding-left:0;opacity:.65;white-space:nowrap"
	write := func(tag, style, text string) {
		if runes := []rune(text); len(runes) > longestCell {
			text = string(runes[:longestCell]) + "…"
		}
		page.WriteString("<" + tag + ` style="` + style + `">` + html.EscapeString(render.Printable(text)) + "</" + tag + ">")
	}
	estimated := make([]bool, len(answer.Columns))
	for c := range estimated {
		estimated[c] = slices.ContainsFunc(answer.Bounds[:len(answer.Rows)], func(row []*ballpark.Bound) bool { return row[c] != nil })
	}
	writeRow := func(tag string, show func(c int) render.Shown) {
		page.WriteString("<tr>")
		for c, column := range answer.Columns {
			shown, style := show(c), left
			if column.Numeric() || estimated[c] {
				style = right
			}
			write(tag, style, shown.Text)
			if estimated[c] {
				write(tag, beside, shown.Margin)
			}
		}
		page.WriteString("</tr>")
	}
	page.WriteString(`<table style="font-variant-numeric:tabular-nums"><thead>`)
	writeRow("th", func(c int) render.Shown { return render.Shown{Text: answer.Columns[c].Name} })
	page.WriteString("</thead><tbody>")
	for r := range answer.Rows {
		writeRow("td", func(c int) render.Shown { return render.Show(answer, r, c) })
	}
	page.WriteString("</tbody></table>")
}
