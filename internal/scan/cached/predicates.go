package cached

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// A verdict says which rows of a tile pass.
type verdict uint8

const (
	none verdict = iota
	some         // or perhaps none, or all
	all
)

// A predicate is true or not for each row.
type predicate interface {
	// judge goes by zones alone.
	judge(at column.Place) verdict
	// narrow clears the bits of the rows for which the predicate is not true.
	narrow(s *scratch, at column.Place, m *kernel.Mask)
}

// allOf has its cheapest predicates first.
type allOf []predicate

// and adds a predicate, or merges it into one that reads the same codes.
func (every allOf) and(p predicate) allOf {
	switch p := p.(type) {
	case nil:
		return every
	case allOf:
		for _, part := range p {
			every = every.and(part)
		}
		return every
	}
	every = slices.Clone(every)
	for i, other := range every {
		if merged := intersection(other, p); merged != nil {
			return slices.Delete(every, i, i+1).and(merged)
		}
	}
	every = append(every, p)
	slices.SortStableFunc(every, func(a, b predicate) int { return cmp.Compare(cost(a), cost(b)) })
	return every
}

// intersection is nil unless one predicate can do the work of both.
func intersection(a, b predicate) predicate {
	if x, ok := a.(*between); ok {
		if y, ok := b.(*between); ok && x.column == y.column {
			return &between{x.column, max(x.lo, y.lo), min(x.hi, y.hi)}
		}
	}
	return mergeSets(a, b, func(x, y uint64) uint64 { return x & y })
}

func mergeSets(a, b predicate, merge func(x, y uint64) uint64) predicate {
	x, _ := a.(*among)
	y, _ := b.(*among)
	if x == nil || y == nil || !sameRoot(x.root, y.root) {
		return nil
	}
	set := slices.Clone(x.set)
	for i := range set {
		set[i] = merge(set[i], y.set[i])
	}
	return newAmong(x.root, set)
}

// cost grows with the size of the set that a predicate must consult.
func cost(p predicate) int {
	if a, ok := p.(*among); ok && a.shape == scattered {
		return len(a.set)
	}
	return 0
}

func (every allOf) judge(at column.Place) verdict {
	v := all
	for i := 0; i < len(every) && v != none; i++ {
		v = min(v, every[i].judge(at))
	}
	return v
}

func (every allOf) narrow(s *scratch, at column.Place, m *kernel.Mask) {
	for i := 0; i < len(every) && *m != (kernel.Mask{}); i++ {
		every[i].narrow(s, at, m)
	}
}

type anyOf []predicate

// or adds a predicate, or merges it into one that reads the same codes.
func (choices anyOf) or(p predicate) anyOf {
	for i, other := range choices {
		if merged := mergeSets(other, p, func(x, y uint64) uint64 { return x | y }); merged != nil {
			choices[i] = merged
			return choices
		}
	}
	return append(choices, p)
}

func (choices anyOf) judge(at column.Place) verdict {
	v := none
	for i := 0; i < len(choices) && v != all; i++ {
		v = max(v, choices[i].judge(at))
	}
	return v
}

func (choices anyOf) narrow(s *scratch, at column.Place, m *kernel.Mask) {
	undecided := s.masks.take()
	*undecided = *m
	for _, p := range choices {
		except{p}.narrow(s, at, undecided)
	}
	m.Drop(undecided)
	s.masks.give(undecided)
}

// except is true where its predicate is not.
type except struct{ predicate }

func (e except) judge(at column.Place) verdict { return all - e.predicate.judge(at) }

func (e except) narrow(s *scratch, at column.Place, m *kernel.Mask) {
	passed := s.masks.take()
	*passed = *m
	e.predicate.narrow(s, at, passed)
	m.Drop(passed)
	s.masks.give(passed)
}

// between is true for the rows of a column whose ordinals are from lo to hi, and so for none that is NULL.
type between struct {
	column *column.Column
	lo, hi int64
}

// judgeValues is the verdict on the rows that are not NULL.
func (p *between) judgeValues(t column.Tile) verdict {
	lo, hi := max(p.lo, t.Least), min(p.hi, t.Greatest)
	switch {
	case lo > hi:
		return none
	case lo == t.Least && hi == t.Greatest:
		return all
	case uint64(hi-lo) < 64 && bits.RotateLeft64(t.Seen, -int(lo&63))<<(63-(hi-lo)) == 0:
		return none
	default:
		return some
	}
}

func (p *between) judge(at column.Place) verdict {
	t := p.column.Tile(at)
	if t.Nulls != nil {
		return min(some, p.judgeValues(t))
	}
	return p.judgeValues(t)
}

func (p *between) narrow(s *scratch, at column.Place, m *kernel.Mask) {
	t := p.column.Tile(at)
	if t.Nulls != nil {
		m.Drop(t.Nulls)
	}
	switch p.judgeValues(t) {
	case all:
		return
	case none:
		*m = kernel.Mask{}
		return
	}
	lo, hi := uint64(0), t.Steps(min(p.hi, t.Greatest))
	if p.lo > t.Least {
		lo = t.Steps(p.lo-1) + 1
	}
	codes := s.codes.take()
	defer s.codes.give(codes)
	switch {
	case lo > hi:
		*m = kernel.Mask{}
	case t.Wide():
		t.Within(m, lo, hi)
	case m.Count() <= sparseRows/2:
		list := s.lists.take()
		rows := m.List(list)
		t.Unpack(codes, rows, 0)
		for i, row := range rows {
			m.KeepIf(row, uint64(codes[i])-lo <= hi-lo)
		}
		s.lists.give(list)
	default:
		t.Unpack(codes, nil, 0)
		kernel.Within(m, codes, uint32(lo), uint32(hi), false)
	}
}
