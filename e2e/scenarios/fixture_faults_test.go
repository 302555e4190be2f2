package scenarios

import (
	"net/http"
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

// isForbiddenWrite leaves out reads. A daemon whose role holds in one namespace is forbidden to list the
// cluster's analysis templates, at its start and every ten seconds from then on.
func isForbiddenWrite(r apiproxy.Request) bool {
	return r.IsWrite() && r.Status == http.StatusForbidden
}

// awaitRequests waits until the daemon has made n matching requests in all.
func (s *scenario) awaitRequests(n int, match apiproxy.Match) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, len(s.daemon.API.Requests(match)), n) })
}
