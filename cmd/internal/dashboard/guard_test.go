package dashboard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyItsOwnPageDrivesTheDashboard(t *testing.T) {
	const own, token = "127.0.0.1:3100", "Bearer secret"
	// An empty form gets this far and no further, so no cluster is needed.
	const letIn = http.StatusBadRequest
	tests := []struct {
		name, method, path, host, origin, authorization string
		want                                            int
	}{
		{"the shell needs no token", "GET", "/apps/shop/cart/pods", own, "", "", http.StatusOK},
		{"nor does the script", "GET", "/static/main.js", "localhost:8080", "", "", http.StatusOK},
		{"the templates are not served", "GET", "/templates/app.html", own, "", "", http.StatusNotFound},
		{"the page's own action", "POST", "/act/shop/cart", own, "http://" + own, token, letIn},
		{"through a tunnel", "POST", "/act/shop/cart", "[::1]:9", "http://[::1]:9", token, letIn},
		{"an action by GET", "GET", "/act/shop/cart", own, "", token, http.StatusMethodNotAllowed},

		{"the fleet without a token", "GET", "/live/", own, "", "", http.StatusUnauthorized},
		{"a view without one", "GET", "/live/apps/shop/cart/pods", own, "", "Bearer ", http.StatusUnauthorized},
		{"a wrong token", "POST", "/act/shop/cart", own, "", "Bearer secre", http.StatusUnauthorized},
		{"another site", "POST", "/act/shop/cart", own, "https://example.org", token, http.StatusForbidden},
		{"another port", "POST", "/act/shop/cart", own, "http://127.0.0.1:3101", token, http.StatusForbidden},
		{"a sandboxed frame", "GET", "/live/", own, "null", token, http.StatusForbidden},
		{"a preflight", "OPTIONS", "/act/shop/cart", own, "https://example.org", "", http.StatusForbidden},
		{"a rebound name", "GET", "/", "example.org:3100", "", "", http.StatusForbidden},
		{"a name that starts alike", "GET", "/live/", "localhost.example.org", "", token, http.StatusForbidden},
	}
	handler := (&Dashboard{token: "secret"}).handler()
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			request := httptest.NewRequestWithContext(t.Context(), test.method, test.path, nil)
			request.Host = test.host
			request.Header.Set("Origin", test.origin)
			request.Header.Set("Authorization", test.authorization)
			reply := httptest.NewRecorder()

			handler.ServeHTTP(reply, request)

			if reply.Code != test.want {
				t.Errorf("got %d %q, want %d", reply.Code, reply.Body, test.want)
			}
			if !strings.Contains(reply.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'") {
				t.Error("the reply may be framed")
			}
		})
	}
}
