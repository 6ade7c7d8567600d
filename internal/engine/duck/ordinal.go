package duck

import (
	"encoding/binary"
	"math"
	"slices"
)

// A Storage says how DuckDB holds the values of a native type.
//
// Every value but text and the largest numbers also has an ordinal: an int64 that sorts as the value does.
// It is the stored integer, which for a decimal is its digits and for a time its ticks, or else FloatOrdinal.
type Storage struct {
	// Width is in bytes, and is zero for text.
	Width              int
	Unsigned, Floating bool
}

// Storage is that of a native type.
func (t Type) Storage() Storage {
	digits, _, exact := t.Digits()
	switch {
	case t == Varchar:
		return Storage{}
	case t == Boolean:
		return Storage{Width: 1, Unsigned: true}
	case t == Float:
		return Storage{Width: 4, Floating: true}
	case t == Date:
		return Storage{Width: 4}
	case t.Integer():
		return Storage{Width: integerWidths[digits], Unsigned: t.is("U")}
	case exact:
		at, _ := slices.BinarySearch([]int{4, 9, 18}, digits)
		return Storage{Width: 2 << at}
	default:
		return Storage{Width: 8, Floating: t == Double}
	}
}

var integerWidths = map[int]int{3: 1, 5: 2, 10: 4, 19: 8, 20: 8, 39: 16}

// FloatOrdinal ranks -0 just below 0, and every NaN in one place above infinity.
func FloatOrdinal(x float64) int64 {
	if math.IsNaN(x) {
		x = math.NaN()
	}
	return flipNegative(int64(math.Float64bits(x)))
}

// OrdinalFloat undoes FloatOrdinal.
func OrdinalFloat(ordinal int64) float64 { return math.Float64frombits(uint64(flipNegative(ordinal))) }

func flipNegative(bits int64) int64 { return bits ^ bits>>63&math.MaxInt64 }

// Ordinal gives that of a value as Vector.Bytes has it, if it has one.
func (s Storage) Ordinal(stored []byte) (ordinal int64, ok bool) {
	var word uint64
	switch s.Width {
	case 0:
		return 0, false
	case 1:
		word = uint64(stored[0])
	case 2:
		word = uint64(binary.NativeEndian.Uint16(stored))
	case 4:
		word = uint64(binary.NativeEndian.Uint32(stored))
	default:
		word = binary.NativeEndian.Uint64(stored)
	}
	ordinal = int64(word)
	switch {
	case s.Floating && s.Width == 4:
		return FloatOrdinal(float64(math.Float32frombits(uint32(word)))), true
	case s.Floating:
		return FloatOrdinal(math.Float64frombits(word)), true
	case s.Width == 16 && int64(binary.NativeEndian.Uint64(stored[8:])) != ordinal>>63:
		return 0, false
	case s.Unsigned:
		return ordinal, ordinal >= 0
	default:
		spare := max(0, 64-8*s.Width)
		return ordinal << spare >> spare, true
	}
}

// Ordinals copies those of a vector's rows, and reports whether all have one. Those of NULL rows are arbitrary.
func (v *Vector) Ordinals(s Storage, ordinals []int64) bool {
	switch s {
	case Storage{Width: 8}:
		copy(ordinals, Slice[int64](v))
	case Storage{Width: 4}:
		convert(ordinals, Slice[int32](v))
	case Storage{Width: 2}:
		convert(ordinals, Slice[int16](v))
	default:
		for row := range v.rows {
			ordinal, ok := s.Ordinal(v.Bytes(row))
			if !ok && !v.Null(row) {
				return false
			}
			ordinals[row] = ordinal
		}
	}
	return true
}

// MayHaveNulls is false only if no row is NULL.
func (v *Vector) MayHaveNulls() bool { return v.validity != nil }

func convert[To, From int8 | int16 | int32 | int64](to []To, from []From) {
	to = to[:len(from)]
	for i, x := range from {
		to[i] = To(x)
	}
}
