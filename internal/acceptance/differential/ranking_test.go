package differential

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// A ranked is a query whose last column is ranked, and whose other columns are keys.
type ranked struct {
	sql, tail string // the tail holds any ORDER BY and LIMIT, and the clauses
	// resolution is a share of the larger value.
	resolution float64
	// asked reports whether the order of two rows is promised. It is nil for all pairs.
	asked func(a, b []any) bool
	top   int
}

// misorder says what is wrong with the order of an answer, or nothing.
func (l *lab) misorder(q ranked, answer *ballpark.Answer) string {
	all, last := l.Exactly(q.sql), len(answer.Columns)-1
	truth := map[string]float64{}
	for _, row := range all.Rows {
		truth[duck.Identity(row[:last])], _ = ballpark.Float(row[last])
	}
	if want := map[bool]int{true: q.top, false: len(truth)}[q.top > 0]; len(answer.Rows) != want || !answer.Met || !answer.Complete {
		return fmt.Sprintf("%d rows of %d: %v", len(answer.Rows), want, answer.Notes)
	}
	least := math.Inf(1)
	for i, a := range answer.Rows {
		x := truth[duck.Identity(a[:last])]
		for j, b := range answer.Rows {
			y, shown := truth[duck.Identity(b[:last])], duck.Compare(a[last], b[last])
			tied := slices.Contains(answer.Ties, [2]int{i, j}) || slices.Contains(answer.Ties, [2]int{j, i})
			if i == j || shown < 0 || q.asked != nil && !q.asked(a, b) {
				continue
			}
			if !tied && (x <= y || shown == 0) || y-x > q.resolution*max(math.Abs(x), math.Abs(y))+1e-9*math.Abs(x) {
				return fmt.Sprintf("%v is shown at or above %v, and the truths are %v and %v; ties %v", a, b, x, y, answer.Ties)
			}
		}
		least = min(least, x)
	}
	for _, row := range answer.Rows {
		delete(truth, duck.Identity(row[:last]))
	}
	for _, y := range truth {
		if y-least > q.resolution*math.Abs(y) {
			return fmt.Sprintf("a group with %v is left out, and one with %v shown", y, least)
		}
	}
	return testlab.RowsFault(answer, all, last, math.Inf(1))
}

// ranks counts wrong answers over seeds, and gives the share of the rows that each query read.
func (l *lab) ranks(seeds int, rebuild func(uint64), queries ...ranked) (shares []float64) {
	l.Helper()
	wrong, shares := make([]int, len(queries)), make([]float64, len(queries))
	for seed := range seeds {
		rebuild(uint64(seed))
		for i, q := range queries {
			answer := l.Query(q.sql + " " + q.tail)
			if fault := l.misorder(q, answer); fault != "" {
				wrong[i]++
				l.Logf("seed %d: %s %s: %s", seed, q.sql, q.tail, fault)
			}
			shares[i] += float64(answer.Stats.RowsRead) / float64(answer.Stats.RowsTotal) / float64(seeds)
		}
	}
	for i, q := range queries {
		if l.Logf("%d of %d wrong, %.1f%% of the rows read: %s %s", wrong[i], seeds, 100*shares[i], q.sql, q.tail); 20*wrong[i] > seeds {
			l.Error("that is more than 5%")
		}
	}
	return shares
}

func consecutive(a, b []any) bool {
	return duck.Identity(a[1:len(a)-1]) == duck.Identity(b[1:len(b)-1]) && math.Abs(float64(a[0].(int64)-b[0].(int64))) == 1
}

func TestOrdersHold(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	l.Write("a", 600_000, `floor(8 * u(i, 0) ^ 1.5)::INT AS k, i % 2 AS side, i // 100000 AS month, u(i, 1) AS noise,
		[10, 14, 30, 25, 50, 20, 70, 40][1 + k] + 60 * side + 10 * z(i, 2) AS x, 50 + k // 2 * 10 + 20 * noise AS twin, 50 + 9 * (month % 3) + 20 * z(i, 4) AS wave`)
	must(l.DB.Add(t.Context(), "borders", []string{l.Save("borders.csv", "a,b\n0,2\n2,4\n7,4\n9,1\n")}, ballpark.AddOptions{}))
	const by = " FROM t GROUP BY k"
	queries := []ranked{
		{sql: "SELECT k, avg(x) FROM t WHERE side = 0 GROUP BY k", tail: "PRESERVE ORDER"},
		{sql: "SELECT k, 5 - sum(x) / 1e3 FROM t WHERE side = 1 AND k IN (0, 1, 3) GROUP BY k", tail: "PRESERVE ORDER"},
		{sql: "SELECT k, count(*) FROM t WHERE noise < 0.5 GROUP BY k", tail: "ORDER BY 2 DESC LIMIT 2 PRESERVE ORDER", top: 2},
		{sql: "SELECT k, avg(twin)" + by, tail: "PRESERVE ORDER RESOLUTION 3%", resolution: 0.03},
		{sql: "SELECT k, avg(twin)" + by, tail: "ORDER BY 2 DESC LIMIT 3 PRESERVE ORDER RESOLUTION 3% ERROR WITHIN 2%", resolution: 0.03, top: 3},
		{sql: "SELECT k, side, avg(x) FROM t GROUP BY ALL", tail: "PRESERVE ORDER RESOLUTION 10%", resolution: 0.1},
		{sql: "SELECT side, sum(x) / sum(noise) FROM t GROUP BY 1", tail: "PRESERVE ORDER"},
		{sql: "SELECT month, side, avg(wave) FROM t GROUP BY ALL", tail: "PRESERVE TREND", asked: consecutive},
		{sql: "SELECT k, avg(twin)" + by, tail: "PRESERVE NEIGHBORS IN borders", asked: func(a, b []any) bool {
			return slices.Contains([][2]any{{int64(2), int64(0)}, {int64(4), int64(2)}, {int64(7), int64(4)}}, [2]any{a[0], b[0]})
		}},
		{sql: "SELECT side, avg(x) FROM t GROUP BY 1", tail: "PRESERVE ORDER USING IFOCUS"},
		{sql: "SELECT side, sum(x) FROM t GROUP BY 1", tail: "PRESERVE ORDER USING IREFINE"},
		{sql: "SELECT side, count(*) FROM t WHERE x > 60 GROUP BY 1", tail: "PRESERVE ORDER USING ROUNDROBIN"},
	}
	for i, share := range l.ranks(20, l.Add, queries...) {
		if share > 0.25 {
			t.Errorf("query %d read too much to have been estimated", i)
		}
	}

	const partly = "SELECT k, avg(twin)" + by + " PRESERVE ORDER MISTAKES 20%"
	if answer := l.Query(partly); answer.Exact || !answer.Met || len(answer.Ties) < 4 || len(answer.Ties) > 5 {
		t.Errorf("four of 28 pairs are too close, and five may be left: ties %v, notes %v", answer.Ties, answer.Notes)
	}
	if answer := l.Query("SELECT k, count(*), avg(x) AS v" + by + " HAVING v > 52 PRESERVE ORDER OF v"); len(answer.Rows) != 5 || answer.Rows[0][0] != int64(6) || answer.Exact {
		t.Errorf("with HAVING: %v %v", answer.Rows, answer.Notes)
	}
	if answer := l.Query("SELECT 'k' || k, avg(x) FROM t GROUP BY 1 PRESERVE NEIGHBORS IN borders"); answer.Promise != "" || !testlab.Noted(answer, ballpark.NoteTies) {
		t.Errorf("keys that match no pair: %q %v", answer.Promise, answer.Notes)
	}
	for _, sql := range []string{"SELECT k, count(*), avg(x)" + by + " PRESERVE ORDER", "SELECT k, avg(x)" + by + " PRESERVE ORDER OF k", "SELECT k, avg(x)" + by + " PRESERVE NEIGHBORS IN t"} {
		if _, err := l.DB.Query(t.Context(), sql); err == nil {
			t.Errorf("%s was accepted", sql)
		}
	}
}

func TestTwoAggregatesAreRankedAtOnce(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	// Each aggregate separates easily the pair that the other finds close.
	l := newLab(t)
	l.Write("a", 600_000, "i % 3 AS k, [10, 11, 40][1 + k] + 5 * z(i, 0) AS x, [90, 50, 51][1 + k] + 5 * z(i, 2) AS y")
	for seed := range uint64(10) {
		l.Add(seed)
		answer := l.Query("SELECT k, avg(x) AS x, sum(y) AS y FROM t GROUP BY k PRESERVE ORDER OF x PRESERVE ORDER OF y AT CONFIDENCE 99.9%")
		rows := answer.Rows
		if answer.Exact || !answer.Met || len(answer.Ties) > 0 || fmt.Sprint(rows[0][0], rows[1][0], rows[2][0]) != "2 1 0" ||
			duck.Compare(rows[2][2], rows[0][2]) <= 0 || duck.Compare(rows[0][2], rows[1][2]) <= 0 {
			t.Errorf("seed %d: %v, ties %v, notes %v", seed, rows, answer.Ties, answer.Notes)
		}
	}
	if answer := l.Query("SELECT k, avg(x) AS x, count(*) AS n FROM t GROUP BY k PRESERVE ORDER OF x PRESERVE ORDER OF n"); len(answer.Ties) != 3 {
		t.Errorf("three equal counts have ties %v", answer.Ties)
	}
}

func TestGroupsSettleOneByOne(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(2_000_000, "i % 4 AS k, [10, 50, 51, 90][1 + k] + 20 * z(i, 0) AS x")
	const sql = "SELECT k, avg(x) FROM t GROUP BY k PRESERVE ORDER"
	var seen [][]bool
	final := must(l.DB.Query(t.Context(), sql, ballpark.OnInterim(func(answer *ballpark.Answer) { seen = append(seen, answer.Settled) })))
	if !slices.ContainsFunc(seen, func(settled []bool) bool { return slices.Equal(settled, []bool{true, false, false, true}) }) || slices.Contains(final.Settled, false) {
		t.Errorf("settled %v, then %v", seen, final.Settled)
	}
	width := func(r int) float64 { return final.Bounds[r][1].Hi - final.Bounds[r][1].Lo }
	if width(0) < 2*width(1) {
		t.Errorf("a group that settled early was read on: widths %v and %v", width(0), width(1))
	}
	if cut := l.Query(sql + " WITHIN 0.001 MILLISECONDS"); cut.Met || !slices.Equal(cut.Ties, [][2]int{{1, 2}}) {
		t.Errorf("cut short: ties %v, notes %v", cut.Ties, cut.Notes)
	}
}

func TestExactTiesEnd(t *testing.T) {
	slow.Test(t)
	// The sums differ by a part in a million, and those ranked 5 and 6 not at all.
	l := newLab(t).table(1_000_000, "i % 100000 AS k, 100000 + CASE WHEN i < 100000 THEN k + (k = 99994)::INT ELSE 0 END AS x")
	answer := l.Query("SELECT k, sum(x) FROM t GROUP BY k ORDER BY 2 DESC LIMIT 5 PRESERVE ORDER")
	var keys []any
	for _, row := range answer.Rows {
		keys = append(keys, row[0])
	}
	if fmt.Sprint(keys) != "[99999 99998 99997 99996 99994]" || !slices.Equal(answer.Ties, [][2]int{{4, 5}}) || !testlab.Noted(answer, ballpark.NoteTies) || !answer.Met {
		t.Errorf("keys %v, ties %v, notes %v", keys, answer.Ties, answer.Notes)
	}
	if answer := l.Query("SELECT k % 3, count(*) FROM t WHERE k < 99999 GROUP BY 1 PRESERVE ORDER"); len(answer.Ties) != 3 {
		t.Errorf("three equal counts have ties %v", answer.Ties)
	}
}

func TestOrdersHoldOnRealData(t *testing.T) {
	dir := os.Getenv("BALLPARK_DATA")
	if dir == "" {
		t.Skip("BALLPARK_DATA is not set")
	}
	const carriers, origins = "SELECT carrier, avg(arr_delay) FROM t GROUP BY 1", "SELECT origin, count(*) FROM t GROUP BY 1"
	const weeks, countries = "SELECT week(date), avg(delay) FROM t GROUP BY 1", "SELECT Country, sum(Quantity * UnitPrice) FROM t GROUP BY 1"
	anything := math.Inf(1) // for an absolute resolution, where only the pairs not tied are checked
	for file, queries := range map[string][]ranked{
		"nyc_flights.parquet": {{sql: carriers, tail: "PRESERVE ORDER"}, {sql: carriers, tail: "PRESERVE ORDER RESOLUTION 5", resolution: anything}},
		"flights3m.parquet": {
			{sql: origins, tail: "ORDER BY 2 DESC LIMIT 10 PRESERVE ORDER", top: 10},
			{sql: "SELECT origin, count(*) FROM t WHERE delay > 15 GROUP BY 1", tail: "ORDER BY 2 DESC LIMIT 10 PRESERVE ORDER RESOLUTION 10%", top: 10, resolution: 0.1},
			{sql: weeks, tail: "PRESERVE TREND", asked: consecutive}, {sql: weeks, tail: "PRESERVE TREND RESOLUTION 2", asked: consecutive, resolution: anything},
		},
		"online_retail.parquet": {
			{sql: countries, tail: "PRESERVE ORDER"}, {sql: countries, tail: "ORDER BY 2 DESC LIMIT 5 PRESERVE ORDER RESOLUTION 10%", top: 5, resolution: 0.1},
		},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			l, path := newLab(t), filepath.Join(dir, file)
			l.Know(path)
			budget := map[bool]float64{false: 1}[file == "flights3m.parquet"]
			l.ranks(20, func(seed uint64) {
				must(l.DB.Add(t.Context(), "t", []string{path}, ballpark.AddOptions{Budget: budget, Seed: &seed}))
				for _, q := range queries {
					l.Query(q.sql + " " + q.tail) // takes any census or range
				}
			}, queries...)
		})
	}
}
