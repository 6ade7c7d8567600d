package geo

import (
	"math"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
	"github.com/paulmach/orb/project"
)

const radians = math.Pi / 180

// Flatten gives the regions' shapes on a plane, north up, in an equal-area projection. Coordinates too
// large to be degrees are taken to be projected already. Parts that lie far from the rest may be
// moved into insets, whose boxes it also gives.
func (m *Map) Flatten() (shapes []orb.MultiPolygon, insets []orb.Bound) {
	shapes = make([]orb.MultiPolygon, len(m.regions))
	var all orb.MultiPolygon // shares its points with shapes
	for i, r := range m.regions {
		shapes[i] = r.shape.Clone()
		all = append(all, shapes[i]...)
	}
	if b := all.Bound(); b.Left() < -361 || b.Right() > 361 || b.Bottom() < -91 || b.Top() > 91 {
		return shapes, nil
	}
	project.MultiPolygon(all, unwrap(all))
	mainland, outliers := separate(shapes)
	flatten(mainland)
	for _, outlier := range outliers {
		flatten(outlier)
	}
	return shapes, tuck(mainland, outliers)
}

// flatten projects some land in place, in the way that suits it.
func flatten(land orb.MultiPolygon) {
	extent := land.Bound()
	centre, _ := planar.CentroidArea(land)
	if extent.Right()-extent.Left() > 180 || math.Abs(extent.Center().Lat()) < 15 {
		project.MultiPolygon(land, equalEarth(extent.Center().Lon()))
	} else {
		project.MultiPolygon(land, albers(centre.Lon(), extent.Bottom(), extent.Top()))
	}
}

// unwrap moves the map's seam from the antimeridian to the widest run of
// longitudes that has no vertex, so that Alaska or Fiji stays in one piece. A map
// with no such run of a quarter of the globe keeps its seam.
func unwrap(all orb.MultiPolygon) orb.Projection {
	var used [360]bool
	degree := func(p orb.Point) int { return int(math.Floor(p.Lon()+720)) % 360 }
	project.MultiPolygon(all, func(p orb.Point) orb.Point { used[degree(p)] = true; return p })
	seam, widest, run := 0, 0, 0
	for d := range 720 {
		run++
		if used[d%360] {
			run = 0
		}
		if run > widest {
			seam, widest = d%360, run
		}
	}
	return func(p orb.Point) orb.Point {
		if widest >= 90 {
			p[0] = math.Mod(p.Lon()-float64(seam)+1080, 360)
		}
		return p
	}
}

// albers is the conic projection with its standard parallels a sixth of the way
// in from south and north.
func albers(meridian, south, north float64) orb.Projection {
	a, b := math.Sin((5*south+north)/6*radians), math.Sin((south+5*north)/6*radians)
	n := (a + b) / 2
	return func(p orb.Point) orb.Point {
		radius := math.Sqrt(max(0, 1+a*b-2*n*math.Sin(p.Lat()*radians))) / n
		sin, cos := math.Sincos(n * (p.Lon() - meridian) * radians)
		return orb.Point{radius * sin, -radius * cos}
	}
}

// equalEarth is the projection of Šavrič, Patterson and Jenny, for the tropics and
// the whole world.
func equalEarth(meridian float64) orb.Projection {
	const a1, a2, a3, a4 = 1.340264, -0.081106, 0.000893, 0.003796
	m := math.Sqrt(3) / 2
	return func(p orb.Point) orb.Point {
		t := math.Asin(m * math.Sin(p.Lat()*radians))
		t2, t6 := t*t, math.Pow(t, 6)
		x := (p.Lon() - meridian) * radians * math.Cos(t) / (m * (a1 + 3*a2*t2 + t6*(7*a3+9*a4*t2)))
		return orb.Point{x, t * (a1 + a2*t2 + t6*(a3+a4*t2))}
	}
}
