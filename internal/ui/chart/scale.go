package chart

import (
	"image/color"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A span is the range of an axis, with lo < hi.
type span struct{ lo, hi float64 }

// spanOf covers the finite ones among some numbers.
func spanOf(xs ...float64) span {
	xs = slices.DeleteFunc(slices.Clone(xs), func(x float64) bool { return !drawable(x) })
	if len(xs) == 0 {
		return span{0, 1}
	}
	s := span{slices.Min(xs), slices.Max(xs)}
	switch size := max(-s.lo, s.hi); {
	case size < 1e-290:
		return span{0, 1}
	case s.hi-s.lo < size*1e-13:
		return span{s.lo - size/10, s.hi + size/10}
	default:
		return s
	}
}

// span covers a measure's values, bounds and true values, and any other numbers given. It
// leaves room on a side where a bound is infinite.
func (m measure) span(also ...float64) span {
	var below, above float64
	for _, v := range m.values {
		also = append(also, v.x, v.lo, v.hi, v.truth)
		if math.IsInf(v.lo, -1) {
			below = 0.1
		}
		if math.IsInf(v.hi, 1) {
			above = 0.1
		}
	}
	return spanOf(also...).widen(below, above)
}

// widen adds shares of a span's length to its ends.
func (s span) widen(below, above float64) span {
	return span{s.lo - below*(s.hi-s.lo), s.hi + above*(s.hi-s.lo)}
}

// share is how far along a span x is, kept from 0 to 1.
func (s span) share(x float64) float64 { return min(1, max(0, (x-s.lo)/(s.hi-s.lo))) }

// multiples lists the multiples of step in a span.
func (s span) multiples(step float64) (xs []float64) {
	first := math.Ceil(s.lo/step - 1e-9)
	for i := range int(math.Floor(s.hi/step+1e-9)-first) + 1 {
		xs = append(xs, (first+float64(i))*step)
	}
	return xs
}

// valueTicks marks round numbers, with at most n steps between them.
func valueTicks(s span, n int) (ticks []plot.Tick) {
	step := render.RoundStep((s.hi - s.lo) / float64(n))
	for _, x := range s.multiples(step) {
		ticks = append(ticks, plot.Tick{Value: x, Label: render.Short(x, step)})
	}
	return ticks
}

// keyTicks marks a key's axis. Numbers have no separators, as they may be years.
func (p *page) keyTicks(k *key, s span) (ticks []plot.Tick) {
	least, _ := k.step()
	room := float64(p.width / figureWidth)
	switch {
	case k.temporal:
		return timeTicks(s, least, room)
	case k.ordered:
		step := render.RoundStep(max((s.hi-s.lo)/(12*room), least*0.99))
		if max(-s.lo, s.hi) >= 1e6 {
			step = render.RoundStep((s.hi - s.lo) / (6 * room))
		}
		for _, x := range s.multiples(step) {
			ticks = append(ticks, plot.Tick{Value: x, Label: strconv.FormatFloat(x+0, 'g', 14, 64)})
		}
	default:
		style := p.style(labelSize, p.ink, text.XCenter)
		labels, _ := k.slots()
		labels, width := fit(style, labels, labelWidth/2)
		for i := 0; i < len(labels); i += 1 + int((width+gap)*vg.Length(len(labels))/(0.8*p.width)) {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: labels[i]})
		}
	}
	return ticks
}

// timeTicks marks round times, no closer than the data's least step. room is
// the figure's width as a share of the usual one.
func timeTicks(s span, least, room float64) (ticks []plot.Tick) {
	const minute, hour, day = 60, 3600, 86400
	want := max((s.hi-s.lo)/(7*room), least)
	if want > 14*day {
		months := 12 * int(render.RoundStep(max(1, want/(366*day))))
		layout := "2006"
		for _, n := range []int{6, 3, 2, 1} {
			if want <= float64(n*31*day) {
				months, layout = n, "Jan 2006"
			}
		}
		years := max(1, months/12)
		newYear := time.Date(moment(s.lo).Year()/years*years, 1, 1, 0, 0, 0, 0, time.UTC)
		for t := newYear; float64(t.Unix()) <= s.hi; t = t.AddDate(0, months, 0) {
			if at := float64(t.Unix()); at >= s.lo {
				ticks = append(ticks, plot.Tick{Value: at, Label: t.Format(layout)})
			}
		}
		return ticks
	}
	steps := []float64{render.RoundStep(min(1, max(want, 0.001))), 2, 5, 15, 30, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day}
	step := steps[slices.IndexFunc(steps, func(step float64) bool { return step >= want })]
	var date string
	for _, at := range s.multiples(step) {
		t := moment(at)
		label := t.Format("15:04")
		if step < minute {
			label = t.Format("15:04:05.999")
		}
		if today := t.Format(time.DateOnly); step >= day {
			label = today
		} else if today != date {
			date = today
			label = today + " " + label
		}
		ticks = append(ticks, plot.Tick{Value: at, Label: label})
	}
	return ticks
}

// An axis is a span with its ticks and its name.
type axis struct {
	span
	ticks []plot.Tick
	name  string
}

// A frame is the area inside a pair of axes.
type frame struct {
	draw.Canvas
	x, y span
}

// at places a point, at the frame's edge if it is beyond it.
func (f frame) at(x, y float64) vg.Point { return point(f.X(f.x.share(x)), f.Y(f.y.share(y))) }

// frame draws a pair of axes, with grid lines across whichever shows values: y,
// unless it has no ticks. The labels of y take the same room in every frame, so
// that panels line up.
func (p *page) frame(c draw.Canvas, x, y axis) frame {
	const gutter = 40
	g := plot.New()
	g.BackgroundColor = nil
	set := func(to *plot.Axis, a axis) {
		to.Min, to.Max, to.Padding, to.Tick.Marker = a.lo, a.hi, 0, plot.ConstantTicks(a.ticks)
		to.LineStyle, to.Tick.LineStyle, to.Tick.Length = stroke(p.muted, 0.5), stroke(p.muted, 0.5), 3
		to.Label.Text, to.Label.Padding = a.name, gap/2
		for _, style := range []*text.Style{&to.Label.TextStyle, &to.Tick.Label} {
			style.Handler, style.Color, style.Font.Size = p.typesetter, p.muted, labelSize-1
		}
	}
	set(&g.X, x)
	set(&g.Y, y)
	g.X.Label.Text = clip(g.X.Label.TextStyle, x.name, c.Size().X)
	g.Y.LineStyle, g.Y.Tick.LineStyle = stroke(color.Transparent, 0), stroke(p.rule, 0.5)
	if len(y.ticks) > 0 {
		var widest vg.Length
		for _, tick := range y.ticks {
			widest = max(widest, g.Y.Tick.Label.Width(tick.Label))
		}
		c.Min.X += max(0, gutter-widest)
	}
	f := frame{g.DataCanvas(c), x.span, y.span}
	for _, tick := range y.ticks {
		f.StrokeLines(stroke(p.rule, 0.5), []vg.Point{f.at(x.lo, tick.Value), f.at(x.hi, tick.Value)})
	}
	for _, tick := range x.ticks {
		if len(y.ticks) == 0 {
			f.StrokeLines(stroke(p.rule, 0.5), []vg.Point{f.at(tick.Value, y.lo), f.at(tick.Value, y.hi)})
		}
	}
	g.Draw(c)
	return f
}
