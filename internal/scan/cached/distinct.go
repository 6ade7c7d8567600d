package cached

import (
	"errors"
	"math/bits"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
)

// errAsKeys says that the values to count are better taken for keys. Either bit sets would be nearly
// empty, or they would be so small that each row waits for the last one's store.
var errAsKeys = errors.New("bit sets do not suit the values")

const (
	// Bits are allocated a block at a time, when one is first set. Where a table is in the order of
	// a key or of the values, most blocks never are.
	blockBits  = 1 << 18
	blockWords = blockBits / 64
	slabBlocks = 128
	// All the cells may have mostBits, and past fewBits only so many for each row.
	mostBits, fewBits, bitsPerRow = 1 << 37, 1 << 24, 512
	// Values are taken for keys if the table has keyedRows for each combination of them and the keys.
	keyedRows = 1024
)

type block [blockWords]uint64

// bitSets is an accumulator with a bit for each slot and each code of a view. The grouping must be dense.
type bitSets struct {
	values *view
	// width is the bits of a slot: a power of two, or else whole words.
	width  uint64
	blocks []*block
	spare  []block
	// allocated counts the blocks, and unpaid their bytes that are not yet charged.
	allocated, unpaid int
}

func widthOf(values *view) uint64 {
	size := uint64(values.domain.size())
	if size < 64 {
		return 1 << bits.Len64(size-1)
	}
	return (size + 63) &^ 63
}

func (c *compiler) distinct(own duck.Column, p cells.Partial) (output, error) {
	values, err := c.key(cells.Key{Expr: p.Args[0], Type: p.Counted})
	if err != nil {
		return nil, err
	}
	s, err := c.subsetOf(p, nil)
	if err != nil {
		return nil, err
	}
	width := widthOf(values)
	sets := c.include(s, &tally{bits: width, start: func() accumulator { return &bitSets{values: values, width: width} }})
	return single(own, nil, func(t *totals, slots []uint32, out *duck.Output) {
		from, counts := t.accumulators[sets.number].(*bitSets), duck.Cells[int64](out)
		for i, slot := range slots {
			counts[i] = from.count(slot)
		}
	}), nil
}

func (s *bitSets) grow(slots int) { s.blocks = make([]*block, uint64(slots)*s.width/blockBits+1) }

func (s *bitSets) add(b *batch) {
	codes := b.read(s.values.root)
	defer b.codes.give(codes)
	s.values.translate(codes, b.n)
	blocks, width := s.blocks, s.width
	for i, slot := range b.eachSlot() {
		bit := uint64(slot)*width + uint64(codes[i])
		words := blocks[bit/blockBits]
		if words == nil {
			words = s.allocate(bit / blockBits)
		}
		words[bit/64%blockWords] |= 1 << (bit % 64)
	}
}

func (s *bitSets) allocate(at uint64) *block {
	if len(s.spare) == 0 {
		s.spare = kernel.Large[block](min(s.allocated+1, slabBlocks))
		s.allocated += len(s.spare)
		s.unpaid += len(s.spare) * blockBits / 8
	}
	s.blocks[at], s.spare = &s.spare[0], s.spare[1:]
	return s.blocks[at]
}

func (s *bitSets) absorb(other accumulator, _ []uint32) {
	for at, theirs := range other.(*bitSets).blocks {
		if own := s.blocks[at]; own == nil {
			s.blocks[at] = theirs
		} else if theirs != nil {
			for i, word := range theirs {
				own[i] |= word
			}
		}
	}
}

// count is how many codes a slot has, apart from that of NULL.
func (s *bitSets) count(slot uint32) (n int64) {
	first := uint64(slot) * s.width
	if words := s.blocks[first/blockBits]; words != nil {
		word := words[first/64%blockWords] >> (first % 64) & (1<<s.width - 1)
		n = int64(bits.OnesCount64(word &^ 1))
	}
	for at, end := first/64+1, (first+s.width)/64; at < end; {
		from, to := at%blockWords, min(blockWords, at%blockWords+end-at)
		if words := s.blocks[at/blockWords]; words != nil {
			for _, word := range words[from:to] {
				n += int64(bits.OnesCount64(word))
			}
		}
		at += to - from
	}
	return n
}
