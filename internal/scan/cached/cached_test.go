package cached_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark/internal/scan/cached"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	"github.com/ballpark-sql/ballpark/internal/testbed/shop"
)

const trips = testbed.Trips + ", CASE WHEN i % 9000 = 4500 THEN 'voucher' WHEN i % 2 = 0 THEN 'a' ELSE 'z' || i % 3 END AS kind"

func tripsRig(t *testing.T, rows int) *rig {
	return newRig(t).write("t/a.parquet", 0, rows, trips).record("t")
}

// names lists the columns and expressions that are cached.
func (r *rig) names() string {
	var names []string
	for _, entry := range testbed.Must(r.cache.List()) {
		names = append(names, entry.Column)
	}
	return strings.Join(names, " ")
}

func TestTheShopsQueriesNeedOnlyItsColumns(t *testing.T) {
	slow(t)
	r := newRig(t)
	r.config.PartRows = 0
	r = r.restart()
	testbed.Must(0, shop.Generate(t.Context(), r.Dir, 1_000_000))
	r.record(shop.Tables...)
	for _, template := range append(shop.Analyst(), shop.Others()...) {
		sql := template.Fills(rand.New(rand.NewPCG(1, 1)))[0]
		if _, err := r.passes(sql); err == nil && template.Section <= 4 {
			r.check(sql)
		}
	}
	if names := r.names(); strings.Contains(names, `"`) {
		t.Errorf("an expression was cached, among %s", names)
	}
}

func TestNewLiteralsAndFunctionsNeedNoFill(t *testing.T) {
	slow(t)
	r := tripsRig(t, 70000).write("cities/a.parquet", 0, 40, "i::INT AS city, 'r' || i % 3 AS region").record("cities")
	r.check("SELECT region, kind, sum(seats), min(ts) FROM t JOIN cities USING (city) GROUP BY ALL")
	r = r.restart()
	for _, sql := range []string{
		"SELECT month(ts), sum(seats * city * 0.5) FROM t WHERE ts >= '2026-01-03 10:11:12.5' GROUP BY 1",
		"SELECT upper(kind), city // 4, stddev(seats) FROM t WHERE kind LIKE '%1' OR city > seats GROUP BY ALL",
		"SELECT sum(CASE WHEN ts < DATE '2026-01-09' THEN seats ELSE 0 END) FROM t JOIN cities USING (city) WHERE region <> 'r1'",
		"SELECT avg(CASE WHEN region = 'r1' THEN city * seats * 0.5 ELSE 0 END) FROM t JOIN cities USING (city)",
		"SELECT sum(CASE WHEN city > 1 THEN ln(city - 1) END) FROM t",
		"SELECT avg(CASE WHEN ts < '2026-01-03 10:11:12' THEN seats END), count_if(ts > '2026-01-04 01:02:03') FROM t",
		"SELECT avg((ts < '2026-01-03 10:11:12')::DOUBLE), sum(if(kind = 'a', seats, NULL)) FROM t",
	} {
		pass, program := r.prepare(sql)
		if program.Missing() {
			t.Fatalf("%s needs a fill", sql)
		}
		r.compare(sql, pass, testbed.Must(program.Run(t.Context())))
	}
}

func TestZonesSkipTiles(t *testing.T) {
	r := tripsRig(t, 40000)
	for condition, most := range map[string]int64{
		"kind = 'voucher'": 4 * 2048, "ts >= DATE '2026-01-10'": 2 * 2048, "id = 77": 2048, "day(ts) = 2": 4 * 2048, "seats = 9": 0,
	} {
		sql := "SELECT count(*) FROM t WHERE " + condition
		examined := r.check(sql)
		if _, program := r.prepare(sql); examined > most || program.Rows() != examined {
			t.Errorf("%s: %d rows were examined and %d foreseen, want at most %d", condition, examined, program.Rows(), most)
		}
	}
}

func TestAnswersDoNotDependOnThreads(t *testing.T) {
	slow(t)
	r := tripsRig(t, 30000)
	for _, sql := range []string{
		"SELECT city, sum(drift), var_pop(fare) FROM t GROUP BY 1",
		"SELECT id % 1000 * 7, ts::DATE, rider % 997, sum(drift) FROM t GROUP BY ALL",
		"SELECT id % 1000 * 7, ts::DATE, rider % 997, sum(seats) FROM t GROUP BY ALL",
	} {
		var first [][]any
		for _, threads := range []int{1, 2, 5} {
			r.config.Threads = threads
			r = r.restart()
			pass, _ := r.prepare(sql)
			result := testbed.Must(r.answer(pass))
			rows := testbed.Must(r.read(pass, result.Relation)).Rows
			result.Release()
			if first != nil && !reflect.DeepEqual(rows, first) {
				t.Errorf("%s differs on %d threads", sql, threads)
			}
			first = rows
		}
	}
}

func TestColumnsWithTooManyValuesForADictionary(t *testing.T) {
	slow(t)
	r := newRig(t).write("t/a.parquet", 0, 20000, `'text ' || i AS note, (hash(i) >> 2)::BIGINT AS vast, (i % 3)::INT AS k,
		CASE i % 100 WHEN 0 THEN 'nan' WHEN 1 THEN '-inf' WHEN 2 THEN NULL WHEN 3 THEN '-0.0' ELSE u(i, 0) - 0.5 END::DOUBLE AS x,
		(u(i, 1) * 9)::FLOAT AS f`).record("t")
	r.config.MemoryBytes = 1 << 20
	r = r.restart()
	for _, sql := range []string{
		"SELECT k, min(x), max(x), count(x), sum(f * 2e0), max(f) FROM t WHERE x > -0.25 AND f <> 1.5 GROUP BY 1",
		"SELECT count(*) FILTER (x >= 0), count(*) FILTER (x < 0), count(*) FILTER (x = 'nan'), count(*) FILTER (f <= 0.1) FROM t",
		"SELECT floor(f), vast % 3, sum(vast), stddev(f) FROM t WHERE note LIKE '%77%' GROUP BY ALL",
	} {
		r.check(sql)
	}
	for _, sql := range []string{"SELECT note, count(*) FROM t GROUP BY 1", "SELECT DISTINCT x FROM t"} {
		if _, err := r.restart().scanner.Prepare(t.Context(), testbed.Must(r.passes(sql))[0]); !errors.Is(err, cached.ErrUnsupported) {
			t.Errorf("%s: got %v, want the refusal to be remembered", sql, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	slow(t)
	r := tripsRig(t, 30000).write("twice/a.parquet", 0, 80, "(i // 2)::INT AS city, i AS n").record("twice")
	r.config.MemoryBytes = 1 << 20
	r = r.restart()
	for _, sql := range []string{
		"SELECT count(*) FROM t LEFT JOIN twice USING (city)",
		"SELECT sum(n) FROM t JOIN (FROM twice WHERE n < 9) USING (city)",
		"SELECT sum(seats * 1000000000) FROM t",
		"SELECT id, rider, sum(seats), min(ts), max(ts), stddev(seats) FROM t GROUP BY ALL",
	} {
		if _, err := r.answer(testbed.Must(r.passes(sql))[0]); !errors.Is(err, cached.ErrUnsupported) {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	crowded := testbed.Must(r.passes("SELECT id, rider, sum(seats), min(ts), max(ts), stddev(seats) FROM t GROUP BY ALL"))[0]
	if _, err := r.scanner.Prepare(t.Context(), crowded); !errors.Is(err, cached.ErrUnsupported) {
		t.Errorf("a pass that was given up would be run again: %v", err)
	}
	r.check("SELECT city, count(*) FROM t GROUP BY 1") // the refusals hold no memory
}

func TestManyCellsWithNoPartials(t *testing.T) {
	slow(t)
	r := tripsRig(t, 30000)
	r.check("SELECT DISTINCT rider, city, kind FROM t")
	r.check("SELECT DISTINCT id, rider, ts FROM t WHERE seats = 2")
}

func TestTimeZonesShareNothingThatDependsOnThem(t *testing.T) {
	slow(t)
	r := newRig(t).write("t/a.parquet", 0, 9000, `TIMESTAMPTZ '2024-03-01 00:00:00+00' + to_seconds(i * 421) AS tz,
		TIMESTAMPTZ '1883-11-01 00:00:00+00' + to_seconds(i * 421) AS old, tz::TIMESTAMP AS ts`).record("t")
	for _, zone := range []string{"America/New_York", "Asia/Kathmandu"} {
		testbed.Must(0, r.engine.Exec(t.Context(), "SET GLOBAL TimeZone = '"+zone+"'"))
		r = r.restart()
		r.check("SELECT tz::DATE, hour(tz), count(*) FROM t WHERE tz >= '2024-03-05' GROUP BY ALL")
		r.check("SELECT minute(tz), count(*) FROM t GROUP BY ALL")
		r.check("SELECT hour(old), count(*) FROM t GROUP BY ALL")
		r.check("SELECT count(*) FROM t WHERE ts >= TIMESTAMPTZ '2024-03-10 07:10:00+00'")
	}
}
