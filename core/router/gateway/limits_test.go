package gateway

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestValidate(t *testing.T) {
	redirect := v1.HTTPRouteRule{Filters: []gwv1.HTTPRouteFilter{{RequestRedirect: &gwv1.HTTPRequestRedirectFilter{}}}}
	for name, c := range map[string]struct {
		edit func(*v1.HTTPRoute)
		want string
	}{
		"the highest port": {func(b *v1.HTTPRoute) { b.BackendPort = 65535 }, ""},
		"a higher port":    {func(b *v1.HTTPRoute) { b.BackendPort = 65536 }, "backendPort is 65536"},
		"no port":          {func(b *v1.HTTPRoute) { b.BackendPort = 0 }, "backendPort is 0"},
		"no parent":        {func(b *v1.HTTPRoute) { b.ParentRefs = nil }, "parentRefs is empty"},
		"some redirect":    {func(b *v1.HTTPRoute) { b.Rules = []v1.HTTPRouteRule{redirect, {}} }, ""},
		"all redirect":     {func(b *v1.HTTPRoute) { b.Rules = []v1.HTTPRouteRule{redirect} }, "all redirect"},
		"our annotation": {
			func(b *v1.HTTPRoute) { b.Metadata.Annotations = map[string]string{v1.AnnotationAcknowledged: ""} },
			"is the controller's",
		},
	} {
		t.Run(name, func(t *testing.T) {
			routing := &newInput().StackSet.Spec.Routing
			c.edit(routing.HTTPRoute)
			wantWords(t, Router{}.Validate(routing), c.want)
		})
	}
}

func TestOnlyStacksWithWeightCountAgainstTheLimitOfBackends(t *testing.T) {
	r := read(newInput(), nil)
	sixteen := slices.Repeat(traffic.Weights{1}, 16)
	wantWords(t, r.CheckWeights(slices.Concat(sixteen, traffic.Weights{0})), "")
	wantWords(t, r.CheckWeights(slices.Concat(sixteen, traffic.Weights{1})), "16 Stacks")
}

func TestAStatedLimitOfBackends(t *testing.T) {
	in := newInput()
	for _, name := range []string{"app-v3", "app-v4"} {
		stack := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name}}
		in.Stacks = append(in.Stacks, model.Stack{Stack: stack, ServiceName: name})
		in.Backends = append(in.Backends, router.Backend{})
	}
	in.StackSet.Spec.HTTPRoute.MaxBackends = 2
	live := liveRoute(in)
	live.Spec.Rules[0].BackendRefs = read(in, nil).backends(traffic.Weights{5000, 2500, 2500, 0})
	for name, c := range map[string]struct {
		weights traffic.Weights
		want    string
	}{
		"two others":           {traffic.Weights{0, 0, 5000, 5000}, ""},
		"the three it has":     {traffic.Weights{8000, 1000, 1000, 0}, ""},
		"three with a new one": {traffic.Weights{5000, 2500, 0, 2500}, "2 Stacks by spec.httpRoute.maxBackends"},
	} {
		t.Run(name, func(t *testing.T) { wantWords(t, read(in, live).CheckWeights(c.weights), c.want) })
	}
}

func TestTheLimitsOfMatchAndMirror(t *testing.T) {
	type asked = router.MatchAndMirror
	type rule = v1.HTTPRouteRule
	matching := func(names ...string) asked { return asked{Match: []v1.Match{{Headers: headerTests(names...)}}} }
	cookies := func(tests ...v1.ValueMatch) asked { return asked{Match: []v1.Match{{Cookies: tests}}} }
	long := func(name string) v1.ValueMatch { return v1.ValueMatch{Name: name, Value: strings.Repeat("x", 300)} }
	var names []string
	for i := range 17 {
		names = append(names, "h"+strconv.Itoa(i))
	}
	withFilters := func(n int) []rule { return []rule{{Filters: make([]gwv1.HTTPRouteFilter, n)}} }
	withMatches := func(n int) []rule { return []rule{{Matches: make([]gwv1.HTTPRouteMatch, n)}} }
	testsTenant := []rule{{Matches: []gwv1.HTTPRouteMatch{{Headers: headerMatches(headerTests("Tenant"))}}}}
	for name, c := range map[string]struct {
		rules []rule
		asked asked
		want  string
	}{
		"16 rules":       {make([]rule, 8), matching("a"), ""},
		"18 rules":       {make([]rule, 9), matching("a"), "makes 18 rules"},
		"128 matches":    {withMatches(64), matching("a"), ""},
		"130 matches":    {withMatches(65), matching("a"), "with 130 matches"},
		"16 headers":     {nil, matching(names[:16]...), ""},
		"17 headers":     {nil, matching(names...), "over 16 headers"},
		"16 filters":     {withFilters(15), asked{Mirror: 1}, ""},
		"17 filters":     {withFilters(16), asked{Mirror: 1}, "past the 16 filters"},
		"a header twice": {testsTenant, matching("tenant"), "the header tenant twice"},
		"3 cookies":      {nil, cookies(headerTests(names[:3]...)...), ""},
		"4 cookies":      {nil, cookies(headerTests(names[:4]...)...), "match[0] has 4 cookies"},
		"long cookies":   {nil, cookies(long("a"), long("b"), long("c")), "may have 4096"},
		"cookies and their header": {
			nil, asked{Match: []v1.Match{{Headers: headerTests("cookie"), Cookies: headerTests("a")}}}, "Cookie twice",
		},
		"15 rules with pins": {make([]rule, 5), sticky(), ""},
		"18 rules with pins": {make([]rule, 6), sticky(), "spec.release.sticky copies each of spec.httpRoute.rules"},
		"pins and the header": {
			[]rule{{Matches: []gwv1.HTTPRouteMatch{{Headers: headerMatches(headerTests("cookie"))}}}}, sticky(), "Cookie twice",
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			in.StackSet.Spec.HTTPRoute.Rules = c.rules
			wantWords(t, read(in, nil).CheckMatchAndMirror(c.asked), c.want)
		})
	}
}

func TestTraefikCannotMirror(t *testing.T) {
	for controller, want := range map[gwv1.GatewayController]string{
		"traefik.io/gateway-controller": "Traefik serves the HTTPRoute",
		"example.org/other":             "",
	} {
		in := newInput()
		live := liveRoute(in, answer("public", 1))
		live.Status.Parents[0].ControllerName = controller
		wantWords(t, read(in, live).CheckMatchAndMirror(router.MatchAndMirror{Mirror: 1}), want)
	}
}
