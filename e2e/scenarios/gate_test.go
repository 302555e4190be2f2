package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestVersionThatCannotServeGetsNoTraffic(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{nodes.NeverStart, nodes.Crash} {
		t.Run(fault, func(t *testing.T) {
			a := newScenario(t).deploy("app")

			counts := a.underLoad(func() {
				a.update(version("v2"), podFault(fault), traffic(weights{"v1": 50, "v2": 50}))
				event := a.awaitEvent("app", "TrafficNotSwitched", "app-v2")
				assert.Equal(t, corev1.EventTypeWarning, event.Type)
				a.eventually(func(t *assert.CollectT) {
					set := a.stackSet(t)
					waiting := requireCondition(t, set, set.Status.Observation, zv1.ConditionReconciling)
					assert.EqualValues(t, zv1.ReasonTrafficWaiting, waiting.Reason)
					assert.Contains(t, waiting.Message, "app-v2")
				})
				a.awaitPasses(5)
				assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))

				a.update(version("v3"), podFault(""), traffic(weights{"v3": 100}))
				a.awaitWeights(weights{"v3": 100})
				a.assertServed(weights{"v3": 100})
			})
			assert.NotContains(t, counts.Served, "v2")
		})
	}
}

func TestFixShipsWhileTheServingVersionIsDown(t *testing.T) {
	a := newScenario(t).create("app", podFault(nodes.Crash))
	a.awaitWeights(weights{"v1": 100})

	a.update(version("v2"), podFault(""), traffic(weights{"v2": 100}))

	a.awaitWeights(weights{"v2": 100})
	a.assertServed(weights{"v2": 100})
}
