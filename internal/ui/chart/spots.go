package chart

import (
	"fmt"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"gonum.org/v1/plot/vg"

	"github.com/ballpark-sql/ballpark"
)

// A Picture is a chart as SVG, with what a pointer can ask of it. Its sizes are in points.
type Picture struct {
	SVG    string  `json:"svg"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	Spots  []Spot  `json:"spots"`
}

// A Spot is the part of a picture that shows some rows.
type Spot struct {
	// Outline is SVG path data, measured right and up from the picture's bottom left.
	Outline string `json:"outline"`
	Title   string `json:"title"`
	// Values pairs each name with its value as text.
	Values [][2]string `json:"values"`
}

// Draw is Write for a screen.
func Draw(answer *ballpark.Answer, options Options) (*Picture, error) {
	p, f, err := compose("svg", answer, options)
	if err != nil {
		return nil, err
	}
	var svg strings.Builder
	p.picture = &Picture{Spots: []Spot{}}
	if err := p.write(&svg, "svg", f); err != nil {
		return nil, err
	}
	p.picture.SVG = svg.String()
	return p.picture, nil
}

// rectangle is the outline between two corners.
func rectangle(a, b vg.Point) vg.Path { return vg.Rectangle{Min: a, Max: b}.Path() }

// spot makes an outline, moved by an offset, show every measure of a row.
func (p *page) spot(outline vg.Path, offset vg.Point, r int) {
	if p.picture == nil {
		return
	}
	var values [][2]string
	for _, m := range p.measures {
		values = append(values, m.values[r].details(m.name)...)
	}
	p.addSpot(outline, offset, p.label(r), values)
}

func (p *page) addSpot(outline vg.Path, offset vg.Point, title string, values [][2]string) {
	const longestTitle = 400
	var data strings.Builder
	for _, step := range outline {
		switch at := step.Pos.Add(offset); step.Type {
		case vg.MoveComp:
			fmt.Fprintf(&data, "M%.1f %.1f", at.X, at.Y)
		case vg.LineComp:
			fmt.Fprintf(&data, "L%.1f %.1f", at.X, at.Y)
		default:
			data.WriteByte('Z')
		}
	}
	p.picture.Spots = append(p.picture.Spots, Spot{data.String(), displaywidth.TruncateString(title, longestTitle, "…"), values})
}

// strips gives each place on a line chart's axis a spot, as far as halfway to the next, with the values of all
// its series. rows are in the axis's order.
func (p *page) strips(area frame, x, series *key, rows []int, m measure) {
	if p.picture == nil {
		return
	}
	left := area.Min.X
	var values [][2]string
	for i, r := range rows {
		name := m.name
		if series != nil {
			name = series.label(r)
		}
		values = append(values, m.values[r].details(name)...)
		right := area.Max.X
		if i+1 < len(rows) && x.at[rows[i+1]] == x.at[r] {
			continue
		} else if i+1 < len(rows) {
			right = area.at(x.at[r]/2+x.at[rows[i+1]]/2, 0).X
		}
		p.addSpot(rectangle(point(left, area.Min.Y), point(right, area.Max.Y)), vg.Point{}, x.label(r), values)
		left, values = right, nil
	}
}

// details lists all that is known of a value.
func (v value) details(name string) [][2]string {
	text := strings.TrimSpace(v.full + " " + v.margin)
	if v.pending {
		text += ", not settled"
	}
	switch {
	case v.outside:
		return [][2]string{{name, text}, {"exact", v.truthText + ", outside the bounds"}}
	case v.truthText != "":
		return [][2]string{{name, text}, {"exact", v.truthText}}
	default:
		return [][2]string{{name, text}}
	}
}
