package behaviour_test

import (
	"testing"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestIngresses(t *testing.T) {
	f := newFixture(t)
	f.Options.ClusterDomains = []string{"example.org", "cluster.local"}
	f.create(sim.Unrouted, spec(`
		ingress:
		  metadata: {annotations: {zalando.org/skipper-predicate: Method("GET")}}
		  hosts: [app.eu.example.org, alt.name.org]
		  backendPort: http
		  path: /api`))
	const paths = `http: {paths: [{path: /api, pathType: ImplementationSpecific, ` +
		`backend: {service: {name: app-v1, port: {name: http}}}}]}`

	own := get[*networkingv1.Ingress](f, "app-v1")
	f.wantMadeForV1(own, map[string]string{keyPredicate: `Method("GET")`})
	wantEqual(t, "the Stack's own Ingress", own.Spec,
		fromYAML[networkingv1.IngressSpec](t, `rules: [{host: app-v1.example.org, `+paths+`}]`))

	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v1": 30, "v2": 70}))
	segment := get[*networkingv1.Ingress](f, "app-v1-traffic-segment")
	f.wantMadeForV1(segment, map[string]string{keyPredicate: `TrafficSegment(0.00, 0.30) && Method("GET")`})
	wantEqual(t, "the segment",
		segment.Spec,
		fromYAML[networkingv1.IngressSpec](t,
			`rules: [{host: alt.name.org, `+paths+`}, {host: app.eu.example.org, `+paths+`}]`),
	)
}

func TestRouteGroups(t *testing.T) {
	f := newFixture(t)
	f.Options.ClusterDomains = []string{"example.org", "cluster.local", "example.org"}
	f.create(sim.Unrouted, spec(`
		routegroup:
		  metadata: {annotations: {a: b}}
		  hosts: [z.example.org, a.cluster.local, a.example.org]
		  backendPort: 80
		  lbAlgorithm: random
		  additionalBackends: [{name: zed, type: shunt}, {name: alt, type: loopback}]
		  routes: [{pathSubtree: /}, {path: /old, predicates: [Method("GET")], backends: [{backendName: zed}]}]`))
	const backends = `
		backends:
		- {name: alt, type: loopback}
		- {name: app-v1, type: service, serviceName: app-v1, servicePort: 80, algorithm: random}
		- {name: zed, type: shunt}
		defaultBackends: [{backendName: app-v1, weight: 100}]`
	for name, want := range map[string]string{
		"app-v1": `
			hosts: [app-v1.cluster.local, app-v1.example.org]
			routes: [{pathSubtree: /}, {path: /old, predicates: [Method("GET")], backends: [{backendName: zed}]}]`,
		"app-v1-traffic-segment": `
			hosts: [z.example.org, a.cluster.local, a.example.org]
			routes:
			- {pathSubtree: /, predicates: ["TrafficSegment(0.00, 1.00)"]}
			- {path: /old, predicates: [Method("GET"), "TrafficSegment(0.00, 1.00)"], backends: [{backendName: zed}]}`,
	} {
		group := get[*rgv1.RouteGroup](f, name)
		f.wantMadeForV1(group, map[string]string{"a": "b"})
		wantEqual(t, name, group.Spec, fromYAML[rgv1.RouteGroupSpec](t, want+backends))
	}
}

func TestRoutingIsFrozenButForSynchronisedAnnotations(t *testing.T) {
	options := sim.DefaultOptions()
	options.Flags[skipper.FlagSyncedAnnotations] = []string{"changed", "dropped"}
	f := newFixtureWith(t, options)
	annotated := func(annotations map[string]string) sim.Option {
		return func(set *v1.StackSet) {
			set.Spec.Ingress.Metadata.Annotations, set.Spec.RouteGroup.Metadata.Annotations = annotations, annotations
		}
	}
	first := map[string]string{"changed": "1", "dropped": "1", "frozen": "1"}
	f.create(sim.ViaBoth, annotated(first))
	f.change(annotated(map[string]string{"changed": "2", "frozen": "2"}), spec(`ingress: {hosts: [new.example.org]}`))

	f.wantMadeForV1(get[*networkingv1.Ingress](f, "app-v1"), first)
	f.wantMadeForV1(get[*rgv1.RouteGroup](f, "app-v1"), first)
	f.wantMadeForV1(get[*rgv1.RouteGroup](f, "app-v1-traffic-segment"), map[string]string{"changed": "2", "frozen": "1"})
	segment := get[*networkingv1.Ingress](f, "app-v1-traffic-segment")
	f.wantMadeForV1(segment, map[string]string{"changed": "2", "frozen": "1", keyPredicate: "TrafficSegment(0.00, 1.00)"})
	wantEqual(t, "host", segment.Spec.Rules[0].Host, "app.example.org")
}

func TestForwarding(t *testing.T) {
	f := deploy(t, sim.ViaBoth, sim.Autoscaled(2, 5))
	f.change(forwarding, sim.Version("v2"))
	wantEqual(t, "annotations of the older Stack", contractAnnotations(f.stack("v1")), nil)
	wantEqual(t, "annotations of the new Stack", contractAnnotations(f.stack("v2")), map[string]string{keyForward: "fwd"})
	f.wantAll(deployment.KindDeployment, "app-v1")
	f.wantAll(model.KindHPA, "app-v1")
	f.wantAll(model.KindService, "app-v1", "app-v2")
	f.wantHealthy(f.stack("v2"))
	for _, name := range []string{"app-v2", "app-v2-traffic-segment"} {
		wantEqual(t, "the Ingress's backend", get[*networkingv1.Ingress](f, name).Annotations["zalando.org/skipper-backend"],
			"forward")
		group, only := get[*rgv1.RouteGroup](f, name).Spec, []rgv1.RouteGroupBackendReference{{BackendName: "fwd"}}
		wantEqual(t, "backends", group.Backends, []rgv1.RouteGroupBackend{{Name: "fwd", Type: "forward"}})
		wantEqual(t, "defaultBackends", group.DefaultBackends, only)
		wantEqual(t, "the route's backends", group.Routes[0].Backends, only)
	}

	f.Options.Flags.Turn(model.FlagForwarding, false)
	f.change(sim.Version("v3"))
	f.wantAll(deployment.KindDeployment, "app-v1", "app-v3")
}

func TestADomainMatchesWholeLabels(t *testing.T) {
	f := deploy(t, sim.ViaBoth,
		spec(`{ingress: {hosts: [app.notexample.org]}, routegroup: {hosts: [app.notexample.org]}}`))
	f.wantAll(skipper.KindIngress, "app-v1-traffic-segment")
	f.wantAll(skipper.KindRouteGroup, "app-v1-traffic-segment")
	f.wantHealthy(f.stack("v1"))
}
