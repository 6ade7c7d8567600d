package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded"
)

func TestEvidenceMatchesReferenceValues(t *testing.T) {
	grid := Grid(100, 1e7)
	e := Evidence{Classes: []Class{{NewRate(0.001), -49, 51, Moments{N: 1e4, Mean: 1, M2: 400 * 1e4, Min: -49, Max: 51}}}}
	if got := e.Nats(grid, 0, 0); math.Abs(got-8.5019025) > 1e-6 {
		t.Errorf("one class: ln E = %.7f", got)
	}
	e.Classes = append(e.Classes, Class{NewRate(0.004), 0, 200, Moments{N: 20, Mean: 100, M2: 900 * 20, Min: 61, Max: 200}})
	e.Known = Repeat(120000, 1)
	if got := e.Nats(grid, 0, 1e6); math.Abs(got-7.5839142) > 1e-6 {
		t.Errorf("three classes: ln E = %.7f", got)
	}
}

func summarise(xs []float64) Moments {
	var m Moments
	for _, x := range xs {
		m.Add(Repeat(x, 1))
	}
	return m
}

// Each end of a bound must be a claim that the whole mixture rejects, and the
// wealth from moments must never exceed the wealth from the rows themselves.
func TestBoundsAreRejectedClaims(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var e Evidence
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		theta, exact := 1e-6, 0.0
		for c := range rapid.IntRange(1, 4).Draw(t, "classes") {
			lo, width := rng.NormFloat64()*10, math.Ldexp(rng.Float64()*20+1, c)
			xs := make([]float64, rapid.IntRange(0, 3000).Draw(t, "n"))
			skew, p := math.Exp(rng.NormFloat64()), math.Ldexp(0.01, c)
			for i := range xs {
				xs[i] = lo + width*math.Pow(rng.Float64(), skew)
				exact += gain(theta*xs[i], p)
			}
			e.Classes = append(e.Classes, Class{NewRate(p), lo, lo + width, summarise(xs)})
		}
		if got := e.logWealth(theta, 0); got > exact+1e-9 {
			t.Fatalf("moments give %g, rows give %g", got, exact)
		}
		test := Test{Stakes: Grid(20, 1e7).Aimed(5, rapid.Float64Range(0, 1e5).Draw(t, "aim")), Nats: 5}
		if floor := e.sumFloor(test, e.total(0)); !math.IsInf(floor, 0) && e.Nats(test.Stakes, 0, floor) < test.Nats-1e-6 {
			t.Fatalf("sum > %g is not shown", floor)
		}
		if e.Count() == 0 {
			return
		}
		floor := e.meanFloor(test, e.total(0)/e.Count(), e.Count())
		if !math.IsInf(floor, 0) && e.Nats(test.Stakes, floor, 0) < test.Nats-1e-6 {
			t.Fatalf("mean > %g is not shown", floor)
		}
	})
}

// A run fails if a bound misses at any of its looks. The last look must also be
// narrow, or infinite bounds would pass.
func TestBoundsHoldAtEveryLook(t *testing.T) {
	const rows, runs, risk = 40000, 300, 0.1
	for name, c := range map[string]struct {
		value func(*rand.Rand, int) float64
		width float64
	}{
		"uniform":  {func(r *rand.Rand, _ int) float64 { return 100 * r.Float64() }, 0.08},
		"two-sign": {func(r *rand.Rand, _ int) float64 { return 100*r.Float64() - 30 }, 0.15},
		"rare one": {func(_ *rand.Rand, i int) float64 { return float64(1 - min(1, i%50)) }, 0.6},
		"spike":    {func(_ *rand.Rand, i int) float64 { return 1 + 2000*float64(1-min(1, i%20000)) }, 5},
	} {
		rng := rand.New(rand.NewPCG(1, 2))
		xs := make([]float64, rows)
		for i := range xs {
			xs[i] = c.value(rng, i)
		}
		truth := summarise(xs)
		test := Test{Stakes: Grid(truth.Max-truth.Min, rows).Aimed(3.7, 0.1*truth.Sum()), Nats: math.Log(4 / risk)}
		misses, widest := 0, 0.0
		for range runs {
			var looks [10]Moments
			for _, x := range xs {
				if _, level := math.Frexp(rng.Float64()); -level >= 2 {
					looks[min(-level-2, 9)].Add(Repeat(x, 1))
				}
			}
			missed := false
			var sample Moments
			for look := 9; look >= 0; look-- {
				sample.Add(looks[look])
				e := Evidence{Classes: []Class{{NewRate(math.Ldexp(1, -look-2)), truth.Min, truth.Max, sample}}}
				sum, mean := e.Sum(test).Bounds, e.Mean(test).Bounds
				missed = missed || sum.Lo > truth.Sum() || sum.Hi < truth.Sum() || mean.Lo > truth.Mean || mean.Hi < truth.Mean
				if look == 0 {
					widest = max(widest, (sum.Hi-sum.Lo)/truth.Sum()/2, (mean.Hi-mean.Lo)/truth.Mean/2)
				}
			}
			if missed {
				misses++
			}
		}
		if misses > risk*runs || widest > c.width {
			t.Errorf("%s: %d of %d runs missed; the widest last look was ±%.3f", name, misses, runs, widest)
		}
	}
}

func TestDegenerateEvidence(t *testing.T) {
	test := Test{Stakes: Grid(1, 1e6), Nats: 4}
	class := func(lo, hi float64, m Moments) Evidence { return Evidence{Classes: []Class{{NewRate(0.1), lo, hi, m}}} }

	if e := class(0, 9, Repeat(5, 1000)); e.Mean(test).Bounds.Single() {
		t.Error("equal sampled values do not prove a mean")
	}
	if e := class(5, 5, Repeat(5, 1)); !e.Mean(test).Bounds.Single() {
		t.Error("a range of one value proves a mean")
	}
	e := class(1, 1, Moments{})
	if got := e.Sum(test); !got.Value.Empty() || got.Bounds.Lo != 0 || got.Bounds.Hi < 30 || got.Bounds.Hi > 200 {
		t.Errorf("an empty sample: %v", got)
	}
	e = class(math.Inf(-1), math.Inf(1), Repeat(5, 1000))
	if sum, mean := e.Sum(test).Bounds, e.Mean(test).Bounds; !math.IsInf(sum.Lo, -1) || !math.IsInf(mean.Hi, 1) {
		t.Errorf("an unknown range gave %v and %v", sum, mean)
	}
	e = class(0, 1, Repeat(1, 5))
	e.Known = summarise([]float64{1, math.Inf(1), 2, math.Inf(1)})
	if got := e.Sum(test).Bounds; !got.Single() || !math.IsInf(got.Lo, 1) {
		t.Errorf("an infinite value: %v", got)
	}
}

func TestLargestUnseen(t *testing.T) {
	m := LargestUnseen(1e8, 0.001, 0.005)
	if chance := 1e8 / m * math.Pow(0.999, m); chance > 0.005 || chance < 0.0049 {
		t.Errorf("M = %g leaves a chance of %g", m, chance)
	}
}

// Nats is ln E, the evidence that the group's total of x - shift exceeds t. If
// it does not, the chance that Nats ever reaches ln(1/α) is at most α. It is
// the definition, against which the quicker bounds are checked.
func (e *Evidence) Nats(s Stakes, shift, t float64) float64 {
	stakes := s.aimed(nil)
	for i := range s.size {
		stakes = append(stakes, stake{math.Ldexp(s.top, -i), s.grid})
	}
	limit, total := e.largestStake(shift), s.grid // the stake θ = 0 keeps its share
	for _, bet := range stakes {
		if bet.theta < limit {
			total = logAdd(total, bet.logWeight+e.logWealth(bet.theta, shift)-bet.theta*t)
		}
	}
	return total
}
