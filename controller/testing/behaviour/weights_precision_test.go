package behaviour_test

import (
	"fmt"
	"testing"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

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
