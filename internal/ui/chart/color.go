package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// An rgb is an opaque colour, as 0xRRGGBB.
type rgb uint32

func (c rgb) RGBA() (r, g, b, a uint32) { return c.alpha(0xff).RGBA() }

func (c rgb) alpha(a uint8) color.NRGBA {
	return color.NRGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: a}
}

const white rgb = 0xffffff

// A theme is the colours that suit a ground.
type theme struct {
	paper, ink, muted, rule, alarm rgb
	absent                         rgb // a cell or region with no value
	// rising and falling are the stops of a ramp, from the one nearest to the paper.
	rising, falling []rgb
}

var (
	light = &theme{
		paper: white, ink: 0x1c2128, muted: 0x57606a, rule: 0xdfe3e8, alarm: 0xb3261e, absent: 0xd4d4d4,
		rising:  []rgb{0xe4eff9, 0xb3d3ea, 0x62a5d4, 0x2670b2, 0x0b3570},
		falling: []rgb{0xfdebd9, 0xfbcf9f, 0xf0954a, 0xc4570c, 0x772c05},
	}
	dark = &theme{
		paper: 0x1b2027, ink: 0xe4e9ef, muted: 0x9ba6b2, rule: 0x323a45, alarm: 0xff8f87, absent: 0x4a4a4a,
		rising:  []rgb{0x1d3350, 0x21568c, 0x3d86c6, 0x86bce6, 0xdcedfb},
		falling: []rgb{0x45280f, 0x86400d, 0xcf6a1c, 0xf3a968, 0xfde6cf},
	}
	seriesColors = [...]rgb{0x4c8fcb, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x7a5fc0, 0x8c6d4f, 0x56c4d9, 0x9aa832, 0x7f8790}
)

// seriesColor is a row's colour. With no series, every row has the first.
func seriesColor(series *key, r int) rgb {
	if series == nil {
		return seriesColors[0]
	}
	return seriesColors[series.of[r]]
}

// fill is the colour of a value's bar, which is pale until it is settled.
func (c rgb) fill(v value) color.NRGBA {
	if v.pending {
		return c.alpha(0x59)
	}
	return c.alpha(0xff)
}

// ring marks a point or a cell that is not settled.
func (t *theme) ring(c draw.Canvas, edge rgb, at vg.Point) {
	dot(c, edge, 2.6, at)
	dot(c, t.paper, 1.6, at)
}

// diamond marks a value's truth, given where that falls.
func (t *theme) diamond(c draw.Canvas, v value, at vg.Point) {
	if math.IsNaN(v.truth) {
		return
	}
	fill := func(color rgb, r vg.Length) {
		c.FillPolygon(color, []vg.Point{at.Add(point(-r, 0)), at.Add(point(0, r)), at.Add(point(r, 0)), at.Add(point(0, -r))})
	}
	fill(t.paper, 4.6)
	if v.outside {
		fill(t.alarm, 3.6)
	} else {
		fill(t.ink, 3.2)
	}
}

// How the values that are not settled look.
const (
	paleBars = "the others are pale"
	ringed   = "the others have a ring"
)

// A ramp colours the values of a span. If they differ in sign, it is faintest at
// zero and has another hue below it.
type ramp struct {
	span
	*theme
}

func (t *theme) newRamp(values []value) ramp {
	xs := make([]float64, len(values))
	for i, v := range values {
		xs[i] = v.x
	}
	return ramp{spanOf(xs...), t}
}

func (r ramp) color(x float64) rgb {
	if !drawable(x) {
		return r.absent
	}
	stops, depth := r.rising, r.share(x)
	if r.lo < 0 && r.hi > 0 {
		depth = x / max(-r.lo, r.hi)
		if x < 0 {
			stops = r.falling
			depth = -depth
		}
	}
	depth *= float64(len(stops) - 1)
	i := min(int(depth), len(stops)-2)
	var mixed rgb
	for shift := 0; shift < 24; shift += 8 {
		from, to := float64(stops[i]>>shift&0xff), float64(stops[i+1]>>shift&0xff)
		mixed |= rgb(from+(to-from)*(depth-float64(i))+0.5) << shift
	}
	return mixed
}

// rampHeight is the room that a ramp's legend takes.
const rampHeight vg.Length = 36

// rampLegend draws a ramp along the bottom of c, and gives what is left above it.
func (p *page) rampLegend(c draw.Canvas, r ramp) draw.Canvas {
	const steps = 65
	width := min(260, c.Size().X)
	left := c.Center().X - width/2
	f := p.frame(within(c, left, c.Min.Y, left+width, c.Min.Y+rampHeight-gap-4),
		axis{span: r.span, ticks: valueTicks(r.span, 6)}, axis{span: span{0, 1}})
	for i := range steps { // each step reaches the end, so no seams show
		share := float64(i) / steps
		box(c, r.color(r.lo+(share+0.5/steps)*(r.hi-r.lo)), f.X(share), f.Min.Y, f.Max.X, f.Max.Y)
	}
	c.Min.Y += rampHeight
	return c
}

// inscribe writes on a patch of colour as much as fits in its room: a mark
// always, then the value, then its margin.
func (p *page) inscribe(c draw.Canvas, fill rgb, at, room vg.Point, v value, mark string) {
	style := p.style(smallSize, light.ink, text.XCenter)
	if color.GrayModel.Convert(fill).(color.Gray).Y < 135 {
		style.Color = white
	}
	const height = smallSize + 1
	lines := []string{v.text, v.margin, mark}
	for i := range 2 {
		used := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line == "" })
		if vg.Length(len(used))*height > room.Y || max(style.Width(lines[0]), style.Width(lines[1])) > room.X {
			lines[1-i] = ""
		}
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	for i, line := range lines {
		if mark != "" && i == len(lines)-1 {
			style = bold(style)
		}
		c.FillText(style, point(at.X, at.Y+height*(vg.Length(len(lines)-1)/2-vg.Length(i))), line)
	}
}

// markRoom is how many characters of a mark fit in a width.
func markRoom(width vg.Length) int { return int(width / (0.6 * smallSize)) }
