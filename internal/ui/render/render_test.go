package render

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark"
	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded"
)

func TestDigitsMatchThePrecision(t *testing.T) {
	for _, c := range []struct {
		value  any
		lo, hi float64
		want   string
	}{
		{104.23456, 102.9, 105.6, "104.2 ± 1.4"},
		{int64(1234567), 1200000, 1270000, "1,235,000 ± 35,000"},
		{int64(-120), -123, -118, "-120 ± 3"},
		{0.000123456, 0.00012, 0.000125, "0.0001235 ± 0.0000035"},
		{5.0, 0, math.Inf(1), "5 ± ∞"},
		{nil, 0, 9, "? "},
	} {
		if text, margin, _ := Cell(ballpark.Column{}, c.value, &ballpark.Bound{Lo: c.lo, Hi: c.hi}); text+" "+margin != c.want {
			t.Errorf("got %q %q, want %q", text, margin, c.want)
		}
	}
}

func TestRoundedEstimatesStillCoverTheirBounds(t *testing.T) {
	number := func(text string) float64 {
		x, _ := strconv.ParseFloat(strings.NewReplacer(",", "", "± ", "").Replace(text), 64)
		return x
	}
	rapid.Check(t, func(t *rapid.T) {
		scale := math.Pow10(rapid.IntRange(-20, 25).Draw(t, "scale"))
		x, reach := scale*rapid.Float64Range(-9, 9).Draw(t, "x"), rapid.Float64Range(1e-4, 3)
		bound := &ballpark.Bound{Lo: x - scale*reach.Draw(t, "below"), Hi: x + scale*reach.Draw(t, "above")}
		text, margin, _ := Cell(ballpark.Column{}, x, bound)
		if shown, half := number(text), number(margin)*(1+1e-6); shown-half > bound.Lo || shown+half < bound.Hi {
			t.Fatalf("%s %s does not cover %v", text, margin, bound)
		}
	})
}

func TestCSVKeepsTextFromBecomingAFormula(t *testing.T) {
	answer := &ballpark.Answer{Columns: []ballpark.Column{{Name: "=name"}}}
	want := "'=name\n"
	for _, c := range []struct {
		value any
		field string
	}{
		{"=1+1", "'=1+1"}, {"+1", "'+1"}, {"-1", "'-1"}, {"@SUM(A1)", "'@SUM(A1)"}, {"＝1", "'＝1"},
		{" =1", "' =1"}, {"\t=1", "\"'\t=1\""}, {"\r\n=1", "\"'\r\n=1\""}, {"\x00=1", "'\x00=1"},
		{`x",=1`, `"x"",=1"`}, {"x;=1", `"x;=1"`}, {"a-b", "a-b"}, {" a", `" a"`}, {"", `""`}, {nil, ""},
		{int64(-1), "-1"}, {-1.5, "-1.5"}, {ballpark.Decimal("-0.50"), "-0.50"},
	} {
		answer.Rows, want = append(answer.Rows, []any{c.value}), want+c.field+"\n"
	}
	var got strings.Builder
	if err := CSV(&got, answer); err != nil || got.String() != want {
		t.Errorf("got %q, %v; want %q", &got, err, want)
	}
}

func TestPartsAreWrittenAsTheWhole(t *testing.T) {
	part := func(offset int, more bool, values ...string) *ballpark.Answer {
		a := &ballpark.Answer{Columns: []ballpark.Column{{Name: "a"}, {Name: "b"}}, Offset: offset, More: more}
		for _, value := range values {
			a.Rows, a.Bounds = append(a.Rows, []any{value, int64(1)}), append(a.Bounds, make([]*ballpark.Bound, 2))
		}
		return a
	}
	for name, format := range Formats {
		var whole, parts strings.Builder
		err := errors.Join(format(&whole, part(0, false, "x", "y", "z")),
			format(&parts, part(0, true, "x", "y")), format(&parts, part(2, true, "z")), format(&parts, part(3, false)))
		if err != nil || parts.String() != whole.String() {
			t.Errorf("%s: %v\n%s\nwant\n%s", name, err, &parts, &whole)
		}
	}
}

func TestFitCutsTextAndNeverNumbers(t *testing.T) {
	answer := &ballpark.Answer{
		Columns: []ballpark.Column{{Name: "city", Type: "VARCHAR"}, {Name: "total", Type: "DOUBLE"}},
		Rows:    [][]any{{"Llanfairpwllgwyngyll", 1234567.0}, {"Ely", 7654321.0}, {"Ayr", 1.0}},
		Bounds:  [][]*ballpark.Bound{{nil, {Lo: 1200000, Hi: 1270000}}, {nil, {Lo: 7600000, Hi: 7700000}}, {nil, nil}},
		Settled: []bool{false, true, true},
	}
	for _, c := range []struct {
		width, rows int
		want, lost  string
	}{
		{80, 3, "Llanfairpwllgwyngyll  1,235,000 ± 35,000\nEly                   7,654,000 ± 54,000  ✓\n", ""},
		{36, 2, "Llanfairpwll…  1,235,000 ± 35,000\n", "1 more row, the ends of long text"},
		{25, 3, "Llanfairpwllgwyngyll\nEly                   ✓\n", "1 more column"},
	} {
		var text strings.Builder
		lost, err := Fit(&text, answer, c.width, c.rows)
		if err != nil || lost != c.lost || !strings.Contains(text.String(), c.want) || Widest(strings.Split(text.String(), "\n")) > c.width {
			t.Errorf("in %d columns: lost %q, %v\n%s", c.width, lost, err, &text)
		}
	}
}
