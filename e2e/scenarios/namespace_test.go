package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

func TestNamespaceFlagLimitsEveryRequest(t *testing.T) {
	t.Parallel()
	inside, outside := newNamespace(t, shared), newNamespace(t, shared)
	// The role is granted everywhere, so that only the flag holds the daemon back.
	inside.start(inside.newDaemon(sandbox.DaemonOptions{Args: []string{"--namespace=" + inside.namespace}}))

	outside.create("app")
	inside.deploy("app")

	assert.Empty(t, outside.names(t, stacks))
	assert.Empty(t, inside.daemon.API.Requests(func(r apiproxy.Request) bool {
		// Cluster templates are in no namespace, and are only read.
		if r.Resource == "clusterstackanalysistemplates" && verbs("list", "watch")(r) {
			return false
		}
		// Asking what one may do, or which kinds exist, concerns no namespace.
		return r.Namespace != inside.namespace && r.Resource != "" && !strings.HasPrefix(r.Resource, "selfsubject")
	}))
}

func TestAllNamespacesAreTheDefault(t *testing.T) {
	t.Parallel()
	first, second := newNamespace(t, shared), newNamespace(t, shared)
	// The id keeps this daemon away from the other scenarios.
	first.start(first.newDaemon(sandbox.DaemonOptions{Args: []string{"--controller-id=" + first.namespace}}))
	second.daemons = first.daemons

	for _, s := range []*scenario{first, second} {
		s.deploy("app", controlledBy(first.namespace)).assertServed(weights{"v1": 100})
	}
}
