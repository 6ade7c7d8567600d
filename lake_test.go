package ballpark_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/source/trino/trinotest"
	"github.com/ballpark-sql/ballpark/internal/testbed/testlab"
)

const lakeRows = `SELECT floor(60 ^ u(i, 0))::INT AS city, ['cash', 'card', NULL][1 + i %% 3] AS payment, i // 6 AS rider,
	TIMESTAMP '2026-01-01' + to_seconds(10 * i) AS ts, if(i %% 40000 = 7, 1e6, exp(z(i, 1))) AS fare, (1 + 4 * u(i, 3))::DECIMAL(9, 2) AS tip FROM range(%d, %d) r(i)`

// A lakeLab is a lab whose table t is on a cluster.
type lakeLab struct {
	*lab
	lake    *trinotest.Lake
	table   *trinotest.Table
	options ballpark.AddOptions
}

func newLakeLab(t *testing.T, catalog string) *lakeLab {
	l := &lakeLab{lake: trinotest.New(t), lab: newLab(t)}
	must(0, l.lake.Engine.Exec(t.Context(), testlab.Draws))
	l.table = l.lake.Load(catalog, "trips", fmt.Sprintf(lakeRows, 0, 200_000))
	l.Know(filepath.Join(l.table.Dir, "*.parquet"))
	l.options = ballpark.AddOptions{Budget: 3, Trino: ballpark.Trino{URL: l.lake.URL, Table: l.table.Name, SampleSchema: l.lake.Schema(catalog)}}
	must(l.DB.Add(t.Context(), "t", nil, l.options))
	return l
}

func (l *lakeLab) stored() (tables []string) {
	for _, row := range l.lake.Run("SHOW TABLES FROM %s LIKE 'ballpark%%'", l.options.Trino.SampleSchema) {
		tables = append(tables, l.options.Trino.SampleSchema+"."+row[0].(string))
	}
	return tables
}

// A cluster draws its own keys, so these ask for a confidence that leaves no room for bad luck.
func TestSamplesInHive(t *testing.T) {
	t.Parallel()
	l := newLakeLab(t, trinotest.Hive)
	l.Query("CREATE SAMPLE riders ON t KEYED BY (rider)")
	l.Query("CREATE SAMPLE routes ON t STRATIFIED BY (city, payment) CAP 500")
	claims := []testlab.Claim{
		claim("SELECT payment, sum(fare), avg(tip) FROM t WHERE ts >= '2026-01-03' GROUP BY payment", 1, 0.1),
		claim("SELECT payment, avg(tip) FROM t WHERE city = 55 GROUP BY payment", 1, 0.1),
		claim("SELECT payment, median(fare), stddev(tip), sum(tip) / sum(fare) FROM t GROUP BY ROLLUP (payment) HAVING grouping(payment) = 0", 1, 0.2),
		claim("SELECT count(DISTINCT rider) FROM t WHERE tip > 2", 0, 0.1),
		claim("SELECT rider % 2, avg(ln(tip)) FROM t GROUP BY 1", 1, 0.1),
	}
	for _, c := range claims {
		l.Estimated(c)
	}
	for _, clause := range []string{"PRESERVE ORDER RESOLUTION 5%", "WITHIN 1 MILLISECONDS", "IGNORE GROUPS BELOW 1% ERROR WITHIN 10%"} {
		if answer := l.Query("SELECT payment, avg(tip) FROM t GROUP BY payment " + clause); answer.Exact || len(answer.Rows) != 3 {
			t.Errorf("%s: %v, %v", clause, answer.Rows, answer.Notes)
		}
	}
	if plan := fmt.Sprint(l.Query("EXPLAIN " + claims[0].String()).Rows); !strings.Contains(plan, "as asked") {
		t.Error(plan)
	}

	// A new file counts before it is sampled, and after.
	l.table.Append(fmt.Sprintf(lakeRows, 200_000, 230_000))
	clear(l.Truth)
	l.DB = l.Open(ballpark.Options{})
	for range 2 {
		l.Estimated(claims[0])
		l.Estimated(claims[3])
		must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{}))
	}
	must(0, l.DB.Drop(t.Context(), "t"))
	if left := l.stored(); left != nil {
		t.Errorf("drop left %v", left)
	}
}

// Plain sums of squares lose the spread of values far from zero, so the cluster must centre them.
// An exact run in place of an estimate must give its rows in the same order, under the same names.
func TestCentredSumsAndFallbacksOnACluster(t *testing.T) {
	t.Parallel()
	l := newLakeLab(t, trinotest.Hive)
	l.Estimated(claim("SELECT payment, stddev(tip::DOUBLE + 1e9) FROM t GROUP BY payment", 1, 0.1))
	l.Estimated(claim("SELECT payment, var_pop(tip::DOUBLE + 1e9) FROM t WHERE city = 2 GROUP BY payment", 1, 0.3))

	for sql, ordered := range map[string]string{
		`SELECT sum(tip) AS "a ""sum""", payment, city % 3 AS payment2 FROM t GROUP BY ALL`:                        " ORDER BY 2, 3",
		"SELECT city, count(*), count(*) FROM t WHERE tip > 2 GROUP BY city HAVING sum(tip) > 9000 -- a comment\n": " ORDER BY 1",
		"WITH paid AS (FROM t WHERE tip > 2) SELECT payment, sum(tip) FROM paid GROUP BY 1":                        " ORDER BY 1",
		"SELECT city, sum(tip) FROM t GROUP BY city ORDER BY 2 DESC LIMIT 3":                                       "",
	} {
		answer, want := l.Query(sql+" ERROR WITHIN 0.0001%"), l.Exactly(sql+ordered)
		if !answer.Exact || answer.Stats.Sample != "" || fmt.Sprint(answer.Rows) != fmt.Sprint(want.Rows) {
			t.Errorf("%s: got %v from %q, want %v", sql, answer.Rows, answer.Stats.Sample, want.Rows)
		}
		if fault := testlab.RowsFault(answer, want, len(want.Columns), 0); fault != "" {
			t.Errorf("%s: %s", sql, fault)
		}
	}
}

func TestSamplesInIceberg(t *testing.T) {
	t.Parallel()
	l := newLakeLab(t, trinotest.Iceberg)
	l.lake.Load(trinotest.Iceberg, "cities", "SELECT i::INT AS city, 'r' || i % 2 AS region FROM range(60) r(i)")
	l.Exec("CREATE VIEW cities AS SELECT i::INT AS city, 'r' || i % 2 AS region FROM range(60) r(i)")
	cities := ballpark.AddOptions{Trino: l.options.Trino}
	cities.Trino.Table = l.lake.Schema(trinotest.Iceberg) + ".cities"
	must(l.DB.Add(t.Context(), "cities", nil, cities))
	c := claim("SELECT payment, sum(fare), avg(tip) FROM t WHERE ts >= '2026-01-03' GROUP BY payment", 1, 0.1)
	l.Estimated(claim("SELECT region, sum(fare) FROM t JOIN cities USING (city) GROUP BY region", 1, 0.1))
	must(l.DB.Tune(t.Context(), "t", ballpark.TuneOptions{Workload: []string{"SELECT city, avg(fare) FROM t GROUP BY city"}}))
	remote := l.Estimated(c)

	// With local rows the answer is the same, and outlives the samples on the cluster.
	l.options.Trino.LocalRows = new(int64(1_000_000))
	must(l.DB.Add(t.Context(), "t", nil, l.options))
	if problems := must(l.DB.Check(t.Context(), "t", ballpark.CheckOptions{})); problems != nil {
		t.Errorf("a sound table has %v", problems)
	}
	for _, table := range l.stored() {
		l.lake.Run("DROP TABLE %s", table)
	}
	for range 2 {
		if local := l.Estimated(c); math.Abs(local.Rows[0][1].(float64)/remote.Rows[0][1].(float64)-1) > 1e-9 || local.Stats.RowsRead > remote.Stats.RowsRead {
			t.Errorf("%v %+v from the copies, and %v %+v from the cluster", local.Rows, local.Stats, remote.Rows, remote.Stats)
		}
	}

	// Without them a damaged sample gives an exact answer, until it is repaired.
	l.options.Trino.LocalRows = new(int64(0))
	must(l.DB.Add(t.Context(), "t", nil, l.options))
	l.Exact(c)
	if problems := must(l.DB.Check(t.Context(), "t", ballpark.CheckOptions{Repair: true})); len(problems) == 0 {
		t.Error("check found nothing wrong")
	}
	l.Estimated(c)

	// A build that cannot write leaves nothing behind.
	cities.Budget, cities.Trino.Table, cities.Trino.SampleSchema = 1, l.table.Name, "system.runtime"
	_, err := l.DB.Add(t.Context(), "denied", nil, cities)
	if failure, ok := errors.AsType[*ballpark.Error](err); !ok || failure.Code != ballpark.CodeCluster || len(must(l.DB.Tables())) != 2 {
		t.Errorf("got %v", err)
	}
}
