package cached

import (
	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// sparseRows is the most rows of a tile that are quicker read one by one than all together.
const sparseRows = 160

// A stack lends buffers. The last to come back is the next to go, so it is still in the processor's cache.
type stack[T any] []*T

func (s *stack[T]) take() *T {
	if len(*s) == 0 {
		return new(T)
	}
	buffer := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return buffer
}

func (s *stack[T]) give(buffer *T) { *s = append(*s, buffer) }

// scratch has the buffers of one goroutine.
type scratch struct {
	codes    stack[kernel.Codes]
	integers stack[kernel.Numbers[int64]]
	floats   stack[kernel.Numbers[float64]]
	masks    stack[kernel.Mask]
	lists    stack[kernel.List]
	waiting  [3]siftedTile
}

// A batch is the n rows of a tile that a mask has. Its vectors have just those, in order.
type batch struct {
	*scratch
	at   column.Place
	mask kernel.Mask
	n    int
	// slots has each row's slot, unless it is nil because all have the same.
	slots []uint32
	slot  uint32

	serial     int
	measures   []*remembered
	listed     []uint16
	listBuffer kernel.List
	slotBuffer kernel.Codes
}

// choose takes note of a new mask.
func (b *batch) choose() {
	b.n, b.listed = b.mask.Count(), nil
	b.serial++
}

// remembered is a measure's numbers, for the batch with some serial.
type remembered struct {
	serial  int
	numbers floats
}

// recall is read, unless the measure of that number has been read for these rows already.
func (b *batch) recall(number int, read func(*batch, *floats), numbers *floats) {
	for len(b.measures) <= number {
		b.measures = append(b.measures, nil)
	}
	if b.measures[number] == nil {
		b.measures[number] = &remembered{}
	}
	known := b.measures[number]
	if known.serial != b.serial {
		read(b, &known.numbers)
		known.serial = b.serial
	}
	copy(numbers[:b.n], known.numbers[:b.n])
}

// rows lists the rows, or is nil if they are the whole tile.
func (b *batch) rows() []uint16 {
	if b.listed == nil && b.n < kernel.Rows {
		b.listed = b.mask.List(&b.listBuffer)
	}
	return b.listed
}

// read gives the rows' codes, in a buffer that the caller gives back.
func (b *batch) read(r root) *kernel.Codes {
	codes := b.codes.take()
	if b.n <= sparseRows {
		r.read(b.scratch, b.at, b.rows(), codes)
		return codes
	}
	r.read(b.scratch, b.at, nil, codes)
	if b.n < kernel.Rows {
		kernel.Compact(codes, &b.mask)
	}
	return codes
}

// readOrdinals gives the rows' ordinals in a column.
func (b *batch) readOrdinals(c *column.Column, ordinals *integers) {
	spare := b.codes.take()
	defer b.codes.give(spare)
	if b.n <= 2*sparseRows {
		c.Tile(b.at).Ordinals(ordinals, b.rows(), spare)
		return
	}
	c.Tile(b.at).Ordinals(ordinals, nil, spare)
	if b.n < kernel.Rows {
		kernel.CompactWide(ordinals, &b.mask)
	}
}

// eachSlot is slots, even where all are the same.
func (b *batch) eachSlot() []uint32 {
	if b.slots != nil {
		return b.slots
	}
	kernel.Combine(&b.slotBuffer, &zeros, &zeros, b.n, 0, b.slot, b.slot)
	return b.slotBuffer[:b.n]
}

// within takes note of a new mask, all of whose rows another batch has, and takes their slots from that.
// It gives the other batch itself if the rows are the same.
func (b *batch) within(wider *batch) *batch {
	if b.mask == wider.mask {
		return wider
	}
	b.choose()
	b.slots, b.slot = nil, wider.slot
	if wider.slots != nil && b.n > 0 {
		kept := b.masks.take()
		kernel.Extract(kept, &b.mask, &wider.mask)
		copy(b.slotBuffer[:], wider.slots)
		kernel.Compact(&b.slotBuffer, kept)
		b.slots = b.slotBuffer[:b.n]
		b.masks.give(kept)
	}
	return b
}
