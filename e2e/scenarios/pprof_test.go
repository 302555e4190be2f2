package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProfilesAreServedWithTheFlag(t *testing.T) {
	s := newScenario(t, "--pprof")

	status, body, err := s.daemon.Get(t.Context(), "/debug/pprof/goroutine?debug=1")

	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, string(body), "main.serve")
	assert.Equal(t, http.StatusOK, probe(t, s, "/debug/pprof/heap"))
	assert.Equal(t, http.StatusOK, probe(t, s, "/debug/pprof/profile?seconds=1"))
}

func TestProfilesAreOffByDefault(t *testing.T) {
	s := newScenario(t)

	for _, name := range []string{"", "heap", "goroutine", "profile", "trace", "cmdline"} {
		assert.Equal(t, http.StatusNotFound, probe(t, s, "/debug/pprof/"+name), name)
	}
}
