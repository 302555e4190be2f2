package behaviour_test

import (
	"fmt"
	"testing"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWeightsStayWhenNothingIsAskedFor(t *testing.T) {
	for name, test := range map[string]struct {
		asked sim.Split
		word  string
	}{
		"removed":             {nil, "present weights stay"},
		"all zero":            {sim.Split{"v1": 0, "v2": 0}, "present weights stay"},
		"only unknown Stacks": {sim.Split{"v9": 100}, "app-v9"},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 100, "v2": 0})
			f.change(sim.Traffic(test.asked))
			f.wantSegments("0.00, 1.00", "0.00, 0.00")
			f.wantWeights(sim.Split{"v1": 100})
			f.wantWarning(sim.App, "TrafficNotSwitched", "spec.traffic", test.word)
		})
	}
}

func TestTheFallbackPrefersAReadyStack(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0})
	// By its later noTrafficSince, v3 would be the reference's choice.
	f.ReadyAtMost["app-v3"] = 0
	f.change(sim.Version("v3"))
	f.Delete(model.KindStack, "app-v1")
	f.settle()
	f.wantSegments("", "0.00, 1.00", "0.00, 0.00")
	f.wantWeights(sim.Split{"v2": 100})
}

func TestAWeightForAStackThatDoesNotExistYet(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0})
	asked := sim.Split{"v1": 30, "v2": 10, "v3": 60}
	f.change(sim.Traffic(asked))
	f.wantSpecTraffic(asked)
	f.wantStalled(f.set(), v1.ReasonUnknownStack, "spec.traffic", "app-v3")
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})

	f.change(sim.Version("v3"))
	f.wantWeights(asked)
	f.wantHealthy(f.set())
}

func TestNegativeWeightsMoveNothing(t *testing.T) {
	for _, asked := range []sim.Split{{"v1": 110, "v2": -10}, {"v1": 50, "v2": -50}} {
		t.Run(fmt.Sprint(asked), func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 70, "v2": 30})
			wantEqual(t, "writes", f.sentDuring(func() { f.change(sim.Traffic(asked)) }), nil)
			f.wantWeights(sim.Split{"v1": 70, "v2": 30})
			f.wantStalled(f.set(), v1.ReasonInvalidWeights, "spec.traffic[1].weight")
		})
	}
}

func TestTheFallbackIsTheLastToHaveHadTraffic(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 0, "v2": 50, "v3": 0, "v4": 50})
	f.change(sim.Traffic(sim.Split{"v4": 100}))
	f.Delete(model.KindStack, "app-v4")
	f.settle()
	f.wantWeights(sim.Split{"v2": 100})
}

func TestALostShareIsSpreadWithoutAReadinessCheck(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 60, "v2": 30, "v3": 10})
	f.ReadyAtMost["app-v2"] = 1
	f.Delete(model.KindStack, "app-v1")
	f.settle()
	f.wantWeights(sim.Split{"v2": 75, "v3": 25})
	f.wantSegments("", "0.00, 0.75", "0.75, 1.00")
}
