package cached

import (
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/column"
)

// A domain gives each code a different value. Code 0 is NULL.
type domain interface {
	// size counts the codes.
	size() int
	// ordinal gives that of a code other than 0, if its value has one.
	ordinal(code uint32) (int64, bool)
	// write gives each row of an output the value of its code.
	write(out *duck.Output, codes []uint32)
}

// A progression is the values whose ordinals are evenly spaced.
type progression struct {
	first int64
	step  uint64
	steps int
}

func (p progression) size() int { return p.steps + 2 }

func (p progression) ordinal(code uint32) (int64, bool) {
	return p.first + int64(uint64(code-1)*p.step), true
}

// code undoes ordinal. It is 0 for one that is not in the progression.
func (p progression) code(ordinal int64) uint32 {
	steps, rest := uint64(ordinal-p.first), uint64(0)
	if p.step > 1 {
		steps, rest = steps/p.step, steps%p.step
	}
	if ordinal < p.first || rest != 0 || steps > uint64(p.steps) {
		return 0
	}
	return uint32(steps) + 1
}

func (p progression) write(out *duck.Output, codes []uint32) {
	var ordinals [duck.FeedRows]int64
	for i, code := range codes {
		ordinals[i], _ = p.ordinal(max(code, 1))
	}
	out.SetOrdinals(ordinals[:len(codes)])
	writeNulls(out, codes)
}

func writeNulls(out *duck.Output, codes []uint32) {
	for i, code := range codes {
		if code == 0 {
			out.SetNull(i)
		}
	}
}

// listed is the values of a dictionary.
type listed struct {
	*column.Dictionary
	storage duck.Storage
}

func (l listed) size() int { return l.Len() + 1 }

func (l listed) ordinal(code uint32) (int64, bool) { return l.storage.Ordinal(l.Entry(int(code - 1))) }

func (l listed) write(out *duck.Output, codes []uint32) {
	l.Visit(codes, out.SetBytes)
	writeNulls(out, codes)
}

// detached gives a domain that needs no mapped file, and changes some codes to be its own.
func detached(d domain, codes []uint32) domain {
	l, ok := d.(listed)
	if !ok || !l.Mapped() {
		return d
	}
	copied, renumbered := &column.Dictionary{}, make([]uint32, l.size())
	l.Visit(codes, func(i int, entry []byte) {
		if renumbered[codes[i]] == 0 {
			copied.Append(entry)
			renumbered[codes[i]] = uint32(copied.Len())
		}
		codes[i] = renumbered[codes[i]]
	})
	return listed{copied, l.storage}
}
