package geo

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/project"
)

const (
	// Polygons are one land if the sea between their boxes is under this share of the map's longer side.
	strait = 0.02
	// A map has insets only if its mainland has this share of the regions, and without the rest grows so many times in area.
	mainlandShare, worthwhile = 0.75, 1.5
	mostInsets                = 6
	// An inset is at most this share of the mainland's height, and its box is padded by a smaller one.
	insetHeight, insetPadding = 0.27, 0.015
)

// A land is polygons that lie together. It shares their points with the regions that they are of.
type land struct {
	polygons orb.MultiPolygon
	bound    orb.Bound
	regions  map[int]bool
}

// separate finds the mainland of some regions in degrees, and the far parts that are better drawn as insets.
// If there are none, the mainland is everything.
func separate(shapes []orb.MultiPolygon) (mainland orb.MultiPolygon, outliers []orb.MultiPolygon) {
	all := slices.Concat(shapes...)
	whole := all.Bound()
	var lands []*land
	for i, shape := range shapes {
		for _, polygon := range shape {
			lands = append(lands, &land{orb.MultiPolygon{polygon}, polygon.Bound(), map[int]bool{i: true}})
		}
	}
	reach := strait * max(width(whole), height(whole))
	lands = merged(lands, func(a, b *land) bool { return a.bound.Pad(reach).Intersects(b.bound) })
	main := slices.MaxFunc(lands, func(a, b *land) int { return len(a.regions) - len(b.regions) })

	// The islands of a region that is all overseas stay together.
	lands = merged(slices.DeleteFunc(lands, func(l *land) bool { return l == main }), func(a, b *land) bool {
		for region := range a.regions {
			if b.regions[region] && !main.regions[region] {
				return true
			}
		}
		return false
	})
	if len(lands) > mostInsets || float64(len(main.regions)) < mainlandShare*float64(len(shapes)) ||
		width(main.bound) > 180 || width(whole)*height(whole) < worthwhile*width(main.bound)*height(main.bound) {
		return all, nil
	}
	slices.SortFunc(lands, func(a, b *land) int { return cmp.Compare(a.bound.Left(), b.bound.Left()) })
	for _, l := range lands {
		outliers = append(outliers, l.polygons)
	}
	return main.polygons, outliers
}

// merged joins lands until no two are together.
func merged(lands []*land, together func(a, b *land) bool) (apart []*land) {
	for _, l := range lands {
		for {
			i := slices.IndexFunc(apart, func(other *land) bool { return together(l, other) })
			if i < 0 {
				break
			}
			into := apart[i]
			into.polygons, into.bound = append(into.polygons, l.polygons...), into.bound.Union(l.bound)
			maps.Copy(into.regions, l.regions)
			l, apart = into, slices.Delete(apart, i, i+1)
		}
		apart = append(apart, l)
	}
	return apart
}

// tuck moves flat outliers into a row of boxes under the mainland, from its left and as high as its coast allows.
// One that is too large is shrunk, and a speck is enlarged.
func tuck(mainland orb.MultiPolygon, outliers []orb.MultiPolygon) (boxes []orb.Bound) {
	main := mainland.Bound()
	padding, tallest := insetPadding*height(main), insetHeight*height(main)
	widest := width(main)/float64(max(3, len(outliers))) - 3*padding
	left, floor := main.Left(), main.Bottom()
	for _, outlier := range outliers {
		own := outlier.Bound()
		fitting := min(tallest/height(own), widest/width(own))
		scale := max(min(1, fitting), fitting/4)
		if math.IsInf(scale, 0) || !(scale > 0) {
			scale = 1
		}
		box := orb.Bound{Min: orb.Point{left, 0}, Max: orb.Point{left + scale*width(own) + 2*padding, scale*height(own) + 2*padding}}
		project.MultiPolygon(outlier, func(p orb.Point) orb.Point {
			return orb.Point{left + padding + scale*(p.X()-own.Left()), padding + scale*(p.Y()-own.Bottom())}
		})
		boxes, left = append(boxes, box), box.Right()+padding
		floor = min(floor, coast(mainland, box.Pad(padding))-padding-height(box))
	}
	for i, outlier := range outliers {
		project.MultiPolygon(outlier, func(p orb.Point) orb.Point { return orb.Point{p.X(), p.Y() + floor} })
		boxes[i].Min[1] += floor
		boxes[i].Max[1] += floor
	}
	return boxes
}

// coast is the lowest that some land comes between the sides of a box.
func coast(land orb.MultiPolygon, box orb.Bound) float64 {
	lowest := math.Inf(1)
	for _, polygon := range land {
		for i, to := range polygon[0][1:] {
			if edge := to.Bound().Extend(polygon[0][i]); edge.Left() <= box.Right() && edge.Right() >= box.Left() {
				lowest = min(lowest, edge.Bottom())
			}
		}
	}
	return lowest
}

func width(b orb.Bound) float64  { return b.Right() - b.Left() }
func height(b orb.Bound) float64 { return b.Top() - b.Bottom() }
