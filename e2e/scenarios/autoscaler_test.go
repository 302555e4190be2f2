package scenarios

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAutoscalerBecomesAnHPA(t *testing.T) {
	s := newScenario(t)
	memory := utilization(zv1.MetricMemory, 80)
	memory.Container = "app"
	s.deploy("app", replicas(2), autoscaled(2, 5, memory, utilization(zv1.MetricCPU, 60)))

	target := func(percent int32) autoscalingv2.MetricTarget {
		return autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent}
	}
	assert.Equal(t, autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "app-v1"},
		MinReplicas:    new(int32(2)),
		MaxReplicas:    5,
		Metrics: []autoscalingv2.MetricSpec{
			{Type: "Resource", Resource: &autoscalingv2.ResourceMetricSource{Name: "cpu", Target: target(60)}},
			{
				Type: "ContainerResource",
				ContainerResource: &autoscalingv2.ContainerResourceMetricSource{
					Name:      "memory",
					Container: "app",
					Target:    target(80),
				},
			},
		},
	}, s.hpa(t, "app-v1").Spec)
}

func TestHPAOwnsTheReplicaCount(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", autoscaled(1, 5, utilization(zv1.MetricCPU, 60)))

	scale(s, "app-v1", 4)

	s.eventually(func(t *assert.CollectT) { assert.EqualValues(t, 4, s.stack(t, "app-v1").Status.ReadyReplicas) })
	a.await(zv1.ConditionReady)
	s.assertRests()
	assert.Equal(t, new(int32(4)), s.deployment(t, "app-v1").Spec.Replicas)
}

func TestManualScalingIsUndoneWithoutAnAutoscaler(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", replicas(2))

	scale(s, "app-v1", 4)

	a.awaitReplicas("v1", 2)
}

// scale writes what an HPA or kubectl scale would.
func scale(s *scenario, deployment string, n int) {
	s.t.Helper()
	_, err := s.cluster.Dynamic.Resource(deployments).Namespace(s.namespace).Patch(s.t.Context(), deployment,
		types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, n), metav1.PatchOptions{}, "scale")
	require.NoError(s.t, err)
}
