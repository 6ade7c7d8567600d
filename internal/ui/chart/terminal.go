package chart

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// Terminal writes a bar for each row and measure, and then the caption, in lines
// of at most width columns. Lines run over only where the values leave no room.
func Terminal(w io.Writer, answer *ballpark.Answer, width int) error {
	t, err := newDataset(answer)
	if err != nil {
		return err
	}
	if err := atMost(maxBars, t.rows, "bars"); err != nil {
		return err
	}
	width = min(max(width, 40), 200)
	out := bufio.NewWriter(w)
	paragraph := func(text string) {
		for _, line := range render.Wrap(text, func(line string) bool { return displaywidth.String(line) <= width }) {
			fmt.Fprintln(out, displaywidth.TruncateString(line, width, "…"))
		}
	}
	marks, note := t.marks(min(barMarkRoom, width/8))
	labels := make([]string, t.rows)
	for r := range labels {
		labels[r] = displaywidth.TruncateString(t.label(r), width/4, "…")
	}
	var shades string
	for _, m := range t.measures {
		texts, margins := make([]string, t.rows), make([]string, t.rows)
		for r, v := range m.values {
			texts[r], margins[r] = v.text, v.margin
		}
		left, text, margin, mark := render.Widest(labels), render.Widest(texts), render.Widest(margins), render.Widest(marks)
		s, cells := m.span(0), max(8, width-left-text-margin-mark-5)
		paragraph(t.title(m))
		for r, v := range m.values {
			bar := textBar(v, s, cells)
			if strings.ContainsAny(bar, "▒─") {
				shades = "The bounds cover ▒ and ─; the estimate is where they meet."
			}
			line := fmt.Sprint(render.Pad(labels[r], left, false), " ", bar, " ",
				render.Pad(texts[r], text, true), " ", render.Pad(margins[r], margin, false), "  ", marks[r])
			fmt.Fprintln(out, strings.TrimRight(line, " "))
		}
		fmt.Fprintln(out)
	}
	for _, text := range slices.Concat(t.warnings(), []string{t.guarantee(), shades, note}) {
		paragraph(text)
	}
	return out.Flush()
}

// textBar draws a value from zero in so many cells. It is solid as far as the
// bounds make certain, shaded up to the estimate, and a line on to the far bound.
func textBar(v value, s span, cells int) string {
	bar := slices.Repeat([]rune{' '}, cells)
	cell := func(x float64) int { return int(math.Round(s.share(x) * float64(cells))) }
	between := func(i int, a, b float64) bool { return cell(min(a, b)) <= i && i < cell(max(a, b)) }
	for i := range bar {
		switch filled, unsure := v.known() && between(i, 0, v.x), v.bounded && between(i, v.lo, v.hi); {
		case filled && unsure:
			bar[i] = '▒'
		case filled:
			bar[i] = '█'
		case unsure:
			bar[i] = '─'
		}
	}
	if zero := min(cell(0), cells-1); v.known() && v.x != 0 && cell(v.x) == cell(0) && bar[zero] == ' ' {
		bar[zero] = '▏' // too small for a cell, and yet not nothing
	}
	if math.IsInf(v.lo, -1) {
		bar[0] = '←'
	}
	if math.IsInf(v.hi, 1) {
		bar[cells-1] = '→'
	}
	return string(bar)
}
