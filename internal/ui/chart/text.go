package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"image/color"
	"io"
	"log"
	"math"
	"slices"
	"strings"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"github.com/clipperhouse/displaywidth"
	"github.com/go-text/typesetting/di"
	typeface "github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/fontscan"
	"github.com/go-text/typesetting/language"
	"github.com/go-text/typesetting/shaping"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/bidi"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// A typesetter measures and draws single lines of text in any script. For SVG it
// writes text elements, for the viewer's fonts to show. Otherwise it draws the
// outlines of glyphs, from a built-in font or else from one of the system's.
type typesetter struct {
	text.Handler                  // gonum's own, for the methods that need no shaping
	svg          *strings.Builder // nil unless the page is SVG
	faces        map[xfont.Weight]*typeface.Face
	weight       xfont.Weight      // of the line being shaped
	system       *fontscan.FontMap // nil until a glyph is missing
	shaper       shaping.HarfbuzzShaper
	segmenter    shaping.Segmenter
	wrapper      shaping.LineWrapper
}

// Lines are shaped at a size of em, and scaled. The rest are shares of the size.
const em, ascent, descent = 1000, 0.9, 0.2

// svgFonts all have the widths of the built-in font.
const svgFonts = "Liberation Sans, Arial, Helvetica, sans-serif"

func newTypesetter(svg bool) *typesetter {
	ts := &typesetter{Handler: plot.DefaultTextHandler, faces: map[xfont.Weight]*typeface.Face{}}
	files := map[xfont.Weight][]byte{xfont.WeightNormal: liberationsansregular.TTF, xfont.WeightBold: liberationsansbold.TTF}
	for weight, file := range files {
		ts.faces[weight], _ = typeface.ParseTTF(bytes.NewReader(file)) // built in, and so valid
	}
	if svg {
		ts.svg = new(strings.Builder)
	}
	return ts
}

// style is for text that is centred on its point in height, and aligned as given.
func (ts *typesetter) style(size vg.Length, c color.Color, align text.XAlignment) text.Style {
	return text.Style{Color: c, Font: font.Font{Size: size}, XAlign: align, YAlign: text.YCenter, Handler: ts}
}

func bold(style text.Style) text.Style {
	style.Font.Weight = xfont.WeightBold
	return style
}

// clip cuts a line to a width, ending it with an ellipsis.
func clip(style text.Style, line string, width vg.Length) string {
	for cells := min(displaywidth.String(line), int(4*width/style.Font.Size)); ; cells-- {
		if short := displaywidth.TruncateString(line, cells, "…"); cells <= 1 || style.Width(short) <= width {
			return short
		}
	}
}

// fit clips lines to a width, and gives the width of the longest.
func fit(style text.Style, lines []string, limit vg.Length) (clipped []string, width vg.Length) {
	for _, line := range lines {
		line = clip(style, line, limit)
		width = max(width, style.Width(line))
		clipped = append(clipped, line)
	}
	return clipped, width
}

// ResolveFace picks the font for a character.
func (ts *typesetter) ResolveFace(r rune) *typeface.Face {
	builtIn := ts.faces[ts.weight]
	if _, has := builtIn.NominalGlyph(r); has || ts.svg != nil {
		return builtIn
	}
	if ts.system == nil {
		ts.system = fontscan.NewFontMap(log.New(io.Discard, "", 0))
		_ = ts.system.UseSystemFonts("") // with none, the built-in font's empty box is drawn
		ts.system.SetQuery(fontscan.Query{Families: []string{fontscan.SansSerif}})
	}
	ts.system.SetScript(language.LookupScript(r))
	return cmp.Or(ts.system.ResolveFace(r), builtIn)
}

// shape turns a line into runs of glyphs, from left to right.
func (ts *typesetter) shape(line string, f font.Font) []shaping.Output {
	runes := []rune(line)
	if len(runes) == 0 {
		return nil
	}
	ts.weight = f.Weight
	direction := directionOf(runes)
	var runs []shaping.Output
	for _, input := range ts.segmenter.Split(shaping.Input{Text: runes, RunEnd: len(runes), Direction: direction, Size: fixed.I(em)}, ts) {
		runs = append(runs, ts.shaper.Shape(input))
	}
	// The wrapper is what puts runs of mixed direction in order.
	lines, _ := ts.wrapper.WrapParagraphF(shaping.WrapConfig{Direction: direction, DisableTrailingWhitespaceTrim: true},
		math.MaxInt32, runes, shaping.NewSliceIterator(runs))
	runs = slices.Concat(lines...)
	slices.SortStableFunc(runs, func(a, b shaping.Output) int { return cmp.Compare(a.VisualIndex, b.VisualIndex) })
	return runs
}

// directionOf gives the direction in which a line's first letter is written.
func directionOf(line []rune) di.Direction {
	if i := slices.IndexFunc(line, unicode.IsLetter); i >= 0 {
		if letter, _ := bidi.LookupRune(line[i]); letter.Class() == bidi.R || letter.Class() == bidi.AL {
			return di.DirectionRTL
		}
	}
	return di.DirectionLTR
}

// Extents gives the heights of a line. It has no descent, since gonum moves the
// labels of an axis up by that much and Draw has already aligned them.
func (*typesetter) Extents(f font.Font) font.Extents {
	return font.Extents{Ascent: (ascent + descent) * f.Size, Height: (ascent + descent) * f.Size}
}

// Box measures a line. In SVG it guesses at glyphs that the built-in font lacks,
// and leaves a tenth to spare for a viewer that has only wider fonts.
func (ts *typesetter) Box(line string, f font.Font) (width, height, depth vg.Length) {
	runes := []rune(line)
	for _, run := range ts.shape(line, f) {
		for _, glyph := range run.Glyphs {
			if glyph.GlyphID == 0 && ts.svg != nil {
				width += 0.5 * vg.Length(displaywidth.Rune(runes[glyph.TextIndex()]))
			} else {
				width += ems(glyph.Advance)
			}
		}
	}
	if ts.svg != nil {
		width *= 1.1
	}
	return width * f.Size, ascent * f.Size, descent * f.Size
}

func ems(length fixed.Int26_6) vg.Length { return vg.Length(length) / 64 / em }

// Draw draws a line.
func (ts *typesetter) Draw(c vg.Canvas, line string, style text.Style, at vg.Point) {
	if line == "" {
		return
	}
	size := style.Font.Size
	pen := vg.Point{Y: (vg.Length(style.YAlign)*(ascent+descent) + descent) * size}
	if ts.svg != nil {
		anchor := map[text.XAlignment]string{text.XLeft: "start", text.XCenter: "middle", text.XRight: "end"}[style.XAlign]
		r, g, b, _ := style.Color.RGBA()
		fmt.Fprintf(ts.svg, `<text transform="translate(%.2f %.2f) rotate(%.0f)" y="%.2f" text-anchor="%s" `+
			`font-size="%g" font-weight="%d" fill="#%02x%02x%02x">%s</text>`+"\n",
			at.X, -at.Y, 0-style.Rotation*180/math.Pi, -pen.Y, anchor, size,
			400+100*style.Font.Weight, r>>8, g>>8, b>>8, html.EscapeString(line))
		return
	}
	pen.X = vg.Length(style.XAlign) * style.Width(line)
	var path vg.Path
	for _, run := range ts.shape(line, style.Font) {
		for _, glyph := range run.Glyphs {
			outline, _ := run.Face.GlyphDataOutline(glyph.GlyphID)
			origin := pen.Add(vg.Point{X: ems(glyph.XOffset), Y: ems(glyph.YOffset)}.Scale(size))
			trace(&path, outline, origin, size/vg.Length(run.Face.Upem()))
			pen.X += ems(glyph.Advance) * size
		}
	}
	if len(path) > 0 {
		c.Push()
		c.Translate(at)
		c.Rotate(style.Rotation)
		c.SetColor(style.Color)
		c.Fill(path)
		c.Pop()
	}
}

// trace adds a glyph to a path. Quadratic curves become cubic, as PDF has no others.
func trace(path *vg.Path, outline typeface.GlyphOutline, origin vg.Point, scale vg.Length) {
	for _, segment := range outline.Segments {
		var p [3]vg.Point
		for i, arg := range segment.Args {
			p[i] = origin.Add(vg.Point{X: vg.Length(arg.X), Y: vg.Length(arg.Y)}.Scale(scale))
		}
		switch segment.Op {
		case opentype.SegmentOpMoveTo:
			path.Move(p[0])
		case opentype.SegmentOpLineTo:
			path.Line(p[0])
		case opentype.SegmentOpQuadTo:
			from, pull := (*path)[len(*path)-1].Pos, p[0].Scale(2)
			path.CubeTo(from.Add(pull).Scale(1.0/3), p[1].Add(pull).Scale(1.0/3), p[1])
		case opentype.SegmentOpCubeTo:
			path.CubeTo(p[0], p[1], p[2])
		}
	}
}
