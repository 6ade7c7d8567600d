package geo

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/paulmach/orb/planar"
)

func ring(west, south, east, north float64) string {
	return fmt.Sprintf("[[%[1]g,%[2]g],[%[3]g,%[2]g],[%[3]g,%[4]g],[%[1]g,%[4]g],[%[1]g,%[2]g]]", west, south, east, north)
}

func feature(members string, rings ...string) string {
	return fmt.Sprintf(`{"type":"Feature",%s,"geometry":{"type":"Polygon","coordinates":[%s]}}`, members, strings.Join(rings, ","))
}

func collect(t *testing.T, features ...string) *Map {
	t.Helper()
	m, err := Parse([]byte(`{"type":"FeatureCollection","features":[` + strings.Join(features, ",") + "]}"))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestNeighbors(t *testing.T) {
	// C D E    E is as tall as B and D together, so it lacks their common vertex.
	// A B E    F is alone but for G, which fills a hole in it.
	m := collect(t,
		feature(`"id":1,"properties":{"name":"A","code":"A","people":1200000,"area":0.5,"coast":true}`, ring(0, 0, 1, 1)),
		feature(`"id":"B"`, ring(1, 0, 2, 1)),
		feature(`"id":"C"`, ring(0, 1, 1, 2)),
		feature(`"id":"D"`, ring(1, 1, 2, 2)),
		feature(`"id":"E"`, ring(2, 0, 3, 2)),
		`{"type":"Feature","id":"point","geometry":{"type":"Point","coordinates":[1,1]}}`,
		`{"type":"Feature","id":"nowhere","geometry":null}`,
		feature(`"id":"F"`, ring(3.001, 0, 6, 3), ring(4, 1, 5, 2)),
		feature(`"id":"G"`, ring(4, 1, 5, 2)),
	)
	want := "[[[1 A 1200000] [B]] [[1 A 1200000] [C]] [[B] [D]] [[B] [E]] [[C] [D]] [[D] [E]] [[F] [G]]]"
	if got := fmt.Sprint(m.Neighbors()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestMatch(t *testing.T) {
	square := ring(0, 0, 1, 1)
	m := collect(t,
		feature(`"id":"01","properties":{"code":"AL","name":"Alabama","zone":"South"}`, square),
		feature(`"id":"02","properties":{"code":"AK","name":"Alaska"}`, square),
		feature(`"id":"48","properties":{"code":"TX","name":"Texas","zone":"South"}`, square),
	)
	for keys, want := range map[string]string{
		"tx,al,Alaska": "[1 -1 0] 2",
		"2,48":         "[-1 0 1] 2",
		"north,south":  "[1 -1 1] 1",
		"ak,AK":        "[-1 0 -1] 1",
		"Paris,":       "[-1 -1 -1] 0",
	} {
		if got := fmt.Sprint(m.Match(strings.Split(keys, ","))); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

func TestFlattenKeepsAreasAcrossTheAntimeridian(t *testing.T) {
	for _, south := range []float64{50, -5, -50} {
		shapes, _ := collect(t,
			feature(`"id":"west"`, ring(177, south, 179, south+2)),
			feature(`"id":"across"`, ring(179, south, -179, south+2)),
			feature(`"id":"east"`, ring(-179, south, -177, south+2)),
		).Flatten()
		var xs []float64
		for _, shape := range shapes {
			centre, area := planar.CentroidArea(shape)
			want := 2 * radians * (math.Sin((south+2)*radians) - math.Sin(south*radians)) // on the unit sphere
			if xs = append(xs, centre.X()); math.Abs(area/want-1) > 0.01 {
				t.Errorf("at %g°: area %g, want %g", south, area, want)
			}
		}
		if !slices.IsSorted(xs) {
			t.Errorf("at %g°: centres %v do not run west to east", south, xs)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "map.json")
	for text, want := range map[string]string{
		"a,b":                 "not a GeoJSON FeatureCollection",
		`{"type":"Topology"}`: `its type is "Topology"`,
		`{"type":"FeatureCollection","features":[null,` + feature(`"id":1`, "[]", "[[0,0]]") + `]}`: "no feature is a Polygon",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestFarPartsGoIntoInsets(t *testing.T) {
	var mainland []string
	for i := range 12 {
		west := float64(-124 + 4*i)
		mainland = append(mainland, feature(`"id":0`, ring(west, 30, west+4, 48)))
	}
	const islands = `{"type":"Feature","geometry":{"type":"MultiPolygon","coordinates":[[%s],[%s]]}}`
	north := fmt.Sprintf(islands, ring(-168, 55, -135, 71), ring(172, 52, 174, 53))
	shapes, insets := collect(t, append(mainland, north, feature(`"id":1`, ring(-160, 19, -155, 22)))...).Flatten()
	if len(insets) != 2 || insets[0].Intersects(insets[1]) {
		t.Fatalf("the insets are %v", insets)
	}
	main, whole := slices.Concat(shapes[:12]...).Bound(), slices.Concat(shapes...).Bound()
	if share := width(main) * height(main) / (width(whole) * height(whole)); share < 0.7 {
		t.Errorf("the mainland has %.2f of the page", share)
	}
	for i, inset := range insets {
		if own := shapes[12+i].Bound(); inset.Union(own) != inset || inset.Top() >= coast(slices.Concat(shapes[:12]...), inset) {
			t.Errorf("the inset %v has %v, or touches the mainland", inset, own)
		}
	}

	if _, insets := collect(t, append(mainland, feature(`"id":1`, ring(-100, 26, -98, 28)))...).Flatten(); insets != nil {
		t.Errorf("an island near the coast has the inset %v", insets)
	}
	if _, insets := collect(t, mainland[0], north).Flatten(); insets != nil {
		t.Errorf("one of two regions has the inset %v", insets)
	}
}
