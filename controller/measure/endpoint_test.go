package measure

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

// bothProviders has probes that read the whole reply.
func bothProviders() map[string]model.Probe {
	return map[string]model.Probe{"prometheus": queries("up"), "web": web(model.WebProbe{JSONPath: "{.a}"})}
}

func gzipped(text string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return packed.Bytes()
}

func TestMisbehavingServers(t *testing.T) {
	megabyte := strings.Repeat(" ", 1<<20)
	encoded := func(body []byte) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(body)
		}
	}
	hang := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
		<-r.Context().Done()
	}
	raw := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(connection, text)
				_ = connection.Close()
			}
		}
	}
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		timeout time.Duration
		want    string
	}{
		"hang": {hang, 20 * time.Millisecond, "no reply within 20ms"},
		"hang in the body": {func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			hang(w, r)
		}, 20 * time.Millisecond, "no reply within 20ms"},
		"100 MB": {func(w http.ResponseWriter, _ *http.Request) {
			for range 100 {
				if _, err := io.WriteString(w, megabyte); err != nil {
					return
				}
			}
			t.Error("all of the reply was read")
		}, 0, "larger than 1 MiB"},
		"gzip bomb":   {encoded(bytes.Repeat(gzipped(megabyte), 500)), 0, "larger than 1 MiB"},
		"broken gzip": {encoded([]byte(secret + secret)), 0, "cannot be decompressed"},
		"not HTTP":    {raw(secret + "\r\n\r\n"), 0, "not HTTP"},
		"cut short":   {raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n" + secret), 0, "closed before"},
	} {
		for provider, probe := range bothProviders() {
			t.Run(name+"/"+provider, func(t *testing.T) {
				probe.Timeout = test.timeout
				check(t, at(t, serve(t, test.handler)), probe, fails(test.want))
			})
		}
	}
	check(t, at(t, serve(t, encoded(gzipped(vector("1"))))), queries("up"), series([]float64{1}))
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	for _, code := range []int{301, 302, 303, 307, 308} {
		endpoints := at(t, serve(t, http.RedirectHandler(other+"/"+secret, code).ServeHTTP))
		for _, probe := range bothProviders() {
			check(t, endpoints, probe, fails("redirect"))
		}
		check(t, endpoints, web(model.WebProbe{}), fails("redirect"))
	}
}

func TestServerThatIsDown(t *testing.T) {
	server := httptest.NewServer(replying(200, ""))
	server.Close()
	for _, probe := range bothProviders() {
		check(t, at(t, server.URL), probe, fails("refused"))
	}
}
