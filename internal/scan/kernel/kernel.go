// Package kernel has the loops over a tile of the column cache.
//
// A tile is Rows consecutive rows. Its values are unpacked to codes, a filter clears the bits of a
// Mask, the codes of the rows that are left are compacted, and each is added to its slot of an accumulator.
//
// Each kernel that is a variable has a portable form, and a processor with vector instructions gets its own.
// Those work on up to sixteen values at once, so they may read and write up to fifteen beyond the number asked for.
// Packed bytes come from mapped files, which can change under a reader: so whatever they hold,
// no kernel reaches outside its arguments.
package kernel

import (
	"math"
	"math/bits"
	"slices"
)

// Rows is the size of a tile.
const Rows = 2048

// Codes has a small number for each row, and room for a vector beyond them.
type Codes [Rows + 16]uint32

// Numbers has a number for each row.
type Numbers[T int64 | float64] [Rows]T

// A Mask has a bit for each row.
type Mask [Rows / 64]uint64

var everyRow = Mask(slices.Repeat([]uint64{math.MaxUint64}, Rows/64))

// First sets just the bits of the first n rows.
func (m *Mask) First(n int) {
	if n >= Rows {
		*m = everyRow
		return
	}
	for i := range m {
		m[i] = 1<<max(0, n-64*i) - 1
	}
}

// Count is the number of bits that are set.
func (m *Mask) Count() int { return count(m) }

var count = countPortably

func countPortably(m *Mask) (n int) {
	for _, word := range m {
		n += bits.OnesCount64(word)
	}
	return n
}

// Has reports whether a row's bit is set.
func (m *Mask) Has(row uint16) bool { return m[row%Rows/64]>>(row%64)&1 != 0 }

// KeepIf clears a row's bit unless it passes.
func (m *Mask) KeepIf(row uint16, passes bool) { m[row%Rows/64] &^= bit(!passes) << (row % 64) }

// Keep clears the bits that another mask lacks.
func (m *Mask) Keep(other *Mask) {
	for i, word := range other {
		m[i] &= word
	}
}

// Drop clears the bits that another mask has.
func (m *Mask) Drop(other *Mask) {
	for i, word := range other {
		m[i] &^= word
	}
}

// Add sets the bits that another mask has.
func (m *Mask) Add(other *Mask) {
	for i, word := range other {
		m[i] |= word
	}
}

// A List has the numbers of some rows, and room for a few beyond them.
type List [Rows + 4]uint16

// List gives the rows whose bits are set, in a buffer.
func (m *Mask) List(buffer *List) []uint16 { return buffer[:list(buffer, m)] }

var list = listPortably

func listPortably(rows *List, m *Mask) (n int) {
	for i, word := range m {
		for ; word != 0; word &= word - 1 {
			rows[n%Rows] = uint16(i*64 + bits.TrailingZeros64(word))
			n++
		}
	}
	return n
}

// Extract gives the bits of a mask for just the rows of a wider one, moved to the front as Compact moves codes.
func Extract(extracted, m, wider *Mask) {
	*extracted = Mask{}
	n := 0
	for i, rows := range wider {
		word := extractWord(m[i], rows)
		extracted[n/64] |= word << (n % 64)
		if next := n/64 + 1; next < len(extracted) {
			extracted[next] |= word >> (64 - n%64)
		}
		n += bits.OnesCount64(rows)
	}
}

var extractWord = extractWordPortably

// extractWordPortably takes a word whose bits are all among the rows.
func extractWordPortably(word, rows uint64) (extracted uint64) {
	if rows == 1<<64-1 {
		return word
	}
	for ; word != 0; word &= word - 1 {
		extracted |= 1 << bits.OnesCount64(rows&(word&-word-1))
	}
	return extracted
}

// A Set has a bit for each code.
type Set []uint64

// NewSet makes an empty Set for the codes below a size.
func NewSet(size int) Set { return make(Set, max(fewWords, size/64+1)) }

// SetOf gives the positions in a table whose entries pass a test.
func SetOf(table []uint32, passes func(uint32) bool) Set {
	s := NewSet(len(table))
	for i, entry := range table {
		s[i/64] |= bit(passes(entry)) << (i % 64)
	}
	return s
}

// fewWords is the length of a Set that fits in two vector registers.
const fewWords = 8

// Add puts a code in the set.
func (s Set) Add(code uint32) { s[code/64] |= 1 << (code % 64) }

// Has reports whether a code is in the set.
func (s Set) Has(code uint32) bool { return s[code/64]>>(code%64)&1 != 0 }

// Window gives the bits of the 64 codes from one on.
func (s Set) Window(code uint32) uint64 {
	window := s[code/64] >> (code % 64)
	if next := int(code/64) + 1; next < len(s) {
		window |= s[next] << (64 - code%64)
	}
	return window
}
