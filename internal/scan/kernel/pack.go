package kernel

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	// widestPacked is the most bits that can be read with one 32-bit load, wherever in a byte they start.
	widestPacked = 25
	// Slack is how many bytes must follow packed values, for the loads of the last ones.
	Slack = 32
)

// Width is how many bits each value takes, in a tile whose greatest is given: 0 to 25, 32 or 64.
func Width(greatest uint64) int {
	switch width := bits.Len64(greatest); {
	case width <= widestPacked:
		return width
	case width <= 32:
		return 32
	default:
		return 64
	}
}

// Pack appends a tile of values, each in so many bits, with the lowest first.
func Pack(packed []byte, values *[Rows]uint64, width int) []byte {
	var word uint64
	used := 0
	for _, value := range values {
		word |= value << (used & 63)
		used += width
		if used >= 64 {
			packed = binary.LittleEndian.AppendUint64(packed, word)
			used -= 64
			word = value >> (width - used)
		}
	}
	return packed
}

// Unpack undoes Pack for a width of at most 32, and adds a number to each value.
var Unpack = unpackPortably

func unpackPortably(codes *Codes, packed []byte, width int, add uint32) {
	for row := range Rows {
		codes[row] = valueAt(packed, uint(row), uint(width)) + add
	}
}

// Pick is Unpack for just some rows.
func Pick(codes *Codes, packed []byte, width int, add uint32, rows []uint16) {
	_ = packed[Rows/8*width+Slack-1]
	first, mask := unsafe.Pointer(&packed[0]), uint64(1)<<width-1
	for i, row := range rows {
		bit := uint(row) % Rows * uint(width)
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(first, bit/8))[:])
		codes[uint(i)%Rows] = uint32(word>>(bit%8)&mask) + add
	}
}

// Fetch has the processor start to load some rows of values that are packed in some width. The portable form does nothing.
var Fetch = func([]byte, int, []uint16) {}

func valueAt(packed []byte, row, width uint) uint32 {
	bit := row * width
	return uint32(binary.LittleEndian.Uint64(packed[bit/8:bit/8+8]) >> (bit % 8) & (1<<(width&63) - 1))
}
