package server_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server"
	"github.com/ballpark-sql/ballpark/internal/server/web"
	"github.com/ballpark-sql/ballpark/internal/testbed/slow"
)

const queryPath = "/api/v1/query"

func TestRequests(t *testing.T) {
	l := newLab(t, server.Config{Web: web.Config{Hosts: []string{"data.test"}}, Policy: ballpark.Policy{ResultBytes: 10_000}})
	const one = `{"sql": "SELECT 1"}`
	for _, c := range []struct {
		path, body string
		headers    []string
		status     int
		has        string
	}{
		{queryPath, `{"sql": "SELECT ?, ?, ?, 2 IN ?", "params": ["it's", 12345678901234567890, null, [1, 2]]}`, nil, 200, `"rows":[["it's",12345678901234567890,null,true]]`},
		{queryPath, `{"sql": "SELECT avg(fare) FROM trips", "settings": {"error": "5%", "confidence": "99%"}}`, nil, 200, `"exact":false,"met":true,"complete":true,"final":true,"confidence":0.99`},
		{queryPath, `{"sql": "SELECT avg(fare) FROM trips"}`, nil, 200, `"exact":true`},
		{queryPath, `{"sql": "SELECT avg(fare) FROM trips ERROR WITHIN 5%", "verify": true}`, nil, 200, `"outside_bounds":0`},
		{"/api/v1/tables", "", nil, 200, `{"name":"it's in","type":"VARCHAR"}],"rows":1,`},
		{"/api/v1/tables", "", nil, 200, `"samples":[{"name":"base"`},
		{"/metrics", "", nil, 200, `ballpark_queries_total{outcome="estimated",protocol="http"} 2`},

		{queryPath, `{"sql": "SELECT\n missing"}`, nil, 400, `"line":2,"column":2`},
		{queryPath, `{"sql": "SELEC"}`, []string{"Accept", "text/event-stream"}, 400, `{"error":{"code":"syntax"`},
		{queryPath, `{"sql": "SELECT 1", "settings": {"time_limit": "soon"}}`, nil, 400, "time_limit"},
		{queryPath, `{"query": "SELECT 1"}`, nil, 400, `unknown field`},
		{queryPath, one + one, nil, 400, "more follows"},
		{queryPath, `{"sql": "FROM glob('*')"}`, nil, 403, `"code":"forbidden"`},
		{queryPath, `{"sql": "FROM trips"}`, nil, 413, "limit of 10000 bytes"},
		{queryPath, `{"sql": "` + strings.Repeat(" ", 4<<20) + `"}`, nil, 413, "request is larger"},

		{"/healthz", "", []string{"Authorization", ""}, 200, "ok"},
		{"/metrics", "", []string{"Authorization", ""}, 401, "unauthorized"},
		{"/api/v1/tables", "", []string{"Authorization", "Bearer "}, 401, "unauthorized"},
		{queryPath, one, []string{"Authorization", "Bearer guess"}, 401, "unauthorized"},
		{queryPath, one, []string{"Host", "rebound.test:8470"}, 403, "--host"},
		{queryPath, one, []string{"Origin", "https://elsewhere.test"}, 403, "may not use"},
		{queryPath, one, []string{"Origin", "http://127.0.0.1:1"}, 403, "may not use"},
		{queryPath, one, []string{"Origin", "null"}, 403, "may not use"},
		{queryPath, one, []string{"Origin", l.url}, 200, "[[1]]"},
		{queryPath, one, []string{"Host", "DATA.test", "Origin", "https://data.test"}, 200, "[[1]]"},
		{queryPath, one, []string{"Host", "localhost:1", "Origin", "http://localhost:1"}, 200, "[[1]]"},
	} {
		if status, text := l.fetch(c.path, c.body, c.headers...); status != c.status || !strings.Contains(text, c.has) {
			t.Errorf("%s %.80s %v: got %d %.400s, want %d %s", c.path, c.body, c.headers, status, text, c.status, c.has)
		}
	}
}

func TestInterimAnswersAreEvents(t *testing.T) {
	l := newLab(t, server.Config{})
	_, text := l.fetch(queryPath, `{"sql": "SELECT city, avg(fare) FROM trips GROUP BY city WITHIN 1 MINUTE"}`, "Accept", "text/event-stream")
	events := strings.Split(strings.TrimSuffix(text, "\n\n"), "\n\n")
	for i, event := range events {
		var answer struct {
			Rows  [][]any
			Final bool
		}
		data, isData := strings.CutPrefix(event, "data: ")
		if err := json.Unmarshal([]byte(data), &answer); err != nil || !isData || len(answer.Rows) != 3 || answer.Final != (i == len(events)-1) || len(events) < 2 {
			t.Errorf("event %d of %d: %s", i, len(events), event)
		}
	}
}

func TestAClosedRequestFreesItsPlace(t *testing.T) {
	slow.Test(t)
	l := newLab(t, server.Config{Policy: ballpark.Policy{Queries: 1, Wait: 1}})
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		if response, err := l.client.Do(l.request(ctx, queryPath, `{"sql": "`+endless+`"}`)); err == nil {
			_ = response.Body.Close()
		}
	}()
	l.await("queries_running 1")
	if status, text := l.fetch(queryPath, `{"sql": "SELECT 1"}`); status != http.StatusTooManyRequests {
		t.Error(text)
	}
	if got := values(t.Context(), l.connect(l.settings("")), "SELECT 1"); got != "53000" {
		t.Errorf("the other protocol: %s", got)
	}
	leave()
	l.await(`queries_total{outcome="cancelled",protocol="http"} 1`)
	if status, text := l.fetch(queryPath, `{"sql": "SELECT 1"}`); status != http.StatusOK {
		t.Error(text)
	}
}
