package gateway

import (
	"slices"
	"testing"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	ownService     = `{group: "", kind: Service, name: app}`
	foreignService = `{group: "", kind: Service, name: pay, namespace: bank, port: 80}`
)

func parents(t *testing.T, list string) []gwv1.ParentReference {
	t.Helper()
	return fromYAML[gwv1.CommonRouteSpec](t, "parentRefs: ["+list+"]").ParentRefs
}

func TestWhichParentsARouteMayHave(t *testing.T) {
	const foreign = "spec.grpcRoute.parentRefs[0] is Service bank/pay port 80, whose callers"
	for name, c := range map[string]struct{ asked, live, refused, kept string }{
		"our Service":              {asked: ownService},
		"our namespace, spelled":   {asked: `{group: core, kind: Service, name: app, namespace: shop}`},
		"a Gateway elsewhere":      {asked: `{name: public, namespace: infra}`},
		"a Service elsewhere":      {asked: foreignService, live: ownService, refused: foreign},
		"one that the route has":   {asked: foreignService, live: foreignService, kept: foreign},
		"a ServiceEntry elsewhere": {asked: `{group: a, kind: ServiceEntry, name: b, namespace: bank}`, refused: "bank/b"},
		"no group":                 {asked: `{kind: Service, name: app}`, refused: `add group: ""`},
		"the default group": {
			asked: `{group: gateway.networking.k8s.io, kind: Service, name: app}`, refused: `add group: ""`,
		},
		"more ports of one that it has": {
			asked: `{group: "", kind: Service, name: pay, namespace: bank}`, live: foreignService, refused: "bank/pay",
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := &gwv1.HTTPRoute{}
			live.Spec.ParentRefs = parents(t, c.live)
			refused, kept := GRPC.checkMeshParents("shop", &v1.HTTPRoute{ParentRefs: parents(t, c.asked)}, live)
			wantWords(t, refused, c.refused)
			wantWords(t, kept, c.kept)
		})
	}
}

func TestAMeshIsClaimedByItsServiceAndAGatewayByHostNames(t *testing.T) {
	const mesh, gateway = "app on Service shop/app for shop", "a.test on Gateway shop/public"
	for list, want := range map[string][]string{
		ownService:                      {mesh},
		`{name: public}`:                {gateway},
		`{name: public}, ` + ownService: {gateway, mesh},
	} {
		route := fromYAML[gwv1.HTTPRoute](t, `metadata: {namespace: shop}, spec: {hostnames: [a.test], rules: [{}]}`)
		route.Spec.ParentRefs = parents(t, list)
		var got []string
		for _, host := range HTTP.servedHosts(route) {
			for _, match := range HTTP.matchesOn(route, host) {
				got = append(got, host+" on "+match.Front)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s claims %q, want %q", list, got, want)
		}
	}
}

func TestNeighboursInAMeshShareTheServiceWhateverTheirHostNames(t *testing.T) {
	for name, c := range map[string]struct{ namespace, parent, want string }{
		"the same Service":   {"shop", ownService, "would take requests"},
		"another Service":    {"shop", `{group: "", kind: Service, name: other}`, ""},
		"a consumer's route": {"team", `{group: "", kind: Service, name: app, namespace: shop}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			in.StackSet.Namespace, in.StackSet.Spec.HTTPRoute.ParentRefs = "shop", parents(t, ownService)
			other := fromYAML[gwv1.HTTPRoute](t, `spec: {hostnames: [b.test], rules: [{}], parentRefs: [`+c.parent+`]}`)
			other.Namespace = c.namespace
			in.Neighbours = model.Objects{other}
			wantWords(t, read(in, nil).CheckMatchAndMirror(sticky()), c.want)
		})
	}
}
