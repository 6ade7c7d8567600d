package sessions_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func TestSummarizeKeepsItsPromise(t *testing.T) {
	slow.Test(t)
	l := &lab{Lab: testlab.New(t)}
	l.session = l.DB.Session()
	l.Write("a", 150_000, testlab.Trips+`, ts AT TIME ZONE 'UTC' AS instant, ts::DATE AS "a ?day", fare::DECIMAL(9, 2) AS price, z(i, 5) AS drift,
		if(i % 7 = 0, NULL, 'rider ' || i) AS rider, repeat('z', 400) || i % 3 AS long, NULL::INT AS absent, DATE '2026-01-01' AS steady,
		ts::TIMESTAMP_NS AS fine, (i - 9)::DECIMAL(30, 3) AS wide, 18446744073709551615::UBIGINT - (i::UBIGINT << 40) AS huge,
		i % 2 = 0 AS even, [i % 3] AS list`)
	l.Add(1)
	l.both("CREATE VIEW v AS SELECT payment, fare * seats AS spent, ts, instant FROM t WHERE city < 50")
	l.run("SET error = '5%'; SET confidence = '99.9%'; SET TimeZone = 'Asia/Tokyo'")
	inTokyo := duck.WithMode(t.Context(), duck.Mode{Zone: "Asia/Tokyo"})
	ask := func(sql string) []any { return must(l.Plain.Query(inTokyo, sql)).Rows[0] }

	for _, relation := range []string{"t", "v"} {
		got, want := l.run("SUMMARIZE "+relation), must(l.Plain.Query(inTokyo, "SUMMARIZE "+relation))
		if got.Exact || !got.Met || !testlab.Noted(got, ballpark.NoteUncounted) || fmt.Sprint(got.Columns) != fmt.Sprint(want.Columns) || len(got.Rows) != len(want.Rows) {
			t.Fatalf("%+v", got)
		}
		for r, row := range got.Rows {
			name, kind := duck.Name(fmt.Sprint(row[0])), duck.Type(fmt.Sprint(row[1]))
			wrong := func(c int, truth any) {
				t.Errorf("%s of %s.%s is %v in %v, and truly %v", got.Columns[c].Name, relation, name, row[c], got.Bounds[r][c], truth)
			}
			for _, c := range []int{0, 1, 2, 3, 10, 11} {
				if row[c] != want.Rows[r][c] || got.Bounds[r][c] != nil {
					wrong(c, want.Rows[r][c])
				}
			}
			distinct := ask("SELECT count(DISTINCT " + name + ") FROM " + relation)[0]
			if !testlab.CellRight(row[4], got.Bounds[r][4], distinct, math.Inf(1)) {
				wrong(4, distinct)
			}
			for c, figure := range map[int]string{5: "avg(%s)", 6: "stddev(%s)", 7: "quantile_disc(%s, 0.25)", 8: "quantile_disc(%s, 0.5)", 9: "quantile_disc(%s, 0.75)"} {
				if row[c] == nil || want.Rows[r][c] == nil {
					if row[c] != want.Rows[r][c] {
						wrong(c, want.Rows[r][c])
					}
					continue
				}
				var shown, truth, allowed float64
				if kind.Temporal() {
					seconds := "epoch(" + name + ")"
					facts := ask(fmt.Sprintf("SELECT "+figure+"::DOUBLE, (max(%[1]s) - min(%[1]s))::DOUBLE FROM %s", seconds, relation))
					readAs := map[bool]string{true: "TIMESTAMPTZ", false: "TIMESTAMP"}[kind == duck.TimestampTZ]
					shown, _ = ask("SELECT epoch(" + duck.Text(fmt.Sprint(row[c])) + "::" + readAs + ")")[0].(float64)
					truth, allowed = facts[0].(float64), 0.05*facts[1].(float64)
				} else {
					shown = must(strconv.ParseFloat(fmt.Sprint(row[c]), 64))
					truth, _ = ask(fmt.Sprintf("SELECT "+figure+"::DOUBLE FROM %s", name, relation))[0].(float64)
					allowed = 0.05 * math.Abs(truth)
				}
				b := got.Bounds[r][c]
				if b == nil {
					allowed = 1e-9 * math.Abs(truth)
				}
				if math.Abs(shown-truth) > allowed || b != nil && (truth < b.Lo || truth > b.Hi) {
					wrong(c, truth)
				}
			}
		}
	}

	for _, sql := range []string{"SUMMARIZE t EXACT", "SUMMARIZE SELECT DISTINCT payment FROM t", "SUMMARIZE SELECT 1"} {
		if a := l.run(sql); !a.Exact || a.Rows[0][4] == nil {
			t.Errorf("%s: %v", sql, a.Rows[0])
		}
	}
	l.fails("SUMMARIZE nope", ballpark.CodeUnknownTable, "nope")
}
