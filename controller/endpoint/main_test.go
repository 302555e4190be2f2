package endpoint

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
)

// TestMain keeps the clouds' libraries, which have hosts built in, on this machine. A request
// for anything but loopback goes to a proxy that refuses it, and fails the run.
func TestMain(m *testing.M) {
	var strayed atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		strayed.Store(true)
		fmt.Fprintln(os.Stderr, "a test asked for", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	for name, value := range map[string]string{
		"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": "localhost", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		_ = os.Setenv(name, value)
	}
	code := m.Run()
	proxy.Close()
	if strayed.Load() {
		code = 1
	}
	os.Exit(code)
}
