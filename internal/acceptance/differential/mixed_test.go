package differential

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// Two of the channels have one row in 2,000. No sample is stratified by them, and a filter on x keeps any summary from serving.
const (
	mixedRows    = "u(i, 2) AS x, (20 + 9 * u(i, 3) + 9 * u(i, 0))::DECIMAL(9, 2) AS price, (u(i, 0) * 2000)::INT AS code"
	mixedChannel = "CASE WHEN code = 1 THEN 'kiosk' WHEN code <> 2 THEN 'c' || code // 700 END"
)

func newMixed(t *testing.T) *lab {
	l := newCollectingLab(t)
	l.Write("a", 400_000, mixedRows)
	return l
}

// resample draws a base sample that is too small for the rare groups, and waits for what some claims need.
func (l *lab) resample(seed uint64, claims ...testlab.Claim) {
	must(l.DB.Add(l.Context(), "t", []string{l.Dir + "/t"}, ballpark.AddOptions{Budget: 0.2, Seed: &seed}))
	l.Prepare(0.95, claims...)
}

func TestOnlyOpenGroupsAreFinishedExactly(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newMixed(t)
	claims := []testlab.Claim{
		{SQL: "SELECT " + mixedChannel + ", avg(price), sum(price) / count(*) FROM t WHERE x < 0.8 GROUP BY 1", Keys: 1, Tolerance: 0.03},
		{SQL: "SELECT " + mixedChannel + ", avg(price) FROM t WHERE x < 0.8 AND (code <> 1 OR x > 0.9) GROUP BY 1", Keys: 1, Tolerance: 0.03},
		{SQL: "SELECT " + mixedChannel + ", sum(price) AS s FROM t WHERE x < 0.8 GROUP BY 1 ORDER BY s LIMIT 3", Keys: 1, Tolerance: 0.1},
	}
	l.resample(1, claims...)
	for _, c := range claims[:2] {
		answer := l.Right(c)
		if !strings.HasSuffix(answer.Stats.Sample, " and column cache") || answer.Exact {
			t.Errorf("%v came from %q", c, answer.Stats.Sample)
		}
		for r, row := range answer.Rows {
			if common := strings.HasPrefix(fmt.Sprint(row[0]), "c"); common != (answer.Bounds[r][1] != nil) {
				t.Errorf("%v: row %v has bounds %v", c, row, answer.Bounds[r][1])
			}
		}
	}
	l.Covers(10, 0.9, func(seed uint64) {
		must(0, l.DB.Drop(t.Context(), "t"))
		l.resample(seed, claims...)
	}, claims...)
}

func TestANearTieFinishesOnlyItsGroups(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newCollectingLab(t)
	l.Write("a", 400_000, "(u(i, 0) * 2000)::INT AS code, u(i, 2) AS x, 10 * if(code < 100, 1, code // 400 + 2) + u(i, 3) AS price")
	q := ranked{sql: "SELECT if(code < 100, code // 50 - 2, code // 400), avg(price) FROM t WHERE x < 0.8 GROUP BY 1", tail: "PRESERVE ORDER"}
	l.ranks(10, func(seed uint64) {
		l.resample(seed)
		l.Query(q.sql + " " + q.tail)
		must(0, l.DB.Collect(t.Context()))
	}, q)
	answer := l.Query(q.sql + " " + q.tail)
	for r, row := range answer.Rows {
		if tied, rare := row[0].(int64) < 0, row[0] == int64(5); (tied || rare) != (answer.Bounds[r][1] == nil) {
			t.Errorf("from %q, row %v has bounds %v", answer.Stats.Sample, row, answer.Bounds[r][1])
		}
	}
}

func TestRareGroupsOfEveryKindAreFinishedApart(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newCollectingLab(t)
	l.Write("a", 400_000, mixedRows+", i // 2 AS person")
	claims := []testlab.Claim{
		claim("SELECT "+mixedChannel+", count(DISTINCT person) FROM t WHERE x < 0.8 GROUP BY 1", 1, 0.05),
		claim("SELECT "+mixedChannel+", median(price) FROM t WHERE x < 0.8 GROUP BY 1", 1, 0.1),
	}
	l.resample(1, claims...)
	for _, c := range claims {
		if answer := l.Right(c); !strings.HasSuffix(answer.Stats.Sample, " and column cache") || answer.Exact {
			t.Errorf("%v came from %q", c, answer.Stats.Sample)
		}
	}
}

func TestThePapersMethodsDrawPastTheBaseSample(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newCollectingLab(t)
	l.Write("a", 400_000, "i % 4 AS k, u(i, 2) AS x, [10, 10.001, 30, 50][1 + k] + u(i, 3) AS price")
	q := ranked{sql: "SELECT k, avg(price) FROM t WHERE x < 0.8 GROUP BY 1", tail: "PRESERVE ORDER USING IFOCUS"}
	l.resample(1)
	l.Query(q.sql + " " + q.tail)
	must(0, l.DB.Collect(t.Context()))
	answer := l.Query(q.sql + " " + q.tail)
	for r, row := range answer.Rows {
		if near := row[0].(int64) < 2; near != (answer.Bounds[r][1] == nil) {
			t.Errorf("from %q, row %v has bounds %v", answer.Stats.Sample, row, answer.Bounds[r][1])
		}
	}
	if fault := l.misorder(q, answer); fault != "" {
		t.Error(fault)
	}
}
