package behaviour_test

import (
	"testing"
	"time"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const stickyOnAGateway = `sticky: {}, steps: [{weight: 25, approve: true, ` + betaMatch + `}, ` +
	`{weight: 50, approve: true}]`

func TestAnHTTPRouteKeepsItsPinsBetweenStepsAndLosesThemInTheWriteThatAborts(t *testing.T) {
	f := releaseWith(t, stickyOnAGateway, sim.ViaGateway)
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	pins := f.route().Spec.Rules[2:]
	wantEqual(t, "the number of pins", len(pins), 2)

	f.Admit = func(obj model.Object) error {
		if route, is := obj.(*gwv1.HTTPRoute); is && route.Name == sim.App {
			rules := route.Spec.Rules
			wantEqual(t, "the last rules of a write", rules[max(len(rules)-2, 0):], pins)
		}
		return nil
	}
	f.command(release.Approve, "v2")
	f.wait(time.Minute)
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})

	f.Admit = nil
	generation := f.route().Generation
	f.command(release.Abort, "v2")
	f.wantRules("app", stableOnly)
	wantEqual(t, "the filters of the backend", f.route().Spec.Rules[0].BackendRefs[0].Filters, nil)
	wantEqual(t, "the route's generation", f.route().Generation, generation+1)
}

func TestAGRPCRouteRefusesAStickyRelease(t *testing.T) {
	f := releaseWith(t, stickyOnAGateway, sim.ViaGRPC)
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "steps[0]", "gRPC clients keep no cookies")
	f.wantWeights(sim.Split{"v1": 100})
}
