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
	Floats = floatsPortably
	// Widen gives code*times + add for the first n codes.
	Widen = widenPortably
	// CompactWide is Compact for integers.
	CompactWide = compactWidePortably
	// Periods gives (time-first)/length + 1, rounded down, for n times that are from first to first+MaxTicks.
	Periods    = periodsPortably
	unpackWide = unpackWidePortably
)

// MaxTicks is small enough that Periods can multiply by a rounded inverse.
const MaxTicks = 1 << 50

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

func widenPortably(numbers *Numbers[int64], codes *Codes, n int, times uint32, add int64) {
	for i, code := range codes[:n] {
		numbers[i] = int64(uint64(code)*uint64(times)) + add
	}
}

func compactWidePortably(numbers *Numbers[int64], m *Mask) {
	var n uint64
	for row := range uint16(Rows) {
		numbers[n%Rows] = numbers[row]
		n += bit(m.Has(row))
	}
}

func periodsPortably(codes *Codes, times *Numbers[int64], n int, first int64, length uint64) {
	for i, time := range times[:n] {
		codes[i] = uint32(uint64(time-first)/length) + 1
	}
}
