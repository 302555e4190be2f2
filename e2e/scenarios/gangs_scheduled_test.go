package scenarios

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
)

var withGangScheduler = flag.Bool("gangs", false, "run the scenarios that need Kubernetes built from source")

const gangOfFour = `size: 4, gang: {provider: Kubernetes}`

func TestGangsWithTheRealScheduler(t *testing.T) {
	if !*withGangScheduler {
		t.Skip("It builds Kubernetes from source: run make gangs.")
	}
	// The build takes longer than a cluster may take to start.
	_, err := binaries.FromSource(t.Context(), os.Stderr)
	require.NoError(t, err)
	cluster := newCluster(t, sandbox.Options{Gangs: true})
	for name, run := range map[string]func(*testing.T, *scenario){
		"room for one and a half": gangsTakeRoomWholeOrNotAtAll,
		"the same without gangs":  plainGroupsShareTheRoom,
		"lifecycle":               podGroupsFollowTheirGroups,
		"preemption":              gangOfHigherPriorityTakesTheRoom,
	} {
		t.Run(name, func(t *testing.T) { run(t, newGangScenarioOn(t, cluster)) })
	}
}

// bindings returns the Stack of each pod that was ever given a node, in etcd's order.
func (s *scenario) bindings(t require.TestingT) (owners []string) {
	changes, err := s.history.Changes(patiently(s.t))
	require.NoError(t, err)
	for _, change := range changes {
		before, existed := change.Old.(*corev1.Pod)
		after, exists := change.New.(*corev1.Pod)
		if exists && after.Spec.NodeName != "" && (!existed || before.Spec.NodeName == "") {
			owners = append(owners, after.OwnerReferences[0].Name)
		}
	}
	return owners
}

// fourOfEach returns the bindings of groups of four that are placed whole, one after the other.
func fourOfEach(owners ...string) (bindings []string) {
	for _, owner := range owners {
		bindings = append(bindings, owner, owner, owner, owner)
	}
	return bindings
}

// compete lets two groups of four wait for eight hosts that take a pod each, and then opens six, one at a time.
// It returns the Stack that gets the first host, and the other.
func (s *scenario) compete(group string) (first, second string) {
	s.t.Helper()
	hosts := s.onRacks(1, 8, 8)
	s.setSchedulable(false, 0, 1, 2, 3, 4, 5, 6, 7)
	s.create("red", hosts, s.grouped(group))
	s.create("blue", hosts, s.grouped(group))
	s.eventually(func(t *assert.CollectT) {
		waiting := s.listPods(t)
		require.Len(t, waiting, 8)
		for _, pod := range waiting {
			require.NotEmpty(t, pod.Status.Conditions, "the scheduler's word on %s", pod.Name)
		}
	})

	s.setSchedulable(true, 0, 1, 2, 3, 4, 5)

	s.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, s.bindings(t)) })
	if s.bindings(s.t)[0] == "red-v1" {
		return "red-v1", "blue-v1"
	}
	return "blue-v1", "red-v1"
}

// The scheduler binds a gang's pods one by one, so the proof is that no other binding comes between them.
func gangsTakeRoomWholeOrNotAtAll(t *testing.T, s *scenario) {
	first, second := s.compete(gangOfFour)

	s.awaitGroups(first, 1)
	s.awaitQueued(second)
	s.assertRests()
	require.Equal(t, fourOfEach(first), s.bindings(t), "two hosts must stay empty")

	// A crash gives the room up, and the gang that has waited takes it during the back-off.
	s.directPod(first+"-0-2", nodes.RestartsAnnotation, "1")
	s.awaitGroups(second, 1)
	s.awaitQueued(first)
	s.assertRests()
	require.Equal(t, fourOfEach(first, second), s.bindings(t))

	s.setSchedulable(true, 6, 7)
	s.awaitGroups(first, 1)
	s.awaitGangs(nativeGangs, 2, 4)
	s.assertRests()
	assert.Equal(t, fourOfEach(first, second, first), s.bindings(t))
	assert.Zero(t, s.groupStatus(t, second, 0).Restarts, "waiting is no failure")
	s.assertPodGroupsCameFirst(nativeGangs)
}

// This is the control: it shows that the room tempts the scheduler, and that the history would tell.
func plainGroupsShareTheRoom(t *testing.T, s *scenario) {
	first, second := s.compete(`size: 4`)

	s.eventually(func(t *assert.CollectT) { assert.Len(t, s.bindings(t), 6) })

	assert.Subset(t, s.bindings(t), []string{first, second})
	t.Log("Without gangs, the six hosts went to", s.bindings(t))
}

// A finalizer keeps a deleted PodGroup for as long as a pod names it, so one that is deleted too early would stay.
func podGroupsFollowTheirGroups(t *testing.T, s *scenario) {
	a := s.deploy("app", inPlace, replicas(3), containerImage("old"), s.onRacks(1, 6, 8),
		s.grouped(`size: 2, gang: {provider: Kubernetes}`))
	s.awaitGroups("app-v1", 3)
	for _, podGroup := range s.awaitGangs(nativeGangs, 3, 2) {
		require.Equal(t, []string{"scheduling.k8s.io/podgroup-protection"}, podGroup.GetFinalizers())
	}

	before := s.podIdentities(t)
	s.deletePod("app-v1-1-1")
	s.awaitReplaced(before, "app-v1-1", "app-v1-1-1")
	s.awaitGroups("app-v1", 3)
	s.awaitGangs(nativeGangs, 3, 2)

	a.update(replicas(2))
	s.awaitGroups("app-v1", 2)
	s.awaitGangs(nativeGangs, 2, 2)

	// The size is in the PodGroup, so the old one would not do.
	a.update(containerImage("new"), s.grouped(`size: 3`))
	s.awaitImages("new", "new")
	s.awaitGroups("app-v1", 2)
	for _, podGroup := range s.awaitGangs(nativeGangs, 2, 3) {
		stored := get(t.Context(), t, s.cluster.Kube.SchedulingV1beta1().PodGroups(s.namespace), podGroup.GetName())
		assert.EqualValues(t, 3, stored.Spec.SchedulingPolicy.Gang.MinCount)
	}
	s.assertRests()
	s.assertPodGroupsCameFirst(nativeGangs)

	a.remove()
	s.awaitGangs(nativeGangs, 0, 0)
}

// The scheduler places no pod whose priority is not that of its PodGroup.
func gangOfHigherPriorityTakesTheRoom(t *testing.T, s *scenario) {
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Value: 1000}
	_, err := s.cluster.Kube.SchedulingV1().PriorityClasses().Create(t.Context(), class, metav1.CreateOptions{})
	require.NoError(t, err)
	hosts := s.onRacks(1, 6, 8)
	s.create("low", hosts, s.grouped(gangOfFour))
	s.awaitGroups("low-v1", 1)

	high := s.create("high", hosts, s.grouped(gangOfFour), priorityClass(class.Name))

	s.awaitGroups("high-v1", 1)
	s.awaitQueued("low-v1")
	s.awaitGangs(nativeGangs, 2, 4)
	s.assertRests()
	assert.Equal(t, fourOfEach("low-v1", "high-v1"), s.bindings(t))
	holdsAHost := func(pod corev1.Pod) bool { return pod.OwnerReferences[0].Name == "low-v1" && pod.Spec.NodeName != "" }
	assert.False(t, slices.ContainsFunc(s.listPods(t), holdsAHost), "a part of the preempted gang is left")

	high.remove()
	s.awaitGroups("low-v1", 1)
	s.awaitGangs(nativeGangs, 1, 4)
	s.assertPodGroupsCameFirst(nativeGangs)
}
