package cached

import (
	"fmt"
	"math"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan/kernel"
	"github.com/ballpark-sql/ballpark/internal/sql/cells"
)

// A field is one of those that follow the count in the state of a spread. It is read from centred moments.
type field struct {
	name  string
	value func(kernel.Moments) float64
}

var (
	spreadFields = []field{
		{"mean", func(m kernel.Moments) float64 { return m.OriginX }},
		{"dsquared", func(m kernel.Moments) float64 { return max(m.XY, 0) }},
	}
	coSpreadFields = []field{
		{"meanx", func(m kernel.Moments) float64 { return m.OriginX }},
		{"meany", func(m kernel.Moments) float64 { return m.OriginY }},
		{"co_moment", func(m kernel.Moments) float64 { return m.XY }},
	}
)

func (c *compiler) spread(name string, p cells.Partial) (output, error) {
	// As in covar_pop(y, x), x is the last argument.
	x, err := c.double(p.Args[len(p.Args)-1])
	if err != nil {
		return nil, err
	}
	var y measure
	fields := spreadFields
	if p.Func == cells.CoSpread {
		fields = coSpreadFields
		y, err = c.double(p.Args[0])
		if err != nil {
			return nil, err
		}
	}
	s, err := c.subsetOf(p, x.present.and(y.present))
	if err != nil {
		return nil, err
	}
	sums := c.include(s, momentsTally(x.read, y.read))
	return func(t *totals) ([]duck.FeedColumn, string, error) {
		slots := total[kernel.Moments](t, sums)
		for _, slot := range t.cells {
			m := slots[slot].Centred()
			if sum := m.OriginX + m.OriginY + m.XY; math.IsNaN(sum) || math.IsInf(sum, 0) {
				return nil, "", unsupportedf("a spread is not finite")
			}
			slots[slot] = m
		}
		count := copied(sums, func(m kernel.Moments) uint64 { return uint64(m.N) })
		columns := []duck.FeedColumn{t.column(duck.Column{Name: name + " count", Type: "UBIGINT"}, count)}
		item := "'count': " + duck.Name(columns[0].Name)
		for _, f := range fields {
			own := duck.Column{Name: name + " " + f.name, Type: duck.Double}
			columns = append(columns, t.column(own, copied(sums, f.value)))
			item += fmt.Sprintf(", '%s': %s", f.name, duck.Name(own.Name))
		}
		return columns, "{" + item + "} AS " + duck.Name(name), nil
	}, nil
}
