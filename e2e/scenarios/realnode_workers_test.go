package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// queueAutoscaler asks for a pod for every ten jobs, and follows the queue down at once.
const queueAutoscaler = `
metadata: {name: app}
spec:
  scaleTargetRef: {apiVersion: zalando.org/v1, kind: StackSet, name: app}
  maxReplicas: 4
  behavior: {scaleDown: {stabilizationWindowSeconds: 0}}
  metrics:
    - type: External
      external: {metric: {name: ` + sandbox.QueueMetric + `}, target: {type: AverageValue, averageValue: 10}}
`

// startExternalMetrics returns once the API server serves them, as until then every client's discovery fails in part.
func (in installation) startExternalMetrics(t *testing.T) *sandbox.ExternalMetrics {
	t.Helper()
	metrics, err := in.cluster.StartExternalMetrics(patiently(t))
	require.NoError(t, err)
	t.Cleanup(metrics.Close)
	in.controllers(t).eventually(func(t *assert.CollectT) {
		_, resources, err := in.cluster.Kube.Discovery().ServerGroupsAndResources()
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(resources, func(list *metav1.APIResourceList) bool {
			return strings.HasPrefix(list.GroupVersion, "external.metrics")
		}))
	})
	return metrics
}

// Only the HPA controller writes spec.replicas after the start. The queue's length comes from a stand-in.
func workersAreReleasedUnderAnAutoscaler(t *testing.T, s *scenario, metrics *sandbox.ExternalMetrics) {
	a := s.createReleased("app", `{split: Replicas, steps: [{weight: 25, approve: true}]}`, func(set *zv1.StackSet) {
		inContainers(set)
		set.Spec.Routing, set.Spec.Replicas = zv1.Routing{}, new(int32(1))
	})
	awaitPods := func(v1, v2 int32) {
		t.Helper()
		a.awaitReplicas("v1", v1)
		a.awaitReplicas("v2", v2)
	}
	metrics.SetQueue(s.namespace, 20)
	var autoscaler autoscalingv2.HorizontalPodAutoscaler
	require.NoError(t, yaml.UnmarshalStrict([]byte(queueAutoscaler), &autoscaler))
	_, err := s.cluster.Kube.AutoscalingV2().HorizontalPodAutoscalers(s.namespace).
		Create(t.Context(), &autoscaler, metav1.CreateOptions{})
	require.NoError(t, err)
	a.awaitReplicas("v1", 2)
	a.await(zv1.ConditionReady)

	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	awaitPods(1, 1)
	routedAt := a.stackSet(t).Status.Release.StepRoutedAt

	metrics.SetQueue(s.namespace, 40)
	awaitPods(3, 1)
	a.eventually(func(t *assert.CollectT) {
		status := a.stackSet(t).Status
		assert.Equal(t, []zv1.PodShare{{StackName: "app-v1", Pods: 3, Share: 75}, {StackName: "app-v2", Pods: 1, Share: 25}},
			status.Shares)
		assert.Equal(t, routedAt, status.Release.StepRoutedAt, "scaling must not restart the step")
		selected, err := s.cluster.Kube.CoreV1().Pods(s.namespace).
			List(s.t.Context(), metav1.ListOptions{LabelSelector: status.LabelSelector})
		require.NoError(t, err)
		assert.Len(t, selected.Items, 4)
		assert.EqualValues(t, 4, status.Replicas)
	})

	metrics.SetQueue(s.namespace, 20)
	a.give(release.Approve, "v2")
	a.awaitStable("v2")
	awaitPods(0, 2)

	metrics.SetQueue(s.namespace, 10)
	a.give(release.Rollback, "v1")
	a.awaitPhase(zv1.PhaseRolledBack, "v1")
	awaitPods(1, 0)
	a.awaitTerminated("v2")
}
