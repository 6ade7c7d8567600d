// Package web is the HTTP API.
//
// Every failure is answered with {"error": {"code", "message"}}, as the command
// line prints it, and a status that follows from the code.
package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/ui/render"
)

// Config says whom a handler answers.
type Config struct {
	// Hosts are the names by which the server may be reached, besides localhost and IP addresses.
	Hosts []string
	// Mount, if set, adds routes: open ones, and ones under /api/ that need the token.
	Mount func(open, private *http.ServeMux)
}

type api struct{ *service.Service }

// Handler serves the API.
func Handler(s *service.Service, config Config) http.Handler {
	a := api{s}
	private := http.NewServeMux() // behind the token
	private.HandleFunc("POST /api/v1/query", a.query)
	private.HandleFunc("GET /api/v1/tables", a.tables)
	private.Handle("GET /metrics", s.Metrics)

	routes := http.NewServeMux()
	routes.Handle("/api/", a.authorized(private))
	routes.Handle("/metrics", a.authorized(private))
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	if config.Mount != nil {
		config.Mount(routes, private)
	}
	return guarded(routes, config.Hosts)
}

// codeUnauthorized is the code for a missing or wrong token.
const codeUnauthorized = "unauthorized"

var statuses = map[string]int{
	codeUnauthorized:       http.StatusUnauthorized,
	ballpark.CodeForbidden: http.StatusForbidden,
	ballpark.CodeLimit:     http.StatusRequestEntityTooLarge,
	ballpark.CodeBusy:      http.StatusTooManyRequests,
	ballpark.CodeDeadline:  http.StatusUnprocessableEntity,
	ballpark.CodeFile:      http.StatusInternalServerError,
	ballpark.CodeStore:     http.StatusInternalServerError,
	ballpark.CodeCluster:   http.StatusBadGateway,
	ballpark.CodeCancelled: http.StatusServiceUnavailable,
}

func errorf(code, format string, args ...any) error {
	return &ballpark.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

type failure struct {
	Error *ballpark.Error `json:"error"`
}

// ErrorOf gives an error a code. One that has none counts as the request's fault.
func ErrorOf(err error) *ballpark.Error {
	if e, coded := errors.AsType[*ballpark.Error](err); coded {
		return e
	}
	return &ballpark.Error{Code: ballpark.CodeArgument, Message: err.Error()}
}

// Fail answers with an error.
func Fail(w http.ResponseWriter, err error) {
	body := failure{ErrorOf(err)}
	status, listed := statuses[body.Error.Code]
	if !listed {
		status = http.StatusBadRequest
	}
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	respond(w, status, body)
}

// Patient gives the client a minute to take each write, and then drops it.
func Patient(w http.ResponseWriter) io.Writer { return patient{w} }

type patient struct{ w http.ResponseWriter }

func (p patient) Write(data []byte) (int, error) {
	_ = http.NewResponseController(p.w).SetWriteDeadline(time.Now().Add(time.Minute))
	return p.w.Write(data)
}

// Respond answers with a value as JSON.
func Respond(w http.ResponseWriter, body any) { respond(w, http.StatusOK, body) }

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = render.JSONLine(Patient(w), body) // it fails when the client has gone
}
