package estimator

import (
	"math"

	"github.com/ballpark-sql/ballpark/internal/stats"
)

// A Guess extrapolates a group from what has been read of it. It has the moments of each measure in
// its pilot, and then those of all its rows, class by class. Nothing that an answer claims rests on one.
type Guess []stats.Moments

// Guess takes a group to be larger than it looks by so many standard errors, unless a census knows
// its size. Where it has shown no value, it is taken to have typical ones.
func (m *Model) Guess(g *Group, hope float64, typical func() []stats.Moments) Guess {
	width, now := len(m.Measures), m.Designs[g.Depth]
	guess := make(Guess, width+max(width, len(g.pilot), len(g.sampled)))
	pilot, whole := guess[:width], guess[width:]
	if g.Most == 0 {
		return guess
	}
	rows := 0.0
	for i := range whole {
		whole[i] = at(g.pilot, i)
		whole[i].Add(at(g.sampled, i))
		whole[i] = whole[i].Scaled(1 / now[g.Support.Classes[i/width]].Reach)
		if i%width == 0 {
			rows += whole[i].N
		}
	}
	size := (1 + hope) / now[g.Support.Classes[0]].Reach
	if g.Seen > 0 {
		size = rows * (1 + hope/math.Sqrt(g.Seen))
	}
	size = min(max(size, g.Least), g.Most)
	for measure := range width {
		values := 0.0
		for i := measure; i < len(whole); i += width {
			whole[i] = whole[i].Scaled(size / max(rows, 1))
			values += whole[i].N
		}
		if values == 0 {
			whole[measure] = typical()[measure].Scaled(min(size, size*(1+hope)/max(g.Seen, 1)))
		}
	}
	for i := range whole {
		pilot[i%width].Add(whole[i].Scaled(now[g.Support.Classes[i/width]].Pilot))
	}
	return guess
}

// Rows is the size that the guess gives its group, which has so many measures.
func (g Guess) Rows(width int) (rows float64) {
	for slot := width; slot < len(g); slot += width {
		rows += g[slot].N
	}
	return rows
}

// Typical describes one ordinary value of each measure.
func (m *Model) Typical(groups []*Group) []stats.Moments {
	typical := make([]stats.Moments, len(m.Measures))
	for i := range typical {
		for _, g := range groups {
			typical[i].Add(at(g.pilot, i))
			typical[i].Add(at(g.sampled, i))
		}
		if values := m.Measures[i][0]; typical[i].N == 0 && !values.Empty() {
			typical[i] = stats.Repeat((values.Lo+values.Hi)/2, 1)
		}
		typical[i] = typical[i].Scaled(1 / max(typical[i].N, 1))
	}
	return typical
}
