package resident

import "math/bits"

// The kernels are the loops over a tile's rows. Each handles the rows of a mask, and
// trusts every code there to be in range. A processor with vector instructions gets its own.
var (
	// accumulate adds numbers, none of them NULL, to the slots of their codes.
	accumulate = accumulatePortably
	count      = countPortably
	// within keeps the rows whose number is from lo to hi.
	within = withinPortably
	// choose keeps the rows whose code passes. The table's length is a power of two.
	choose = choosePortably
)

// A slot accumulates the numbers of one code. Its fields are paired for vector
// instructions, and it fills a cache line.
type slot struct {
	squares, sum         float64 // of the distances from the origin
	n, _                 float64
	minusLeast, greatest float64
	origin               [2]float64
}

func countPortably(counts []uint32, m *mask, codes *[tileRows]uint16) {
	for i, word := range m {
		for ; word != 0; word &= word - 1 {
			counts[codes[uint(i*64+bits.TrailingZeros64(word))%tileRows]]++
		}
	}
}

func accumulatePortably(slots []slot, m *mask, codes *[tileRows]uint16, numbers *[tileRows]float64) {
	for i, word := range m {
		for ; word != 0; word &= word - 1 {
			row := uint(i*64+bits.TrailingZeros64(word)) % tileRows
			s, x := &slots[codes[row]], numbers[row]
			if -x > s.minusLeast {
				s.minusLeast = -x
			}
			if x > s.greatest {
				s.greatest = x
			}
			d := x - s.origin[0]
			s.n++
			s.sum += d
			s.squares += d * d
		}
	}
}

// bit compiles to a flag move, so the kernels do not branch on the data.
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// sparse is the number of rows in a word below which testing them one by one beats testing all 64.
const sparse = 20

func withinPortably(m *mask, numbers *[tileRows]float64, lo, hi float64) {
	for i, word := range m {
		xs := (*[64]float64)(numbers[i*64:])
		at := func(j int) uint64 { return bit(xs[j&63] >= lo) & bit(xs[j&63] <= hi) }
		var passed uint64
		if bits.OnesCount64(word) < sparse {
			for ; word != 0; word &= word - 1 {
				j := bits.TrailingZeros64(word) & 63
				passed |= at(j) << j
			}
		} else {
			for j := 60; j >= 0; j -= 4 {
				passed = passed<<4 | at(j) | at(j+1)<<1 | at(j+2)<<2 | at(j+3)<<3
			}
		}
		m[i] &= passed
	}
}

func choosePortably(m *mask, codes *[tileRows]uint16, passes []uint8) {
	if len(passes) == 0 {
		return
	}
	at := func(code uint16) uint64 { return uint64(passes[int(code)&(len(passes)-1)]) }
	for i, word := range m {
		cs := (*[64]uint16)(codes[i*64:])
		var passed uint64
		if bits.OnesCount64(word) < sparse {
			for ; word != 0; word &= word - 1 {
				j := bits.TrailingZeros64(word) & 63
				passed |= at(cs[j]) << j
			}
		} else {
			for j := 60; j >= 0; j -= 4 {
				passed = passed<<4 | at(cs[j]) | at(cs[j+1])<<1 | at(cs[j+2])<<2 | at(cs[j+3])<<3
			}
		}
		m[i] &= passed
	}
}
