package scenarios

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// podsOfVersion returns those that are not being deleted, of which there must be some.
func (a *app) podsOfVersion(version string) []corev1.Pod {
	a.t.Helper()
	found := slices.DeleteFunc(a.listPods(a.t), func(pod corev1.Pod) bool {
		return !strings.HasPrefix(pod.Name, a.name+"-"+version+"-") || pod.DeletionTimestamp != nil
	})
	require.NotEmpty(a.t, found)
	return found
}

// faultVersion gives each running pod of a version a fault of package nodes, or heals it if that is empty.
func (a *app) faultVersion(version, fault string) {
	a.t.Helper()
	for _, pod := range a.podsOfVersion(version) {
		a.directPod(pod.Name, nodes.FaultAnnotation, fault)
	}
}

// awaitWarningOf waits until the StackSet warns for a reason, and returns the message.
func (a *app) awaitWarningOf(reason zv1.Reason) (message string) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		warning := requireCondition(t, set, set.Status.Observation, zv1.ConditionWarning)
		assert.EqualValues(t, reason, warning.Reason, warning.Message)
		message = warning.Message
	})
	return message
}

// awaitLosses waits until the attempt stands still for an unhealthy Stack, and has counted n losses.
func (a releasedApp) awaitLosses(n int32) {
	a.t.Helper()
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		require.NotNil(t, status.Health)
		assert.NotEmpty(t, status.Health.Lost)
		assert.Equal(t, n, status.Health.Losses)
		assert.Equal(t, zv1.ReasonUnhealthy, status.Reason)
	})
}

// awaitWatchOf waits until a version has all traffic, while v1 is still the stable one.
func (a releasedApp) awaitWatchOf(version string) {
	a.t.Helper()
	a.awaitPhase(zv1.PhaseWatching, "v1")
	a.awaitWeights(weights{version: 100})
}
