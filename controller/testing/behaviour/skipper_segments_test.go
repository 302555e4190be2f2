package behaviour_test

import (
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func segmentWrites(versions ...string) (writes []string) {
	for _, version := range versions {
		writes = append(writes, "update Ingress app-"+version+"-traffic-segment")
	}
	return writes
}

func TestSegmentsAreWrittenWithoutAGap(t *testing.T) {
	for name, test := range map[string]struct {
		from, to    sim.Split
		order, want []string
	}{
		"50/50 to 80/20": {
			sim.Split{"v1": 50, "v2": 50},
			sim.Split{"v1": 80, "v2": 20},
			[]string{"v1", "v2"},
			[]string{"0.00, 0.80", "0.80, 1.00"},
		},
		"40/20/40 to 10/40/50": {
			sim.Split{"v1": 40, "v2": 20, "v3": 40}, sim.Split{"v1": 10, "v2": 40, "v3": 50},
			[]string{"v3", "v2", "v1"}, []string{"0.00, 0.10", "0.10, 0.50", "0.50, 1.00"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, test.from)
			wantEqual(t, "writes", f.sentDuring(func() { f.change(sim.Traffic(test.to)) }), segmentWrites(test.order...))
			f.wantSegments(test.want...)
			f.wantWeights(test.to)
		})
	}
}

func TestARefusedSegmentHoldsBackThoseThatDependOnIt(t *testing.T) {
	before, after := sim.Split{"v1": 40, "v2": 20, "v3": 40}, sim.Split{"v1": 10, "v2": 40, "v3": 50}
	for refused, want := range map[string][]string{
		"v3": {"0.00, 0.40", "0.40, 0.60", "0.60, 1.00"},
		"v2": {"0.00, 0.40", "0.40, 0.60", "0.50, 1.00"},
	} {
		t.Run(refused, func(t *testing.T) {
			f := deploySplit(t, before)
			f.refuse(skipper.KindIngress, "app-"+refused+"-traffic-segment")
			f.Change(sim.Traffic(after))
			f.struggle()
			f.wantSegments(want...)
			f.wantWeights(before)
			f.wantWarning("app-"+refused, "FailedManageIngressSegment", "denied by policy")

			f.relent()
			f.wantWeights(after)
		})
	}
}

func TestOtherWeightsAfterACrashBetweenSegmentWrites(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50})
	f.Faults = sim.Faults{f.Writes(): sim.Crash}
	f.Change(sim.Traffic(sim.Split{"v1": 90, "v2": 10}))
	f.Step()
	f.wantSegments("0.00, 0.90", "0.50, 1.00")

	f.change(sim.Traffic(sim.Split{"v1": 60, "v2": 40}))
	f.wantSegments("0.00, 0.60", "0.60, 1.00")
	f.wantWeights(sim.Split{"v1": 60, "v2": 40})
}

func TestADamagedSegmentIsRebuilt(t *testing.T) {
	const segment = "app-v2-traffic-segment"
	setPredicate := func(text string) func(*fixture) {
		return func(f *fixture) {
			sim.Edit(f.Cluster, segment, func(ingress *networkingv1.Ingress) { ingress.Annotations[keyPredicate] = text })
		}
	}
	for name, test := range map[string]struct {
		routing sim.Option
		damage  func(*fixture)
	}{
		"Ingress deleted":         {sim.ViaIngress, func(f *fixture) { f.Delete(skipper.KindIngress, segment) }},
		"RouteGroup deleted":      {sim.ViaRouteGroup, func(f *fixture) { f.Delete(skipper.KindRouteGroup, segment) }},
		"one of the two deleted":  {sim.ViaBoth, func(f *fixture) { f.Delete(skipper.KindRouteGroup, segment) }},
		"unparsable":              {sim.ViaIngress, setPredicate("TrafficSegment(a, b)")},
		"bounds reversed":         {sim.ViaIngress, setPredicate("TrafficSegment(0.50, 0.20)")},
		"the Ingress is narrower": {sim.ViaBoth, setPredicate("TrafficSegment(0.30, 0.40)")},
		"the Ingress is wider":    {sim.ViaBoth, setPredicate("TrafficSegment(0.10, 0.90)")},
		"the two share nothing":   {sim.ViaBoth, setPredicate("TrafficSegment(0.70, 0.80)")},
	} {
		t.Run(name, func(t *testing.T) {
			split := sim.Split{"v1": 20, "v2": 30, "v3": 50}
			f := deploySplit(t, split, test.routing)
			// With no spec.traffic and no ready pod, only the live segments and the status can tell the weights.
			f.ReadyAtMost["app-v2"] = 0
			f.settle()
			f.Change(sim.Traffic(nil))
			test.damage(f)
			for _, write := range f.sentDuring(f.settle) {
				if !strings.HasSuffix(write, segment) && write != "update StackSet app" {
					t.Errorf("a sound object was touched: %s", write)
				}
			}
			f.wantSegments("0.00, 0.20", "0.20, 0.50", "0.50, 1.00")
			f.wantWeights(split)
		})
	}
}

func TestAStaleStatusDoesNotPassTheGate(t *testing.T) {
	f := deploy(t)
	f.ReadyAtMost["app-v2"] = 0
	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}))
	f.change(func(set *v1.StackSet) { set.Status.Traffic[0].Weight, set.Status.Traffic[1].Weight = 0, 100 })
	f.wantSegments("0.00, 1.00", "0.00, 0.00")
	f.wantWeights(sim.Split{"v1": 100})
}

func TestSegmentsKeepTheirOrder(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0, "v3": 0}, sim.ViaBoth)
	for _, step := range []struct {
		split sim.Split
		want  []string
	}{
		{sim.Split{"v1": 100}, []string{"0.00, 1.00", "0.00, 0.00", "0.00, 0.00"}},
		{sim.Split{"v1": 70, "v2": 30}, []string{"0.00, 0.70", "0.70, 1.00", "0.00, 0.00"}},
		{sim.Split{"v2": 60, "v3": 40}, []string{"0.00, 0.00", "0.00, 0.60", "0.60, 1.00"}},
		{sim.Split{"v1": 10, "v2": 50, "v3": 40}, []string{"0.90, 1.00", "0.00, 0.50", "0.50, 0.90"}},
	} {
		f.change(sim.Traffic(step.split))
		f.wantSegments(step.want...)
	}
}
