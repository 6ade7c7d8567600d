package risk_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark/internal/stats/risk"
	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded"
)

func TestPartsAddUpToTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole, audit := risk.Audited(0.9)
		claims := 0
		var spend func(r risk.Risk, depth int)
		spend = func(r risk.Risk, depth int) {
			if depth == 0 {
				claims++
				r.Spend(claims)
				r.Spend(claims) // another look at the same claim
				return
			}
			for _, part := range r.Split(rapid.SliceOfN(rapid.Float64Range(0.01, 9), 1, 3).Draw(t, "weights")...) {
				spend(part.Each(2), depth-1)
				spend(part.Each(2), 0)
			}
		}
		spend(whole, 3)
		if math.Abs(audit.Spent()-0.1) > 1e-12 {
			t.Fatalf("spent %v", audit.Spent())
		}
	})
}

func TestNoPartExceedsTheWhole(t *testing.T) {
	whole := risk.Of(0.95)
	for _, part := range []risk.Risk{whole.Each(0), whole.Part(3, 2), whole.Part(math.NaN(), 1), whole.Part(-1, 1), whole.Split(0)[0]} {
		if !(part.Chance() >= 0 && part.Chance() <= whole.Chance()) {
			t.Errorf("a part has %v", part.Chance())
		}
	}
	if nats := whole.Each(5).Nats(); math.Abs(nats-math.Log(100)) > 1e-12 {
		t.Errorf("%v nats", nats)
	}
}
