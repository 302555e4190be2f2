package behaviour_test

import (
	"fmt"
	"testing"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestASwitchIsAllOrNothing(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0, "v3": 0, "v4": 0})
	f.ReadyAtMost = map[string]int32{"app-v1": 0, "app-v2": 1, "app-v4": 1}
	asked := sim.Split{"v1": 10, "v2": 30, "v3": 30, "v4": 30}
	f.change(sim.Traffic(asked))
	f.wantWeights(sim.Split{"v1": 100})
	f.wantWarning(sim.App, "TrafficNotSwitched", "app-v2, app-v4")

	// The Stack that loses traffic need not be ready.
	f.ReadyAtMost = map[string]int32{"app-v1": 0}
	f.settle()
	f.wantWeights(asked)
}

func TestHowManyPodsMustBeReady(t *testing.T) {
	for _, test := range []struct {
		replicas int32
		percent  int
		needed   int32
	}{{10, 85, 9}, {3, 85, 3}, {25, 28, 7}, {10, 1, 1}, {10, 0, 10}, {10, -1, 10}, {10, 100, 10}, {10, 150, 10}} {
		t.Run(fmt.Sprintf("%d%% of %d", test.percent, test.replicas), func(t *testing.T) {
			f := deploy(t, sim.Replicas(test.replicas), func(set *v1.StackSet) { set.Spec.MinReadyPercent = test.percent })
			f.ReadyAtMost["app-v2"] = test.needed - 1
			f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}))
			f.wantWeights(sim.Split{"v1": 100})
			f.ReadyAtMost["app-v2"] = test.needed
			f.settle()
			f.wantWeights(sim.Split{"v2": 100})
		})
	}
}

func TestEveryObjectMustBeCurrentToGainTraffic(t *testing.T) {
	for _, key := range []model.Key{
		{Kind: deployment.KindDeployment, Name: "app-v2"},
		{Kind: model.KindService, Name: "app-v2"},
		{Kind: model.KindHPA, Name: "app-v2"},
		{Kind: skipper.KindIngress, Name: "app-v2"}, {Kind: skipper.KindIngress, Name: "app-v2-traffic-segment"},
		{Kind: skipper.KindRouteGroup, Name: "app-v2"}, {Kind: skipper.KindRouteGroup, Name: "app-v2-traffic-segment"},
	} {
		t.Run(string(key.Kind)+" "+key.Name, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 100, "v2": 0}, sim.ViaBoth, sim.Autoscaled(2, 5))
			f.refuse(key.Kind, key.Name)
			sim.Edit(f.Cluster, "app-v2", func(stack *v1.Stack) { stack.Spec.MinReadySeconds = 1 })
			f.Change(sim.Traffic(sim.Split{"v2": 100}))
			f.struggle()
			f.wantSegments("0.00, 1.00", "0.00, 0.00")
			wantEqual(t, "readyStacks", f.set().Status.ReadyStacks, 1)
			f.relent()
			f.wantWeights(sim.Split{"v2": 100})
		})
	}
}
