package finish_test

import (
	"math"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/finish"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

func row(value, lo, hi float64) *finish.Row {
	return &finish.Row{Exists: true, Aggregates: []stats.Estimate{{Value: interval.Point(value), Bounds: interval.Of(lo, hi)}}}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		row   *finish.Row
		op    string
		slack float64
		want  finish.Decision
	}{
		{row(110, 105, 115), ">", 0, finish.Decision{Holds: true, Sure: true}},
		{row(102, 97, 107), ">", 0, finish.Decision{Holds: true}},
		{row(102, 97, 107), ">", 0.05, finish.Decision{Holds: true, Sure: true}},
		{row(98, 90, 106), ">", 0.05, finish.Decision{}},
		{row(103, 100, 106), ">=", 0, finish.Decision{Holds: true, Sure: true}},
		{row(103, 100, 106), ">", 0, finish.Decision{Holds: true}},
		{row(100, 99, 101), "=", 0.5, finish.Decision{Holds: true}},
		{row(100, 100, 100), "<>", 0, finish.Decision{Sure: true}},
		{row(math.NaN(), math.NaN(), math.NaN()), ">", 0, finish.Decision{Holds: true, Sure: true}},
	} {
		condition, _ := finish.Compare(finish.Aggregate(0), c.op, finish.Constant(int64(100)), finish.Slack{Tolerance: syntax.Tolerance{Relative: c.slack}})
		if got := condition(c.row); got != c.want {
			t.Errorf("%v %s 100, with slack %v: %+v", c.row.Aggregates, c.op, c.slack, got)
		}
	}
}

func TestTyped(t *testing.T) {
	for _, c := range []struct {
		row  *finish.Row
		t    duck.Type
		want stats.Estimate
	}{
		{row(7.4, 6.2, 8.9), duck.BigInt, row(7, 7, 8).Aggregates[0]},
		{row(57999.99999999999, 57999.99999999999, 57999.99999999999), "DECIMAL(22,2)", row(58000, 58000, 58000).Aggregates[0]},
		{row(32767, 32767, 32767), "SMALLINT", row(32767, 32767, 32767).Aggregates[0]},
		{row(32768, 32768, 32768), "SMALLINT", stats.Unknown},
		{row(-1, -1, -1), "UBIGINT", stats.Unknown},
		{row(math.NaN(), math.NaN(), math.NaN()), duck.BigInt, stats.Unknown},
	} {
		if got := finish.Typed(finish.Aggregate(0), c.t)(c.row); got != c.want {
			t.Errorf("%v as %s is %v", c.row.Aggregates, c.t, got)
		}
	}
}

func TestOnlyWhatOwesNothingToChanceIsShownAsExact(t *testing.T) {
	steps := finish.Steps{Outputs: []finish.Output{{Column: duck.Column{Type: duck.BigInt}, Formula: finish.Typed(finish.Aggregate(0), duck.BigInt)}}}
	closed := row(3, 3, 3)
	closed.Aggregates[0].Sampled = true
	for r, exact := range map[*finish.Row]bool{row(3, 3, 3): true, row(3, 2.9, 3.1): false, closed: false} {
		if values, bounds := steps.Render(r); values[0] != int64(3) || (bounds[0] == nil) != exact {
			t.Errorf("%v is shown as %v, %v", r.Aggregates, values, bounds[0])
		}
	}
}
