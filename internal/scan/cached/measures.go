package cached

import (
	"errors"
	"math"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
)

type (
	floats   = kernel.Numbers[float64]
	integers = kernel.Numbers[int64]
)

// A measure is a number for each row.
//
// For an integer or a decimal it is the digits, as a whole number within kernel.MaxWhole, so float64 arithmetic
// on it is exact. For a DOUBLE it is the value, and each step rounds as DuckDB's does.
type measure struct {
	// read gives the numbers of a batch whose rows are all present.
	read    func(b *batch, numbers *floats)
	present allOf
	// An exact measure is from least to greatest, and has so many of its digits after the point.
	exact           bool
	least, greatest float64
	scale           int
}

// maxScale is that of the greatest power of ten that a float64 holds exactly.
const maxScale = 22

// measure compiles a numeric expression.
func (c *compiler) measure(e *syntax.Expr) (measure, error) {
	if known := c.measures[e.String()]; known != nil {
		known.shared = true
		return known.measure, nil
	}
	m, err := c.newMeasure(e)
	if err != nil {
		return m, err
	}
	known, number, read := &sharedMeasure{measure: m}, len(c.measures), m.read
	known.read = func(b *batch, numbers *floats) {
		if known.shared {
			b.recall(number, read, numbers)
		} else {
			read(b, numbers)
		}
	}
	c.measures[e.String()] = known
	return known.measure, nil
}

// A sharedMeasure is computed once for each batch, if a pass turns out to use it more than once.
type sharedMeasure struct {
	measure
	shared bool
}

func (c *compiler) newMeasure(e *syntax.Expr) (measure, error) {
	if e.Equal(syntax.Null) {
		return measure{read: constant(0), present: allOf{except{allOf{}}}, exact: true}, nil
	}
	if m, err := c.arithmetic(e); !errors.Is(err, errIndirect) {
		return m, err
	}
	v, err := c.view(e)
	if err != nil {
		return measure{}, err
	}
	return c.measureOf(v)
}

// double compiles an expression's cast to DOUBLE.
func (c *compiler) double(e *syntax.Expr) (measure, error) {
	m, err := c.measure(e)
	if err == nil && m.exact {
		m, err = m.asDouble()
	}
	if !errors.Is(err, errIndirect) {
		return m, err
	}
	v, err := c.view(syntax.New(syntax.Cast, string(duck.Double), e))
	if err != nil {
		return measure{}, err
	}
	return c.measureOf(v)
}

func (m measure) asDouble() (measure, error) {
	if m.scale > maxScale {
		return m, errIndirect
	}
	if m.scale > 0 {
		m.read = apply(kernel.Divide, m.read, constant(math.Pow10(m.scale)))
	}
	return measure{read: m.read, present: m.present}, nil
}

// ordinals is read, for the numbers' ordinals.
func (m measure) ordinals(b *batch, values *integers) {
	numbers := b.floats.take()
	m.read(b, numbers)
	if m.exact {
		kernel.Whole(values, numbers, b.n)
	} else {
		for i, x := range numbers[:b.n] {
			values[i] = duck.FloatOrdinal(x)
		}
	}
	b.floats.give(numbers)
}

// measureOf reads a view of numbers.
func (c *compiler) measureOf(v *view) (m measure, err error) {
	present, err := c.presence(v)
	if err != nil {
		return m, err
	}
	if !v.t.Numeric() {
		return m, errIndirect
	}
	m.present = allOf{}.and(present)
	_, m.scale, m.exact = v.t.Digits()
	read, least, greatest, err := c.ordinalsOf(v)
	if err != nil {
		return m, err
	}
	m.least, m.greatest = float64(least), float64(greatest)
	if m.exact && !m.fits("HUGEINT") {
		return m, errIndirect
	}
	number := duck.OrdinalFloat
	if m.exact {
		number = func(ordinal int64) float64 { return float64(ordinal) }
	}
	switch p, spaced := v.domain.(progression); {
	case least == greatest:
		m.read = constant(number(least))
	case spaced && v.table == nil:
		m.read = func(b *batch, numbers *floats) {
			codes := b.read(v.root)
			kernel.Scale(numbers, codes, b.n, float64(p.step), float64(p.first-int64(p.step)))
			b.codes.give(codes)
		}
	case v.plain():
		m.read = converted(read, m.exact)
	default:
		m.read, err = c.floatsOf(v, number)
	}
	return m, err
}

func converted(read func(*batch, *integers), exact bool) func(*batch, *floats) {
	return func(b *batch, numbers *floats) {
		ordinals := b.integers.take()
		read(b, ordinals)
		if exact {
			for i, ordinal := range ordinals[:b.n] {
				numbers[i] = float64(ordinal)
			}
		} else {
			kernel.Floats(numbers, ordinals, b.n)
		}
		b.integers.give(ordinals)
	}
}

func (c *compiler) floatsOf(v *view, number func(int64) float64) (func(*batch, *floats), error) {
	f, err := c.find(v.id+" as floats", 8*(v.domain.size()+v.root.size()), func(f *finding) error {
		numbers := make([]float64, v.domain.size())
		for code := 1; code < len(numbers); code++ {
			ordinal, _ := v.domain.ordinal(uint32(code))
			numbers[code] = number(ordinal)
		}
		f.floats = compose(v.table, numbers)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lookUp(v.root, f.floats), nil
}

func lookUp[T int64 | float64](r root, table []T) func(*batch, *kernel.Numbers[T]) {
	return func(b *batch, numbers *kernel.Numbers[T]) {
		codes := b.read(r)
		kernel.LookUp(numbers, codes, b.n, table)
		b.codes.give(codes)
	}
}

// ordinalsOf reads those of a view's values, if all have one, and gives their range.
func (c *compiler) ordinalsOf(v *view) (read func(*batch, *integers), least, greatest int64, err error) {
	if v.plain() {
		read = func(b *batch, ordinals *integers) { b.readOrdinals(v.column, ordinals) }
		if v.column.Empty() {
			return read, 0, 0, nil
		}
		return read, v.column.Least, v.column.Greatest, nil
	}
	f, err := c.find(v.id+" as ordinals", 8*(v.domain.size()+v.root.size()), func(f *finding) error {
		ordinals := make([]int64, v.domain.size())
		for code := 1; code < len(ordinals); code++ {
			ordinal, ok := v.domain.ordinal(uint32(code))
			if !ok {
				return errIndirect
			}
			ordinals[code] = ordinal
			if code == 1 || ordinal < f.least {
				f.least = ordinal
			}
			if code == 1 || ordinal > f.greatest {
				f.greatest = ordinal
			}
		}
		f.ordinals = compose(v.table, ordinals)
		return nil
	})
	if err != nil {
		return nil, 0, 0, err
	}
	return lookUp(v.root, f.ordinals), f.least, f.greatest, nil
}
