package gateway

import (
	"slices"
	"strconv"
	"testing"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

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

func TestTheLimitsOfMatchAndMirror(t *testing.T) {
	type asked = router.MatchAndMirror
	type rule = v1.HTTPRouteRule
	matching := func(names ...string) asked { return asked{Match: []v1.Match{{Headers: headerTests(names...)}}} }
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
		"a cookie":       {nil, asked{Match: []v1.Match{{Cookies: headerTests("a")}}}, "has cookies"},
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
