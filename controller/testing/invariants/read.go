package invariants

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const predicateKey = "zalando.org/skipper-predicate"

// readRoute reads object as Skipper or a gateway would. It returns nil for what has no route slot.
func (c *Checker) readRoute(object metav1.Object, p place) *route {
	if p.routeSlot(object) == nil {
		return nil
	}
	switch object := object.(type) {
	case *v1.StackSet:
		return readStatus(object.Status.Traffic)
	case *networkingv1.Ingress:
		if p.stack != nil {
			return readSegmentIngress(object, p.stack)
		}
		return readCentralIngress(object, c.options.BackendWeightsKey)
	case *rgv1.RouteGroup:
		if p.stack != nil {
			return readSegmentRouteGroup(&object.Spec, p.stack)
		}
		return readCentralRouteGroup(&object.Spec)
	case *gwv1.HTTPRoute, *gwv1.GRPCRoute:
		return asGatewayRoute(object).read()
	case *VirtualService:
		return object.route()
	}
	return nil
}

func readSegmentIngress(object *networkingv1.Ingress, owner *stack) *route {
	segment, ok := parseSegment(object.Annotations[predicateKey])
	service := owner.name
	if services := ingressServices(object); len(services) > 0 {
		service = services[0]
	}
	return newSegment(ingress, owner, service, segment, ok)
}

// readSegmentRouteGroup takes the range that all routes of the group agree on.
func readSegmentRouteGroup(spec *rgv1.RouteGroupSpec, owner *stack) *route {
	common, readable := span{0, whole}, len(spec.Routes) > 0
	for i := range spec.Routes {
		segment, ok := parseSegment(strings.Join(spec.Routes[i].Predicates, " && "))
		if !ok {
			// An inherited Stack may have a broken TrafficSegment of the user's own, which is no write's fault.
			segment, ok = parseSegment(strings.Join(addedPredicates(spec.Routes[i].Predicates, owner, i), " && "))
		}
		common, readable = span{max(common.lo, segment.lo), min(common.hi, segment.hi)}, readable && ok
	}
	service := owner.name
	if len(spec.DefaultBackends) > 0 {
		service = backendService(spec, spec.DefaultBackends[0].BackendName)
	}
	return newSegment(routeGroup, owner, service, common, readable)
}

// addedPredicates returns those of a segment's route that follow the ones which the Stack's spec has for it.
func addedPredicates(predicates []string, owner *stack, route int) []string {
	if owner.object == nil || owner.object.Spec.RouteGroup == nil || route >= len(owner.object.Spec.RouteGroup.Routes) {
		return predicates
	}
	own := owner.object.Spec.RouteGroup.Routes[route].Predicates
	if len(predicates) < len(own) || !slices.Equal(predicates[:len(own)], own) {
		return predicates
	}
	return predicates[len(own):]
}

func newSegment(k kind, owner *stack, service string, segment span, readable bool) *route {
	r := &route{kind: k, owner: owner, unreadable: !readable}
	if readable && segment.width() > 0 {
		r.shares = []share{{span: segment, stack: owner.name, service: service}}
	}
	return r
}

// parseSegment reads the first TrafficSegment(lo, hi) in predicates.
func parseSegment(predicates string) (span, bool) {
	_, rest, _ := strings.Cut(predicates, "TrafficSegment(")
	arguments, _, closed := strings.Cut(rest, ")")
	first, second, _ := strings.Cut(arguments, ",")
	lo, errLo := strconv.ParseFloat(strings.TrimSpace(first), 64)
	hi, errHi := strconv.ParseFloat(strings.TrimSpace(second), 64)
	if closed && errLo == nil && errHi == nil && 0 <= lo && lo <= hi && hi <= 1 {
		return span{toUnits(lo), toUnits(hi)}, true
	}
	return span{}, false
}

func readCentralIngress(object *networkingv1.Ingress, weightsKey string) *route {
	var weights map[string]float64
	if json.Unmarshal([]byte(object.Annotations[weightsKey]), &weights) != nil {
		weights = nil
	}
	var shares []share
	for _, service := range ingressServices(object) {
		shares = append(shares, share{stack: service, service: service, weight: weights[service]})
	}
	return newSplit(ingress, evenIfUnweighted(shares))
}

func readCentralRouteGroup(spec *rgv1.RouteGroupSpec) *route {
	var shares []share
	for _, ref := range spec.DefaultBackends {
		service := backendService(spec, ref.BackendName)
		shares = append(shares, share{stack: ref.BackendName, service: service, weight: float64(ref.Weight)})
	}
	return newSplit(routeGroup, evenIfUnweighted(shares))
}

func readStatus(traffic []v1.ActualTraffic) *route {
	shares := make([]share, len(traffic))
	for i, entry := range traffic {
		shares[i] = share{stack: entry.StackName, service: entry.ServiceName, weight: float64(entry.Weight)}
	}
	return newSplit(statusTraffic, shares)
}

// evenIfUnweighted is Skipper's rule that backends with no weight at all share alike.
func evenIfUnweighted(shares []share) []share {
	if !slices.ContainsFunc(shares, func(sh share) bool { return sh.weight > 0 }) {
		for i := range shares {
			shares[i].weight = 1
		}
	}
	return shares
}

func newSplit(k kind, shares []share) *route {
	r := &route{kind: k, shares: slices.DeleteFunc(shares, func(sh share) bool { return sh.weight <= 0 })}
	for _, sh := range r.shares {
		r.total += sh.weight
	}
	for i := range r.shares {
		r.shares[i].hi = toUnits(r.shares[i].weight / r.total)
	}
	return r
}

func ingressServices(object *networkingv1.Ingress) []string {
	var names []string
	for _, rule := range object.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			if service := path.Backend.Service; service != nil && !slices.Contains(names, service.Name) {
				names = append(names, service.Name)
			}
		}
	}
	return names
}

// backendService is the Service behind a named backend, or empty for another type of backend.
// Skipper does not take the name of a backend that is not declared for a Service's, so that one leads to none.
func backendService(spec *rgv1.RouteGroupSpec, name string) string {
	for i := range spec.Backends {
		if spec.Backends[i].Name == name {
			return spec.Backends[i].ServiceName
		}
	}
	return "undeclared backend " + name
}
