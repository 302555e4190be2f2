package router

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// dialLog is a transport that only notes where it was asked to go.
type dialLog []string

func (d *dialLog) RoundTrip(r *http.Request) (*http.Response, error) {
	*d = append(*d, r.URL.Host)
	return httptest.NewRecorder().Result(), nil
}

func TestOnlyLivePodsAreDialled(t *testing.T) {
	var dialled dialLog
	transport := podTransport{next: &dialled, resolve: func(pod netip.Addr) (string, bool) {
		return "127.0.0.1:4000", pod == netip.MustParseAddr("198.18.0.1")
	}}
	send := func(url string) error {
		response, err := transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}

	require.NoError(t, send("http://198.18.0.1:8080/"))
	require.ErrorContains(t, send("http://198.18.0.2:8080/"), "no pod answers")
	require.ErrorContains(t, send("http://backend.invalid/"), "no pod answers")
	assert.Equal(t, dialLog{"127.0.0.1:4000"}, dialled)
}
