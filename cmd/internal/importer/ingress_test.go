package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestOnlySkippersIngressGetsWeights(t *testing.T) {
	const class = "  ingressClassName: skipper\n"
	const filter, foreign = "zalando.org/skipper-filter", "nginx.ingress.kubernetes.io"
	ingressClass := func(metadata, controller string) []string {
		return []string{"apiVersion: v1\nkind: Secret", "apiVersion: networking.k8s.io/v1\nkind: IngressClass\nmetadata: " +
			metadata + "\nspec: {controller: " + controller + "}\n---\napiVersion: v1\nkind: Secret"}
	}
	public := []string{class, "  ingressClassName: public\n"}
	plain := []string{filter, "example.org/filter", foreign, "example.org"}
	for _, test := range []struct {
		name   string
		edits  []string
		choice IngressChoice
		want   bool
	}{
		{"its class", nil, IngressAuto, true},
		{"its class, but kept", nil, IngressKeep, false},
		{"another class", slices.Concat(public, plain), IngressAuto, false},
		{"another class, by choice", slices.Concat(public, plain), IngressSkipper, true},
		{"another class with its filter", slices.Concat(public, plain[2:]), IngressAuto, true},
		{"a class of its controller", slices.Concat(public, ingressClass("{name: public}", "zalando.org/skipper")), "", true},
		{"a class that only has its name", ingressClass("{name: skipper}", "example.org/other"), "", false},
		{"no class", slices.Concat([]string{class, ""}, plain), IngressAuto, true},
		{"no class, and a foreign annotation", []string{class, ""}, IngressAuto, false},
		{"the class in an annotation", slices.Concat([]string{class, "", filter, classAnnotation}, plain[2:]), "", false},
		{
			"another default class",
			slices.Concat([]string{class, ""}, plain, ingressClass(
				`{name: main, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}`, "k8s.io/ingress-nginx")),
			IngressAuto, false,
		},
	} {
		result := importOne(sample(t, "deployment", test.edits...), Options{Ingress: test.choice})
		stays := slices.ContainsFunc(result.Staying, func(o Omission) bool { return o.Object == "Ingress/web" })
		if got := result.StackSet.Spec.Ingress != nil; got != test.want || stays == test.want {
			t.Errorf("%s: spec.ingress is set: %t, and the Ingress stays: %t", test.name, got, stays)
		}
	}
}

func TestNoHostGainsAPath(t *testing.T) {
	rule := func(host string, paths ...string) string {
		var text strings.Builder
		text.WriteString("    - host: " + host + "\n      http:\n        paths:\n")
		for _, path := range paths {
			fmt.Fprintf(&text,
				"          - {path: %s, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}\n", path)
		}
		return text.String()
	}
	const last = "images, port: {number: 80}}}}\n"
	result := importOne(sample(t, "deployment", last,
		last+rule("fewer.example.org", "/app")+rule("more.example.org", "/admin", "/app", "/extra")), Options{})
	ingress := result.StackSet.Spec.Ingress
	if !slices.Equal(ingress.Hosts, []string{"web.example.org", "more.example.org"}) || len(ingress.Paths) != 2 {
		t.Errorf("got %+v", ingress)
	}
	for _, path := range []string{"spec.rules[1].http.paths[0]", "spec.rules[2].http.paths[2]"} {
		if !slices.ContainsFunc(result.Omissions, func(o Omission) bool { return o.Path == path }) {
			t.Errorf("%s is not listed", path)
		}
	}
}
