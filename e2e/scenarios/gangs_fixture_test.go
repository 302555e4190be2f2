package scenarios

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	coscheduling "sigs.k8s.io/scheduler-plugins/apis/scheduling/v1alpha1"
	volcano "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// gangAPI is a provider's side of the contract. Its names come from the provider's own module, and none from ours.
type gangAPI struct {
	podGroups schema.GroupVersionResource
	// joined returns the name of a pod's PodGroup.
	joined func(*corev1.Pod) string
}

var (
	nativeGangs = gangAPI{schedulingv1beta1.SchemeGroupVersion.WithResource("podgroups"), func(pod *corev1.Pod) string {
		return ptr.Deref(ptr.Deref(pod.Spec.SchedulingGroup, corev1.PodSchedulingGroup{}).PodGroupName, "")
	}}
	volcanoGangs = gangAPI{volcano.SchemeGroupVersion.WithResource("podgroups"), func(pod *corev1.Pod) string {
		return pod.Annotations[volcano.KubeGroupNameAnnotationKey]
	}}
	coschedulingGangs = gangAPI{coscheduling.SchemeGroupVersion.WithResource("podgroups"), func(pod *corev1.Pod) string {
		return pod.Labels[coscheduling.PodGroupLabel]
	}}
)

func newGangScenarioOn(t *testing.T, cluster *sandbox.Cluster) *scenario {
	t.Helper()
	return newGroupScenarioOn(t, cluster, gangsFlag)
}

func priorityClass(name string) edit {
	return func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.PriorityClassName = name }
}

// awaitGangs waits until the namespace has n PodGroups, of which none is dying and each has a whole group for its
// members, and no other pod. It returns them.
func (s *scenario) awaitGangs(api gangAPI, n, size int) (podGroups []unstructured.Unstructured) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		list, err := s.cluster.Dynamic.Resource(api.podGroups).Namespace(s.namespace).
			List(s.t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		podGroups = list.Items
		require.Len(t, podGroups, n)
		members := map[string]map[string]*corev1.Pod{}
		for _, podGroup := range podGroups {
			assert.Nil(t, podGroup.GetDeletionTimestamp(), podGroup.GetName())
			members[podGroup.GetName()] = map[string]*corev1.Pod{}
		}
		for _, pod := range s.listPods(t) {
			require.Contains(t, members, api.joined(&pod), pod.Name)
			members[api.joined(&pod)][pod.Name] = &pod
		}
		for name, gang := range members {
			assert.Len(t, slices.Collect(maps.Keys(gang)), size, "the members of %s", name)
			assert.Len(t, byGroup(gang), 1, "the groups in %s", name)
		}
	})
	return podGroups
}

// assertPodGroupsCameFirst checks that each pod so far was made while its PodGroup was there, and not dying.
func (s *scenario) assertPodGroupsCameFirst(api gangAPI) {
	s.t.Helper()
	changes, err := s.history.Changes(patiently(s.t))
	require.NoError(s.t, err)
	live, made := map[string]bool{}, 0
	for _, change := range changes {
		if change.Resource == api.podGroups.Resource {
			podGroup, exists := change.New.(metav1.Object)
			live[change.Name] = exists && podGroup.GetDeletionTimestamp() == nil
		} else if pod, isPod := change.New.(*corev1.Pod); isPod && isCreation(change) {
			assert.True(s.t, live[api.joined(pod)], "%s without the PodGroup %q", change, api.joined(pod))
			made++
		}
	}
	assert.NotZero(s.t, made, "pods in the history")
}

// awaitQueued waits until a Stack says that a group waits for the scheduler.
func (s *scenario) awaitQueued(name string) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		stack := s.stack(t, name)
		trouble := requireCondition(t, stack, stack.Status.Observation, zv1.ConditionPodTrouble)
		assert.EqualValues(t, zv1.ReasonPodQueued, trouble.Reason, trouble.Message)
	})
}
