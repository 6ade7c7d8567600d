package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

const (
	// large has more than DefaultResultBytes.
	large     = "SELECT i, repeat('x', 1000) FROM range(40000) r(i)"
	unending  = "FROM range(1000000000000)"
	failsLate = "SELECT i, repeat('x', 100), CASE WHEN i = 400000 THEN error('late') END FROM range(400001) r(i)"
)

// readSome sends a query, reads up to so many bytes of the response, and leaves.
func (l *lab) readSome(body, accept string, most int64) ([]byte, error) {
	response, err := l.client.Do(l.request(l.Context(), queryPath, body, "Accept", accept))
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return io.ReadAll(io.LimitReader(response.Body, most))
}

func TestLargeResultsStreamOverHTTP(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{})
	for _, accept := range []string{"application/json", "text/event-stream"} {
		status, text := l.fetch(queryPath, `{"sql": "`+large+`"}`, "Accept", accept)
		var answer struct {
			Rows, Bounds [][]any
			Final        bool
		}
		err := json.Unmarshal([]byte(strings.TrimPrefix(text, "data: ")), &answer)
		if err != nil || status != http.StatusOK || len(answer.Rows) != 40000 || len(answer.Bounds) != 40000 || !answer.Final {
			t.Errorf("%s: %d, %d rows, %v", accept, status, len(answer.Rows), err)
		}

		body, err := l.readSome(`{"sql": "`+failsLate+`"}`, accept, math.MaxInt64)
		var failed struct{ Error ballpark.Error }
		must(0, json.Unmarshal([]byte(strings.TrimPrefix(string(body), "data: ")), &failed))
		if cut := err != nil; cut != (accept == "application/json") || failed.Error.Message != "late" {
			t.Errorf("%s, failing late: %v, %v", accept, failed, err)
		}
	}

	must(l.readSome(`{"sql": "`+unending+`"}`, "application/json", 1<<20))
	l.await(`queries_total{outcome="cancelled",protocol="http"} 1`)
	l.await("held_bytes 0")
}

func TestLargeResultsStreamOverPostgres(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{})
	conn := l.connect(l.settings(""))
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeDescribeExec, pgx.QueryExecModeSimpleProtocol} {
		var i, seen int64
		rows, _ := conn.Query(t.Context(), large, mode)
		tag, err := pgx.ForEachRow(rows, []any{&i, nil}, func() error {
			if seen++; i != seen-1 {
				return fmt.Errorf("row %d is %d", seen, i)
			}
			return nil
		})
		if err != nil || seen != 40000 || tag.RowsAffected() != seen {
			t.Errorf("%v: %d rows, %v, %v", mode, seen, tag, err)
		}
		if got := stateOf(conn.Exec(t.Context(), failsLate, mode)); got != "42000" {
			t.Errorf("%v, failing late: %s", mode, got)
		}
	}
	must(conn.Exec(t.Context(), "SET statement_timeout = 100"))
	if got := stateOf(conn.Exec(t.Context(), unending)); got != "57014" {
		t.Errorf("an endless result: %s", got)
	}
	must(0, conn.Close(t.Context()))
	l.await("held_bytes 0")
}

// exchange sends messages and a Sync, and sums up the rows and the outcomes in the reply.
func exchange(conn *pgx.Conn, messages ...pgproto3.FrontendMessage) (summary string) {
	wire := conn.PgConn().Frontend()
	for _, message := range append(messages, &pgproto3.Sync{}) {
		wire.Send(message)
	}
	must(0, wire.Flush())
	rows, last := 0, ""
	for {
		switch message := must(wire.Receive()).(type) {
		case *pgproto3.DataRow:
			rows, last = rows+1, string(message.Values[0])
		case *pgproto3.PortalSuspended:
			summary = "suspended"
		case *pgproto3.CommandComplete:
			summary = string(message.CommandTag)
		case *pgproto3.ErrorResponse:
			summary = message.Code
		case *pgproto3.ReadyForQuery:
			return fmt.Sprintf("%d to %s, %s", rows, last, summary)
		}
	}
}

func declare(portal, sql string) []pgproto3.FrontendMessage {
	return []pgproto3.FrontendMessage{
		&pgproto3.Parse{Query: sql}, &pgproto3.Bind{DestinationPortal: portal}, &pgproto3.Execute{Portal: portal, MaxRows: 1},
	}
}

func TestCursorsInterleave(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{Policy: ballpark.Policy{Queries: 1}})
	conn := l.connect(l.settings(""))
	must(conn.Exec(t.Context(), "BEGIN"))
	fetch := func(portal string, rows uint32) []pgproto3.FrontendMessage {
		return []pgproto3.FrontendMessage{&pgproto3.Execute{Portal: portal, MaxRows: rows}}
	}
	for i, step := range []struct {
		messages []pgproto3.FrontendMessage
		want     string
	}{
		{declare("a", "FROM range(100000)"), "1 to 0, suspended"},
		{declare("b", unending), "1 to 0, suspended"},
		{fetch("a", 70000), "70000 to 70000, suspended"},
		{declare("", "SELECT 7"), "1 to 7, SELECT 1"},
		{fetch("b", 50000), "50000 to 50000, suspended"},
		{fetch("a", 0), "29999 to 99999, SELECT 29999"},
		{fetch("a", 0), "0 to , SELECT 0"},
		{declare("", "COMMIT"), "0 to , COMMIT"},
		{fetch("b", 1), "0 to , 34000"},
	} {
		if got := exchange(conn, step.messages...); got != step.want {
			t.Errorf("step %d: got %s, want %s", i, got, step.want)
		}
	}
	l.await("queries_running 0")
}

func TestAnIdleCursorIsClosedAndSaysSo(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{Policy: ballpark.Policy{Timeout: 500 * time.Millisecond}})
	conn := l.connect(l.settings(""))
	must(conn.Exec(t.Context(), "BEGIN"))
	exchange(conn, declare("a", unending)...)
	l.await("queries_running 0")
	for range 2 {
		if got := exchange(conn, &pgproto3.Execute{Portal: "a"}); !strings.HasSuffix(got, "54000") {
			t.Error(got)
		}
	}
}

func TestWhatClientsSendIsCounted(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{})
	conn := l.connect(l.settings(""))
	text := strings.Repeat("x", 500_000)
	must(conn.Exec(t.Context(), "BEGIN"))
	exchange(conn, &pgproto3.Parse{Name: "s", Query: "SELECT $1 -- " + text, ParameterOIDs: []uint32{25}},
		&pgproto3.Bind{DestinationPortal: "p", PreparedStatement: "s", Parameters: [][]byte{[]byte(text)}})
	_, metrics := l.fetch("/metrics", "")
	_, metrics, _ = strings.Cut(metrics, "\nballpark_held_bytes ")
	var held float64
	must(fmt.Sscan(metrics, &held))
	if held < 1_000_000 {
		t.Errorf("a statement and a parameter count as %v bytes", held)
	}
	if got := stateOf(conn.Exec(t.Context(), "SET application_name = '"+text+"'")); got != "54000" {
		t.Errorf("a long setting: %s", got)
	}
	must(conn.Exec(t.Context(), "COMMIT; DEALLOCATE ALL"))
	l.await("held_bytes 0")
}
