package cached

import (
	"errors"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

// A subset is the rows that pass the plan's filter and one more, with the tallies over them.
type subset struct {
	id      string
	filter  allOf
	tallies []*tally
	// count is nil until something needs it.
	count *tally
}

// An output gives a partial's columns of a feed, from the totals. It also gives the select item that makes the partial of them.
type output func(t *totals) (columns []duck.FeedColumn, item string, err error)

// include adds a tally to a subset.
func (p *plan) include(s *subset, t *tally) *tally {
	t.number = len(p.tallies)
	p.tallies, s.tallies = append(p.tallies, t), append(s.tallies, t)
	return t
}

func (p *plan) countOf(s *subset) *tally {
	if s.count == nil {
		s.count = p.include(s, countTally())
	}
	return s.count
}

// subsetOf gives the rows that pass a partial's filter, and in which its arguments are present.
func (c *compiler) subsetOf(p cells.Partial, present predicate) (*subset, error) {
	filter, err := c.conjunction(p.Filter)
	if err != nil {
		return nil, err
	}
	id := syntax.Join(p.Filter, " AND ")
	if more := (allOf{}).and(present); len(more) > 0 {
		filter, id = filter.and(more), id+" with "+syntax.Join(p.Args, ", ")
	}
	if len(filter) == 0 {
		return c.subsets[0], nil
	}
	at := slices.IndexFunc(c.subsets, func(s *subset) bool { return s.id == id })
	if at < 0 {
		at = len(c.subsets)
		c.subsets = append(c.subsets, &subset{id: id, filter: filter})
	}
	return c.subsets[at], nil
}

// partial adds the tallies and the output for one.
func (c *compiler) partial(name string, p cells.Partial) (err error) {
	p.Args = slices.Clone(p.Args)
	for i, arg := range p.Args {
		if value, conditions := arg.Guarded(); p.Func != cells.Distinct && c.betterFiltered(arg, value, p.Func) {
			p.Args[i], p.Filter = value, slices.Concat(p.Filter, conditions)
		}
	}
	var out output
	switch own := (duck.Column{Name: name, Type: p.Type}); {
	case p.Func == cells.Count && p.Type == duck.BigInt:
		out, err = c.count(own, p)
	case p.Func == cells.Distinct:
		out, err = c.distinct(own, p)
	case p.Func == cells.Sum && p.Type == duck.Double:
		out, err = c.floatSum(own, p)
	case p.Func == cells.Sum && p.Type.Storage() == duck.Storage{Width: 16}:
		out, err = c.exactSum(own, p)
	case p.Func == cells.Min || p.Func == cells.Max:
		out, err = c.extreme(own, p)
	case p.Func == cells.Spread || p.Func == cells.CoSpread:
		out, err = c.spread(name, p)
	default:
		err = unsupportedf("it has no %s of type %s", p.Func, p.Type)
	}
	c.outputs = append(c.outputs, out)
	return err
}

// betterFiltered reports whether to take CASE WHEN … THEN value END for the value under a filter. It is not
// where the CASE gives a constant its type, or may keep a function of one column from failing.
func (c *compiler) betterFiltered(guarded, value *syntax.Expr, f cells.Func) bool {
	if value.Constant() {
		return f == cells.Count
	}
	return value.Op == syntax.Column || len(c.origins(guarded)) > 1
}

// A writer gives each row of an output the value for a slot.
type writer func(t *totals, slots []uint32, out *duck.Output)

func (t *totals) column(own duck.Column, write writer) duck.FeedColumn {
	return duck.FeedColumn{Column: own, Fill: func(from int, out *duck.Output) { write(t, t.cells[from:][:out.Rows], out) }}
}

// single is the output of one column, which is NULL in the cells where a count, if there is one, is zero.
func single(own duck.Column, count *tally, write writer) output {
	withNulls := func(t *totals, slots []uint32, out *duck.Output) {
		write(t, slots, out)
		if count == nil {
			return
		}
		counts := total[uint32](t, count)
		for i, slot := range slots {
			if counts[slot] == 0 {
				out.SetNull(i)
			}
		}
	}
	return func(t *totals) ([]duck.FeedColumn, string, error) {
		return []duck.FeedColumn{t.column(own, withNulls)}, duck.Name(own.Name), nil
	}
}

// copied writes each slot of a tally as a function has it.
func copied[Slot, Value any](of *tally, value func(Slot) Value) writer {
	return func(t *totals, slots []uint32, out *duck.Output) {
		from, to := total[Slot](t, of), duck.Cells[Value](out)
		for i, slot := range slots {
			to[i] = value(from[slot])
		}
	}
}

func same[T any](x T) T { return x }

func (c *compiler) count(own duck.Column, p cells.Partial) (_ output, err error) {
	var present predicate
	if len(p.Args) > 0 {
		present, err = c.condition(p.Args[0].Present())
		if err != nil {
			return nil, err
		}
	}
	s, err := c.subsetOf(p, present)
	if err != nil {
		return nil, err
	}
	return single(own, nil, copied(c.countOf(s), func(n uint32) int64 { return int64(n) })), nil
}

func (c *compiler) floatSum(own duck.Column, p cells.Partial) (output, error) {
	m, err := c.double(p.Args[0])
	if err != nil {
		return nil, err
	}
	s, err := c.subsetOf(p, m.present)
	if err != nil {
		return nil, err
	}
	return single(own, c.countOf(s), copied(c.include(s, floatSumTally(m.read)), same[float64])), nil
}

func (c *compiler) exactSum(own duck.Column, p cells.Partial) (output, error) {
	m, err := c.arithmetic(p.Args[0])
	if errors.Is(err, errIndirect) {
		return c.viewSum(own, p)
	} else if err != nil {
		return nil, err
	}
	s, err := c.subsetOf(p, m.present)
	if err != nil {
		return nil, err
	}
	if _, scale, _ := p.Type.Digits(); !m.exact || m.scale != scale {
		return nil, unsupportedf("%s is not a %s", p, p.Type)
	}
	return c.integerSum(own, s, m.ordinals, max(-m.least, m.greatest)), nil
}

func (c *compiler) viewSum(own duck.Column, p cells.Partial) (output, error) {
	v, s, err := c.argument(p)
	if err != nil {
		return nil, err
	}
	_, scale, exact := v.t.Digits()
	if _, want, _ := p.Type.Digits(); !exact && v.t != duck.Boolean || scale != want {
		return nil, unsupportedf("%s is not a %s", p, p.Type)
	}
	if spaced, ok := v.domain.(progression); ok && v.table == nil {
		count, sum := c.countOf(s), c.include(s, codeSumTally(v.root))
		return single(own, count, func(t *totals, slots []uint32, out *duck.Output) {
			counts, sums, to := total[uint32](t, count), total[int64](t, sum), duck.Cells[hugeInt](out)
			for i, slot := range slots {
				n := counts[slot]
				to[i] = huge(spaced.first).times(uint64(n)).plus(huge(sums[slot] - int64(n)).times(spaced.step))
			}
		}), nil
	}
	read, least, greatest, err := c.ordinalsOf(v)
	if err != nil {
		return nil, err
	}
	return c.integerSum(own, s, read, max(-float64(least), float64(greatest))), nil
}

// integerSum adds up integers of at most some magnitude.
func (c *compiler) integerSum(own duck.Column, s *subset, read func(*batch, *integers), magnitude float64) output {
	if magnitude*float64(c.pass.Table.Files.Rows()) < 1<<62 {
		return single(own, c.countOf(s), copied(c.include(s, integerSumTally(read)), huge))
	}
	return single(own, c.countOf(s), copied(c.include(s, hugeSumTally(read)), same[hugeInt]))
}

// argument gives a partial's only one, and the rows that it takes.
func (c *compiler) argument(p cells.Partial) (*view, *subset, error) {
	v, err := c.view(p.Args[0])
	if err != nil {
		return nil, nil, err
	}
	present, err := c.presence(v)
	if err != nil {
		return nil, nil, err
	}
	s, err := c.subsetOf(p, present)
	return v, s, err
}
