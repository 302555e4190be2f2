package scenarios

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/history"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var revisions = appsv1.SchemeGroupVersion.WithResource("controllerrevisions")

// awaitImages waits until app-v1 has just these groups, by index.
func (s *scenario) awaitImages(images ...string) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		var seen []string
		for _, pod := range s.listPods(t) {
			if pod.Labels[zv1.LabelMemberIndex] == "0" {
				seen = append(seen, pod.Spec.Containers[0].Image)
			}
		}
		assert.Equal(t, images, seen)
	})
}

func TestGroupsRollInPlaceUnderLoad(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deploy("app", inPlace, replicas(3), containerImage("old"),
		s.grouped(`size: 2, rollingUpdate: {maxUnavailable: 0, maxSurge: 1, partition: 2}`))
	s.awaitGroups("app-v1", 3)
	s.awaitEvent("app-v1", "CreateGroup", "group 2 starts")
	before := s.podIdentities(t)

	a.underLoad(func() {
		// A surge group that is not ready holds the update.
		a.update(containerImage("new"), podFault(nodes.Unready))
		s.awaitImages("old", "old", "old", "new")
		assert.EqualValues(t, zv1.ReasonGroupsUpdating, a.awaitStack("v1", zv1.ConditionUpdateInProgress).Reason)
		s.awaitLastWrite()
		conditions := trueConditions(s.stack(t, "app-v1").Status.Observation)
		assert.Contains(t, conditions, zv1.ConditionProgressing)
		assert.NotContains(t, conditions, zv1.ConditionAvailable)
		assert.Empty(t, s.replaced(t, before))

		a.update(podFault(""))
		s.awaitImages("old", "old", "new")
		s.awaitGroups("app-v1", 3)
		s.awaitEvent("app-v1", "UpdateGroup", "group 2 goes from revision")
		assert.Equal(t, []string{"app-v1-2", "app-v1-2-1"}, s.replaced(t, before))
		assert.EqualValues(t, 1, s.stack(t, "app-v1").Status.UpdatedReplicas)
		assert.Equal(t, 4, s.mostGroups())

		a.update(s.grouped(`rollingUpdate: {partition: 0}`))
		s.awaitEvent("app-v1", "UpdateGroup", "group 1 goes from revision")
		a.update(replicas(4))
		s.awaitImages("new", "new", "new", "new")
		s.awaitGroups("app-v1", 4)
	})

	assert.ElementsMatch(t, []string{zv1.ConditionReady, zv1.ConditionAvailable},
		trueConditions(s.stack(t, "app-v1").Status.Observation))
	assert.LessOrEqual(t, s.mostGroups(), 5)
	fewest, started := 3, false
	s.eachPodState("", func(pods map[string]*corev1.Pod) {
		var serving int
		for leader, members := range byGroup(pods) {
			require.False(t, slices.ContainsFunc(members, func(pod *corev1.Pod) bool {
				return pod.Labels[zv1.LabelRevision] != members[0].Labels[zv1.LabelRevision]
			}), "%s mixes revisions", leader)
			if pods[leader] != nil && pods[leader].Labels[zv1.LabelServing] == "true" {
				serving++
			}
		}
		if started = started || serving == 3; started {
			fewest = min(fewest, serving)
		}
	})
	assert.Equal(t, 3, fewest, "serving groups")
	s.eventually(func(t *assert.CollectT) {
		assert.Len(t, s.names(t, revisions), 1)
		assert.Len(t, s.names(t, pods), 8, "the surge group is gone")
	})
	s.assertRests()
}

func TestGroupKeepsItsWorkersUntilItsLeaderHasExited(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deploy("app", inPlace, replicas(2), s.grouped(`size: 2`), leaderAnnotation(nodes.StopDelayAnnotation, "3s"))
	s.awaitGroups("app-v1", 2)

	a.underLoad(func() {
		a.update(replicas(1))
		s.awaitNames(pods, "app-v1-0", "app-v1-0-1")
	})

	becomes := func(is func(*corev1.Pod) bool) func(history.Change) bool {
		return func(c history.Change) bool {
			return c.Old != nil && c.New != nil && !is(c.Old.(*corev1.Pod)) && is(c.New.(*corev1.Pod))
		}
	}
	told := becomes(func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	unlabelled := s.lastChange(pods, "app-v1-1", becomes(func(pod *corev1.Pod) bool {
		return pod.Labels[zv1.LabelServing] == ""
	}))
	leaderTold, leaderGone := s.lastChange(pods, "app-v1-1", told), s.lastChange(pods, "app-v1-1", isDeletion)
	assert.GreaterOrEqual(t, leaderTold.At.Sub(unlabelled.At), drainSeconds*time.Second-s.checker.DrainSlack)
	assert.Less(t, leaderGone.Revision, s.lastChange(pods, "app-v1-1-1", told).Revision)
}
