package resident

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The scanner suite checks this processor's kernels, and this checks the portable ones against those.
func TestKernelsAgree(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var m mask
		var codes [tileRows]uint16
		var numbers [tileRows]float64
		passes := make([]uint8, 1<<rng.IntN(10))
		for i := range m {
			m[i] = []uint64{0, math.MaxUint64, rng.Uint64(), rng.Uint64() & rng.Uint64() & rng.Uint64()}[rng.IntN(4)]
		}
		for i := range codes {
			codes[i], numbers[i], passes[i%len(passes)] = uint16(rng.IntN(len(passes))), float64(rng.IntN(41)-20), uint8(rng.IntN(2))
		}
		fresh := slices.Repeat([]slot{emptySlot(3)}, len(passes))
		slots, counts := [2][]slot{slices.Clone(fresh), fresh}, [2][]uint32{make([]uint32, len(passes)), make([]uint32, len(passes))}
		accumulate(slots[0], &m, &codes, &numbers)
		accumulatePortably(slots[1], &m, &codes, &numbers)
		count(counts[0], &m, &codes)
		countPortably(counts[1], &m, &codes)

		numbers[7], numbers[70], numbers[700] = math.NaN(), math.Inf(1), math.Inf(-1)
		lo, hi := []float64{math.Inf(-1), -5, 0}[rng.IntN(3)], []float64{0, 7, math.Inf(1)}[rng.IntN(3)]
		masks := [4]mask{m, m, m, m}
		within(&masks[0], &numbers, lo, hi)
		withinPortably(&masks[1], &numbers, lo, hi)
		choose(&masks[2], &codes, passes)
		choosePortably(&masks[3], &codes, passes)
		if same := [4]bool{slices.Equal(slots[0], slots[1]), slices.Equal(counts[0], counts[1]), masks[0] == masks[1], masks[2] == masks[3]}; slices.Contains(same[:], false) {
			t.Fatalf("with %d codes, accumulate, count, within and choose agree: %v", len(passes), same)
		}
	}
}
