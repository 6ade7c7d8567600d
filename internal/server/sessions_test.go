package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/jackc/pgx/v5"

	"github.com/ballpark-sql/ballpark/internal/server"
)

func TestSessionsAndFilesOverHTTP(t *testing.T) {
	l := newLab(t, server.Config{})
	session := ""
	body := func(sql, more string) string {
		return fmt.Sprintf(`{"sql": %s, "session": %s%s}`, must(json.Marshal(sql)), must(json.Marshal(session)), more)
	}
	for _, sql := range []string{"CREATE TEMP VIEW oslo AS FROM trips WHERE city = 'Oslo'", "SET error = '5%'", "SET TimeZone = 'Asia/Tokyo'"} {
		var answer struct{ Session string }
		_, text := l.fetch("/api/v1/query", body(sql, `, "format": "arrow"`))
		must(0, json.Unmarshal([]byte(text), &answer))
		session = answer.Session
	}
	const fare = "SELECT city, avg(fare) AS fare FROM oslo GROUP BY city"
	for _, c := range []struct {
		sql, more string
		status    int
		want      string
	}{
		{fare, "", 200, `"exact":false`},
		{"SELECT to_timestamp(0)", "", 200, "1970-01-01T09:00:00+09:00"},
		{"SELECT to_timestamp(0)", `, "settings": {"time_zone": "Asia/Kolkata"}`, 200, "1970-01-01T05:30:00+05:30"},
		{fare, `, "format": "csv", "bounds": true`, 200, "city,fare,fare_lower,fare_upper\nOslo,"},
		{fare, `, "format": "parquet"`, 200, `"promise":"every value is within 5%"`},
		{fare, `, "format": "xlsx"`, 400, "the formats are"},
		{"SELECT nope", `, "format": "parquet"`, 400, "nope"},
		{"CREATE VIEW v AS SELECT 1", "", 403, "CREATE TEMP VIEW"},
	} {
		if status, text := l.fetch("/api/v1/query", body(c.sql, c.more)); status != c.status || !strings.Contains(text, c.want) {
			t.Errorf("%s%s: %d %q", c.sql, c.more, status, text)
		}
	}

	const many = "SELECT if(range < 400000, range, error('late')) FROM range(%d)"
	_, text := l.fetch("/api/v1/query", body(fmt.Sprintf(many, 400_000), `, "format": "arrow"`))
	var rows, batches int64
	for reader := must(ipc.NewReader(strings.NewReader(text))); reader.Next(); batches++ {
		rows += reader.RecordBatch().NumRows()
	}
	if rows != 400_000 || batches < 2 {
		t.Errorf("%d rows came in %d batches", rows, batches)
	}
	for _, format := range []string{"arrow", "parquet", "csv"} {
		const late = "SELECT if(range < 3000000, hash(range), error('late')) FROM range(4000000)"
		response, err := l.client.Do(l.request(t.Context(), "/api/v1/query", body(late, `, "format": "`+format+`"`)))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.Copy(io.Discard, response.Body); response.StatusCode != 200 || err == nil {
			t.Errorf("%s that failed late had the status %d and a clean end", format, response.StatusCode)
		}
		_ = response.Body.Close()
	}
	l.await("held_bytes 0")

	session = "nonsense"
	if status, _ := l.fetch("/api/v1/query", body("SELECT 1", "")); status != 400 {
		t.Errorf("a malformed session had the status %d", status)
	}
}

func TestViewsAndZonesOverPostgres(t *testing.T) {
	l := newLab(t, server.Config{})
	must(l.db.Query(t.Context(), "CREATE VIEW paid AS SELECT city, fare FROM trips WHERE paid"))
	must(l.db.Query(t.Context(), "CREATE MACRO net(x) AS x * 0.8"))
	conn, other := l.connect(l.settings("timezone=asia/tokyo")), l.connect(l.settings("timezone=Nowhere"))
	gives := func(conn *pgx.Conn, sql, want string, args ...any) {
		t.Helper()
		rows, _ := conn.Query(t.Context(), sql, args...)
		got, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
		if text := fmt.Sprint(got, err); !strings.Contains(text, want) {
			t.Errorf("%s: got %s, want %s", sql, text, want)
		}
	}
	for _, c := range [][2]string{{"CREATE TEMP VIEW mine AS FROM public.paid", "CREATE VIEW"}, {"SET VARIABLE town = 'Oslo'", "SET"}} {
		if tag := must(conn.Exec(t.Context(), c[0])); tag.String() != c[1] {
			t.Errorf("%s has the tag %s", c[0], tag)
		}
	}
	gives(conn, "SELECT round(avg(net(fare))) FROM mine WHERE city = getvariable('town') AND fare > $1", "[[32]]", 0)
	gives(conn, "SELECT table_name, table_type FROM information_schema.tables ORDER BY 1", "[[City Names BASE TABLE] [mine VIEW] [paid VIEW] [trips BASE TABLE]]")
	gives(conn, "SELECT column_name, data_type FROM information_schema.columns WHERE table_name = 'mine' ORDER BY 1", "[[city text] [fare double precision]]")
	gives(conn, "SELECT proname FROM pg_catalog.pg_proc WHERE pronamespace = 2200", "[[net]]")
	gives(conn, "SELECT pg_get_viewdef(oid, true) FROM pg_class WHERE relname = 'paid' AND relkind = 'v'", "FROM trips WHERE paid")
	gives(other, "SELECT viewname FROM pg_views", "[[paid]]")
	gives(other, "SELECT count(*) FROM pg_tables", "[[2]]")
	gives(other, "FROM mine", "unknown table mine")

	const epoch = "SELECT hour(to_timestamp(0)), current_setting('TimeZone')"
	gives(conn, epoch, "[[9 Asia/Tokyo]]")
	gives(other, "SET TIME ZONE 'Asia/Kolkata'", "<nil>")
	gives(other, "SET TimeZone = 'Nowhere'", "unknown time zone")
	gives(other, epoch, "[[5 Asia/Kolkata]]")
	sent := must(other.PgConn().Exec(t.Context(), "SELECT to_timestamp(0)").ReadAll())[0].Rows[0][0]
	if zone := other.PgConn().ParameterStatus("TimeZone"); zone != "Asia/Kolkata" || !strings.HasPrefix(string(sent), "1970-01-01 05:30:00+05:30") {
		t.Errorf("in %s it sent %s", zone, sent)
	}
	gives(conn, "SET TIME ZONE 'UTC'", "<nil>")
	must(conn.PgConn().Exec(t.Context(), "DISCARD ALL").ReadAll())
	gives(conn, epoch+" AS again", "[[9 Asia/Tokyo]]")
	gives(conn, "FROM mine", "unknown table mine")
}
