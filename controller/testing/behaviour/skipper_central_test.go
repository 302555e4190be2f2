package behaviour_test

import (
	"testing"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
)

func TestCentralObjects(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 70, "v2": 30, "v3": 0}, sim.ViaBoth, inCentralMode,
		spec(`ingress: {metadata: {annotations: {team: a}}}`))
	f.wantAll(skipper.KindIngress, "app", "app-v1", "app-v2", "app-v3")

	ingress := get[*networkingv1.Ingress](f, sim.App)
	wantEqual(t, "labels", ingress.Labels, map[string]string{"stackset": "app", "application": "app"})
	wantEqual(t, "owners", ingress.OwnerReferences,
		[]metav1.OwnerReference{{APIVersion: "zalando.org/v1", Kind: "StackSet", Name: "app", UID: f.set().UID}})
	const keyUpdated = "stackset-controller.zalando.org/updated-timestamp"
	if _, err := time.Parse(time.RFC3339, ingress.Annotations[keyUpdated]); err != nil {
		t.Error(err)
	}
	wantEqual(t, "annotations", contractAnnotations(ingress), map[string]string{
		"team":                              "a",
		"zalando.org/traffic-authoritative": "false",
		keyWeights:                          `{"app-v1":70,"app-v2":30}`,
		keyUpdated:                          ingress.Annotations[keyUpdated],
	})
	wantEqual(t, "the Ingress", ingress.Spec, fromYAML[networkingv1.IngressSpec](t, `
		rules:
		- host: app.example.org
		  http:
		    paths:
		    - {path: /, pathType: ImplementationSpecific, backend: {service: {name: app-v1, port: {number: 80}}}}
		    - {path: /, pathType: ImplementationSpecific, backend: {service: {name: app-v2, port: {number: 80}}}}`))
	wantEqual(t, "the RouteGroup", get[*rgv1.RouteGroup](f, sim.App).Spec, fromYAML[rgv1.RouteGroupSpec](t, `
		hosts: [app.example.org]
		routes: [{pathSubtree: /}]
		backends:
		- {name: app-v1, type: service, serviceName: app-v1, servicePort: 80}
		- {name: app-v2, type: service, serviceName: app-v2, servicePort: 80}
		- {name: app-v3, type: service, serviceName: app-v3, servicePort: 80}
		defaultBackends: [{backendName: app-v1, weight: 70}, {backendName: app-v2, weight: 30}]`))
}

func TestCentralObjectsLoseARemovedHost(t *testing.T) {
	hosts := func(list string) sim.Option {
		return spec(`{ingress: {hosts: ` + list + `}, routegroup: {hosts: ` + list + `}}`)
	}
	for name, prepare := range map[string]func(*fixture){"ours": func(*fixture) {}, "inherited": (*fixture).inherit} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, sim.ViaBoth, inCentralMode, hosts("[a, b]"))
			prepare(f)
			f.change(hosts("[a]"))
			rules := get[*networkingv1.Ingress](f, sim.App).Spec.Rules
			if len(rules) != 1 || rules[0].Host != "a" {
				t.Errorf("the Ingress has the rules %v, want one for a", rules)
			}
			wantEqual(t, "the RouteGroup's hosts", get[*rgv1.RouteGroup](f, sim.App).Spec.Hosts, []string{"a"})
		})
	}
}

func TestASwapKeepsTheOutgoingObjectCurrent(t *testing.T) {
	for outgoing, routing := range map[model.Kind][2]sim.Option{
		skipper.KindIngress:    {sim.ViaIngress, sim.ViaRouteGroup},
		skipper.KindRouteGroup: {sim.ViaRouteGroup, sim.ViaIngress},
	} {
		t.Run(string(outgoing), func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, inCentralMode, routing[0])
			f.change(routing[1])
			f.wait(20 * time.Second)
			f.change(sim.Traffic(sim.Split{"v1": 20, "v2": 80}))
			// The change to the surviving object has restarted the TTL.
			f.wait(20 * time.Second)
			f.wantCentral(skipper.KindIngress, 20, 80)
			f.wantCentral(skipper.KindRouteGroup, 20, 80)

			wantEqual(t, "writes",
				f.sentDuring(func() { f.wait(20 * time.Second) }),
				[]string{"delete " + string(outgoing) + " app"},
			)
		})
	}
}

// conversions holds both directions, each with the name of the route that it leaves and that it takes up.
var conversions = map[string]struct {
	from, to           sim.Option
	outgoing, incoming string
}{
	"to segments": {inCentralMode, inSegmentMode, "app", "app-v2-traffic-segment"},
	"to central":  {inSegmentMode, inCentralMode, "app-v2-traffic-segment", "app"},
}

func deployForConversion(t *testing.T, mode sim.Option) *fixture {
	t.Helper()
	return deploySplit(t, sim.Split{"v1": 50, "v2": 50}, sim.ViaBoth, mode, withMetrics(`[{type: Ingress, average: 10}]`))
}

func (f *fixture) wantBothModesAt20To80() {
	f.t.Helper()
	f.wantCentral(skipper.KindIngress, 20, 80)
	f.wantCentral(skipper.KindRouteGroup, 20, 80)
	f.wantSegments("0.00, 0.20", "0.20, 1.00")
}

func TestConversionKeepsBothModesCurrentForTheTTL(t *testing.T) {
	for name, test := range conversions {
		t.Run(name, func(t *testing.T) {
			f := deployForConversion(t, test.from)
			f.change(test.to)
			f.change(sim.Traffic(sim.Split{"v1": 20, "v2": 80}))
			f.wait(15 * time.Second)
			f.wantBothModesAt20To80()
			wantEqual(t, "the metric's route", f.hpa("v2").Spec.Metrics[0].Object.DescribedObject.Name, test.incoming)

			f.wait(20 * time.Second)
			for _, kind := range []model.Kind{skipper.KindIngress, skipper.KindRouteGroup} {
				f.wantExists(kind, test.outgoing, false)
				f.wantExists(kind, test.incoming, true)
			}
			f.wantWeights(sim.Split{"v1": 20, "v2": 80})
		})
	}
}

func TestConversionWaitsForTheYoungestRoute(t *testing.T) {
	for name, test := range conversions {
		t.Run(name, func(t *testing.T) {
			f := deployForConversion(t, test.from)
			f.refuse(skipper.KindRouteGroup, test.incoming)
			f.Change(test.to)
			f.struggle()
			f.Now = f.Now.Add(time.Hour)
			f.struggle()
			f.relent()
			f.wait(20 * time.Second)
			f.wantExists(skipper.KindIngress, test.outgoing, true)
			f.wantExists(skipper.KindRouteGroup, test.outgoing, true)
			f.wait(20 * time.Second)
			f.wantExists(skipper.KindIngress, test.outgoing, false)
		})
	}
}

func TestConversionWaitsForTheAutoscalers(t *testing.T) {
	for name, test := range conversions {
		t.Run(name, func(t *testing.T) {
			f := deployForConversion(t, test.from)
			f.refuse(model.KindHPA, "app-v1")
			f.Change(test.to)
			f.struggle()
			f.Now = f.Now.Add(time.Hour)
			f.Change(sim.Traffic(sim.Split{"v1": 20, "v2": 80}))
			f.struggle()
			f.wantBothModesAt20To80()

			wantOrder(t, f.sentDuring(f.relent), "update HorizontalPodAutoscaler app-v1", "delete Ingress "+test.outgoing)
		})
	}
}

func TestCentralObjectsUseEachStacksOwnPort(t *testing.T) {
	f := deploy(t, sim.ViaBoth, inCentralMode)
	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v1": 50, "v2": 50}),
		spec(`{ingress: {backendPort: 8080}, routegroup: {backendPort: 8080}}`), template(`service: {ports: [{port: 8080}]}`))
	paths := get[*networkingv1.Ingress](f, sim.App).Spec.Rules[0].HTTP.Paths
	backends := get[*rgv1.RouteGroup](f, sim.App).Spec.Backends
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
	for i, port := range []int{80, 8080} {
		wantEqual(t, "the Ingress's port", int(paths[i].Backend.Service.Port.Number), port)
		wantEqual(t, "the RouteGroup's port", backends[i].ServicePort, port)
	}
}
