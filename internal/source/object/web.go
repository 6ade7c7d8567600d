package object

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// A webStore reads single files over HTTP.
type webStore struct{ client *http.Client }

func newWebStore() *webStore {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	tune(transport)
	return &webStore{&http.Client{Transport: transport, CheckRedirect: checkRedirect}}
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const mostRedirects = 10
	switch {
	case len(earlier) >= mostRedirects:
		return final{errors.New("it redirects without end")}
	case earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return final{errors.New("it redirects from https to http")}
	default:
		return nil
	}
}

func (s *webStore) get(ctx context.Context, url string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, final{errors.New("it is malformed")}
	}
	request.Header = header
	response, err := s.client.Do(request)
	if refused, found := errors.AsType[final](err); found {
		return nil, refused // without the address that it was sent to, which may be signed
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		_ = response.Body.Close()
		return nil, refusal{status: response.StatusCode}
	}
	return response, nil
}

// versionOf is a response's ETag, or else its time. A weak ETag does not vouch for the bytes.
func versionOf(response *http.Response) string {
	if etag := response.Header.Get("ETag"); strings.HasPrefix(etag, `"`) {
		return etag
	}
	return response.Header.Get("Last-Modified")
}

// stat asks for one byte, since a redirect to a signed URL does not allow a HEAD.
func (s *webStore) stat(ctx context.Context, url string) (Info, error) {
	response, err := s.get(ctx, url, http.Header{"Range": {byteRange(0, 1)}})
	if err != nil {
		return Info{}, err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	info := Info{URL: url, Size: response.ContentLength, Version: versionOf(response)}
	if response.StatusCode == http.StatusPartialContent {
		_, size, _ := strings.Cut(response.Header.Get("Content-Range"), "/")
		info.Size, err = strconv.ParseInt(size, 10, 64)
	}
	if err != nil || info.Size < 0 || info.Version == "" {
		return info, final{errors.New("its server gives no length, or neither an ETag nor a time, so its changes could " +
			"not be seen; pipe it in, as with `curl URL | ballpark add TABLE -`")}
	}
	return info, nil
}

func (*webStore) list(context.Context, string, string) ([]Info, string, error) {
	return nil, "", final{errors.New("a folder on the web cannot be listed; name each file")}
}

func (s *webStore) open(ctx context.Context, info Info, from, to int64) (io.ReadCloser, error) {
	condition := "If-Unmodified-Since"
	if strings.HasPrefix(info.Version, `"`) {
		condition = "If-Match"
	}
	response, err := s.get(ctx, info.URL, http.Header{"Range": {byteRange(from, to)}, condition: {info.Version}})
	if err != nil {
		return nil, err
	}
	if err := checkRange(info, from, to, versionOf(response), response.Header.Get("Content-Range")); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}
