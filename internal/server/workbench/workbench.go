// Package workbench is the web page for exploring a store, and the routes behind it.
//
// The page holds no logic about SQL or answers. The server finds statements and clauses in
// its text. A run is one execution of a statement, and a view is its answer so far, already
// rounded and worded. The server keeps each recent run's last answer, so that charts,
// checks and downloads are of that very answer.
//
// The Python client is a second such page. It runs scripts, and shares the routes that stop a run and draw it.
package workbench

import (
	"crypto/rand"
	"embed"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/server/web"
)

//go:embed page/*.css page/*.js page/*.svg page/third_party/*.js
var embedded embed.FS

//go:embed page/index.html
var index string

// contentPolicy lets the page load only its own files and the charts that it fetches, and lets no
// script turn text into markup. The editor's styles carry a nonce, which is new for each load.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' blob:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// drawers is how many charts are drawn at once. A large PNG takes 100 MB.
const drawers = 2

type workbench struct {
	*service.Service
	runs    *runs
	maps    *maps
	drawing *semaphore.Weighted
}

// Routes gives a function that adds the page to the open routes, and all that
// touches the store to the private ones, which must demand the token.
func Routes(s *service.Service) func(open, private *http.ServeMux) {
	_, largest := s.Gate.Held()
	b := &workbench{s, newRuns(int(min(keptBytes, largest/4)), s.Gate.Hold().Set), newMaps(), semaphore.NewWeighted(drawers)}
	return func(open, private *http.ServeMux) {
		open.Handle("GET /{$}", underPolicy(func(w http.ResponseWriter, _ *http.Request, nonce *strings.Replacer) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = nonce.WriteString(w, index) // it fails when the client has gone
		}))
		open.Handle("GET /page/", underPolicy(func(w http.ResponseWriter, r *http.Request, _ *strings.Replacer) {
			http.FileServerFS(embedded).ServeHTTP(w, r)
		}))
		private.HandleFunc("GET /api/workbench/token", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
		private.HandleFunc("GET /api/workbench/catalog", b.catalog)
		private.HandleFunc("POST /api/workbench/catalog", b.catalog)
		private.HandleFunc("POST /api/workbench/scripts", b.runScript)
		private.HandleFunc("POST /api/workbench/complete", b.complete)
		private.HandleFunc("POST /api/workbench/outline", b.outline)
		private.HandleFunc("POST /api/workbench/rewrite", b.rewrite)
		private.HandleFunc("POST /api/workbench/maps", b.addMap)
		private.HandleFunc("POST /api/workbench/runs", b.run)
		private.HandleFunc("POST /api/workbench/runs/{id}/stop", b.stop)
		private.HandleFunc("GET /api/workbench/runs/{id}/{format}", b.export)
		private.HandleFunc("POST /api/workbench/explore/board", b.openBoard)
		private.HandleFunc("POST /api/workbench/explore/survey", b.survey)
		private.HandleFunc("POST /api/workbench/explore/tally", b.tally)
	}
}

// underPolicy serves a part of the page, given what fills in the policy's nonce.
func underPolicy(serve func(http.ResponseWriter, *http.Request, *strings.Replacer)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		nonce := strings.NewReplacer("{nonce}", rand.Text())
		w.Header().Set("Content-Security-Policy", nonce.Replace(contentPolicy))
		w.Header().Set("Cache-Control", "no-cache")
		serve(w, r, nonce)
	}
}

// carried is in the body of each of the page's requests.
type carried struct {
	// Session is the state of its session.
	Session string
}

// decodeSession reads a request's body, and gives the session whose state that has.
func (b *workbench) decodeSession(w http.ResponseWriter, r *http.Request, body any, state *string) (*ballpark.Session, error) {
	if r.Method == http.MethodPost {
		if err := web.Decode(w, r, body); err != nil {
			return nil, err
		}
	}
	return b.Session(*state)
}
