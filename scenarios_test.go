package ballpark_test

// Each test here is a way in which sampling has misled people.

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func TestTinyGroupsAreNeverMissing(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(400_000, `CASE WHEN i % 20000 = 7 THEN 'tiny' WHEN i % 100 = 0 THEN 'small' ELSE 'big' END AS service,
		i % 3 AS region, 100 * u(i, 0) AS x, CASE WHEN i >= 399990 THEN 'late' ELSE 'early' END AS era`)
	if answer := l.Exact(claim("SELECT service, count(*) FROM t GROUP BY service", 1, 0.05)); answer.Stats.RowsRead > 0 {
		t.Errorf("the census has these counts, and %d rows were read", answer.Stats.RowsRead)
	}
	l.Right(claim("SELECT service, count(*) FROM t WHERE x > 30 GROUP BY service", 1, 0.05))
	l.Right(claim("SELECT service, region, count(*), avg(x) FROM t GROUP BY ALL", 2, 0.05))
	l.Right(claim("SELECT service, x > 99.99, count(*) FROM t GROUP BY ALL", 2, 0.05))
	l.Estimated(claim("SELECT service, avg(x) FROM t WHERE service <> 'tiny' GROUP BY service", 1, 0.2))

	l.Right(claim("SELECT era, sum(x) FROM t GROUP BY era", 1, 0.05))
	l.Exact(claim("SELECT DISTINCT era FROM t", 1, 0.05))
	l.Exact(claim("SELECT min(x), max(era) FROM t", 0, 0.05))
}

func TestSmallTablesAreExact(t *testing.T) {
	for _, rows := range []int{0, 1, 5, 100_000} {
		l := newLab(t)
		path := l.Write("a", rows, "i % 2 AS k, u(i, 0) AS x")
		must(l.DB.Add(t.Context(), "t", []string{path}, ballpark.AddOptions{}))
		if answer := l.Exact(claim("SELECT count(*), sum(x), avg(x) FROM t", 0, 0.05)); !testlab.Noted(answer, ballpark.NoteExact) {
			t.Errorf("%d rows: no note says why", rows)
		}
		l.Add(1)
		l.Right(claim("SELECT k, count(*), avg(x) FROM t GROUP BY k", 1, 0.05))
	}
}

func TestSelectiveFiltersGiveNoFalseZero(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(1_000_000, "i AS id, 1 + u(i, 0) AS x")
	for _, filter := range []string{"id % 1000 = 1", "id IN (5, 500001, 999999)", "id < 0", "x > 1.9999"} {
		l.Right(claim("SELECT count(*), sum(x), avg(x) FROM t WHERE "+filter, 0, 0.05))
		l.Right(claim("SELECT count(*) FILTER ("+filter+"), avg(x) FROM t", 0, 0.05))
	}
	// An absolute error lets the samples answer, with bounds that do not rule the rows out.
	answer := l.Query("SELECT count(*) FROM t WHERE id IN (5, 500001, 999999) ERROR WITHIN 5% OR 1000")
	if bound := answer.Bounds[0][0]; bound == nil || bound.Lo > 3 || bound.Hi < 3 || bound.Hi > 1003 {
		t.Errorf("%v with bounds %v", answer.Rows, bound)
	}
}

func TestZeroWidthOnlyWhenProven(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(400_000, `CASE WHEN i % 50000 = 1 THEN 'few' ELSE 'many' END AS k,
		CASE WHEN i % 100000 = 3 THEN 11 WHEN i % 2 = 0 THEN 20 * u(i, 0) ELSE 10 END AS x, i % 2 AS odd, 7 AS seven`)
	// Nearly every odd row has 10, and no sample is likely to show one that does not.
	if answer := l.Estimated(claim("SELECT avg(x) FROM t WHERE odd = 1", 0, 0.05)); answer.Bounds[0][0] == nil || answer.Bounds[0][0].Lo == answer.Bounds[0][0].Hi {
		t.Errorf("equal sampled values gave bounds %v", answer.Bounds[0][0])
	}
	if answer := l.Estimated(claim("SELECT round(avg(x)) FROM t", 0, 0.01)); answer.Bounds[0][0] == nil {
		t.Error("a rounded estimate passed for exact")
	}
	l.Right(claim("SELECT k, avg(x) FROM t GROUP BY k", 1, 0.05))
	if answer := l.Estimated(claim("SELECT avg(seven) FROM t WHERE x > 3", 0, 0.05)); !answer.Exact {
		t.Error("the column's range proves its average")
	}
}

func TestPrecisionAndOddNumbers(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(300_000, `1000000000000000 + hash(i)::HUGEINT % 1000 + 500 * (i % 3) AS wide, wide::BIGINT AS big,
		9007199254740992 + i % 3 AS id, ('1234567890123456789012345678901234' || i % 3 || '.25')::DECIMAL(38, 2) AS label,
		(1e20 * u(i, 0))::DECIMAL(38, 2) AS amount, CASE i WHEN 30 THEN 'nan' WHEN 31 THEN 'inf' ELSE u(i, 1) END::DOUBLE AS odd`)
	l.Estimated(claim("SELECT id, label, sum(amount), avg(big), sum(big) FROM t GROUP BY ALL", 2, 0.05))
	l.Estimated(claim("SELECT id, avg(big - 1000000000000000) FROM t GROUP BY id", 1, 0.05))
	l.Estimated(claim("SELECT id, sum(odd), avg(odd), count(odd) FROM t GROUP BY id", 1, 0.05))
	l.Estimated(claim("SELECT count(*), avg(amount) FROM t WHERE odd > 0.5 AND id = 9007199254740993", 0, 0.1))
	l.Right(claim("SELECT id, sum(id) FROM t GROUP BY id", 1, 1e-20))

	const sql = "SELECT id, avg(big) FROM t GROUP BY id"
	for range 3 { // cold, then warm
		answer := l.Query(sql + " ERROR WITHIN 20 AT CONFIDENCE 99.9%")
		if fault := l.Fault(claim(sql, 1, 20/1e15), answer); fault != "" || answer.Exact {
			t.Errorf("within 20 of 1e15: %s %v", fault, answer.Notes)
		}
	}
}

func TestNullsFollowSQL(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(600_000, `['a', '', NULL, 'void'][1 + i % 4] AS k, CASE WHEN u(i, 0) < 0.01 THEN 5 + u(i, 1) END AS sparse,
		CASE WHEN i % 4 < 3 THEN u(i, 2) END AS x, NULL::INT AS nothing`)
	l.Estimated(claim("SELECT k, avg(sparse), sum(sparse), count(sparse), count(k) FROM t WHERE k IS NOT NULL GROUP BY k", 1, 0.3))
	l.Estimated(claim("SELECT k, avg(x), count(*) FROM t WHERE k IS DISTINCT FROM 'void' GROUP BY k", 1, 0.05))
	l.Right(claim("SELECT k, avg(x), sum(x), count(x), coalesce(sum(x), -1) FROM t GROUP BY k", 1, 0.05))
	l.Right(claim("SELECT avg(nothing), sum(nothing), count(nothing) FROM t", 0, 0.05))
	l.Estimated(claim("SELECT count(*) FROM t WHERE NOT (x > 0.5 OR k = 'a')", 0, 0.05))
}

func TestCutsAreMadeAtFullScale(t *testing.T) {
	l := newLab(t).table(400_000, "i % 4 AS k, [5, 9.99, 10.01, 20][1 + i % 4] * (0.5 + (i // 4 % 1000 + 0.5) / 1000) AS x")
	keys := func(sql string) (keys []int64) {
		answer := l.Query(sql + " AT CONFIDENCE 99.9%")
		if strings.Contains(sql, "2%") && answer.Exact {
			t.Errorf("%s ran exactly: %v", sql, answer.Notes)
		}
		for _, row := range answer.Rows {
			keys = append(keys, row[0].(int64))
		}
		return keys
	}
	const having = "SELECT k, sum(x) FROM t GROUP BY k HAVING sum(x) > 1e6"
	if got := keys(having + " ERROR WITHIN 2%"); slices.Contains(got, 0) || !slices.Contains(got, 3) {
		t.Errorf("within 2%%: groups %v", got)
	}
	if got := keys(having + " ERROR WITHIN 0.05%"); !slices.Equal(got, []int64{2, 3}) {
		t.Errorf("within 0.05%%: groups %v", got)
	}
	const top = "SELECT k FROM t GROUP BY k ORDER BY sum(x) DESC LIMIT 2"
	if got := keys(top + " ERROR WITHIN 2%"); len(got) != 2 || got[0] != 3 || got[1] == 0 {
		t.Errorf("the top two within 2%%: %v", got)
	}
	if got := keys(top + " ERROR WITHIN 0.05%"); !slices.Equal(got, []int64{3, 2}) {
		t.Errorf("the top two within 0.05%%: %v", got)
	}
}

func sameAnswer(a, b *ballpark.Answer) bool {
	near := func(x, y float64) bool { return math.Abs(x-y) <= 1e-9*math.Abs(x) }
	return a.Stats.Looks == b.Stats.Looks && slices.EqualFunc(a.Rows, b.Rows, func(x, y []any) bool {
		return slices.EqualFunc(x, y, func(x, y any) bool { return testlab.CellRight(x, nil, y, 0) })
	}) && slices.EqualFunc(a.Bounds, b.Bounds, func(x, y []*ballpark.Bound) bool {
		return slices.EqualFunc(x, y, func(x, y *ballpark.Bound) bool {
			return x == y || x != nil && y != nil && near(x.Lo, y.Lo) && near(x.Hi, y.Hi)
		})
	})
}

func TestAnswersRepeat(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(1_000_000, "'k' || i % 5 AS k, exp(z(i, 0)) AS x, TIMESTAMP '2026-01-01' + to_seconds(7 * i) AS ts")
	// The first run takes a census, and must agree with those that find it.
	c := claim("SELECT k, month(ts), avg(x), sum(x) FROM t WHERE ts > '2026-01-11' AND x < 20 GROUP BY ALL", 2, 0.05)
	first := l.Estimated(c)
	for _, threads := range []int{1, 16} {
		l.DB = l.Open(ballpark.Options{Threads: threads})
		for run := range 3 {
			if again := l.Estimated(c); !sameAnswer(first, again) || testlab.Noted(again, ballpark.NoteLearned) {
				t.Errorf("run %d on %d threads: %v, first %v", run, threads, again, first)
			}
		}
	}
	l.Add(1)
	if rebuilt := l.Estimated(c); !sameAnswer(first, rebuilt) {
		t.Errorf("the same seed gave %v, first %v", rebuilt, first)
	}
	if l.Add(2); sameAnswer(first, l.Estimated(c)) {
		t.Error("another seed gave the same answer")
	}
}

func TestAnswersCoverTheFilesAsTheyAreNow(t *testing.T) {
	slow.Test(t)
	l := newLab(t)
	const ordinary = "['fr', 'de'][1 + i % 2] AS country, 10 * u(i, 0) AS x"
	first := l.Write("a", 300_000, ordinary)
	second := l.Write("b", 100_000, "'it' AS country, 50 * u(i, 0) AS x")
	l.Add(1)
	check := func() {
		t.Helper()
		l.Truth = map[string]*duck.Result{}
		for range 3 {
			l.Estimated(claim("SELECT country, sum(x), count(*) FROM t GROUP BY country", 1, 0.05))
			l.Estimated(claim("SELECT avg(x), count(*) FROM t WHERE x > 1", 0, 0.05))
			l.Exact(claim("SELECT max(x), count(*) FROM t", 0, 0.05))
		}
	}
	check()

	l.Write("c", 3, "'nz' AS country, 1e9 AS x")
	check()
	if !testlab.Noted(l.Query("SELECT 1 FROM t LIMIT 1"), ballpark.NoteChangedFiles) {
		t.Error("no note tells of the new file")
	}

	link := filepath.Join(l.Dir, "link.parquet")
	must(0, os.Symlink(first, link))
	must(l.DB.Add(t.Context(), "t", []string{first, first, link, filepath.Join(l.Dir, "t", "*.parquet")}, ballpark.AddOptions{}))
	check()

	// Replace a file in place, as a copy that keeps times would.
	modified := must(os.Stat(second)).ModTime()
	l.Write("b", 100_000, "'es' AS country, 50 * u(i, 0) AS x")
	must(0, os.Chtimes(second, modified, modified))
	check()

	must(0, os.Remove(second))
	check()

	l.Write("d", 10, ordinary+", 'new' AS extra")
	l.Right(claim("SELECT extra, sum(x) FROM t GROUP BY extra", 1, 0.05))
}

func TestUnreachableGoalsRunExactlyAndCheaply(t *testing.T) {
	slow.Test(t)
	const rows = 1_000_000
	l := newLab(t).table(rows, "u(i, 0) AS x, z(i, 1) AS centred")
	for _, c := range []testlab.Claim{claim("SELECT avg(x) FROM t", 0, 0.00001), claim("SELECT avg(centred) FROM t", 0, 0.02)} {
		if answer := l.Exact(c); answer.Stats.RowsRead > 1.1*rows || !testlab.Noted(answer, ballpark.NoteExact) {
			t.Errorf("%v read %d rows, with notes %v", c, answer.Stats.RowsRead, answer.Notes)
		}
	}
	answer := l.Query("SELECT avg(centred) FROM t ERROR WITHIN 5% OR 0.05 AT CONFIDENCE 99.9%")
	if x := l.Exactly("SELECT avg(centred) FROM t").Rows[0][0].(float64); answer.Exact || math.Abs(answer.Rows[0][0].(float64)-x) > 0.05 {
		t.Errorf("an absolute error gave %v for %v, with notes %v", answer.Rows, x, answer.Notes)
	}
}

func TestClauseWordsElsewhereAreLeftAlone(t *testing.T) {
	l := newLab(t).table(200_000, "i % 2 AS error, u(i, 0) AS within, 'ERROR WITHIN 5%' AS exact")
	l.Estimated(claim("SELECT error, avg(within) FROM t WHERE exact = 'ERROR WITHIN 5%' /* EXACT */ GROUP BY error", 1, 0.05))
	for _, clauses := range []string{"ERROR WITHIN 0%", "ERROR WITHIN 5% AT CONFIDENCE 100%", "-- ERROR WITHIN 5%", "EXACT"} {
		if !l.Query("SELECT avg(within) FROM t " + clauses).Exact {
			t.Errorf("%s was estimated", clauses)
		}
	}
	for _, amount := range []string{"-1%", "150%"} {
		if _, err := l.DB.Query(t.Context(), "SELECT avg(within) FROM t ERROR WITHIN "+amount); err == nil || !strings.HasPrefix(err.Error(), "line 1:40: ") {
			t.Errorf("%s: %v", amount, err)
		}
	}
}
