package chart

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
)

func TestEveryKindHasSpots(t *testing.T) {
	for _, c := range []struct {
		answer  *ballpark.Answer
		options Options
		spots   int
		last    string
	}{
		{exact("os VARCHAR, n BIGINT, v DOUBLE", "a", int64(1), 2.0, "b", int64(1234567), 0.1234567), Options{}, 2, "b [[n 1,234,567] [v 0.1234567]]"},
		{estimated(grid("a BIGINT, b VARCHAR", 4, number, 1, word), 0.5), Options{}, 4, "3 [[v 3.00 ± 0.50]]"},
		{grid("d DATE, os VARCHAR", 3, day, 2, word), Options{}, 3, "2024-01-03 [[w0 4] [w1 5]]"},
		{grid("a VARCHAR, b VARCHAR", 2, word, 2, word), Options{Kind: Heatmap}, 4, "w1 · w1 [[v 3]]"},
		{exact("zone VARCHAR, v DOUBLE", "Middle", 3.0, "West", 1.0), Options{Map: strip(t)}, 2, "Middle [[v 3]]"},
	} {
		picture, err := Draw(c.answer, c.options)
		if err != nil || len(picture.Spots) != c.spots {
			t.Fatalf("%s: %v, %+v", c.last, err, picture)
		}
		last := picture.Spots[c.spots-1]
		var x, y float64
		if _, err := fmt.Sscanf(last.Outline, "M%f %f", &x, &y); err != nil || x < 0 || x > picture.Width || y < 0 || y > picture.Height {
			t.Errorf("%s is at %s, on a page of %v by %v", c.last, last.Outline, picture.Width, picture.Height)
		}
		if got := fmt.Sprint(last.Title, " ", last.Values); got != c.last {
			t.Errorf("got %s, want %s", got, c.last)
		}
	}
}

func TestPeriodsInTextRunInTheOrderOfTime(t *testing.T) {
	for _, want := range []string{
		"January February March April", "Jan Feb Oct Dec NULL", "2025-12 2026-01 2026-02 2026-10", "Mon Tue Wed Sunday",
		"2025-Q4 2026-Q1 2026-Q2", "2026-W02 2026-W10 2026-W33", "12/2025 01/2026 02/2026",
	} {
		var cells []any
		for i, label := range slices.Backward(strings.Fields(want)) {
			cells = append(cells, label, float64(i))
		}
		p := drawn(t, exact("month VARCHAR, v DOUBLE", cells...), Options{})
		p.says(t, want)
		if line := p.styled("stroke:#%06X", uint32(seriesColors[0])); len(line) != 1 || !slices.IsSorted(line[0].xs) || !slices.IsSorted(line[0].ys) {
			t.Errorf("%s: the line is %v", want, line)
		}
	}
	if ranks := inCalendarOrder([]string{"May", "June", "Mary"}); ranks != nil {
		t.Errorf("names are taken for months: %v", ranks)
	}
	trend := estimated(exact("month VARCHAR, v DOUBLE", "April", 1.0, "March", 5.0), 1)
	trend.Promise = "each rise and fall is real"
	drawn(t, trend, Options{Bare: true}).says(t, "does not vouch")
}

func TestACheckIsDrawn(t *testing.T) {
	a := estimated(exact("os VARCHAR, v DOUBLE", "a", 10.0, "b", 20.0), 1)
	a.Stats.Elapsed = time.Second
	a.Verification = &ballpark.Verification{
		Truth: [][]any{{"a", 10.5}, {"b", 25.0}}, Errors: [][]float64{{0, 0.05}, {0, 0.2}}, Absolute: [][]bool{{false, false}, {false, false}}, Outside: 1,
	}
	for theme, options := range map[*theme]Options{light: {}, dark: {Dark: true}} {
		p := drawn(t, a, options)
		p.says(t, "Checked: 1 true value(s) are OUTSIDE", "A diamond")
		bars, inside, outside := p.filled(seriesColors[0]), p.filled(theme.ink), p.filled(theme.alarm)
		if len(inside) != 1 || len(outside) != 1 || !near(outside[0].xs[1]-bars[1].xs[0], 1.25*(bars[1].xs[1]-bars[1].xs[0])) {
			t.Errorf("the diamonds are %v and %v, and the bars %v", inside, outside, bars)
		}
	}
}
