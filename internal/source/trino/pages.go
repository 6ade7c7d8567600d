package trino

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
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
