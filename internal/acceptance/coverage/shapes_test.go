package coverage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func TestAggregatesHoldOnHardData(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	claims := []testlab.Claim{
		claim("SELECT k, median(x), quantile_disc(x, 0.9) FILTER (id % 10 < 7) FROM t GROUP BY k", 1, 0.15),
		claim("SELECT k, sum(x) FILTER (id % 10 < 7) / sum(quantity), count_if(quantity > 2) / count(*) FROM t GROUP BY k", 1, 0.2),
		claim("SELECT k, stddev(x), var_pop(quantity) FROM t GROUP BY k", 1, 0.25),
		claim("SELECT k, sum(x) / sum(sum(x)) OVER () FROM t GROUP BY k", 1, 0.25),
	}
	for name, x := range map[string]string{
		"lognormal": "exp(1.5 * z(i, 1))",
		"sorted":    "(i / 1000) ^ 2",
		"steps":     "CASE WHEN i % 40000 = 10 THEN -1e7 WHEN i % 7 > 0 THEN 1 + floor(3 * u(i, 1)) END",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.Write("a", 200_000, "floor(3 * u(i, 0) ^ 2)::INT AS k, "+x+" AS x, i AS id, 1 + floor(4 * u(i, 4))::INT AS quantity")
			l.Covers(10, 0.9, l.Add, claims...)
		})
	}
}

// A sample with as many slow requests as fast ones must not put the median among the slow.
func TestQuantilesRespectTheWeights(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(400_000, "if(i % 100 = 0, 'slow', 'fast') AS kind, i % 2 AS zone, if(kind = 'slow', 900, 10) * (1 + u(i, 0)) AS ms, ms::INT AS whole")
	l.Query("CREATE SAMPLE kinds ON t STRATIFIED BY (kind) CAP 4000")
	for range 3 {
		l.Estimated(claim("SELECT median(ms), quantile_cont(ms, 0.95), quantile(whole, 0.995) FROM t", 0, 0.05))
		l.Estimated(claim("SELECT kind, median(ms), percentile_cont(0.95) WITHIN GROUP (ORDER BY ms) FROM t GROUP BY kind", 1, 0.05))
		l.Estimated(claim("SELECT zone, median(ms) FROM t WHERE kind IN ('fast', 'slow') GROUP BY zone", 1, 0.05))
	}
	// Between the two kinds there is no value to be near.
	l.Right(claim("SELECT quantile_cont(ms, 0.99) FROM t", 0, 0.05))
}

func TestARatioIsBoundedJointly(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(400_000, "exp(z(i, 0)) AS cost, cost * (1.2 + u(i, 2) / 10) AS price, z(i, 3) + 0.5 AS signed, i % 5 AS k")
	joint := l.Estimated(claim("SELECT sum(price) / sum(cost) FROM t WHERE k > 0", 0, 0.02))
	apart := l.Right(claim("SELECT sum(price) * (1 / sum(cost)) FROM t WHERE k > 0", 0, 0.02))
	if 5*joint.Stats.RowsRead > apart.Stats.RowsRead {
		t.Errorf("read %d rows jointly, and %d apart", joint.Stats.RowsRead, apart.Stats.RowsRead)
	}
	l.Estimated(claim("SELECT sum(price) / sum(signed) FROM t", 0, 0.2))
	l.Exact(claim("SELECT sum(price) / nullif(sum(k) FILTER (k < 1), 0), sum(cost) FILTER (k > 9) / count(*) FROM t", 0, 0.2))
}

func TestExtremesAreProvenOrExact(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(400_000, `i % 2 AS k, u(i, 0) AS even, if(i % 50000 < 2, 1e6 + i, u(i, 1)) AS spiked, (100 * u(i, 2))::DECIMAL(9, 2) AS price,
		9007199254740993 + i % 3 AS id, if(i = 5, 'nan', 1e0) AS odd`)
	for sql, keys := range map[string]int{"SELECT min(even), max(even), max(price), min(k) FROM t": 0, "SELECT k, max(spiked) FROM t WHERE even > 0 GROUP BY k": 1} {
		if answer := l.Exact(claim(sql, keys, 0.05)); answer.Stats.RowsRead > 40_000 {
			t.Errorf("%s read %d rows", sql, answer.Stats.RowsRead)
		}
	}
	if answer := l.Estimated(claim("SELECT max(even), avg(even) FROM t", 0, 0.05)); answer.Bounds[0][0] != nil {
		t.Errorf("max has the bounds %v", answer.Bounds[0][0])
	}
	for _, sql := range []string{"SELECT max(even), avg(even) FROM t WHERE k = 1", "SELECT max(id) FROM t", "SELECT max(odd), min(odd) FROM t", "SELECT max(-even) FROM t"} {
		l.Exact(claim(sql, 0, 0.5))
		for _, clause := range []string{" WITHIN 1 HOUR", " ERROR WITHIN 50% ON 1"} {
			if answer := l.Query(sql + clause); answer.Bounds[0][0] != nil || l.Fault(claim(sql, 0, math.Inf(1)), answer) != "" {
				t.Errorf("%s%s gave %v with bounds %v", sql, clause, answer.Rows, answer.Bounds)
			}
		}
	}
}

func TestOuterQueriesKeepTheShape(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(300_000, testlab.Trips)
	l.Other("labels", 2, "['cash', 'card'][1 + i] AS payment, 2.5 + i AS fee")
	const bySeats = "(SELECT seats, payment, sum(fare) AS total, count(*) FILTER (fare > 14) AS dear FROM t GROUP BY ALL)"
	for _, c := range []testlab.Claim{
		claim("SELECT 'cash', sum(fare) FROM t WHERE payment = 'cash' UNION ALL SELECT 'all', avg(fare) FROM t UNION ALL SELECT 'fees', sum(fee) FROM labels", 1, 0.05),
		claim("SELECT k, avg(v), count(*) FROM (SELECT payment AS k, fare AS v FROM t UNION ALL SELECT 'seats', seats FROM t WHERE fare > 15) GROUP BY k", 1, 0.1),
		claim("SELECT payment, seats, grouping(payment, seats), avg(fare), count(*) FROM t GROUP BY CUBE (payment, seats)", 3, 0.05),
		claim("SELECT ts::DATE AS day, sum(sum(fare)) OVER (ORDER BY day), lag(avg(fare)) OVER (ORDER BY day) FROM t WHERE ts < '2026-01-08' GROUP BY day", 1, 0.1),
		claim("SELECT seats, sum(fare) / (SELECT sum(fare) FROM t) FROM t GROUP BY seats", 1, 0.05),
		claim("SELECT payment, max(total), sum(total * fee) / sum(dear) FROM "+bySeats+" JOIN labels USING (payment) GROUP BY payment", 1, 0.1),
		claim("WITH s AS "+bySeats+" SELECT a.seats, a.total / b.dear FROM s a JOIN s b USING (seats) WHERE a.payment < b.payment", 1, 0.1),
		claim("SELECT count(*), sum(n) FROM (SELECT country, sum(fare) AS n FROM t WHERE city < 5 GROUP BY country HAVING n > 480000)", 0, 0.1),
		claim("SELECT payment, avg(fare) FROM t WHERE fare > (SELECT avg(fare) FROM t) GROUP BY payment", 1, 0.05),
	} {
		l.Estimated(c)
	}
	// Which bracket a customer is in depends on all its rows.
	l.Exact(claim("SELECT CASE WHEN n > 1000 THEN 'many' ELSE 'few' END, count(*) FROM (SELECT city, count(*) FILTER (fare > 14) AS n FROM t GROUP BY city) GROUP BY 1", 1, 0.05))

	ordered := l.Query("SELECT payment, avg(fare) FROM t GROUP BY ROLLUP (payment) ORDER BY 1 DESC NULLS FIRST LIMIT 2 ERROR WITHIN 5%")
	if got := fmt.Sprint(ordered.Rows[0][0], " ", ordered.Rows[1][0], " ", len(ordered.Rows)); got != "<nil> cash 2" || ordered.Exact {
		t.Errorf("got %s", got)
	}
}

func TestOneFilterInThreeSpellings(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(300_000, testlab.Trips)
	var answers []*ballpark.Answer
	for _, from := range []string{
		"t WHERE payment = 'card'", "t WHERE payment IN ('card')", "(WITH cards AS (FROM t WHERE payment = 'card') FROM cards)", "t WHERE payment IN (SELECT 'card')",
	} {
		answers = append(answers, l.Estimated(claim("SELECT seats, sum(fare), count(*) FROM "+from+" GROUP BY seats", 1, 0.05)))
	}
	for _, answer := range answers[1:3] {
		for r, row := range answer.Bounds {
			if first := answers[0].Bounds[r][1]; math.Abs(row[1].Lo/first.Lo-1) > 1e-9 {
				t.Errorf("bounds %v in one spelling, and %v in another", first, row[1])
			}
		}
	}
}

// A cut inside a subquery changes what is computed from it, so it gets no slack.
func TestInnerCutsHaveNoSlack(t *testing.T) {
	t.Parallel()
	l := newLab(t).table(400_000, "i % 4 AS k, [5, 9.99, 10.01, 20][1 + k] * 2 * ((i // 4 % 1000) + 0.5) / 1000 AS x")
	for _, sql := range []string{
		"SELECT count(*), sum(s) FROM (SELECT sum(x) AS s FROM t GROUP BY k HAVING s > 1e6)",
		"SELECT count(*), sum(s) FROM (SELECT sum(x) AS s FROM t GROUP BY k) WHERE s > 1e6",
		"SELECT sum(k), sum(s) FROM (SELECT k, sum(x) AS s FROM t GROUP BY k ORDER BY s LIMIT 2)",
	} {
		l.Exact(claim(sql, 0, 0.1))
	}
	l.Estimated(claim("SELECT count(*), sum(s) FROM (SELECT sum(x) AS s FROM t GROUP BY k) WHERE s > 8e5", 0, 0.1))
}

func TestOuterQueriesUnderADeadlineOrACancel(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l := newLab(t).table(400_000, testlab.Trips)
	c := claim("SELECT payment, sum(fare) / sum(sum(fare)) OVER () FROM t GROUP BY payment", 1, math.Inf(1))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped, err := l.DB.Query(ctx, c.SQL+" ERROR WITHIN 2%", ballpark.OnInterim(func(*ballpark.Answer) { cancel() }))
	if !errors.Is(err, context.Canceled) || stopped == nil || stopped.Met {
		t.Fatalf("after a cancel: %v, %v", stopped, err)
	}
	for _, answer := range []*ballpark.Answer{stopped, l.Query(c.SQL + " WITHIN 0.001 MILLISECONDS"), l.Query(c.SQL + " ERROR WITHIN 0.1% WITHIN 0.001 MILLISECONDS")} {
		if fault := testlab.RowsFault(answer, l.Exactly(c.SQL), 1, c.Tolerance); fault != "" || len(answer.Rows) != 2 {
			t.Errorf("%s in %v", fault, answer.Rows)
		}
	}
	// A total over groups that may be missing would be wrong, so there is no answer.
	_, err = l.DB.Query(t.Context(), "SELECT sum(s) FROM (SELECT sum(fare) AS s FROM t GROUP BY id // 3) WITHIN 0.001 MILLISECONDS")
	if failure, ok := errors.AsType[*ballpark.Error](err); !ok || failure.Code != ballpark.CodeDeadline {
		t.Errorf("got %v", err)
	}
}
