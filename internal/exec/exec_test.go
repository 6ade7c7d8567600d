package exec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark/internal/stats/risk"
	"github.com/ballpark-sql/ballpark/internal/testbed"
	_ "github.com/ballpark-sql/ballpark/internal/testbed/seeded"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// Each script lists the nodes that a query runs. go test -rewrite writes them afresh.
func TestNodes(t *testing.T) {
	t.Parallel()
	b := testbed.New(t).WithTrips(300_000)
	datadriven.RunTest(t, "testdata/nodes", func(t *testing.T, d *datadriven.TestData) string {
		if d.Cmd == "create" {
			b.CreateSample(d.Input)
			return ""
		}
		var out strings.Builder
		statement := b.Statement(d.Input)
		statement.Trace = func(line string) { fmt.Fprintln(&out, line) }
		result := testbed.Must(b.Executor.Run(t.Context(), statement))
		if open := result.Fallback; open != nil && open.Advice.String() != "" {
			fmt.Fprintln(&out, "advice:", open.Advice)
			sql := d.Input + " " + open.Advice.String()
			if open.Advice.IgnoreBelow == 0 && open.Advice.On == "" {
				query, _, _ := strings.Cut(d.Input, "ERROR")
				sql = query + open.Advice.String()
			}
			if again := b.Run(sql); again.Scanned {
				t.Errorf("%s ran exactly: %s", sql, again.Fallback.Why)
			}
		}
		return out.String()
	})
}

// However many frames, paths, rounds and looks a query takes, its claims are tested at risks that add up to no more than its own.
func TestNoQuerySpendsMoreThanItsRisk(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	b := testbed.New(t).WithTrips(100_000)
	b.CreateSample("CREATE SAMPLE riders ON t KEYED BY (rider)")
	b.CreateSample("CREATE SAMPLE seated ON t STRATIFIED BY (seats, payment) CAP 500")
	pick := func(t *rapid.T, from ...string) string { return rapid.SampledFrom(from).Draw(t, "part") }
	aggregates := []string{
		"avg(fare)", "count(*)", "sum(fare)", "stddev(fare)", "median(fare)", "sum(fare) / sum(seats)", "sum(fare) / sum(drift + 0.4)", "count(DISTINCT rider)",
	}
	most := 0.0
	rapid.Check(t, func(t *rapid.T) {
		body := fmt.Sprintf("%s AS k, %s AS v, %s FROM %s WHERE %s GROUP BY",
			pick(t, "payment", "city", "seats", "id % 5"), pick(t, aggregates...), pick(t, aggregates...),
			pick(t, "t", "t", "t JOIN cities USING (city)", "t SEMI JOIN (FROM t WHERE seats = 1) USING (rider)"),
			pick(t, "true", "fare > 9", "seats = 2", "(city = 30 OR city = 39)", "city = 38 AND id < 50000"))
		sql := fmt.Sprintf(pick(t, "SELECT %s 1", "SELECT %s 1", "SELECT %s ROLLUP (1)", "SELECT k, v / sum(v) OVER () FROM (SELECT %s 1)"), body)
		goal := pick(t, "ERROR WITHIN 30%", "ERROR WITHIN 3%", "ERROR WITHIN 20% IGNORE GROUPS BELOW 3%", "WITHIN 1 HOUR", "PRESERVE ORDER OF 2 RESOLUTION 20%")

		statement := b.Statement(sql + " " + goal)
		var audit *risk.Audit
		statement.Risk, audit = risk.Audited(0.95)
		if _, err := b.Executor.Run(t.Context(), statement); err != nil {
			t.Fatalf("%s %s: %v", sql, goal, err)
		}
		if audit.Spent() > 0.05*(1+1e-9) {
			t.Fatalf("%s %s spent %v", sql, goal, audit.Spent())
		}
		most = max(most, audit.Spent())
	})
	if most < 0.04 {
		t.Errorf("no query spent over %v, so the audit misses some claims", most)
	}
}
