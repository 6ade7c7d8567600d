package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ballpark-sql/ballpark/internal/ui/geo"
)

// A map's size, unless it is given one.
const mapWidth, mapHeight vg.Length = 760, 560

// choropleth colours each region by its row. A tie between neighbours is a link
// across their border.
func (p *page) choropleth(m *geo.Map) (*figure, error) {
	rowOf, err := p.locate(m)
	if err != nil {
		return nil, err
	}
	regionOf := slices.Repeat([]int{-1}, p.rows) // the first, if a row has several
	for i, r := range slices.Backward(rowOf) {
		if r >= 0 {
			regionOf[r] = i
		}
	}
	var lost []int
	for r, i := range regionOf {
		if i < 0 {
			lost = append(lost, r)
		}
	}
	room := point(mapWidth, mapHeight)
	if p.fitted {
		room = point(p.width, max(leastHeight*2, cmp.Or(p.height, mapHeight)-rampHeight))
	}
	adjacent := pairs{}
	if len(p.answer.Ties) > 0 {
		for _, border := range m.Borders() {
			adjacent.add(rowOf[border[0]], rowOf[border[1]])
		}
	}
	marks, note := make([]string, p.rows), p.unsettled("those joined by a red line")
	linked := p.tiesAmong(adjacent) != nil
	if !linked {
		marks, note = p.marks(markRoom(room.X / 3 / vg.Length(math.Sqrt(float64(len(rowOf))))))
	}
	var grey string
	if slices.Contains(rowOf, -1) || slices.ContainsFunc(p.measures, measure.lacks) {
		grey = "A grey region has no value."
	}
	shapes, insets := m.Flatten()
	if insets != nil {
		grey = strings.TrimSpace(grey + " Each inset has a scale of its own.")
	}
	patches, boxes, height := layOut(shapes, insets, room)

	return p.panels(room.X, height+rampHeight, func(c draw.Canvas, m measure) {
		var shown []value
		for _, r := range rowOf {
			if r >= 0 {
				shown = append(shown, m.values[r])
			}
		}
		colors := p.newRamp(shown)
		c = p.rampLegend(c, colors)
		c.Push()
		c.Translate(c.Min)
		for _, box := range boxes {
			c.SetLineStyle(stroke(p.rule, 0.8))
			c.Stroke(box)
		}
		for i, patch := range patches {
			c.SetColor(p.absent)
			if r := rowOf[i]; r >= 0 {
				c.SetColor(colors.color(m.values[r].x))
				p.spot(patch.outline, c.Min, r)
			}
			c.Fill(patch.outline)
			c.SetLineStyle(stroke(p.muted, 0.25))
			c.Stroke(patch.outline)
		}
		c.Pop()
		centre := func(r int) vg.Point { return patches[regionOf[r]].centre.Add(c.Min) }
		if linked {
			for _, tie := range p.answer.Ties {
				p.link(c, centre(tie[0]), centre(tie[1]))
			}
		}
		for r, v := range m.values {
			if i := regionOf[r]; i >= 0 {
				p.inscribe(c, colors.color(v.x), centre(r), patches[i].room, value{text: v.text}, marks[r])
			}
		}
	}, note, p.widestMargins(), p.omitted(fmt.Sprintf("No region for %d of %d keys", len(lost), p.rows), lost), grey), nil
}

// link joins two centres, stopping short of the values written at them.
func (p *page) link(c draw.Canvas, a, b vg.Point) {
	inset := b.Sub(a).Scale(0.27)
	ends := []vg.Point{a.Add(inset), b.Sub(inset)}
	c.StrokeLines(stroke(p.paper, 2.6), ends)
	c.StrokeLines(stroke(p.alarm, 1.4), ends)
}

// locate gives each region its row, or -1, by the key that matches the most regions.
func (t *dataset) locate(m *geo.Map) (rowOf []int, err error) {
	if m == nil {
		return nil, errors.New("a map chart needs regions; give a GeoJSON file, as --map does")
	}
	if len(t.keys) == 0 {
		return nil, errors.New("a map chart needs a key column that names regions")
	}
	best, most := t.keys[0], 0
	for _, k := range t.keys {
		if keyOf, matched := m.Match(k.labels); matched > most {
			best, rowOf, most = k, keyOf, matched
		}
	}
	if most == 0 {
		return nil, fmt.Errorf("no value of %s, such as %.40q, is the id or a property of a region in the map", best.name, best.labels[0])
	}
	if len(best.labels) < t.rows { // otherwise labels are numbered as rows are
		return nil, fmt.Errorf("a map chart needs one row for each %s; group by it alone", best.name)
	}
	return rowOf, nil
}

// A patch is a region as it is drawn.
type patch struct {
	outline vg.Path
	centre  vg.Point // of its largest piece
	room    vg.Point // for text at the centre, roughly
}

// layOut scales shapes and the boxes of insets to fit some room, with the origin at its bottom left.
func layOut(shapes []orb.MultiPolygon, insets []orb.Bound, room vg.Point) (patches []patch, boxes []vg.Path, height vg.Length) {
	const detail = 0.25 // vertices closer than this are merged
	extent := slices.Concat(shapes...).Bound()
	for _, inset := range insets {
		extent = extent.Union(inset)
	}
	xs, ys := spanOf(extent.Left(), extent.Right()), spanOf(extent.Bottom(), extent.Top())
	scale := min(float64(room.X)/(xs.hi-xs.lo), float64(room.Y)/(ys.hi-ys.lo))
	place := func(p orb.Point) vg.Point {
		return point(room.X/2+vg.Length((p.X()-(xs.lo+xs.hi)/2)*scale), vg.Length((p.Y()-ys.lo)*scale))
	}
	for _, inset := range insets {
		boxes = append(boxes, rectangle(place(inset.Min), place(inset.Max)))
	}
	for _, shape := range shapes {
		var p patch
		largest := -1.0
		for _, polygon := range shape {
			for _, ring := range polygon {
				last := ring[0]
				p.outline.Move(place(last))
				for _, vertex := range ring[1:] {
					if planar.Distance(last, vertex)*scale >= detail {
						last = vertex
						p.outline.Line(place(vertex))
					}
				}
				p.outline.Close()
			}
			if centre, area := planar.CentroidArea(polygon); area > largest {
				largest, p.centre, p.room = area, place(centre), vg.Point{}
				if planar.PolygonContains(polygon, centre) {
					clearance := vg.Length(planar.DistanceFrom(polygon, centre) * scale)
					p.room = point(2.2*clearance, 2*clearance)
				}
			}
		}
		patches = append(patches, p)
	}
	return patches, boxes, vg.Length((ys.hi - ys.lo) * scale)
}
