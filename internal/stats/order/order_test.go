package order

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/stats/interval"
)

func known(x float64) Group { return Group{Estimate: x, Bounds: interval.Point(x)} }

func between(lo, estimate, hi float64) Group {
	return Group{Estimate: estimate, Bounds: interval.Of(lo, hi)}
}

func TestAnswers(t *testing.T) {
	null := Group{Estimate: math.NaN(), Bounds: interval.Null}
	maybe := Group{Estimate: 9, Bounds: interval.Of(8, 10).OrNull(true)}
	stale := normal(7, 1)
	stale.Bounds, stale.Look = interval.Of(-50, 50), 1
	for name, c := range map[string]struct {
		spec  Spec
		looks [][]Group
		want  string
	}{
		"known values end, with NaN greatest and NULL last": {
			Spec{AllPairs: true},
			[][]Group{{null, known(2), known(math.NaN()), known(2), known(math.Inf(1)), null, known(math.Inf(-1))}},
			"open [] ranking [6 1 3 4 2 0 5] values [NaN 2 NaN 2 +Inf NaN -Inf] ties [[1 2] [5 6]] cut true []",
		},
		"what may be NULL can lose but not win": {
			Spec{AllPairs: true, Descending: true},
			[][]Group{{known(20), maybe, between(0, 1, 2)}},
			"open [1 2] ranking [0 1 2] values [20 9 1] ties [[1 2]] cut true []",
		},
		"an excluded group asks nothing": {
			Spec{AllPairs: true},
			[][]Group{{between(0, 1, 2), {Estimate: 2, Bounds: interval.Anything, Excluded: true}, between(3, 4, 5)}},
			"open [] ranking [0 2] values [1 2 4] ties [] cut true []",
		},
		"witnesses of different looks are not multiplied": {
			Spec{AllPairs: true},
			[][]Group{{normal(0, 1), stale}},
			"open [0 1] ranking [0 1] values [0 7] ties [[0 1]] cut true []",
		},
		"a certificate outlasts crossing estimates": {
			Spec{AllPairs: true, Descending: true},
			[][]Group{{normal(9, 1), normal(0, 1)}, {between(0, 4, 5), between(4.5, 5, 9)}},
			"open [] ranking [0 1] values [4.5 4.5] ties [] cut true []",
		},
		"strict order is transitive": {
			Spec{AllPairs: true, Descending: true},
			[][]Group{{normal(9, 1), normal(0, 1), normal(0, 99)}, {normal(9, 99), normal(0, 1), normal(-9, 1)}},
			"open [] ranking [0 1 2] values [9 0 -9] ties [] cut true []",
		},
		"a cycle of weak certificates reopens a pair": {
			Spec{AllPairs: true, Descending: true, Absolute: 1},
			[][]Group{
				{between(0, 1, 1), between(0.5, 0.9, 1), between(0, 0.8, 1.5)},
				{between(0, 0, 0.1), between(0.5, 0.9, 1), between(1.4, 1.5, 1.5)},
			},
			"open [] ranking [2 1 0] values [0 0.9 1.5] ties [] cut true []",
		},
		"a tie at the cut": {
			Spec{AllPairs: true, Top: 2, Descending: true},
			[][]Group{{known(5), known(9), known(5), between(0, 1, 4), between(0, 2, 4)}},
			"open [] ranking [1 0 2 4 3] values [5 9 5 1 2] ties [] cut true [2]",
		},
		"mistakes do not excuse the cut": {
			Spec{AllPairs: true, Top: 1, Mistakes: 0.9},
			[][]Group{{between(0, 1, 3), between(2, 3, 4), between(5, 6, 7)}},
			"open [0 1] ranking [0 1 2] values [1 3 6] ties [] cut false [1]",
		},
		"only listed pairs are asked": {
			Spec{Pairs: [][2]int{{0, 1}, {1, 0}, {2, 1}, {2, 2}, {3, 2}}},
			[][]Group{{between(0, 1, 2), between(5, 6, 7), between(0, 1, 2), between(1, 2, 3)}},
			"open [2 3] ranking [0 2 3 1] values [1 6 1 2] ties [[1 2]] cut true []",
		},
	} {
		c.spec.Groups, c.spec.Risk = len(c.looks[0]), 0.05
		tracker := New(c.spec)
		for _, look := range c.looks {
			tracker.Observe(look)
		}
		got := fmt.Sprintf("open %v ranking %v values %.6g ties %v cut %t %v", tracker.Open(), tracker.Ranking(),
			tracker.Values(), tracker.Ties(tracker.leaders()), tracker.CutSettled(), tracker.TiedAtCut())
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

// With true bounds and estimates anywhere inside them, every answer must be
// right, whatever certificates pile up on the way.
func TestErraticEstimates(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for trial := range 4000 {
		k := 2 + rng.IntN(9)
		spec := Spec{Groups: k, AllPairs: trial%3 > 0, Descending: trial%2 > 0, Absolute: float64(rng.IntN(4)), Risk: 0.05, Method: Method(rng.IntN(4))}
		if trial%3 == 1 {
			spec.Top = 1 + rng.IntN(k-1)
		}
		truth, groups := make([]float64, k), make([]Group, k)
		for g := range k {
			truth[g], groups[g] = float64(rng.IntN(12))/2, between(-9, 0, 9)
			spec.Pairs = append(spec.Pairs, [2]int{rng.IntN(g + 1), g}, [2]int{max(0, g-1), g})
		}
		tracker := New(spec)
		for look := 0; len(tracker.Open()) > 0; look++ {
			if look > 40 {
				t.Fatalf("trial %d does not end", trial)
			}
			for _, g := range tracker.Open() {
				width := max(0, 4-float64(look)/4)
				lo, hi := truth[g]-width*rng.Float64(), truth[g]+width*rng.Float64()
				groups[g] = between(lo, lo+(hi-lo)*rng.Float64(), hi)
			}
			tracker.Observe(groups)
		}
		for g, value := range tracker.Values() {
			if !tracker.Settled(g) || value < groups[g].Bounds.Lo || value > groups[g].Bounds.Hi {
				t.Fatalf("trial %d: group %d is unsettled or outside its bounds", trial, g)
			}
		}
		if brokenPromise(t, tracker, spec, truth) {
			t.Fatalf("trial %d: %v ranks as %v", trial, truth, tracker.Ranking())
		}
	}
}

func TestGrowth(t *testing.T) {
	growth := func(means ...float64) (next, least float64) {
		tracker, groups := New(Spec{Groups: len(means), AllPairs: true, Risk: 0.05}), []Group{}
		for _, mean := range means {
			groups = append(groups, normal(mean, 1))
		}
		tracker.Observe(groups)
		return tracker.Growth(), tracker.LeastGrowth()
	}
	if next, least := growth(0, 0, 4); next != math.Sqrt2 || least < 4 {
		t.Errorf("a close pair and a nearly settled one: next %g, least %g", next, least)
	}
	if next, _ := growth(0, 0); next < 4 || next > 16 {
		t.Errorf("a close pair: next %g", next)
	}
	if _, least := growth(make([]float64, 200)...); least < 1e4 {
		t.Errorf("a crowd: least %g", least)
	}
}

// Two constant groups 10 apart, in a range of 100, part when the paper's ε is under 5.
func TestPaperStopsAtItsFormula(t *testing.T) {
	first := func(size, radius float64) float64 {
		m := 2.0
		for 100*math.Sqrt((1-(m-1)/size)*(2*math.Log(math.Log(m))+math.Log(math.Pi*math.Pi*2/0.15))/(2*m)) >= radius {
			m++
		}
		return m
	}
	stages := 0.0 // ε is 25, 12.5, 6.25 and 3.125
	for radius, risk := 25.0, 0.05/8; radius > 3; radius, risk = radius/2, risk/2 {
		stages += math.Ceil(100 * 100 * math.Log(2/risk) / (2 * radius * radius))
	}
	for _, c := range []struct {
		method        Method
		size, r, want float64
	}{
		{IFocus, 0, 0, first(math.Inf(1), 5)}, {IFocus, 3000, 0, first(3000, 5)}, {RoundRobin, 3000, 0, first(3000, 5)},
		{IFocus, 0, 40, first(math.Inf(1), 10)}, {IRefine, 0, 0, stages},
	} {
		tracker := New(Spec{Groups: 2, AllPairs: true, Absolute: c.r, Risk: 0.05, Method: c.method})
		groups := slices.Repeat([]Group{{Estimate: math.NaN(), Bounds: interval.Of(0, 100), Size: c.size, Range: 100, Scale: 1}}, 2)
		groups[1].Mean = 10
		round := func() {
			for _, g := range tracker.Open() {
				groups[g].Draws++
			}
			tracker.Observe(groups)
		}
		allocations := testing.AllocsPerRun(int(c.want/2), round)
		for len(tracker.Open()) > 0 {
			round()
		}
		if groups[0].Draws != c.want || allocations > 0 {
			t.Errorf("%+v: stopped at %g, with %g allocations a round", c, groups[0].Draws, allocations)
		}
	}
}
