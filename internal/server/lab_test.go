package server_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/engine/duck"
	"github.com/ballpark-sql/ballpark/internal/server"
)

const (
	token   = "open-sesame"
	endless = "SELECT count(*) FROM range(1000000000000) r(i) WHERE hash(i) = 1"
	// The fares of the three cities average 20, 40 and 60.
	trips = `SELECT i AS id, ['Lima', 'Oslo', 'Pune'][1 + i % 3] AS city, 20 * (1 + i % 3) + (hash(i) % 21)::DOUBLE - 10 AS fare,
		(1 + i % 7 / 4)::DECIMAL(6, 2) AS tip, DATE '2026-01-01' + (i % 100)::INTEGER AS day,
		TIMESTAMP '2026-01-01 08:00:00.5' + to_seconds(i) AS started, i % 2 = 0 AS paid, ['a', 'b c'] AS tags FROM range(100000) r(i)`
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A lab is a server of its own on loopback, with the tables trips and City Names.
type lab struct {
	*testing.T
	*server.Server
	db     *ballpark.DB
	dir    string
	client *http.Client
	url    string
	// stop shuts the server down, and waits for it.
	stop func()
}

func newLab(t *testing.T, config server.Config) *lab {
	l := &lab{T: t, dir: t.TempDir(), client: &http.Client{Transport: &http.Transport{}}}
	l.db = must(ballpark.Open(filepath.Join(l.dir, "store"), ballpark.Options{}))
	must(l.db.Add(t.Context(), "trips", []string{l.write("trips/a", trips)}, ballpark.AddOptions{Budget: 10, Seed: new(uint64(1))}))
	must(l.db.Add(t.Context(), "City Names", []string{l.write("cities/a", `SELECT 'Lima' AS city, '<b>Perú</b>' AS "it's in"`)}, ballpark.AddOptions{}))

	config.HTTP, config.Postgres, config.Token = "127.0.0.1:0", "127.0.0.1:0", token
	config.Log = cmp.Or(config.Log, slog.New(slog.NewTextHandler(t.Output(), nil)))
	l.Server = must(server.Listen(l.db, config))
	l.url = "http://" + l.HTTP.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- l.Serve(ctx) }()
	l.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { l.stop(); must(0, l.db.Close()) })
	return l
}

// write saves a query's rows as a Parquet file, and gives its folder.
func (l *lab) write(name, query string) string {
	path := filepath.Join(l.dir, name+".parquet")
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	engine := duck.Open(duck.Config{})
	defer engine.Close()
	draft := filepath.Join(l.dir, "draft.parquet")
	must(0, engine.Exec(l.Context(), fmt.Sprintf("COPY (%s) TO %s", query, duck.Text(draft))))
	must(0, os.Rename(draft, path))
	return filepath.Dir(path)
}

// request has the token, and then the headers, as names and values in turn.
func (l *lab) request(ctx context.Context, path, body string, headers ...string) *http.Request {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	r := must(http.NewRequestWithContext(ctx, method, l.url+path, strings.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	return r
}

func (l *lab) fetch(path, body string, headers ...string) (status int, text string) {
	response, err := l.client.Do(l.request(l.Context(), path, body, headers...))
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// await returns once the metrics have a line. The test's own timeout is its limit.
func (l *lab) await(metric string) {
	for _, text := l.fetch("/metrics", ""); !strings.Contains(text, "\nballpark_"+metric+"\n"); _, text = l.fetch("/metrics", "") {
		time.Sleep(5 * time.Millisecond)
	}
}

// settings is a Postgres connection's, with more as the query of its URL.
func (l *lab) settings(more string) *pgx.ConnConfig {
	return must(pgx.ParseConfig(fmt.Sprintf("postgresql://analyst:%s@%s/ballpark?%s", token, l.Postgres.Addr(), more)))
}

func (l *lab) connect(config *pgx.ConnConfig) *pgx.Conn {
	conn := must(pgx.ConnectConfig(l.Context(), config))
	l.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}
