package chart

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// histogram draws a column for each value of a numeric key, as wide as the least
// step between them. It starts at its key, as a bin made by floor does, except
// that consecutive whole numbers are centred.
func (p *page) histogram() (*figure, error) {
	if err := p.placed(Histogram, 1, 1, "one key column"); err != nil {
		return nil, err
	}
	k := p.keys[0]
	rows, _ := k.sorted()
	if !k.ordered || k.temporal || len(rows) == 0 {
		return nil, fmt.Errorf("chart type %s needs a key that holds numbers, and %s does not; use %s or %s", Histogram, k.name, Bar, Line)
	}
	step, _ := k.step()
	first, last, shift := k.at[rows[0]], k.at[rows[len(rows)-1]], 0.0
	if step == 1 && first == math.Trunc(first) {
		shift = -0.5
	}
	s := spanOf(first+shift, last+shift+step)
	width := 0.9 * p.width * vg.Length(step/(s.hi-s.lo)) // of a column, roughly
	marks, note := p.marks(markRoom(width))
	return p.panels(p.width, p.panelHeight(), func(c draw.Canvas, m measure) {
		y := m.span(0).widen(0, 0.07)
		f := p.frame(c, axis{s, p.keyTicks(k, s), k.name}, axis{span: y, ticks: valueTicks(y, 7)})
		for _, r := range rows {
			v, from := m.values[r], k.at[r]+shift
			if v.known() {
				a, b, inset := f.at(from, 0), f.at(from+step, v.x), min(0.5, width/20)
				box(c, seriesColors[0].fill(v), a.X+inset, a.Y, max(a.X+0.5, b.X-inset), b.Y)
			}
			errorBar(c, stroke(p.ink, min(0.9, width/5)), v, f.at(from+step/2, v.lo), f.at(from+step/2, v.hi), min(3, width/4))
			if v.known() {
				p.markAbove(c, f.at(from+step/2, max(0, v.hi)), marks[r])
			}
			p.diamond(c, v, f.at(from+step/2, v.truth))
			p.spot(rectangle(f.at(from, y.lo), f.at(from+step, y.hi)), vg.Point{}, r)
		}
	}, p.pending(paleBars), note, p.diamonds(), p.gaps(k)), nil
}

// panelHeight is the height of a panel that has two axes.
func (p *page) panelHeight() vg.Length {
	return max(170, cmp.Or(p.height, 300)/vg.Length(len(p.measures)))
}

func (p *page) markAbove(c draw.Canvas, at vg.Point, mark string) {
	c.FillText(bold(p.style(smallSize, p.ink, text.XCenter)), point(at.X, at.Y+smallSize), mark)
}
