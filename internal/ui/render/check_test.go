package render

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
)

func TestACheckSaysWhatIsWrong(t *testing.T) {
	answer := &ballpark.Answer{
		Columns: []ballpark.Column{{Name: "v", Type: "DOUBLE"}},
		Rows:    [][]any{{20.0}, {0.5}, {100.0}, {7.0}},
		Bounds:  [][]*ballpark.Bound{{{Lo: -300, Hi: 300}}, {{Lo: -1, Hi: 1}}, {{Lo: 99, Hi: 101}}, {{Lo: 6, Hi: 8}}},
		Stats:   ballpark.Stats{Elapsed: time.Second},
		Verification: &ballpark.Verification{
			Truth: [][]any{{-0.0123456}, {0.0}, {102.5}, nil}, Errors: [][]float64{{1621}, {math.Inf(1)}, {0.0244}, {math.NaN()}},
			Absolute: [][]bool{{true}, {true}, {false}, {false}}, Extra: []int{3}, Missing: 1, Elapsed: time.Second,
		},
	}
	for r, want := range []string{"-0.01235 20 false", "0 0.5 false", "102.500 2.44% true", "unknown  false"} {
		if shown := Show(answer, r, 0); fmt.Sprintf("%s %s %v", shown.Truth, shown.Error, shown.Outside) != want {
			t.Errorf("row %d: got %+v, want %s", r, shown, want)
		}
	}
	want := "the exact answer lacks 1 of the 4 rows shown; 1 exact row(s) are not shown; the exact query took 1.0 s (1.0x); " +
		"the worst real error is 2.4%, or 20 where it is an amount"
	if got := Verdict(answer); got != want || GradeOf(answer.Verification) != Differs {
		t.Errorf("got %q, which %s", got, GradeOf(answer.Verification))
	}
}

func TestExactNumbers(t *testing.T) {
	for value, want := range map[any]string{
		0.30000000000000004: "0.3", 1234567.8900000125: "1,234,567.89", float32(0.1): "0.1", 2e-9: "2e-09", 123456789012345.0: "123,456,789,012,345",
		int64(math.MinInt64): "-9,223,372,036,854,775,808", ballpark.Decimal("-123456.50"): "-123,456.50", math.Inf(1): "Infinity", 0.0: "0",
	} {
		if got := Number(ballpark.Column{}, value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for want, values := range map[string][]any{
		"10.6265896730 8.7227308948 NaN": {10.626589673000744, 8.72273089482977, math.NaN()}, "1.50 0.25 0.00": {1.5, 0.25, 0.0},
		"98,765,432,101.5 0.00123456": {98765432101.5, 0.00123456}, "1 2e-09": {1.0, 2e-9},
	} {
		var got []string
		for _, value := range values {
			got = append(got, Aligned(ballpark.Column{}, slices.Collect(slices.Chunk(values, 1)), 0)(value))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	if got := Fixed(-0.4, 0); got != "0" {
		t.Errorf("a rounded zero is %s", got)
	}
	if got := Read(ballpark.Stats{RowsRead: 8_344_722, RowsTotal: 8_000_000}); got != "8,344,722 rows in several passes over the 8,000,000" {
		t.Errorf("more rows than the table has: %s", got)
	}
}
