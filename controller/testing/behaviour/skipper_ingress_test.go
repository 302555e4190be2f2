package behaviour_test

import (
	"fmt"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var withEveryIngressField = spec(`
	ingress:
	  path: ""
	  paths: [{path: /api, pathType: Prefix}, {path: /ping, pathType: Exact}, {path: /old}]
	  className: edge
	  tls: [{hosts: [app.example.org], secretName: named}, {hosts: ["*.example.org"], secretName: wildcard}]`)

// wantIngress checks an Ingress as "class [secret:hosts] hosts [path:type>service]", with the paths of its first rule.
func (f *fixture) wantIngress(name, want string) {
	f.t.Helper()
	spec := get[*networkingv1.Ingress](f, name).Spec
	var certificates, hosts, paths []string
	for _, entry := range spec.TLS {
		certificates = append(certificates, entry.SecretName+":"+strings.Join(entry.Hosts, ","))
	}
	for _, rule := range spec.Rules {
		hosts = append(hosts, rule.Host)
		wantEqual(f.t, "the paths of "+rule.Host, rule.HTTP, spec.Rules[0].HTTP)
	}
	for _, path := range spec.Rules[0].HTTP.Paths {
		paths = append(paths, fmt.Sprintf("%s:%.1s>%s", path.Path, *path.PathType, path.Backend.Service.Name))
	}
	got := fmt.Sprintf("%s %v %s %v", ptr.Deref(spec.IngressClassName, "-"), certificates, strings.Join(hosts, ","), paths)
	wantEqual(f.t, "Ingress "+name, got, want)
}

const everyField = "edge [named:app.example.org wildcard:*.example.org] app.example.org "

func everyPathTo(stack string) string {
	return fmt.Sprintf("[/api:P>%[1]s /ping:E>%[1]s /old:I>%[1]s]", stack)
}

func TestClassTLSAndPathsReachEveryIngress(t *testing.T) {
	t.Run("segments, previews and copies", func(t *testing.T) {
		step := v1.Step{Match: []v1.Match{{Headers: []v1.ValueMatch{{Name: "A", Value: "b"}}}}, Mirror: 10, Approve: true}
		f := deploy(t, withEveryIngressField, sim.Releasing(step))
		f.change(sim.Version("v2"))
		f.wantIngress("app-v1", "edge [wildcard:*.example.org,app-v1.example.org] app-v1.example.org "+everyPathTo("app-v1"))
		for name, stack := range map[string]string{
			"app-v1-traffic-segment": "app-v1", "app-v2-traffic-tap": "app-v1",
			"app-v2-traffic-match-0": "app-v2", "app-v2-traffic-shadow": "app-v2",
		} {
			f.wantIngress(name, everyField+everyPathTo(stack))
		}
	})
	t.Run("central mode", func(t *testing.T) {
		const paths = "[/api:P>app-v1 /api:P>app-v2 /ping:E>app-v1 /ping:E>app-v2 /old:I>app-v1 /old:I>app-v2]"
		f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, withEveryIngressField, inCentralMode)
		f.wantIngress("app", everyField+paths)

		f.change(spec(`ingress: {path: /both}`), sim.Traffic(sim.Split{"v2": 100}))
		f.wantStalled(f.set(), v1.ReasonInvalidSpec, "both path and paths")
		f.wantIngress("app", everyField+everyPathTo("app-v2"))

		f.change(sim.ViaIngress)
		f.wantIngress("app", "- [] app.example.org [/:I>app-v2]")
		wantEqual(t, "the record", get[*networkingv1.Ingress](f, "app").Annotations[v1.AnnotationManagedFields], "")
	})
}

func TestClassAndTLSAreTheControllersOnlyWhileTheBlockHasThem(t *testing.T) {
	const segment, rest = "app-v1-traffic-segment", " app.example.org [/:I>app-v1]"
	byOthers := func(ingress *networkingv1.Ingress) {
		ingress.Spec.IngressClassName, ingress.Spec.TLS = new("theirs"), []networkingv1.IngressTLS{{SecretName: "theirs"}}
	}
	f := deploy(t)
	edit(f, segment, byOthers)
	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v1": 50, "v2": 50}))
	f.wantIngress(segment, "theirs [theirs:]"+rest)

	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Ingress.ClassName = "edge" })
	f.wantIngress(segment, "edge [theirs:]"+rest)
	edit(f, segment, byOthers)
	f.wantIngress(segment, "edge [theirs:]"+rest)

	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Ingress.ClassName = "" })
	f.wantIngress(segment, "- [theirs:]"+rest)
}

func TestAnIgnoredEditOfClassTLSOrPathsIsReported(t *testing.T) {
	f := deploy(t)
	f.change(withEveryIngressField)
	f.wantIgnored("spec.ingress.paths, spec.ingress.className, spec.ingress.tls has no effect")
}
