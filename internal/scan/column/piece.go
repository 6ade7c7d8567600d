package column

import (
	"fmt"
	"unsafe"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/scan/cache"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// A Part is the rows of a source file that one piece of each column holds.
type Part struct {
	file  *catalog.File
	first int64
	Rows  int
	name  string
}

// Tiles counts the part's tiles.
func (p Part) Tiles() int { return (p.Rows + kernel.Rows - 1) / kernel.Rows }

// RowsOf counts the rows of one of them.
func (p Part) RowsOf(tile int) int { return min(kernel.Rows, p.Rows-tile*kernel.Rows) }

// identity is the same for two files only if they have the same rows.
func identity(f *catalog.File) string {
	return catalog.Digest(fmt.Sprintln(f.Name(), f.Stamp, f.Partition, f.Sum, f.Rows, f.Layout, f.Options))
}

// split cuts a table's files into parts of at most so many rows.
func split(table *catalog.Snapshot, rows int64) (parts []Part) {
	for i := range table.Files {
		f := &table.Files[i]
		id := identity(f)
		for first := int64(0); first < f.Rows; first += rows {
			end := min(first+rows, f.Rows)
			parts = append(parts, Part{f, first, int(end - first), fmt.Sprintf("%s-%d-%d", id, first, end)})
		}
	}
	return parts
}

// A piece is a file with the tiles of one part, then their zones, then a footer.
type piece struct {
	footer
	zones []Zone
	file  *cache.File
}

type footer struct {
	Range
	tiles, nulls int64
	// dictionary is the link of the dictionary's last segment when the piece was written.
	dictionary link
}

func openPiece(seal catalog.Seal) (p piece, err error) {
	p.file, err = cache.Map(seal)
	if err != nil {
		return p, err
	}
	err = cache.Guard(func() error {
		rest, footers := cutEnd[footer](p.file.Data, 1)
		p.footer = footers[0]
		_, p.zones = cutEnd[Zone](rest, int(p.tiles))
		return nil
	})
	return p, err
}

func (p *piece) tile(i int) Tile {
	t := Tile{Zone: &p.zones[i]}
	t.packed = p.file.Data[t.offset:]
	if t.hasNulls {
		t.Nulls, t.packed = (*kernel.Mask)(unsafe.Pointer((*[maskBytes]byte)(t.packed))), t.packed[maskBytes:]
	}
	return t
}

// A pieceWriter encodes a piece, row by row.
type pieceWriter struct {
	footer
	data  []byte
	zones []Zone
	added int64
	// The tile in hand has so many rows.
	rows     int
	ordinals kernel.Numbers[int64]
	absent   kernel.Mask
}

// add appends rows with some ordinals, but for those that null, if it is not nil, says are NULL.
func (w *pieceWriter) add(ordinals []int64, null func(row int) bool) {
	w.added += int64(len(ordinals))
	for done := 0; done < len(ordinals); {
		n := copy(w.ordinals[w.rows:], ordinals[done:])
		for i := 0; null != nil && i < n; i++ {
			if null(done + i) {
				w.absent[(w.rows+i)/64] |= 1 << ((w.rows + i) % 64)
			}
		}
		done += n
		w.rows += n
		if w.rows == kernel.Rows {
			w.flush()
		}
	}
}

func (w *pieceWriter) flush() {
	var z Zone
	w.data, z = appendTile(w.data, &w.ordinals, &w.absent, w.rows)
	w.zones = append(w.zones, z)
	w.Range = w.union(z.Range)
	w.tiles++
	w.nulls += int64(w.absent.Count())
	w.rows, w.absent = 0, kernel.Mask{}
}

// finish gives the file's bytes. The zones are also the slack that the last tile needs.
func (w *pieceWriter) finish(dictionary link) []byte {
	if w.rows > 0 {
		w.flush()
	}
	w.dictionary = dictionary
	return append(append(w.data, bytesOf(w.zones)...), bytesOf([]footer{w.footer})...)
}
