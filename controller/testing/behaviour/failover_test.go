package behaviour_test

import (
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var failingOver = spec(`failover: true`)

func TestADeadStackLendsItsShareUntilItIsReady(t *testing.T) {
	split := sim.Split{"v1": 60, "v2": 20, "v3": 20}
	for name, options := range everyWay() {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, split, append(options, sim.Replicas(4), failingOver, sim.Lifecycle(1, 10))...)
			f.leaveReady("v1", 3)
			f.leaveReady("v3", 1)
			f.wantWeights(split)

			f.leaveReady("v3", 0)
			f.wait(time.Hour)
			f.wantWeights(sim.Split{"v1": 75, "v2": 25})
			f.wantSpecTraffic(split)
			f.wantSizes(sizes{"v3": 4})
			f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonFailedOver, "app-v3")

			f.leaveReady("v3", 3)
			f.leaveReady("v2", 0)
			f.wantWeights(sim.Split{"v1": 100})
			f.heal("v3")
			f.wantWeights(sim.Split{"v1": 80, "v3": 20})
			f.heal("v2")
			f.wantWeights(split)
		})
	}
}

func TestNothingFailsOverUnlessAsked(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50})
	f.leaveReady("v2", 0)
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
}

func TestNoShareIsLentToTheDeadOrTheUnweighted(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50, "v3": 0}, failingOver)
	f.ReadyAtMost["app-v1"] = 0
	f.leaveReady("v2", 0)
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
	f.leaveReady("v2", 1)
	f.wantWeights(sim.Split{"v2": 100})
}

func TestFailoverOpensNoGateForAnOrdinarySwitch(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0, "v3": 0}, failingOver)
	f.leaveReady("v3", 1)
	f.change(sim.Traffic(sim.Split{"v2": 50, "v3": 50}))
	f.wantWeights(sim.Split{"v1": 100})
}

func TestFailoverCoversAnOverrideOfARelease(t *testing.T) {
	f := midRelease(t, failingOver)
	f.change(sim.Traffic(sim.Split{"v1": 50, "v2": 50}))
	f.leaveReady("v1", 0)
	f.wantWeights(sim.Split{"v2": 100})
	f.heal("v1")
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
}

func TestAStackThatDiesBeforeASwitchToItLendsItsShare(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, failingOver)
	f.leaveReady("v2", 1)
	f.change(sim.Traffic(sim.Split{"v2": 100}))
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
	f.leaveReady("v2", 0)
	f.wantWeights(sim.Split{"v1": 100})
	f.heal("v2")
	f.wantWeights(sim.Split{"v2": 100})
}
