package chart

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// lines draws a line for each series, in a band that joins its bounds. A tie
// between consecutive points is a dashed step.
func (p *page) lines() (*figure, error) {
	if err := p.placed(Line, 1, 2, "one or two key columns"); err != nil {
		return nil, err
	}
	x, series := p.axes()
	if series != nil && len(series.labels) > maxSeries {
		return nil, fmt.Errorf("cannot chart %d lines, one for each %s: the most is %d; use chart type %s",
			len(series.labels), series.name, maxSeries, Heatmap)
	}
	var lines [maxSeries][]int // the rows of each series, left to right
	steps := pairs{}
	rows, _ := x.sorted()
	for _, r := range rows {
		line := &lines[0]
		if series != nil {
			line = &lines[series.of[r]]
		}
		if len(*line) > 0 {
			steps.add((*line)[len(*line)-1], r)
		}
		*line = append(*line, r)
	}
	spacing := 0.9 * p.width / vg.Length(max(1, len(x.places())))
	marks, note := make([]string, p.rows), p.unsettled("those joined by a dashed line")
	dashed := p.tiesAmong(steps)
	if dashed == nil {
		marks, note = p.marks(markRoom(spacing))
	}
	s := spanOf(x.at...).widen(0.02, 0.02)
	f := p.panels(p.width, p.panelHeight(), func(c draw.Canvas, m measure) {
		y := m.span().widen(0.06, 0.06)
		area := p.frame(c, axis{s, p.keyTicks(x, s), x.name}, axis{span: y, ticks: valueTicks(y, 7)})
		var trends []trend
		for _, line := range lines {
			for len(line) > 0 { // a row with no value breaks its line
				n := slices.IndexFunc(line, func(r int) bool { return !m.values[r].known() })
				if n < 0 {
					n = len(line)
				}
				if n > 0 {
					trends = append(trends, trend{area, p.theme, x.at, m.values, line[:n], seriesColor(series, line[0])})
				}
				line = line[min(n+1, len(line)):]
			}
		}
		for _, t := range trends {
			t.band()
		}
		for _, t := range trends {
			t.line(dashed, spacing >= 8)
			for _, r := range t.rows {
				p.markAbove(c, area.at(x.at[r], m.values[r].x), marks[r])
				p.diamond(c, m.values[r], area.at(x.at[r], m.values[r].truth))
			}
		}
		p.strips(area, x, series, rows, m)
	}, p.pending(ringed), note, p.trendOrder(x), p.diamonds(), p.gaps(x))
	f.series = series
	return f, nil
}

// A trend is an unbroken stretch of one line.
type trend struct {
	frame
	*theme
	xs     []float64 // by row
	values []value   // by row
	rows   []int
	color  rgb
}

// band shades between the bounds. A lone or unbounded point gets an error bar.
func (t trend) band() {
	var upper, lower []vg.Point
	for _, r := range t.rows {
		v := t.values[r]
		lo, hi := t.at(t.xs[r], v.lo), t.at(t.xs[r], v.hi)
		upper = append(upper, hi)
		lower = append(lower, lo)
		if len(t.rows) == 1 || !drawable(v.hi-v.lo) {
			errorBar(t.Canvas, stroke(t.color, 0.7), v, lo, hi, 2.5)
		}
	}
	if !slices.Equal(upper, lower) {
		slices.Reverse(lower)
		t.FillPolygon(t.color.alpha(0x40), append(upper, lower...))
	}
}

func (t trend) line(dashed pairs, dots bool) {
	points := make([]vg.Point, len(t.rows))
	for i, r := range t.rows {
		points[i] = t.at(t.xs[r], t.values[r].x)
		if dots || len(t.rows) == 1 {
			dot(t.Canvas, t.color, 2.2, points[i])
		}
	}
	tied := func(i int) bool { return dashed.has(t.rows[i], t.rows[i+1]) }
	for from, to := 0, 1; to < len(points); to++ {
		if to == len(points)-1 || tied(to) != tied(from) {
			style := stroke(t.color, 1.6)
			if tied(from) {
				style.Width, style.Dashes = 1.1, []vg.Length{2.5, 2}
			}
			t.StrokeLines(style, points[from:to+1])
			from = to
		}
	}
	for i, r := range t.rows {
		if t.values[r].pending {
			t.ring(t.Canvas, t.color, points[i])
		}
	}
}
