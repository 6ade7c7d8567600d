package resident

import (
	"math"
	"slices"
	"sync"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
)

// A dictionary numbers the tuples that a column holds. It only grows, so a code
// means the same in every page.
//
// An addition must wait for the last one to the same slot. A frequent tuple of a
// classed dictionary therefore gets several codes, its lanes, which rows take in turn.
type dictionary struct {
	classed bool
	mu      sync.Mutex
	cells   map[cellID]*cell
	groups  map[string]uint16 // the first code with each identity
	entries []entry
}

const (
	lanes = 4
	// frequent is how many rows of one load earn a tuple its lanes.
	frequent = 256
)

type cellID struct {
	id    string
	class catalog.Class
}

// A cell is a tuple's codes, which are all the same until it is frequent.
type cell [lanes]uint16

type entry struct {
	key []any // without the class
	cellID
	// first is the tuple's first code, and group that of the first tuple with its key.
	first, group uint16
}

// known lists the entries so far, by code.
func (d *dictionary) known() []entry {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.entries
}

// find lists, in order, the codes that some single values have.
func (d *dictionary) find(values []any) (codes []int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i := range values {
		if code, known := d.groups[duck.Identity(values[i:i+1])]; known {
			codes = append(codes, int(code))
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// cell finds or numbers a tuple. With spread, it gives it lanes while codes are plentiful.
func (d *dictionary) cell(key []any, class catalog.Class, spread bool) (cell, error) {
	id := cellID{duck.Identity(key), class}
	d.mu.Lock()
	defer d.mu.Unlock()
	c, next := d.cells[id], uint16(len(d.entries))
	switch {
	case c == nil && len(d.entries) > math.MaxUint16:
		return cell{}, errDeclined
	case c == nil:
		if _, known := d.groups[id.id]; !known {
			d.groups[id.id] = next
		}
		c = &cell{next, next, next, next}
		d.cells[id] = c
		d.entries = append(d.entries, entry{key, id, next, d.groups[id.id]})
	case spread && c[0] == c[1] && len(d.entries) < math.MaxUint16/4:
		for lane := 1; lane < lanes; lane++ {
			c[lane], d.entries = uint16(len(d.entries)), append(d.entries, d.entries[c[0]])
		}
	}
	return *c, nil
}
