package coverage

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

func TestWholeAnswersHoldOnHardData(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	const group = "floor(4 * u(i, 0) ^ 2)::INT AS k, "
	claims := []testlab.Claim{
		claim("SELECT sum(x) FROM t", 0, 0.05),
		claim("SELECT k, avg(x), count(x) FROM t GROUP BY k", 1, 0.1),
		claim("SELECT k, sum(x), count(*) FROM t WHERE id % 10 < 7 GROUP BY k", 1, 0.15),
		claim("SELECT sum(x * quantity) / count(*) FROM t WHERE id % 10 = 0", 0, 0.3),
	}
	for name, x := range map[string]string{
		"lognormal":       "exp(2 * z(i, 1))",
		"pareto":          "u(i, 1) ^ (-1 / 1.2)",
		"mostly zero":     "CASE WHEN u(i, 1) < 0.002 THEN 1000 * u(i, 2) ELSE 0 END",
		"sorted":          "(i / 1000) ^ 2",
		"spikes":          "CASE WHEN i % 40000 = 10 THEN 1e8 ELSE 0.5 + u(i, 1) END",
		"negative spikes": "CASE WHEN i % 40000 = 10 THEN -1e8 WHEN i % 7 > 0 THEN 0.5 + u(i, 1) END",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.Write("a", 200_000, group+x+" AS x, i AS id, ceil(u(i, 4) ^ -0.5)::INT AS quantity")
			l.Covers(20, 0.9, func(seed uint64) { l.Add(seed) }, claims...)
		})
	}
}

// The data is not part of the project: BALLPARK_DATA names a folder that has it.
func TestWholeAnswersHoldOnRealData(t *testing.T) {
	dir := os.Getenv("BALLPARK_DATA")
	if dir == "" {
		t.Skip("BALLPARK_DATA is not set")
	}
	for file, claims := range map[string][]testlab.Claim{
		"flights3m.parquet": {
			claim("SELECT dayofweek(date), avg(distance), count(*) FROM t GROUP BY 1", 1, 0.05),
			claim("SELECT month(date), sum(distance), count(*) FILTER (delay > 15) FROM t WHERE date < '2001-07-01' GROUP BY 1", 1, 0.1),
			claim("SELECT avg(delay) FROM t WHERE distance > 500", 0, 0.1),
		},
		"nyc_flights.parquet": {
			claim("SELECT origin, avg(air_time), sum(distance) FROM t GROUP BY origin", 1, 0.1),
			claim("SELECT avg(dep_delay), count(arr_delay) FROM t WHERE month > 3", 0, 0.15),
		},
		"online_retail.parquet": {
			claim("SELECT sum(Quantity * UnitPrice) FROM t", 0, 0.1),
			claim("SELECT quarter(InvoiceDate), avg(UnitPrice), sum(Quantity) FROM t GROUP BY 1", 1, 0.15),
		},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			l, path := newLab(t), filepath.Join(dir, file)
			l.Know(path)
			l.Covers(40, 0.95, func(seed uint64) {
				must(l.DB.Add(t.Context(), "t", []string{path}, ballpark.AddOptions{Budget: 0.3, Seed: &seed}))
			}, claims...)
		})
	}
}
