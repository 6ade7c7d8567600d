package cached

import (
	"math"
	"math/bits"

	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// A root gives each row a code. Only rows in the nulls of a tile's span have code 0.
type root interface {
	// size counts the codes.
	size() int
	// nullable is false only if no row has code 0.
	nullable() bool
	span(at column.Place) span
	// read gives the codes of some rows of a tile, or of all if rows is nil.
	read(s *scratch, at column.Place, rows []uint16, codes *kernel.Codes)
}

// A span bounds the codes of a tile's rows that are not NULL. If there are none, lo is above hi.
type span struct {
	lo, hi uint32
	// seen has the bit of each of those codes, modulo 64, and perhaps others.
	seen  uint64
	nulls *kernel.Mask // nil for none
}

// zeros is never written.
var zeros kernel.Codes

func countOf(rows []uint16) int {
	if rows == nil {
		return kernel.Rows
	}
	return len(rows)
}

// blank gives code 0 to the rows that are NULL.
func blank(codes *kernel.Codes, rows []uint16, nulls *kernel.Mask) {
	if nulls == nil {
		return
	}
	if rows == nil {
		kernel.Blank(codes, nulls)
	}
	for i, row := range rows {
		if nulls.Has(row) {
			codes[i] = 0
		}
	}
}

// A columnRoot numbers the ordinals of a column, which must all be in a progression.
type columnRoot struct {
	column *column.Column
	progression
}

func (r *columnRoot) nullable() bool { return r.column.HasNulls }

func (r *columnRoot) span(at column.Place) span {
	t := r.column.Tile(at)
	s := span{r.code(t.Least), r.code(t.Greatest), math.MaxUint64, t.Nulls}
	if t.Empty() {
		s.lo, s.hi = 1, 0
	} else if r.step == 1 {
		s.seen = bits.RotateLeft64(t.Seen, int((1-r.first)&63))
	}
	return s
}

func (r *columnRoot) read(_ *scratch, at column.Place, rows []uint16, codes *kernel.Codes) {
	t := r.column.Tile(at)
	if least := r.code(t.Least); t.Step <= r.step {
		t.Unpack(codes, rows, least)
	} else {
		t.Unpack(codes, rows, 0)
		kernel.Combine(codes, codes, &zeros, countOf(rows), uint32(t.Step/r.step), least, math.MaxUint32)
	}
	blank(codes, rows, t.Nulls)
}

// A periodRoot numbers the periods, such as hours, in which the times of a column lie. Its progression has their starts.
type periodRoot struct {
	column *column.Column
	progression
}

func (r *periodRoot) nullable() bool { return r.column.HasNulls }

func (r *periodRoot) span(at column.Place) span {
	t := r.column.Tile(at)
	if t.Empty() {
		return span{lo: 1, nulls: t.Nulls}
	}
	period := func(ordinal int64) uint32 { return uint32(uint64(ordinal-r.first)/r.step) + 1 }
	return span{period(t.Least), period(t.Greatest), math.MaxUint64, t.Nulls}
}

func (r *periodRoot) read(s *scratch, at column.Place, rows []uint16, codes *kernel.Codes) {
	t, n := r.column.Tile(at), countOf(rows)
	defer blank(codes, rows, t.Nulls)
	// If a period is a whole number of the tile's steps, and few of them, the division can be done in 32 bits.
	if t.Step > 0 && r.step%t.Step == 0 && r.step/t.Step < 1<<24 && t.Width < 32 {
		start := uint64(t.Least - r.first)
		t.Unpack(codes, rows, uint32(start%r.step/t.Step))
		kernel.Quotient(codes, n, uint32(r.step/t.Step), uint32(start/r.step)+1)
		return
	}
	times := s.integers.take()
	defer s.integers.give(times)
	t.Ordinals(times, rows, codes)
	if r.column.Greatest-r.first <= kernel.MaxTicks {
		kernel.Periods(codes, times, n, r.first, r.step)
		return
	}
	first, length, inverse := r.first, r.step, math.MaxUint64/r.step
	for i, time := range times[:n] {
		ticks := uint64(time - first)
		period, _ := bits.Mul64(ticks, inverse) // too small by one at most
		if ticks-period*length >= length {
			period++
		}
		codes[i] = uint32(period) + 1
	}
}

// A productRoot numbers the combinations of the codes of some views, from 1. The last view's vary fastest.
// With no views it gives every row code 1.
type productRoot struct{ factors []*view }

func (r *productRoot) size() int {
	size := 1
	for _, v := range r.factors {
		size *= v.domain.size()
	}
	return size + 1
}

func (*productRoot) nullable() bool { return false }

func (r *productRoot) span(column.Place) span {
	return span{lo: 1, hi: uint32(r.size() - 1), seen: math.MaxUint64}
}

func (r *productRoot) read(s *scratch, at column.Place, rows []uint16, codes *kernel.Codes) {
	factor, n := s.codes.take(), countOf(rows)
	defer s.codes.give(factor)
	clear(codes[:n])
	for _, v := range r.factors {
		v.root.read(s, at, rows, factor)
		v.translate(factor, n)
		kernel.Combine(codes, codes, factor, n, uint32(v.domain.size()), 0, math.MaxUint32)
	}
	kernel.Combine(codes, codes, &zeros, n, 1, 1, math.MaxUint32)
}

// A truthRoot is a condition, known by a predicate for where it is true and one for where it is false.
type truthRoot struct{ holds, fails predicate }

// The codes of a truthRoot.
const (
	unknownCode = 1 + iota
	falseCode
	trueCode
)

func (*truthRoot) size() int      { return trueCode + 1 }
func (*truthRoot) nullable() bool { return false }

func (r *truthRoot) span(at column.Place) span {
	switch {
	case r.holds.judge(at) == all:
		return span{lo: trueCode, hi: trueCode, seen: math.MaxUint64}
	case r.fails.judge(at) == all:
		return span{lo: falseCode, hi: falseCode, seen: math.MaxUint64}
	default:
		return span{lo: unknownCode, hi: trueCode, seen: math.MaxUint64}
	}
}

func (r *truthRoot) read(s *scratch, at column.Place, rows []uint16, codes *kernel.Codes) {
	holds, fails := s.masks.take(), s.masks.take()
	defer s.masks.give(holds)
	defer s.masks.give(fails)
	holds.First(kernel.Rows)
	r.holds.narrow(s, at, holds)
	fails.First(kernel.Rows)
	r.fails.narrow(s, at, fails)
	for i := range countOf(rows) {
		row := uint(i)
		if rows != nil {
			row = uint(rows[i])
		}
		codes[i] = uint32(unknownCode + fails[row/64]>>(row%64)&1 + 2*(holds[row/64]>>(row%64)&1))
	}
}
