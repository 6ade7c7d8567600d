package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/stats/interval"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// A run fails if a bound misses at any of its looks. The last look must also be narrow.
func TestCompoundBoundsHoldAtEveryLook(t *testing.T) {
	slow.Test(t)
	const rows, runs, risk, share = 20000, 150, 0.1, 0.9
	for name, c := range map[string]struct {
		value  func(*rand.Rand, int) float64
		widths [3]float64 // of the ratio, the variance and the quantile
	}{
		"uniform":  {func(r *rand.Rand, _ int) float64 { return 100 * r.Float64() }, [3]float64{0.05, 0.08, 0.03}},
		"skewed":   {func(r *rand.Rand, _ int) float64 { return math.Exp(r.NormFloat64()/2) - 0.3 }, [3]float64{0.06, 0.5, 0.08}},
		"two-step": {func(_ *rand.Rand, i int) float64 { return float64(2 - min(1, i%20)) }, [3]float64{0.04, 0.25, 1e-9}},
	} {
		rng := rand.New(rand.NewPCG(3, 4))
		xs, zs := make([]float64, rows), make([]float64, rows)
		for i := range xs {
			xs[i], zs[i] = c.value(rng, i), float64(1+i%3)
		}
		x, z, sorted := summarise(xs), summarise(zs), slices.Sorted(slices.Values(xs))
		position := share * (rows - 1)
		truths := [3][2]float64{{x.Sum() / z.Sum(), x.Sum() / z.Sum()}, {x.M2 / rows, x.M2 / rows}, {sorted[int(position)], sorted[int(position)+1]}}
		test := func(scale, tests float64) Test {
			return Test{Stakes: Grid(scale, rows), Nats: math.Log(2 * tests / risk)}
		}
		span, center := interval.Of(x.Min, x.Max), xs[1]/4+x.Mean*3/4

		var misses [3]int
		for range runs {
			levels := make([]int, rows)
			for i := range levels {
				_, level := math.Frexp(rng.Float64())
				levels[i] = min(-level, 9)
			}
			var ratio, square Pair
			var bins []Bin
			var missed [3]bool
			for level := 9; level >= 2; level-- {
				for i, v := range xs {
					if levels[i] == level {
						ratio.Add(Pair{1, Repeat(v, 1), Repeat(zs[i], 1), v * zs[i]})
						square.Add(Pair{1, Repeat(v, 1), Repeat(v*v, 1), v * v * v})
						bins = append(bins, Bin{Lo: v, Hi: v, N: 1, Bucket: Bucket(v)})
					}
				}
				rate := NewRate(math.Ldexp(1, -level))
				pairs := func(p Pair) *Pairs {
					return &Pairs{Classes: []PairClass{{p, rate, span, interval.Of(1, 3)}}, Unread: rows - p.Rows}
				}
				bins = SortBins(bins)
				for n, e := range [3]Estimate{
					pairs(ratio).Ratio(test(x.Max, 1), false),
					pairs(square).Variance(test(x.Max*x.Max, 2), test(x.Max, 2), center, false),
					(&Evidence{Classes: []Class{{rate, x.Min, x.Max, ratio.X}}}).Quantile(test(1, 1), share, bins, []Source{{0, 1}}),
				} {
					missed[n] = missed[n] || e.Bounds.Lo > truths[n][0] || e.Bounds.Hi < truths[n][1]
					if width := (e.Bounds.Hi - e.Bounds.Lo) / truths[n][0] / 2; level == 2 && !(width <= c.widths[n]) {
						t.Fatalf("%s: the last look at aggregate %d was ±%.3f", name, n, width)
					}
				}
			}
			for n := range misses {
				if missed[n] {
					misses[n]++
				}
			}
		}
		if slices.Max(misses[:]) > risk*runs {
			t.Errorf("%s: %v of %d runs missed", name, misses, runs)
		}
	}
}

func TestAQuantileOfValuesAllRead(t *testing.T) {
	for share, want := range map[float64]interval.Interval{0.5: interval.Point(3), 0.25: interval.Point(-2), 0.6: interval.Of(3, 40), 0.99: interval.Of(40, 500)} {
		xs := []float64{-10, -2, 3, 40, 500}
		var bins []Bin
		for _, x := range xs {
			bins = append(bins, Bin{Lo: x, Hi: x, N: 1, Bucket: Bucket(x)})
		}
		e := Evidence{Known: summarise(xs)}
		if got := e.Quantile(Test{}, share, SortBins(bins), []Source{{-1, 1}}).Bounds; got != want {
			t.Errorf("at %g: %v, want %v", share, got, want)
		}
	}
}
