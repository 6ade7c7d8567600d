package ballpark_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballpark-sql/ballpark"
)

const (
	guestRows = "i % 3 AS g, 'k' || i % 4 AS k, 100 * u(i, 0) AS x, DATE '2026-01-01' + (i % 100)::INTEGER AS day"
	endless   = "SELECT count(*) FROM range(1000000000000) r(i) WHERE hash(i) = 1"
)

func codeOf(_ any, err error) string {
	if failure, ok := errors.AsType[*ballpark.Error](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

func TestAGuestReadsOnlyTheTables(t *testing.T) {
	l := newLab(t).table(50_000, guestRows)
	secret, out := filepath.Join(l.Dir, "secret.csv"), filepath.Join(l.Dir, "out.csv")
	must(0, os.WriteFile(secret, []byte("a,b\n1,2\n"), 0o666))
	guest := must(l.DB.Gate(ballpark.Policy{})).Session()
	for sql, want := range map[string]string{
		"FROM '" + secret + "'": ballpark.CodeUnknownTable,
		"SELECT avg(x) FROM t WHERE g IN (SELECT a FROM '" + secret + "') ERROR WITHIN 5%":        ballpark.CodeUnknownTable,
		"EXPLAIN SELECT avg(x) FROM t WHERE g IN (SELECT a FROM read_csv('" + secret + "'))":      ballpark.CodeForbidden,
		"SELECT g, avg(x) FROM t GROUP BY g PRESERVE NEIGHBORS IN \"" + secret + "\"":             ballpark.CodeUnknownTable,
		"WITH w AS (COPY (FROM t) TO '" + out + "') SELECT lower_bound(avg(x)) FROM t WITHIN 1 s": ballpark.CodeForbidden,
		"FROM duckdb_views":                      ballpark.CodeUnknownTable,
		"FROM information_schema.t":              ballpark.CodeUnknownTable,
		"SHOW temp_directory":                    ballpark.CodeForbidden,
		"CREATE SAMPLE s ON t STRATIFIED BY (g)": ballpark.CodeForbidden,
		"DROP SAMPLE s":                          ballpark.CodeForbidden,
		"SET threads = 1":                        ballpark.CodeSyntax,
		"SELECT FROM FROM":                       ballpark.CodeSyntax,
	} {
		if got := codeOf(guest.Query(t.Context(), sql)); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
		if got := codeOf(guest.Describe(t.Context(), sql)); got != want {
			t.Errorf("describing %s: got %s, want %s", sql, got, want)
		}
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("a guest wrote a file")
	}
	if got := codeOf(l.DB.Query(t.Context(), "FROM '"+secret+"'")); got != "<nil>" {
		t.Errorf("the owner cannot read the file either: %s", got)
	}
	for _, sql := range []string{"SHOW TABLES", "SHOW SAMPLES", "DESCRIBE t", "FROM main.T LIMIT 1", "EXPLAIN SELECT avg(x) FROM t ERROR WITHIN 5%"} {
		if answer, err := guest.Query(t.Context(), sql); err != nil || len(answer.Rows) == 0 {
			t.Errorf("%s: %v", sql, err)
		}
	}
	must(0, l.DB.Drop(t.Context(), "t"))
	if _, err := guest.Query(t.Context(), "FROM main.T LIMIT 1"); codeOf(0, err) != ballpark.CodeUnknownTable || strings.Contains(err.Error(), l.Dir) {
		t.Errorf("after a drop: %v", err)
	}
}

func TestAGuestSeesNoPaths(t *testing.T) {
	l := newLab(t)
	gone := l.Write("b", 1000, guestRows)
	l.table(50_000, guestRows)
	must(0, os.Remove(gone))
	guest := must(l.DB.Gate(ballpark.Policy{})).Session()
	seen := func(s *ballpark.Session) string {
		answer, err := s.Query(t.Context(), "SELECT avg(x) FROM t ERROR WITHIN 5%")
		return string(must(json.Marshal([]any{answer, err})))
	}
	check := func(file string) {
		if owner, other := seen(l.DB.Session()), seen(guest); !strings.Contains(owner, l.Dir) || strings.Contains(other, l.Dir) || !strings.Contains(other, file) {
			t.Errorf("the owner sees %s\nand the guest %s", owner, other)
		}
	}
	check("b.parquet")
	must(0, os.WriteFile(filepath.Join(l.Dir, "t", "a.parquet"), []byte("not Parquet at all"), 0o666))
	check("a.parquet")
}

func TestLimits(t *testing.T) {
	l := newLab(t).table(50_000, guestRows)
	small := must(l.Open(ballpark.Options{MemoryBytes: 64 << 20}).Gate(ballpark.Policy{ResultBytes: 1000})).Session()
	for sql, want := range map[string]string{
		"FROM range(1000000000000)":                               "result is larger",
		"SELECT [i] FROM range(1000000000000) r(i)":               "result is larger",
		"SELECT repeat('x', 1000)":                                "result is larger",
		"SELECT day, avg(x) FROM t GROUP BY day ERROR WITHIN 50%": "result is larger",
		"SELECT len(list(i)) FROM range(1000000000) r(i)":         "more memory",
		"SELECT 1 -- " + strings.Repeat("x", 1<<20):               "statement is longer",
	} {
		if answer, err := small.Query(t.Context(), sql); answer != nil || codeOf(0, err) != ballpark.CodeLimit || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", sql, err, want)
		}
	}
	brief := must(l.DB.Gate(ballpark.Policy{Timeout: 10 * time.Millisecond})).Session()
	if got := codeOf(brief.Query(t.Context(), endless)); got != ballpark.CodeLimit {
		t.Errorf("an endless query: %s", got)
	}

	narrow := must(l.DB.Gate(ballpark.Policy{Queries: 1, Wait: time.Millisecond}))
	must(0, narrow.Do(t.Context(), func(ctx context.Context) error {
		if got := codeOf(narrow.Session().Query(ctx, "SELECT 1")); got != ballpark.CodeBusy {
			t.Errorf("a second query: %s", got)
		}
		return nil
	}))
	must(narrow.Session().Query(t.Context(), "SELECT 1"))
}

func TestStatementsPastTheLimitWaitTheirTurn(t *testing.T) {
	gate := must(newLab(t).Open(ballpark.Options{}).Gate(ballpark.Policy{Queries: 2}))
	var running, crowded atomic.Int64
	var clients sync.WaitGroup
	for range 50 {
		clients.Go(func() {
			err := gate.Do(t.Context(), func(context.Context) error {
				crowded.Add(max(0, running.Add(1)-2))
				time.Sleep(time.Millisecond)
				running.Add(-1)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	if crowded.Load() > 0 {
		t.Error("more than two ran at once")
	}

	narrow := must(newLab(t).Open(ballpark.Options{}).Gate(ballpark.Policy{Queries: 1, Wait: time.Hour}))
	must(0, narrow.Do(t.Context(), func(ctx context.Context) error {
		ctx, leave := context.WithCancel(ctx)
		time.AfterFunc(time.Millisecond, leave)
		if got := codeOf(narrow.Session().Query(ctx, "SELECT 1")); got != ballpark.CodeCancelled {
			t.Errorf("a client that leaves the queue: %s", got)
		}
		return nil
	}))
}

func TestDefaults(t *testing.T) {
	l := newLab(t).table(50_000, guestRows)
	gate := must(l.DB.Gate(ballpark.Policy{Defaults: ballpark.Settings{Error: "10%"}}))
	session := gate.Session()
	for _, step := range [][2]string{
		{"SELECT 1", "every value is within 10%"}, {"SET error = '20%'", "every value is within 20%"}, {"RESET error", "every value is within 10%"},
		{"SET error = off", ""}, {"RESET ALL", "every value is within 10%"}, {"SET error = 'off'", ""},
	} {
		must(session.Query(t.Context(), step[0]))
		if answer := must(session.Query(t.Context(), "SELECT avg(x) FROM t")); answer.Promise != step[1] || answer.Exact != (step[1] == "") {
			t.Errorf("after %s: %q", step[0], answer.Promise)
		}
	}
	if must(gate.Session().Query(t.Context(), "SELECT avg(x) FROM t")).Exact {
		t.Error("one session's setting reached another")
	}
	if got := codeOf(l.DB.Gate(ballpark.Policy{Defaults: ballpark.Settings{Error: "2%'; --"}})); got != ballpark.CodeArgument {
		t.Errorf("a bad default: %s", got)
	}
}

func TestMemoryThatOthersMayHoldIsBusy(t *testing.T) {
	gate := must(newLab(t).Open(ballpark.Options{MemoryBytes: 64 << 20}).Gate(ballpark.Policy{}))
	must(0, gate.Do(t.Context(), func(context.Context) error {
		_, err := gate.Session().Query(t.Context(), "SELECT len(list(i)) FROM range(1000000000) r(i)")
		if codeOf(0, err) != ballpark.CodeBusy || !strings.Contains(err.Error(), "more memory") {
			t.Errorf("beside another statement: %v", err)
		}
		return nil
	}))
}
