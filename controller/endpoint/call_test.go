package endpoint

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/analysis/web"
	"github.com/stackshift-io/stackshift/core/model"
)

// readingAll has requests that read the whole reply.
func readingAll() map[string]model.MeasurementRequest {
	return map[string]model.MeasurementRequest{
		"promql": asking(promql.Query("up")),
		"web":    asking(web.Call{JSONPath: "{.a}"}),
	}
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
		for provider, request := range readingAll() {
			t.Run(name+"/"+provider, func(t *testing.T) {
				request.Timeout = test.timeout
				check(t, at(t, serve(t, test.handler)), request, fails(test.want))
			})
		}
	}
	check(t, at(t, serve(t, encoded(gzipped(scalar(1))))), asking(promql.Query("up")), values(1.0))
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	for _, code := range []int{301, 302, 303, 307, 308} {
		endpoints := at(t, serve(t, http.RedirectHandler(other+"/"+secret, code).ServeHTTP))
		for _, request := range readingAll() {
			check(t, endpoints, request, fails("redirect"))
		}
		check(t, endpoints, asking(web.Call{}), fails("redirect"))
	}
}

func TestServerThatIsDown(t *testing.T) {
	server := httptest.NewServer(replying(200, ""))
	server.Close()
	for _, request := range readingAll() {
		check(t, at(t, server.URL), request, fails("refused"))
	}
}

func TestAnyStatusButARedirectReachesTheCall(t *testing.T) {
	for _, code := range []int{200, 204, 304, 404, 500} {
		check(t, at(t, serve(t, replying(code, secret))), asking(web.Call{}), values(code))
	}
	failing := at(t, serve(t, replying(500, `{"a": "`+secret+`"}`)))
	check(t, failing, asking(web.Call{JSONPath: "{.a}"}), fails("the reply is HTTP 500 Internal Server Error"))
}

func TestARequestArrivesUnchanged(t *testing.T) {
	const body, note = `{"name": "a \"quoted\" \\ 'name'"}`, `"a"; 'b', c`
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "[%q, %q, %q, %q, %q]",
			r.Method, sent, r.Header.Get("Content-Type"), r.Header.Get("X-Note"), r.Header.Get("X-Tenant"))
	})
	check(t, only(t, Config{URL: address, Headers: map[string]string{"x-tenant": "shop"}}, ""),
		asking(web.Call{Method: "PUT", Body: body, Headers: map[string]string{"x-note": note}, JSONPath: "{[*]}"}),
		values("PUT", body, "application/json", note, "shop"))
}

func TestQueriesArriveUnchangedForTheSameInstant(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		t.Run("a server that takes only "+method, func(t *testing.T) {
			texts := []string{`up{a="\"b\" & c=d#e+f%20'"}`, "ü\n;time=1"}
			instants := make(chan string, 2)
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method != method || r.URL.Path != "/prom/api/v1/query" {
					w.WriteHeader(http.StatusMethodNotAllowed)
					return
				}
				instants <- r.FormValue("time")
				replying(200, scalar(slices.Index(texts, r.FormValue("query"))))(w, r)
			})
			request := asking(promql.Query(texts[0]), promql.Query(texts[1]))
			check(t, at(t, address+"/prom/"), request, model.Reading{Results: [][]any{{0.0}, {1.0}}})
			close(instants)
			first, second := <-instants, <-instants
			if first == "" || first != second {
				t.Errorf("the instants are %q and %q", first, second)
			}
		})
	}
}

// anyCall stands for the call of a provider that this package has never heard of.
type anyCall struct {
	request model.HTTPRequest
	decode  func(model.HTTPReply) ([]any, error)
}

func (c anyCall) Request(time.Time) (model.HTTPRequest, error) { return c.request, nil }

func (c anyCall) Decode(reply model.HTTPReply) ([]any, error) { return c.decode(reply) }

func TestABodyIsReadOnlyIfItIsNeeded(t *testing.T) {
	decode := func(reply model.HTTPReply) ([]any, error) {
		return []any{reply.Header["X-Note"][0], string(reply.Body)}, nil
	}
	for _, c := range []struct {
		read   model.ReadBody
		status int
		want   string
	}{
		{model.ReadAlways, 200, "body"}, {model.ReadAlways, 503, "body"},
		{model.ReadOnSuccess, 200, "body"}, {model.ReadOnSuccess, 503, ""},
		{model.ReadNever, 200, ""},
	} {
		endpoints := at(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Note", "header")
			replying(c.status, "body")(w, r)
		}))
		check(t, endpoints, asking(anyCall{model.HTTPRequest{ReadBody: c.read}, decode}), values("header", c.want))
	}
}

func TestOnlySafeErrorsOfACallAreShown(t *testing.T) {
	endpoints := at(t, serve(t, replying(200, "")))
	for want, err := range map[string]error{
		"it is odd":             fmt.Errorf(secret+": %w", model.SafeError("it is odd")),
		"the reply is HTTP 599": model.StatusError(599),
		"the connection failed": errors.New(secret),
	} {
		failing := anyCall{decode: func(model.HTTPReply) ([]any, error) { return nil, err }}
		unreached := anyCall{decode: func(model.HTTPReply) ([]any, error) {
			t.Error("a call was made after one had failed")
			return nil, nil
		}}
		check(t, endpoints, asking(failing, unreached), fails(want))
	}
}

func TestHeavyDecodingsTakeTurns(t *testing.T) {
	endpoints := at(t, serve(t, replying(200, strings.Repeat(" ", heavyCost/2))))
	costing := func(cost int) model.MeasurementRequest {
		return asking(anyCall{model.HTTPRequest{DecodeCost: cost}, func(model.HTTPReply) ([]any, error) {
			return []any{len(heavyTurns)}, nil
		}})
	}
	check(t, endpoints, costing(1), values(0))
	check(t, endpoints, costing(2), values(1))

	for range cap(heavyTurns) {
		heavyTurns <- struct{}{}
		t.Cleanup(func() { <-heavyTurns })
	}
	check(t, endpoints, costing(1), values(cap(heavyTurns)))
	waiting := costing(2)
	waiting.Timeout = 50 * time.Millisecond
	check(t, endpoints, waiting, fails("no reply within 50ms"))
}
