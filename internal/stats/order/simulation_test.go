package order

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

// A coin is a group of rows that are low or low + 100, sampled at a rising rate.
type coin struct {
	low        float64
	rows, seen [2]float64
	rate       float64
}

func (c *coin) mean() float64 { return c.low + 100*c.rows[1]/(c.rows[0]+c.rows[1]) }

func (c *coin) read(rng *rand.Rand, rate float64, look int) Group {
	room := -math.Log1p(-(rate - c.rate) / (1 - c.rate))
	var m stats.Moments
	for i := range c.rows {
		for left := c.rows[i] - c.seen[i]; ; c.seen[i]++ {
			if left -= math.Floor(rng.ExpFloat64()/room) + 1; left < 0 {
				break
			}
		}
		m.Add(stats.Repeat(c.low+100*float64(i), c.seen[i]))
	}
	if c.rate = rate; rate == 1 {
		return known(c.mean())
	}
	size := c.rows[0] + c.rows[1]
	e := stats.Evidence{Classes: []stats.Class{{Rate: stats.NewRate(rate), Lo: c.low, Hi: c.low + 100, Moments: m}}}
	stakes := stats.Grid(100, size)
	mean := e.Mean(stats.Test{Stakes: stakes, Nats: 12})
	return Group{
		Estimate: m.Mean, Bounds: mean.Bounds, Witness: e.MeanWitness(stakes), Look: look,
		Draws: m.N, Mean: m.Mean, Size: size, Range: 100, Scale: 1,
	}
}

// simulate runs a query to its end, and returns the share of rows it read.
func simulate(t *testing.T, rng *rand.Rand, spec Spec, means []float64, low, size float64) (*Tracker, float64) {
	coins, groups := make([]coin, len(means)), make([]Group, len(means))
	for g, mean := range means {
		high := math.Round(size * (mean - low) / 100)
		coins[g] = coin{low: low, rows: [2]float64{size - high, high}}
	}
	tracker, read := New(spec), 0.0
	for look, rate := 0, 50/size; len(tracker.Open()) > 0; look, rate = look+1, min(1, rate*tracker.Growth()) {
		if look > 60 {
			t.Fatalf("groups %v stay open", tracker.Open())
		}
		for _, g := range tracker.Open() {
			read += rate - coins[g].rate
			groups[g] = coins[g].read(rng, rate, look)
		}
		tracker.Observe(groups)
	}
	return tracker, read / float64(len(means))
}

// brokenPromise checks an answer against the true values alone.
func brokenPromise(t *testing.T, tracker *Tracker, spec Spec, truth []float64) bool {
	ranking, values, sign := tracker.Ranking(), tracker.Values(), -1.0
	if spec.Descending {
		sign = 1
	}
	top := len(ranking)
	if spec.Top > 0 {
		top = spec.Top
	}
	ties, atCut := tracker.Ties(ranking[:top]), tracker.TiedAtCut()
	asked, wrong := 0.0, 0.0
	for i, a := range ranking[:top] {
		for j := i + 1; j < len(ranking); j++ {
			b := ranking[j]
			if !spec.AllPairs && !slices.Contains(spec.Pairs, [2]int{min(a, b), max(a, b)}) {
				continue
			}
			tied := slices.Contains(ties, [2]int{i, j}) || slices.Contains(atCut, b)
			if lead := sign * (values[a] - values[b]); lead < 0 || lead == 0 && !tied {
				t.Fatalf("values %v disagree with the ranking %v", values, ranking)
			}
			lead := sign * (truth[a] - truth[b])
			beyond := -lead > 1e-9+max(spec.Absolute, spec.Relative*max(math.Abs(truth[a]), math.Abs(truth[b])))
			if !tied && lead <= 0 || beyond && j >= top {
				return true
			}
			if asked++; beyond {
				wrong++
			}
		}
	}
	return wrong > spec.Mistakes*asked
}

func TestWrongOrdersAreRareAndReadingStops(t *testing.T) {
	trend := [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 4}}
	for _, c := range []struct {
		name      string
		spec      Spec
		means     []float64
		low, size float64
		most      float64 // the share of rows that the default may read; the others get ten times it
	}{
		{"apart", Spec{AllPairs: true}, []float64{10, 50, 30, 90, 70}, 0, 2e4, 0.04},
		{"ties", Spec{AllPairs: true}, []float64{50, 50, 50}, 0, 2e3, 1},
		{"near ties", Spec{AllPairs: true, Descending: true}, []float64{50, 50.1, 49.9, 5}, 0, 2e3, 0.8},
		{"resolution", Spec{AllPairs: true, Absolute: 10}, []float64{40, 45, 50.1, 50.1, 55.2}, 0, 1e5, 0.03},
		{"relative", Spec{AllPairs: true, Relative: 0.1}, []float64{-100, -89.9, -95, -100}, -150, 1e5, 0.03},
		{"relative across zero", Spec{AllPairs: true, Descending: true, Relative: 0.5}, []float64{-20, -9.9, 20, 40.1}, -50, 1e5, 0.02},
		{"top", Spec{AllPairs: true, Top: 2, Descending: true}, []float64{20, 20, 90, 20, 60, 20}, 0, 2e4, 0.02},
		{"top with resolution", Spec{AllPairs: true, Top: 2, Absolute: 10}, []float64{30, 40.1, 35, 30, 45.1, 80}, 0, 1e5, 0.03},
		{"trend", Spec{Pairs: trend}, []float64{30, 60, 30, 60, 30}, 0, 2e4, 0.03},
		{"map", Spec{Pairs: append(trend, [2]int{0, 4}), Absolute: 10}, []float64{40, 50.1, 50, 50, 45}, 0, 1e5, 0.03},
		{"mistakes", Spec{AllPairs: true, Mistakes: 0.1}, []float64{10, 50, 50.1, 90, 70}, 0, 2e4, 0.05},
	} {
		for method := Default; method <= RoundRobin; method++ {
			t.Run(fmt.Sprint(c.name, "/", method), func(t *testing.T) {
				rng := rand.New(rand.NewPCG(7, uint64(method)))
				spec, runs, most := c.spec, 100.0, c.most
				if spec.Groups, spec.Risk, spec.Method = len(c.means), 0.2, method; method != Default {
					runs, most = 20, 10*most
				}
				broken, read := 0.0, 0.0
				for range int(runs) {
					tracker, share := simulate(t, rng, spec, c.means, c.low, c.size)
					if read += share; brokenPromise(t, tracker, spec, c.means) || !tracker.CutSettled() {
						broken++
					}
				}
				if broken > spec.Risk*runs || read/runs > most {
					t.Errorf("%g of %g answers are wrong, from %.4f of the rows", broken, runs, read/runs)
				}
			})
		}
	}
}

// A passed test must hold at every point, not only the ones it tried. These
// witnesses are exact for normal data, so the least product is known.
func TestPairTestMatchesTheNormalThreshold(t *testing.T) {
	for _, spread := range []float64{0.01, 0.3, 1, 5} {
		for _, r := range []float64{0, 1} {
			threshold := math.Sqrt(2*math.Log(2/0.05)) * math.Hypot(1, spread)
			for factor, want := range map[float64]bool{0.999: false, 1.05: true} {
				tracker := New(Spec{Groups: 2, AllPairs: true, Absolute: r, Risk: 0.05})
				tracker.Observe([]Group{normal(0, 1), normal(factor*threshold-r, spread)})
				if tracker.Settled(0) != want {
					t.Errorf("spread %g, resolution %g, at %g of the threshold: settled is %t", spread, r, factor, !want)
				}
			}
		}
	}
}

func normal(mean, spread float64) Group {
	nats := func(lead float64) float64 { return max(0, lead) * max(0, lead) / (2 * spread * spread) }
	return Group{Estimate: mean, Bounds: interval.Of(math.Inf(-1), math.Inf(1)), Witness: stats.Witness{
		Above: func(x float64) float64 { return nats(mean - x) }, Below: func(x float64) float64 { return nats(x - mean) }, Spread: spread,
	}}
}

// BenchmarkLook times a first look at groups of 15 classes, witnesses included.
func BenchmarkLook(b *testing.B) {
	chain := make([][2]int, 99999)
	for i := range chain {
		chain[i] = [2]int{i, i + 1}
	}
	for name, spec := range map[string]Spec{
		"8":               {Groups: 8, AllPairs: true},
		"2000":            {Groups: 2000, AllPairs: true},
		"2000 resolution": {Groups: 2000, AllPairs: true, Absolute: 3},
		"100000 top":      {Groups: 100000, AllPairs: true, Top: 5},
		"100000 trend":    {Groups: 100000, Pairs: chain},
	} {
		b.Run(name, func(b *testing.B) {
			rng, stakes, groups := rand.New(rand.NewPCG(1, 1)), stats.Grid(100, 1e9), make([]Group, spec.Groups)
			evidence := make([]stats.Evidence, spec.Groups)
			for g := range groups {
				m := stats.Moments{N: 100, Mean: 50 + 3*rng.NormFloat64(), M2: 100 * 400, Min: 5, Max: 95}
				evidence[g].Classes = slices.Repeat([]stats.Class{{Rate: stats.NewRate(0.001), Hi: 100, Moments: m}}, 15)
				groups[g] = Group{Estimate: m.Mean, Bounds: evidence[g].Mean(stats.Test{Stakes: stakes, Nats: math.Log(200 * float64(spec.Groups))}).Bounds}
			}
			spec.Risk = 0.04
			for b.Loop() {
				for g := range groups {
					groups[g].Witness = evidence[g].MeanWitness(stakes)
				}
				New(spec).Observe(groups)
			}
		})
	}
}
