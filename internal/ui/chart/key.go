package chart

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// A key is a column that places rows.
type key struct {
	name   string
	labels []string // of its distinct values, in the order they first appear
	of     []int    // by row, an index into labels
	// at is each row's place on an axis: a number, a time in Unix seconds, or for
	// text the index of its label. It is NaN for a NULL or infinite number or time.
	at       []float64
	ordered  bool // it holds numbers or times
	temporal bool
	// calendar says that it holds text which names periods. Their places are then in the order of time.
	calendar bool
}

func newKey(answer *ballpark.Answer, c int) *key {
	column := answer.Columns[c]
	k := &key{name: plain(column.Name)}
	k.temporal = slices.ContainsFunc(answer.Rows, func(row []any) bool { _, is := row[c].(time.Time); return is })
	k.ordered = k.temporal || column.Numeric()
	type identity struct {
		text string
		null bool
	}
	index, midnights := map[identity]int{}, true
	for _, row := range answer.Rows {
		text, _, _ := render.Cell(column, row[c], nil)
		id := identity{text, row[c] == nil}
		if _, seen := index[id]; !seen {
			index[id], k.labels = len(k.labels), append(k.labels, cmp.Or(plain(text), `""`))
		}
		at, numeric := ballpark.Float(row[c])
		switch t, isTime := row[c].(time.Time); {
		case isTime:
			at, midnights = float64(t.Unix())+float64(t.Nanosecond())/1e9, midnights && t.Equal(t.Truncate(24*time.Hour))
		case !k.ordered:
			at = float64(index[id])
		case !numeric || !drawable(at):
			at = math.NaN()
		}
		k.of = append(k.of, index[id])
		k.at = append(k.at, at)
	}
	for r, at := range k.at {
		if k.temporal && midnights && !math.IsNaN(at) {
			k.labels[k.of[r]] = moment(at).Format(time.DateOnly)
		}
	}
	if ranks := inCalendarOrder(k.labels); !k.ordered && ranks != nil {
		k.calendar = true
		for r, label := range k.of {
			k.at[r] = float64(ranks[label])
		}
	}
	return k
}

func (k *key) timely() bool { return k.temporal || k.calendar }

func moment(seconds float64) time.Time {
	return time.UnixMilli(int64(math.Round(seconds * 1000))).UTC()
}

func (k *key) label(r int) string { return k.labels[k.of[r]] }

// rank is higher the more a key asks to run left to right.
func (k *key) rank() int {
	switch {
	case k.timely():
		return 2
	case k.ordered:
		return 1
	default:
		return 0
	}
}

// places lists the distinct places on the axis, in order.
func (k *key) places() []float64 {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(k.at), math.IsNaN))))
}

// sorted lists the rows in the axis's order, and apart from them those with no place.
func (k *key) sorted() (placed, unplaced []int) {
	for r, at := range k.at {
		if math.IsNaN(at) {
			unplaced = append(unplaced, r)
		} else {
			placed = append(placed, r)
		}
	}
	slices.SortStableFunc(placed, func(a, b int) int { return cmp.Compare(k.at[a], k.at[b]) })
	return placed, unplaced
}

// step gives the least gap between places. They are even if they are numbers that
// fill at least a third of the grid with that step, and are all on it.
func (k *key) step() (step float64, even bool) {
	places := k.places()
	if len(places) < 2 {
		return 1, false
	}
	step = math.Inf(1)
	for i, at := range places[1:] {
		step = min(step, at-places[i])
	}
	offGrid := func(at float64) bool { return math.Abs(math.Remainder((at-places[0])/step, 1)) > 0.01 }
	bins := (places[len(places)-1]-places[0])/step + 1
	return step, k.ordered && !k.temporal && bins <= 3*float64(len(places)) && !slices.ContainsFunc(places, offGrid)
}
