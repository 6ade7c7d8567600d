// Package geo reads maps from GeoJSON.
//
// A region is one feature of the file. Its names are its id and those of its
// properties that are text or whole numbers; a group key can match any of them.
package geo

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/geojson"
)

// A Map is a list of regions, in the order of its file.
type Map struct{ regions []region }

type region struct {
	names map[field]string
	// Every ring of shape is closed. Holes wind against the rings around them.
	shape orb.MultiPolygon
}

// A field is where a name comes from: "id", or "property:" and the property's name.
type field string

// Read reads a FeatureCollection. Features other than Polygons and MultiPolygons
// are passed over, and it is an error if that leaves none.
func Read(path string) (*Map, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Parse is Read for a file's content.
func Parse(text []byte) (*Map, error) {
	var file struct {
		Type     string
		Features []struct {
			ID         any
			Properties map[string]any
			Geometry   *geojson.Geometry
		}
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &file); err != nil {
		return nil, fmt.Errorf("not a GeoJSON FeatureCollection: %w", err)
	}
	if file.Type != "FeatureCollection" {
		return nil, fmt.Errorf("not a GeoJSON FeatureCollection: its type is %q", file.Type)
	}
	m := new(Map)
	for _, feature := range file.Features {
		r := region{names: map[field]string{}, shape: polygons(feature.Geometry)}
		r.name("id", feature.ID)
		for property, value := range feature.Properties {
			r.name(field("property:"+property), value)
		}
		if len(r.shape) > 0 {
			m.regions = append(m.regions, r)
		}
	}
	if len(m.regions) == 0 {
		return nil, errors.New("no feature is a Polygon or MultiPolygon")
	}
	return m, nil
}

func (r region) name(f field, value any) {
	switch v := value.(type) {
	case string:
		if v != "" {
			r.names[f] = v
		}
	case float64:
		if v == math.Trunc(v) {
			r.names[f] = strconv.FormatFloat(v, 'f', 0, 64)
		}
	}
}

// polygons gives a geometry's areas with their rings closed and wound, and
// without the rings that are too short to enclose anything.
func polygons(geometry *geojson.Geometry) (shape orb.MultiPolygon) {
	if geometry == nil {
		return nil
	}
	switch g := geometry.Coordinates.(type) {
	case orb.Polygon:
		shape = orb.MultiPolygon{g}
	case orb.MultiPolygon:
		shape = g
	}
	for p := range shape {
		shape[p] = slices.DeleteFunc(shape[p], func(ring orb.Ring) bool { return len(ring) < 3 })
		for i, ring := range shape[p] {
			if !ring.Closed() {
				ring = append(ring, ring[0])
			}
			if (ring.Orientation() == orb.CCW) != (i == 0) {
				ring.Reverse()
			}
			shape[p][i] = ring
		}
	}
	return slices.DeleteFunc(shape, func(p orb.Polygon) bool { return len(p) == 0 })
}

// allNames lists a region's names, the id first and each once.
func (r region) allNames() (names []string) {
	for _, f := range slices.Sorted(maps.Keys(r.names)) {
		if !slices.Contains(names, r.names[f]) {
			names = append(names, r.names[f])
		}
	}
	return names
}

// Match gives each region the position of its key in keys, or -1, and counts the
// keys that have a region. It goes by the one property, or the id, that matches
// the most keys. Letter case, outer spaces and a number's leading zeros do not
// count, and of keys that differ only in those the first is taken.
func (m *Map) Match(keys []string) (keyOf []int, matched int) {
	position := map[string]int{}
	for k, key := range slices.Backward(keys) {
		position[fold(key)] = k
	}
	found := map[field]map[int]bool{}
	for _, r := range m.regions {
		for f, name := range r.names {
			if k, ok := position[fold(name)]; ok {
				if found[f] == nil {
					found[f] = map[int]bool{}
				}
				found[f][k] = true
			}
		}
	}
	var best field
	for _, f := range slices.Sorted(maps.Keys(found)) {
		if len(found[f]) > matched {
			best, matched = f, len(found[f])
		}
	}
	keyOf = slices.Repeat([]int{-1}, len(m.regions))
	for i, r := range m.regions {
		if name, named := r.names[best]; named {
			if k, ok := position[fold(name)]; ok {
				keyOf[i] = k
			}
		}
	}
	return keyOf, matched
}

func fold(name string) string {
	name = strings.TrimSpace(name)
	if n, err := strconv.ParseUint(name, 10, 64); err == nil {
		return strconv.FormatUint(n, 10)
	}
	return strings.ToLower(name)
}
