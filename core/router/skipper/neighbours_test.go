package skipper

import (
	"strings"
	"testing"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// otherIngress takes annotations as keys and values in turn.
func otherIngress(host, path string, annotations ...string) *networkingv1.Ingress {
	ingress := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "api"}}
	ingress.Spec.Rules = ingressRules{
		hosts: []string{host}, paths: withTypes(untyped(path)), services: make([]networkingv1.IngressServiceBackend, 1),
	}.render()
	for i := 0; i < len(annotations); i += 2 {
		metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, annotations[i], annotations[i+1])
	}
	return ingress
}

func otherGroup(route rgv1.RouteGroupRouteSpec) *rgv1.RouteGroup {
	group := &rgv1.RouteGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "api"}}
	group.Spec = rgv1.RouteGroupSpec{Hosts: []string{"app.example.org"}, Routes: []rgv1.RouteGroupRouteSpec{route}}
	return group
}

func TestWhichNeighboursRefuseAMatchOrAMirror(t *testing.T) {
	const (
		host      = "app.example.org"
		byIngress = "would take requests from Ingress team/api"
		byGroup   = "would take requests from RouteGroup team/api"
	)
	type route = rgv1.RouteGroupRouteSpec
	on := func(path string) func() v1.Routing {
		return func() v1.Routing {
			routing := viaIngress()
			routing.Ingress.Path = path
			return routing
		}
	}
	typed := func(paths ...v1.IngressPath) func() v1.Routing {
		return func() v1.Routing { return viaPaths(paths...) }
	}
	onlyGet := func() v1.Routing {
		routing := viaGroup()
		routing.RouteGroup.Routes[0].Methods = []rgv1.HTTPMethod{"GET"}
		return routing
	}
	with := func(path, predicate string) model.Object {
		return otherIngress(host, path, annotationPredicate, predicate)
	}
	withRoutes := func(routes string) model.Object { return otherIngress(host, "", annotationRoutes, routes) }
	prefix := otherIngress(host, "/api")
	prefix.Spec.Rules[0].HTTP.Paths[0].PathType = new(networkingv1.PathTypePrefix)
	tap := with("", "Weight(30)")
	tap.SetName("api-v2-traffic-tap")
	tap.SetOwnerReferences([]metav1.OwnerReference{{Kind: "Stack", Name: "api-v2"}})
	posts := route{PathSubtree: "/", Methods: []rgv1.HTTPMethod{"POST"}, Predicates: []string{"A()"}}

	for name, c := range map[string]struct {
		own       func() v1.Routing
		neighbour model.Object
		want      string
	}{
		"a path beside none":       {viaIngress, otherIngress(host, "/api"), byIngress},
		"a segment":                {viaIngress, with("/api", "TrafficSegment(0.00, 1.00)"), byIngress},
		"an empty segment":         {viaIngress, with("/api", "TrafficSegment(0.00, 0.00)"), ""},
		"another host":             {viaIngress, otherIngress("b", "/api"), ""},
		"every host, tied":         {viaIngress, otherIngress("", "/api"), ""},
		"every host, leading":      {viaIngress, otherIngress("", "/api", annotationPredicate, "A()"), byIngress},
		"a Prefix path":            {viaIngress, prefix, ""},
		"the prefix mode":          {viaIngress, otherIngress(host, "/api", annotationPathMode, "path-prefix"), ""},
		"a Path predicate":         {viaIngress, with("", `Path("/api") && A()`), ""},
		"a small weight":           {viaIngress, with("/api", "Weight(50)"), byIngress},
		"a safe weight":            {viaIngress, with("/api", "Weight(100)"), ""},
		"a custom route":           {viaIngress, withRoutes("a: A() -> <shunt>"), byIngress},
		"too many routes":          {viaIngress, withRoutes(strings.Repeat("a: * -> <shunt>;", 10_000)), "over 10000"},
		"a copy":                   {viaIngress, tap, ""},
		"a pattern beside no path": {viaIngress, otherGroup(route{PathRegexp: "[.]png$"}), byGroup},
		"a subtree beside no path": {viaIngress, otherGroup(route{PathSubtree: "/api"}), ""},
		"a tie":                    {on("/"), otherIngress(host, "/api"), ""},
		"the app for all else":     {on("/api"), otherIngress(host, ""), ""},
		"paths apart":              {on("/shop"), with("/api", "A()"), ""},
		"a path below":             {on("/shop"), with("/shop/cart", "A()"), byIngress},
		"a pattern":                {on("/shop"), with("/.*/cart", "A()"), byIngress},
		"below a second path":      {typed(untyped("/a"), untyped("/shop")), with("/shop/cart", "A()"), byIngress},
		"below a Prefix of ours":   {typed(subtree("/shop")), with("/shop/cart", "A()"), ""},
		"at a Prefix of ours": {
			typed(exact("/a"), subtree("/shop")), otherGroup(route{PathSubtree: "/shop/", Predicates: []string{"A()"}}), byGroup,
		},
		"a longer subtree":      {viaGroup, otherGroup(route{PathSubtree: "/api", Predicates: []string{"A()"}}), ""},
		"the same subtree":      {viaGroup, otherGroup(route{PathSubtree: "/", Predicates: []string{"A()"}}), byGroup},
		"a wildcard":            {viaGroup, otherGroup(route{Path: "/*rest", PathRegexp: "png"}), byGroup},
		"a subtree by the flag": {viaGroup, with("/", "A()"), byIngress},
		"one method":            {viaGroup, otherGroup(posts), byGroup},
		"methods apart":         {onlyGet, otherGroup(posts), ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(c.own)
			f.StackSet.Namespace = c.neighbour.GetNamespace()
			foreign := outline(c.neighbour, model.StubOf(c.neighbour).ObjectMeta)
			f.Neighbours = model.Objects{foreign}
			r := f.read()
			wantWords(t, textOf(r.CheckMatchAndMirror(router.MatchAndMirror{Candidate: 1, Match: []v1.Match{{}}})), c.want)
			wantWords(t, textOf(r.CheckMatchAndMirror(router.MatchAndMirror{Candidate: 1, Mirror: 1})), c.want)
		})
	}
}
