package cached

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
)

// totals has what was accumulated from the whole table.
type totals struct {
	accumulators []accumulator
	// cells has the slot of each.
	cells []uint32
}

func total[T any](t *totals, of *tally) []T { return slotsIn[T](t.accumulators[of.number]) }

// cellCount counts the cells of a lane that has one slot for each.
func (l *lane) cellCount() (n int) {
	switch g := l.grouping; {
	case len(g.keys) == 0:
		return 1
	case !g.dense:
		return len(l.directory.numbers)
	case g.marks != nil:
		for _, word := range slotsIn[uint64](l.accumulators[g.marks.number]) {
			n += bits.OnesCount64(word)
		}
	default:
		for _, count := range slotsIn[uint32](l.accumulators[l.subsets[0].count.number]) {
			n += int(min(count, 1))
		}
	}
	return n
}

// cells lists the slots of its n cells. Unless they are very many, their order does not depend on the threads.
func (l *lane) cells(n int) []uint32 {
	slots := make([]uint32, 0, n+1)
	switch g := l.grouping; {
	case len(g.keys) == 0:
		return append(slots, 0)
	case !g.dense:
		for slot := range uint32(n) {
			slots = append(slots, slot)
		}
		if numbers := l.directory.numbers; n <= smallDomain {
			slices.SortFunc(slots, func(a, b uint32) int { return cmp.Compare(numbers[a], numbers[b]) })
		}
	case g.marks != nil:
		for i, word := range slotsIn[uint64](l.accumulators[g.marks.number]) {
			for ; word != 0; word &= word - 1 {
				slots = append(slots, uint32(64*i+bits.TrailingZeros64(word)))
			}
		}
	default:
		for slot, count := range slotsIn[uint32](l.accumulators[l.subsets[0].count.number]) {
			slots = append(slots, uint32(slot))[:len(slots)+int(min(count, 1))] // with no branch to mispredict
		}
	}
	return slots
}

// keyCodes gives the code of the i-th key in the cell of each slot.
func (l *lane) keyCodes(i int, slots []uint32) []uint32 {
	g := l.grouping
	codes, stride, size := make([]uint32, len(slots)), g.strides[i], uint64(g.keys[i].domain.size())
	for at, slot := range slots {
		number := uint64(slot)
		if !g.dense {
			number = l.directory.numbers[slot]
		}
		if stride > 1 {
			number /= stride
		}
		if number >= size {
			number %= size
		}
		codes[at] = uint32(number)
	}
	return codes
}

// coded is a column with the values of some codes, which it takes over.
func coded(own duck.Column, d domain, codes []uint32) duck.FeedColumn {
	d = detached(d, codes)
	return duck.FeedColumn{Column: own, Fill: func(from int, out *duck.Output) { d.write(out, codes[from:][:out.Rows]) }}
}

// offer hands a lane's cells to DuckDB. They then need no mapped file.
func (c *compiler) offer(l *lane) (*Result, error) {
	n := l.cellCount()
	bytes := 4 * n * (1 + len(c.keys) + len(c.outputs))
	for _, key := range c.keys {
		if values, ok := key.domain.(listed); ok && values.Mapped() {
			bytes += 4*values.size() + values.Bytes()/values.Len()*min(n, values.Len())
		}
	}
	if err := c.charge(bytes); err != nil {
		return nil, err
	}
	t := &totals{l.accumulators, l.cells(n)}
	feed := &duck.Feed{Rows: n}
	var items []string
	for i, key := range c.keys {
		own := duck.Column{Name: cells.KeyName(i), Type: key.t}
		feed.Columns = append(feed.Columns, coded(own, key.domain, l.keyCodes(i, t.cells)))
		items = append(items, duck.Name(own.Name))
	}
	for _, out := range c.outputs {
		columns, item, err := out(t)
		if err != nil {
			return nil, err
		}
		feed.Columns, items = append(feed.Columns, columns...), append(items, item)
	}
	relation, withdraw, err := c.engine.Offer(c.ctx, feed)
	if err != nil {
		return nil, err
	}
	release := func() {
		withdraw()
		c.account.Close()
	}
	relation = "(SELECT " + strings.Join(items, ", ") + " FROM " + relation + ")"
	return &Result{Relation: relation, Cells: int64(n), Examined: l.examined, Passed: l.passed, Release: release}, nil
}
