package resident

import "math"

// A mask has a bit for each row of a tile.
type mask [tileWords]uint64

// A tile is located by its page and its first row there.
type tile struct{ page, start int }

// A predicate clears the bits of the rows for which it is not true.
type predicate interface {
	narrow(b tile, m *mask)
}

type allOf []predicate

func (all allOf) narrow(b tile, m *mask) {
	for _, p := range all {
		p.narrow(b, m)
	}
}

type anyOf []predicate

func (some anyOf) narrow(b tile, m *mask) {
	undecided := *m
	for _, p := range some {
		except{p}.narrow(b, &undecided)
	}
	for i := range m {
		m[i] &^= undecided[i]
	}
}

// except is true where its predicate is false or NULL.
type except struct{ predicate }

func (e except) narrow(b tile, m *mask) {
	before := *m
	e.predicate.narrow(b, m)
	for i := range m {
		m[i] = before[i] &^ m[i]
	}
}

// flagged is a condition that DuckDB has evaluated.
type flagged struct{ *input }

func (f flagged) narrow(b tile, m *mask) {
	for i, word := range f.vectors[b.page].bits[b.start/64:][:tileWords] {
		m[i] &= word
	}
}

// between is true for numbers from lo to hi, and for NaN, which DuckDB ranks
// above them all, if hi is infinite.
type between struct {
	*input
	lo, hi float64
}

func (p between) narrow(b tile, m *mask) {
	v := p.vectors[b.page]
	z, numbers := v.zones[b.start/tileRows], (*[tileRows]float64)(v.numbers[b.start:])
	switch nansPass := z.nans && math.IsInf(p.hi, 1); {
	case nansPass:
		for row, x := range numbers {
			m[row/64] &^= bit(x < p.lo || math.Float64bits(x) == nullBits) << (row % 64)
		}
	case z.greatest < p.lo || z.least > p.hi:
		*m = mask{}
	case z.nans || z.least < p.lo || z.greatest > p.hi || z.nulls && v.null == nil: // gathered rows have no bits for NULL
		within(m, numbers, p.lo, p.hi)
	case z.nulls:
		for i, word := range v.null[b.start/64:][:tileWords] {
			m[i] &^= word
		}
	}
}

func (l *lookup) narrow(b tile, m *mask) {
	choose(m, (*[tileRows]uint16)(l.codes.vectors[b.page].codes[b.start:]), l.passes)
}
