package cached

import (
	"math/bits"

	"github.com/ballpark-sql/ballpark/internal/scan/column"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
)

// among is true for the rows whose code is in a set.
type among struct {
	root root
	set  kernel.Set
	// passing and failing describe the codes, other than 0, that are in the set and that are not.
	passing, failing extent
	shape            shape
}

// An extent describes some codes as a span does, and counts them.
type extent struct {
	lo, hi uint32
	seen   uint64
	count  int
}

// A shape says which test tells the codes of a set from the others.
type shape uint8

const (
	scattered shape = iota
	oneRun          // the passing codes are consecutive
	oneGap          // the failing codes are
)

// newAmong gives an empty allOf if every row passes.
func newAmong(r root, set kernel.Set) predicate {
	p := &among{root: r, set: set}
	size := r.size()
	for i, word := range set {
		codes := uint64(1)<<max(0, size-64*i) - 1
		if i == 0 {
			codes &^= 1
		}
		p.passing.add(i, word&codes)
		p.failing.add(i, ^word&codes)
	}
	switch {
	case p.failing.count == 0 && (set.Has(0) || !r.nullable()):
		return allOf{}
	case p.passing.consecutive():
		p.shape = oneRun
	case p.failing.consecutive():
		p.shape = oneGap
	}
	return p
}

// add takes in the codes of the i-th word of a set.
func (e *extent) add(i int, word uint64) {
	if word == 0 {
		return
	}
	if e.count == 0 {
		e.lo = uint32(64*i + bits.TrailingZeros64(word))
	}
	e.hi = uint32(64*i + bits.Len64(word) - 1)
	e.seen |= word
	e.count += bits.OnesCount64(word)
}

func (e extent) consecutive() bool { return e.count == int(e.hi-e.lo)+1 }

func (e extent) misses(s span) bool { return e.hi < s.lo || e.lo > s.hi || e.seen&s.seen == 0 }

// judgeValues is the verdict on the rows that are not NULL.
func (p *among) judgeValues(s span) verdict {
	switch {
	case s.lo > s.hi || p.passing.misses(s):
		return none
	case p.failing.misses(s):
		return all
	case s.hi-s.lo >= 64:
		return some
	}
	present := bits.RotateLeft64(s.seen, -int(s.lo%64)) & (2<<(s.hi-s.lo) - 1)
	switch p.set.Window(s.lo) & present {
	case 0:
		return none
	case present:
		return all
	default:
		return some
	}
}

func (p *among) judge(at column.Place) verdict {
	s := p.root.span(at)
	v := p.judgeValues(s)
	if s.nulls != nil && (v == all) != p.set.Has(0) {
		return some
	}
	return v
}

func (p *among) narrow(s *scratch, at column.Place, m *kernel.Mask) {
	zone := p.root.span(at)
	var passingNulls kernel.Mask
	if zone.nulls != nil {
		if p.set.Has(0) {
			passingNulls = *m
			passingNulls.Keep(zone.nulls)
		}
		m.Drop(zone.nulls)
	}
	switch p.judgeValues(zone) {
	case none:
		*m = kernel.Mask{}
	case some:
		p.test(s, at, m)
	}
	if zone.nulls != nil {
		m.Add(&passingNulls)
	}
}

func (p *among) test(s *scratch, at column.Place, m *kernel.Mask) {
	codes := s.codes.take()
	defer s.codes.give(codes)
	if m.Count() <= sparseRows {
		list := s.lists.take()
		defer s.lists.give(list)
		rows := m.List(list)
		p.root.read(s, at, rows, codes)
		for i, row := range rows {
			m.KeepIf(row, p.set.Has(codes[i]))
		}
		return
	}
	p.root.read(s, at, nil, codes)
	switch p.shape {
	case oneRun:
		kernel.Within(m, codes, p.passing.lo, p.passing.hi, false)
	case oneGap:
		kernel.Within(m, codes, p.failing.lo, p.failing.hi, true)
	default:
		kernel.Among(m, codes, p.set)
	}
}
