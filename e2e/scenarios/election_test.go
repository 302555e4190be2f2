package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

// shippedAccount installs the roles of docs/install with its leader-election component, and returns their holder.
func shippedAccount(s *scenario) *rest.Config {
	s.t.Helper()
	objects, err := manifest.Read(s.cluster.Path("docs/install/rbac.yaml"),
		s.cluster.Path("docs/install/components/leader-election/rbac.yaml"))
	require.NoError(s.t, err)
	s.eventually(func(t *assert.CollectT) { assert.NoError(t, s.cluster.Apply(s.t.Context(), "", objects...)) })
	account, err := s.cluster.ConfigFor(s.t.Context(), metav1.NamespaceSystem, "stackset-controller")
	require.NoError(s.t, err)
	return account
}

// newReplica prepares one of the replicas that share the scenario's Lease.
func (s *scenario) newReplica() *daemon.Daemon {
	s.t.Helper()
	return s.newDaemon(sandbox.DaemonOptions{
		Namespace: s.namespace, Identity: shippedAccount(s),
		Args: []string{"--leader-elect", "--leader-elect-namespace=" + metav1.NamespaceSystem},
	})
}

func TestStandbyReadsOnlyTheLeaseUntilItTakesOver(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	leader, standby := s.newReplica(), s.newReplica()
	s.start(leader)
	a := s.deploy("app")
	s.start(standby)
	a.ship("v2")

	a.underLoad(func() {
		a.switchTo(weights{"v1": 80, "v2": 20})
		s.eventually(func(t *assert.CollectT) {
			assert.GreaterOrEqual(t, len(standby.API.Requests(concerning("leases"))), 2)
		})
		assert.Empty(t, standby.API.Requests(func(r apiproxy.Request) bool {
			return r.IsWrite() || r.Resource != "" && r.Resource != "leases"
		}))
		assert.Len(t, standby.API.Requests(concerning("")), 1, "the look at the CRDs' published schema")
		status, _, err := standby.Get(t.Context(), "/readyz")
		require.NoError(t, err)
		assert.Equal(t, http.StatusOK, status)

		// Held back, the standby cannot hide that the Lease was given up and not left to expire.
		allow := standby.API.Inject(apiproxy.Refuse(http.StatusConflict), verbs("update"))
		require.NoError(t, leader.Stop(patiently(t)))
		lease := get(t.Context(), t, s.cluster.Kube.CoordinationV1().Leases(metav1.NamespaceSystem), leaseOf(leader))
		assert.Equal(t, new(""), lease.Spec.HolderIdentity)
		allow()

		a.switchTo(weights{"v1": 30, "v2": 70})
		a.assertServed(weights{"v1": 30, "v2": 70})
	})
}

func leaseOf(d *daemon.Daemon) string { return d.API.Requests(concerning("leases"))[0].Name }

func TestLeaderEndsAsSoonAsItSeesAnotherHolder(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	leader := s.newReplica()
	s.start(leader)
	s.deploy("app")
	looks := s.requestsFromNow(func(r apiproxy.Request) bool { return r.Resource == "leases" && r.Verb == "get" })

	_, err := s.cluster.Kube.CoordinationV1().Leases(metav1.NamespaceSystem).Patch(t.Context(), leaseOf(leader),
		types.MergePatchType, []byte(`{"spec":{"holderIdentity":"another-replica"}}`), metav1.PatchOptions{})
	require.NoError(t, err)

	requireFailure(t, leader)
	assert.Contains(t, leader.Log(), "lost the Lease")
	assert.Len(t, looks(), 1)
}

func TestLeaderEndsWhenItCannotRenew(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	leader := s.newReplica()
	s.start(leader)
	s.deploy("app")

	leader.API.Inject(apiproxy.Refuse(http.StatusInternalServerError), concerning("leases"))

	requireFailure(t, leader)
	assert.Contains(t, leader.Log(), "lost the Lease")
}

func TestReplicaWithNoRightToTheLeaseIsNotReady(t *testing.T) {
	s := newScenario(t, "--leader-elect")
	s.awaitRequests(1, answered(http.StatusForbidden))

	s.eventually(func(t *assert.CollectT) {
		status, body, err := s.daemon.Get(s.t.Context(), "/readyz?full=1")
		require.NoError(t, err)
		assert.Equal(t, http.StatusServiceUnavailable, status)
		assert.Regexp(t, "using the Lease.*forbidden", string(body))
	})
	assert.Equal(t, http.StatusOK, probe(t, s, "/healthz"))
}
