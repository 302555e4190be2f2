package behaviour_test

import (
	"fmt"
	"testing"
	"time"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func maxBackends(limit int) sim.Option { return httpRoute(fmt.Sprint("maxBackends: ", limit)) }

// limitBackends states a limit, and fails the test on any write beyond it.
func (f *fixture) limitBackends(limit int) {
	f.change(maxBackends(limit))
	f.Admit = func(obj model.Object) error {
		if route, is := obj.(*gwv1.HTTPRoute); is && len(route.Spec.Rules[0].BackendRefs) > limit {
			f.t.Errorf("a write gives the route %d backends", len(route.Spec.Rules[0].BackendRefs))
		}
		return nil
	}
}

func TestMaxBackendsHoldsASwitchByHand(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, sim.ViaGateway)
	f.limitBackends(2)
	f.change(sim.Version("v3"), sim.Traffic(sim.Split{"v1": 40, "v2": 40, "v3": 20}))
	f.wantStalled(f.set(), v1.ReasonLimitExceeded, "2 Stacks by spec.httpRoute.maxBackends")
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
	f.change(sim.Traffic(sim.Split{"v2": 80, "v3": 20}))
	f.wantWeights(sim.Split{"v2": 80, "v3": 20})
	f.wantHealthy(f.set())
}

func TestMaxBackendsRefusesAStepWithTooManyArms(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 20}, {`+twoArms+`}]`, sim.ViaGateway).withTemplates()
	f.limitBackends(3)
	f.change(sim.Version("v2"))
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "steps[1] needs 4 backends", "maxBackends is 3")
	f.wantWeights(sim.Split{"v1": 100})

	f.change(releasePlan(`steps: [{` + twoArms + `}, {weight: 20}]`))
	f.wait(time.Minute)
	f.wantWeights(sim.Split{"v1": 85, oldArm: 10, newArm: 5})
	f.wait(10 * time.Minute)
	f.wantStable("v2")
}

func TestMaxBackendsIsKeptWhenAReleaseIsSuperseded(t *testing.T) {
	for _, plan := range []string{"", "maxSurge: 1, "} {
		for _, weights := range [][2]v1.Weight{{50, 25}, {75, 75}, {100, 25}, {25, 100}} {
			t.Run(fmt.Sprint(plan, weights), func(t *testing.T) {
				planTo := func(weight v1.Weight) string {
					return fmt.Sprintf(`%ssteps: [{weight: %v, approve: true}]`, plan, weight)
				}
				f := deployWithPlan(t, planTo(weights[0]), sim.ViaGateway)
				f.limitBackends(2)
				f.change(sim.Version("v2"))
				f.wait(5 * time.Minute)
				f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)

				f.change(sim.Version("v3"), releasePlan(planTo(weights[1])))
				f.wait(9 * time.Minute)
				f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
				wantEqual(t, "the candidate's weight", f.Reported()["v3"], weights[1])
				wantEqual(t, "the superseded one's", f.Reported()["v2"], 0)
			})
		}
	}
}

func TestUnderMaxBackendsAFixShipsPastADeadStableStack(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 50, approve: true}]`, sim.ViaGateway)
	f.limitBackends(2)
	f.change(sim.Version("v2"))
	f.ReadyAtMost["app-v1"] = 0
	f.change(sim.Version("v3"))
	f.wait(time.Minute)
	f.wantWeights(sim.Split{"v1": 50, "v3": 50})
}

func TestALoweredMaxBackendsIsReportedAndHoldsNoAbort(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 20, `+twoArms+`}]`, sim.ViaGateway)
	f.wait(time.Minute)
	f.change(maxBackends(2))
	f.wantStalled(f.set(), v1.ReasonLimitExceeded, "and 4 have some")

	f.command(release.Abort, "v2")
	f.wantWeights(sim.Split{"v1": 100})
}
