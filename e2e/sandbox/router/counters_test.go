package router

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// statusFromPath is a transport that answers /503 with that status, and dials nothing.
type statusFromPath struct{}

func (statusFromPath) RoundTrip(r *http.Request) (*http.Response, error) {
	status, err := strconv.Atoi(r.URL.Path[1:])
	return &http.Response{StatusCode: status, Body: http.NoBody}, err
}

func TestCountersAddUpByService(t *testing.T) {
	var c counters
	transport := countingTransport{&c, podTransport{next: statusFromPath{}, resolve: func(pod netip.Addr) (string, bool) {
		return "127.0.0.1:4000", pod != netip.MustParseAddr("198.18.0.3")
	}}}
	for _, target := range []string{
		"198.18.0.1:80/200", "198.18.0.1:80/404", "198.18.0.2:80/500", "198.18.0.3:80/200", "198.18.0.4:80/200",
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+target, http.NoBody)
		if response, err := transport.RoundTrip(request); err == nil {
			require.NoError(t, response.Body.Close())
		}
	}
	has := func(service string, pods ...string) {
		c.learn(&discoveryv1.EndpointSlice{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Labels: map[string]string{discoveryv1.LabelServiceName: service}},
			Endpoints:  []discoveryv1.Endpoint{{Addresses: pods}},
		})
	}
	has("a", "198.18.0.1", "198.18.0.2")
	has("a", "198.18.0.2", "198.18.0.3")
	has("b", "198.18.0.4")

	for path, want := range map[string]string{
		"/shop/a":  `{"requests": 4, "errors": 2, "errorRate": 0.5}`,
		"/shop/b":  `{"requests": 1, "errors": 0, "errorRate": 0}`,
		"/other/a": `{"requests": 0, "errors": 0}`,
	} {
		reply := httptest.NewRecorder()
		c.handler().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, http.NoBody))
		assert.JSONEq(t, want, reply.Body.String(), path)
	}
}
