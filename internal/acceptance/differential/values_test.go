package differential

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// coldAndWarm runs a query often enough for both scanners to answer.
func (l *lab) coldAndWarm(sql string, check func(*ballpark.Answer) bool) {
	l.Helper()
	for run := range 3 {
		if answer := l.Query(sql); !check(answer) {
			l.Errorf("%s, run %d: got %v, bounds %v, exact %v, %v", sql, run, answer.Rows, answer.Bounds[:min(1, len(answer.Bounds))], answer.Exact, answer.Notes)
		}
	}
}

func rowsAre(want string) func(*ballpark.Answer) bool {
	return func(a *ballpark.Answer) bool { return fmt.Sprint(a.Rows) == want }
}

func TestNaNThatAFooterLeavesOut(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(100_000, "(i % 100)::DOUBLE AS x")
	must(l.DB.Add(t.Context(), "nans", []string{"../../../testdata/other-writers/nan-statistics.parquet"}, ballpark.AddOptions{}))
	l.coldAndWarm("SELECT count(*) FROM nans WHERE x < 200", rowsAre("[[800]]"))

	l.fromPyarrow("nan-statistics.parquet")
	l.coldAndWarm("SELECT avg(x) FROM t ERROR WITHIN 5%", rowsAre("[[NaN]]"))
	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	l.coldAndWarm("SELECT avg(x) FROM t ERROR WITHIN 5%", func(a *ballpark.Answer) bool { return rowsAre("[[NaN]]")(a) && a.Stats.Sample == "base" })
}

// Format 1 left such NaN in class 0, and marked that class as unbounded.
func TestSamplesThatMissedNaNAreBuiltAgain(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(100_000, "(i % 100)::DOUBLE AS x")
	description := must(filepath.Glob(filepath.Join(l.Dir, "store", "samples", "*", "*.json")))[0]
	_, text, _ := strings.Cut(string(must(os.ReadFile(description))), ",") // without its checksum
	must(0, os.WriteFile(description, []byte("{"+strings.Replace(text, `"class":0,`, `"class":0,"unbounded":true,`, 1)), 0o600))

	l.DB = l.Open(ballpark.Options{})
	c := claim("SELECT avg(x) FROM t", 0, 0.05)
	if answer := l.Exact(c); !strings.Contains(fmt.Sprint(answer.Notes), "NaN") {
		t.Errorf("notes %v", answer.Notes)
	}
	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	l.Estimated(c)
}

func TestSpreadFarFromZero(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(300_000, "if(i % 300 = 0, 'rare', 'usual') AS kind, if(kind = 'rare', 1.61e12 + i // 300, 1.6e12 + i * 1e5) AS ms")
	l.Query("CREATE SAMPLE kinds ON t STRATIFIED BY (kind) CAP 4000")
	l.Write("b", 1000, "'new' AS kind, 1.7e12 + i AS ms")
	for _, kind := range []string{"new", "rare"} {
		l.coldAndWarm("SELECT stddev(ms) FROM t WHERE kind = '"+kind+"' ERROR WITHIN 0.01%", func(a *ballpark.Answer) bool {
			return testlab.CellRight(a.Rows[0][0], a.Bounds[0][0], math.Sqrt(1000*1001/12.0), 1e-6) && a.Stats.Sample != ""
		})
	}
}

func TestTiesInTheFirstSortTerm(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(400_000, "i % 20 AS g, 100 + 10 * u(i, 0) + 60 * (g % 2) * u(i, 1) + g * g * g / 50 AS x")
	const top = "SELECT g FROM t GROUP BY g ORDER BY count(*) DESC, avg(x) DESC LIMIT 3"
	l.coldAndWarm(top+" ERROR WITHIN 1%", rowsAre("[[19] [17] [18]]"))
	l.coldAndWarm("SELECT g FROM ("+top+") ORDER BY g ERROR WITHIN 1%", rowsAre("[[17] [18] [19]]"))
	l.coldAndWarm("SELECT g, count(*) FROM t GROUP BY g ORDER BY 2 DESC, g DESC LIMIT 2 PRESERVE ORDER", rowsAre("[[19 20000] [18 20000]]"))

	// Here the pilot cannot tell the groups apart.
	l.Write("a", 400_000, "i % 100 AS g, 100 * u(i, 0) + g / 5 AS x")
	l.Add(1)
	l.coldAndWarm(top+" ERROR WITHIN 1%", func(a *ballpark.Answer) bool {
		return !slices.ContainsFunc(a.Rows, func(row []any) bool { return row[0].(int64) < 90 })
	})
}

func TestExactCountsAreFinishedInTheirTypes(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(400_000, "i % 2 AS g, u(i, 0) AS x")
	for _, having := range []string{"count(*) * 0.29 >= 58000", "count(*) * 0.29 = 58000", "ceil(count(*) / 1000) <= 200", "ln(count(*)) >= ln(200000)"} {
		l.coldAndWarm("SELECT g FROM t GROUP BY g HAVING "+having+" ERROR WITHIN 5%", rowsAre("[[0] [1]]"))
	}
	l.coldAndWarm("SELECT g, avg(x) FROM t GROUP BY g HAVING count(*) * 0.29 >= 58000 ERROR WITHIN 5%", func(a *ballpark.Answer) bool { return len(a.Rows) == 2 })
	for _, item := range []string{"count(*)::SMALLINT", "(count(*) * 100)::DECIMAL(6, 1)", "(sum(x) * 1e9)::INT", "(-count(*))::UBIGINT"} {
		if _, err := l.DB.Query(t.Context(), "SELECT "+item+" FROM t ERROR WITHIN 5%"); err == nil || !strings.Contains(strings.ToLower(err.Error()), "cast") {
			t.Errorf("%s: %v", item, err)
		}
	}
}

func TestNegativeZero(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(200_000, "2 * u(i, 0) - 1 AS c")
	groups := func(n int) func(*ballpark.Answer) bool {
		return func(a *ballpark.Answer) bool { return len(a.Rows) == n }
	}
	l.coldAndWarm("SELECT round(c), count(*) FROM t GROUP BY 1 ERROR WITHIN 5%", groups(3))
	l.coldAndWarm("SELECT concat(round(c), ' C'), count(*) FROM t GROUP BY round(c) ERROR WITHIN 5%", groups(3))
	l.coldAndWarm("SELECT concat(round(c), ' C'), count(*) FROM t GROUP BY 1 ERROR WITHIN 5%", groups(4))
	l.coldAndWarm("SELECT count(*) FROM t WHERE 1 / round(c) < 0 AND round(c) = 0 ERROR WITHIN 5%", func(a *ballpark.Answer) bool {
		return testlab.CellRight(a.Rows[0][0], a.Bounds[0][0], l.Exactly("SELECT count(*) FROM t WHERE c < 0 AND c > -0.5").Rows[0][0], 0.05)
	})
	l.Estimated(claim("SELECT concat(floor(c), ' C'), avg(c) FROM t GROUP BY floor(c)", 1, 0.05))
}

func TestTimesAroundAChangeOfTheClocks(t *testing.T) {
	t.Parallel()
	if !inNewYork(t) {
		return
	}
	l := newLab(t).table(200_000, "TIMESTAMP '2024-03-10 00:00' + to_seconds(floor(6 * 3600 * u(i, 0))::INT) + to_days(i::INT % 2 * 90) AS ts, u(i, 1) AS x")
	for _, instant := range []string{"2024-03-10 03:00:00-04", "2024-03-10 03:30:00-04", "2024-06-08 03:00:00-04"} {
		for range 3 {
			l.Estimated(claim("SELECT month(ts), count(*), sum(x) FROM t WHERE ts >= TIMESTAMPTZ '"+instant+"' AND ts < '2025-01-01' GROUP BY 1", 1, 0.05))
		}
	}
}

func TestBoundsThatCloseAreStillAnEstimate(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(400_000, "(1 + floor(5 * u(i, 0)))::INT AS grade")
	for _, sql := range []string{"SELECT median(grade) FROM t", "SELECT max(m) FROM (SELECT median(grade) AS m FROM t GROUP BY grade > 0)"} {
		l.coldAndWarm(sql+" ERROR WITHIN 5%", func(a *ballpark.Answer) bool {
			return !a.Exact && a.Confidence == 0.95 && a.Bounds[0][0] != nil && *a.Bounds[0][0] == ballpark.Bound{Lo: 3, Hi: 3}
		})
	}
}

func TestExtremeScales(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t)
	l.Write("a", 100_000, "exp(z(i, 0)) AS x, x * 1e-170 AS tiny, x * 1e-100 AS little, x * 1e170 AS vast")
	for seed := range uint64(4) {
		l.Add(seed)
		for _, aggregate := range []string{"avg(tiny)", "sum(tiny)", "stddev(little)", "sum(little) / sum(tiny)", "avg(vast)"} {
			l.Right(claim("SELECT "+aggregate+" FROM t", 0, 0.05))
		}
		l.Estimated(claim("SELECT avg(little) FROM t", 0, 0.05))
	}
}

func TestAnExactFallbackStreams(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(300_000, "300000 - i AS id, u(i, 0) AS x")
	session := l.Open(ballpark.Options{ResultBytes: 1 << 20}).Session()
	must(session.Query(t.Context(), "SET error = '5%'"))
	next := int64(1)
	for part, err := range session.Stream(t.Context(), "SELECT id, sum(x) AS id FROM t GROUP BY 1") {
		for _, row := range must(part, err).Rows {
			if row[0] != next || part.Columns[1].Name != "id" {
				t.Fatalf("row %d is %v, in columns %v", next, row, part.Columns)
			}
			next++
		}
	}
	if next != 300_001 {
		t.Errorf("%d rows", next-1)
	}
}

func TestWhatQueriesCollectIsCapped(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(50_000, "i AS id, u(i, 0) AS x")
	stored := func() int {
		return len(must(filepath.Glob(filepath.Join(l.Dir, "store", "samples", "*", "*-lessons", "*"))))
	}
	usual := claim("SELECT id % 2, avg(x) FROM t GROUP BY 1", 1, 0.2)
	l.Estimated(usual)
	l.Estimated(usual)
	for n := range 200 {
		l.Query(fmt.Sprintf("SELECT id > %d, avg(x) FROM t GROUP BY 1 ERROR WITHIN 20%%", 20_000+n))
	}
	if files := stored(); files != 2*(192+1) {
		t.Errorf("%d files are stored", files)
	}
	l.Write("b", 100, "i AS id, u(i, 0) AS x")
	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	if answer := l.Estimated(usual); testlab.Noted(answer, ballpark.NoteLearned) || stored() != 2*(8+1) {
		t.Errorf("after a refresh, %d files are stored, and the notes are %v", stored(), answer.Notes)
	}
}
