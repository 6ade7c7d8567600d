package resident

import (
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// This file is NEEDLETAIL. A sample's rows lie in random order, step by step, so
// the next rows of a bitmap are the next random rows that match it. Where few
// rows can match, the scan intersects and unites compressed bitmaps, gathers just
// those rows into a tile, and runs the usual kernels on that.

// selective is the share of a page's rows below which an index beats a scan.
const selective = 1.0 / 16

// An indexed predicate can list the rows for which it may be true.
type indexed interface {
	// share guesses what part of a page's rows candidates would list. It is 1 if it cannot.
	share(page int) float64
	// candidates must not be changed by its caller.
	candidates(c *cursor, page int) *roaring.Bitmap
}

func shareOf(p predicate, page int) float64 {
	if index, ok := p.(indexed); ok {
		return index.share(page)
	}
	return 1
}

func (all allOf) share(page int) float64 {
	share := 1.0
	for _, p := range all {
		if own := shareOf(p, page); own <= 0.5 {
			share *= own
		}
	}
	return share
}

// candidates leaves out the conditions that would narrow it little.
func (all allOf) candidates(c *cursor, page int) (rows *roaring.Bitmap) {
	for _, p := range all {
		if shareOf(p, page) > 0.5 {
			continue
		}
		if own := p.(indexed).candidates(c, page); rows == nil {
			rows = own
		} else {
			rows = roaring.And(rows, own)
		}
	}
	return rows
}

func (some anyOf) share(page int) (share float64) {
	for _, p := range some {
		share += shareOf(p, page)
	}
	return min(share, 1)
}

func (some anyOf) candidates(c *cursor, page int) *roaring.Bitmap {
	parts := make([]*roaring.Bitmap, len(some))
	for i, p := range some {
		parts[i] = p.(indexed).candidates(c, page)
	}
	return roaring.FastOr(parts...)
}

func (f flagged) share(page int) float64 { return f.vectors[page].shareOf(0) }

func (f flagged) candidates(c *cursor, page int) *roaring.Bitmap { return c.indexOf(f.input, page)[0] }

func (l *lookup) share(page int) (share float64) {
	for _, code := range l.passing {
		share += l.codes.vectors[page].shareOf(code)
	}
	return share
}

func (l *lookup) candidates(c *cursor, page int) *roaring.Bitmap {
	var parts []*roaring.Bitmap
	index := c.indexOf(l.codes, page)
	for _, code := range l.passing {
		if code < len(index) {
			parts = append(parts, index[code])
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return roaring.FastOr(parts...)
}

func (v *vector) shareOf(code int) float64 {
	if code >= len(v.counts) {
		return 0
	}
	return float64(v.counts[code]) / float64(v.rows)
}

// indexOf gives a vector's bitmaps, one for each code, and builds them on first use.
func (c *cursor) indexOf(in *input, page int) []*roaring.Bitmap {
	v := in.vectors[page]
	v.indexing.Do(func() {
		if v.bits != nil {
			v.index = []*roaring.Bitmap{roaring.FromDense(v.bits, false)}
		} else {
			v.index = invert(v.codes[:v.rows], v.counts)
		}
		var bytes uint64
		for _, rows := range v.index {
			bytes += 2 * rows.GetSizeInBytes()
		}
		c.cache.grow(in.column, int64(bytes))
	})
	return v.index
}

func invert(codes []uint16, counts []int32) []*roaring.Bitmap {
	next, sorted := make([]int32, len(counts)), make([]uint32, len(codes))
	for code := 1; code < len(counts); code++ {
		next[code] = next[code-1] + counts[code-1]
	}
	for row, code := range codes {
		sorted[next[code]] = uint32(row)
		next[code]++
	}
	index := make([]*roaring.Bitmap, len(counts))
	for code, end := range next {
		index[code] = roaring.BitmapOf(sorted[end-counts[code] : end]...)
	}
	return index
}

// decides reports whether a predicate's candidates are exactly the rows that pass it.
func decides(p predicate, page int) bool {
	switch p := p.(type) {
	case allOf:
		return !slices.ContainsFunc(p, func(part predicate) bool { return shareOf(part, page) > 0.5 || !decides(part, page) })
	case anyOf:
		return !slices.ContainsFunc(p, func(part predicate) bool { return !decides(part, page) })
	default:
		return shareOf(p, page) < 1
	}
}

// seek tallies the candidates in a stretch. Each worker has a page of its own,
// past the source's, of one tile.
func (t *tally) seek(c *cursor, filter allOf, s stretch, scratch int) {
	next, inputs := filter.candidates(c, s.page).ManyIterator(), t.inputs
	if decides(filter, s.page) {
		filter, inputs = nil, t.inputs[:t.accumulated]
	}
	for n := next.NextMany(t.batch[:]); n > 0 && t.batch[0] < uint32(s.to); n = next.NextMany(t.batch[:]) {
		from, _ := slices.BinarySearch(t.batch[:n], uint32(s.from))
		to, _ := slices.BinarySearch(t.batch[:n], uint32(s.to))
		for _, in := range inputs {
			if in.vectors[scratch] == nil {
				in.vectors[scratch] = newVector(in.column.kind, tileRows)
			}
			in.vectors[scratch].gather(in.vectors[s.page], t.batch[from:to])
		}
		t.add(filter, stretch{page: scratch, to: to - from})
	}
}

func (v *vector) gather(from *vector, rows []uint32) {
	switch {
	case v.numbers != nil:
		gather(v.numbers, from.numbers, rows)
		v.zones = append(v.zones[:0], zone{math.Inf(-1), math.Inf(1), from.null != nil, from.nans})
	case v.codes != nil:
		gather(v.codes, from.codes, rows)
	default:
		clear(v.bits)
		for i, row := range rows {
			v.bits[i>>6] |= from.bits[row>>6] >> (row & 63) & 1 << (i & 63)
		}
	}
}

func gather[T any](into, from []T, rows []uint32) {
	for i, row := range rows {
		into[i] = from[row]
	}
}
