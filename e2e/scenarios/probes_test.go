package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

func TestFailingListsCostReadinessButNotLiveness(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	d := s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace})
	allow := d.API.Inject(apiproxy.Refuse(http.StatusInternalServerError), verbs("list", "watch"))
	a := s.create("app")
	s.start(d)

	s.eventually(func(t *assert.CollectT) { assert.Greater(t, metric(t, s, "stackset_errors_count", nil), 5.0) })
	assert.Equal(t, http.StatusOK, probe(t, s, "/healthz"))
	assert.Equal(t, http.StatusServiceUnavailable, probe(t, s, "/readyz"))
	assert.Empty(t, s.names(t, stacks))

	allow()
	s.eventually(func(t *assert.CollectT) { assert.Equal(t, http.StatusOK, probe(t, s, "/readyz")) })
	a.awaitServing()
}

func TestNothingIsPlannedFromAPartialWorld(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	d := s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace})
	d.API.Inject(apiproxy.Refuse(http.StatusInternalServerError), func(r apiproxy.Request) bool {
		return r.Resource == "ingresses" && !r.IsWrite()
	})
	s.create("app")
	s.start(d)

	s.awaitRequests(3, answered(http.StatusInternalServerError))

	assert.Equal(t, http.StatusServiceUnavailable, probe(t, s, "/readyz"))
	assert.Empty(t, d.API.Requests(func(r apiproxy.Request) bool { return r.IsWrite() && r.Namespace != "" }))
}

func probe(t require.TestingT, s *scenario, path string) int {
	status, _, err := s.daemon.Get(s.t.Context(), path)
	require.NoError(t, err)
	return status
}
