package behaviour_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestBackendPort(t *testing.T) {
	ingress := func(port string) string { return `ingress: {hosts: [a], backendPort: ` + port + `}` }
	const group = `routegroup: {hosts: [a], backendPort: 80, routes: [{path: /}]}`
	const external = `externalIngress: {backendPort: 90}`
	for name, test := range map[string]struct {
		blocks []string
		// want is the zero value for a mismatch.
		want intstr.IntOrString
	}{
		"externalIngress":                   {[]string{external}, intstr.FromInt32(90)},
		"ingress before externalIngress":    {[]string{ingress("http"), external}, intstr.FromString("http")},
		"routegroup before externalIngress": {[]string{group, external}, intstr.FromInt32(80)},
		"the same number":                   {[]string{group, ingress("80")}, intstr.FromInt32(80)},
		"the same number as a string":       {[]string{group, ingress(`"80"`)}, intstr.FromInt32(80)},
		"another number":                    {blocks: []string{group, ingress("90")}},
		"a name for the same port":          {blocks: []string{group, ingress("http")}},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, sim.Unrouted, spec(strings.Join(test.blocks, "\n")),
				template(`service: {ports: [{name: http, port: 80}, {name: other, port: 90}]}`))
			if test.want == (intstr.IntOrString{}) {
				f.wantWarning(sim.App, "FailedManageStackSet", "backendPort")
				return
			}
			f.wantHealthy(f.set())
			wantEqual(t, "status.traffic", f.set().Status.Traffic,
				[]v1.ActualTraffic{{StackName: "app-v1", ServiceName: "app-v1", ServicePort: test.want, Weight: 100}})
		})
	}
	t.Run("a Stack without one has the StackSet's", func(t *testing.T) {
		f := deploy(t, sim.Unrouted)
		f.change(sim.ViaExternal)
		wantEqual(t, "status.traffic", f.set().Status.Traffic,
			[]v1.ActualTraffic{{StackName: "app-v1", ServiceName: "app-v1", ServicePort: intstr.FromInt32(80), Weight: 100}})
	})
}

func TestService(t *testing.T) {
	for name, test := range map[string]struct {
		template, ports string
		annotations     map[string]string
	}{
		"from the containers": {
			template: `podTemplate: {spec: {containers: [{name: app}, ` +
				`{name: side, image: side, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 54}]}], ` +
				`initContainers: [{name: init, image: init, ports: [{containerPort: 1}]}]}}`,
			ports: `
				- {name: http, port: 80, targetPort: 80, protocol: TCP}
				- {name: port-1-0, port: 53, targetPort: 53, protocol: UDP}
				- {name: port-1-1, port: 54, targetPort: 54, protocol: TCP}`,
		},
		"as given": {
			template:    `service: {metadata: {annotations: {a: b}}, ports: [{name: web, port: 80, targetPort: http}]}`,
			ports:       `[{name: web, port: 80, targetPort: http, protocol: TCP}]`,
			annotations: map[string]string{"a": "b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, template(test.template))
			service := get[*corev1.Service](f, "app-v1")
			f.wantMadeForV1(service, test.annotations)
			wantEqual(t, "type", service.Spec.Type, corev1.ServiceTypeClusterIP)
			wantEqual(t, "ports", service.Spec.Ports, fromYAML[[]corev1.ServicePort](t, test.ports))
		})
	}
}

func TestNoServiceWithoutTheBackendPort(t *testing.T) {
	for _, port := range []string{"81", "web", `"80"`} {
		t.Run(port, func(t *testing.T) {
			f := deploy(t, sim.Unrouted, spec(`ingress: {hosts: [a], backendPort: `+port+`}`))
			f.wantAll(model.KindStack)
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, "backendPort", "is no port of the Service")

			f.makeStackByHand()
			f.wantAll(model.KindService)
			f.wantWarning("app-v1", "FailedManageService", "backendPort")
			wantEqual(t, "readyStacks", f.set().Status.ReadyStacks, 0)
		})
	}
}
