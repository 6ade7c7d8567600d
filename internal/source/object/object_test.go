package object

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestAReadFailsWithItsCause(t *testing.T) {
	for _, c := range []struct {
		want     string
		attempts int64
		answer   http.HandlerFunc
	}{
		{"after 10 attempts: the store answered 429 Too Many Requests", attempts, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "hush", http.StatusTooManyRequests)
		}},
		{"broke off", attempts, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"403 Forbidden", 1, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "hush", http.StatusForbidden) }},
		{ErrChanged.Error(), 1, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusPreconditionFailed) }},
		{ErrChanged.Error(), 1, func(w http.ResponseWriter, _ *http.Request) { // it ignores the condition
			w.Header().Set("ETag", `"2"`)
			_, _ = io.WriteString(w, "other")
		}},
		{"redirects without end", 10, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/?key=hush", http.StatusFound) }},
	} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			c.answer(w, r)
		}))
		var got strings.Builder
		err := (&Client{Pause: time.Microsecond}).Copy(t.Context(), &got, Info{URL: server.URL, Size: 5, Version: `"1"`}, 0, 5)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush") || got.Len() > 0 || requests.Load() != c.attempts {
			t.Errorf("%d requests gave %q and %v, want %q", requests.Load(), got.String(), err, c.want)
		}
		server.Close()
	}
}

func TestAStoreThatStalls(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	if _, err := (&Client{Pause: time.Microsecond, Stall: time.Millisecond}).Stat(t.Context(), server.URL); !errors.Is(err, errStalled) {
		t.Errorf("got %v", err)
	}
}

func TestAnUntrustedCertificateIsRefused(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := new(Client).Stat(t.Context(), server.URL); err == nil || !strings.Contains(err.Error(), "not trusted") {
		t.Errorf("got %v", err)
	}
}
