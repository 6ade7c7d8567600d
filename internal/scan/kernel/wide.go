package kernel

import (
	"encoding/binary"
	"math"
)

// Wide is a tile whose values are packed in 64 bits each.
type Wide [8 * Rows]byte

var (
	// WithinWide keeps the rows whose value is from lo to hi.
	WithinWide = withinWidePortably
	// Floats is duck.OrdinalFloat for the first n ordinals.
	Floats     = floatsPortably
	unpackWide = unpackWidePortably
)

func (w *Wide) at(row int) uint64 { return binary.LittleEndian.Uint64(w[8*(row&(Rows-1)):][:8]) }

// Unpack gives value*times + add for some rows, or for all if rows is nil.
func (w *Wide) Unpack(numbers *Numbers[int64], rows []uint16, times uint64, add int64) {
	switch {
	case rows != nil:
		for i, row := range rows[:min(len(rows), Rows)] {
			numbers[i] = int64(w.at(int(row))*times) + add
		}
	case times == 1:
		unpackWide(numbers, w, add)
	default:
		for row := range numbers {
			numbers[row] = int64(w.at(row)*times) + add
		}
	}
}

func unpackWidePortably(numbers *Numbers[int64], w *Wide, add int64) {
	for row := range numbers {
		numbers[row] = int64(w.at(row)) + add
	}
}

func withinWidePortably(m *Mask, w *Wide, lo, hi uint64) {
	for i := range m {
		var passed uint64
		for j := 0; j < 64 && m[i] != 0; j++ {
			passed |= bit(w.at(64*i+j)-lo <= hi-lo) << j
		}
		m[i] &= passed
	}
}

func floatsPortably(numbers *Numbers[float64], ordinals *Numbers[int64], n int) {
	for i, ordinal := range ordinals[:n] {
		numbers[i] = math.Float64frombits(uint64(ordinal ^ ordinal>>63&math.MaxInt64))
	}
}
