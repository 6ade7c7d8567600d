package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// heatmap draws a cell for each pair of keys. The first key runs down the page,
// unless it is the one that is more of an axis: a time, or a number beside text.
func (p *page) heatmap() (*figure, error) {
	if err := p.placed(Heatmap, 2, 2, "two key columns"); err != nil {
		return nil, err
	}
	down, across := p.keys[0], p.keys[1]
	if down.rank() > across.rank() {
		down, across = across, down
	}
	for _, k := range p.keys {
		if err := atMost(maxLabels, len(k.labels), "values of "+k.name); err != nil && (k == down || !k.ordered) {
			return nil, err
		}
	}
	side, top := p.style(labelSize-1, p.ink, text.XRight), p.style(labelSize-1, p.ink, text.XCenter)
	sideLabels, rowOf := down.slots()
	topLabels, columnOf := across.slots()
	sideLabels, left := fit(side, sideLabels, labelWidth)
	topLabels, longest := fit(top, topLabels, 0.6*labelWidth)
	left += leading + gap
	columns, rows := vg.Length(len(topLabels)), vg.Length(len(sideLabels))
	cell := point((p.width-left)/columns, min(34, max(12, (cmp.Or(p.height, 420)-60)/rows)))
	// Labels that do not fit are thinned out if they are in order, and else stood up.
	every, foot := 1, leading
	if longest+gap/2 > cell.X && across.rank() > 0 {
		every = int((longest+gap)/cell.X) + 1
	} else if longest+gap/2 > cell.X {
		cell.X = max(cell.X, 11)
		foot = longest + gap
		top.Rotation, top.XAlign = math.Pi/2, text.XRight
	}
	marks, note := p.marks(markRoom(cell.X))
	var blanks string
	if p.rows < len(topLabels)*len(sideLabels) || slices.ContainsFunc(p.measures, measure.lacks) {
		blanks = "An empty cell has no row, and a grey one no value."
	}

	return p.panels(left+columns*cell.X, rows*cell.Y+foot+leading+rampHeight, func(c draw.Canvas, m measure) {
		colors := p.newRamp(m.values)
		c = p.rampLegend(c, colors)
		centre := func(column, row int) vg.Point {
			return point(c.Min.X+left+(vg.Length(column)+0.5)*cell.X, c.Max.Y-(vg.Length(row)+0.5)*cell.Y)
		}
		half := point(cell.X/2-0.4, cell.Y/2-0.4)
		if cell.X < 6 { // narrow cells overlap, so that no seams show
			half.X = cell.X/2 + 0.2
		}
		var widest vg.Length // values are written in every cell or in none
		for _, v := range m.values {
			if widest <= cell.X-2 {
				widest = max(widest, p.style(smallSize, p.ink, text.XCenter).Width(v.text))
			}
		}
		for r, v := range m.values {
			at, fill := centre(columnOf[r], rowOf[r]), colors.color(v.x)
			box(c, fill, at.X-half.X, at.Y-half.Y, at.X+half.X, at.Y+half.Y)
			p.spot(rectangle(at.Sub(cell.Scale(0.5)), at.Add(cell.Scale(0.5))), vg.Point{}, r)
			if v.pending {
				p.ring(c, p.muted, at.Add(point(max(0, half.X-4), half.Y-4)))
			}
			if widest > cell.X-2 {
				v = value{}
			}
			p.inscribe(c, fill, at, cell.Sub(point(2, 1)), v, marks[r])
		}
		for i, label := range sideLabels {
			c.FillText(side, point(c.Min.X+left-gap/2, centre(0, i).Y), label)
		}
		bottom := c.Max.Y - rows*cell.Y
		for i := 0; i < len(topLabels); i += every {
			at := point(centre(i, 0).X, bottom-leading/2-1)
			if top.Rotation != 0 {
				at.Y = bottom - gap/2
			} else if at.X+top.Width(topLabels[i])/2 > c.Max.X+margin {
				break
			}
			c.FillText(top, at, topLabels[i])
		}
		name := p.style(labelSize-1, p.muted, text.XCenter)
		c.FillText(name, point(c.Center().X+left/2, c.Min.Y+leading/2), clip(name, across.name, c.Size().X-left))
		name.Rotation = math.Pi / 2
		c.FillText(name, point(c.Min.X+leading/2, (c.Max.Y+bottom)/2), clip(name, down.name, rows*cell.Y))
	}, p.pending(ringed), note, p.widestMargins(), blanks), nil
}

// slots gives a key's labels in the axis's order, with any that have no place
// last, and each row's position among them.
func (k *key) slots() (labels []string, slotOf []int) {
	slots := map[int]int{}
	slotOf = make([]int, len(k.of))
	placed, unplaced := k.sorted()
	for _, r := range slices.Concat(placed, unplaced) {
		if _, seen := slots[k.of[r]]; !seen {
			slots[k.of[r]], labels = len(labels), append(labels, k.label(r))
		}
		slotOf[r] = slots[k.of[r]]
	}
	return labels, slotOf
}
