package column

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// An Encoder builds a Dictionary in memory.
type Encoder struct {
	Dictionary *Dictionary
	// slots is an open hash table. Each has 32 bits of an entry's hash, above its index plus one.
	slots []uint64
	// recent spares short values the hashing, where few of them are common.
	recent [1 << recentBits]struct {
		words [2]uint64
		code  uint32
	}
}

const recentBits = 11

// NewEncoder makes an empty Encoder.
func NewEncoder() *Encoder { return &Encoder{Dictionary: &Dictionary{}, slots: make([]uint64, 64)} }

// HeapBytes is about the memory that the encoder takes.
func (e *Encoder) HeapBytes() int { return e.Dictionary.HeapBytes() + 8*len(e.slots) }

// probe finds the slot that has an entry, or else the empty one where it belongs.
func (e *Encoder) probe(entry []byte, hash uint64) *uint64 {
	for at := int(hash); ; at++ {
		slot := &e.slots[at&(len(e.slots)-1)]
		if *slot == 0 || *slot>>32 == hash && bytes.Equal(e.Dictionary.segments[0].entry(int(uint32(*slot))-1), entry) {
			return slot
		}
	}
}

// Find gives an entry's code, which is its index plus one, or 0 if it is not there.
func (e *Encoder) Find(entry []byte) uint32 { return uint32(*e.probe(entry, xxhash.Sum64(entry)>>32)) }

// Add is Find, and adds an entry that is new.
func (e *Encoder) Add(entry []byte) uint32 {
	hash := xxhash.Sum64(entry) >> 32
	slot := e.probe(entry, hash)
	if *slot != 0 {
		return uint32(*slot)
	}
	e.Dictionary.Append(entry)
	code := e.Dictionary.Len()
	*slot = hash<<32 | uint64(code)
	if 3*code > 2*len(e.slots) {
		e.grow()
	}
	return uint32(code)
}

func (e *Encoder) grow() {
	slots := make([]uint64, 2*len(e.slots))
	for _, slot := range e.slots {
		if slot == 0 {
			continue
		}
		at := int(slot >> 32)
		for slots[at&(len(slots)-1)] != 0 {
			at++
		}
		slots[at&(len(slots)-1)] = slot
	}
	e.slots = slots
}

// Code is Add for a row of a vector. NULL has code 0.
func (e *Encoder) Code(v *duck.Vector, row int) uint32 {
	if v.Null(row) {
		return 0
	}
	words, short := v.Words(row)
	if !short {
		return e.Add(v.Bytes(row))
	}
	const golden = 0x9E3779B97F4A7C15
	recent := &e.recent[(words[0]^words[0]>>29+words[1]*golden)*golden>>(64-recentBits)]
	if recent.words != words || recent.code == 0 {
		recent.words, recent.code = words, e.Add(v.Bytes(row))
	}
	return recent.code
}
