package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/ballpark-sql/ballpark"
	"github.com/ballpark-sql/ballpark/internal/server/service"
)

// guarded keeps the pages of other sites out. A page can point a name of its own at
// this machine, so Host must be a known name or an address, which cannot be
// repointed. And a browser's request must come from a page of this server.
func guarded(next http.Handler, hosts []string) http.Handler {
	known := func(name string) bool {
		return slices.ContainsFunc(hosts, func(host string) bool { return strings.EqualFold(host, name) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		name := (&url.URL{Host: r.Host}).Hostname()
		if _, err := netip.ParseAddr(name); err != nil && !strings.EqualFold(name, "localhost") && !known(name) {
			Fail(w, errorf(ballpark.CodeForbidden,
				"this server does not answer to the name %q; start it with --host to allow a name", name))
			return
		}
		if origin := r.Header.Get("Origin"); origin != "" {
			// A proxy may have rewritten Host, so a page at a known name is this server's too.
			if page, err := url.Parse(origin); err != nil || !strings.EqualFold(page.Host, r.Host) && !known(page.Hostname()) {
				Fail(w, errorf(ballpark.CodeForbidden, "pages from %q may not use this server", origin))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func (a api) authorized(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || !a.Admits(service.HTTP, r.RemoteAddr, token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			Fail(w, errorf(codeUnauthorized,
				"the token is missing or wrong; send the one that the server printed, as Authorization: Bearer TOKEN"))
			return
		}
		hold := a.Gate.Hold()
		defer hold.Release()
		r = r.WithContext(r.Context()) // a copy, since the server still looks at the body of its own
		r.Body = &meteredBody{ReadCloser: r.Body, hold: hold}
		next.ServeHTTP(w, r)
	})
}
