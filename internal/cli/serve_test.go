//go:build linux

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

// A served is a server in a process of its own.
type served struct {
	*exec.Cmd
	http, postgres string
	log            strings.Builder
}

const token = "open-sesame"

func serve(t *testing.T, flags ...string) *served {
	flags = append([]string{"serve", "--http", "127.0.0.1:0", "--postgres", "127.0.0.1:0"}, flags...)
	s := &served{Cmd: exec.CommandContext(t.Context(), "ballpark", flags...)}
	s.Env, s.Stderr = append(os.Environ(), "BALLPARK_TOKEN="+token, "TMPDIR="+t.TempDir()), &s.log
	out, _ := s.StdoutPipe()
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	var label string
	if _, err := fmt.Fscan(out, &label, &s.http, &label, &s.postgres); err != nil {
		t.Fatal(err, s.Wait(), &s.log)
	}
	s.http, _, _ = strings.Cut(s.http, "/#")
	s.postgres = strings.Replace(s.postgres, "$BALLPARK_TOKEN", token, 1)
	return s
}

// stop ends the server, which must have lived until now, and gives the most memory that it took.
func (s *served) stop(t *testing.T) (peak int64) {
	_ = s.Process.Signal(os.Interrupt)
	if err := s.Wait(); err != nil {
		t.Errorf("%v: %.2000s", err, &s.log)
	}
	return s.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
}

func TestServeOutlivesGreedyQueriesAndEndsCleanly(t *testing.T) {
	slow.Test(t)
	s := serve(t, "--db", t.TempDir(), "--error", "2%", "--memory", "192MB", "--max-queries", "1", "--log-json")
	conn, err := pgx.Connect(t.Context(), s.postgres)
	if err != nil {
		t.Fatal(err)
	}
	for sql, want := range map[string]string{
		"SELECT len(range(400000000 + i)) FROM range(1) r(i)":                       "more memory",
		"SELECT max(length(repeat('x', 1000000 + i))) FROM range(2048) r(i)":        "more memory",
		"SELECT repeat('x', 40000000)":                                              "more memory",
		"SELECT json_contains(repeat('[', 300000) || repeat(']', 300000), '[]')":    "nests deeper",
		"SELECT json_group_structure((repeat('[', 300) || repeat(']', 300))::JSON)": "recursion depth",
	} {
		if _, err := conn.Exec(t.Context(), sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", sql, err)
		}
		var sum int
		if err := conn.QueryRow(t.Context(), "SELECT 1 + 1").Scan(&sum); err != nil || sum != 2 {
			t.Fatalf("after %s: %v", sql, err)
		}
	}
	var setting string
	if err := conn.QueryRow(t.Context(), "SHOW error").Scan(&setting); err != nil || setting != "2%" {
		t.Error(setting, err)
	}
	if peak := s.stop(t); peak > 192e6+2*programBytes {
		t.Errorf("it took %d bytes", peak)
	}
	if !strings.Contains(s.log.String(), `"msg":"query","protocol":"postgres","outcome":"limit"`) {
		t.Error(&s.log)
	}
}
