package chart

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"io"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// Sizes, in points.
const (
	figureWidth vg.Length = 620 // by default
	leastWidth  vg.Length = 210
	leastHeight vg.Length = 100
	mostHeight  vg.Length = 460
	textHeight  vg.Length = 118 // of the margins, a title, a legend and a line of caption
	mostWidth   vg.Length = 1600
	margin      vg.Length = 20
	gap         vg.Length = 8
	leading     vg.Length = 14 // from one line of text to the next
	labelWidth  vg.Length = 200
	labelSize   vg.Length = 10
	smallSize   vg.Length = 8
)

// maxPixels bounds the memory of a PNG, which is drawn coarser to stay under it.
const maxPixels = 24e6

// A page draws one table.
type page struct {
	*dataset
	*typesetter
	*theme
	width  vg.Length // of the figure, unless it needs more
	fitted bool      // the caller chose it
	height vg.Length // that the figure aims for, or 0 to leave that to its kind
	bare   bool
	// picture, if set, takes the page's size and its spots.
	picture *Picture
}

// A figure is the part of a page that depends on the kind of chart.
type figure struct {
	width, height vg.Length
	draw          func(draw.Canvas)
	series        *key     // what the series' colours stand for, or nil
	notes         []string // for the caption; blank ones are left out
}

// panels makes a figure of one panel for each measure, one above the other.
func (p *page) panels(width, height vg.Length, panel func(draw.Canvas, measure), notes ...string) *figure {
	var heading vg.Length
	if len(p.measures) > 1 {
		heading = leading + gap
	}
	each := heading + height + gap
	return &figure{width: width, height: each*vg.Length(len(p.measures)) - gap, notes: notes, draw: func(c draw.Canvas) {
		for _, m := range p.measures {
			if heading > 0 {
				p.heading(c, m.name)
			}
			panel(within(c, c.Min.X, c.Max.Y-heading-height, c.Max.X, c.Max.Y-heading), m)
			c.Max.Y -= each
		}
	}}
}

// heading names a panel, at the top of c.
func (p *page) heading(c draw.Canvas, name string) {
	style := bold(p.style(labelSize, p.ink, text.XLeft))
	c.FillText(style, point(c.Min.X, c.Max.Y-leading/2), clip(style, name, c.Size().X))
}

// A band is a strip of a page, drawn downward from the top of its canvas.
type band struct {
	height vg.Length
	draw   func(draw.Canvas)
}

func paragraph(style text.Style, words string, width vg.Length) (bands []band) {
	height := style.Font.Size * 1.4
	for _, line := range render.Wrap(words, func(line string) bool { return style.Width(line) <= width }) {
		bands = append(bands, band{height, func(c draw.Canvas) {
			c.FillText(style, point(c.Min.X, c.Max.Y-height/2), clip(style, line, width))
		}})
	}
	return bands
}

// legend lists the series with their colours, in as many lines as that takes.
func (p *page) legend(series *key, width vg.Length) band {
	const swatch = 9
	style := p.style(labelSize, p.ink, text.XLeft)
	labels, _ := fit(style, series.labels, labelWidth)
	places, next := make([]vg.Point, len(labels)), point(0, -leading/2)
	for i, label := range labels {
		need := swatch + gap/2 + style.Width(label)
		if next.X+need > width {
			next = point(0, next.Y-leading)
		}
		places[i] = next
		next.X = next.X + need + 2*gap
	}
	return band{leading/2 + gap - next.Y, func(c draw.Canvas) {
		for i, label := range labels {
			at := places[i].Add(point(c.Min.X, c.Max.Y))
			box(c, seriesColors[i], at.X, at.Y-swatch/2, at.X+swatch, at.Y+swatch/2)
			c.FillText(style, point(at.X+swatch+gap/2, at.Y), label)
		}
	}}
}

// write sets a figure between its title and its caption.
func (p *page) write(w io.Writer, format string, f *figure) error {
	title, space := p.title(p.measures...), band{gap, func(draw.Canvas) {}}
	bands := paragraph(bold(p.style(14, p.ink, text.XLeft)), title, f.width)
	bands = append(bands, space)
	if f.series != nil {
		bands = append(bands, p.legend(f.series, f.width))
	}
	bands = append(bands, band{f.height, f.draw}, space)
	warnings, notes := p.warnings(), append([]string{p.guarantee()}, f.notes...)
	if p.bare {
		warnings, notes = nil, f.notes
	}
	for _, warning := range warnings {
		bands = append(bands, paragraph(bold(p.style(9, p.alarm, text.XLeft)), warning, f.width)...)
	}
	for _, note := range notes {
		bands = append(bands, paragraph(p.style(9, p.muted, text.XLeft), note, f.width)...)
	}
	width, height := vg.Length(math.Ceil(float64(f.width+2*margin))), 2*margin
	for _, b := range bands {
		height += b.height
	}
	height = vg.Length(math.Ceil(float64(height)))
	if p.picture != nil {
		p.picture.Width, p.picture.Height = float64(width), float64(height)
	}

	sheet := newSheet(format, width, height)
	c, top := draw.New(sheet), height-margin
	box(c, p.paper, 0, 0, width, height)
	for _, b := range bands {
		b.draw(within(c, margin, top-b.height, margin+f.width, top))
		top -= b.height
	}
	var file bytes.Buffer
	if _, err := sheet.WriteTo(&file); err != nil {
		return err
	}
	if p.svg != nil { // the text goes last, over the shapes
		file.Truncate(bytes.LastIndex(file.Bytes(), []byte("</svg>")))
		fmt.Fprintf(&file, "<title>%s</title>\n<g transform=\"translate(0 %g)\" font-family=%q>\n%s</g>\n</svg>\n",
			html.EscapeString(title), height, svgFonts, p.svg)
	}
	_, err := file.WriteTo(w)
	return err
}

func newSheet(format string, width, height vg.Length) vg.CanvasWriterTo {
	switch format {
	case "svg":
		return vgsvg.New(width, height)
	case "pdf":
		return vgpdf.New(width, height)
	default:
		dpi := 72 * min(2, math.Sqrt(maxPixels/float64(width*height)))
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(int(dpi)))}
	}
}

func point(x, y vg.Length) vg.Point { return vg.Point{X: x, Y: y} }

func within(c draw.Canvas, left, bottom, right, top vg.Length) draw.Canvas {
	return draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: point(left, bottom), Max: point(right, top)}}
}

func box(c draw.Canvas, fill color.Color, x0, y0, x1, y1 vg.Length) {
	c.FillPolygon(fill, []vg.Point{point(x0, y0), point(x1, y0), point(x1, y1), point(x0, y1)})
}

func stroke(c color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: width}
}

func dot(c draw.Canvas, fill color.Color, radius vg.Length, at vg.Point) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: fill, Radius: radius, Shape: draw.CircleGlyph{}}, at)
}

// errorBar joins a value's bounds, given where they fall. An unbounded side ends
// in an arrowhead, and any other in a cap that reaches out by half on each side.
func errorBar(c draw.Canvas, line draw.LineStyle, v value, lo, hi vg.Point, half vg.Length) {
	length := vg.Length(math.Hypot(float64(hi.X-lo.X), float64(hi.Y-lo.Y)))
	if !v.bounded || length == 0 {
		return
	}
	along := hi.Sub(lo).Scale(half / length)
	across := point(along.Y, along.X)
	end := func(at, inward vg.Point, bound float64) []vg.Point {
		base := at
		if math.IsInf(bound, 0) {
			base = at.Add(inward.Scale(1.5))
		}
		return []vg.Point{base.Add(across), at, base.Sub(across)}
	}
	c.StrokeLines(line, []vg.Point{lo, hi}, end(lo, along, v.lo), end(hi, along.Scale(-1), v.hi))
}
