package scenarios

import (
	"testing"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
)

func TestAPIServerFlagNeedsNoCredentials(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, UseAPIServerFlag: true}))

	s.deploy("app").assertServed(weights{"v1": 100})
}
