package skipper

import (
	"cmp"
	"strings"
	"testing"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func untyped(path string) v1.IngressPath { return v1.IngressPath{Path: path} }

func subtree(path string) v1.IngressPath {
	return v1.IngressPath{Path: path, PathType: networkingv1.PathTypePrefix}
}

func exact(path string) v1.IngressPath {
	return v1.IngressPath{Path: path, PathType: networkingv1.PathTypeExact}
}

func viaPaths(paths ...v1.IngressPath) v1.Routing {
	routing := viaIngress()
	routing.Ingress.Paths = paths
	return routing
}

func TestWhichIngressBlocksAreRefused(t *testing.T) {
	for block, want := range map[string]string{
		`paths: [{path: /a/, pathType: Prefix}, {path: /a.b, pathType: Exact}]`:           "",
		`paths: [{path: ""}, {path: "//x"}]`:                                              "",
		`{className: edge, metadata: {annotations: {kubernetes.io/ingress.class: edge}}}`: "",
		`tls: [{hosts: ["*.example.org"]}, {secretName: a.b}]`:                            "",

		`{path: /, paths: [{path: /a}]}`:                                            "spec.ingress has both path and paths",
		`paths: [{path: /a, pathType: Exact}, {path: /a, pathType: Prefix}]`:        `paths[1] is "/a" and`,
		`paths: [{path: /a-b}, {path: /}, {path: /a/b}]`:                            `[2] is "/a/b" and paths[0]`,
		`paths: [{path: /é}, {path: /_}]`:                                           "one route id",
		`paths: [{path: a}]`:                                                        "spec.ingress.paths[0].path is relative",
		`paths: [{path: "", pathType: Prefix}]`:                                     "spec.ingress.paths[0].path is relative",
		`paths: [{path: /a//b, pathType: Exact}]`:                                   "paths[0].path has an empty segment",
		`paths: [{path: /a/.., pathType: Prefix}]`:                                  "one of dots",
		`paths: [{path: /./a, pathType: Prefix}]`:                                   "one of dots",
		`paths: [{path: /a%2Fb, pathType: Prefix}]`:                                 "an encoded slash",
		`paths: [{path: /, pathType: prefix}]`:                                      `paths[0].pathType is "prefix"`,
		`className: Edge`:                                                           `spec.ingress.className is "Edge"`,
		`{className: a, metadata: {annotations: {kubernetes.io/ingress.class: b}}}`: "remove the annotation",
		`tls: [{hosts: [""]}]`:                                                      "spec.ingress.tls[0].hosts[0]",
		`tls: [{hosts: ["a.*.org"]}]`:                                               "write a wildcard",
		`tls: [{secretName: A}]`:                                                    "spec.ingress.tls[0].secretName",

		"hosts: [" + strings.Repeat("a,", 501) + "]\npaths: [{path: /a}, {path: /b}]": "for each host, has 1002 items",
		"tls: [{hosts: [" + strings.Repeat("a,", 1000) + "]}, {}]":                    "by its hosts, has 1001 items",
	} {
		routing, r := viaIngress(), Router{}
		if err := yaml.UnmarshalStrict([]byte(block), routing.Ingress); err != nil {
			t.Fatal(err)
		}
		wantWords(t, textOf(cmp.Or(r.CheckLimits(&routing), r.Validate(&routing), r.CheckNew(&routing))), want)
	}
}

func TestPathsAreComparedByWhatTheyServe(t *testing.T) {
	single := viaIngress()
	single.Ingress.Path = "/a"
	for name, c := range map[string]struct {
		a, b v1.Routing
		same bool
	}{
		"path and paths": {single, viaPaths(untyped("/a")), true},
		"another order":  {viaPaths(exact("/c"), subtree("/b")), viaPaths(subtree("/b"), exact("/c")), true},
		"another type":   {single, viaPaths(subtree("/a")), false},
		"one more":       {single, viaPaths(untyped("/a"), untyped("/b")), false},
	} {
		wantEqual(t, name, samePaths(&c.a, &c.b), c.same)
		wantEqual(t, name+", swapped", samePaths(&c.b, &c.a), c.same)
	}
}

func TestWhatAnIngressClaimsOfItsHost(t *testing.T) {
	const host = "app.example.org"
	ingress := &networkingv1.Ingress{Spec: networkingv1.IngressSpec{IngressClassName: new("edge")}}
	ingress.Spec.Rules = ingressRules{
		hosts: []string{host}, paths: withTypes(exact("/a"), subtree("/b/"), untyped("/c")),
		services: make([]networkingv1.IngressServiceBackend, 2),
	}.render()
	group := &rgv1.RouteGroup{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{annotationGroupClass: "edge"}}}
	group.Spec.Routes = []rgv1.RouteGroupRouteSpec{{Path: "/a"}, {PathSubtree: "/b"}, {PathSubtree: "/c"}}
	wantEqual(t, "the claims", matchesOn(ingress, host), matchesOn(group, host))
}
