package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
)

func TestAPIServerRestartCostsReadinessButNoRequest(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, newCluster(t, sandbox.Options{}))
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace}))
	a := s.deploy("app")
	a.ship("v2")

	a.underLoad(func() {
		a.switchTo(weights{"v1": 80, "v2": 20})

		s.cluster.KillAPIServer()
		s.awaitProbe("/readyz", http.StatusServiceUnavailable)

		restarted := make(chan struct{})
		ctx := patiently(t)
		go func() {
			defer close(restarted)
			assert.NoError(t, s.cluster.RestartAPIServer(ctx))
		}()
		defer func() { <-restarted }()
		s.eventually(func(c *assert.CollectT) {
			// Unlike readiness, liveness gets no second try.
			assert.Equal(t, http.StatusOK, probe(c, s, "/healthz"))
			assert.Equal(c, http.StatusOK, probe(c, s, "/readyz"))
		})
		<-restarted

		a.switchTo(weights{"v1": 30, "v2": 70})
		a.assertServed(weights{"v1": 30, "v2": 70})
	})
	s.awaitProbe("/readyz", http.StatusOK)
}
