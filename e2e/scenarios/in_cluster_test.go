package scenarios

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
)

func TestPodConnectsWithItsTokenAndKeepsTheLeaseInItsNamespace(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	d, err := shared.NewDaemon(patiently(t), sandbox.DaemonOptions{
		Namespace: s.namespace, Identity: shippedAccount(s), PodNamespace: metav1.NamespaceSystem,
		Args: []string{"--leader-elect"},
	})
	if errors.Is(err, daemon.ErrNoMountNamespace) {
		t.Skipf("The token's path is fixed, and the machine's own /var/run is not to be written: %v", err)
	}
	require.NoError(t, err)
	s.daemon, s.daemons = d, []*daemon.Daemon{d}
	s.start(d)

	s.deploy("app").assertServed(weights{"v1": 100})

	assert.Equal(t, metav1.NamespaceSystem, d.API.Requests(concerning("leases"))[0].Namespace)
}
