package behaviour_test

import (
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (f *fixture) putForeignHTTPRoute(name string) *gwv1.HTTPRoute {
	f.t.Helper()
	f.Put(&gwv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Name: name}})
	return get[*gwv1.HTTPRoute](f, name)
}

func TestAnArmAvoidsTheNameOfAForeignHTTPRoute(t *testing.T) {
	f := deploy(t, sim.ViaGateway).withTemplates()
	foreign := f.putForeignHTTPRoute("try-a")
	f.tryOut(oneArm)
	f.wantRunning("try")
	wantEqual(t, "arms", f.experiment("try").Status.Arms, []v1.ArmStatus{{Name: "a", Stack: "try-a-1", Collisions: 1}})
	wantEqual(t, "warnings", f.warnings(), nil)
	wantEqual(t, "the foreign route", get[*gwv1.HTTPRoute](f, "try-a"), foreign)
}

func TestAForeignHTTPRouteWithANewStacksNameIsReported(t *testing.T) {
	f := deploy(t, sim.ViaGateway)
	foreign := f.putForeignHTTPRoute("app-v2")
	f.change(sim.Version("v2"))
	f.wantStalled(f.stack("v2"), v1.ReasonNameTaken, "HTTPRoute app-v2")
	wantEqual(t, "the foreign route", get[*gwv1.HTTPRoute](f, "app-v2"), foreign)

	f.Delete(gateway.KindHTTPRoute, "app-v2")
	f.settle()
	f.wantHealthy(f.stack("v2"))
	f.wantRules("app-v2", "/ > app-v2:80*100")
}

func TestAForeignIngressWithTheNameOfAMatchIsReported(t *testing.T) {
	const name = "app-v2-traffic-match-0"
	f := deploy(t, spec(`{release: {steps: [{match: [{headers: [{name: a, value: b}]}], approve: true}]}}`))
	f.Put(&networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: name}})
	f.change(sim.Version("v2"))
	f.wantStalled(f.stack("v2"), v1.ReasonNameTaken, "Ingress "+name)

	f.Delete(skipper.KindIngress, name)
	f.settle()
	f.wantHealthy(f.stack("v2"))
	f.wantExists(skipper.KindIngress, name, true)
}
