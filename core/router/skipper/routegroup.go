package skipper

import (
	"cmp"
	"slices"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const forwardBackendName = "fwd"

// groupObject is a RouteGroup that is wanted, with the live one if there is any.
// Its TLS is left alone: that is set by admission, if at all.
type groupObject struct {
	live    *rgv1.RouteGroup
	desired change.Desired
	spec    rgv1.RouteGroupSpec
}

// groupOf returns a RouteGroup that is made from one Stack's block.
func groupOf(s *model.Stack, spec rgv1.RouteGroupSpec, live *rgv1.RouteGroup, desired change.Desired) groupObject {
	var annotations map[string]string
	if live != nil {
		annotations = live.Annotations
	}
	markOverlay(&desired, s, KindRouteGroup, annotations)
	return groupObject{live, desired, spec}
}

func (o groupObject) sync(b *change.Builder) change.Task {
	o.compare()
	return change.Sync(b, o.live, o.desired, o.setSpec)
}

func (o groupObject) inSync(c *model.Container) bool {
	o.compare()
	return change.InSync(c, o.live, o.desired, o.setSpec)
}

// compare completes the description with how the live object differs.
func (o *groupObject) compare() {
	o.desired.OwnPrefix = annotationPrefix
	if o.live != nil {
		o.desired.Drifted = !sameGroup(&o.live.Spec, &o.spec)
		o.desired.Due = o.desired.Due || groupForwards(&o.live.Spec) != groupForwards(&o.spec)
	}
}

func (o *groupObject) setSpec(want *rgv1.RouteGroup) {
	o.spec.TLS = want.Spec.TLS
	want.Spec = o.spec
}

func stackBackend(s *model.Stack, port int, algorithm string) rgv1.RouteGroupBackend {
	return rgv1.RouteGroupBackend{
		Name:        s.Name,
		Type:        rgv1.ServiceRouteGroupBackend,
		ServiceName: s.ServiceName,
		ServicePort: port,
		Algorithm:   rgv1.BackendAlgorithmType(algorithm),
	}
}

func sortedBackends(backends []rgv1.RouteGroupBackend, more ...rgv1.RouteGroupBackend) []rgv1.RouteGroupBackend {
	all := slices.Concat(backends, more)
	slices.SortStableFunc(all, func(a, b rgv1.RouteGroupBackend) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// stackGroup returns the spec that sends some hosts to one Stack, which must have a RouteGroup block.
func stackGroup(s *model.Stack, hosts []string) rgv1.RouteGroupSpec {
	block := s.Routing().RouteGroup
	spec := rgv1.RouteGroupSpec{Hosts: hosts, Routes: block.Routes}
	if !s.Forwards() {
		own := []rgv1.RouteGroupBackend{stackBackend(s, block.BackendPort, block.LBAlgorithm)}
		spec.Backends = sortedBackends(own, block.AdditionalBackends...)
		spec.DefaultBackends = []rgv1.RouteGroupBackendReference{{BackendName: s.Name, Weight: 100}}
		return spec
	}
	spec.Backends = []rgv1.RouteGroupBackend{{Name: forwardBackendName, Type: rgv1.ForwardRouteGroupBackend}}
	spec.DefaultBackends = []rgv1.RouteGroupBackendReference{{BackendName: forwardBackendName}}
	spec.Routes = slices.Clone(block.Routes)
	for i := range spec.Routes {
		spec.Routes[i].Backends = spec.DefaultBackends
	}
	return spec
}

// withPredicates returns routes that each have some more predicates.
func withPredicates(routes []rgv1.RouteGroupRouteSpec, predicates ...string) []rgv1.RouteGroupRouteSpec {
	narrowed := slices.Clone(routes)
	for i := range narrowed {
		narrowed[i].Predicates = slices.Concat(narrowed[i].Predicates, predicates)
	}
	return narrowed
}

func groupForwards(spec *rgv1.RouteGroupSpec) bool {
	return len(spec.DefaultBackends) == 1 && spec.DefaultBackends[0].BackendName == forwardBackendName
}

// sameGroup compares all of two specs but their TLS.
func sameGroup(a, b *rgv1.RouteGroupSpec) bool {
	return slices.Equal(a.Hosts, b.Hosts) && slices.Equal(a.DefaultBackends, b.DefaultBackends) &&
		slices.EqualFunc(a.Backends, b.Backends, sameBackend) && slices.EqualFunc(a.Routes, b.Routes, sameRoute)
}

func sameBackend(a, b rgv1.RouteGroupBackend) bool {
	return a.Name == b.Name && a.Type == b.Type && a.Address == b.Address && a.Algorithm == b.Algorithm &&
		a.ServiceName == b.ServiceName && a.ServicePort == b.ServicePort && slices.Equal(a.Endpoints, b.Endpoints)
}

func sameRoute(a, b rgv1.RouteGroupRouteSpec) bool {
	return samePath(a, b) && sameConditions(a, b) && slices.Equal(a.Backends, b.Backends) &&
		slices.Equal(a.Filters, b.Filters)
}

func sameConditions(a, b rgv1.RouteGroupRouteSpec) bool {
	return slices.Equal(a.Methods, b.Methods) && slices.Equal(a.Predicates, b.Predicates)
}

// usesRouteGroups reports whether routing blocks ask for a RouteGroup and can have one.
func usesRouteGroups(c *model.Container, routing *v1.Routing) bool {
	return routing.RouteGroup != nil && c.Off(KindRouteGroup) == ""
}
