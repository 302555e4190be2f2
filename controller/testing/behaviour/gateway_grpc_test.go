package behaviour_test

import (
	"testing"
	"time"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var checksHealth = spec(`grpcRoute: {rules: [{matches: [{method: {type: Exact, service: a.B, method: Check}}]}, {}]}`)

func TestAnAbortLeavesAGRPCRouteAsItWas(t *testing.T) {
	f := deployWithPlan(t, trialStep, sim.ViaGRPC, checksHealth)
	before := get[*gwv1.GRPCRoute](f, sim.App).Spec
	f.change(sim.Version("v2"))
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	wantEqual(t, "the number of rules", len(get[*gwv1.GRPCRoute](f, sim.App).Spec.Rules), 4)
	preview := get[*gwv1.GRPCRoute](f, "app-v2")
	wantEqual(t, "the candidate's host", preview.Spec.Hostnames, []gwv1.Hostname{"app-v2.example.org"})
	f.wantAll(gateway.KindHTTPRoute)

	f.command(release.Abort, "v2")
	wantEqual(t, "the route", get[*gwv1.GRPCRoute](f, sim.App).Spec, before)
}

func TestAGRPCRouteIsTakenBackAfterARestoreOrOrphaning(t *testing.T) {
	f := releaseWith(t, trialStep, sim.ViaGRPC, checksHealth)
	before := get[*gwv1.GRPCRoute](f, sim.App).Spec
	r := f.restored()
	r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 1)
	f.orphanAndApply()
	for _, f := range []*fixture{r, f} {
		f.wait(time.Minute)
		f.wantOwned()
		f.wantWeights(sim.Split{"v1": 90, "v2": 10})
		wantEqual(t, "the route", get[*gwv1.GRPCRoute](f, sim.App).Spec, before)
	}
}

func TestGRPCRoutesAreAnOptionalKind(t *testing.T) {
	f := deploy(t, sim.ViaGateway)
	f.outage(gateway.KindGRPCRoute)
	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}))
	f.wantWeights(sim.Split{"v2": 100})
	f.wantHealthy(f.set())

	f.change(sim.AlsoViaGRPC)
	f.wantStalled(f.set(), v1.ReasonFeatureOff, "spec.grpcRoute has no effect")
	f.outage()
	f.wantHealthy(f.set())
	f.wantAll(gateway.KindGRPCRoute, sim.App)
}

func TestGRPCRoutesClashByTheirMethods(t *testing.T) {
	serving := func(service string) sim.Option {
		return spec(`grpcRoute: {rules: [{matches: [{method: {service: ` + service + `}}]}]}`)
	}
	f := deploy(t, sim.ViaGRPC, serving("shop.Cart"))
	f.create(sim.ViaGRPC, serving("shop.Stock"), func(set *v1.StackSet) { set.Name = "other" })
	f.wantHealthy(f.set())
	f.change(serving("shop.Stock"))
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonHostClash, `"rpc.example.org"`)
}
