package scenarios

import (
	"context"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/gateway"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var httpRoutes = schema.GroupVersion(gwv1.GroupVersion).WithResource("httproutes")

func withGatewayCRDs(ctx context.Context, resources ...string) func(sandbox.CRDs) (sandbox.CRDs, error) {
	return sandbox.WithGatewayCRDs(ctx, resources...)
}

// addHTTPRoute puts an HTTPRoute beside the Ingress, for the same host.
func addHTTPRoute(set *zv1.StackSet) {
	set.Spec.HTTPRoute = &zv1.HTTPRoute{
		ParentRefs:  []gwv1.ParentReference{{Name: gateway.Name}},
		Hostnames:   []gwv1.Hostname{gwv1.Hostname(set.Spec.Ingress.Hosts[0])},
		BackendPort: appPort,
	}
}

func dropIngress(set *zv1.StackSet) { set.Spec.Ingress = nil }

func swapToHTTPRoute(set *zv1.StackSet) {
	addHTTPRoute(set)
	dropIngress(set)
}

// routed replaces fields of spec.httpRoute, given in YAML's flow style. Others stay.
func (s *scenario) routed(fields string) edit {
	s.t.Helper()
	var given zv1.HTTPRoute
	require.NoError(s.t, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &given))
	return func(set *zv1.StackSet) {
		if given.ParentRefs != nil {
			set.Spec.HTTPRoute.ParentRefs = given.ParentRefs
		}
		if given.Rules != nil {
			set.Spec.HTTPRoute.Rules = given.Rules
		}
	}
}

func (s *scenario) httpRoute(t require.TestingT, name string) *gwv1.HTTPRoute {
	object, err := s.cluster.Dynamic.Resource(httpRoutes).Namespace(s.namespace).Get(s.t.Context(), name,
		metav1.GetOptions{})
	require.NoError(t, err)
	route := new(gwv1.HTTPRoute)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, route))
	return route
}

// awaitRouted waits until the HTTPRoute's first rule has just these backends, acknowledged or not.
func (a *app) awaitRouted(wanted weights) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) { assert.Equal(t, wanted, a.routedWeights(t)) })
}

func (a *app) routedWeights(t require.TestingT) weights {
	routed := weights{}
	for _, backend := range a.httpRoute(t, a.name).Spec.Rules[0].BackendRefs {
		routed[strings.TrimPrefix(string(backend.Name), a.name+"-")] = zv1.Weight(*backend.Weight)
	}
	return routed
}
