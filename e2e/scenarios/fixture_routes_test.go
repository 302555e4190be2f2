package scenarios

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/e2e/sandbox/history"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	routeGroupsFlag = "--enable-routegroup-support"
	switchTTL       = 2 * time.Second
)

var (
	switchTTLFlag = "--ingress-source-switch-ttl=" + switchTTL.String()

	centralMode = annotatedWith(zv1.AnnotationTrafficSegments, "central")
	segmentMode = annotatedWith(zv1.AnnotationTrafficSegments, "true")
)

// addRouteGroup puts a RouteGroup beside the Ingress, for the same hosts.
func addRouteGroup(set *zv1.StackSet) {
	set.Spec.RouteGroup = &zv1.RouteGroup{
		Hosts:       set.Spec.Ingress.Hosts,
		BackendPort: appPort,
		Routes:      []rgv1.RouteGroupRouteSpec{{PathSubtree: "/"}},
	}
}

func swapToRouteGroup(set *zv1.StackSet) {
	addRouteGroup(set)
	set.Spec.Ingress = nil
}

func swapToIngress(set *zv1.StackSet) {
	set.Spec.Ingress = &zv1.Ingress{Hosts: set.Spec.RouteGroup.Hosts, BackendPort: intstr.FromInt32(appPort)}
	set.Spec.RouteGroup = nil
}

func (s *scenario) routeGroup(t require.TestingT, name string) *rgv1.RouteGroup {
	object, err := s.cluster.Dynamic.Resource(routeGroupResource).Namespace(s.namespace).Get(s.t.Context(), name,
		metav1.GetOptions{})
	require.NoError(t, err)
	group := new(rgv1.RouteGroup)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, group))
	return group
}

// centralWeights returns the weights in the central Ingress or RouteGroup.
func (a *app) centralWeights(t require.TestingT, resource schema.GroupVersionResource) weights {
	byStack := weights{}
	if resource == ingresses {
		require.NoError(t, json.Unmarshal([]byte(a.ingress(t, a.name).Annotations["zalando.org/backend-weights"]), &byStack))
	} else {
		for _, backend := range a.routeGroup(t, a.name).Spec.DefaultBackends {
			byStack[backend.BackendName] = zv1.Weight(backend.Weight)
		}
	}
	byVersion := weights{}
	for stack, weight := range byStack {
		byVersion[strings.TrimPrefix(stack, a.name+"-")] = weight
	}
	return byVersion
}

// lastChange returns the latest change to an object of those that is accepts.
func (s *scenario) lastChange(
	resource schema.GroupVersionResource, name string, is func(history.Change) bool,
) history.Change {
	s.t.Helper()
	changes, err := s.history.Changes(patiently(s.t))
	require.NoError(s.t, err)
	for _, change := range slices.Backward(changes) {
		if change.Resource == resource.Resource && change.Name == name && is(change) {
			return change
		}
	}
	require.FailNow(s.t, "no such change", "of %s %s", resource.Resource, name)
	return history.Change{}
}

func isCreation(change history.Change) bool { return change.Old == nil }

func isDeletion(change history.Change) bool { return change.New == nil }
