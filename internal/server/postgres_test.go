package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

var modes = []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol}

func stateOf(_ any, err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

// values gives a query's rows as text, or the state of its error.
func values(ctx context.Context, conn *pgx.Conn, sql string, args ...any) string {
	rows, _ := conn.Query(ctx, sql, args...)
	all, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
	if err != nil {
		return stateOf(nil, err)
	}
	return fmt.Sprint(all)
}

func TestABoundedQueryInEveryMode(t *testing.T) {
	l := newLab(t, server.Config{})
	for _, mode := range modes {
		var notices []string
		config := l.settings("")
		config.DefaultQueryExecMode, config.OnNotice = mode, func(_ *pgconn.PgConn, n *pgconn.Notice) { notices = append(notices, n.Message) }
		conn := l.connect(config)
		var fare, lo, hi float64
		must(0, conn.QueryRow(t.Context(), `SELECT avg(fare) AS f, lower_bound(f), upper_bound(f) FROM "public"."trips"
			WHERE city = $1 AND day >= $2 AND fare > $3 AND paid = $4 ERROR WITHIN 2%`, "Oslo", time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), 1.5, true).Scan(&fare, &lo, &hi))
		if math.Abs(fare-40) > 1 || !(lo < fare && fare < hi) || len(notices) == 0 || !strings.Contains(notices[0], "within 2%") {
			t.Errorf("%v: %v in [%v, %v], %q", mode, fare, lo, hi, notices)
		}
		for sql, want := range map[string]string{
			"SELECT tablename FROM pg_catalog.pg_tables WHERE schemaname = $1 ORDER BY 1":                                                                                                     "[[City Names] [trips]]",
			"WITH c AS (FROM information_schema.columns) SELECT data_type FROM c WHERE table_schema = $1 AND numeric_scale = 2":                                                               "[[numeric]]",
			"SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'public.trips'::regclass AND attnum = 4 AND $1 = current_schema":                                      "[[numeric(6,2)]]",
			"SELECT count(*) FROM trips WHERE day >= TO_DATE('2026-01-02', 'YYYY-MM-DD') AND started < TO_TIMESTAMP('2026-01-01 08:00:05.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND city <> $1": "[[4]]",
			"SELECT relname, pg_get_indexdef(oid, $1) FROM pg_class WHERE oid = '\"City Names\"'::regclass":                                                                                   "[[City Names <nil>]]",
			"SELECT to_regtype('bigint'), CAST($1 AS regclass)":                                                                                                                               "[[bigint <nil>]]",
			"SELECT pg_class FROM (SELECT $1::TEXT AS pg_class, 'pg_catalog.pg_class')":                                                                                                       "[[public]]",
		} {
			if got := values(t.Context(), conn, sql, "public"); got != want {
				t.Errorf("%v: %s: got %s, want %s", mode, sql, got, want)
			}
		}
	}
}

func TestEmptyTextAndNullStayApart(t *testing.T) {
	l := newLab(t, server.Config{})
	conn := l.connect(l.settings(""))
	const sql = "SELECT v FROM (VALUES (1, ''), (2, 'long'), (3, NULL), (4, ''), (5, 'a')) AS t(n, v) ORDER BY n"
	for _, mode := range modes {
		if got, want := values(t.Context(), conn, sql, mode), "[[] [long] [<nil>] [] [a]]"; got != want {
			t.Errorf("%v: got %s, want %s", mode, got, want)
		}
	}
}

// Each value makes the trip out, back in as a parameter, and out again, in text and in binary.
func TestTypes(t *testing.T) {
	conn := func() *pgx.Conn { l := newLab(t, server.Config{}); return l.connect(l.settings("")) }()
	for _, c := range []struct{ sql, name, text string }{
		{"true", "bool", "t"},
		{"-1::TINYINT", "int2", "-1"},
		{"7", "int4", "7"},
		{"4000000000::UINTEGER", "int8", "4000000000"},
		{"170141183460469231731687303715884105727", "numeric", "170141183460469231731687303715884105727"},
		{"-12.50", "numeric", "-12.50"},
		{"0.5::REAL", "float4", "0.5"},
		{"'-inf'::DOUBLE", "float8", "-Infinity"},
		{"''", "text", ""},
		{"'é'::ENUM('é')", "text", "é"},
		{"DATE '2026-03-01'", "date", "2026-03-01"},
		{"DATE 'infinity'", "date", "infinity"},
		{"TIME '01:02:03.5'", "time", "01:02:03.5"},
		{"TIMESTAMP '2026-03-01 01:02:03.000004'", "timestamp", "2026-03-01 01:02:03.000004"},
		{"TIMESTAMPTZ '2026-03-01 01:00:00+01'", "timestamptz", time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).Local().Format("2006-01-02 15:04:05-07")},
		{"INTERVAL '14 months 3 days 1 hour'", "interval", "1 year 2 mons 3 days 01:00:00"},
		{"UUID '7234cb4c-d1b6-4000-8000-000000000001'", "uuid", "7234cb4c-d1b6-4000-8000-000000000001"},
		{`'a\x00\x5C"'::BLOB`, "bytea", `\x61005c22`},
		{"[1, NULL]", "_int4", "{1,NULL}"},
		{"[0.5::DOUBLE]", "_float8", "{0.5}"},
		{`['a"\', 'NULL', NULL]`, "_text", `{"a\"\\","NULL",NULL}`},
		{"[[1], [2, 3]]", "json", "[[1],[2,3]]"},
		{"{a: 1}", "json", `{"a":1}`},
	} {
		for _, format := range []int16{pgx.TextFormatCode, pgx.BinaryFormatCode} {
			out := conn.PgConn().ExecParams(t.Context(), "SELECT "+c.sql, nil, nil, nil, []int16{format}).Read()
			if out.Err != nil {
				t.Errorf("%s in format %d: %v", c.sql, format, out.Err)
				continue
			}
			oid := out.FieldDescriptions[0].DataTypeOID
			back := conn.PgConn().ExecParams(t.Context(), "SELECT $1", out.Rows[0], []uint32{oid}, []int16{format}, nil).Read()
			if pg, _ := conn.TypeMap().TypeForOID(oid); back.Err != nil || pg.Name != c.name || !strings.HasPrefix(string(back.Rows[0][0]), c.text) || back.Rows[0][0] == nil {
				t.Errorf("%s in format %d: %s %q, then %q, %v", c.sql, format, pg.Name, out.Rows, back.Rows, back.Err)
			}
		}
	}
	if got := values(t.Context(), conn, "SELECT count(*), NULL::DATE, $2::BIGINT FROM trips WHERE city = ANY($1) LIMIT $2", []string{"Lima"}, 1); got != "[[33334 <nil> 1]]" {
		t.Error(got)
	}
}

func TestSettings(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{Policy: ballpark.Policy{Defaults: ballpark.Settings{Error: "5%"}}})
	const estimated, exact = "[[0.0", "[[0]]"
	const probe = "SELECT relative_error(avg(fare)) FROM trips"
	conn := l.connect(l.settings(""))
	for _, step := range [][2]string{
		{probe, estimated}, {probe + " EXACT", exact},
		{"SET error TO off", "[]"}, {probe, exact},
		{"BEGIN", "[]"}, {"SET LOCAL ballpark.error = 10%", "[]"}, {"SELECT current_setting('error')", "[[10%]]"}, {probe, estimated},
		{"COMMIT", "[]"}, {probe, exact},
		{"RESET ALL", "[]"}, {"SHOW error", "[[5%]]"}, {probe, estimated},
		{"SET error = 'plenty'", "22023"}, {"SHOW error", "[[5%]]"},
		{"SET threads = 1", "42704"}, {"SHOW temp_directory", "42704"}, {"SELECT current_setting('temp_directory')", "42704"}, {"SELECT main.current_setting('temp_directory')", "42501"},
		{"SET client_encoding = 'LATIN1'", "[]"}, {"SHOW client_encoding", "[[UTF8]]"},
		{"SELECT name FROM (SHOW TABLES)", "42501"}, {"SHOW SAMPLES", "[[trips base"},
		{"SET statement_timeout = 30", "[]"}, {endless, "57014"},
	} {
		if got := values(t.Context(), conn, step[0], pgx.QueryExecModeExec); !strings.HasPrefix(got, step[1]) {
			t.Errorf("%s: got %s, want %s", step[0], got, step[1])
		}
	}

	conn = l.connect(l.settings("options=-c%20error%3Doff%20--time-limit%3D2%5C%20seconds&confidence=0.99"))
	must(conn.Exec(t.Context(), "SET confidence = '50%'; DISCARD ALL"))
	if got := values(t.Context(), conn, "SELECT current_setting('error'), current_setting('time_limit'), current_setting('confidence')"); got != "[[off 2 seconds 0.99]]" {
		t.Errorf("start-up options: %s", got)
	}
	if got := stateOf(pgx.ConnectConfig(t.Context(), l.settings("error=lots"))); got != "22023" {
		t.Errorf("a bad start-up option: %s", got)
	}
}

func TestPostgresRefusals(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{Policy: ballpark.Policy{ResultBytes: 10_000}})
	wrong := l.settings("")
	wrong.Password = "guess"
	if got := stateOf(pgx.ConnectConfig(t.Context(), wrong)); got != "28P01" {
		t.Errorf("a wrong password: %s", got)
	}
	conn := l.connect(l.settings(""))
	for sql, want := range map[string]string{
		"SELEC 1": "42601", "FROM nothing": "42P01", "FROM pg_catalog.pg_authid": "42P01", "COPY trips TO 'out.csv'": "42601", "FROM trips": "54000",
		"FROM pg_class, read_text('x')": "42501", "SELECT 1 -- " + strings.Repeat("x", 1<<20): "54000",
	} {
		for _, mode := range modes {
			if got := values(t.Context(), conn, sql, mode); got != want {
				t.Errorf("%v: %.40s: got %s, want %s", mode, sql, got, want)
			}
		}
	}
	_, err := conn.Exec(t.Context(), "SELECT 'é'; SELECT\nmissing; SET error = '1%'")
	if failure, _ := errors.AsType[*pgconn.PgError](err); failure == nil || failure.Position != 20 || values(t.Context(), conn, "SHOW error") != "[[off]]" {
		t.Errorf("a script's second statement: %#v", failure)
	}
	if got := stateOf(conn.PgConn().ExecPrepared(t.Context(), "unknown", nil, nil, nil).Close()); got != "26000" || conn.Ping(t.Context()) != nil {
		t.Errorf("an unknown statement: %s", got)
	}
	for i := 0; err == nil || i == 0; i++ {
		_, err = conn.PgConn().Prepare(t.Context(), fmt.Sprint(i), "BEGIN -- "+strings.Repeat("x", 1<<19), nil)
	}
	if stateOf(nil, err) != "54000" {
		t.Errorf("ever more statements: %v", err)
	}
}

func TestAMalformedMessageEndsOnlyItsConnection(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{})
	for name, message := range map[string][]byte{
		"a parameter of length -2": {'B', 0, 0, 0, 16, 0, 0, 0, 0, 0, 1, 255, 255, 255, 254, 0, 0},
		"a message of 2 GB":        {'Q', 127, 255, 255, 255},
		"an unknown message":       {'~', 0, 0, 0, 4},
	} {
		socket := l.connect(l.settings("")).PgConn().Conn()
		must(socket.Write(message))
		if reply, _ := pgproto3.NewFrontend(socket, io.Discard).Receive(); !strings.Contains(fmt.Sprint(reply), "FATAL") {
			t.Errorf("%s: %v", name, reply)
		}
	}
	socket := must(net.Dial("tcp", l.Postgres.Addr().String()))
	defer func() { _ = socket.Close() }()
	must(socket.Write(must((&pgproto3.Query{String: "FROM trips"}).Encode(must((&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "u"}}).Encode(nil))))))
	if reply := string(must(io.ReadAll(socket))); !strings.Contains(reply, "28P01") || strings.Contains(reply, "Lima") {
		t.Errorf("a query in place of the password: %q", reply)
	}
	must(0, l.connect(l.settings("")).Ping(t.Context()))
}

func TestAPreparedStatementNoticesNewColumns(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{})
	conn := l.connect(l.settings(""))
	const sql = `FROM "City Names" WHERE city = 'Oslo'`
	got := []string{values(t.Context(), conn, sql)}
	l.write("cities/b", "SELECT 'Oslo' AS city, 1 AS extra")
	if got = append(got, values(t.Context(), conn, sql), values(t.Context(), conn, sql)); fmt.Sprint(got) != "[[] 0A000 [[Oslo <nil> 1]]]" {
		t.Error(got)
	}
}

func TestStoppingAPostgresQuery(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{})
	conn := l.connect(l.settings(""))
	outcome := make(chan string)
	go func() { outcome <- values(t.Context(), conn, endless) }()
	l.await("queries_running 1")
	must(0, conn.PgConn().CancelRequest(t.Context()))
	if got := <-outcome; got != "57014" || values(t.Context(), conn, "SELECT 1") != "[[1]]" {
		t.Errorf("cancelled: %s", got)
	}

	socket := l.connect(l.settings("")).PgConn().Conn()
	must(socket.Write(must((&pgproto3.Query{String: endless}).Encode(nil))))
	l.await("queries_running 1")
	must(socket.Write(must((&pgproto3.Terminate{}).Encode(nil))))
	must(0, socket.Close())
	l.await(`queries_total{outcome="cancelled",protocol="postgres"} 2`)
	l.await("postgres_connections 1")
}
