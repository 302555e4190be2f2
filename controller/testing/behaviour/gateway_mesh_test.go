package behaviour_test

import (
	"testing"
	"time"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	ownParent     = `{group: "", kind: Service, name: app}`
	foreignParent = `{group: "", kind: Service, name: pay, namespace: bank}`
)

// withParents replaces the parents. An overlay would merge the items.
func withParents(list string) sim.Option {
	return func(set *v1.StackSet) {
		set.Spec.HTTPRoute.ParentRefs = nil
		httpRoute(`parentRefs: [` + list + `]`)(set)
	}
}

func TestAReleaseInAMeshThatWritesNoStatus(t *testing.T) {
	f := newFixture(t)
	f.Gateway.Silent = true
	f.create(sim.ViaGateway, withParents(ownParent), spec(`service: {}`),
		releasePlan(`steps: [{weight: 25, approve: true, `+betaMatch+`}]`))
	f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonRouteUnacknowledged,
		"if the mesh writes no status, set spec.httpRoute.acknowledgeAfterSeconds")

	f.change(httpRoute(`acknowledgeAfterSeconds: 10`))
	f.wait(time.Minute)
	f.change(sim.Version("v2"))
	f.wait(time.Minute)
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantRules("app", "/ > app-v1:80*75 app-v2:80*25", "/ x-beta=1 > app-v2:80*100")
	f.wantAll(gateway.KindHTTPRoute, sim.App)
	f.wantExists(model.KindService, sim.App, true)

	f.command(release.Approve, "v2")
	f.wait(2 * time.Minute)
	f.wantStable("v2")
}

func TestAParentThatIsNotTheStackSetsOwnIsNeverWritten(t *testing.T) {
	for parent, words := range map[string]string{
		foreignParent:                "is Service bank/pay, whose callers are not this StackSet's",
		`{kind: Service, name: app}`: `add group: ""`,
	} {
		t.Run(parent, func(t *testing.T) {
			f := newFixture(t)
			f.create(sim.ViaGateway, withParents(parent))
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.httpRoute.parentRefs[0]", words)
			f.wantAll(model.KindStack)
			f.wantAll(gateway.KindHTTPRoute)

			// An edit needs no new Stack. The weights move all the same.
			f = deploySplit(t, sim.Split{"v1": 50, "v2": 50}, sim.ViaGateway)
			before := f.route().Spec.ParentRefs
			f.change(withParents(`{name: public}, `+parent), sim.Traffic(sim.Split{"v1": 100}))
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.httpRoute.parentRefs[1]", words)
			f.wantWeights(sim.Split{"v1": 100})
			wantEqual(t, "the route's parents", f.route().Spec.ParentRefs, before)
		})
	}
}

func TestAForeignParentThatTheRouteHasAlreadyStaysWithAWarning(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 25}]`, sim.ViaGateway, withParents(ownParent))
	f.Change(withParents(foreignParent))
	edit(f, sim.App, func(route *gwv1.HTTPRoute) { route.Spec.ParentRefs = f.set().Spec.HTTPRoute.ParentRefs })
	f.change(sim.Version("v2"))
	f.wait(time.Minute)
	f.wantRules("app", "/ > app-v2:80*100")
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonInvalidSpec, "Service bank/pay", "keeps this parent")
	wantEqual(t, "the parent", f.route().Spec.ParentRefs[0].Name, "pay")

	f.Delete(gateway.KindHTTPRoute, sim.App)
	f.settle()
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "Service bank/pay")
	f.wantAll(gateway.KindHTTPRoute)
}
