package many

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// topRows has a long tail of items, and four odd kinds. Item -1 is large only in value. Item -2 is thin in each
// file, where that file's own item is thick. Items -3 to -5 tie. NULL is among the heaviest.
// A few rows of light items have no value for paid.
func topRows(file int) string {
	return fmt.Sprintf(`CASE WHEN i = 5 THEN -1 WHEN i %% 100 = 1 THEN -2 WHEN i %% 40 = 2 THEN -10 - %d WHEN i %% 200 IN (3, 4, 7) THEN -3 - i %% 200 %% 3
			WHEN i %% 150 = 9 THEN NULL ELSE floor(90000 ^ u(i + %[1]d * 1000000, 0))::INT END AS item,
		'/' || item AS page, ['web', 'app', NULL][1 + i %% 3] AS channel, (i // 200 %% 9)::INT AS store,
		(CASE WHEN item = -1 THEN 9e6 WHEN item = 1 THEN -5 ELSE 20 * u(i, 2) - 2 END)::DECIMAL(12, 2) AS price,
		CASE WHEN i <> 77 THEN price END AS paid`, file)
}

// topClaims have a digit in their filters. Heads answer them all.
var topClaims = []testlab.Claim{
	{SQL: "SELECT item, count(*) AS n FROM t WHERE store <> %d GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10", Keys: 1},
	{SQL: "SELECT item, count(*) AS n FROM t WHERE store <> %d GROUP BY 1 ORDER BY n DESC, 1 LIMIT 9 OFFSET 11", Keys: 1},
	{SQL: "SELECT page, sum(price) AS s, avg(store) FROM t WHERE store <> %d GROUP BY 1 ORDER BY s DESC, 1 LIMIT 5", Keys: 1},
	{SQL: "SELECT item, sum(paid) AS s FROM t WHERE store <> %d GROUP BY 1 ORDER BY s DESC NULLS FIRST, 1 LIMIT 12", Keys: 1},
	{SQL: "SELECT channel, page, count(*) AS n FROM t WHERE store > %d GROUP BY ALL ORDER BY n DESC, 1, 2 LIMIT 6", Keys: 2},
	{SQL: "SELECT item, avg(price) AS p FROM t WHERE store <> %d GROUP BY 1 HAVING count(*) > 2000 ORDER BY p, 1 LIMIT 4", Keys: 1},
	{SQL: "SELECT count(*), sum(n) FROM (SELECT item, count(*) AS n FROM t WHERE store <> %d GROUP BY 1) WHERE n >= 1500"},
	{SQL: `SELECT channel, item, n FROM (SELECT channel, item, count(*) AS n FROM t WHERE store <> %d GROUP BY ALL)
		QUALIFY rank() OVER (PARTITION BY channel ORDER BY n DESC) <= 3`, Keys: 2},
}

func newTops(t *testing.T) *testlab.Lab {
	l := testlab.NewCollecting(t)
	for file := range 6 {
		l.Write(fmt.Sprint(file), 100_000, topRows(file))
	}
	l.Add(1)
	return l
}

func TestHeadsMissNoGroup(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newTops(t)
	round := func(digit int, claims []testlab.Claim, fromHeads bool) {
		t.Helper()
		for _, c := range claims {
			if rung := l.Climbs(c, digit); fromHeads && rung != "summary" {
				t.Errorf("with %d, %s came from %q", digit, c.SQL, rung)
			}
			must(0, l.DB.Collect(t.Context()))
		}
	}
	round(1, topClaims, false)
	round(2, topClaims, true)
	l.Write("few", 50, strings.Replace(topRows(7), "i = 5", "false", 1))
	round(3, topClaims[:len(topClaims)-1], true)

	l.Write("winner", 60_000, "777777 AS item, '/new' AS page, 'kiosk' AS channel, 8 AS store, 999::DECIMAL(12, 2) AS price, price AS paid")
	round(4, topClaims, false)
	must(0, os.Remove(filepath.Join(l.Dir, "t", "0.parquet")))
	l.Know(filepath.Join(l.Dir, "t", "*.parquet"))
	round(5, topClaims, false)
	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	round(1, topClaims, false)
	round(2, topClaims, true)
}

func TestAHeadServesOnlyWhatItCanProve(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newTops(t)
	for _, c := range topClaims {
		l.Climbs(c, 1)
		must(0, l.DB.Collect(t.Context()))
	}
	for _, sql := range []string{
		"SELECT item, count(*) AS n FROM t WHERE item > 5000 GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10",
		"SELECT item, count(*) AS n FROM t WHERE store = 77 GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10",
		"SELECT item, count(*) AS n FROM t GROUP BY 1 ORDER BY n, 1 LIMIT 10",
		"SELECT item, count(*) AS n FROM t GROUP BY 1 ORDER BY n DESC, 1 LIMIT 900",
		"SELECT item, count(*) AS n FROM t GROUP BY 1 HAVING n < 3 ORDER BY n DESC, 1 LIMIT 10",
		"SELECT item, count(*) AS n FROM t GROUP BY 1 HAVING n > 5",
		"SELECT item, count(*) / sum(count(*)) OVER () FROM t GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 10",
		"SELECT item, n, count(*) OVER () FROM (SELECT item, count(*) AS n FROM t GROUP BY 1) ORDER BY n DESC, 1 LIMIT 10",
		"SELECT page, sum(price) AS s FROM t WHERE price < 0 GROUP BY 1 ORDER BY s DESC, 1 LIMIT 5",
		"SELECT item, sum(paid) AS s FROM t WHERE paid IS NULL OR item < 9 GROUP BY 1 ORDER BY s DESC NULLS FIRST, 1 LIMIT 12",
		"SELECT page, sum(price) FILTER (store = 1) AS s FROM t GROUP BY 1 ORDER BY s DESC NULLS FIRST, 1 LIMIT 5",
	} {
		for range 2 {
			if fault := l.Fault(claim(sql, 1, 0), l.Query(sql)); fault != "" {
				t.Errorf("%s: %s", sql, fault)
			}
			must(0, l.DB.Collect(t.Context()))
		}
	}
}

func TestTheOrderOfATopOfManyGroupsIsPreserved(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newTops(t)
	const sql = "SELECT page, sum(price) FROM t WHERE store <> 2 GROUP BY 1 ORDER BY 2 DESC LIMIT 5"
	for _, want := range []string{"", "summary"} {
		answer := l.Query(sql + " PRESERVE ORDER")
		if fmt.Sprint(answer.Rows) != fmt.Sprint(l.Exactly(sql).Rows) || len(answer.Ties) > 0 || answer.Stats.Sample != want {
			t.Errorf("from %q: %v, with the ties %v", answer.Stats.Sample, answer.Rows, answer.Ties)
		}
		must(0, l.DB.Collect(t.Context()))
	}
}

// With no panel, head or cache, a first run under a time limit has only the base sample.
func TestATimeLimitGivesBoundsForPeopleAndTops(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newTops(t)
	l.DB = l.OpenAs(ballpark.Options{NoSelfTuning: true})
	for _, c := range []struct{ sql, tail string }{
		{"SELECT channel, count(DISTINCT item) FROM t WHERE store > 1 GROUP BY 1", ""},
		{"SELECT page, count(*) FROM t WHERE store > 1 GROUP BY 1", "ORDER BY 2 DESC LIMIT 5"},
	} {
		var first *ballpark.Answer
		ctx, stop := context.WithCancel(t.Context())
		_, _ = l.DB.Query(ctx, c.sql+" "+c.tail+" WITHIN 60 SECONDS AT CONFIDENCE 99.9%", ballpark.OnInterim(func(a *ballpark.Answer) {
			if first = a; a.Stats.Looks > 1 {
				stop()
			}
		}))
		if stop(); first == nil {
			t.Fatalf("%s had no answer before the exact one", c.sql)
		}
		if first.Exact || len(first.Rows) < 3 || !strings.HasPrefix(first.Stats.Sample, "base") {
			t.Errorf("%s came from %q, with %d rows", c.sql, first.Stats.Sample, len(first.Rows))
		}
		if fault := testlab.RowsFault(first, l.Exactly(c.sql), 1, math.Inf(1)); fault != "" {
			t.Errorf("%s: %s", c.sql, fault)
		}
	}
}
