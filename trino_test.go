package ballpark_test

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/source/trino/trinotest"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// remoteLab is a lab whose table t is on the cluster, with 100 rows.
func remoteLab(t *testing.T, catalog string) (*lab, *trinotest.Table, ballpark.Trino) {
	t.Parallel()
	lake := trinotest.New(t)
	l, table := newLab(t), lake.Load(catalog, "t", "SELECT i AS n, 'k' || i % 2 AS k FROM range(100) r(i)")
	on := ballpark.Trino{URL: lake.URL, Table: table.Name, SampleSchema: lake.Schema(catalog)}
	must(l.DB.Add(t.Context(), "t", nil, ballpark.AddOptions{Trino: on}))
	return l, table, on
}

func (l *lab) expectRows(sql, want string) {
	l.Helper()
	if got := fmt.Sprint(l.Query(sql).Rows); !strings.Contains(got, want) {
		l.Errorf("%s: got %s, want %s", sql, got, want)
	}
}

func expectError(t *testing.T, err error, code, want string) {
	t.Helper()
	if failure, ok := errors.AsType[*ballpark.Error](err); !ok || failure.Code != code || !strings.Contains(failure.Error(), want) {
		t.Errorf("got %#v, want %s: %s", err, code, want)
	}
}

func TestTrinoTablesAnswerExactly(t *testing.T) {
	l, _, on := remoteLab(t, trinotest.Hive)
	must(l.DB.Add(t.Context(), "near", []string{l.Write("a", 3, "i AS t")}, ballpark.AddOptions{}))
	other := on
	other.URL = strings.Replace(on.URL, "@", "2@", 1)
	must(l.DB.Add(t.Context(), "far", nil, ballpark.AddOptions{Trino: other}))

	for sql, want := range map[string]string{
		"SELECT k, sum(n) / 4 FROM t GROUP BY k ORDER BY k":         "[[k0 612.5] [k1 625]]",
		"SELECT avg(n) AS n, lower_bound(n) FROM t ERROR WITHIN 1%": "[[49.5 49.5]]",
		"EXPLAIN SELECT avg(n) FROM t ERROR WITHIN 1%":              "exact: ",
		"DESCRIBE t":              "[[n BIGINT",
		"SHOW TABLES":             "[t 100 2 1 ",
		"SELECT sum(t) FROM near": "[[3]]",
		"SELECT list(t) FROM near WHERE random() < 2":                "[0,1,2]",
		"EXPLAIN SELECT list(t) FROM near WHERE random() < 2":        "exact: ",
		"WITH t AS (SELECT 1 AS n) SELECT count(*) FROM t, range(2)": "[[2]]",
	} {
		l.expectRows(sql, want)
	}
	for sql, want := range map[string]string{
		"SELECT hash(n) FROM t":                                    "hash()",
		"SELECT count(*) FROM t WHERE n > 5 AND random() < 2":      "random()",
		"SELECT count(*) FROM t, range(2) WHERE n IS NOT NULL":     "the table function range()",
		"SELECT count(*) FROM query_table('t')":                    "the table function query_table()",
		"EXPLAIN SELECT random() FROM t":                           "random()",
		"SUMMARIZE t":                                              "cannot run on Trino",
		"PIVOT t ON k USING sum(n)":                                "cannot run on Trino",
		"SELECT absent FROM t":                                     "line 1:8",
		"SELECT 1 // (n - 7) FROM t":                               "Division by zero",
		"SELECT count(*) FROM near, t":                             "near is in local files and t is on the cluster",
		"SELECT avg(n) FROM t JOIN far USING (n) ERROR WITHIN 10%": "runs in one place",
	} {
		_, err := l.DB.Query(t.Context(), sql)
		expectError(t, err, ballpark.CodeQuery, want)
	}

	session := must(l.DB.Gate(ballpark.Policy{ResultBytes: 1000})).Session()
	const sql = "SELECT count(*) AS c FROM t WHERE n < ? AND k <> ?"
	if d := must(session.Describe(t.Context(), sql)); fmt.Sprint(*d) != "{[BIGINT VARCHAR] [{c BIGINT}]}" {
		t.Errorf("described as %v", d)
	}
	if answer := must(session.Query(t.Context(), sql, ballpark.Params(7, "' OR ''='"))); fmt.Sprint(answer.Rows, answer.Stats.RowsTotal) != "[[7]] 100" {
		t.Errorf("with parameters: %v", answer)
	}
	_, err := session.Query(t.Context(), "FROM t")
	expectError(t, err, ballpark.CodeLimit, "larger than")
	_, err = session.Query(t.Context(), "FROM "+on.Table)
	expectError(t, err, ballpark.CodeUnknownTable, on.Table)
	_, err = session.Query(t.Context(), "SELECT 1 // (n - 7) FROM t")
	expectError(t, err, ballpark.CodeQuery, "the cluster at … says")

	_, err = l.DB.Add(t.Context(), "near", nil, ballpark.AddOptions{Trino: on})
	expectError(t, err, ballpark.CodeArgument, "drop it first")
	must(0, l.DB.Drop(t.Context(), "t"))
	_, err = l.DB.Query(t.Context(), "FROM t")
	expectError(t, err, ballpark.CodeUnknownTable, "unknown table t")
	l.expectRows("SELECT count(*) FROM far", "[[100]]")
}

func TestTrinoPartitionsAndTypes(t *testing.T) {
	t.Parallel()
	l, lake := newLab(t), trinotest.New(t)
	schema := lake.Schema(trinotest.Hive)
	lake.Run(`CREATE TABLE %s.t WITH (partitioned_by = ARRAY['day']) AS SELECT CAST('ab' AS CHAR(5)) AS code, ARRAY[n, 7] AS list,
		CAST(ROW(n) AS ROW("the size" INTEGER)) AS info, MAP(ARRAY['k'], ARRAY[n]) AS tags, DATE '2026-01-01' + n * INTERVAL '1' DAY AS day FROM (VALUES 1, 2) AS _(n)`, schema)
	if table := must(l.DB.Add(t.Context(), "t", nil, ballpark.AddOptions{Trino: ballpark.Trino{URL: lake.URL, Table: schema + ".t", SampleSchema: schema}})); table.Files != 2 {
		t.Errorf("added %+v", table)
	}
	l.expectRows(`SELECT code || '!', list[-1], info."the size", tags['k'] FROM t WHERE day > '2026-01-02'`, "[[ab! 7 2 2]]")
	_, err := l.DB.Query(t.Context(), "FROM t")
	expectError(t, err, ballpark.CodeQuery, "the column list has the type INTEGER[]")
}

func TestTrinoChangesAreSeen(t *testing.T) {
	l, table, _ := remoteLab(t, trinotest.Iceberg)
	l.expectRows("SELECT count(*) FROM t", "[[100]]")
	table.Append("SELECT 1::BIGINT AS n, 'new' AS k")
	time.Sleep(10 * time.Second) // as late as it may be
	l.expectRows("SELECT count(*) FROM t", "[[101]]")
	if refreshed := must(l.DB.Refresh(t.Context(), "t", ballpark.RefreshOptions{})); refreshed.Rows != 101 || refreshed.Files != 2 {
		t.Errorf("refreshed: %+v", refreshed)
	}
}

func TestAFailedTrinoAddLeavesNothing(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	l, stopped := newLab(t), httptest.NewServer(nil)
	stopped.Close()
	url := strings.Replace(stopped.URL, "://", "://ann@", 1)
	for on, want := range map[ballpark.Trino][2]string{
		{URL: url, Table: "a.b.c", SampleSchema: "a.b"}:                                    {ballpark.CodeCluster, "cannot be reached"},
		{URL: url, Table: "events", SampleSchema: "a.b"}:                                   {ballpark.CodeArgument, "catalog.schema.table"},
		{URL: url, Table: "a.b.c"}:                                                         {ballpark.CodeArgument, "catalog.schema"},
		{URL: strings.Replace(url, "@", ":word@", 1), Table: "a.b.c", SampleSchema: "a.b"}: {ballpark.CodeArgument, "must not hold a password"},
	} {
		_, err := l.DB.Add(t.Context(), "t", nil, ballpark.AddOptions{Trino: on})
		expectError(t, err, want[0], want[1])
	}
	if tables := must(l.DB.Tables()); len(tables) > 0 {
		t.Errorf("registered: %v", tables)
	}
}
