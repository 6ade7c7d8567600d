package server_test

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballpark-sql/ballpark/internal/server"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func TestTLSIsRequiredOnBothPorts(t *testing.T) {
	slow.Test(t)
	issuer := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer issuer.Close()
	l := newLab(t, server.Config{TLS: &tls.Config{Certificates: issuer.TLS.Certificates}})
	if status, _ := l.fetch("/api/v1/tables", ""); status == http.StatusOK {
		t.Error("plain HTTP is answered")
	}
	l.client, l.url = issuer.Client(), strings.Replace(l.url, "http", "https", 1)
	if status, text := l.fetch("/api/v1/tables", ""); status != http.StatusOK {
		t.Error(text)
	}

	if got := stateOf(pgx.ConnectConfig(t.Context(), l.settings("sslmode=disable"))); got != "28000" {
		t.Errorf("plain Postgres: %s", got)
	}
	conn := l.connect(l.settings("sslmode=require"))
	must(conn.Exec(t.Context(), "SET statement_timeout = '100ms'")) // long enough to watch the socket
	if first, second := values(t.Context(), conn, endless), values(t.Context(), conn, "SHOW error"); first != "57014" || second != "[[off]]" {
		t.Error(first, second)
	}
}

func TestShutdownLetsQueriesFinish(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{Grace: time.Hour})
	idle, busy := l.connect(l.settings("")), l.connect(l.settings(""))
	outcome := make(chan string)
	go func() { outcome <- values(t.Context(), busy, endless) }()
	l.await("queries_running 1")
	go l.stop()
	if got := stateOf(idle.WaitForNotification(t.Context())); got != "57P01" {
		t.Errorf("an idle client: %s", got)
	}
	select {
	case got := <-outcome:
		t.Errorf("a running query was stopped: %s", got)
	case <-time.After(100 * time.Millisecond):
	}
	_ = busy.PgConn().Conn().Close()
	<-outcome
}

func TestShutdownStopsQueriesAfterTheGrace(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{Grace: time.Millisecond})
	conn, outcomes := l.connect(l.settings("")), make(chan string)
	go func() { outcomes <- values(t.Context(), conn, endless) }()
	go func() { _, text := l.fetch(queryPath, `{"sql": "`+endless+`"}`); outcomes <- text }()
	l.await("queries_running 2")
	l.stop()
	for range 2 {
		if got := <-outcomes; strings.Contains(got, "[[") {
			t.Error(got)
		}
	}
}

func TestNewFilesAreSampled(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{Refresh: 10 * time.Millisecond})
	before := must(l.db.Tables())[1]
	l.write("trips/b", trips)
	l.await(`refreshes_total{outcome="done"} 1`)
	if after := must(l.db.Tables())[1]; after.Rows != 2*before.Rows || after.SampleRows <= before.SampleRows || len(must(l.db.Backlogs(t.Context()))) > 0 {
		t.Errorf("from %+v to %+v", before, after)
	}
}

func TestStatementsAreStoppedWhileTheHeapIsTooLarge(t *testing.T) {
	slow.Test(t)
	const most = 256 << 20
	l := newLab(t, server.Config{HeapBytes: most})
	conn, outcome := l.connect(l.settings("")), make(chan string)
	go func() { outcome <- values(t.Context(), conn, endless) }()
	l.await("queries_running 1")
	ballast := make([]byte, most)
	runtime.GC()
	if got := <-outcome; got != "54000" {
		t.Errorf("over the limit: %s", got)
	}
	runtime.KeepAlive(ballast)
	runtime.GC()
	must(conn.Exec(t.Context(), "SET statement_timeout = 300"))
	if got := values(t.Context(), conn, endless); got != "57014" {
		t.Errorf("under it again: %s", got)
	}
}
