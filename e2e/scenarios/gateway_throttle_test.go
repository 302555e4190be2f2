package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Only the default drain time protects these requests: the pods stop answering as soon as they are deleted, and
// each route is written when Traefik will take the longest to follow it.
func traefikLosesNothingWithAllDefaults(t *testing.T) {
	s := newScenario(t)
	s.useGateway(s.cluster.StartDefaultGateway(patiently(t), s.namespace))
	a := s.deployReleased(`steps: [{weight: 50, approve: true}]`, swapToHTTPRoute, replicas(2), scaleDownAfter(1),
		podAnnotation(nodes.StopDelayAnnotation, "0s"))
	// deployReleased has set a drain of one second, after all edits.
	a.update(func(set *zv1.StackSet) { set.Spec.StackLifecycle.DrainSeconds = nil })

	counts := a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.giveAtTheWorstMoment(release.Abort, "v2")
		a.awaitReplicas("v2", 0)
		a.assertAnswers("v1", nil)

		a.update(version("v3"))
		a.awaitApprovalOf("v3", 1)
		a.giveAtTheWorstMoment(release.Approve, "v3")
		a.awaitReplicas("v1", 0)
		a.assertAnswers("v3", nil)
	})
	assert.Positive(t, counts.Served["v2"], "the aborted version had requests to lose")
}

// giveAtTheWorstMoment holds back the route that a command changes until Traefik has just followed another change.
// It then follows nothing for its whole throttle, but acknowledges the route at once.
func (a releasedApp) giveAtTheWorstMoment(verb release.Verb, on string) {
	a.t.Helper()
	require.NoError(a.t, a.front.Sync(patiently(a.t)))
	isRouteWrite := func(r apiproxy.Request) bool { return r.IsWrite() && r.Resource == httpRoutes.Resource }
	before := len(a.daemon.API.Requests(isRouteWrite))
	followed := make(chan struct{})
	defer close(followed)
	a.t.Cleanup(a.daemon.API.Inject(apiproxy.HoldUntil(followed), isRouteWrite))

	a.give(verb, on)

	a.awaitRequests(before+1, isRouteWrite)
	require.NoError(a.t, a.front.Sync(patiently(a.t)))
}
