package router

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	"github.com/zalando/skipper/eskip"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/router/skipper"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// notComparable matches what only a later Skipper parses, and the one predicate that the controller keeps for itself.
var notComparable = regexp.MustCompile(`-[0-9.]|<forward>|TrafficSegment\(`)

// compareSyntax holds the controller's verdict on a text, wherever it may stand, to that of Skipper's parser.
func compareSyntax(t *testing.T, text string) {
	t.Helper()
	if notComparable.MatchString(text) {
		return
	}
	compare := func(place string, routing zv1.Routing, valid bool) {
		if err := (skipper.Router{}).CheckNew(&routing); (err == nil) != valid {
			t.Fatalf("%q as %s: Skipper takes it: %v, and the controller says: %v", text, place, valid, err)
		}
	}
	hosts := []string{"app.example.org"}
	inAnnotation := func(key string, valid bool) {
		block := &zv1.Ingress{
			Metadata: zv1.Metadata{Annotations: map[string]string{key: text}},
			Hosts:    hosts, BackendPort: intstr.FromInt32(8080),
		}
		compare(key, zv1.Routing{Ingress: block}, valid)
	}
	inGroup := func(route rgv1.RouteGroupRouteSpec, valid bool) {
		block := &zv1.RouteGroup{Hosts: hosts, BackendPort: 8080, Routes: []rgv1.RouteGroupRouteSpec{route}}
		compare(fmt.Sprint(route), zv1.Routing{RouteGroup: block}, valid)
	}

	filters, err := eskip.ParseFilters(text)
	inAnnotation("zalando.org/skipper-filter", err == nil)
	inGroup(rgv1.RouteGroupRouteSpec{Filters: []string{text}}, err == nil && len(filters) == 1)

	predicates, err := eskip.ParsePredicates(text)
	inAnnotation("zalando.org/skipper-predicate", err == nil)
	inGroup(rgv1.RouteGroupRouteSpec{Predicates: []string{text}}, err == nil && len(predicates) == 1)

	// Parse goes on to judge addresses, and the arguments of predicates that it knows by name.
	_, err = eskip.Parse(text)
	inAnnotation("zalando.org/skipper-routes", err == nil || !strings.HasPrefix(err.Error(), "parse failed"))
}

func validTexts() []string {
	return []string{
		"a_1(1, .5, 2.5) -> b(\"c\\\"\", `d\\``) // e\n -> f(/[/\\]]\\//)",
		`* && A(,1) && B()`,
		`A() && * -> a() -> "http://b"`,
		`;a: * -> <shunt>;; b: A() -> c() -> <r, "http://a", "http://b">; c: * -> <"http://a">`,
		"a //\n: * -> <loopback>; b: * -> <dynamic>;",
		"",
	}
}

// Every text is tried that lies one insertion, replacement, deletion or cut away from a valid one.
func TestSyntaxAgreesWithSkipper(t *testing.T) {
	pieces := slices.Concat(
		strings.Split("()[]<>,:;*&-/\\\"`'.1ae_ \n\t\u00a0é", ""),
		[]string{"", "&&", "->", "//", "a()", `"s"`, "/p/", "<shunt>", "a:", "\x85", "\xa0"},
	)
	for _, text := range validTexts() {
		for at := range len(text) + 1 {
			compareSyntax(t, text[:at])
			compareSyntax(t, text[at:])
			for _, piece := range pieces {
				compareSyntax(t, text[:at]+piece+text[at:])
				compareSyntax(t, text[:at]+piece+text[min(at+1, len(text)):])
			}
		}
	}
}

func FuzzSyntaxAgainstSkipper(f *testing.F) {
	for _, text := range validTexts() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 256<<10 {
			t.Skip("the text is over the controller's limit")
		}
		compareSyntax(t, text)
	})
}
