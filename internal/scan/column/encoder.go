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
	codes  [duck.FeedRows]uint32
	hashes [duck.FeedRows]uint64
	// touched keeps the compiler from dropping the loads that only warm the processor's cache.
	touched uint64
}

const (
	recentBits = 11
	// With more than manyEntries, most probes miss the processor's cache.
	manyEntries = 1 << 14
)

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
func (e *Encoder) Find(entry []byte) uint32 { return uint32(*e.probe(entry, hashOf(entry))) }

// Add is Find, and adds an entry that is new.
func (e *Encoder) Add(entry []byte) uint32 { return e.add(entry, hashOf(entry)) }

func hashOf(entry []byte) uint64 { return xxhash.Sum64(entry) >> 32 }

func (e *Encoder) add(entry []byte, hash uint64) uint32 {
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

// Codes is Add for each row of a vector. NULL has code 0. The next call overwrites the result.
func (e *Encoder) Codes(v *duck.Vector, rows int) []uint32 {
	codes := e.codes[:rows]
	if e.Dictionary.Len() <= manyEntries {
		for row := range codes {
			codes[row] = e.code(v, row)
		}
		return codes
	}
	hashes := e.hashes[:rows]
	for row := range hashes {
		hashes[row] = 0
		if !v.Null(row) {
			hashes[row] = hashOf(v.Bytes(row))
		}
	}
	e.touch(hashes)
	for row, hash := range hashes {
		codes[row] = 0
		if !v.Null(row) {
			codes[row] = e.add(v.Bytes(row), hash)
		}
	}
	return codes
}

// touch loads what the probes for some hashes will need. In short loops, many loads wait for memory at once.
func (e *Encoder) touch(hashes []uint64) {
	s, places, touched := &e.Dictionary.segments[0], e.codes[:len(hashes)], uint64(0)
	for i, hash := range hashes {
		places[i] = uint32(e.slots[int(hash)&(len(e.slots)-1)])
	}
	for i, code := range places {
		places[i] = s.ends[max(code, 1)-1]
	}
	for _, end := range places {
		touched += uint64(s.data[max(end, 1)-1])
	}
	e.touched = touched
}

func (e *Encoder) code(v *duck.Vector, row int) uint32 {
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
