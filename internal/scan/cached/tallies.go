package cached

import (
	"math/bits"
	"unsafe"

	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// A tally is one thing that is accumulated for each cell.
type tally struct {
	// number locates its accumulator in a lane.
	number int
	// slotBytes is the size of one slot.
	slotBytes int
	// rounds says that the order of the rows can change the result.
	rounds bool
	// bits is those of a slot, for a tally of bitSets.
	bits  uint64
	start func() accumulator
}

// An accumulator has a tally's slots.
type accumulator interface {
	// grow adds empty slots, up to a number.
	grow(slots int)
	add(b *batch)
	// absorb merges each slot of another accumulator into the one that a list gives, or if that is nil into the same.
	absorb(other accumulator, into []uint32)
}

// slotsOf is an accumulator whose empty slot is the zero T.
type slotsOf[T any] struct {
	slots []T
	adds  func(slots []T, b *batch)
	merge func(a, b T) T
}

func newTally[T any](adds func(slots []T, b *batch), merge func(a, b T) T) *tally {
	var slot T
	start := func() accumulator { return &slotsOf[T]{adds: adds, merge: merge} }
	return &tally{slotBytes: int(unsafe.Sizeof(slot)), start: start}
}

func (a *slotsOf[T]) grow(slots int) {
	grown := kernel.Large[T](slots)
	copy(grown, a.slots)
	a.slots = grown
}

func (a *slotsOf[T]) add(b *batch) { a.adds(a.slots, b) }

func (a *slotsOf[T]) absorb(other accumulator, into []uint32) {
	theirs := slotsIn[T](other)
	if into == nil {
		for i, slot := range theirs {
			a.slots[i] = a.merge(a.slots[i], slot)
		}
	}
	for i, to := range into {
		a.slots[to] = a.merge(a.slots[to], theirs[i])
	}
}

func slotsIn[T any](a accumulator) []T { return a.(*slotsOf[T]).slots }

func plus[T uint32 | int64 | float64](a, b T) T { return a + b }

func countTally() *tally {
	return newTally(func(counts []uint32, b *batch) {
		if b.slots == nil {
			counts[b.slot] += uint32(b.n)
		} else {
			kernel.Count(counts, b.slots)
		}
	}, plus)
}

// markTally has a bit for each slot, 64 to one of its own, that says whether any row came.
func markTally() *tally {
	return newTally(func(marks []uint64, b *batch) {
		for _, slot := range b.eachSlot() {
			if !kernel.Set(marks).Has(slot) { // a store would hold up the next row with the same word
				kernel.Set(marks).Add(slot)
			}
		}
	}, func(a, b uint64) uint64 { return a | b })
}

func addUp[S int64 | float64, V uint32 | int64 | float64](sums []S, b *batch, values []V) {
	if b.slots == nil {
		sums[b.slot] += kernel.Total[S](values)
	} else {
		kernel.Sum(sums, b.slots, values)
	}
}

// codeSumTally adds up the codes of a root.
func codeSumTally(r root) *tally {
	return newTally(func(sums []int64, b *batch) {
		codes := b.read(r)
		addUp(sums, b, codes[:b.n])
		b.codes.give(codes)
	}, plus)
}

// integerSumTally is for sums that cannot overflow.
func integerSumTally(read func(*batch, *integers)) *tally {
	return newTally(func(sums []int64, b *batch) {
		values := b.integers.take()
		read(b, values)
		addUp(sums, b, values[:b.n])
		b.integers.give(values)
	}, plus)
}

func floatSumTally(read func(*batch, *floats)) *tally {
	t := newTally(func(sums []float64, b *batch) {
		values := b.floats.take()
		read(b, values)
		addUp(sums, b, values[:b.n])
		b.floats.give(values)
	}, plus)
	t.rounds = true
	return t
}

// A hugeInt is an integer of 128 bits, laid out as DuckDB's is.
type hugeInt struct{ low, high uint64 }

func huge(n int64) hugeInt { return hugeInt{uint64(n), uint64(n >> 63)} }

func (a hugeInt) plus(b hugeInt) hugeInt {
	low, carry := bits.Add64(a.low, b.low, 0)
	return hugeInt{low, a.high + b.high + carry}
}

func (a hugeInt) times(n uint64) hugeInt {
	carry, low := bits.Mul64(a.low, n)
	return hugeInt{low, a.high*n + carry}
}

func hugeSumTally(read func(*batch, *integers)) *tally {
	return newTally(func(sums []hugeInt, b *batch) {
		values := b.integers.take()
		read(b, values)
		for i, slot := range b.eachSlot() {
			sums[slot] = sums[slot].plus(huge(values[i]))
		}
		b.integers.give(values)
	}, hugeInt.plus)
}

// raise keeps the greatest of some values, after flipping some of their bits.
func raise[V uint32 | uint64](greatest []V, b *batch, values []V, flip V) {
	if b.slots != nil {
		kernel.Raise(greatest, b.slots, values, flip)
		return
	}
	held := greatest[b.slot]
	for _, value := range values {
		held = max(held, value^flip)
	}
	greatest[b.slot] = held
}

// codeExtremeTally keeps the greatest code of a root, with some bits flipped. A table, unless nil, replaces the codes first.
func codeExtremeTally(r root, table []uint32, flip uint32) *tally {
	return newTally(func(greatest []uint32, b *batch) {
		codes := b.read(r)
		if table != nil {
			kernel.Translate(codes, b.n, table)
		}
		raise(greatest, b, codes[:b.n], flip)
		b.codes.give(codes)
	}, func(a, b uint32) uint32 { return max(a, b) })
}

// extremeTally is codeExtremeTally for ordinals.
func extremeTally(read func(*batch, *integers), flip uint64) *tally {
	return newTally(func(greatest []uint64, b *batch) {
		values := b.integers.take()
		read(b, values)
		raise(greatest, b, (*[kernel.Rows]uint64)(unsafe.Pointer(values))[:b.n], flip)
		b.integers.give(values)
	}, func(a, b uint64) uint64 { return max(a, b) })
}

// momentsTally takes a nil readY for the same numbers as readX.
func momentsTally(readX, readY func(*batch, *floats)) *tally {
	t := newTally(func(slots []kernel.Moments, b *batch) {
		xs := b.floats.take()
		defer b.floats.give(xs)
		readX(b, xs)
		ys := xs
		if readY != nil {
			ys = b.floats.take()
			defer b.floats.give(ys)
			readY(b, ys)
		}
		kernel.AddPairs(slots, b.eachSlot(), xs, ys)
	}, kernel.Moments.Plus)
	t.rounds = true
	return t
}
