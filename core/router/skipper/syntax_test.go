package skipper

import (
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func annotated(key, text string) *v1.Routing {
	routing := viaIngress()
	routing.Ingress.Metadata.Annotations = map[string]string{key: text}
	return &routing
}

func TestSyntaxOfAnnotations(t *testing.T) {
	for _, c := range []struct{ key, text, want string }{
		{annotationFilter, `setResponseHeader("X-A", "b")`, ""},
		{annotationFilter, "noSuchFilter(1, .5, -2.5, /[/]\\//, `a\\``) // why\n -> b(\"\\\"\")", ""},
		{annotationFilter, " // nothing yet", ""},
		{annotationFilter, `setResponseHeader("X-A", "b"`, `filter"] has a syntax error, as it ends where Skipper`},
		{annotationFilter, `a("é") b()`, `at character 8 Skipper expects "->"`},
		{annotationFilter, `a() ->`, "ends where Skipper expects a filter"},
		{annotationFilter, `a("b)`, "at character 3 is not closed"},
		{annotationFilter, `a('b')`, "in double quotes"},
		{annotationFilter, `a(1e3)`, "at character 4"},
		{annotationFilter, `a(1.)`, "at character 3"},
		{annotationRateLimit, `ratelimit(20, 1m)`, `ratelimit"] has a syntax error`},
		{annotationPredicate, `* && NoSuchPredicate()`, ""},
		{annotationPredicate, `A() || B()`, `expects "&&"`},
		{annotationPredicate, `A() -> B()`, `expects "&&"`},
		{annotationRoutes, `Path("/a") -> status(403) -> <shunt>`, ""},
		{annotationRoutes, `a: * -> <forward>; b: B() -> <random, "http://a", "http://b">;`, ""},
		{annotationRoutes, `a: * -> status(403)`, `ends where Skipper expects "->"`},
		{annotationRoutes, `a: * -> <shunt> b: * -> <shunt>`, `expects ";"`},
		{annotationRoutes, `* -> <shunt>;`, "the route has no name"},
		{annotationBackend, `(`, ""},
		{annotationFilter, "a()" + strings.Repeat(" ", maxAnnotationBytes-3), ""},
		{annotationFilter, "a()" + strings.Repeat(" ", maxAnnotationBytes-2), "the limit is 262144"},
	} {
		t.Run(fmt.Sprintf("%.30s", c.text), func(t *testing.T) {
			wantWords(t, textOf(checkSyntax(annotated(c.key, c.text))), c.want)
		})
	}
}

func TestSyntaxOfRouteGroups(t *testing.T) {
	for name, c := range map[string]struct {
		predicates, filters []string
		want                string
	}{
		"valid":         {[]string{"A()", "* && B(1)"}, []string{`a("b")`}, ""},
		"a filter":      {nil, []string{"a()", "b("}, "spec.routegroup.routes[0].filters[1] has a syntax error"},
		"a predicate":   {[]string{"A"}, nil, "spec.routegroup.routes[0].predicates[0] has a syntax error"},
		"a chain":       {nil, []string{"a() -> b()"}, "has 2 filters, and Skipper wants one"},
		"an empty item": {[]string{""}, nil, "has 0 predicates"},
		"too long":      {[]string{"A()"}, []string{strings.Repeat("(", maxGroupBytes)}, "the limit is 3145728"},
	} {
		t.Run(name, func(t *testing.T) {
			routing := viaGroup()
			route := &routing.RouteGroup.Routes[0]
			route.Predicates, route.Filters = c.predicates, c.filters
			wantWords(t, textOf(Router{}.CheckNew(&routing)), c.want)
		})
	}
}

func typicalBlocks() *v1.Routing {
	routing := annotated(annotationFilter, `setResponseHeader("X-Frame-Options", "DENY") -> ratelimit(20, "1m")`)
	routing.Ingress.Metadata.Annotations[annotationPredicate] = `Method("GET")`
	routing.RouteGroup = viaGroup().RouteGroup
	routing.RouteGroup.Routes[0].Filters = []string{`oauthTokeninfoAllScope("uid", "orders.read")`, "compress()"}
	return routing
}

func TestValidSyntaxCostsNoAllocation(t *testing.T) {
	routing := typicalBlocks()
	allocations := testing.AllocsPerRun(10, func() { wantWords(t, textOf(checkSyntax(routing)), "") })
	wantEqual(t, "allocations", allocations, 0)
}

func BenchmarkSyntax(b *testing.B) {
	routing := typicalBlocks()
	for b.Loop() {
		if err := checkSyntax(routing); err != nil {
			b.Fatal(err)
		}
	}
}

// FuzzSyntax also repeats its input up to the limit, where a parser that is not linear would take minutes.
func FuzzSyntax(f *testing.F) {
	seeds := []string{`a("b", 1) -> c(/[/]/)`, "A() && *", `a: * -> <r, "b">;`, "//\n", "// c", "\u00a0a()", `"\`, "/["}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		watchdog := time.AfterFunc(20*time.Second, func() { panic(fmt.Sprintf("the parser hangs on %q", text)) })
		defer watchdog.Stop()
		longest := strings.Repeat(text, maxAnnotationBytes/max(len(text), 1))
		for _, key := range eskipAnnotations() {
			if refusal := textOf(checkSyntax(annotated(key, longest))); len(refusal) > 250 {
				t.Errorf("the refusal has %d bytes", len(refusal))
			}
		}
		if count, err := parsePredicates(text); err == nil {
			wantEqual(t, "the predicates that are kept", len(predicatesIn(text)), count)
			joined, err := parsePredicates(joinExpressions("True()", " && ", text))
			wantWords(t, textOf(err), "")
			wantEqual(t, "the predicates after a join", joined, count+1)
		}
	})
}
