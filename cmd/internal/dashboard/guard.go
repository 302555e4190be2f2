package dashboard

import (
	"crypto/subtle"
	"net/http"
	"net/url"
)

// contentPolicy lets the page load only its own files, run no inline script or style, and stand in no frame.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guard keeps other sites out. One whose name resolves to loopback is told by the host, and any other by the origin.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !isLoopback(r.Host):
			http.Error(w, "The dashboard answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The dashboard takes no request from another site.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isLoopback takes any port, as a tunnel may have another than ours.
func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "127.0.0.1" || name == "localhost" || name == "::1"
}

// withToken keeps other local users out. The token comes in a header, as a cookie would go to every port of the host.
func (d *Dashboard) withToken(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+d.token)) != 1 {
			http.Error(w, "Open the address that kubectl stackset dashboard has printed.", http.StatusUnauthorized)
			return
		}
		next(w, r)
	})
}
