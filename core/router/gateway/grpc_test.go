package gateway

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const exactGet = `method: {type: Exact, service: shop.Cart, method: Get}`

// grpcInput has a grpcRoute in place of the httpRoute, with some further fields.
func grpcInput(t *testing.T, fields string) *router.Input {
	t.Helper()
	in := newInput()
	const required = `parentRefs: [{name: public}], hostnames: [app.example.org], backendPort: 80, `
	block := fromYAML[v1.GRPCRoute](t, required+fields)
	in.StackSet.Namespace, in.StackSet.Spec.Routing = "shop", v1.Routing{GRPCRoute: block}
	return in
}

func readGRPC(in *router.Input) *route {
	return GRPC.readRoute(in, nil, traffic.Weights{traffic.Total, 0})
}

func TestAGRPCRouteComesBackFromItsViewUnchanged(t *testing.T) {
	const filters = `filters: [{type: ExtensionRef, extensionRef: {group: a, kind: B, name: c}},
		{type: RequestMirror, requestMirror: {backendRef: {name: m}, percent: 3}},
		{type: RequestHeaderModifier, requestHeaderModifier: {remove: [a]}},
		{type: ResponseHeaderModifier, responseHeaderModifier: {remove: [b]}}]`
	spec := fromYAML[gwv1.GRPCRouteSpec](t, `parentRefs: [{name: public}], hostnames: [a.test], rules: [{},
		{name: all, sessionPersistence: {sessionName: s}, `+filters+`, backendRefs: [{name: b, weight: 2, `+filters+`}],
		matches: [{}, {`+exactGet+`}, {headers: [{type: RegularExpression, name: a, value: b}]}]}]`)
	if diff := cmp.Diff(*spec, specToGRPC(&routeFromGRPC(&gwv1.GRPCRoute{Spec: *spec}).Spec)); diff != "" {
		t.Error(diff)
	}

	part := rapid.Ptr(rapid.StringMatching(`[a/%2F.\\ é]{1,5}`), true)
	rapid.Check(t, func(t *rapid.T) {
		method := &gwv1.GRPCMethodMatch{
			Type: new(gwv1.GRPCMethodMatchRegularExpression), Service: part.Draw(t, "service"), Method: part.Draw(t, "method"),
		}
		if method.Service == nil && method.Method == nil {
			method = nil
		}
		if diff := cmp.Diff(method, methodOf(pathOf(method))); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAHeaderRuleRepeatsTheMethod(t *testing.T) {
	const (
		stable    = `backendRefs: [{group: "", kind: Service, name: app-v1, port: 80, weight: 100}]`
		candidate = `backendRefs: [{group: "", kind: Service, name: app-v2, port: 80, weight: 100}]`
		beta      = `headers: [{type: Exact, name: beta, value: "1"}]`
		mirror    = `filters: [{type: RequestMirror, requestMirror: ` +
			`{percent: 10, backendRef: {group: "", kind: Service, name: app-v2, port: 80}}}]`
	)
	r := readGRPC(grpcInput(t, `rules: [{matches: [{`+exactGet+`}]}, {}]`))
	asked := router.MatchAndMirror{Candidate: 1, Mirror: 1000, Match: []v1.Match{{Headers: headerTests("beta")}}}
	wantWords(t, r.CheckMatchAndMirror(asked), "")

	_, spec := r.render(router.WeightsOf(r.split.Shares), asked, change.Task{})
	want := fromYAML[gwv1.GRPCRouteSpec](t, `rules: [
		{matches: [{`+exactGet+`}], `+stable+`, `+mirror+`}, {`+stable+`, `+mirror+`},
		{matches: [{`+exactGet+`, `+beta+`}], `+candidate+`}, {matches: [{`+beta+`}], `+candidate+`}]`)
	if diff := cmp.Diff(want.Rules, specToGRPC(spec).Rules); diff != "" {
		t.Error(diff)
	}
}

func TestRefusalsNameTheGRPCRoute(t *testing.T) {
	const modifier = `{type: RequestHeaderModifier, requestHeaderModifier: {remove: [a]}}`
	g := Router{Protocol: GRPC}
	in := grpcInput(t, `rules: [{filters: [`+modifier+`, `+modifier+`]}]`)
	wantWords(t, g.CheckNew(&in.StackSet.Spec.Routing), "spec.grpcRoute.rules[0].filters[1].type")
	wantWords(t, readGRPC(in).CheckMatchAndMirror(sticky()), "gRPC clients keep no cookies")
	wantWords(t, readGRPC(in).State().Unconfirmed, "GRPCRoute app does not exist yet")
	in.StackSet.Spec.GRPCRoute.BackendPort = 0
	wantWords(t, g.Validate(&in.StackSet.Spec.Routing), "spec.grpcRoute.backendPort is 0")
}

func TestWhichGRPCRoutesRefuseAMatch(t *testing.T) {
	const ours = `method: {service: shop.Cart}`
	for match, want := range map[string]string{
		ours:                            "would take requests from GRPCRoute",
		exactGet:                        "",
		`method: {service: shop.Stock}`: "",
	} {
		t.Run(match, func(t *testing.T) {
			in := grpcInput(t, `rules: [{matches: [{`+ours+`}]}]`)
			other := fromYAML[gwv1.GRPCRoute](t, `metadata: {namespace: shop, name: other},
				spec: {parentRefs: [{name: public}], hostnames: [app.example.org], rules: [{matches: [{`+match+`}]}]}`)
			in.Neighbours = model.Objects{outline(other, model.StubOf(other).ObjectMeta)}
			asked := router.MatchAndMirror{Candidate: 1, Match: []v1.Match{{Headers: headerTests("beta")}}}
			wantWords(t, readGRPC(in).CheckMatchAndMirror(asked), want)
		})
	}
}

func TestAGRPCRouteLeavesAStacksHostToAnHTTPRoute(t *testing.T) {
	for hostname, want := range map[gwv1.Hostname]string{"web.example.org": "", "web.example.com": "app-v1.example.org"} {
		in := grpcInput(t, "")
		in.StackSet.Spec.HTTPRoute = newInput().StackSet.Spec.HTTPRoute
		in.StackSet.Spec.HTTPRoute.Hostnames = []gwv1.Hostname{hostname}
		wantWords(t, readGRPC(in).OwnHost(&in.Stacks[0]), want)
	}
}
