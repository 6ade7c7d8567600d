package resident

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A kind is how a vector holds its values.
type kind uint8

const (
	numbersKind kind = iota // a float64 a row, and a bit for NULL
	codesKind               // a dictionary code a row, for a tuple of values
	cellsKind               // the same, for a tuple that ends in the row's class
	bitsKind                // a bit a row, set where a condition is true
)

func (k kind) bytes(rows int) int64 {
	return int64(rows) * [...]int64{numbersKind: 65, codesKind: 16, bitsKind: 1, cellsKind: 16}[k] / 8
}

// A columnID names an expression over a source.
type columnID struct {
	source string
	kind   kind
	sql    string
}

// A column is the vectors of one expression, page by page.
type column struct {
	columnID
	dictionary *dictionary // for codesKind and cellsKind
	// broken says that loading failed for a reason that will not pass.
	broken atomic.Bool

	// The cache guards these.
	vectors map[pageID]*vector
	bytes   int64
}

// A cache holds columns, and drops the least recently used ones whole. A query
// that is using a dropped column keeps it alive until it ends.
type cache struct {
	mu          sync.Mutex
	columns     *simplelru.LRU[columnID, *column]
	used, limit int64
}

func newCache(limit int64) *cache {
	columns, _ := simplelru.NewLRU[columnID, *column](math.MaxInt32, nil)
	return &cache{columns: columns, limit: limit}
}

// column finds or starts a column, and reports whether it has been wanted before.
func (c *cache) column(id columnID) (col *column, familiar bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	col, familiar = c.columns.Get(id)
	if familiar {
		return col, true
	}
	col = &column{columnID: id, vectors: map[pageID]*vector{}}
	if id.kind == codesKind || id.kind == cellsKind {
		col.dictionary = &dictionary{classed: id.kind == cellsKind, cells: map[cellID]*cell{}, groups: map[string]uint16{}}
	}
	c.columns.Add(id, col)
	const overhead = 512
	c.charge(col, int64(overhead+len(id.sql)))
	return col, false
}

func (c *cache) vector(col *column, page pageID) *vector {
	c.mu.Lock()
	defer c.mu.Unlock()
	return col.vectors[page]
}

func (c *cache) free() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.limit - c.used
}

// keep adds a vector to a column.
func (c *cache) keep(col *column, page pageID, v *vector, bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if current, _ := c.columns.Peek(col.columnID); current == col && col.vectors[page] == nil {
		col.vectors[page] = v
		c.charge(col, bytes)
	}
}

// grow accounts for an index that one of a column's vectors has gained.
func (c *cache) grow(col *column, bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if current, _ := c.columns.Peek(col.columnID); current == col {
		c.charge(col, bytes)
	}
}

func (c *cache) charge(col *column, bytes int64) {
	col.bytes += bytes
	for c.used += bytes; c.used > c.limit && c.columns.Len() > 0; {
		_, oldest, _ := c.columns.RemoveOldest()
		c.used -= oldest.bytes
	}
}
