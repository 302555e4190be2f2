package scenarios

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestGroupOfALostWorkerRestartsAlone(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deploy("app", replicas(3), s.grouped(`size: 3`), outliveEndpoints)
	s.awaitPublished("app-v1-serve", "app-v1-0", "app-v1-1", "app-v1-2")
	before := s.podIdentities(t)

	a.underLoad(func() {
		s.directPod("app-v1-1-2", nodes.RestartsAnnotation, "1")
		s.awaitPublished("app-v1-serve", "app-v1-0", "app-v1-2")
		s.awaitEvent("app-v1", "RecreateGroup", "group 1 is made again in 10s, as container app of pod app-v1-1-2")

		// The first failure's back-off must outlive the daemon, and the second leaves no event for it to see.
		s.daemon.Kill()
		s.deletePod("app-v1-2-1")
		s.eventually(func(t *assert.CollectT) { assert.NotContains(t, s.names(t, pods), "app-v1-2-1") })
		s.start(s.daemon)

		// Group 1 may be back at any moment, as the restart can take all of its back-off.
		s.eventually(func(t *assert.CollectT) {
			names := s.publishedPods(t, "app-v1-serve")
			assert.Contains(t, names, "app-v1-0")
			assert.NotContains(t, names, "app-v1-2")
		})
		s.awaitReplaced(before, "app-v1-1", "app-v1-1-1", "app-v1-1-2", "app-v1-2", "app-v1-2-1", "app-v1-2-2")
		s.awaitGroups("app-v1", 3)
		s.awaitPublished("app-v1-serve", "app-v1-0", "app-v1-1", "app-v1-2")
	})

	assert.Zero(t, s.groupStatus(t, "app-v1", 0).Restarts)
	// A crash backs off. A pod that is taken from a ready group counts as evicted, which does not.
	for index, backOff := range map[int]time.Duration{1: 10 * time.Second, 2: 0} {
		leader := fmt.Sprintf("app-v1-%d", index)
		status := s.groupStatus(t, "app-v1", index)
		require.EqualValues(t, 1, status.Restarts, leader)
		assert.Equal(t, backOff, status.LastRestart.NextAttempt.Sub(status.LastRestart.At.Time), leader)
		assert.False(t, s.lastChange(pods, leader, isCreation).At.Before(status.LastRestart.NextAttempt.Time),
			"%s came early", leader)
	}
	s.assertRests()
}

func TestGroupRestartPolicies(t *testing.T) {
	s := newGroupScenario(t)
	s.create("default", s.grouped(`size: 2`))
	s.create("none", replicas(2), s.grouped(`size: 3, restartPolicy: None`))
	s.create("after", s.grouped(`size: 2, restartPolicy: RecreateGroupAfterStart`))
	s.create("early", s.grouped(`size: 2, restartPolicy: RecreateGroupAfterStart`), podFault(nodes.NeverStart),
		leaderAnnotation(nodes.RestartsAnnotation, "2"))
	s.create("probed", s.grouped(`size: 2`))
	for stack, n := range map[string]int32{"default-v1": 1, "none-v1": 2, "after-v1": 1, "probed-v1": 1} {
		s.awaitGroups(stack, n)
	}
	s.eventually(func(t *assert.CollectT) {
		assert.NotEmpty(t, s.pod(t, "early-v1-0").Status.ContainerStatuses)
		assert.Equal(t, corev1.PodPending, s.pod(t, "early-v1-0-1").Status.Phase)
	})
	before := s.podIdentities(t)

	for _, pod := range []string{"default-v1-0-1", "none-v1-0-1", "after-v1-0"} {
		s.directPod(pod, nodes.RestartsAnnotation, "1")
	}
	s.deletePod("none-v1-0-2")
	s.deletePod("none-v1-1")
	s.directPod("early-v1-0-1", nodes.FaultAnnotation, "")
	s.directPod("probed-v1-0-1", nodes.FaultAnnotation, nodes.Unready)

	s.awaitPublished("probed-v1-serve")
	s.awaitEvent("default-v1", "RecreateGroup", "container app of pod default-v1-0-1 restarted")
	s.awaitReplaced(before, "default-v1-0", "default-v1-0-1", "after-v1-0", "after-v1-0-1", "none-v1-0-2", "none-v1-1",
		"none-v1-1-1", "none-v1-1-2")
	s.directPod("probed-v1-0-1", nodes.FaultAnnotation, "")
	for stack, n := range map[string]int32{"default-v1": 1, "none-v1": 2, "after-v1": 1, "early-v1": 1, "probed-v1": 1} {
		s.awaitGroups(stack, n)
	}
	for _, stack := range []string{"none-v1", "early-v1", "probed-v1"} {
		assert.Zero(t, s.groupStatus(t, stack, 0).Restarts, stack)
	}
	s.assertRests()
}

func TestGroupWaitsForAPodThatDoesNotEnd(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deploy("app", replicas(2), s.grouped(`size: 2`), func(set *zv1.StackSet) {
		set.Spec.StackTemplate.Spec.PodTemplate.Spec.TerminationGracePeriodSeconds = new(int64(1))
	})
	before := s.podIdentities(t)
	s.directPod("app-v1-1-1", nodes.FaultAnnotation, nodes.NeverStop)

	s.deletePod("app-v1-1-1")

	stalled := a.awaitStack("v1", zv1.ConditionStalled)
	assert.EqualValues(t, zv1.ReasonPodStuck, stalled.Reason)
	assert.Contains(t, s.groupStatus(t, "app-v1", 1).Message, "app-v1-1-1")
	assert.Equal(t, []string{"app-v1-0", "app-v1-0-1", "app-v1-1-1"}, s.names(t, pods), "the back-off is long over")

	s.directPod("app-v1-1-1", nodes.FaultAnnotation, "")
	s.awaitReplaced(before, "app-v1-1", "app-v1-1-1")
	a.awaitStack("v1", zv1.ConditionReady)
}

func TestGroupClaimsOutliveTheirPodsAsTheirPolicySays(t *testing.T) {
	const claim = `size: 2, volumeClaimTemplates: [{metadata: {name: data, annotations: {by: template}}, ` +
		`spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`
	s := newGroupScenario(t)
	kept := s.create("kept", inPlace, replicas(2), s.grouped(claim))
	freed := s.create("freed", inPlace, replicas(2),
		s.grouped(claim+`, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}`))
	s.awaitGroups("kept-v1", 2)
	s.awaitGroups("freed-v1", 2)
	all := s.names(t, volumeClaims)
	require.Len(t, all, 8)
	before := s.podIdentities(t)

	s.deletePod("freed-v1-0-1")
	s.awaitReplaced(before, "freed-v1-0", "freed-v1-0-1")
	s.awaitGroups("freed-v1", 2)
	before = s.podIdentities(t)
	freed.update(containerImage("new"), s.grouped(`rollingUpdate: {maxUnavailable: 2}`))
	s.awaitReplaced(before, "freed-v1-0", "freed-v1-0-1", "freed-v1-1", "freed-v1-1-1")

	assert.Equal(t, all, s.names(t, volumeClaims))
	require.Len(t, created[*corev1.PersistentVolumeClaim](s), 8, "none was made twice")
	for _, claim := range created[*corev1.PersistentVolumeClaim](s) {
		assert.Equal(t, "template", claim.Annotations["by"])
		assert.Nil(t,
			get(t.Context(), t, s.cluster.Kube.CoreV1().PersistentVolumeClaims(s.namespace), claim.Name).DeletionTimestamp)
	}
	assert.Equal(t, "data-freed-v1-0-1", s.pod(t, "freed-v1-0-1").Spec.Volumes[0].PersistentVolumeClaim.ClaimName)

	retained := []string{"data-kept-v1-0", "data-kept-v1-0-1", "data-kept-v1-1", "data-kept-v1-1-1"}
	kept.update(replicas(1))
	freed.update(replicas(1))
	s.awaitNames(pods, "kept-v1-0", "kept-v1-0-1", "freed-v1-0", "freed-v1-0-1")
	s.awaitNames(volumeClaims, append(retained, "data-freed-v1-0", "data-freed-v1-0-1")...)

	kept.remove()
	freed.remove()
	s.awaitNames(pods)
	s.awaitNames(volumeClaims, retained...)

	s.create("kept", replicas(2), s.grouped(claim))
	s.awaitGroups("kept-v1", 2)
	assert.Len(t, created[*corev1.PersistentVolumeClaim](s), 8, "a new Stack of the name takes the retained claims")
}
