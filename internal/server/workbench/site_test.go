package workbench

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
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

// openDemo makes a store with the demo's table. It collects nothing, so no test changes the answers of another.
func openDemo(t *testing.T) *ballpark.DB {
	dir := t.TempDir()
	db := must(ballpark.Open(filepath.Join(dir, "store"), ballpark.Options{Threads: 1, NoSelfTuning: true}))
	t.Cleanup(func() { _ = db.Close() })
	if err := events.Generate(t.Context(), filepath.Join(dir, "data"), 400_000, func(float64) {}); err != nil {
		t.Fatal(err)
	}
	must(db.Add(t.Context(), "demo_events", []string{filepath.Join(dir, "data")}, ballpark.AddOptions{Budget: 0.5, Seed: new(uint64(1))}))
	return db
}

// A site is a server that a test can restart, and whose replies it can hold back.
type site struct {
	*httptest.Server
	db     *ballpark.DB
	policy ballpark.Policy

	mu      sync.Mutex
	handler http.Handler
	// held has a channel for each route that is held back, which closes when that may go on.
	held map[string]chan struct{}
	// arrived counts the requests to each route.
	arrived map[string]int
}

func serve(t *testing.T, db *ballpark.DB, policy ballpark.Policy) *site {
	s := &site{db: db, policy: policy, held: map[string]chan struct{}{}, arrived: map[string]int{}}
	s.Server = httptest.NewServer(s)
	s.restart(token)
	t.Cleanup(s.Close)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route := strings.TrimPrefix(r.URL.Path, "/api/workbench/")
	s.mu.Lock()
	handler, held := s.handler, s.held[route]
	s.arrived[route]++
	s.mu.Unlock()
	if held != nil {
		<-held
	}
	handler.ServeHTTP(w, r)
}

// restart drops every connection and all that the server has kept, and takes a new token.
func (s *site) restart(token string) {
	fresh := must(service.New(s.db, s.policy, token, slog.New(slog.DiscardHandler)))
	s.mu.Lock()
	s.handler = web.Handler(fresh, web.Config{Mount: Routes(fresh)})
	s.mu.Unlock()
	s.CloseClientConnections()
}

// hold keeps back the replies of a route, as a slow link would, until release is called.
func (s *site) hold(t *testing.T, route string) (release func()) {
	held := make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[route], s.arrived[route] = held, 0
	release = sync.OnceFunc(func() { close(held) })
	t.Cleanup(release)
	return release
}

// asked reports whether a route has had a request since it was last held back.
func (s *site) asked(route string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.arrived[route] > 0
}
