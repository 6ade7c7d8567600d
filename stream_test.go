package ballpark_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

func TestAStreamPassesTheLimitOnHeldResults(t *testing.T) {
	const rows = 200_000
	l := newLab(t).table(rows, "i, i % 3 AS g")
	db := l.Open(ballpark.Options{ResultBytes: 1 << 20})
	for _, sql := range []string{"SELECT i, [g] FROM t", "SELECT i, [g] FROM t ERROR WITHIN 5%"} {
		if _, err := db.Query(t.Context(), sql); codeOf(0, err) != ballpark.CodeLimit || !strings.Contains(err.Error(), "1.0 MiB") {
			t.Errorf("held: %v", err)
		}
		var last *ballpark.Answer
		seen, parts := 0, 0
		for part, err := range db.Session().Stream(t.Context(), sql) {
			if err != nil || part.Offset != seen || last != nil && !last.More {
				t.Fatalf("part %d after %d rows: %v", parts, seen, err)
			}
			for _, row := range part.Rows {
				if _, nested := row[1].(ballpark.JSON); row[0] != int64(seen) || !nested {
					t.Fatalf("row %d is %#v", seen, row)
				}
				seen++
			}
			last, parts = part, parts+1
		}
		if seen != rows || parts < 3 || last.More || last.Stats.RowsTotal != rows {
			t.Errorf("%s: %d rows in %d parts, and %+v", sql, seen, parts, last.Stats)
		}
	}

	estimate := claim("SELECT g, avg(i) FROM t GROUP BY g", 1, 0.1)
	for part, err := range db.Session().Stream(t.Context(), estimate.String()+" AT CONFIDENCE 99.9%") {
		if err != nil || part.More || part.Exact || l.Fault(estimate, part) != "" {
			t.Errorf("an estimate: %+v, %v", part, err)
		}
	}
}

func TestAnEndlessStreamCanBeStopped(t *testing.T) {
	const sql = "FROM range(1000000000000)"
	db := newLab(t).DB
	for part, err := range db.Session().Stream(t.Context(), sql) {
		if err != nil || !part.More {
			t.Errorf("the first part: %v", err)
		}
		break
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var err error
	for _, err = range db.Session().Stream(ctx, sql) {
		cancel()
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	var sent int64
	for part, failure := range must(db.Gate(ballpark.Policy{ResultBytes: 8 << 20})).Session().Stream(t.Context(), sql) {
		if err = failure; part != nil {
			sent += 32 * int64(len(part.Rows))
		}
	}
	if codeOf(0, err) != ballpark.CodeLimit || sent > 8<<20 {
		t.Errorf("through a gate: %v after %d bytes", err, sent)
	}
}

func TestAWaitingStreamTakesMemoryAndNoPlace(t *testing.T) {
	const sql = "FROM range(1000000000000)"
	gate := must(newLab(t).Open(ballpark.Options{MemoryBytes: 256 << 20}).Gate(ballpark.Policy{Queries: 1}))
	var stops []func()
	var refusal error
	for refusal == nil && len(stops) < 100 {
		next, stop := iter.Pull2(gate.Session().Stream(t.Context(), sql))
		defer stop()
		stops = append(stops, stop)
		_, refusal, _ = next()
	}
	if held, largest := gate.Held(); codeOf(0, refusal) != ballpark.CodeBusy || len(stops) < 3 || held > largest {
		t.Errorf("stream %d: %v, with %d of %d bytes held", len(stops), refusal, held, largest)
	}
	must(gate.Session().Query(t.Context(), "SELECT 1"))
	for _, stop := range stops {
		stop()
	}
	if held, _ := gate.Held(); held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}

// DuckDB holds a constant once for a whole chunk, which here stands for 4 GB.
func TestPartsAreSmallWhateverTheChunks(t *testing.T) {
	slow.Test(t)
	const wide = "SELECT repeat('x', 2000000) FROM range(2048)"
	gate := must(newLab(t).Open(ballpark.Options{MemoryBytes: 256 << 20}).Gate(ballpark.Policy{}))
	for part, err := range gate.Session().Stream(t.Context(), wide) {
		if err != nil || len(part.Rows) != 1 {
			t.Errorf("the first part: %v", err)
		}
		break
	}
	for _, err := range gate.Session().Stream(t.Context(), "SELECT repeat('x', 30000000)") {
		if codeOf(0, err) != ballpark.CodeLimit {
			t.Errorf("a row larger than the memory for results: %v", err)
		}
	}
}

func TestJSONIsTheSameInPieces(t *testing.T) {
	answer := newLab(t).Query(`SELECT i, CASE WHEN i % 1000 < 2 THEN repeat('é"' || chr(1), 40000) ELSE 'x' END, [i]
		FROM range(5000) r(i)`)
	var read struct{ Rows, Bounds [][]any }
	must(0, json.Unmarshal(must(json.Marshal(answer)), &read))
	if len(read.Rows) != 5000 || len(read.Bounds) != 5000 {
		t.Fatalf("%d rows and %d bounds", len(read.Rows), len(read.Bounds))
	}
	for i, row := range read.Rows {
		if row[0] != float64(i) || row[1] != answer.Rows[i][1] || len(row) != 3 {
			t.Fatalf("row %d is %.80v", i, row)
		}
	}
}
