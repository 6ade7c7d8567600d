package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/geo"
)

// exact makes an answer with columns such as "os VARCHAR, n BIGINT", from its cells row by row.
func exact(columns string, cells ...any) *ballpark.Answer {
	a := &ballpark.Answer{Exact: true, Met: true, Complete: true, Confidence: 1}
	for column := range strings.SplitSeq(columns, ", ") {
		name, sqlType, _ := strings.Cut(column, " ")
		a.Columns = append(a.Columns, ballpark.Column{Name: name, Type: sqlType})
	}
	for row := range slices.Chunk(cells, len(a.Columns)) {
		a.Rows, a.Bounds = append(a.Rows, row), append(a.Bounds, make([]*ballpark.Bound, len(row)))
	}
	return a
}

// estimated gives an answer's last column a margin, and its rows ties.
func estimated(a *ballpark.Answer, margin float64, ties ...[2]int) *ballpark.Answer {
	last := len(a.Columns) - 1
	a.Exact, a.Confidence, a.Ties, a.Measures = false, 0.95, ties, []int{last}
	a.Stats = ballpark.Stats{RowsRead: 2000, RowsTotal: 1_000_000}
	for r, row := range a.Rows {
		if x, numeric := ballpark.Float(row[last]); numeric {
			a.Bounds[r][last] = &ballpark.Bound{Lo: x - margin, Hi: x + margin}
		}
	}
	return a
}

// grid has a row for each of n values of one key and m of another.
func grid(columns string, n int, first func(int) any, m int, second func(int) any) *ballpark.Answer {
	var cells []any
	for i := range n * m {
		cells = append(cells, first(i/m), second(i%m), float64(i))
	}
	return exact(columns+", v DOUBLE", cells...)
}

func day(i int) any    { return time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC) }
func word(i int) any   { return fmt.Sprint("w", i) }
func number(i int) any { return int64(i) }

func strip(t *testing.T) *geo.Map {
	t.Helper()
	m, err := geo.Read("testdata/strip.geojson")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// A picture is an SVG file, parsed.
type picture struct {
	texts []string
	paths []shape
}

type shape struct {
	style  string
	xs, ys []float64
}

var coordinates = regexp.MustCompile(`[ML]([^,]+),([^MLAZ]+)`)

func parseSVG(t rapid.TB, file []byte) (p picture) {
	t.Helper()
	for decoder := xml.NewDecoder(bytes.NewReader(file)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return p
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, file)
		}
		start, _ := token.(xml.StartElement)
		var element struct {
			Text  string `xml:",chardata"`
			D     string `xml:"d,attr"`
			Style string `xml:"style,attr"`
			At    string `xml:"transform,attr"`
		}
		switch start.Name.Local {
		case "", "svg", "g", "title":
			continue
		case "text", "path":
			if err := decoder.DecodeElement(&element, &start); err != nil {
				t.Fatal(err)
			}
		default:
			t.Fatalf("unexpected element %s", start.Name.Local)
		}
		if place := element.D + element.At; strings.Contains(place, "NaN") || strings.Contains(place, "Inf") {
			t.Fatalf("%s at %s", start.Name.Local, place)
		}
		if start.Name.Local == "text" {
			p.texts = append(p.texts, element.Text)
			continue
		}
		s := shape{style: element.Style}
		for _, match := range coordinates.FindAllStringSubmatch(element.D, -1) {
			x, _ := strconv.ParseFloat(match[1], 64)
			y, _ := strconv.ParseFloat(match[2], 64)
			s.xs, s.ys = append(s.xs, x), append(s.ys, y)
		}
		p.paths = append(p.paths, s)
	}
}

func drawn(t *testing.T, a *ballpark.Answer, options Options) picture {
	t.Helper()
	var file bytes.Buffer
	if err := Write(&file, "svg", a, options); err != nil {
		t.Fatal(err)
	}
	return parseSVG(t, file.Bytes())
}

// styled lists the paths whose style has some text.
func (p picture) styled(format string, args ...any) []shape {
	return slices.DeleteFunc(slices.Clone(p.paths), func(s shape) bool { return !strings.Contains(s.style, fmt.Sprintf(format, args...)) })
}

func (p picture) filled(c rgb) []shape { return p.styled("fill:#%06X", uint32(c)) }

func (p picture) says(t *testing.T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if all := strings.Join(p.texts, " "); !strings.Contains(all, phrase) {
			t.Errorf("no %q in %q", phrase, all)
		}
	}
}

func near(a, b float64) bool { return math.Abs(a-b) < 0.05 }

func TestShape(t *testing.T) {
	for _, c := range []struct {
		answer *ballpark.Answer
		kind   Kind
		title  string
	}{
		{exact("n BIGINT, v DOUBLE", int64(1), 2.0), Bar, "n, v"},
		{exact("os VARCHAR, n BIGINT, v DOUBLE", "a", int64(1), 2.0, "b", int64(3), 4.0), Bar, "n, v by os"},
		{exact("v DOUBLE, os VARCHAR", 1.0, "a", 2.0, "b"), Bar, "v by os"},
		{exact("year BIGINT, os VARCHAR, v DOUBLE", int64(1), "a", 1.0, int64(2), "b", 2.0), Bar, "v by year and os"},
		{exact("d DATE, v DOUBLE", day(0), 1.0, day(5), 2.0, nil, 3.0), Line, "v by d"},
		{exact("bin DOUBLE, v DOUBLE", 0.1, 1.0, 0.2, 2.0, 0.4, 3.0, 0.30000000000000004, 4.0), Histogram, "v by bin"},
		{exact("id BIGINT, v DOUBLE", int64(7), 1.0, int64(8), 2.0, int64(900), 3.0), Bar, "v by id"},
		{grid("tag VARCHAR, d DATE", 1, word, 5, day), Line, "v by d"},
		{grid("os VARCHAR, d DATE", 3, word, 5, day), Line, "v by os and d"},
		{grid("os VARCHAR, d DATE", 11, word, 5, day), Heatmap, "v by os and d"},
		{grid("os VARCHAR, hour BIGINT", 3, word, 24, number), Line, "v by os and hour"},
		{grid("dow BIGINT, hour BIGINT", 7, number, 24, number), Heatmap, "v by dow and hour"},
		{grid("os VARCHAR, plan VARCHAR", 5, word, 3, word), Bar, "v by os and plan"},
		{grid("a VARCHAR, b VARCHAR", 8, word, 8, word), Heatmap, "v by a and b"},
	} {
		dataset, err := newDataset(c.answer)
		if err != nil {
			t.Fatal(err)
		}
		if kind, title := dataset.kind(false), dataset.title(dataset.measures...); kind != c.kind || title != c.title {
			t.Errorf("got a %s of %s, want a %s of %s", kind, title, c.kind, c.title)
		}
	}
}

func TestBarGeometry(t *testing.T) {
	values := []float64{20, 40, -10}
	p := drawn(t, estimated(exact("os VARCHAR, v DOUBLE", "tv", values[0], "ios", values[1], nil, values[2], "none", nil), 5), Options{})
	p.says(t, "tv ios NULL none", "20.0 ± 5.0 40.0 ± 5.0 -10.0 ± 5.0 NULL")
	bars, whiskers := p.filled(seriesColors[0]), p.styled("stroke:#%06X", uint32(light.ink))
	if len(bars) != 3 || len(whiskers) != 9 {
		t.Fatalf("%d bars and %d strokes of error bars, want 3 and 9", len(bars), len(whiskers))
	}
	zero, unit := bars[0].xs[0], (bars[0].xs[1]-bars[0].xs[0])/values[0]
	for i, x := range values {
		if got := bars[i].xs; unit <= 0 || !near(got[0], zero) || !near(got[1], zero+x*unit) {
			t.Errorf("the bar for %g spans %v, with zero at %g and a unit of %g", x, got, zero, unit)
		}
		if got := whiskers[3*i].xs; !near(got[0], zero+(x-5)*unit) || !near(got[1], zero+(x+5)*unit) {
			t.Errorf("the error bar for %g spans %v", x, got)
		}
		if i > 0 && slices.Max(bars[i].ys) >= slices.Min(bars[i-1].ys) {
			t.Errorf("bar %d is not below the one before", i)
		}
	}
}

func TestHistogramKeepsEmptyBins(t *testing.T) {
	p := drawn(t, exact("bin BIGINT, v DOUBLE", int64(30), 3.0, int64(0), 1.0, int64(10), 2.0, nil, 9.0), Options{})
	p.says(t, "Not drawn: NULL (9).")
	bins := p.filled(seriesColors[0])
	if len(bins) != 3 || !near(bins[2].xs[0]-bins[1].xs[0], 2*(bins[1].xs[0]-bins[0].xs[0])) ||
		!near(bins[2].ys[2]-bins[2].ys[0], 3*(bins[0].ys[2]-bins[0].ys[0])) {
		t.Errorf("bins are %v", bins)
	}
}

func TestLineDashesTiesAndBreaksAtNull(t *testing.T) {
	a := exact("d DATE, v DOUBLE", day(2), 5.1, day(0), 1.0, day(1), 5.0, day(3), nil, day(4), 2.0, day(5), 9.0)
	p := drawn(t, estimated(a, 0.5, [2]int{0, 2}), Options{})
	p.says(t, "1 pair is not promised: those joined by a dashed line", "Not drawn: 2024-01-04 (NULL)")
	lines, bands := p.styled("stroke:#%06X", uint32(seriesColors[0])), p.styled("fill-opacity:0.25")
	if len(lines) != 3 || len(bands) != 2 {
		t.Fatalf("%d stretches of line and %d bands, want 3 and 2", len(lines), len(bands))
	}
	for i, line := range lines {
		if strings.Contains(line.style, "dasharray") != (i == 1) || line.xs[0] >= line.xs[1] {
			t.Errorf("stretch %d is %v", i, line)
		}
	}
	a.Ties = [][2]int{{1, 4}}
	drawn(t, a, Options{}).says(t, "share a letter")
}

func TestHeatmapPlacesCells(t *testing.T) {
	a := exact("hour BIGINT, os VARCHAR, v DOUBLE", int64(9), "tv", 0.0, int64(3), "ios", 8.0, int64(3), "tv", nil)
	p := drawn(t, a, Options{Kind: Heatmap})
	least, most, null := p.filled(light.rising[0])[0], p.filled(light.rising[len(light.rising)-1])[0], p.filled(light.absent)[0]
	if null.ys[0] != least.ys[0] || null.xs[0] != most.xs[0] || null.xs[0] >= least.xs[0] || null.ys[0] <= most.ys[0] {
		t.Errorf("NULL is at %v, 0 at %v and 8 at %v", null, least, most)
	}
}

func TestChoropleth(t *testing.T) {
	a := estimated(exact("zone VARCHAR, v DOUBLE", "middle", 3.0, "Atlantis", 99.0, "WEST", 1.0), 0.5, [2]int{0, 2})
	p := drawn(t, a, Options{Map: strip(t)})
	p.says(t, "No region for 1 of 3 keys: Atlantis (99.00 ± 0.50).", "joined by a red line", "A grey region has no value.")
	west, middle, east := p.filled(light.rising[0])[0], p.filled(light.rising[len(light.rising)-1])[0], p.filled(light.absent)[0]
	border, link := slices.Min(middle.xs), p.styled("stroke:#%06X", uint32(light.alarm))[0]
	if slices.Min(west.xs) >= border || slices.Min(east.xs) <= border || link.xs[0] <= border || link.xs[1] >= border {
		t.Errorf("west is %v, middle %v, east %v and the link %v", west, middle, east, link)
	}
}

func TestCaption(t *testing.T) {
	a := exact("os VARCHAR, v DOUBLE", "a", 1.0)
	drawn(t, a, Options{}).says(t, "v by os", "Exact")
	estimated(a, 1).Promise = "every value is within 2%"
	p := drawn(t, a, Options{})
	p.says(t, "95% confidence", "every value is within 2%", "2,000 of 1,000,000 rows (0.2%)")
	if all := strings.Join(p.texts, " "); strings.Contains(all, "not reached") || strings.Contains(all, "incomplete") {
		t.Errorf("a needless warning in %q", all)
	}
	a.Met, a.Complete, a.Notes = false, false, []ballpark.Note{{Code: ballpark.NoteMissingGroups, Text: "groups may be missing"}}
	drawn(t, a, Options{}).says(t, "was not reached", "incomplete; groups may be missing.")
}

func TestDataStaysText(t *testing.T) {
	a := exact("<k> VARCHAR, </title><a>\x01 DOUBLE", `</text><script>"&`, 1.0, "a\x00\x1b\n\u202e", 2.0, "\xff\uffff", 3.0, "東京", 4.0, "", 5.0)
	drawn(t, a, Options{}).says(t, `</title><a>\x01 by <k>`, `</text><script>"&`, `a\x00\x1b\n\u202e`, "\ufffd\ufffd", "東京", `""`)
}

func TestRightToLeft(t *testing.T) {
	var order []int
	for _, run := range newTypesetter(true).shape("אב 12", font.Font{}) {
		for _, glyph := range run.Glyphs {
			order = append(order, glyph.TextIndex())
		}
	}
	if want := []int{3, 4, 2, 1, 0}; !slices.Equal(order, want) {
		t.Errorf("characters run %v, want %v", order, want)
	}
}

func TestFormats(t *testing.T) {
	a := exact("os VARCHAR, v DOUBLE", "Москва", 1.0)
	var file bytes.Buffer
	if err := Write(&file, "pdf", a, Options{}); err != nil || !bytes.HasPrefix(file.Bytes(), []byte("%PDF-")) {
		t.Errorf("PDF: %v, %.10q", err, file.Bytes())
	}
	file.Reset()
	if err := Write(&file, "png", a, Options{}); err != nil {
		t.Fatal(err)
	}
	image, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	size := image.Bounds().Size()
	if got := fmt.Sprint(image.At(size.X/2, size.Y*2/5).RGBA()); got != fmt.Sprint(seriesColors[0].RGBA()) {
		t.Errorf("the middle of the only bar has the colour %s", got)
	}
	if err := Write(&file, "gif", a, Options{}); err == nil || !strings.Contains(err.Error(), "svg, png, pdf") {
		t.Errorf("GIF: %v", err)
	}
}

func TestRefusals(t *testing.T) {
	words := exact("os VARCHAR, v DOUBLE", "a", 1.0, "b", 2.0)
	for _, c := range []struct {
		answer  *ballpark.Answer
		options Options
		want    string
	}{
		{exact("v DOUBLE"), Options{}, "no rows"},
		{exact("os VARCHAR", "a"), Options{}, "no numeric column"},
		{grid("a VARCHAR, b DATE", 1, word, maxRows+1, day), Options{}, "10,001 rows: the most is 10,000"},
		{grid("a VARCHAR, b VARCHAR", 1, word, maxBars+1, word), Options{}, "501 bars"},
		{grid("a VARCHAR, b VARCHAR", 2, word, maxLabels+1, word), Options{}, "201 values of b"},
		{grid("a VARCHAR, b DATE", 11, word, 2, day), Options{Kind: Line}, "11 lines"},
		{exact("d DATE, v DOUBLE", day(0), 1.0, day(0), 2.0), Options{Kind: Line}, "one row for each d"},
		{words, Options{Kind: "pie"}, `unknown chart type "pie"`},
		{words, Options{Kind: Heatmap}, "needs two key columns"},
		{words, Options{Kind: Histogram}, "holds numbers"},
		{words, Options{Kind: Map}, "--map"},
		{words, Options{Map: strip(t)}, `no value of os, such as "a"`},
		{exact("zone VARCHAR, v DOUBLE", "West", 1.0, "West", 2.0), Options{Map: strip(t)}, "one row for each zone"},
	} {
		var file bytes.Buffer
		if err := Write(&file, "svg", c.answer, c.options); err == nil || !strings.Contains(err.Error(), c.want) || file.Len() > 0 {
			t.Errorf("got %v and %d bytes, want %s", err, file.Len(), c.want)
		}
	}
}

func TestTicks(t *testing.T) {
	const day, start = 86400, 1704067200 // 2024-01-01
	for want, ticks := range map[string][]plot.Tick{
		"-0.2|0|0.2|0.4":                    valueTicks(span{-0.3, 0.5}, 5),
		"0|50,000|100,000":                  valueTicks(span{0, 120_000}, 5),
		"0|0.5M|1.0M|1.5M":                  valueTicks(span{0, 1.7e6}, 5),
		"2024-01-01|2024-01-02":             timeTicks(span{start, start + day}, day, 1),
		"2023-12-31 23:00|2024-01-01 00:00": timeTicks(span{start - 3600, start}, 3600, 1),
		"Jan 2024|Feb 2024|Mar 2024":        timeTicks(span{start, start + 60*day}, 29*day, 1),
		"2025|2030|2035|2040":               timeTicks(span{start, start + 20*365*day}, day, 1),
	} {
		if got := join(ticks, "|", func(tick plot.Tick) string { return tick.Label }); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRowsShareALetterExactlyWhenTheyTie(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const rows = 9 // whose cliques cannot outnumber the alphabet
		a, ties := grid("a VARCHAR, b VARCHAR", 1, word, rows, word), pairs{}
		for i := range rows {
			for j := range i {
				if rapid.Bool().Draw(t, "tied") {
					a.Ties = append(a.Ties, [2]int{j, i})
					ties.add(i, j)
				}
			}
		}
		dataset, _ := newDataset(a)
		marks := dataset.letters()
		for i := range rows {
			for j := range i {
				shared := false
				for letter := 'a'; letter <= 'z'; letter++ {
					covers := func(part string) bool { return rune(part[0]) <= letter && letter <= rune(part[len(part)-1]) }
					has := func(r int) bool { return marks[r] != "" && slices.ContainsFunc(strings.Split(marks[r], ","), covers) }
					shared = shared || has(i) && has(j)
				}
				if shared != ties.has(i, j) {
					t.Fatalf("rows %d and %d have %q and %q, with ties %v", i, j, marks[i], marks[j], a.Ties)
				}
			}
		}
	})
}

func TestMarksShrinkToFit(t *testing.T) {
	dataset, _ := newDataset(estimated(grid("a VARCHAR, b VARCHAR", 1, word, 4, word), 1, [2]int{0, 1}, [2]int{1, 2}))
	for room, want := range map[int]string{3: "b|a,b|a|", 2: "≈1|≈2|≈1|", 1: "*|*|*|"} {
		if marks, _ := dataset.marks(room); strings.Join(marks, "|") != want {
			t.Errorf("in %d characters: got %q, want %s", room, marks, want)
		}
	}
}

func TestTerminal(t *testing.T) {
	a := estimated(exact("os VARCHAR, v DOUBLE", "東京", 20.0, "tv\x1b", 18.0, nil, -6.0, "new", 4.0), 2, [2]int{0, 1})
	a.Bounds[3][1].Hi = math.Inf(1)
	var out strings.Builder
	if err := Terminal(&out, a, 55); err != nil {
		t.Fatal(err)
	}
	want := `v by os
東京           ███████████████████▒▒──    20.0 ± 2.0  a
tv\x1b         █████████████████▒▒──      18.0 ± 2.0  a
NULL   ──▒▒████                           -6.0 ± 2.0
new            ██▒▒─────────────────────→    4 ± ∞

Estimated. With 95% confidence, all at once: every true
value is inside its bounds. Read 2,000 of 1,000,000
rows (0.2%).
The bounds cover ▒ and ─; the estimate is where they
meet.
The order of 1 pair is not promised: those that share a
letter.
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

// Whatever the values, the chart that follows an answer's shape is drawn, and any
// other is drawn or refused, as well-formed SVG with every coordinate finite.
func TestAwkwardValues(t *testing.T) {
	regions := strip(t)
	numbers := []float64{0, 1, 1 + 1e-15, 2, -3, 5e-324, 1e-200, 1e19, -9e299, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}
	cells := map[string][]any{
		"VARCHAR":   {nil, "", "West", "East", strings.Repeat("長", 500)},
		"TIMESTAMP": {nil, day(0), day(1), day(-700_000), day(90_000_000), time.Unix(0, 1), time.Unix(0, 2), ballpark.Eternity("infinity")},
		"DOUBLE":    {nil},
	}
	for _, x := range numbers {
		cells["DOUBLE"] = append(cells["DOUBLE"], x)
	}
	rapid.Check(t, func(t *rapid.T) {
		types := append(rapid.SliceOfN(rapid.SampledFrom([]string{"VARCHAR", "TIMESTAMP", "DOUBLE"}), 0, 2).Draw(t, "types"), "DOUBLE")
		var values []any
		for i := range len(types) * rapid.IntRange(1, 4).Draw(t, "rows") {
			values = append(values, rapid.SampledFrom(cells[types[i%len(types)]]).Draw(t, "cell"))
		}
		a := exact("c "+strings.Join(types, ", c "), values...)
		if rapid.Bool().Draw(t, "estimated") {
			estimated(a, math.Abs(rapid.SampledFrom(numbers).Draw(t, "margin")), [][2]int{{0, len(a.Rows) - 1}}[:min(1, len(a.Rows)-1)]...)
		}
		for _, options := range []Options{{}, {Kind: Histogram}, {Kind: Line}, {Kind: Heatmap}, {Map: regions}} {
			var file bytes.Buffer
			if err := Write(&file, "svg", a, options); err == nil {
				parseSVG(t, file.Bytes())
			} else if options == (Options{}) {
				t.Fatal(err)
			}
		}
	})
}

func TestUnsettledRowsAreMarked(t *testing.T) {
	for kind, keys := range map[Kind]*ballpark.Answer{
		Bar: grid("a VARCHAR, b VARCHAR", 4, word, 1, word), Histogram: grid("a BIGINT, b VARCHAR", 4, number, 1, word),
		Line: grid("a DATE, b VARCHAR", 4, day, 1, word), Heatmap: grid("a VARCHAR, b VARCHAR", 2, word, 2, word),
	} {
		a := estimated(keys, 0.5)
		a.Settled = []bool{true, false, true, true}
		met := drawn(t, a, Options{Kind: kind, Bare: true})
		a.Met = false
		unmet := drawn(t, a, Options{Kind: kind, Bare: true})
		styles := func(p picture) string { return join(p.paths, " ", func(s shape) string { return s.style }) }
		if styles(met) == styles(unmet) || !strings.Contains(strings.Join(unmet.texts, " "), "3 of 4 rows settled") {
			t.Errorf("%s: the row is not marked, or not counted in %q", kind, unmet.texts)
		}
	}
}
