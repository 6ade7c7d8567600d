package explore

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A Tally is the counts of a facet, already scaled, rounded and worded.
type Tally struct {
	// Counts parallels the facet's bars.
	Counts []Count `json:"counts"`
	// Peak is the greatest count, as a share of the table's rows, and Top is the count at the chart's height.
	Peak float64 `json:"peak"`
	Top  string  `json:"top"`
	// Blur is the most that any count may be off, as a share of the greatest. Precision puts it in words, and Promise at length.
	Blur      float64 `json:"blur"`
	Precision string  `json:"precision"`
	Promise   string  `json:"promise"`
	// Aside tells of the rows that are in no bar.
	Aside string `json:"aside,omitempty"`
	// Done says that no better tally is to come.
	Done bool `json:"done"`
	// SQL is the chart as a query. For the facet with no column, it lists the rows that pass.
	SQL string `json:"sql"`
}

// A Count is the rows in a bar, and their bounds, as shares of the chart's height.
type Count struct {
	Size float64 `json:"size"`
	Lo   float64 `json:"lo"`
	Hi   float64 `json:"hi"`
	Text string  `json:"text"`
}

func late(err error) bool {
	failure, failed := errors.AsType[*ballpark.Error](err)
	return failed && failure.Code == ballpark.CodeDeadline
}

// countOf reads the last column of a row, not yet scaled.
func countOf(answer *ballpark.Answer, r int) Count {
	c := len(answer.Columns) - 1
	n, _ := ballpark.Float(answer.Rows[r][c])
	bound := answer.Bounds[r][c]
	if bound == nil {
		return Count{n, n, n, render.Count(int64(n))}
	}
	text, margin, _ := render.Cell(answer.Columns[c], answer.Rows[r][c], bound)
	return Count{n, bound.Lo, min(bound.Hi, math.MaxInt64), strings.TrimSpace(text + " " + margin)}
}

func (b Board) tally(i int, answer *ballpark.Answer, done bool) *Tally {
	f, absent := b.Facets[i], Count{Text: "0"}
	if most := math.Ceil(min(answer.LargestMissing, float64(answer.Stats.RowsTotal))); most > 0 {
		absent = Count{Hi: most, Text: "at most " + render.Count(int64(most))}
	}
	t := &Tally{Counts: slices.Repeat([]Count{absent}, len(f.Bars)), Done: done}
	var asides []string
	for r, row := range answer.Rows {
		switch bar := f.barOf(answer.Columns[0], row[0]); {
		case bar >= 0:
			t.Counts[bar] = countOf(answer, r)
		case row[0] == nil:
			asides = append(asides, countOf(answer, r).Text+" are NULL")
		default:
			asides = append(asides, "some new rows are beyond these bars")
		}
	}
	t.Aside = strings.Join(slices.Compact(asides), "; ")
	t.scale(answer)
	b.Facets = slices.Clone(b.Facets)
	b.Facets[i].Peak = t.Peak
	t.SQL = b.sharp(i)
	if f.Column == "" {
		t.SQL = "SELECT *" + b.from(i) + "\nLIMIT 100"
	}
	return t
}

// barOf finds the bar of a key, or gives -1.
func (f Facet) barOf(column ballpark.Column, key any) int {
	if f.Column == "" {
		return 0
	}
	if !f.Ranged {
		written := literal(column, key)
		return slices.IndexFunc(f.Bars, func(bar Bar) bool { return bar.Literal == written })
	}
	at, placed := placeOf(key)
	return slices.IndexFunc(f.Bars, func(bar Bar) bool { return placed && math.Abs(bar.At-at) <= f.Slack })
}

// placeOf gives a finite number, or the seconds since 1970 at which a clock in UTC shows what a time's own does.
func placeOf(value any) (at float64, placed bool) {
	if t, isTime := value.(time.Time); isTime {
		_, offset := t.Zone()
		return float64(t.Unix() + int64(offset)), true
	}
	at, numeric := ballpark.Float(value)
	return at, numeric && math.Abs(at) < 1e300
}

// scale makes the counts shares of a height that has room for their bounds, unless those would dwarf them.
func (t *Tally) scale(answer *ballpark.Answer) {
	const mostHeadroom = 1.5
	var peak, surePeak, highest, off float64
	for _, c := range t.Counts {
		peak, surePeak, highest = max(peak, c.Size), max(surePeak, c.Lo), max(highest, c.Hi)
		off = max(off, c.Hi-c.Size, c.Size-c.Lo)
	}
	height := max(1, highest)
	if peak > 0 {
		height = min(height, mostHeadroom*peak)
	}
	unit := max(1, math.Pow10(int(math.Log10(height))-1))
	height = math.Ceil(height/unit) * unit
	share := func(n float64) float64 { return math.Round(1e4*min(1, n/height)) / 1e4 }
	for i, c := range t.Counts {
		t.Counts[i] = Count{share(c.Size), share(c.Lo), share(c.Hi), c.Text}
	}
	t.Peak, t.Top, t.Blur = peak/float64(max(1, answer.Stats.RowsTotal)), render.Count(int64(height)), off/max(1, surePeak)
	t.Precision, t.Promise = "exact", "No count is an estimate."
	if answer.Exact {
		return
	}
	t.Precision, t.Promise = "rough", render.Guarantee(answer)
	if t.Blur < 1 {
		within := syntax.Percent(roundedUp(t.Blur))
		t.Precision = "± " + within
		t.Promise = "With " + syntax.Percent(answer.Confidence) + " confidence, every count is off by at most " + within + " of the greatest."
	}
	t.Promise += " Read " + render.Read(answer.Stats) + "."
}

// roundedUp takes a share up to a whole percentage, or to a tenth of one if it is less.
func roundedUp(share float64) float64 {
	if share < 0.01 {
		return max(1, math.Ceil(1000*share)) / 1000
	}
	return math.Ceil(100*share) / 100
}
