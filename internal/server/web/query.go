package web

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
)

type request struct {
	SQL      string `json:"sql"`
	Params   []any  `json:"params"`
	Verify   bool   `json:"verify"`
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
	session := a.Gate.Session()
	err := Decode(w, r, &req)
	if err == nil {
		err = session.Set(ballpark.Settings(req.Settings))
	}
	if err != nil {
		Fail(w, err)
		return
	}
	options := []ballpark.QueryOption{ballpark.Params(req.Params...)}
	if req.Verify {
		options = append(options, ballpark.Verify())
	}
	out := &stream{w: w, events: strings.Contains(r.Header.Get("Accept"), eventStream)}
	if out.events {
		options = append(options, ballpark.OnInterim(func(answer *ballpark.Answer) { _ = out.answer(answer) }))
	}
	for part, err := range a.Stream(r.Context(), service.HTTP, session, req.SQL, options...) {
		if err != nil {
			out.fail(err)
		} else if out.answer(part) != nil {
			return // the client has gone
		}
	}
}
