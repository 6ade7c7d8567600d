package column

import (
	"math"
	"unsafe"

	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// A Range describes some ordinals. Each is Least plus a multiple of Step, which is zero if all are equal.
type Range struct {
	Least, Greatest int64
	Step            uint64
}

var emptyRange = Range{Least: math.MaxInt64, Greatest: math.MinInt64}

// Empty reports whether there are no ordinals.
func (r Range) Empty() bool { return r.Least > r.Greatest }

// Steps counts those from Least to an ordinal that is not below it, rounding down.
func (r Range) Steps(ordinal int64) uint64 {
	distance := uint64(ordinal - r.Least)
	if r.Step <= 1 {
		return distance
	}
	return distance / r.Step
}

func (r Range) union(other Range) Range {
	switch {
	case r.Empty():
		return other
	case other.Empty():
		return r
	}
	apart := uint64(max(r.Least, other.Least) - min(r.Least, other.Least))
	return Range{min(r.Least, other.Least), max(r.Greatest, other.Greatest), gcd(gcd(r.Step, other.Step), apart)}
}

func gcd(a, b uint64) uint64 {
	for a != 0 {
		a, b = b%a, a
	}
	return b
}

// A Zone describes a tile, so that a filter can often pass or fail all its rows unread. It is stored as it is.
type Zone struct {
	// Range is of the rows that are not NULL.
	Range
	// Seen is a bitmap of their ordinals, modulo 64.
	Seen   uint64
	offset uint32 // of the tile in its piece
	// Width is the bits that each row takes. They hold its Steps.
	Width    uint8
	hasNulls bool
	_        [2]byte
}

// A Tile is kernel.Rows rows of a column. The last of a source file is padded.
type Tile struct {
	*Zone
	// Nulls has the rows that are NULL, and is nil if none is. What is read for those rows is arbitrary.
	Nulls  *kernel.Mask
	packed []byte
}

const maskBytes = kernel.Rows / 8

// Wide reports whether the tile's Steps need more than 32 bits.
func (t Tile) Wide() bool { return t.Width > 32 }

// Unpack gives the Steps of some rows of a tile that is not Wide, plus a number. Nil stands for all the rows.
func (t Tile) Unpack(codes *kernel.Codes, rows []uint16, add uint32) {
	if rows == nil {
		kernel.Unpack(codes, t.packed, int(t.Width), add)
	} else {
		kernel.Pick(codes, t.packed, int(t.Width), add, rows)
	}
}

// Fetch starts to load what reading some rows will need.
func (t Tile) Fetch(rows []uint16) {
	if t.Nulls != nil {
		kernel.Fetch(bytesOf(t.Nulls[:]), 1, maskLines[:])
	}
	kernel.Fetch(t.packed, int(t.Width), rows)
}

// maskLines has a row in each line of the processor's cache that a mask may lie in.
var maskLines = [...]uint16{0, 512, 1024, 1536, kernel.Rows - 1}

// Within keeps the rows of a Wide tile whose Steps are from lo to hi.
func (t Tile) Within(m *kernel.Mask, lo, hi uint64) {
	kernel.WithinWide(m, (*kernel.Wide)(t.packed), lo, hi)
}

// Ordinals gives those of some rows. Nil stands for all the rows. It overwrites spare.
func (t Tile) Ordinals(ordinals *kernel.Numbers[int64], rows []uint16, spare *kernel.Codes) {
	n, least, step := len(rows), t.Least, t.Step
	if rows == nil {
		n = kernel.Rows
	}
	if t.Wide() {
		(*kernel.Wide)(t.packed).Unpack(ordinals, rows, step, least)
		return
	}
	t.Unpack(spare, rows, 0)
	if step <= math.MaxUint32 {
		kernel.Widen(ordinals, spare, n, uint32(step), least)
		return
	}
	for i, steps := range spare[:n] {
		ordinals[i] = least + int64(uint64(steps)*step)
	}
}

// appendTile encodes the first n of some ordinals, which it overwrites.
func appendTile(data []byte, ordinals *kernel.Numbers[int64], nulls *kernel.Mask, n int) ([]byte, Zone) {
	z := Zone{Range: emptyRange, offset: uint32(len(data)), hasNulls: *nulls != kernel.Mask{}}
	if z.hasNulls {
		data = append(data, bytesOf(nulls[:])...)
	}
	if !fillGaps(ordinals, nulls, n) {
		return data, z
	}
	least, greatest, seen := ordinals[0], ordinals[0], uint64(0)
	for _, ordinal := range ordinals {
		least, greatest, seen = min(least, ordinal), max(greatest, ordinal), seen|1<<(ordinal&63)
	}
	z.Range, z.Seen = Range{Least: least, Greatest: greatest}, seen
	if least == greatest {
		return data, z
	}
	steps := (*[kernel.Rows]uint64)(unsafe.Pointer(ordinals))
	for i := range steps {
		steps[i] -= uint64(least)
	}
	for i := 0; i < len(steps) && z.Step != 1; i++ {
		if z.Step == 0 || steps[i]%z.Step != 0 {
			z.Step = gcd(z.Step, steps[i])
		}
	}
	if z.Step > 1 {
		for i := range steps {
			steps[i] /= z.Step
		}
	}
	z.Width = uint8(kernel.Width(z.Steps(greatest)))
	return kernel.Pack(data, steps, int(z.Width)), z
}

// fillGaps gives the NULL rows, and those after the first n, the ordinal of some other row. It is false if there is none.
func fillGaps(ordinals *kernel.Numbers[int64], nulls *kernel.Mask, n int) bool {
	first := 0
	for first < n && nulls.Has(uint16(first)) {
		first++
	}
	if first == n {
		return false
	}
	var buffer kernel.List
	for _, row := range nulls.List(&buffer) {
		ordinals[row] = ordinals[first]
	}
	for row := n; row < kernel.Rows; row++ {
		ordinals[row] = ordinals[first]
	}
	return true
}

// bytesOf views values that hold no pointers as their bytes.
func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// cutEnd views the last bytes of some data as n values, and gives the bytes before them too.
func cutEnd[T any](data []byte, n int) (before []byte, values []T) {
	start := len(data) - n*int(unsafe.Sizeof(values[0]))
	return data[:start], unsafe.Slice((*T)(unsafe.Pointer(&data[start])), n)
}
