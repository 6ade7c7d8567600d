//go:build linux

package cli

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// ask sends a query over HTTP, and reads no more than the status.
func (s *served) ask(t *testing.T, sql string) (status int, leave func()) {
	body := strings.NewReader(fmt.Sprintf(`{"sql": %q}`, sql))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.http+"/api/v1/query", body)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // leave closes it
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, func() { _ = response.Body.Close() }
}

// fetchOne opens a cursor and reads one row of it. It gives the state of any error.
func fetchOne(t *testing.T, conn *pgconn.PgConn, portal, sql string) (state string) {
	wire := conn.Frontend()
	wire.Send(&pgproto3.Parse{Query: sql})
	wire.Send(&pgproto3.Bind{DestinationPortal: portal})
	wire.Send(&pgproto3.Execute{Portal: portal, MaxRows: 1})
	wire.Send(&pgproto3.Sync{})
	for err := wire.Flush(); ; {
		var message pgproto3.BackendMessage
		if err == nil {
			message, err = wire.Receive()
		}
		switch message := message.(type) {
		case nil:
			t.Fatal(err)
		case *pgproto3.ErrorResponse:
			state = message.Code
		case *pgproto3.ReadyForQuery:
			return state
		}
	}
}

func TestServeOutlivesStalledClients(t *testing.T) {
	slow.Test(t)
	const memory, busy = 512_000_000, "53000"
	const clients = 256
	dir := t.TempDir()
	store, file := filepath.Join(dir, "store"), filepath.Join(dir, "t.parquet")
	engine := duck.Open(duck.Config{})
	defer engine.Close()
	rows := "SELECT i, i % 7 AS g, repeat('k', 40) || i AS k FROM range(200000) r(i)"
	if err := engine.Exec(t.Context(), "COPY ("+rows+") TO "+duck.Text(file)); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.CommandContext(t.Context(), "ballpark", "add", "--db", store, "t", file).CombinedOutput(); err != nil {
		t.Fatalf("%s", output)
	}

	for _, protocol := range []string{"postgres", "http"} {
		t.Run(protocol, func(t *testing.T) {
			s := serve(t, "--db", store, "--memory", fmt.Sprint(memory), "--max-queries", "4", "--threads", "2")
			var leaves []func()
			answered := 0
			for i := range clients {
				if protocol == "http" {
					status, leave := s.ask(t, "FROM t")
					leaves = append(leaves, leave)
					if status == http.StatusOK {
						answered++
					} else if status != http.StatusTooManyRequests {
						t.Fatalf("client %d got the status %d", i, status)
					}
					continue
				}
				conn, err := pgconn.Connect(t.Context(), s.postgres)
				if err != nil {
					t.Fatalf("client %d: %v", i, err)
				}
				leaves = append(leaves, func() { _ = conn.Conn().Close() })
				fetchOne(t, conn, "begin", "BEGIN")
				if state := fetchOne(t, conn, "rows", "FROM t"); state == "" {
					answered++
				} else if state != busy {
					t.Fatalf("client %d got the state %s", i, state)
				}
			}

			// More cursors are open than queries may run, and another client is still served.
			status, leave := s.ask(t, "SELECT g, avg(i) FROM t GROUP BY g")
			if status != http.StatusOK && (protocol == "postgres" || status != http.StatusTooManyRequests) || answered <= 4 {
				t.Errorf("%d clients were answered, and then another got the status %d", answered, status)
			}
			for _, leave := range append(leaves, leave) {
				leave()
			}
			peak := s.stop(t)
			t.Logf("%d clients were answered, in %d MB", answered, peak/1e6)
			if peak > memory {
				t.Errorf("it took %d bytes", peak)
			}
		})
	}
}
