package behaviour_test

import (
	"fmt"
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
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

func TestWeightsAreExact(t *testing.T) {
	split := sim.Split{"v1": 29, "v2": 71}
	t.Run("in segments and metrics", func(t *testing.T) {
		f := deploySplit(t, split, sim.ViaBoth,
			withMetrics(`[{type: RequestsPerSecond, average: 5, requestsPerSecond: {hostnames: [a]}}]`))
		f.wantSegments("0.00, 0.29", "0.29, 1.00")
		f.wantSpecTraffic(split)
		wantEqual(t, "desiredTrafficWeight", f.stack("v1").Status.DesiredTrafficWeight, 29)
		wantEqual(t, "the metric's weight",
			f.hpa("v1").Annotations["metric-config.external.app-v1-rps.requests-per-second/weight"], "29")
	})
	t.Run("in central objects", func(t *testing.T) {
		f := deploySplit(t, split, sim.ViaBoth, inCentralMode)
		f.wantCentral(skipper.KindIngress, 29, 71)
		f.wantCentral(skipper.KindRouteGroup, 29, 71)
	})
	t.Run("read from a noisy status", func(t *testing.T) {
		f := deploySplit(t, split, sim.ViaExternal)
		// If v1 were read as having less than 29, the gate would hold it.
		f.ReadyAtMost["app-v1"] = 0
		f.change(func(set *v1.StackSet) { set.Status.Traffic[0].Weight = 28.999999999999996 })
		f.wantWeights(split)
		wantEqual(t, "warnings", f.warnings(), nil)
	})
}

func TestTrafficPrecision(t *testing.T) {
	for _, test := range []struct {
		precision   int32
		asked, want sim.Split
		segments    []string
	}{
		{0, sim.Split{"v1": 99.5, "v2": 0.5}, sim.Split{"v1": 100}, []string{"0.00, 1.00", "0.00, 0.00"}},
		{1, sim.Split{"v1": 99.5, "v2": 0.5}, sim.Split{"v1": 99.5, "v2": 0.5}, []string{"0.000, 0.995", "0.995, 1.000"}},
		{2, sim.Split{"v1": 99.5, "v2": 0.5}, sim.Split{"v1": 99.5, "v2": 0.5}, []string{"0.0000, 0.9950", "0.9950, 1.0000"}},
		{2, sim.Split{"v1": 2, "v2": 1}, sim.Split{"v1": 66.67, "v2": 33.33}, []string{"0.0000, 0.6667", "0.6667, 1.0000"}},
	} {
		t.Run(fmt.Sprint(test.precision, test.asked), func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 100, "v2": 0}, sim.ViaBoth, func(set *v1.StackSet) {
				set.Spec.TrafficPrecision = test.precision
			})
			f.change(sim.Traffic(test.asked))
			f.wantWeights(test.want)
			f.wantSpecTraffic(test.want)
			f.wantSegments(test.segments...)
		})
	}
}

func TestWriteBackCannotUndoAnEdit(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 75, "v2": 25})
	// The user's second edit comes between the pass's view and the arrival of its write.
	f.Faults = sim.Faults{f.Writes(): sim.DelayLong}
	f.Change(sim.Traffic(sim.Split{"v1": 30, "v2": 10}))
	wantEqual(t, "writes", f.sentDuring(func() { f.Step() }), []string{"update StackSet app"})
	f.Change(sim.Traffic(sim.Split{"v1": 10, "v2": 90}))
	f.LandLateWrites()
	f.settle()
	f.wantSpecTraffic(sim.Split{"v1": 10, "v2": 90})
	f.wantWeights(sim.Split{"v1": 10, "v2": 90})
}

func TestAWeightedStackWithoutRoutingIsNeverRemoved(t *testing.T) {
	f := deploy(t, sim.Unrouted, sim.Lifecycle(0, 3))
	f.change(sim.Version("v2"))
	f.change(sim.Version("v3"))
	f.change(sim.Version("v4"), sim.ViaIngress, sim.Traffic(sim.Split{"v1": 50, "v4": 50}), sim.Lifecycle(0, 1))
	f.wait(time.Hour)
	f.wantAll(model.KindStack, "app-v1", "app-v3", "app-v4")
	f.wantStalled(f.stack("v1"), v1.ReasonNotRoutable, "ingress", "routegroup")
	wantEqual(t, "replicas", f.replicas("v1"), 2)
	wantEqual(t, "the routable Stack's weight", f.Reported(), sim.Split{"v4": 100})
}

func TestPodsOutliveTheirTraffic(t *testing.T) {
	for lifecycle, want := range map[string]time.Duration{
		`{scaledownTTLSeconds: 0}`:                    10 * time.Second,
		`{scaledownTTLSeconds: -5}`:                   10 * time.Second,
		`{scaledownTTLSeconds: 0, drainSeconds: 0}`:   0,
		`{scaledownTTLSeconds: 20, drainSeconds: 45}`: 45 * time.Second,
		`{scaledownTTLSeconds: 60, drainSeconds: 45}`: 60 * time.Second,
		`{}`: 300 * time.Second,
	} {
		t.Run(lifecycle, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, spec("stackLifecycle: "+lifecycle))
			f.Change(sim.Traffic(sim.Split{"v2": 100}))
			f.Step()
			f.wantSegments("0.00, 0.00", "0.00, 1.00")
			lostAt := f.Now
			f.wait(time.Hour)
			wantEqual(t, "replicas", f.replicas("v1"), 0)

			var scaledAt time.Time
			for _, sent := range f.Sent {
				if key := sent.Key(); key.Kind == deployment.KindDeployment && key.Name == "app-v1" {
					scaledAt = sent.At
				}
			}
			if lived := scaledAt.Sub(lostAt); lived < want-time.Second || lived > want+2*sim.Round {
				t.Errorf("the pods outlived their traffic by %v, want %v", lived, want)
			}
		})
	}
}

func TestNoWriteBackUnderARelease(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0})
	asked := sim.Split{"v1": 3, "v2": 0}
	f.change(spec(`release: {}`), sim.Traffic(asked))
	f.wait(time.Hour)
	f.wantSpecTraffic(asked)
}
