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
	m, err := parse([]byte(`{"type":"FeatureCollection","features":[` + strings.Join(features, ",") + "]}"))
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
		shapes := collect(t,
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
