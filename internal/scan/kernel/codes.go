package kernel

import (
	"math"
	"math/bits"
)

var (
	// Within keeps the rows whose code is from lo to hi, or if outside is set, the others.
	Within = withinPortably
	// Among keeps the rows whose code is in a set. One beyond the set's end may pass or fail.
	Among = amongPortably
	// Blank zeroes the codes of a mask's rows.
	Blank = blankPortably
	// Compact moves the codes of a mask's rows to the front.
	Compact = compactPortably
	// Combine sets each of n results to code*times + base + add, or to limit if that is less.
	Combine = combinePortably
	// Translate replaces each of n codes by its entry in a table. One beyond the end takes the last.
	Translate = translatePortably
)

// bit compiles to a flag move, so the kernels do not branch on the data.
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func withinPortably(m *Mask, codes *Codes, lo, hi uint32, outside bool) {
	for i := range m {
		var passed uint64
		for j, code := range codes[i*64:][:64] {
			passed |= bit(code-lo <= hi-lo) << (j & 63)
		}
		m[i] &= passed ^ -bit(outside)
	}
}

func amongPortably(m *Mask, codes *Codes, set Set) {
	for i := range m {
		var passed uint64
		for j, code := range codes[i*64:][:64] {
			passed |= set[min(int(code/64), len(set)-1)] >> (code % 64) & 1 << (j & 63)
		}
		m[i] &= passed
	}
}

func blankPortably(codes *Codes, m *Mask) {
	for row := range uint16(Rows) {
		codes[row] &= uint32(bit(m.Has(row))) - 1
	}
}

func compactPortably(codes *Codes, m *Mask) {
	var n uint64
	for row := range uint16(Rows) {
		codes[n%Rows] = codes[row]
		n += bit(m.Has(row))
	}
}

func combinePortably(results, codes, base *Codes, n int, times, add, limit uint32) {
	for i, code := range codes[:n] {
		results[i] = min(code*times+base[i]+add, limit)
	}
}

func translatePortably(codes *Codes, n int, table []uint32) {
	for i, code := range codes[:n] {
		codes[i] = table[min(int(code), len(table)-1)]
	}
}

// Quotient divides each of n codes, rounding down, and then adds a number.
func Quotient(codes *Codes, n int, divisor, add uint32) {
	// For numbers of 32 bits, this product is exact.
	inverse := math.MaxUint64 / uint64(divisor)
	for i, code := range codes[:n] {
		quotient, _ := bits.Mul64(uint64(code)+1, inverse)
		codes[i] = uint32(quotient) + add
	}
}
