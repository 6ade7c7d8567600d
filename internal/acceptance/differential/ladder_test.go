package differential

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

const ladderRows = `['web', 'app', NULL, 'shop'][1 + (4 * u(i, 0) ** 2)::INT] AS channel, (u(i, 1) ** 4 * 12)::INT AS store,
	TIMESTAMP '2025-01-01' + to_seconds(i * 9) AS at_, (u(i, 2) * 90)::DECIMAL(10, 2) AS price, (u(i, 3) * 9)::DECIMAL(3, 1) AS small,
	CASE WHEN u(i, 4) < 0.9 THEN (u(i, 5) * 6)::SMALLINT - 2 END AS n, 1e5 + z(i, 6) AS x, z(i, 8)::FLOAT AS y,
	CASE WHEN i % 5000 = 7 THEN 'nan'::DOUBLE ELSE round(z(i, 10) / 4) END AS odd, u(i, 12) < 0.3 AS flag, (i % 7)::HUGEINT << 70 AS huge`

// ladderClaims have a digit in their filters. Summaries answer them all.
var ladderClaims = []testlab.Claim{
	{SQL: "SELECT DISTINCT channel, n FROM t WHERE store > %d", Keys: 2},
	{SQL: "SELECT channel, count(DISTINCT n), min(at_), max(price), min(channel), count(n) FROM t WHERE store <> %d GROUP BY 1", Keys: 1},
	{SQL: "SELECT count(*), sum(n), avg(n), max(x), stddev(x), count(DISTINCT channel), any_value(n) FROM t WHERE store = 10%d"},
	{SQL: "SELECT channel, avg(price), avg(small), avg(n), avg(x), avg(y), sum(y), sum(huge), avg(huge), max(n) FROM t WHERE store < %d GROUP BY 1", Keys: 1},
	{SQL: "SELECT n, stddev(y), var_pop(x), sem(price), max(odd), sum(odd), min(y) FILTER (flag) FROM t WHERE store IN (%d, 7) GROUP BY 1", Keys: 1},
	{SQL: `SELECT flag, corr(y, n), covar_samp(y, price), regr_slope(y, n), regr_intercept(y, n), regr_r2(n, y), regr_count(y, n), regr_avgx(y, n),
		regr_avgy(y, n), regr_sxx(y, n), regr_syy(y, n), regr_sxy(y, n), covar_pop(n, y) FROM t WHERE store >= %d GROUP BY 1`, Keys: 1},
	{SQL: "SELECT n, count_if(flag), sum(flag), bool_and(flag), bool_or(n > 2), any_value(n + 1), max(store) FROM t WHERE store > %d GROUP BY 1", Keys: 1},
	{SQL: "SELECT flag, median(n), quantile_cont(n, [0.1, 0.9]), histogram(n), sum(price), stddev(y) FROM t WHERE store = 5 + %d GROUP BY 1", Keys: 1},
	{SQL: `SELECT flag, median(n), quantile_disc(store, [0, 0.3, 1]), quantile_cont(n, 0.9) FILTER (store > 3), histogram(n) FILTER (store > 3)
		FROM t WHERE store <> %d GROUP BY 1`, Keys: 1},
	{SQL: "SELECT flag, count(DISTINCT n) FILTER (channel = 'web'), approx_count_distinct(n), max(x) FROM t WHERE store = %d GROUP BY 1", Keys: 1},
	{SQL: "SELECT channel, flag, grouping(channel, flag), sum(price), max(n) FROM t WHERE store <= %d GROUP BY ROLLUP (channel, flag)", Keys: 3},
	{SQL: "SELECT channel, round(avg(small), 1) || '%%', rank() OVER (ORDER BY sum(price) DESC) FROM t WHERE store <> %d GROUP BY 1", Keys: 1},
	{SQL: "SELECT at_::DATE, max(price) FROM t WHERE at_ >= DATE '2025-01-0%d' AND at_ < '2025-01-20' GROUP BY 1 HAVING count(*) > 5", Keys: 1},
	{SQL: "SELECT store, max(n) AS m FROM t WHERE odd > -%d GROUP BY 1 ORDER BY sum(price) DESC LIMIT 4 OFFSET 1", Keys: 1},
	{SQL: "SELECT max(c), count(*) FROM (SELECT channel, n, max(price) AS c FROM t WHERE store < %d OR flag GROUP BY ALL)"},
	{SQL: "SELECT region, max(price), count(*) FROM d LEFT JOIN t USING (store) WHERE n < %d GROUP BY 1", Keys: 1},
	{SQL: "SELECT region, max(price), count(*) FROM t LEFT JOIN d USING (store) WHERE n <> %d GROUP BY 1", Keys: 1},
	{SQL: "SELECT max(price), count(*) FROM t JOIN d ON n = d.store %% 3 WHERE region <> 'r%d'"},
}

// newLadder is one with a table d to join.
func newLadder(t *testing.T) *lab {
	l := newCollectingLab(t)
	l.Write("a", 150_000, ladderRows)
	l.Write("b", 50_000, ladderRows)
	l.Add(1)
	stores := filepath.Join(l.Dir, "d.parquet")
	l.Exec("CREATE TABLE d AS SELECT range::INT AS store, 'r' || range % 3 AS region FROM range(1, 20); COPY d TO '" + stores + "'")
	must(l.DB.Add(l.Context(), "d", []string{stores}, ballpark.AddOptions{}))
	return l
}

func TestSummariesAnswerAsDuckDBDoes(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLadder(t)
	round := func(digit int, fromSummaries bool) {
		t.Helper()
		for _, c := range ladderClaims {
			if rung := l.Climbs(c, digit); fromSummaries && rung != "summary" {
				t.Errorf("with %d, %s came from %q", digit, c.SQL, rung)
			}
			must(0, l.DB.Collect(t.Context()))
		}
	}
	round(1, false)
	round(2, true)
	l.Write("c", 9_000, strings.Replace(ladderRows, "'web'", "'new'", 1))
	round(3, true)
	must(0, os.Remove(filepath.Join(l.Dir, "t", "b.parquet")))
	l.Know(filepath.Join(l.Dir, "t", "*.parquet"))
	round(4, false)
	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	round(5, false)
	round(1, true)
}

func TestWhatASummaryCannotTellGoesOn(t *testing.T) {
	slow.Test(t)
	l := newLadder(t)
	for _, c := range []struct{ served, other string }{
		{"SELECT max(n), count(*) FROM t WHERE at_ >= TIMESTAMP '2025-01-03 00:00:00'", "SELECT max(n), count(*) FROM t WHERE at_ >= TIMESTAMP '2025-01-03 10:30:00'"},
		{"SELECT max(n), count(*) FROM t WHERE odd = 0", "SELECT max(n), count(*) FROM t WHERE odd::VARCHAR = '-0.0'"},
		{"SELECT any_value(store) FROM t WHERE store = 3", "SELECT any_value(store) > 0 FROM t WHERE store > 3"},
		{"SELECT max(price) FROM t WHERE store = 3", "SELECT max(price) FROM t JOIN d USING (store) WHERE store = 0"},
	} {
		l.Query(c.served)
		must(0, l.DB.Collect(t.Context()))
		served, other := l.Query(c.served), l.Query(c.other)
		if served.Stats.Sample != "summary" || other.Stats.Sample == "summary" {
			t.Errorf("%s came from %q, and %s from %q", c.served, served.Stats.Sample, c.other, other.Stats.Sample)
		}
		if fault := l.Fault(testlab.Claim{SQL: c.served}, served) + l.Fault(testlab.Claim{SQL: c.other}, other); fault != "" {
			t.Errorf("%v: %s", c, fault)
		}
	}
}

func TestADamagedSummaryCostsOnlyTime(t *testing.T) {
	slow.Test(t)
	l := newLadder(t)
	c := ladderClaims[1]
	l.Climbs(c, 1)
	must(0, l.DB.Collect(t.Context()))
	if rung := l.Climbs(c, 2); rung != "summary" {
		t.Fatalf("it came from %q", rung)
	}
	for _, path := range must(filepath.Glob(filepath.Join(l.Dir, "store", "samples", "*", "*-lessons", "*.parquet"))) {
		bytes := must(os.ReadFile(path))
		slices.Reverse(bytes[10:40])
		must(0, os.WriteFile(path, bytes, 0o600))
	}
	if rung := l.Climbs(c, 3); rung == "summary" {
		t.Error("it came from the damaged summary")
	}
}

func TestNoQueryWaitsForACensus(t *testing.T) {
	slow.Test(t)
	l := newLadder(t)
	c := testlab.Claim{SQL: "SELECT price::INT // 30, avg(small) FROM t WHERE price < 89 GROUP BY 1", Keys: 1, Tolerance: 0.1}
	if first := l.Right(c); testlab.Noted(first, ballpark.NoteLearned) || first.Stats.RowsRead != first.Stats.RowsTotal {
		t.Errorf("the first run read %d rows of %d: %v", first.Stats.RowsRead, first.Stats.RowsTotal, first.Notes)
	}
	must(0, l.DB.Collect(t.Context()))
	if second := l.Estimated(c); second.Exact {
		t.Errorf("the second run came from %q", second.Stats.Sample)
	}
}

func TestScalarSubqueriesAreRunOnceForEachVersion(t *testing.T) {
	slow.Test(t)
	l := newLadder(t)
	c := testlab.Claim{SQL: "SELECT n, max(price) - (SELECT min(small) FROM t) FROM t WHERE store < (SELECT max(n) FROM t) + %d GROUP BY 1", Keys: 1}
	for _, file := range []string{"c", "d"} {
		if rung := l.Climbs(c, 1); rung != "" {
			t.Errorf("before its subqueries were run, it came from %q", rung)
		}
		must(0, l.DB.Collect(t.Context()))
		if rung := l.Climbs(c, 2); rung != "summary" {
			t.Errorf("it came from %q", rung)
		}
		l.Write(file, 1000, strings.Replace(ladderRows, "- 2 END", "+ 1 END", 1))
	}
}

func TestACommandKeepsItsOwnPassWhereThatIsCheap(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(1<<22, "i % 7 AS k, i % 11 AS j, i % 1000 AS x")
	for _, step := range []struct {
		sql, rung string
		collects  bool
	}{
		{"SELECT k, min(x) FROM t WHERE j = 1 GROUP BY k", "", false},
		{"SELECT k, median(x % 3) FROM t WHERE j > 1 GROUP BY k", "", false},
		{"SELECT k, min(x) FROM t WHERE j > 1 GROUP BY k", "summary", true},
		{"SELECT k, min(x) FROM t WHERE j = 2 GROUP BY k", "summary", false},
	} {
		answer := l.Query(step.sql)
		fault := l.Fault(testlab.Claim{SQL: step.sql, Keys: 1}, answer)
		if fault != "" || answer.Stats.Sample != step.rung || testlab.Noted(answer, ballpark.NoteLearned) != step.collects {
			t.Errorf("%s came from %q: %s %v", step.sql, answer.Stats.Sample, fault, answer.Notes)
		}
	}
}

func TestCellsThatFailLateHaveStreamedNothing(t *testing.T) {
	l := newCollectingLab(t).table(400_000, "i // 10 AS k, i // 10 + (i = 399_999)::INT AS v, repeat('x', 40) AS pad")
	for range 2 {
		rows := 0
		for part, err := range l.DB.Session().Stream(t.Context(), "SELECT k, any_value(v), max(pad) FROM t GROUP BY k") {
			rows += len(must(part, err).Rows)
		}
		if rows != 40_000 {
			t.Errorf("%d rows", rows)
		}
		must(0, l.DB.Collect(t.Context()))
	}
}

func TestARefreshExtendsSummaries(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLadder(t)
	claims := ladderClaims[:10]
	for _, c := range claims {
		l.Climbs(c, 1)
		must(0, l.DB.Collect(t.Context()))
		l.Climbs(c, 2)
	}
	l.Write("c", 9_000, strings.Replace(ladderRows, "'web'", "'new'", 1))
	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	l.DB = l.OpenAs(ballpark.Options{NoSelfTuning: true})
	for _, c := range claims {
		if rung := l.Climbs(c, 3); rung != "summary" {
			t.Errorf("%s came from %q", c.SQL, rung)
		}
	}
}

func TestAFilterOnTheSortedColumnIsNotSampledAtLength(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(1<<23, "i AS id, u(i, 0) AS x, i % 1000 AS other")
	answer := l.Exact(claim("SELECT avg(x) FROM t WHERE id BETWEEN 5000000 AND 5040000", 0, 0.01))
	if !slices.ContainsFunc(answer.Notes, func(n ballpark.Note) bool { return strings.Contains(n.Text, "the files are sorted") }) {
		t.Errorf("the notes are %v", answer.Notes)
	}
	l.Estimated(claim("SELECT avg(x) FROM t WHERE other < 5", 0, 0.05))
}

func TestColdSamplesGiveWayToCheaperExactAnswers(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newCollectingLab(t).table(1<<23, "i AS id, hash(i) % 7 AS k, exp(z(i, 1)) AS x")
	const sorted = "SELECT avg(x) FROM t WHERE id BETWEEN 1000 AND 30000"
	if answer := l.Right(testlab.NewClaim(sorted, 0, 0.01)); !strings.Contains(fmt.Sprint(answer.Notes), "the files are sorted") {
		t.Errorf("a narrow range of a sorted column has the notes %v", answer.Notes)
	}

	l.Query("SELECT k, max(x) FROM t WHERE x > 1 GROUP BY k")
	must(0, l.DB.Collect(t.Context()))
	fresh := testlab.NewClaim("SELECT k, sum(x), avg((x > 1)::INT) FROM t WHERE x < 3 GROUP BY k", 1, 0.05)
	if rung := l.Right(fresh).Stats.Sample; rung != "column cache" {
		t.Errorf("a new shape on cached columns came from %q", rung)
	}
	must(0, l.DB.Collect(t.Context()))
	fresh.SQL = strings.NewReplacer("> 1", "> 0.9", "< 3", "< 4").Replace(fresh.SQL)
	l.Estimated(fresh)
}

func TestALaboriousEstimateGivesWayToASummary(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newCollectingLab(t).table(1<<23, "hash(i) % 500 AS many, i % 3 AS few, hash(i, 1) % 5 AS other, 100 + u(i, 0) AS x")
	for key, want := range map[string]bool{"many": true, "few": false} {
		var rung string
		for other := range 4 {
			sql := fmt.Sprintf("SELECT %s, avg(x) FROM t WHERE other <> %d GROUP BY 1", key, other)
			rung = l.Right(testlab.NewClaim(sql, 1, 0.05)).Stats.Sample
			must(0, l.DB.Collect(t.Context()))
		}
		if (rung == "summary") != want {
			t.Errorf("by %s, the last run came from %q", key, rung)
		}
	}
}

func TestKeysAndNumbersOfOtherTypesClimbTheLadder(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newCollectingLab(t).table(200_000, `CASE WHEN i % 50 > 0 THEN md5((hash(i) % 40)::TEXT)::UUID END AS id, i % 9 AS k,
		TIME '00:00' + to_minutes((hash(i, 1) % 5)::INT * 130) AS opens, encode('é' || hash(i, 2) % 3) AS raw, (i % 5 - 1)::TINYINT AS tiny,
		(i % 251)::UTINYINT AS byte, (i % 60_000)::USMALLINT AS short, (hash(i) >> 32)::UINTEGER AS word, hash(i, 3) AS long`)
	claims := []testlab.Claim{
		{SQL: "SELECT opens, avg(tiny), avg(byte), avg(short), avg(word), avg(long), max(tiny) FROM t WHERE k <> %d GROUP BY 1", Keys: 1},
		{SQL: "SELECT id, raw, max(short) FROM t WHERE k > %d GROUP BY ALL", Keys: 2},
		{SQL: "SELECT raw, opens, grouping(raw, opens), max(short) FROM t WHERE k > %d GROUP BY ROLLUP (raw, opens)", Keys: 3},
		{SQL: "SELECT tiny, count(DISTINCT id), count(DISTINCT opens), max(byte) FROM t WHERE k <> %d GROUP BY 1", Keys: 1},
		{SQL: "SELECT id, max(short) FROM t WHERE k > %d GROUP BY 1 ORDER BY id DESC LIMIT 7", Keys: 1},
		{SQL: `SELECT id, tiny, sum(short) FROM t WHERE k <> %d GROUP BY 1, 2
			QUALIFY row_number() OVER (PARTITION BY id ORDER BY sum(short) DESC, tiny) = 1`, Keys: 2},
	}
	for _, c := range claims {
		l.Climbs(c, 1)
		must(0, l.DB.Collect(t.Context()))
		if rung := l.Climbs(c, 2); rung == "" {
			t.Errorf("%s read the files", c.SQL)
		}
	}
	sorted := claim("SELECT id, avg(100 + k) FROM t GROUP BY 1 ORDER BY id DESC LIMIT 7", 1, 0.05)
	l.Prepare(0.999, sorted)
	l.Estimated(sorted)
}

func TestTheCacheTakesNoPassOfTooManyCells(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newCollectingLab(t).table(1<<22, "hash(i) % 3000 AS a, hash(i, 1) % 3000 AS b, (a * 7) % 3000 AS twin, u(i, 0) AS x")
	l.Query("SELECT max(a), max(b), max(twin) FROM t WHERE x > 0.1")
	must(0, l.DB.Collect(t.Context()))
	for key, want := range map[string]string{"twin": "column cache", "b": ""} {
		c := testlab.Claim{SQL: "SELECT max(n), count(*) FROM (SELECT a, " + key + ", count(*) AS n FROM t WHERE x > 0.2 GROUP BY ALL)"}
		answer := l.Query(c.SQL)
		if fault := l.Fault(c, answer); fault != "" || answer.Stats.Sample != want {
			t.Errorf("with %s it came from %q: %s", key, answer.Stats.Sample, fault)
		}
	}
}
