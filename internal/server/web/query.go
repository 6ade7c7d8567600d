package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
	"github.com/ballpark-sql/ballpark/internal/ui/export"
)

type request struct {
	SQL      string `json:"sql"`
	Params   []any  `json:"params"`
	Verify   bool   `json:"verify"`
	Format   string `json:"format"`
	Bounds   bool   `json:"bounds"`
	Session  string `json:"session"`
	Settings struct {
		Error      string `json:"error"`
		TimeLimit  string `json:"time_limit"`
		Confidence string `json:"confidence"`
		TimeZone   string `json:"time_zone"`
	} `json:"settings"`
}

// maxBodyBytes leaves room for the longest statement with JSON's escapes.
const maxBodyBytes = 4 << 20

// A meteredBody counts a request's body towards the server's memory as it arrives.
type meteredBody struct {
	io.ReadCloser
	hold *ballpark.Hold
	read int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	if refusal := b.hold.Set(service.DecodedBytes * b.read); refusal != nil {
		return 0, refusal
	}
	return n, err
}

// Decode reads a request's JSON body, and refuses one that is too large or has unknown fields.
func Decode(w http.ResponseWriter, r *http.Request, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	// Reading to the end also starts the server's watch for a closed connection.
	if err == nil && decoder.More() {
		err = errors.New("more follows the first value")
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return errorf(ballpark.CodeLimit, "the request is larger than the limit of %d bytes", maxBodyBytes)
	} else if _, refused := errors.AsType[*ballpark.Error](err); refused {
		return err
	} else if err != nil {
		return errorf(ballpark.CodeArgument, "the request's body is not the JSON expected: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func (a api) query(w http.ResponseWriter, r *http.Request) {
	var req request
	var session *ballpark.Session
	err := Decode(w, r, &req)
	if err == nil {
		session, err = a.Session(req.Session)
	}
	if err == nil {
		err = session.Set(ballpark.Settings(req.Settings))
	}
	options := []ballpark.QueryOption{ballpark.Params(req.Params...)}
	if req.Verify {
		options = append(options, ballpark.Verify())
	}
	switch {
	case err != nil:
		Fail(w, err)
	case req.Format == "" || req.Format == "json":
		a.asJSON(w, r, session, req.SQL, options)
	case fileTypes[req.Format] == "":
		Fail(w, errorf(ballpark.CodeArgument, "the formats are json, csv, parquet and arrow"))
	default:
		out := &file{Writer: export.Writer{Session: session, Format: req.Format, Bounds: req.Bounds}, w: w, hold: a.Gate.Hold()}
		defer out.close()
		a.asFile(r.Context(), out, req.SQL, append(options, out.Options()...))
	}
}

func (a api) asJSON(w http.ResponseWriter, r *http.Request, session *ballpark.Session, sql string, options []ballpark.QueryOption) {
	out := &stream{w: w, events: strings.Contains(r.Header.Get("Accept"), eventStream)}
	if out.events {
		options = append(options, ballpark.OnInterim(func(answer *ballpark.Answer) { _ = out.answer(answer) }))
	}
	for part, err := range a.Stream(r.Context(), service.HTTP, session, sql, options...) {
		if err != nil {
			out.fail(err)
		} else if out.answer(withState(part, session)) != nil {
			return // the client has gone
		}
	}
}

func (a api) asFile(ctx context.Context, out *file, sql string, options []ballpark.QueryOption) {
	for part, err := range a.Stream(ctx, service.HTTP, out.Session, sql, options...) {
		if err == nil && len(part.Columns) == 0 {
			Respond(out.w, withState(part, out.Session))
		} else if err == nil {
			err = out.answer(ctx, part)
		}
		if err != nil {
			out.fail(err)
			return
		}
	}
}

// withState gives the client its session, after a statement that may have changed it.
func withState(answer *ballpark.Answer, session *ballpark.Session) *ballpark.Answer {
	if len(answer.Columns) == 0 {
		answer.Session = session.State()
	}
	return answer
}
