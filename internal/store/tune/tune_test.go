package tune

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded"
)

func TestSolveMatchesBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &program{budget: float64(rapid.IntRange(1, 30).Draw(t, "budget")), churn: rapid.SampledFrom([]float64{0, 5, 12, math.Inf(1)}).Draw(t, "churn")}
		for range rapid.IntRange(1, 10).Draw(t, "options") {
			p.options = append(p.options, option{
				size: float64(rapid.IntRange(1, 12).Draw(t, "size")), set: rapid.IntRange(0, 6).Draw(t, "set"),
				built: rapid.IntRange(0, 5).Draw(t, "built") == 5, forced: rapid.IntRange(0, 19).Draw(t, "forced") == 13,
			})
		}
		for range rapid.IntRange(1, 5).Draw(t, "templates") {
			gains := make([]float64, len(p.options))
			for j := range gains {
				gains[j] = float64(max(0, rapid.IntRange(-3, 9).Draw(t, "gain"))) / 40
			}
			p.gains = append(p.gains, gains)
		}

		best, chosen := math.Inf(-1), make([]bool, len(p.options))
		for bits := range 1 << len(chosen) {
			for j := range chosen {
				chosen[j] = bits&(1<<j) != 0
			}
			best = max(best, p.value(chosen))
		}
		got := p.solve()
		if got == nil != math.IsInf(best, -1) || got != nil && p.value(got) < best-1e-6 {
			t.Fatalf("%+v: chose %v, and the best is worth %v", p, got, best)
		}
	})
}
