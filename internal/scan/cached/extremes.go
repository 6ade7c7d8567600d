package cached

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
)

func (c *compiler) extreme(own duck.Column, p cells.Partial) (output, error) {
	var flip uint64 // with all its bits flipped, the least is the greatest
	if p.Func == cells.Min {
		flip = math.MaxUint64
	}
	if t, err := c.typeOf(p.Args[0]); err != nil || t != p.Type {
		return nil, cmp.Or(err, unsupportedf("%s is not a %s", p, p.Type))
	}
	if m, err := c.arithmetic(p.Args[0]); err == nil {
		s, err := c.subsetOf(p, m.present)
		if err != nil {
			return nil, err
		}
		return c.ordinalExtreme(own, s, m.ordinals, flip), nil
	} else if !errors.Is(err, errIndirect) {
		return nil, err
	}
	v, s, err := c.argument(p)
	if err != nil {
		return nil, err
	}
	if _, spaced := v.domain.(progression); spaced {
		greatest := c.include(s, codeExtremeTally(v.root, v.table, uint32(flip)))
		return codeExtreme(own, v.domain, nil, greatest, uint32(flip)), nil
	}
	read, _, _, err := c.ordinalsOf(v)
	if errors.Is(err, errIndirect) {
		f, err := c.rank(v)
		if err != nil {
			return nil, err
		}
		greatest := c.include(s, codeExtremeTally(v.root, f.table, uint32(flip)))
		return codeExtreme(own, v.domain, f.sorted, greatest, uint32(flip)), nil
	} else if err != nil {
		return nil, err
	}
	return c.ordinalExtreme(own, s, read, flip), nil
}

func (c *compiler) ordinalExtreme(own duck.Column, s *subset, read func(*batch, *integers), flip uint64) output {
	flip ^= 1 << 63 // so that ordinals sort as unsigned numbers
	greatest := c.include(s, extremeTally(read, flip))
	return single(own, c.countOf(s), func(t *totals, slots []uint32, out *duck.Output) {
		from, ordinals := total[uint64](t, greatest), make([]int64, len(slots))
		for i, slot := range slots {
			ordinals[i] = int64(from[slot] ^ flip)
		}
		out.SetOrdinals(ordinals)
	})
}

// codeExtreme is the output of a codeExtremeTally. If that kept ranks, sorted has the code for each.
func codeExtreme(own duck.Column, d domain, sorted []uint32, greatest *tally, flip uint32) output {
	return func(t *totals) ([]duck.FeedColumn, string, error) {
		from, codes := total[uint32](t, greatest), make([]uint32, len(t.cells))
		for i, slot := range t.cells {
			if from[slot] != 0 {
				codes[i] = from[slot] ^ flip
			}
		}
		if sorted != nil {
			codes = compose(codes, sorted)
		}
		return []duck.FeedColumn{coded(own, d, codes)}, duck.Name(own.Name), nil
	}
}

// rank sorts the values of a view that have no ordinals: text, or large integers.
func (c *compiler) rank(v *view) (*finding, error) {
	return c.find(v.id+" ranked", 8*v.domain.size()+4*v.root.size(), func(f *finding) error {
		values, _ := v.domain.(listed)
		compare := bytes.Compare
		if values.storage.Width > 0 {
			compare = func(a, b []byte) int { return bytes.Compare(sortable(a, values.storage), sortable(b, values.storage)) }
		}
		f.sorted = make([]uint32, values.size())
		for code := range f.sorted {
			f.sorted[code] = uint32(code)
		}
		done, comparisons := false, 0
		slices.SortFunc(f.sorted[1:], func(a, b uint32) int {
			comparisons++
			done = done || comparisons%4096 == 0 && c.ctx.Err() != nil
			if done { // a sort of equals ends quickly
				return 0
			}
			return compare(values.Entry(int(a-1)), values.Entry(int(b-1)))
		})
		ranks := make([]uint32, len(f.sorted))
		for rank, code := range f.sorted {
			ranks[code] = uint32(rank)
		}
		f.table = compose(v.table, ranks)
		return c.ctx.Err()
	})
}

// sortable gives bytes that sort as a stored integer of one or two words does.
func sortable(stored []byte, s duck.Storage) (key []byte) {
	for at := len(stored) - 8; at >= 0; at -= 8 {
		key = binary.BigEndian.AppendUint64(key, binary.NativeEndian.Uint64(stored[at:]))
	}
	if !s.Unsigned {
		key[0] ^= 0x80
	}
	return key
}
