package workbench

import (
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/testbed/events"
)

const token = "a-token-for-the-tests"

// slowQuery takes so long over each row that it outlasts any test, and has interim answers.
const slowQuery = "SELECT os, avg(latency) FROM demo_events WHERE sha256(repeat(ts::TEXT, 500)) > '0' GROUP BY os ERROR WITHIN 0.1% WITHIN 1 HOUR"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve starts a server with the demo's table, and gives its address.
func serve(t *testing.T, policy ballpark.Policy) string {
	dir := t.TempDir()
	db := must(ballpark.Open(filepath.Join(dir, "store"), ballpark.Options{Threads: 1}))
	t.Cleanup(func() { _ = db.Close() })
	if err := events.Generate(t.Context(), filepath.Join(dir, "data"), 400_000, func(float64) {}); err != nil {
		t.Fatal(err)
	}
	must(db.Add(t.Context(), "demo_events", []string{filepath.Join(dir, "data")}, ballpark.AddOptions{Budget: 0.5, Seed: new(uint64(1))}))
	s := must(service.New(db, policy, token, slog.New(slog.DiscardHandler)))
	server := httptest.NewServer(web.Handler(s, web.Config{Mount: Routes(s)}))
	t.Cleanup(server.Close)
	return server.URL
}
