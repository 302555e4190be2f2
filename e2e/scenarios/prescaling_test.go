package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestPrescalingGrowsAStackBeforeItsTraffic(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", replicas(4), annotatedWith(zv1.AnnotationPrescale, "yes"),
		autoscaled(1, 10, utilization(zv1.MetricCPU, 60)))
	a.ship("v2", replicas(1))

	a.update(traffic(weights{"v1": 25, "v2": 75}))

	s.eventually(func(t *assert.CollectT) { assert.Equal(t, new(int32(3)), s.hpa(t, "app-v2").Spec.MinReplicas) })
	s.awaitEvent("app", "TrafficNotSwitched", "app-v2")
	assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))

	// The sandbox's HPAs never scale, so this does what one would.
	s.patchObject(deployments, "app-v2", `{"spec": {"replicas": 3}}`)
	a.awaitWeights(weights{"v1": 25, "v2": 75})

	a.update(annotatedWith(zv1.AnnotationPrescaleResetDelay, "1s"))
	s.eventually(func(t *assert.CollectT) {
		assert.Zero(t, s.stack(t, "app-v2").Status.Prescaling)
		assert.Equal(t, new(int32(1)), s.hpa(t, "app-v2").Spec.MinReplicas)
	})
}

func TestPrescalingSizesAStackThatHasNoAutoscaler(t *testing.T) {
	a := newScenario(t).deploy("app", replicas(3), annotatedWith(zv1.AnnotationPrescale, "yes"))
	a.ship("v2", replicas(1))

	a.switchTo(weights{"v2": 100})

	assert.EqualValues(t, 3, a.deployment(t, "app-v2").Status.ReadyReplicas)
}
