package receiver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// secret is in every URL, token and key of these tests.
const secret = "hunter2hunter2hunter2hunter2hunt"

// samples has a receiver of each kind, less its name and URL.
var samples = map[string]Config{
	"events":  {Type: CloudEvents, TokenFile: "secret"},
	"webhook": {Type: Slack},
	"token":   {Type: Slack, TokenFile: "secret", Channel: "#releases"},
	"teams":   {Type: Teams},
	"pager":   {Type: PagerDuty, RoutingKeyFile: "secret"},
}

type received struct{ uri, authorization, body string }

// fixture is a receiver with a server behind it.
type fixture struct {
	*Receiver
	t      *testing.T
	folder string
	server *httptest.Server

	mutex    sync.Mutex
	requests []received
}

// newFixture answers each request with the next of the replies, and then goes on with the last.
func newFixture(t *testing.T, sample string, replies ...http.HandlerFunc) *fixture {
	t.Helper()
	f := &fixture{t: t, folder: t.TempDir()}
	f.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.mutex.Lock()
		reply := replies[min(len(f.requests), len(replies)-1)]
		f.requests = append(f.requests, received{r.RequestURI, r.Header.Get("Authorization"), string(body)})
		f.mutex.Unlock()
		reply(w, r)
	}))
	t.Cleanup(f.server.Close)
	f.write("secret", secret+"\r\n")
	f.write("url", f.server.URL+"/"+secret+"\n")
	config := samples[sample]
	config.Name, config.URLFile = sample, "url"
	created, problems := New(config, f.folder)
	if problems != nil {
		t.Fatal(problems)
	}
	f.Receiver = created
	return f
}

func (f *fixture) write(name, content string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.folder, name), []byte(content), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

// send also holds the result to keeping the secret.
func (f *fixture) send(delivery model.Delivery) Result {
	f.t.Helper()
	result := f.Send(f.t.Context(), "uid", delivery)
	if shown := result.Problem + result.Detail + result.Thread; strings.Contains(shown, "hunter2") {
		f.t.Errorf("the result shows a secret: %s", shown)
	}
	return result
}

func (f *fixture) received() []received {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.requests)
}

// answer takes the headers as pairs of name and value.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

var accept = answer(http.StatusOK, `{"ok": true, "ts": "1700000000.000100"}`)

func delivery(occasion v1.Occasion, reason v1.Reason) model.Delivery {
	return model.Delivery{ID: "uid-3", Namespace: "shop", StackSet: "app", Notification: v1.Notification{
		Sequence: 3, Occasion: occasion, Reason: reason, Time: metav1.NewTime(time.Unix(1700000000, 0)),
		Stack: "app-v2", Version: "v2", Stable: "app-v1", Attempt: 1, Step: 2,
		Message: "error-rate is 0.2", Command: "kubectl stackset status app -n shop",
	}}
}

var aborted = delivery(v1.OccasionAborted, v1.ReasonAnalysisFailed)

func expect[T any](t *testing.T, what string, have, want T) {
	t.Helper()
	if difference := cmp.Diff(want, have); difference != "" {
		t.Errorf("%s (-want +have):\n%s", what, difference)
	}
}
