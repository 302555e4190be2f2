package scenarios

import (
	"slices"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

func verbs(names ...string) apiproxy.Match {
	return func(r apiproxy.Request) bool { return slices.Contains(names, r.Verb) }
}

func writesTo(resource, name string) apiproxy.Match {
	return func(r apiproxy.Request) bool { return r.IsWrite() && r.Resource == resource && r.Name == name }
}

func answered(status int) apiproxy.Match {
	return func(r apiproxy.Request) bool { return r.Status == status }
}

// awaitRequests waits until the daemon has made n matching requests in all.
func (s *scenario) awaitRequests(n int, match apiproxy.Match) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, len(s.daemon.API.Requests(match)), n) })
}
