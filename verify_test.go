package ballpark_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func TestVerify(t *testing.T) {
	slow.Test(t)
	l := newLab(t).table(200_000, testlab.Trips)
	// faithful checks each true value and real error of an answer against DuckDB's groups, whose key is first.
	faithful := func(answer *ballpark.Answer, groups string) {
		t.Helper()
		v, exact := answer.Verification, l.Exactly(groups).Rows
		for r, row := range answer.Rows {
			want := exact[slices.IndexFunc(exact, func(other []any) bool { return duck.Compare(other[0], row[0]) == 0 })][1].(float64)
			miss := math.Abs(row[1].(float64)-want) / want
			if v.Truth[r] == nil || math.Abs(v.Truth[r][1].(float64)/want-1) > 1e-9 || math.Abs(v.Errors[r][1]-miss) > 1e-9 || v.Errors[r][1] > v.Worst {
				t.Errorf("row %v, which is truly %v: %+v", row, want, v)
			}
		}
	}
	verified := func(sql string) *ballpark.Answer { return must(l.DB.Query(t.Context(), sql, ballpark.Verify())) }

	const byPayment = "SELECT payment, avg(fare) FROM t GROUP BY payment ORDER BY payment DESC"
	answer := verified(byPayment + " ERROR WITHIN 5% AT CONFIDENCE 99.9%")
	faithful(answer, byPayment)
	if v := answer.Verification; v.Outside != 0 || v.Missing != 0 || v.Extra != nil || v.Misordered || v.Absolute[0][1] {
		t.Errorf("%+v", v)
	}
	if v := verified(byPayment + " ERROR WITHIN 1").Verification; !v.Absolute[0][1] {
		t.Errorf("an absolute error is judged as a share: %+v", v)
	}

	// All the countries have about the same average, so a loose estimate takes the wrong ones.
	const byCountry = "SELECT country, avg(fare) AS a FROM t GROUP BY country"
	for _, cut := range []string{" ORDER BY a DESC LIMIT 5", " HAVING a > 15.666 ORDER BY a"} {
		answer := verified(byCountry + cut + " ERROR WITHIN 20%")
		faithful(answer, byCountry)
		exact := l.Exactly(byCountry + cut).Rows
		var extra []int
		for r, row := range answer.Rows {
			if !slices.ContainsFunc(exact, func(other []any) bool { return other[0] == row[0] }) {
				extra = append(extra, r)
			}
		}
		if v := answer.Verification; extra == nil || !slices.Equal(v.Extra, extra) || v.Missing != len(exact)-len(answer.Rows)+len(extra) {
			t.Errorf("%s: the rows %v are extra: %+v", cut, extra, v)
		}
	}
	if v := verified(byCountry + " ORDER BY a ERROR WITHIN 20%").Verification; !v.Misordered || v.Extra != nil {
		t.Errorf("the order is taken for right: %+v", v)
	}

	t.Run("the clock is as it was", func(t *testing.T) {
		const sql = `SELECT current_date, now() > ago('1 day') AS later, avg(fare + epoch_ms(now()) - epoch_ms(ago(INTERVAL 0 DAY))),
			avg(fare / 100) + epoch(localtimestamp) FROM t WHERE ts::DATE < today() + 9999 GROUP BY ALL ERROR WITHIN 1`
		began := time.Now()
		earlier := l.Query(sql)
		slack := time.Since(began).Seconds()
		time.Sleep(time.Duration((2*slack + 0.1) * float64(time.Second)))
		checked := must(l.DB.Query(t.Context(), sql, ballpark.VerifyAnswer(earlier)))
		if v := checked.Verification; v.Extra != nil || math.Abs(v.Truth[0][3].(float64)-earlier.Rows[0][3].(float64)) > slack+0.05 {
			t.Errorf("%v is checked against %v", earlier.Rows, v.Truth)
		}
	})

	t.Run("a view has changed", func(t *testing.T) {
		const sql = "SELECT avg(x) FROM v ERROR WITHIN 5%"
		l.Query("CREATE VIEW v AS SELECT fare AS x FROM t")
		earlier := l.Query(sql)
		l.Query("CREATE OR REPLACE VIEW v AS SELECT 2 * fare AS x FROM t")
		if _, err := l.DB.Query(t.Context(), sql, ballpark.VerifyAnswer(earlier)); err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Error(err)
		}
	})

	t.Run("an answer that was stopped", func(t *testing.T) {
		const sql = byCountry + " ERROR WITHIN 0.5%"
		ctx, stop := context.WithCancel(t.Context())
		stopped, _ := l.DB.Query(ctx, sql, ballpark.OnInterim(func(*ballpark.Answer) { stop() }))
		checked := must(l.DB.Query(t.Context(), sql, ballpark.VerifyAnswer(stopped)))
		if checked.Met || checked.Stats != stopped.Stats || checked.Rows[0][1] != stopped.Rows[0][1] || stopped.Verification != nil {
			t.Errorf("checked %+v in place of %+v", checked, stopped)
		}
		faithful(checked, byCountry)

		l.Write("b", 10, testlab.Trips)
		l.Add(1)
		if _, err := l.DB.Query(t.Context(), sql, ballpark.VerifyAnswer(stopped)); err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Errorf("after an append: %v", err)
		}
	})
}

func TestExplainPredictsTheRowsThatAnIndexLeaves(t *testing.T) {
	slow.Test(t)
	l := &lab{testlab.NewCollecting(t)}
	l.table(600_000, "'k' || i % 37 AS kind, u(i, 0) AS x")
	const sql = "SELECT avg(x) FROM t WHERE kind = 'k3' ERROR WITHIN 5%"
	predicted := l.Query("EXPLAIN " + sql).Profile[0]
	read := l.Query(sql).Stats.RowsRead
	if ratio := float64(predicted.Rows) / float64(read); predicted.Sample == "" || ratio < 0.5 || ratio > 2 {
		t.Errorf("predicted %+v, and read %d rows", predicted, read)
	}
}
