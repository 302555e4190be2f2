package scenarios

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// drainThreeGroups evicts every pod of three groups under load. The one node is not cordoned, as they must come back.
func (a releasedApp) drainThreeGroups() load.Counts {
	a.t.Helper()
	a.awaitBudget("app-v1", 6, 1)
	before := a.podIdentities(a.t)
	generator, err := load.Start(a.t.Context(), a.target(a.host), requestsPerSecond)
	require.NoError(a.t, err)
	defer generator.Stop()

	// The first group loses its leader first, and the others a worker.
	for _, name := range []string{"app-v1-0", "app-v1-0-1", "app-v1-1-1", "app-v1-1", "app-v1-2-1", "app-v1-2"} {
		a.eventually(func(t *assert.CollectT) {
			if a.podIdentities(t)[name] == before[name] {
				assert.NoError(t, a.evictPod(name))
			}
		})
	}
	a.awaitReplaced(before, slices.Collect(maps.Keys(before))...)
	a.awaitGroups("app-v1", 3)

	counts := generator.Stop()
	a.t.Logf("Of %d requests, these failed: %v", counts.Total(), counts.Failures)
	assert.Equal(a.t, 2, a.fewestWholeGroups(3, 2))
	for index := range 3 {
		status := a.groupStatus(a.t, "app-v1", index)
		require.EqualValues(a.t, 1, status.Restarts)
		assert.Equal(a.t, status.LastRestart.At, status.LastRestart.NextAttempt, "no back-off")
		assert.Contains(a.t, status.LastRestart.Cause, "was evicted")
	}
	return counts
}

func groupsAreDrainedUnderLoad(t *testing.T, s *scenario) {
	a := s.deployContainers(`steps: []`, replicas(3), s.grouped(`size: 2`), mayLose(1), func(set *zv1.StackSet) {
		linger := &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 10}}
		set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: linger}
	})
	assert.Empty(t, a.drainThreeGroups().Failures)
}

// A leader that stops at once may lose requests, which are reported.
func groupsWithoutAHookAreDrained(_ *testing.T, s *scenario) {
	s.deployContainers(`steps: []`, replicas(3), s.grouped(`size: 2`), mayLose(1)).drainThreeGroups()
}
