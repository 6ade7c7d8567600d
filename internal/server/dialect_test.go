package server_test

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ballpark-sql/ballpark/internal/server"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// The last column of each is estimated, and near the exact answer.
func TestPostgresSQLIsEstimated(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{})
	config, estimated := l.settings("error=10%25"), false
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
		estimated = estimated || strings.Contains(n.Message, "estimated at")
	}
	conn := l.connect(config).PgConn()
	for _, sql := range []string{
		"SELECT id / 50000 * 50000, avg(fare) FROM trips GROUP BY 1",
		"SELECT city, round(avg(fare)::numeric, 2) FROM trips WHERE city LIKE 'O\\_%' OR city SIMILAR TO '(L|P)%' GROUP BY 1",
		"SELECT city, round(avg(fare)) FROM trips WHERE city = ANY ('{Lima,Oslo}') GROUP BY 1",
		"SELECT paid, sum(fare::int) / count(*) FROM trips GROUP BY 1",
		"SELECT paid, sum(fare::int)::numeric / sum(tip) FROM trips GROUP BY 1",
		"SELECT paid, round(100.0 * count(*) FILTER (WHERE fare > 30) / nullif(count(*), 0), 1) FROM trips GROUP BY 1",
		"SELECT paid, avg(fare / tip) FROM trips GROUP BY 1",
		"SELECT paid, sqrt(avg(ln(fare) ^ 2)) FROM trips GROUP BY 1",
		"SELECT to_char(day, 'YYYY-MM'), avg(fare) FROM trips GROUP BY 1",
		"SELECT date_trunc('month', day), avg(fare) FROM trips GROUP BY 1",
		"SELECT extract(year FROM started), avg(fare) FROM trips GROUP BY 1",
		"SELECT extract(dow FROM day), avg(fare) FROM trips GROUP BY 1",
		"SELECT date_bin('12 hours', started, '2026-01-01'), avg(fare) FROM trips GROUP BY 1",
		"SELECT width_bucket(tip, 1, 3, 2), avg(fare) FROM trips GROUP BY 1",
		"SELECT floor(extract(epoch FROM started) / 43200) * 43200, avg(fare) FROM trips " +
			"WHERE started BETWEEN '2026-01-01T00:00:00Z' AND '2026-01-03T00:00:00Z' GROUP BY 1",
		"SELECT paid, percentile_cont(0.5) WITHIN GROUP (ORDER BY tip + fare::numeric) FROM trips GROUP BY 1",
		"SELECT city, total / n FROM (SELECT city, sum(fare) AS total, count(*) AS n FROM trips GROUP BY 1) AS cities",
		"SELECT city, fare FROM (SELECT city, avg(fare) AS fare FROM trips GROUP BY 1 ORDER BY 2 DESC LIMIT 1) AS dearest",
	} {
		sql += " ORDER BY 1 DESC"
		for range 3 { // the first runs may collect what it needs
			if estimated = false; ask(t, conn, sql).err == nil && estimated {
				break
			}
			must(0, l.db.Collect(t.Context()))
		}
		got, want := ask(t, conn, sql), ask(t, conn, sql+" EXACT")
		if !estimated || got.err != nil || got.header() != want.header() || len(got.rows) != len(want.rows) {
			t.Errorf("%s: estimated: %t\n got %v\nwant %v", sql, estimated, got, want)
			continue
		}
		for r, row := range got.rows {
			x, y := must(strconv.ParseFloat(string(row[1]), 64)), must(strconv.ParseFloat(string(want.rows[r][1]), 64))
			if !bytes.Equal(row[0], want.rows[r][0]) || math.Abs(x/y-1) > 0.1 {
				t.Errorf("%s: got %q, want %q", sql, row, want.rows[r])
			}
		}
	}
	if got := ask(t, conn, "SELECT sum(fare) / count(*) FILTER (WHERE city = 'Rome') FROM trips").String(); got != "error 22012" {
		t.Errorf("an estimate over zero: %s", got)
	}
}

func TestOtherInterfacesKeepDuckDBsMeaning(t *testing.T) {
	l := newLab(t, server.Config{})
	const sql = "SELECT sum(id / 2) AS half FROM trips WHERE id < 4"
	must(l.db.Query(t.Context(), "CREATE VIEW stored AS "+sql))
	conn := l.connect(l.settings("")).PgConn()
	for range 3 { // whatever is remembered between them
		_, overHTTP := l.fetch(queryPath, `{"sql": "`+sql+`"}`)
		got := fmt.Sprint(ask(t, conn, sql), "; ", ask(t, conn, "FROM stored"))
		if got != "half:numeric ¦ 2; half:float8 ¦ 3" || !strings.Contains(overHTTP, "[[3]]") {
			t.Fatalf("%s, and over HTTP %s", got, overHTTP)
		}
		must(0, l.db.Collect(t.Context()))
	}
}

func copied(t *testing.T, conn *pgconn.PgConn, sql string) string {
	var out strings.Builder
	tag, err := conn.CopyTo(t.Context(), &out, sql)
	if err != nil {
		return stateOf(nil, err)
	}
	return out.String() + tag.String()
}

func TestCopyWritesWhatPostgresDoes(t *testing.T) {
	slow.Test(t)
	oracle, conn := newOracle(t), newMixedLab(t)
	const rows = "(SELECT id, s, b, f, r, w, p, d, ts, tz, ts - d, ARRAY[k, w], w::char(3) FROM t ORDER BY id)"
	for _, sql := range []string{
		"COPY " + rows + " TO STDOUT", "COPY " + rows + ` TO STDOUT (FORMAT "binary")`,
		"COPY " + rows + " TO STDOUT WITH CSV HEADER", "COPY t (n, w) TO STDOUT (DELIMITER ',', NULL 'none', HEADER true)",
		"COPY t TO STDOUT (FORMAT csv, DELIMITER E'\\t', QUOTE '''', FORCE_QUOTE *)", "COPY (SELECT 1 WHERE false) TO STDOUT BINARY",
	} {
		if got, want := copied(t, conn, sql), copied(t, oracle, sql); got != want || !strings.Contains(got, "COPY ") {
			t.Errorf("%s:\n got %.600q\nwant %.600q", sql, got, want)
		}
	}
}

func TestCopyAndFetchStream(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{})
	conn := l.connect(l.settings(""))
	if got := copied(t, conn.PgConn(), "COPY ("+large+") TO STDOUT"); strings.Count(got, "\n") != 40000 || !strings.HasSuffix(got, "COPY 40000") {
		t.Errorf("%d lines", strings.Count(got, "\n"))
	}
	if got := copied(t, conn.PgConn(), "COPY ("+failsLate+") TO STDOUT"); got != "42000" {
		t.Errorf("failing late: %.40s", got)
	}
	for _, step := range []struct {
		sql, want string
		args      []any
	}{
		{"BEGIN", "[]", nil},
		{`DECLARE "All" NO SCROLL CURSOR WITH HOLD FOR SELECT range / $1 FROM range(1000000000000)`, "[]", []any{2}},
		{"DECLARE brief CURSOR FOR " + unending, "[]", nil},
		{"DECLARE brief CURSOR FOR SELECT 1", "42P03", nil},
		{`FETCH 3 IN "All"`, "[[0] [0] [1]]", nil},
		{"COMMIT", "[]", nil},
		{"FETCH brief", "34000", nil},
		{`MOVE FORWARD 199997 FROM "All"`, "[]", nil},
		{`FETCH NEXT FROM "All"`, "[[100000]]", nil},
		{`CLOSE "All"`, "[]", nil},
		{`CLOSE "All"`, "34000", nil},
	} {
		if got := values(t.Context(), conn, step.sql, append([]any{pgx.QueryExecModeDescribeExec}, step.args...)...); got != step.want {
			t.Errorf("%s: got %s, want %s", step.sql, got, step.want)
		}
	}
	l.await("queries_running 0")
}

// A query is sent with the same types as it is described with, whatever its parameters' values.
func TestParametersTakeTheTypesThatPostgresGivesThem(t *testing.T) {
	slow.Test(t)
	oracle, conn := newOracle(t), newMixedLab(t)
	for sql, texts := range map[string][]string{
		"SELECT $1, $2::int / 2, id / $3, n * $4 FROM t WHERE id < $5 ORDER BY id LIMIT $6":                {"a", "7", "2", "0.5", "9", "3"},
		"SELECT count(*) FROM t WHERE k = ANY ($1) AND i <> ALL ($2::int[]) AND w LIKE $3 AND d > $4":      {"{a,b}", "{1}", `%\_%`, "1/2/2000"},
		"SELECT date_trunc($1, tz), to_char(ts, $2), round(m, $3), ts AT TIME ZONE $4 FROM t WHERE id = 2": {"day", "Mon", "1", "PST"},
		"SELECT coalesce(f, $1), $2 || w, i BETWEEN $3 AND $4, p OR $5 FROM t WHERE id IN ($6, 3) ORDER BY id": {
			"1.5", "'", "1", "5", "no", "2",
		},
	} {
		var outcomes [2]outcome
		var types [2]string
		for i, to := range []*pgconn.PgConn{conn, oracle} {
			described := must(to.Prepare(t.Context(), "", sql, nil))
			var params [][]byte
			for _, text := range texts {
				params = append(params, []byte(text))
			}
			result := to.ExecPrepared(t.Context(), "", params, nil, nil).Read()
			types[i], outcomes[i] = fmt.Sprint(described.ParamOIDs), outcome{described.Fields, result.Rows, result.Err}
		}
		if types[0] != types[1] || outcomes[0].String() != outcomes[1].String() || outcomes[0].err != nil {
			t.Errorf("%s:\n got %s %v\nwant %s %v", sql, types[0], outcomes[0], types[1], outcomes[1])
		}
	}
}
