// Package chart draws answers, with their bounds and their guarantee.
//
// A measure is a column whose values are drawn, each in a panel of its own. A key
// is a column that says where a row goes. A tie is a pair of rows whose order was
// asked for and is not promised.
//
//	Answer → dataset (keys, measures) → Kind → figure → page (title, legend, caption)
package chart

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/geo"
)

// A Kind is a type of chart. The blank one follows the answer's shape.
type Kind string

// The kinds of chart.
const (
	Bar       Kind = "bar"
	Histogram Kind = "histogram"
	Line      Kind = "line"
	Heatmap   Kind = "heatmap"
	Map       Kind = "map"
)

// Kinds lists every kind.
var Kinds = []Kind{Bar, Histogram, Line, Heatmap, Map}

// Options say how to draw an answer. The zero value suits any.
type Options struct {
	Kind Kind
	// Map has the regions of a choropleth.
	Map *geo.Map
	// Width and Height are the room for the page in points, or zero for the default.
	// They are held to a useful range, and a figure that needs more takes it.
	Width, Height float64
	// Bare leaves the guarantee out of the caption, for a chart that is shown beside it.
	Bare bool
	// Dark draws in light colours on a dark ground.
	Dark bool
}

// The most that a chart shows.
const (
	maxRows     = 10_000
	maxBars     = 500
	maxLabels   = 200 // on a side of a heat map
	maxMeasures = 6
	maxSeries   = len(seriesColors)
)

// Formats lists the formats that Write takes, which are also their files' extensions.
func Formats() []string { return []string{"svg", "png", "pdf"} }

// Write draws an answer. If it cannot be charted, nothing is written. Calls may
// run at the same time.
func Write(w io.Writer, format string, answer *ballpark.Answer, options Options) error {
	if !slices.Contains(Formats(), format) {
		return fmt.Errorf("unknown chart format %q; use one of %s", format, strings.Join(Formats(), ", "))
	}
	p, f, err := compose(format, answer, options)
	if err != nil {
		return err
	}
	return p.write(w, format, f)
}

// compose lays out an answer's figure, for a page to draw.
func compose(format string, answer *ballpark.Answer, options Options) (p *page, f *figure, err error) {
	t, err := newDataset(answer)
	if err != nil {
		return nil, nil, err
	}
	p = &page{dataset: t, typesetter: newTypesetter(format == "svg"), theme: light, width: figureWidth, bare: options.Bare}
	if options.Dark {
		p.theme = dark
	}
	if options.Width > 0 {
		p.width, p.fitted = min(max(vg.Length(options.Width)-2*margin, leastWidth), mostWidth), true
	}
	if options.Height > 0 {
		p.height = min(max(vg.Length(options.Height)-textHeight, leastHeight), mostHeight)
	}
	switch kind := cmp.Or(options.Kind, t.kind(options.Map != nil)); kind {
	case Bar:
		f, err = p.bars()
	case Histogram:
		f, err = p.histogram()
	case Line:
		f, err = p.lines()
	case Heatmap:
		f, err = p.heatmap()
	case Map:
		f, err = p.choropleth(options.Map)
	default:
		err = fmt.Errorf("unknown chart type %q; use one of %v", kind, Kinds)
	}
	return p, f, err
}

// kind chooses the chart that suits the keys.
func (t *dataset) kind(mapped bool) Kind {
	switch {
	case mapped:
		return Map
	case len(t.keys) == 0 || len(t.keys) > 2 || !t.distinct(t.keys):
		return Bar
	}
	x, series := t.axes()
	if series == nil {
		switch _, even := x.step(); {
		case x.timely() && len(x.places()) > 1:
			return Line
		case even && len(x.places()) > 2:
			return Histogram
		case x.ordered && (t.rows > maxBars || t.rows > 12 && slices.IsSorted(x.at)):
			return Line
		default:
			return Bar
		}
	}
	switch n := len(series.labels); {
	case n <= maxSeries && (x.timely() || x.ordered && !series.ordered && len(x.places()) > 5):
		return Line
	case len(t.keys[1].labels) <= 4 && t.rows <= 48:
		return Bar
	default:
		return Heatmap
	}
}
