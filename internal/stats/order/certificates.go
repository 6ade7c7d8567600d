package order

import "math/bits"

// A verdict is what is certified about showing one group before another.
type verdict uint8

const (
	unproven verdict = iota
	weak             // the first is equal, or loses by no more than the resolution
	strict           // the first is better
)

// certificates holds a verdict for each ordered pair: in a map for listed pairs,
// and for all pairs in bit rows, which only groups that lead a pair have.
type certificates struct {
	sparse map[[2]int]verdict
	rows   []row
}

type row struct{ settled, strict bitset }

type bitset []uint64

func newBitset(size int) bitset { return make(bitset, (size+63)/64) }

func (s bitset) has(i int) bool { return s[i>>6]>>(i&63)&1 != 0 }

func (s bitset) put(i int, on bool) {
	s[i>>6] &^= 1 << (i & 63)
	if on {
		s[i>>6] |= 1 << (i & 63)
	}
}

func (s bitset) include(other bitset) {
	for i, word := range other {
		s[i] |= word
	}
}

func (c *certificates) get(a, b int) verdict {
	if c.sparse != nil {
		return c.sparse[[2]int{a, b}]
	}
	switch r := &c.rows[a]; {
	case r.settled == nil || !r.settled.has(b):
		return unproven
	case r.strict.has(b):
		return strict
	}
	return weak
}

func (c *certificates) put(a, b int, v verdict) {
	if c.sparse != nil {
		c.sparse[[2]int{a, b}] = v
		return
	}
	r := &c.rows[a]
	if r.settled == nil {
		*r = row{newBitset(len(c.rows)), newBitset(len(c.rows))}
	}
	r.settled.put(b, v != unproven)
	r.strict.put(b, v == strict)
}

// close adds the strict certificates that follow from others. The ranking must
// agree with them all.
func (c *certificates) close(ranking []int) {
	if c.sparse != nil {
		return
	}
	var leading []int
	for _, g := range ranking {
		if c.rows[g].strict != nil {
			leading = append(leading, g)
		}
	}
	implied := newBitset(len(c.rows))
	for i := len(leading) - 1; i >= 0; i-- {
		r := c.rows[leading[i]]
		clear(implied)
		for _, b := range leading[i+1:] {
			if r.strict.has(b) && !implied.has(b) {
				implied.include(c.rows[b].strict)
			}
		}
		r.strict.include(implied)
		r.settled.include(implied)
	}
}

// behind calls visit with each group not excluded that a is certified to precede.
func (t *Tracker) behind(a int, visit func(b int, v verdict)) {
	if !t.spec.AllPairs {
		for _, b := range t.neighbours[a] {
			if v := t.proven.get(a, b); v != unproven && t.place[b] >= 0 {
				visit(b, v)
			}
		}
		return
	}
	r := t.proven.rows[a]
	for i, word := range r.settled {
		for ; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word)
			if b := i<<6 | bit; t.place[b] >= 0 {
				visit(b, weak+verdict(r.strict[i]>>bit&1))
			}
		}
	}
}
