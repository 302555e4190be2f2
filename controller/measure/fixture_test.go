package measure

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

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
func only(t *testing.T, config Config, folder string) Endpoints {
	t.Helper()
	config.Name = "main"
	endpoint, problems := NewEndpoint(config, folder)
	if problems != nil {
		t.Fatal(problems)
	}
	return Endpoints{"main": endpoint}
}

func at(t *testing.T, url string) Endpoints { return only(t, Config{URL: url}, "") }

func web(probe model.WebProbe) model.Probe { return model.Probe{Web: &probe} }

func queries(texts ...string) model.Probe { return model.Probe{Queries: texts} }

// check measures a probe. The error that is wanted is a part of the whole.
func check(t *testing.T, endpoints Endpoints, probe model.Probe, want model.Reading) {
	t.Helper()
	probe.Endpoint, probe.ID = "main", model.ProbeID{Experiment: "e", Metric: 1, Taken: 2}
	have := endpoints.Measure(t.Context(), "shop", &probe)
	for _, private := range []string{secret, "127.0.0.1", endpoints["main"].base.Port(), os.TempDir()} {
		if strings.Contains(have.Error, private) {
			t.Errorf("the error %q tells of %s", have.Error, private)
		}
	}
	if want.Error != "" && strings.Contains(have.Error, want.Error) {
		want.Error = have.Error
	}
	want.ID, want.At = probe.ID, have.At
	if difference := cmp.Diff(want, have, cmpopts.EquateNaNs()); difference != "" || have.At.IsZero() {
		t.Errorf("at %s (-want +have):\n%s", have.At, difference)
	}
}

func fails(part string) model.Reading { return model.Reading{Error: part} }

func status(code int) model.Reading { return model.Reading{Status: code} }

func values(matches ...any) model.Reading {
	return model.Reading{Status: http.StatusOK, Values: matches}
}

func series(all ...[]float64) model.Reading { return model.Reading{Series: all} }
