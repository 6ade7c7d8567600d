package scantest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/sql/join"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
)

// joined is a source with a join on small, which gives each of some of its values so many rows.
func joined(source *scan.Source, repeats int) (_ *scan.Source, weight *syntax.Expr) {
	tag := fmt.Sprint("repeats", repeats)
	key, weight := syntax.Col(syntax.Tagged("key", tag)), syntax.Col(syntax.Tagged("weight", tag))
	wide, numbers := *source, []string{"(0), (1), (2), (3)", "(4), (5), (6), (7)"}[:repeats]
	wide.Joins = join.List{{
		Tag: tag, Unique: repeats == 1, On: []*syntax.Expr{syntax.New(syntax.Compare, "=", syntax.Col("small"), key)},
		Rows:    fmt.Sprintf("SELECT i::BIGINT %% 4 AS %s, i + 0.5e0 AS %s FROM (VALUES %s) r(i)", key, weight, strings.Join(numbers, ", ")),
		Columns: []duck.Column{{Name: key.Name, Type: duck.BigInt}, {Name: weight.Name, Type: duck.Double}},
	}}
	return &wide, weight
}

// wider tests joins, units and bins.
func (f *fixture) wider(t *testing.T, scanner scan.Scanner) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(from []string) *syntax.Expr { return f.parsed[rapid.SampledFrom(from).Draw(t, "part")] }
		request := &scan.Request{Source: rapid.SampledFrom([]*scan.Source{f.sampled, f.keyed}).Draw(t, "source"), Filter: []*syntax.Expr{pick(conditions)}, Keys: []*syntax.Expr{pick(keys)}}
		request.Measures = []scan.Measure{{Expr: pick(measures)}, {Expr: f.parsed["price"]}}
		if repeats := rapid.IntRange(0, 2).Draw(t, "repeats"); repeats > 0 {
			var weight *syntax.Expr
			request.Source, weight = joined(request.Source, repeats)
			request.Keys = append(request.Keys, weight.Present())
			request.Measures[1].Expr = weight
		}
		request.Measures[0].Binned = !request.Source.PerUnit()
		if request.Source.PerUnit() {
			request.Measures = append(request.Measures, scan.Measure{Expr: syntax.When(syntax.One, f.parsed["flag"]), Once: true}, scan.Measure{Expr: syntax.Null, Factors: &[2]int{0, 1}})
		}
		pilot := request.Source.Family.Pilot
		f.check(t, scanner, request, look(catalog.NoRows, pilot-5), look(pilot-5, pilot-9))
	})
}

// A reading is what the reference makes of one cell. The first moments count its rows or units.
type reading struct {
	moments []stats.Moments
	bins    []stats.Bin // of the first measure
	units   map[string][]stats.Moments
}

// add takes in a row's numbers, the first of which is 1.
func (r *reading) add(request *scan.Request, unit string, numbers []any) {
	into := r.moments
	if request.Source.PerUnit() {
		if r.units[unit] == nil {
			r.units[unit] = make([]stats.Moments, len(numbers))
		}
		into = r.units[unit]
	}
	for i, number := range numbers {
		x, present := number.(float64)
		if present {
			into[i].Add(stats.Repeat(x, 1))
		}
		if present && i == 1 && request.Measures[0].Binned && !math.IsNaN(x) && !math.IsInf(x, 0) {
			r.bins = append(r.bins, stats.Bin{Lo: x, Hi: x, N: 1, Bucket: stats.Bucket(x)})
		}
	}
}

// finish turns the rows of each unit into one value of each measure.
func (r *reading) finish(request *scan.Request) {
	r.bins = stats.SortBins(r.bins)
	for _, rows := range r.units {
		r.moments[0].Add(stats.Repeat(1, 1))
		for m, measure := range request.Measures {
			x, n := rows[m+1].Sum(), rows[m+1].N
			if measure.Once {
				x = rows[m+1].Max
			} else if by := measure.Factors; by != nil {
				x, n = rows[by[0]+1].Sum()*rows[by[1]+1].Sum(), rows[by[0]+1].N*rows[by[1]+1].N
			}
			r.moments[m+1].Add(stats.Repeat(x, min(1, n)))
		}
	}
}

func (r *reading) matches(summary scan.Summary) bool {
	var bins []stats.Bin
	if summary.Bins != nil {
		bins = summary.Bins[0]
	}
	return r != nil && slices.EqualFunc(append([]stats.Moments{stats.Repeat(1, summary.Rows)}, summary.Measures...), r.moments, alike) && slices.Equal(stats.SortBins(bins), r.bins)
}
