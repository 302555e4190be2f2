package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/release"
)

func releaseOutlivesAChartUpgrade(t *testing.T, in installation) {
	controllers := in.controllers(t)
	a := in.newScenario(t).deployContainers(`steps: [{weight: 50, approve: true}]`, replicas(2))

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		oldControllers, running := controllers.names(t, pods), a.podIdentities(t)

		// The upgrade changes the role as well as the pods.
		in.applyChart(t, `features: {routeGroups: true}`)

		controllers.awaitPodsGone(oldControllers...)
		controllers.awaitLeader()
		a.awaitApprovalOf("v2", 1)
		a.assertServed(weights{"v1": 50, "v2": 50})
		a.give(release.Approve, "v2")
		a.awaitStable("v2")
		a.assertAnswers("v2", nil)
		assert.Empty(t, a.replaced(t, running))
	})
}

// An evicted leader gives up its Lease. That of a killed one has to run out.
func releaseOutlivesItsLeaders(t *testing.T, in installation) {
	controllers := in.controllers(t)
	a := in.newScenario(t).deployContainers(
		`steps: [{weight: 25, approve: true}, {weight: 50, wait: 2s}, {weight: 75, approve: true}]`, replicas(2))

	a.underLoad(func() {
		evicted := controllers.awaitLeader()
		a.update(version("v2"))
		controllers.evict(evicted.Name)
		a.awaitApprovalOf("v2", 1)
		controllers.awaitPodsGone(evicted.Name)
		in.awaitControllers(t)

		killed, holder := controllers.awaitLeader(), controllers.leaseHolder(t)
		running := a.podIdentities(t)
		a.give(release.Approve, "v2")
		require.NoError(t, in.cluster.Node.Crash(patiently(t), killed.Status.ContainerStatuses[0].ContainerID))
		controllers.deletePod(killed.Name)

		a.awaitApprovalOf("v2", 3)
		a.assertServed(weights{"v1": 25, "v2": 75})
		a.give(release.Approve, "v2")
		a.awaitStable("v2")
		a.assertAnswers("v2", nil)
		assert.NotEqual(t, holder, controllers.leaseHolder(t), "another process must have finished the release")
		assert.Empty(t, a.replaced(t, running))
	})
	in.awaitControllers(t)
}

// leaseHolder returns the identity in the namespace's only Lease: a pod's name, "_" and a random text.
func (s *scenario) leaseHolder(t require.TestingT) string {
	leases, err := s.cluster.Kube.CoordinationV1().Leases(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, leases.Items, 1)
	require.NotNil(t, leases.Items[0].Spec.HolderIdentity)
	return *leases.Items[0].Spec.HolderIdentity
}

// awaitLeader waits until a pod that exists holds the Lease.
func (s *scenario) awaitLeader() (leader *corev1.Pod) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		name, _, _ := strings.Cut(s.leaseHolder(t), "_")
		leader = s.pod(t, name)
	})
	return leader
}

func (s *scenario) awaitPodsGone(names ...string) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		for _, name := range s.names(t, pods) {
			assert.NotContains(t, names, name)
		}
	})
}

// evict removes a pod as kubectl drain does, once its disruption budget allows it.
func (s *scenario) evict(name string) {
	s.t.Helper()
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: s.namespace}}
	s.eventually(func(t *assert.CollectT) {
		assert.NoError(t, s.cluster.Kube.CoreV1().Pods(s.namespace).EvictV1(s.t.Context(), eviction))
	})
}
