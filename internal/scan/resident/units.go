package resident

import (
	"context"
	"math"
	"math/bits"

	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A unitTally summarises a keyed sample, whose rows lie unit by unit. It totals
// the rows of each group in a unit, and takes the moments of those totals.
type unitTally struct {
	*cursor
	*program
	// open has a total for each code and measure in the present unit, or NaN for none.
	open    []float64
	touched []uint16 // the codes that the unit has
	inUnit  []bool   // by code
	units   []float64
	moments []stats.Moments // parallels open
}

func (c *cursor) scanUnits(ctx context.Context, stretches []stretch, filter allOf) (*scan.Result, error) {
	p, codes := c.program, len(c.program.known)
	t := &unitTally{cursor: c, program: p, inUnit: make([]bool, codes), units: make([]float64, codes)}
	t.open, t.moments = make([]float64, codes*p.measures), make([]stats.Moments, codes*p.measures)
	for i := range t.open {
		t.open[i] = math.Float64frombits(nullBits)
	}
	result, unit, segment := &scan.Result{}, math.NaN(), -1
	masks := make([]mask, len(p.leaves))
	for _, s := range stretches {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result.Rows += int64(s.to - s.from)
		if c.pages[s.page].segment != segment {
			unit, segment = math.NaN(), c.pages[s.page].segment
		}
		for b, passed := range s.tiles(filter) {
			for i, leaf := range p.leaves {
				masks[i] = *passed
				if leaf.where != nil {
					leaf.where.narrow(b, &masks[i])
				}
			}
			unit = t.add(b, passed, masks, unit)
		}
	}
	t.closeUnit()
	for code, units := range t.units {
		if entry := p.known[code]; units > 0 {
			result.Groups = append(result.Groups, scan.Group{Key: entry.key, ID: entry.id, Classes: []scan.Summary{{Rows: units, Measures: t.moments[code*p.measures:][:p.measures]}}})
		}
	}
	return result, nil
}

// add takes in a tile, and returns the unit that it ends in.
func (t *unitTally) add(b tile, passed *mask, masks []mask, unit float64) float64 {
	units, codes := t.unit.vectors[b.page].numbers[b.start:], t.codesOf(b)
	for w, word := range passed {
		for ; word != 0; word &= word - 1 {
			at := bits.TrailingZeros64(word)
			row := w*64 + at
			if units[row] != unit {
				t.closeUnit()
				unit = units[row]
			}
			code := codes[row]
			if !t.inUnit[code] {
				t.inUnit[code] = true
				t.touched = append(t.touched, code)
			}
			for i := range t.leaves {
				leaf := &t.leaves[i]
				if leaf.measure < 0 || masks[i][w]>>at&1 == 0 {
					continue
				}
				switch x, total := leaf.value(b, row), &t.open[int(code)*t.measures+leaf.measure]; {
				case math.Float64bits(x) == nullBits:
				case math.Float64bits(*total) == nullBits || t.Measures[leaf.measure].Once:
					*total = x
				default:
					*total += x
				}
			}
		}
	}
	return unit
}

func (t *unitTally) closeUnit() {
	for _, code := range t.touched {
		totals, moments := t.open[int(code)*t.measures:][:t.measures], t.moments[int(code)*t.measures:]
		present := func(m int) bool { return math.Float64bits(totals[m]) != nullBits }
		for m, total := range totals {
			if factors := t.Measures[m].Factors; factors != nil && present(factors[0]) && present(factors[1]) {
				moments[m].Add(stats.Repeat(totals[factors[0]]*totals[factors[1]], 1))
			} else if present(m) {
				moments[m].Add(stats.Repeat(total, 1))
			}
		}
		for m := range totals {
			totals[m] = math.Float64frombits(nullBits)
		}
		t.units[code]++
		t.inUnit[code] = false
	}
	t.touched = t.touched[:0]
}
