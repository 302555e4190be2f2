package router

import (
	"cmp"
	"fmt"
	"slices"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const forwardBackendName = "fwd"

func stackBackend(s *model.Stack, port int, algorithm string) rgv1.RouteGroupBackend {
	return rgv1.RouteGroupBackend{
		Name: s.Name, Type: rgv1.ServiceRouteGroupBackend, ServiceName: workload.ServiceName(s), ServicePort: port,
		Algorithm: rgv1.BackendAlgorithmType(algorithm),
	}
}

func sortedBackends(groups ...[]rgv1.RouteGroupBackend) []rgv1.RouteGroupBackend {
	backends := slices.Concat(groups...)
	slices.SortStableFunc(backends, func(a, b rgv1.RouteGroupBackend) int { return cmp.Compare(a.Name, b.Name) })
	return backends
}

// CheckBackends refuses an additional backend that would send traffic to a Stack past its weight.
func CheckBackends(block *v1.RouteGroup, s *model.Stack) error {
	if block == nil {
		return nil
	}
	for i, backend := range block.AdditionalBackends {
		if backend.Name == s.Name || backend.ServiceName == workload.ServiceName(s) {
			return fmt.Errorf("spec.routegroup.additionalBackends[%d] names the Stack %s: remove it, as Stacks are backends already", i, s.Name)
		}
	}
	return nil
}

// stackGroup returns the spec that sends some hosts to one Stack, which must have a RouteGroup block.
func stackGroup(s *model.Stack, hosts []string) rgv1.RouteGroupSpec {
	block := s.Spec.RouteGroup
	if !s.Forwards() {
		return rgv1.RouteGroupSpec{
			Hosts:           hosts,
			Routes:          block.Routes,
			Backends:        sortedBackends([]rgv1.RouteGroupBackend{stackBackend(s, block.BackendPort, block.LBAlgorithm)}, block.AdditionalBackends),
			DefaultBackends: []rgv1.RouteGroupBackendReference{{BackendName: s.Name, Weight: 100}},
		}
	}
	spec := rgv1.RouteGroupSpec{
		Hosts:           hosts,
		Routes:          slices.Clone(block.Routes),
		Backends:        []rgv1.RouteGroupBackend{{Name: forwardBackendName, Type: rgv1.ForwardRouteGroupBackend}},
		DefaultBackends: []rgv1.RouteGroupBackendReference{{BackendName: forwardBackendName}},
	}
	for i := range spec.Routes {
		spec.Routes[i].Backends = spec.DefaultBackends
	}
	return spec
}

func groupForwards(spec *rgv1.RouteGroupSpec) bool {
	return len(spec.DefaultBackends) == 1 && spec.DefaultBackends[0].BackendName == forwardBackendName
}

// syncRouteGroup leaves TLS alone: it is set by admission, if at all.
func syncRouteGroup(b *change.Builder, live *rgv1.RouteGroup, desired change.Desired, spec rgv1.RouteGroupSpec) change.Step {
	if live != nil {
		desired.Drifted = !sameGroup(&live.Spec, &spec)
		desired.Due = desired.Due || groupForwards(&live.Spec) != groupForwards(&spec)
		spec.TLS = live.Spec.TLS
	}
	return change.Sync(b, live, desired, func(want *rgv1.RouteGroup) { want.Spec = spec })
}

func sameGroup(a, b *rgv1.RouteGroupSpec) bool {
	return slices.Equal(a.Hosts, b.Hosts) && slices.Equal(a.DefaultBackends, b.DefaultBackends) &&
		slices.EqualFunc(a.Backends, b.Backends, func(a, b rgv1.RouteGroupBackend) bool {
			return a.Name == b.Name && a.Type == b.Type && a.Address == b.Address && a.Algorithm == b.Algorithm &&
				a.ServiceName == b.ServiceName && a.ServicePort == b.ServicePort && slices.Equal(a.Endpoints, b.Endpoints)
		}) &&
		slices.EqualFunc(a.Routes, b.Routes, func(a, b rgv1.RouteGroupRouteSpec) bool {
			return a.Path == b.Path && a.PathSubtree == b.PathSubtree && a.PathRegexp == b.PathRegexp &&
				slices.Equal(a.Backends, b.Backends) && slices.Equal(a.Filters, b.Filters) &&
				slices.Equal(a.Predicates, b.Predicates) && slices.Equal(a.Methods, b.Methods)
		})
}

// usesRouteGroups reports whether routing blocks ask for a RouteGroup and can have one.
func usesRouteGroups(c *model.Container, routing *v1.Routing) bool {
	return routing.RouteGroup != nil && c.Off(model.KindRouteGroup) == ""
}
