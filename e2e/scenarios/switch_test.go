package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTrafficFollowsTheWeights(t *testing.T) {
	a := newScenario(t).deploy("app")

	a.underLoad(func() {
		a.ship("v2")
		for _, wanted := range []weights{{"v1": 80, "v2": 20}, {"v1": 29, "v2": 71}, {"v2": 100}, {"v1": 100}} {
			a.switchTo(wanted)
			a.assertServed(wanted)
		}
	})
}

func TestWeightsAreScaledAndWrittenBack(t *testing.T) {
	a := newScenario(t).deploy("app")
	a.ship("v2")

	a.update(traffic(weights{"v1": 30, "v2": 10}))

	a.awaitWeights(weights{"v1": 75, "v2": 25})
	a.eventually(func(t *assert.CollectT) {
		assert.Equal(t, []zv1.DesiredTraffic{{StackName: "app-v1", Weight: 75}, {StackName: "app-v2", Weight: 25}},
			a.stackSet(t).Spec.Traffic)
	})
}

func TestRemovingTheWeightsMovesNothing(t *testing.T) {
	a := newScenario(t).deploy("app")
	a.ship("v2")
	a.switchTo(weights{"v1": 60, "v2": 40})

	a.update(traffic(nil))

	a.await(zv1.ConditionReady)
	a.awaitPasses(3)
	assert.Equal(t, weights{"v1": 60, "v2": 40}, a.actualWeights(t))
	a.assertServed(weights{"v1": 60, "v2": 40})
}
