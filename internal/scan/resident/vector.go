package resident

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A vector is one expression's values for one page, padded to whole tiles.
// Only the fields of its kind are set.
type vector struct {
	numbers []float64
	zones   []zone   // of numbers, one a tile
	null    []uint64 // a bit for each of them that is NULL, if any is
	codes   []uint16
	bits    []uint64

	rows int
	nans bool // among the numbers
	// counts has the rows with each code, or with the bit set.
	counts   []int32
	indexing sync.Once
	index    []*roaring.Bitmap
}

func padded(rows int) int { return (rows + tileRows - 1) / tileRows * tileRows }

func newVector(k kind, rows int) *vector {
	v, padded := &vector{rows: rows}, padded(rows)
	switch k {
	case numbersKind:
		v.numbers = make([]float64, padded)
	case codesKind, cellsKind:
		v.codes = make([]uint16, padded)
	case bitsKind:
		v.bits = make([]uint64, padded/64)
	}
	return v
}

// part shares some rows of a vector, from the start of a tile.
func (v *vector) part(start, rows int) *vector {
	part, end := &vector{rows: rows}, start+padded(rows)
	switch {
	case v.numbers != nil:
		part.numbers = v.numbers[start:end]
	case v.codes != nil:
		part.codes = v.codes[start:end]
	default:
		part.bits = v.bits[start/64 : end/64 : end/64]
	}
	return part
}

// summarise describes a vector that has been filled.
func (v *vector) summarise() {
	switch {
	case v.numbers != nil:
		v.mapZones(v.rows)
	case v.codes != nil:
		v.counts = make([]int32, int(slices.Max(v.codes))+1)
		for _, code := range v.codes[:v.rows] {
			v.counts[code]++
		}
	case v.bits != nil:
		v.counts = []int32{0}
		for _, word := range v.bits {
			v.counts[0] += int32(bits.OnesCount64(word))
		}
	}
}

// nullBits is the NaN that stands for NULL among numbers. No comparison holds
// for it, as SQL requires.
const nullBits = 0x7FF8_0000_0000_0BAD

// A zone describes a tile of numbers, so that a comparison can pass over it.
type zone struct {
	least, greatest float64 // of the ordinary numbers
	nulls, nans     bool
}

func (v *vector) fillNumbers(rows []int64, values []duck.Vector) error {
	source := &values[0]
	for i, x := range duck.Slice[float64](source) {
		if source.Null(i) {
			x = math.Float64frombits(nullBits)
		} else if math.IsNaN(x) {
			x = math.NaN() // whatever its bits were, they are now not those of NULL
		}
		v.numbers[rows[i]] = x
	}
	return nil
}

func (v *vector) fillBits(rows []int64, values []duck.Vector) error {
	source := &values[0]
	for i, truth := range duck.Slice[uint8](source) {
		if truth != 0 && !source.Null(i) {
			v.bits[rows[i]>>6] |= 1 << (rows[i] & 63)
		}
	}
	return nil
}

func (v *vector) mapZones(rows int) {
	for start := 0; start < rows; start += tileRows {
		z := zone{least: math.Inf(1), greatest: math.Inf(-1)}
		for i, x := range v.numbers[start:min(start+tileRows, rows)] {
			switch {
			case x >= z.least && x <= z.greatest:
			case math.Float64bits(x) == nullBits:
				z.nulls = true
				if v.null == nil {
					v.null = make([]uint64, len(v.numbers)/64)
				}
				v.null[(start+i)/64] |= 1 << (i % 64)
			case math.IsNaN(x):
				z.nans, v.nans = true, true
			default:
				z.least, z.greatest = min(z.least, x), max(z.greatest, x)
			}
		}
		v.zones = append(v.zones, z)
	}
}
