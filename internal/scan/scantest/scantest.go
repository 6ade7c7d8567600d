// Package scantest is the suite that every scan.Scanner passes.
//
// It builds real samples of an awkward table, and checks random requests against
// rows that DuckDB returns one by one and Go summarises.
package scantest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark/internal/catalog"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/scan"
	"github.com/ballpark-sql/ballpark/internal/source/ingest"
	"github.com/ballpark-sql/ballpark/internal/source/site"
	"github.com/ballpark-sql/ballpark/internal/sql/syntax"
	"github.com/ballpark-sql/ballpark/internal/stats"
	"github.com/ballpark-sql/ballpark/internal/store/sample"
	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded" // for rapid
)

const table = `SELECT
	['a', 'b', '', 'a much longer name', NULL, 'ü'][1 + (hash(i) % 6)::INT] AS name,
	'u' || hash(i + 1) % 100000 AS tag,
	CASE WHEN i % 11 > 0 THEN (hash(i + 2) % 9)::INTEGER - 4 END AS small,
	CASE WHEN i % 7 > 0 THEN (hash(i + 3) % 1000)::DOUBLE / 10 - 20 END AS x,
	CASE i % 9001 WHEN 0 THEN 'nan' WHEN 1 THEN 'inf' WHEN 2 THEN '-inf' WHEN 3 THEN -0e0 ELSE i % 5 END::DOUBLE AS odd,
	(i % 30 / 10)::FLOAT AS single,
	((hash(i + 4) % 500) / 100)::DECIMAL(12, 2) AS price,
	9007199254740990 + i % 6 AS id,
	CASE i % 5003 WHEN 0 THEN 'infinity' WHEN 1 THEN NULL ELSE TIMESTAMP '2026-01-01' + to_minutes(i) END AS ts,
	make_timestamp_ns(1767225600000000000 + i - 70000) AS nanos,
	DATE '2026-01-01' + (i // 1440)::INTEGER AS day,
	i % 3 = 0 AS flag,
	i % 4 AS file_row_number
FROM range(150000) r(i)`

var (
	conditions = []string{
		"name = 'a'", "name = 'ü' AND small = 1 AND odd > 0", "name = 'b' AND small = 2 OR tag LIKE 'u12%'", "name <> 'b'", "name IN ('a', '', 'none')", "name NOT IN ('ü')", "name LIKE 'a%'", "name IS NULL", "'b' < name",
		"coalesce(name, 'a') = 'a'", "name NOT IN ('a', NULL)", "tag LIKE 'u1%'", "tag = 'u7'",
		"small = 0", "small <> 2", "small > 1.5", "small IN (1, -3)", "small NOT IN (1, 2)", "small BETWEEN -1 AND 2", "small = '3'", "small > NULL",
		"small IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14)", "small <> 0 AND 8 // nullif(small, 0) > 1",
		"x > 30", "x <= 0.1", "10 >= x", "x NOT BETWEEN 5 AND 50.5", "x > 1e1", "x + small < 12", "x IS NOT NULL", "x > small", "x > 1000",
		"odd > 2", "odd < 2", "odd <> 3", "odd = 0", "odd >= 'inf'", "odd = 'nan'", "single = 0.1", "single > 0.1e0", "single < 1.1",
		"price = 1.10", "price > 2.345", "price < 3e0", "id = 9007199254740993", "id > 9007199254740992", "id > 5",
		"ts >= '2026-02-01'", "ts < DATE '2026-01-20' + INTERVAL 7 DAY", "ts <> '2026-01-01 00:05'", "hour(ts) < 6",
		"ts <= DATE '2026-01-02'", "ts > '2026-01-01 10:00:00'", "ts >= DATE '2026-01-02 10:00:00'", "day >= '2026-01-02 10:00:00'", "day < TIMESTAMP '2026-01-03'",
		"nanos > '2026-01-01'", "nanos <= '2026-01-01 00:00:00.000001'", "nanos > '2026-01-01 00:00:00.000001500'",
		"day = '2026-01-05'", "day > TIMESTAMP '2026-02-01 12:00'", "flag", "flag = false", "small", "file_row_number = 2", "true", "NULL",
	}
	keys     = []string{"name", "small", "odd", "price", "id", "flag", "date_trunc('month', ts)", "length(name)", "x > 0", "file_row_number"}
	measures = []string{
		"x", "small", "odd", "price", "single", "flag", "x * price", "1", "NULL", "CASE WHEN x > 10 THEN 1 ELSE 0 END",
		"(odd > 2 OR small = 1)::INT", "if(x < 0, small, x)",
		"CASE WHEN name = 'a' THEN x WHEN small < 0 THEN price END", "CASE WHEN small <> 0 THEN 8 // small ELSE 0.5 END",
	}
)

type fixture struct {
	engine     *duck.Engine
	stratified *scan.Source
	sampled    *scan.Source
	keyed      *scan.Source
	whole      *scan.Source
	table      string // a relation of its rows on this machine
	parsed     map[string]*syntax.Expr
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A Place is somewhere else for the table to lie than this machine.
type Place struct {
	// Changes is a list for REPLACE that rids the table of values that the place cannot hold.
	Changes string
	// Load makes a table there of a query's rows.
	Load func(engine *duck.Engine, rows string) (*catalog.Snapshot, site.Site)
}

func newFixture(t *testing.T, place *Place) *fixture {
	f := &fixture{engine: duck.Open(duck.Config{}), parsed: map[string]*syntax.Expr{}}
	t.Cleanup(f.engine.Close)
	ctx, dir := t.Context(), t.TempDir()
	path, rows := filepath.Join(dir, "t.parquet"), table
	if place != nil {
		rows = "SELECT * REPLACE (" + place.Changes + ") FROM (" + table + ") LIMIT 70000"
	}
	must(0, f.engine.Exec(ctx, "COPY ("+rows+") TO "+duck.Text(path)))

	now := must((&ingest.Watch{Engine: f.engine, Table: &catalog.Table{Sources: []catalog.Source{{Path: path}}}}).Survey(ctx))
	var at site.Site = site.Local{Engine: f.engine}
	f.table = now.Files.Reader()
	if place != nil {
		now, at = place.Load(f.engine, rows)
	}
	samples := &catalog.Samples{Columns: now.Columns}
	builder := sample.Builder{Engine: f.engine, Site: at, Samples: samples, Seed: 1, Files: now.Files, Budget: 1 << 30, Dir: dir}
	must(0, builder.Begin(ctx))
	keyed := &catalog.Family{Name: "keyed", Key: "tag", Pilot: 32, Deepest: 8}
	must(0, builder.Arrange(ctx, []*catalog.Family{{Name: "strata", Columns: []string{"name", "small"}, Cap: 1000}, keyed}))
	if place != nil { // for the reference
		must(builder.KeepLocally(ctx, 1<<30))
	}
	source := func(family *catalog.Family) *scan.Source {
		return &scan.Source{Name: family.Name, Site: at, Dir: dir, Segments: family.Segments, Columns: now.Columns, Distinct: samples.Distinct, Family: family}
	}
	f.sampled, f.stratified, f.whole = source(samples.Base()), source(samples.Families[1]), &scan.Source{Site: at, Files: now.Files, Columns: now.Columns}
	f.keyed = source(keyed)

	for _, sql := range slices.Concat(conditions, keys, measures) {
		query, _ := must(syntax.Read("SELECT " + sql + " FROM t")).(*syntax.Query)
		f.parsed[sql] = must(query.Parse(ctx, f.engine)).Items[0].Expr
	}
	return f
}

// Run tests the scanner that open makes, on a table at a place, or with nil on this machine.
func Run(t *testing.T, place *Place, open func(*duck.Engine) scan.Scanner) {
	f := newFixture(t, place)
	scanner := open(f.engine)
	pilot, deepest := f.sampled.Family.Pilot, f.sampled.Family.Deepest

	t.Run("each condition and its negation", func(t *testing.T) {
		if place != nil { // a scan takes a round trip there, so five conditions share one, as its keys
			for some := range slices.Chunk(conditions, 5) {
				request := &scan.Request{Source: f.sampled}
				for _, sql := range some {
					request.Keys = append(request.Keys, syntax.New(syntax.Not, "", f.parsed[sql]))
				}
				f.check(t, scanner, request, look(catalog.NoRows, pilot-8))
			}
			return
		}
		for _, sql := range conditions {
			for _, condition := range []*syntax.Expr{f.parsed[sql], syntax.New(syntax.Not, "", f.parsed[sql])} {
				f.check(t, scanner, &scan.Request{Source: f.sampled, Filter: []*syntax.Expr{condition}}, look(catalog.NoRows, pilot-8))
			}
		}
	})
	t.Run("random requests", func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			request := &scan.Request{Source: f.sampled}
			for range rapid.IntRange(0, 2).Draw(t, "conditions") {
				request.Filter = append(request.Filter, f.condition(t, 2))
			}
			for _, sql := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 2).Draw(t, "keys") {
				request.Keys = append(request.Keys, f.parsed[sql])
			}
			for _, sql := range rapid.SliceOfN(rapid.SampledFrom(measures), 0, 2).Draw(t, "measures") {
				request.Measures = append(request.Measures, scan.Measure{Expr: f.parsed[sql]})
			}
			if rapid.Bool().Draw(t, "stratified") {
				request.Source = f.stratified
				f.check(t, scanner, request, f.strata(t), f.strata(t))
				return
			}
			if end := f.sampled.Family.TierEnd(pilot); rapid.Bool().Draw(t, "by tiers") {
				f.check(t, scanner, request, look(catalog.NoRows, pilot), look(pilot, end), look(end, deepest))
				return
			}
			middle := catalog.Step(rapid.IntRange(int(deepest), int(pilot)).Draw(t, "step"))
			f.check(t, scanner, request, look(catalog.NoRows, middle), look(middle, max(deepest, middle-3)), scan.Look{Span: scan.Everything.Span, Groups: []string{}})
		})
	})
	t.Run("joins, units and bins", func(t *testing.T) { f.wider(t, scanner) })
	t.Run("files that are not sampled", func(t *testing.T) {
		f.check(t, scanner, &scan.Request{Source: f.whole, Keys: []*syntax.Expr{f.parsed["name"]}, Measures: []scan.Measure{{Expr: f.parsed["x"]}}}, scan.Everything)
	})
	t.Run("more groups than a code can number", func(t *testing.T) {
		key := syntax.New(syntax.Call, "epoch_ns", syntax.Col("nanos"))
		f.check(t, scanner, &scan.Request{Source: f.sampled, Keys: []*syntax.Expr{key}}, scan.Everything)
	})
	t.Run("large values keep their spread", func(t *testing.T) {
		near := syntax.New(syntax.Call, "+", f.parsed["small"], syntax.New(syntax.Number, "1e15"))
		measure := scan.Measure{Expr: near}
		result := must(scanner.Open(&scan.Request{Source: f.sampled, Measures: []scan.Measure{measure}}).Scan(t.Context(), scan.Everything))
		class := slices.IndexFunc(result.Groups[0].Classes, func(s scan.Summary) bool { return s.Class == 0 })
		if m := result.Groups[0].Classes[class].Measures[0]; math.Abs(m.M2/m.N-60.0/9) > 0.2 || math.Abs(m.Mean-1e15) > 0.25 {
			t.Errorf("mean %f, variance %g", m.Mean, m.M2/m.N)
		}
	})
	t.Run("failures are reported", func(t *testing.T) {
		request := &scan.Request{Source: f.sampled, Measures: []scan.Measure{{Expr: syntax.Col("tag")}}}
		if _, err := scanner.Open(request).Scan(t.Context(), scan.Everything); err == nil {
			t.Error("text was summed")
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := scanner.Open(&scan.Request{Source: f.sampled}).Scan(ctx, scan.Everything); !errors.Is(err, context.Canceled) {
			t.Errorf("after a cancel: %v", err)
		}
	})
}

func look(from, to catalog.Step) scan.Look { return scan.Look{Span: scan.Span{From: from, To: to}} }

// strata draws a look at some of the 60 strata, each over a span of its own.
func (f *fixture) strata(t *rapid.T) scan.Look {
	family, all := f.stratified.Family, look(0, catalog.NoRows)
	for _, id := range rapid.SliceOfNDistinct(rapid.Int32Range(0, 59), 0, 20, rapid.ID).Draw(t, "strata") {
		to := catalog.Step(rapid.IntRange(int(family.Deepest), int(family.Pilot)).Draw(t, "to"))
		from := to + catalog.Step(rapid.IntRange(0, 30).Draw(t, "steps"))
		if from > family.Pilot {
			from = catalog.NoRows
		}
		all.From = max(all.From, from)
		all.To = min(all.To, to)
		all.Strata = append(all.Strata, scan.Stratum{ID: id, Span: scan.Span{From: from, To: to}})
	}
	return all
}

func (f *fixture) condition(t *rapid.T, depth int) *syntax.Expr {
	switch op := rapid.SampledFrom([]syntax.Op{syntax.Column, syntax.Not, syntax.And, syntax.Or}).Draw(t, "op"); {
	case depth == 0 || op == syntax.Column:
		return f.parsed[rapid.SampledFrom(conditions).Draw(t, "condition")]
	case op == syntax.Not:
		return syntax.New(op, "", f.condition(t, depth-1))
	default:
		return syntax.New(op, "", f.condition(t, depth-1), f.condition(t, depth-1))
	}
}

type reporter interface {
	Context() context.Context
	Fatalf(string, ...any)
}

// A cell is a group's identity and a class.
type cell struct {
	id    string
	class catalog.Class
}

// check scans looks in turn with one cursor.
func (f *fixture) check(t reporter, scanner scan.Scanner, request *scan.Request, looks ...scan.Look) {
	cursor := scanner.Open(request)
	for _, look := range looks {
		sql, want, rows := f.reference(t.Context(), request, look)
		if look.Groups != nil { // ask for a few of the true groups
			look.Groups = nil
			for i, id := range slices.Compact(slices.Sorted(func(yield func(string) bool) {
				for at := range want {
					_ = yield(at.id)
				}
			})) {
				if i%32 == 0 {
					look.Groups = append(look.Groups, id)
				}
			}
			maps.DeleteFunc(want, func(at cell, _ *reading) bool { return !slices.Contains(look.Groups, at.id) })
		}
		result, err := cursor.Scan(t.Context(), look)
		if err != nil || result.Rows > rows || result.Rows < rows && len(request.Filter)+len(look.Groups) == 0 {
			t.Fatalf("%s\ngave %v, %v; want %d rows read", sql, result, err, rows)
		}
		for _, group := range result.Groups {
			for _, summary := range group.Classes {
				at := cell{duck.Identity(group.Key), summary.Class}
				if group.ID != at.id || !want[at].matches(summary) {
					t.Fatalf("%s\ngroup %v, class %d:\n got %v\nwant %v", sql, group.Key, summary.Class, summary, want[at])
				}
				delete(want, at)
			}
		}
		if len(want) > 0 {
			t.Fatalf("%s\nlacks %d groups", sql, len(want))
		}
	}
}

func (f *fixture) reference(ctx context.Context, request *scan.Request, look scan.Look) (sql string, cells map[cell]*reading, rows int64) {
	from, class := f.table, "0"
	if source := *request.Source; source.Family != nil {
		source.Site = site.Local{}
		within := func(span scan.Span) string {
			return fmt.Sprintf("%s BETWEEN %d AND %d", duck.Name(catalog.StepColumn), span.To, span.From-1)
		}
		wanted := within(look.Span)
		if source.Stratified() {
			wanted = "false"
		}
		for _, stratum := range look.Strata {
			wanted += fmt.Sprintf(" OR %s = %d AND %s", duck.Name(catalog.StratumColumn), stratum.ID, within(stratum.Span))
		}
		from, class = "(FROM "+source.Relation(source.Segments)+" WHERE "+wanted+")", duck.Name(catalog.ClassColumn)
	}
	rows, _ = must(f.engine.Rows(ctx, "SELECT count(*) FROM "+from))[0][0].(int64)
	unit := "tag"
	if !request.Source.Keyed() {
		unit = "position"
		from = "(SELECT *, row_number() OVER () AS position FROM " + from + ")"
	}
	from = request.Source.Joins.Widen(from, 0)
	sql = "SELECT " + class + ", 1e0"
	for _, measure := range request.Measures {
		sql += ", " + measure.Expr.String() + "::DOUBLE"
	}
	for _, key := range request.Keys {
		sql += ", " + key.String()
	}
	sql += ", " + unit + "::VARCHAR FROM " + from + " WHERE " + syntax.Join(append(slices.Clip(request.Filter), syntax.One), " AND ")

	cells, width := map[cell]*reading{}, 1+len(request.Measures)
	for _, row := range must(f.engine.Rows(ctx, sql)) {
		class, _ := row[0].(int64)
		unit, _ := row[len(row)-1].(string)
		at := cell{duck.Identity(row[1+width : len(row)-1]), catalog.Class(class)}
		if cells[at] == nil {
			cells[at] = &reading{moments: make([]stats.Moments, width), units: map[string][]stats.Moments{}}
		}
		cells[at].add(request, unit, row[1:1+width])
	}
	for _, r := range cells {
		r.finish(request)
	}
	return sql, cells, rows
}

func alike(a, b stats.Moments) bool {
	near := func(x, y float64) bool {
		return duck.Compare(x, y) == 0 || math.Abs(x-y) <= 1e-9*(1+math.Abs(y))
	}
	return a.N == b.N && near(a.Mean, b.Mean) && near(a.M2, b.M2) && near(a.Min, b.Min) && near(a.Max, b.Max)
}
