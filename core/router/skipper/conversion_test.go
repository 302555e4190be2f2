package skipper

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
)

func TestAConversionStartsFromTheWeightsOfTheOutgoingMode(t *testing.T) {
	toSegments := newFixture(viaIngress)
	toSegments.setMode("true")
	toSegments.addCentralIngress(`{"app-v1": 60, "app-v2": 40}`)

	toCentral := newFixture(viaIngress)
	toCentral.setMode("central")
	addIngress(toCentral.first, "0, 0.6")
	addIngress(toCentral.second, "0.6, 1")

	for _, f := range []fixture{toSegments, toCentral} {
		state := f.read().State()
		wantEqual(t, "the weights", router.WeightsOf(state.Shares), traffic.Weights{6000, 4000})
		wantEqual(t, "Converting", state.Converting, true)
	}
}

func TestTheEndOfAConversion(t *testing.T) {
	central := []string{"app"}
	madeAgo := func(age time.Duration) func(fixture) {
		return func(f fixture) { f.second.Owned[0].SetCreationTimestamp(metav1.NewTime(noon.Add(-age))) }
	}
	for name, c := range map[string]struct {
		edit    func(fixture)
		removed []string
		warning string
	}{
		"after the TTL":        {madeAgo(61 * time.Second), central, ""},
		"within the TTL":       {madeAgo(time.Minute), nil, ""},
		"a segment is missing": {func(f fixture) { f.second.Owned = nil }, nil, ""},
		"a host would be lost": {func(f fixture) { f.first.Spec.Ingress.Hosts[0] = "b" }, nil, "lacks the host"},
		"a path would be lost": {func(f fixture) { f.first.Spec.Ingress.Path = "/a" }, nil, "serves other paths"},
		"an idle Stack's host": {func(f fixture) { f.second.Spec.Ingress.Hosts[0] = "b" }, central, ""},
		"to central mode": {
			func(f fixture) { f.setMode("central") }, []string{"app-v1-traffic-segment", "app-v2-traffic-segment"}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(viaIngress)
			f.addCentralIngress(`{"app-v1": 100}`)
			addIngress(f.first, "0, 1")
			addIngress(f.second, "0, 0")
			c.edit(f)
			b := f.builder()
			f.read().PlanConversionEnd(b, change.Task{})
			var removed []string
			for _, w := range b.Writes {
				wantEqual(t, "the verb", w.Verb, change.Delete)
				removed = append(removed, w.Key().Name)
			}
			wantEqual(t, "what is removed", removed, c.removed)
			wantWords(t, findingsOf(b), c.warning)
		})
	}
}
