package trino

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
)

// A pageChecker fails a page of results that is not Trino's, as a proxy might send.
// The client library would take any JSON without an id for the end of the rows.
type pageChecker struct{ http.RoundTripper }

func (p pageChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := p.RoundTripper.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK || request.Method == http.MethodHead ||
		!strings.HasPrefix(request.URL.Path, "/v1/statement") {
		return response, err
	}
	page, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(page, []byte(`"id"`)) {
		return nil, errors.New("its answer broke off, or is not Trino's")
	}
	response.Body = io.NopCloser(bytes.NewReader(page))
	return response, nil
}

// A firstContact fails at once if no connection can be made to a cluster that has never answered.
// That is more likely a wrong address than a restart, and the client library would try it for minutes.
type firstContact struct {
	http.RoundTripper
	answered atomic.Bool
}

func (f *firstContact) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := f.RoundTripper.RoundTrip(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" && !f.answered.Load() {
		return nil, errors.New(innermost(err).Error())
	} else if err == nil {
		f.answered.Store(true)
	}
	return response, err
}
