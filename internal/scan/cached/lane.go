package cached

import (
	"context"
	"iter"
	"math/bits"

	"github.com/ballpark-sql/ballpark/internal/engine/turns"
	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// A lane accumulates some of the table's tiles, on one goroutine at a time.
type lane struct {
	*plan
	grouping *grouping
	// charge takes memory, or if negative gives it back.
	charge       func(bytes int) error
	accumulators []accumulator
	// room is the number of slots that each accumulator has.
	room      int
	directory directory
	// examined counts the rows of the tiles that it read, and passed those that passed the filter.
	examined, passed int64
}

func (p *plan) slotBytes() (bytes int) {
	for _, t := range p.tallies {
		bytes += t.slotBytes
	}
	return bytes
}

// bytes is the memory that the lane takes with so many slots.
func (l *lane) bytes(slots int) int {
	if l.grouping.dense {
		return slots * l.slotBytes()
	}
	return slots * (l.slotBytes() + directoryBytes)
}

// grow makes room for so many slots.
func (l *lane) grow(slots int) error {
	if slots <= l.room {
		return nil
	}
	if !l.grouping.dense {
		slots = 1 << bits.Len(uint(slots-1))
	}
	if !l.grouping.dense && slots > largestDirectory {
		return errTooLarge
	}
	if err := l.charge(l.bytes(slots)); err != nil {
		return err
	}
	for i, t := range l.tallies {
		if l.room == 0 {
			l.accumulators = append(l.accumulators, t.start())
		}
		l.accumulators[i].grow(slots)
	}
	if !l.grouping.dense {
		l.directory.grow(slots)
	}
	freed := l.bytes(l.room)
	l.room = slots
	return l.charge(-freed)
}

// run accumulates the stretches that start at some places.
func (l *lane) run(ctx context.Context, parts []column.Part, stretches iter.Seq[column.Place]) error {
	slots := kernel.Rows
	if l.grouping.dense {
		slots = l.grouping.slots()
	}
	if err := l.grow(slots); err != nil {
		return err
	}
	s := &scratch{}
	b, narrower := &batch{scratch: s}, &batch{scratch: s}
	for first := range stretches {
		if err := turns.Wait(ctx); err != nil {
			return err
		}
		for tile := range l.sifted(s, parts[first.Part], first) {
			if err := l.scan(tile, b, narrower); err != nil {
				return err
			}
		}
	}
	return nil
}

// A siftedTile has the rows that may pass the filter, and the predicates that they have yet to pass.
type siftedTile struct {
	at   column.Place
	mask kernel.Mask
	rest allOf
	// listed has those rows, in buffer, if they are few.
	listed []uint16
	buffer kernel.List
}

// sifted yields the tiles of a stretch that zones do not rule out. Reading a few rows of a tile is mostly
// waiting for memory, so once few are left it has them fetched, and sifts on for a little before it yields that tile.
func (l *lane) sifted(s *scratch, part column.Part, at column.Place) iter.Seq[*siftedTile] {
	return func(yield func(*siftedTile) bool) {
		const ahead = len(s.waiting)
		waiting := &s.waiting
		sifted, yielded := 0, 0
		for end := min(at.Tile+stretchTiles, part.Tiles()); at.Tile < end || yielded < sifted; at.Tile++ {
			if at.Tile < end && l.sift(s, at, part.RowsOf(at.Tile), &waiting[sifted%ahead]) {
				sifted++
			}
			if sifted-yielded == ahead || at.Tile >= end {
				if !yield(&waiting[yielded%ahead]) {
					return
				}
				yielded++
			}
		}
	}
}

// sift starts on the first rows of a tile, and reports whether any may pass.
func (l *lane) sift(s *scratch, at column.Place, rows int, t *siftedTile) bool {
	const zonesAhead = 8
	v := l.filter.judge(at)
	if v == none {
		return false
	}
	for _, c := range l.own {
		c.FetchZone(column.Place{Part: at.Part, Tile: at.Tile + zonesAhead})
	}
	l.examined += int64(rows)
	t.at, t.rest, t.listed = at, l.filter, nil
	t.mask.First(rows)
	if v == all {
		t.rest = nil
	}
	for ; len(t.rest) > 0 && rows > sparseRows; t.rest = t.rest[1:] {
		t.rest[0].narrow(s, at, &t.mask)
		rows = t.mask.Count()
	}
	if rows > 0 && rows <= sparseRows {
		t.listed = t.mask.List(&t.buffer)
		for _, c := range l.own {
			c.Tile(at).Fetch(t.listed)
		}
	}
	return rows > 0
}

// scan accumulates the rows of a tile that pass the filter. It overwrites two batches.
func (l *lane) scan(t *siftedTile, b, narrower *batch) error {
	at := t.at
	b.at, narrower.at, b.mask = at, at, t.mask
	t.rest.narrow(b.scratch, at, &b.mask)
	b.choose()
	if b.n == len(t.listed) {
		b.listed = t.listed
	}
	if b.n == 0 {
		return nil
	}
	l.passed += int64(b.n)
	if err := l.place(b); err != nil {
		return err
	}
	for _, s := range l.subsets {
		own := b
		if s.filter.judge(at) != all {
			narrower.mask = b.mask
			s.filter.narrow(b.scratch, at, &narrower.mask)
			own = narrower.within(b)
		}
		for i := 0; i < len(s.tallies) && own.n > 0; i++ {
			l.accumulators[s.tallies[i].number].add(own)
		}
	}
	return l.payForBits()
}

// payForBits charges what the bit sets have allocated since it was last called.
func (l *lane) payForBits() error {
	bytes := 0
	for _, a := range l.accumulators {
		if sets, ok := a.(*bitSets); ok {
			bytes, sets.unpaid = bytes+sets.unpaid, 0
		}
	}
	if bytes == 0 {
		return nil
	}
	return l.charge(bytes)
}

func (l *lane) place(b *batch) error {
	if l.grouping.dense {
		l.grouping.place(b)
		return nil
	}
	if err := l.grow(len(l.directory.numbers) + b.n); err != nil {
		return err
	}
	var numbers [kernel.Rows]uint64
	l.grouping.number(b, numbers[:b.n])
	b.slots = b.slotBuffer[:b.n]
	l.directory.place(b.slots, numbers[:b.n])
	return nil
}

// absorb takes in the cells of another lane, and frees it. With replicas, this lane must have one slot for each cell.
func (l *lane) absorb(other *lane) error {
	var into []uint32
	switch g := l.grouping; {
	case other.room == 0:
		return nil
	case !g.dense:
		into = make([]uint32, len(other.directory.numbers))
		for from := 0; from < len(into); from += kernel.Rows {
			to := min(from+kernel.Rows, len(into))
			if err := l.grow(len(l.directory.numbers) + to - from); err != nil {
				return err
			}
			l.directory.place(into[from:to], other.directory.numbers[from:to])
		}
	case g.replicas > 1:
		into = make([]uint32, other.room)
		for i := range into {
			into[i] = uint32(i / g.replicas)
		}
	}
	for i, a := range l.accumulators {
		a.absorb(other.accumulators[i], into)
	}
	l.examined, l.passed = l.examined+other.examined, l.passed+other.passed
	freed := other.bytes(other.room)
	*other = lane{}
	return l.charge(-freed)
}
