package geo

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
)

// Neighbors lists the pairs of regions that share a border (a stretch, not just a
// corner), each pair once. Each region comes as all of its names.
func (m *Map) Neighbors() [][2][]string {
	var pairs [][2][]string
	for _, pair := range m.Borders() {
		pairs = append(pairs, [2][]string{m.regions[pair[0]].allNames(), m.regions[pair[1]].allNames()})
	}
	return pairs
}

// An edge is a straight piece of a region's outline, with from no further east than to.
type edge struct {
	from, to orb.Point
	region   int
}

// Borders gives the pairs of Neighbors as positions in the map, sorted, the lower
// first. The two sides of a border need not have the same vertices.
func (m *Map) Borders() [][2]int {
	var edges []edge
	var size float64
	for i, r := range m.regions {
		for _, ring := range slices.Concat(r.shape...) {
			for v := 1; v < len(ring); v++ {
				e := edge{ring[v-1], ring[v], i}
				if e.to.X() < e.from.X() {
					e.from, e.to = e.to, e.from
				}
				edges, size = append(edges, e), max(size, math.Abs(e.to.X()), math.Abs(e.to.Y()))
			}
		}
	}
	slack := size * 1e-8 // about ten centimetres, in degrees
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.from.X(), b.from.X()) })
	pairs := map[[2]int]bool{}
	for i, a := range edges {
		south, north := min(a.from.Y(), a.to.Y())-slack, max(a.from.Y(), a.to.Y())+slack
		for _, b := range edges[i+1:] {
			if b.from.X() > a.to.X()+slack {
				break
			}
			apart := b.from.Y() < south && b.to.Y() < south || b.from.Y() > north && b.to.Y() > north
			if !apart && a.region != b.region && overlap(a, b, slack) {
				pairs[[2]int{min(a.region, b.region), max(a.region, b.region)}] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(pairs), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
}

// overlap reports whether two edges run together, which they do when two distinct
// points among their ends lie on both.
func overlap(a, b edge, slack float64) bool {
	var shared []orb.Point
	for _, p := range [...]orb.Point{a.from, a.to, b.from, b.to} {
		if planar.DistanceFromSegment(a.from, a.to, p) <= slack && planar.DistanceFromSegment(b.from, b.to, p) <= slack {
			shared = append(shared, p)
		}
	}
	return slices.ContainsFunc(shared, func(p orb.Point) bool { return planar.Distance(p, shared[0]) > 2*slack })
}
