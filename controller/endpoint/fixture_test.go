package endpoint

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/core/model"
)

// secret is in every credential, and in every reply that ends in an error.
const secret = "hunter2"

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func writeFile(t *testing.T, folder, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// only returns one endpoint, named main.
func only(t *testing.T, config Config, folder string) Set {
	t.Helper()
	config.Name = "main"
	endpoint, problems := New(config, folder)
	if problems != nil {
		t.Fatal(problems)
	}
	return Set{"main": endpoint}
}

func at(t *testing.T, address string) Set { return only(t, Config{URL: address}, "") }

func asking(calls ...model.Call) model.MeasurementRequest {
	return model.MeasurementRequest{Calls: calls}
}

// scalar is a reply to a PromQL query.
func scalar(value int) string {
	return fmt.Sprintf(`{"status": "success", "data": {"resultType": "scalar", "result": [1, "%d"]}}`, value)
}

// check measures a request. The error that is wanted is a part of the whole.
func check(t *testing.T, endpoints Set, request model.MeasurementRequest, want model.Reading) {
	t.Helper()
	request.Endpoint = "main"
	request.ID = model.MeasurementID{Experiment: "e", Metric: 1, Taken: 2}
	have := endpoints.Measure(t.Context(), "shop", &request)
	for _, private := range []string{secret, "127.0.0.1", endpoints["main"].base.Port(), os.TempDir()} {
		if strings.Contains(have.Error, private) {
			t.Errorf("the error %q tells of %s", have.Error, private)
		}
	}
	if want.Error != "" && strings.Contains(have.Error, want.Error) {
		want.Error = have.Error
	}
	want.ID = request.ID
	want.At = have.At
	difference := cmp.Diff(want, have)
	if difference != "" || have.At.IsZero() {
		t.Errorf("at %s (-want +have):\n%s", have.At, difference)
	}
}

func fails(part string) model.Reading { return model.Reading{Error: part} }

// values is the reading of one call.
func values(result ...any) model.Reading { return model.Reading{Results: [][]any{result}} }
