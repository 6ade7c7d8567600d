package resident

import (
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A tally is one worker's accumulators, by leaf and then by code.
type tally struct {
	*program
	slots [][]slot // nil for a constant
	// counts has the rows of a constant, and for the counter those whose number is NULL.
	counts     [][]uint32
	histograms []histogram // by measure
	where      mask
	batch      [tileRows]uint32 // rows from an index
	examined   int64
}

// noCodes stands in for a program without keys or classes.
var noCodes [tileRows]uint16

func emptySlot(origin float64) slot {
	return slot{minusLeast: math.Inf(-1), greatest: math.Inf(-1), origin: [2]float64{origin, origin}}
}

func (p *program) newTally() *tally {
	t := &tally{program: p, slots: make([][]slot, len(p.leaves)), counts: make([][]uint32, len(p.leaves)), histograms: make([]histogram, p.measures)}
	for i, leaf := range p.leaves {
		t.counts[i] = make([]uint32, len(p.known))
		if leaf.binned {
			t.histograms[leaf.measure] = make(histogram, len(p.known))
		}
		if leaf.numbers == nil {
			continue
		}
		t.slots[i] = emptySlots(len(p.known))
		for code, origin := range leaf.origins {
			t.slots[i][code] = emptySlot(origin)
		}
	}
	return t
}

// spareSlots has slices of empty ones. Where a look meets few of many codes, making them anew would take most of its time.
var spareSlots sync.Pool

func emptySlots(n int) []slot {
	if spare, _ := spareSlots.Get().(*[]slot); spare != nil && cap(*spare) >= n {
		return (*spare)[:n]
	}
	return slices.Repeat([]slot{emptySlot(0)}, n)[:n:n]
}

// release gives up the slots, of which only those of some codes have been used.
func (t *tally) release(codes []int) {
	for i, slots := range t.slots {
		if slots == nil || t.leaves[i].origins != nil {
			continue
		}
		for _, code := range codes {
			slots[code] = emptySlot(0)
		}
		spareSlots.Put(&slots)
	}
}

// tiles yields the tiles of a stretch in which some row passes a filter, with those rows.
func (s stretch) tiles(filter allOf) iter.Seq2[tile, *mask] {
	return func(yield func(tile, *mask) bool) {
		passed := new(mask)
		for start := s.from / tileRows * tileRows; start < s.to; start += tileRows {
			b := tile{s.page, start}
			for i := range passed {
				first := start + i*64
				passed[i] = lowBits(s.to-first) &^ lowBits(s.from-first)
			}
			filter.narrow(b, passed)
			if *passed != (mask{}) && !yield(b, passed) {
				return
			}
		}
	}
}

func (p *program) codesOf(b tile) *[tileRows]uint16 {
	if p.keys == nil {
		return &noCodes
	}
	return (*[tileRows]uint16)(p.keys.vectors[b.page].codes[b.start:])
}

func (l *leaf) value(b tile, row int) float64 {
	if l.numbers == nil {
		return l.constant
	}
	return l.numbers.vectors[b.page].numbers[b.start+row]
}

func (t *tally) add(filter allOf, s stretch) {
	t.examined += int64(s.to - s.from)
	for b, passed := range s.tiles(filter) {
		codes := t.codesOf(b)
		for i := range t.leaves {
			leaf := &t.leaves[i]
			t.where = *passed
			if leaf.where != nil {
				leaf.where.narrow(b, &t.where)
			}
			if leaf.binned {
				t.histograms[leaf.measure].add(leaf, b, &t.where, codes)
			}
			if leaf.numbers == nil {
				count(t.counts[i], &t.where, codes)
				continue
			}
			between{leaf.numbers, math.Inf(-1), math.Inf(1)}.narrow(b, &t.where) // all but NULL
			accumulate(t.slots[i], &t.where, codes, (*[tileRows]float64)(leaf.numbers.vectors[b.page].numbers[b.start:]))
			if i == t.counter && t.where != *passed {
				for w := range passed {
					t.where[w] ^= passed[w]
				}
				count(t.counts[i], &t.where, codes)
			}
		}
	}
}

// lowBits is a word with its lowest n bits set, for any n.
func lowBits(n int) uint64 { return 1<<uint(max(n, 0)) - 1 }

func (t *tally) rows(code int) uint32 {
	rows := t.counts[t.counter][code]
	if slots := t.slots[t.counter]; slots != nil {
		rows += uint32(slots[code].n)
	}
	return rows
}

// addTo merges what a code has gathered into a summary.
func (t *tally) addTo(summary *scan.Summary, code int) {
	for i := range t.leaves {
		switch leaf := &t.leaves[i]; {
		case leaf.measure < 0:
		case leaf.numbers == nil:
			summary.Measures[leaf.measure].Add(stats.Repeat(leaf.constant, float64(t.counts[i][code])))
		default:
			s := &t.slots[i][code]
			summary.Measures[leaf.measure].Add(stats.FromSums(s.n, s.origin[0], s.sum, s.squares, -s.minusLeast, s.greatest))
		}
	}
	for m, h := range t.histograms {
		if h != nil && summary.Bins == nil {
			summary.Bins = make([][]stats.Bin, t.measures)
		}
		if h != nil {
			summary.Bins[m] = h[code].appendTo(summary.Bins[m])
		}
	}
}

// recentre moves the origin of each slot whose sums are blurred to among its values, and reports whether any was.
func (t *tally) recentre(measures []scan.Measure, codes []int) (moved bool) {
	for i, slots := range t.slots {
		if slots == nil {
			continue
		}
		leaf := &t.leaves[i]
		for _, code := range codes {
			if s := &slots[code]; s.n > 1 && measures[leaf.measure].Blurred(s.n, s.sum, s.squares, -s.minusLeast, s.greatest) {
				moved = true
				leaf.origins = append(leaf.origins, make([]float64, len(slots)-len(leaf.origins))...)
				leaf.origins[code] = s.origin[0] + s.sum/s.n
			}
		}
	}
	return moved
}

// codesMet lists the codes of which some tally has a row.
func (p *program) codesMet(tallies []*tally) (codes []int) {
	for code := range p.known {
		for _, t := range tallies {
			if t.rows(code) > 0 {
				codes = append(codes, code)
				break
			}
		}
	}
	return codes
}

// groups merges what the workers' tallies have of the codes that they met.
func (p *program) groups(tallies []*tally, codes []int) []scan.Group {
	// rows is by an entry's first code, and classes by a group's.
	rows, classes := make([]uint32, len(p.known)), make([]int32, len(p.known))
	var firsts []uint16
	present := 0
	for _, code := range codes {
		e := &p.known[code]
		if rows[e.first] == 0 {
			present += int(bit(classes[e.group] == 0))
			classes[e.group]++
			firsts = append(firsts, e.first)
		}
		for _, t := range tallies {
			rows[e.first] += t.rows(code)
		}
	}
	slices.Sort(firsts)

	groups, summaries, moments := make([]scan.Group, 0, present), make([]scan.Summary, len(firsts)), make([]stats.Moments, len(firsts)*p.measures)
	// places has one more than each group's, and cells that of each first code in its group.
	places, cells := make([]int32, len(p.known)), make([]uint16, len(p.known))
	for _, code := range firsts {
		e := &p.known[code]
		if n := classes[e.group]; places[e.group] == 0 {
			groups = append(groups, scan.Group{Key: e.key, ID: e.id, Classes: summaries[:0:n]})
			places[e.group], summaries = int32(len(groups)), summaries[n:]
		}
		g := &groups[places[e.group]-1]
		cells[code] = uint16(len(g.Classes))
		g.Classes = append(g.Classes, scan.Summary{Class: e.class, Rows: float64(rows[code]), Measures: moments[:p.measures:p.measures]})
		moments = moments[p.measures:]
	}
	for _, code := range codes {
		e := &p.known[code]
		for _, t := range tallies {
			if t.rows(code) > 0 {
				t.addTo(&groups[places[e.group]-1].Classes[cells[e.first]], code)
			}
		}
	}
	return groups
}
