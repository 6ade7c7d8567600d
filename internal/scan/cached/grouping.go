package cached

import (
	"math/bits"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// A grouping says where the rows of each cell are accumulated.
//
// A cell's number has the code of each key as a digit. In a dense grouping the number decides the slots.
// In any other, a lane gives a slot to each number as it first meets it.
type grouping struct {
	keys []*view
	// strides has the place value of each key, and numbers is one more than the greatest number.
	strides []uint64
	numbers uint64
	dense   bool
	// replicas is how many slots a cell has. Rows take them in turn, so that one row need not wait for the last.
	replicas int
	// turns has the replica of each row.
	turns *kernel.Codes
	// marks, if set, is the only tally, and takes a bit for each slot.
	marks *tally
}

func newGrouping(keys []*view) (*grouping, error) {
	g := &grouping{keys: keys, strides: make([]uint64, len(keys)), numbers: 1, replicas: 1, turns: &zeros}
	for i := len(keys) - 1; i >= 0; i-- {
		g.strides[i] = g.numbers
		overflow, numbers := bits.Mul64(g.numbers, uint64(keys[i].domain.size()))
		if overflow > 0 {
			return nil, unsupportedf("its keys have too many combinations")
		}
		g.numbers = numbers
	}
	return g, nil
}

// replicate gives each cell of a dense grouping more slots, while they are few beside the table's rows.
func (g *grouping) replicate(rows int64) {
	const mostReplicas, mostSlots = 16, 1 << 15
	for g.replicas < mostReplicas && 2*g.numbers*uint64(g.replicas) <= min(mostSlots, uint64(rows)/laneRows) {
		g.replicas *= 2
	}
	g.turns = new(kernel.Codes)
	for row := range g.turns {
		g.turns[row] = uint32(row % g.replicas)
	}
}

// slots counts those of an accumulator in a dense grouping.
func (g *grouping) slots() int {
	if g.marks != nil {
		return int(g.numbers/64 + 1)
	}
	return int(g.numbers) * g.replicas
}

// place gives each row of a batch its slot in a dense grouping.
func (g *grouping) place(b *batch) {
	var fixed uint32 // from the keys that are the same in all the rows
	base, last := g.turns, uint32(int(g.numbers)*g.replicas-1)
	for i, key := range g.keys {
		stride := uint32(g.strides[i]) * uint32(g.replicas)
		if code, same := key.constant(b.at); same {
			fixed += code * stride
			continue
		}
		codes := b.read(key.root)
		key.translate(codes, b.n)
		kernel.Combine(&b.slotBuffer, codes, base, b.n, stride, fixed, last)
		b.codes.give(codes)
		base, fixed = &b.slotBuffer, 0
	}
	b.slots, b.slot = nil, min(fixed, last)
	if base == &b.slotBuffer {
		b.slots = b.slotBuffer[:b.n]
		if fixed > 0 {
			kernel.Combine(base, base, &zeros, b.n, 1, fixed, last)
		}
	}
}

// number gives the cell of each row of a batch.
func (g *grouping) number(b *batch, numbers []uint64) {
	clear(numbers)
	for i, key := range g.keys {
		codes, stride := b.read(key.root), g.strides[i]
		key.translate(codes, b.n)
		for row, code := range codes[:len(numbers)] {
			numbers[row] += uint64(code) * stride
		}
		b.codes.give(codes)
	}
}

// A directory gives slots to the numbers of cells, in order.
type directory struct {
	// numbers has that of each slot.
	numbers []uint64
	// entries is an open hash table, at most half full.
	entries []entry
	shift   int
}

type entry struct {
	number uint64
	slot   uint32 // plus one, or zero if the entry is empty
}

const (
	// directoryBytes is what a directory takes for each slot that it has room for.
	directoryBytes = 8 + 2*16
	// Beyond largestDirectory cells, a pass is left to DuckDB, which partitions its hash tables.
	largestDirectory = 1 << 23
)

// grow makes room for a number of slots that is a power of two.
func (d *directory) grow(slots int) {
	known := d.numbers
	d.numbers, d.entries, d.shift = make([]uint64, 0, slots), make([]entry, 2*slots), 64-bits.Len(uint(slots))
	var spare [kernel.Rows]uint32
	for numbers := range slices.Chunk(known, kernel.Rows) {
		d.place(spare[:], numbers)
	}
}

func (d *directory) home(number uint64) uint64 {
	const golden = 0x9E3779B97F4A7C15
	return (number ^ number>>32) * golden >> (d.shift & 63)
}

// place gives the slot of each number. It needs room for them all to be new.
func (d *directory) place(slots []uint32, numbers []uint64) {
	// Loads that no branch depends on miss the cache together, where the probes would do so one by one.
	if len(d.entries) > smallDomain {
		for i, number := range numbers {
			slots[i] = d.entries[d.home(number)].slot
		}
	}
	for i, number := range numbers {
		slots[i] = d.slotOf(number)
	}
}

func (d *directory) slotOf(number uint64) uint32 {
	for at := d.home(number); ; at++ {
		e := &d.entries[at&uint64(len(d.entries)-1)]
		if e.slot == 0 {
			d.numbers = append(d.numbers, number)
			*e = entry{number, uint32(len(d.numbers))}
		}
		if e.number == number {
			return e.slot - 1
		}
	}
}
