package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// barMarkRoom is how many characters a mark beside a bar may have.
const barMarkRoom = 16

// bars draws a bar across the page for each row, in the answer's order, with the
// measures side by side. A second key colours the bars.
func (p *page) bars() (*figure, error) {
	if err := atMost(maxBars, p.rows, "bars"); err != nil {
		return nil, err
	}
	const axisHeight, leastPanel = 14, 100
	f := new(figure)
	if len(p.keys) == 2 && len(p.keys[1].labels) <= maxSeries && len(p.keys[1].labels) < p.rows {
		f.series = p.keys[1]
	}
	pitch := min(26, max(13, cmp.Or(p.height, 360)/vg.Length(p.rows)))
	labels, centres, depth := p.barRows(f.series != nil, pitch)
	marks, note := p.marks(barMarkRoom)

	labelStyle, valueStyle := p.style(labelSize, p.ink, text.XRight), p.style(labelSize-1, p.muted, text.XRight)
	markStyle := bold(p.style(labelSize-1, p.ink, text.XLeft))
	labels, left := fit(labelStyle, labels, labelWidth)
	marks, right := fit(markStyle, marks, labelWidth)
	n := vg.Length(len(p.measures))
	texts, textWidths := make([][]string, len(p.measures)), make([]vg.Length, len(p.measures))
	taken := left + right + 3*gap*n
	for i, m := range p.measures {
		for _, v := range m.values {
			texts[i] = append(texts[i], v.String())
		}
		texts[i], textWidths[i] = fit(valueStyle, texts[i], labelWidth)
		taken += textWidths[i]
	}
	var heading vg.Length
	if n > 1 {
		heading = leading + gap/2
	}
	f.width, f.height, f.notes = max(p.width, taken+n*leastPanel), heading+depth+axisHeight, []string{p.pending(paleBars), note, p.diamonds()}
	panel := (f.width - taken) / n

	f.draw = func(c draw.Canvas) {
		y := func(r int) vg.Length { return c.Max.Y - heading - centres[r] }
		column := func(style text.Style, x vg.Length, lines []string) {
			for r, line := range lines {
				c.FillText(style, point(x, y(r)), line)
			}
		}
		x := c.Min.X + left
		column(labelStyle, x, labels)
		for i, m := range p.measures {
			x += gap
			if heading > 0 {
				p.heading(within(c, x, c.Min.Y, x+panel+gap+textWidths[i], c.Max.Y), m.name)
			}
			s := m.span(0)
			area := p.frame(within(c, x, c.Min.Y, x+panel, c.Max.Y-heading),
				axis{span: s, ticks: valueTicks(s, min(8, max(3, int(panel/38))))}, axis{span: span{0, 1}})
			at := func(x float64, r int) vg.Point { return point(area.at(x, 0).X, y(r)) }
			for r, v := range m.values {
				if v.known() {
					box(c, seriesColor(f.series, r).fill(v), at(0, r).X, y(r)-0.37*pitch, at(v.x, r).X, y(r)+0.37*pitch)
				}
				errorBar(c, stroke(p.ink, 0.9), v, at(v.lo, r), at(v.hi, r), 0.18*pitch)
				p.diamond(c, v, at(v.truth, r))
			}
			c.StrokeLines(stroke(p.muted, 0.5), []vg.Point{area.at(0, 0), area.at(0, 1)})
			x += panel + gap + textWidths[i]
			column(valueStyle, x, texts[i])
			x += gap
		}
		column(markStyle, x, marks)
		for r := range p.rows {
			p.spot(rectangle(point(c.Min.X-gap/2, y(r)-pitch/2), point(c.Max.X, y(r)+pitch/2)), vg.Point{}, r)
		}
	}
	return f, nil
}

// barRows gives each bar's label and the distance down to its centre, and the
// depth of them all. Coloured bars whose first keys come together form groups,
// each set apart and labelled once.
func (t *dataset) barRows(coloured bool, pitch vg.Length) (labels []string, centres []vg.Length, depth vg.Length) {
	grouped := coloured && slices.IsSorted(t.keys[0].of)
	for r := range t.rows {
		label := t.label(r)
		if grouped {
			label = t.keys[0].label(r)
			if r > 0 && t.keys[0].of[r] == t.keys[0].of[r-1] {
				label = ""
			} else if r > 0 {
				depth += gap
			}
		}
		labels = append(labels, label)
		centres = append(centres, depth+pitch/2)
		depth += pitch
	}
	return labels, centres, depth + gap/2
}
