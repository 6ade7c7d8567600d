package differential

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

// hostileTable has twelve groups of one size, and times that span both of New York's clock changes.
const hostileTable = `(i % 12)::INT AS g, 'early' AS batch, 100 * u(i, 0) + g AS x,
	CASE i WHEN 24 THEN 'nan' WHEN 25 THEN 'inf' WHEN 26 THEN '-inf' ELSE 20 + z(i, 1) END::DOUBLE AS odd,
	if(i % 50 = 0, -0e0, 2 * u(i, 3) - 1) AS signed, 1.6e12 + i * 1e5 AS huge, 1e-170 * exp(2 * z(i, 4)) AS tiny,
	(floor(3 * u(i, 6)) / 10)::FLOAT AS small, (12345678901234567.000000000001 + i % 7)::DECIMAL(38, 12) AS wide,
	9007199254740992 + i % 9 AS big, (1 + floor(5 * u(i, 7)))::SMALLINT AS grade,
	if(i % 2 = 0, TIMESTAMP '2024-03-10 00:00', TIMESTAMP '2024-11-02 23:00') + to_seconds(floor(5 * 3600 * u(i, 8))::INT) AS ts`

var (
	hostileKeys = [][2]string{ // what is shown, and what is grouped by
		{"g", "g"}, {"g", "g"}, {"batch", "batch"}, {"round(signed)", "round(signed)"}, {"concat(round(signed)::INT, ' C')", "round(signed)"},
		{"concat(round(signed), ' C')", "1"}, {"1 / round(signed)", "1"}, {"small", "small"}, {"wide > 12345678901234570", "1"},
		{"isnan(odd)", "1"}, {"odd < 200", "1"}, {"hour(ts)", "1"}, {"hour(ts::TIMESTAMPTZ)", "1"}, {"big % 2", "1"},
	}
	hostileConditions = []string{
		"true", "true", "true", "true", "odd < 200", "odd > 21", "odd = 'nan'", "NOT odd <= 20", "batch = 'late'", "small = 0.1", "small >= 0.1::DOUBLE",
		"signed >= 0", "1 / signed < 0", "big > 9007199254740992", "wide <= 12345678901234569", "tiny > 1e-170", "huge >= 1.7e12",
		"ts >= TIMESTAMPTZ '2024-03-10 03:00:00-04'", "ts < TIMESTAMPTZ '2024-11-03 01:30:00-04'", "ts > TIMESTAMPTZ '2024-06-01 00:00:00+00'",
		"ts BETWEEN TIMESTAMP '2024-03-10 02:30' AND TIMESTAMPTZ '2024-11-03 01:00:00-05'", "ts >= to_timestamp(1710054000)",
	}
	hostileAggregates = []string{
		"count(*)", "count(*)", "count(*) * 0.29", "count(*)::SMALLINT", "(count(*) / 7)::FLOAT", "count(*) * 0.1 - 1000.05", "ceil(count(*) / 50)",
		"ln(count(*))", "round(count(*) / 400, 2)", "count(*) * count(*) * count(*) * count(*)", "avg(odd)", "sum(odd)", "max(odd)", "min(odd)",
		"median(odd)", "stddev(odd)", "avg(huge)", "stddev(huge)", "var_pop(big - 9007199254000000)", "sum(big)", "max(big)", "avg(tiny)", "sum(tiny)",
		"stddev(tiny * 1e70)", "sum(x) / sum(tiny)", "avg(x * 1e200)", "avg(small)", "max(small)", "max(small) * 3", "sum(wide)", "max(wide)",
		"median(wide)", "median(grade)", "quantile_disc(grade, 0.3) * 2", "min(signed)", "sum(grade) / count(*)", "avg(sign(1 / signed) + 2)",
	}
	hostileCuts = []string{
		"", "", "", "", "HAVING count(*) * 0.29 >= 2914.5", "HAVING ceil(count(*) / 50) <= 201", "HAVING count(*) * 0.1 - 1005 = 0",
		"ORDER BY count(*) DESC, k DESC LIMIT 3", "ORDER BY count(*), 1 DESC LIMIT 2 OFFSET 1",
	}
)

// inNewYork runs a test again in a process whose clocks change, and reports whether this is that process.
func inNewYork(t *testing.T) bool {
	const zone = "America/New_York"
	if os.Getenv("TZ") == zone {
		return true
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	again.Env = append(os.Environ(), "TZ="+zone)
	if output, err := again.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

// fromPyarrow puts a file that another writer made in the folder of t.
func (l *lab) fromPyarrow(name string) {
	must(0, os.WriteFile(filepath.Join(l.Dir, "t", name), must(os.ReadFile(filepath.Join("../../../testdata/other-writers", name))), 0o666))
	l.Truth = map[string]*duck.Result{}
}

// Whatever the values, an answer fails if DuckDB's does, has DuckDB's own value wherever it is
// marked exact, and covers it elsewhere. That holds cold and warm, with new files and after a refresh.
func hostileQuery(t *rapid.T) (sql, cut string) {
	key, aggregate := rapid.SampledFrom(hostileKeys).Draw(t, "key"), rapid.SampledFrom(hostileAggregates).Draw(t, "aggregate")
	cut = rapid.SampledFrom(hostileCuts).Draw(t, "cut")
	condition := "true" // so that the counts which a cut uses are exact, and it has no slack
	if cut == "" {
		condition = rapid.SampledFrom(hostileConditions).Draw(t, "condition")
	}
	sql = fmt.Sprintf("SELECT %s AS k, %s AS v FROM t WHERE %s GROUP BY %s %s", key[0], aggregate, condition, key[1], cut)
	if rapid.Bool().Draw(t, "inner") {
		sql = "SELECT k, v FROM (" + sql + ")"
	}
	return sql, cut
}

func TestHostileValues(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	if !inNewYork(t) {
		return
	}
	l := newLab(t).table(120_000, hostileTable)
	l.fromPyarrow("hostile.parquet")
	estimated, total := 0, 0
	property := func(t *rapid.T) {
		sql, cut := hostileQuery(t)
		truth, failure := l.Plain.Query(t.Context(), sql)
		for run := range 2 { // the second loads vectors
			answer, err := l.DB.Query(t.Context(), sql+" ERROR WITHIN 20% AT CONFIDENCE 99.99%")
			if failure != nil && err != nil || failure != nil && cut != "" { // a row that is cut need not fail
				return
			}
			if err != nil || failure != nil {
				t.Fatalf("%s: got %v, where DuckDB gives %v", sql, err, failure)
			}
			if fault := strictFault(answer, truth, 0.2); fault != "" {
				t.Fatalf("%s, run %d: %s %v", sql, run, fault, answer.Notes)
			}
			total++
			if answer.Stats.Sample != "" {
				estimated++
			}
		}
	}
	rapid.Check(t, property)
	must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	for range 2 {
		t.Run("refreshed", func(t *testing.T) { rapid.Check(t, property) })
	}
	if t.Logf("%d of %d were estimated", estimated, total); 3*estimated < total {
		t.Error("too few to test the estimates")
	}
}

// strictFault compares rows of a key and a value. Unless DuckDB itself gave it, an exact value must be the same to the bit.
func strictFault(answer *ballpark.Answer, truth *duck.Result, tolerance float64) string {
	if len(answer.Rows) != len(truth.Rows) || !answer.Met || !answer.Complete {
		return fmt.Sprintf("rows %v, want %v", answer.Rows, truth.Rows)
	}
	waiting := slices.Clone(truth.Rows)
	for r, row := range answer.Rows {
		i := slices.IndexFunc(waiting, func(want []any) bool {
			switch bounds := answer.Bounds[r][1]; {
			case duck.Identity(row[:1]) != duck.Identity(want[:1]):
				return false
			case bounds != nil:
				return !answer.Exact && testlab.CellRight(row[1], bounds, want[1], tolerance)
			case answer.Stats.Sample == "": // its sums vary with the order of the rows
				return testlab.CellRight(row[1], nil, want[1], 0)
			default:
				return duck.Identity(row[1:]) == duck.Identity(want[1:])
			}
		})
		if i < 0 {
			return fmt.Sprintf("row %v with bounds %v is none of %v", row, answer.Bounds[r][1], waiting)
		}
		waiting = slices.Delete(waiting, i, i+1)
	}
	return ""
}
