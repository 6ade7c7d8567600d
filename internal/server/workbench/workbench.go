// Package workbench is the web page for exploring a store, and the routes behind it.
//
// The page holds no logic about answers. A run is one execution of a statement, and
// a view is its answer so far, already rounded and worded. The server keeps each
// recent run's last answer, so that charts and downloads show that very answer.
//
// The Python client is a second such page. It runs scripts, and shares the routes that stop a run and draw it.
package workbench

import (
	"embed"
	"io/fs"
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/server/web"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var embedded embed.FS

// contentPolicy lets the page load only its own files and the charts that it
// fetches, and lets no script turn text into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// drawers is how many charts are drawn at once. A large PNG takes 100 MB.
const drawers = 2

type workbench struct {
	*service.Service
	runs    *runs
	drawing *semaphore.Weighted
}

// Routes gives a function that adds the page to the open routes, and all that
// touches the store to the private ones, which must demand the token.
func Routes(s *service.Service) func(open, private *http.ServeMux) {
	_, largest := s.Gate.Held()
	b := &workbench{s, newRuns(int(min(keptBytes, largest/4)), s.Gate.Hold().Set), semaphore.NewWeighted(drawers)}
	page, _ := fs.Sub(embedded, "page") // the name is valid
	files := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cache-Control", "no-cache")
		http.FileServerFS(page).ServeHTTP(w, r)
	})
	return func(open, private *http.ServeMux) {
		open.Handle("GET /{$}", files)
		open.Handle("GET /page/{file}", http.StripPrefix("/page", files))
		private.HandleFunc("GET /api/workbench/catalog", b.catalog)
		private.HandleFunc("POST /api/workbench/catalog", b.catalog)
		private.HandleFunc("POST /api/workbench/scripts", b.runScript)
		private.HandleFunc("POST /api/workbench/complete", b.complete)
		private.HandleFunc("POST /api/workbench/runs", b.run)
		private.HandleFunc("POST /api/workbench/runs/{id}/stop", b.stop)
		private.HandleFunc("GET /api/workbench/runs/{id}/{format}", b.export)
	}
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
