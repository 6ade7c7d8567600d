package bucket

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// A Link is a proxy before a server.
type Link struct {
	*httptest.Server
	// Bytes counts those of the objects that have been read, and Requests all requests.
	Bytes, Requests atomic.Int64

	delay time.Duration
	rate  float64
	fault atomic.Pointer[Fault]

	mu sync.Mutex
	// free is when all that has been sent will have passed.
	free time.Time
}

// A Fault answers a request in the server's place, or passes it on.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// NewLink starts a Link. It delays each request, and lets so many bytes a second through in all, or any number if that is 0.
func NewLink(endpoint string, delay time.Duration, rate float64) (*Link, error) {
	target, err := url.Parse(endpoint)
	if err != nil {
		return nil, err
	}
	// This keeps the Host header, which is signed.
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, proxy.ErrorLog = &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}, log.New(io.Discard, "", 0)
	l := &Link{delay: delay, rate: rate}
	l.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.Requests.Add(1)
		time.Sleep(l.delay)
		if IsRead(r) {
			w = paced{w, l}
		}
		if fault := l.fault.Load(); fault != nil && *fault != nil {
			(*fault)(w, r, proxy)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	return l, nil
}

// IsRead reports whether a request is for some bytes of an object.
func IsRead(r *http.Request) bool { return r.Header.Get("Range") != "" }

// Spoil sends the requests from now on to a Fault, or with nil to the server again.
func (l *Link) Spoil(fault Fault) { l.fault.Store(&fault) }

type paced struct {
	http.ResponseWriter
	link *Link
}

func (w paced) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w paced) Write(p []byte) (int, error) {
	l := w.link
	l.Bytes.Add(int64(len(p)))
	if l.rate > 0 {
		// A sleep overruns, so the link may catch up on so much.
		const slack = 20 * time.Millisecond
		l.mu.Lock()
		if earliest := time.Now().Add(-slack); l.free.Before(earliest) {
			l.free = earliest
		}
		l.free = l.free.Add(time.Duration(float64(len(p)) / l.rate * float64(time.Second)))
		wait := time.Until(l.free)
		l.mu.Unlock()
		time.Sleep(wait)
	}
	return w.ResponseWriter.Write(p)
}
