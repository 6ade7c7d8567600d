package resident

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A histogram gathers the values of one measure, by code.
type histogram []values

// values are those of one code. They wait unbinned until there are many.
type values struct {
	waiting []float64
	bins    []stats.Bin
}

const mostWaiting = 1 << 15

func (h histogram) add(l *leaf, b tile, m *mask, codes *[tileRows]uint16) {
	for i, word := range m {
		for ; word != 0; word &= word - 1 {
			row := (i*64 + bits.TrailingZeros64(word)) % tileRows
			x, v := l.value(b, row), &h[codes[row]]
			if math.IsNaN(x) || math.IsInf(x, 0) { // NULL, or one that the moments tell of
				continue
			}
			v.waiting = append(v.waiting, x)
			if len(v.waiting) >= max(mostWaiting, len(v.bins)) {
				v.bins = stats.SortBins(v.appendTo(nil))
				v.waiting = v.waiting[:0]
			}
		}
	}
}

func (v *values) appendTo(bins []stats.Bin) []stats.Bin {
	bins = append(slices.Grow(bins, len(v.bins)+len(v.waiting)), v.bins...)
	for _, x := range v.waiting {
		bins = append(bins, stats.Bin{Lo: x, Hi: x, N: 1, Bucket: stats.Bucket(x)})
	}
	return bins
}
