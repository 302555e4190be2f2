package importer

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// serviceOf returns the name in a backendRef, or "" if the backend is not a Service in the workload's namespace.
func (c *conversion) serviceOf(ref field) string {
	isLocalService := ref.at("group").text() == "" &&
		cmp.Or(ref.at("kind").text(), "Service") == "Service" &&
		cmp.Or(ref.at("namespace").text(), c.Namespace) == c.Namespace
	if !isLocalService {
		return ""
	}
	return ref.at("name").text()
}

// albMaxBackends is the most target groups that one action of an AWS load balancer can have.
const albMaxBackends = 5

const noRule = "it has no parent, or no rule that can be carried over"

// readHTTPRoute converts the rules of an HTTPRoute that lead to the Service.
func (c *conversion) readHTTPRoute(o *object) (whyNot string) {
	route := &v1.HTTPRoute{ParentRefs: take[[]gwv1.ParentReference](o.at("spec", "parentRefs"))}
	for _, rule := range o.at("spec", "rules").items() {
		converted := v1.HTTPRouteRule{Matches: take[[]gwv1.HTTPRouteMatch](rule.at("matches"))}
		if len(route.ParentRefs) == 0 || !c.readBackendRefs(rule) {
			continue
		}
		converted.Filters = take[[]gwv1.HTTPRouteFilter](rule.at("filters"))
		converted.Timeouts = take[*gwv1.HTTPRouteTimeouts](rule.at("timeouts"))
		if len(converted.Matches) == 0 {
			converted.Matches = []gwv1.HTTPRouteMatch{pathMatch(gwv1.PathMatchPathPrefix, "/")}
		}
		route.Rules = append(route.Rules, converted)
	}
	// A block without rules would match every path, which is more than the old route did.
	if route.Rules == nil {
		return noRule
	}
	route.BackendPort = c.backendPort
	route.Hostnames = take[[]gwv1.Hostname](o.at("spec", "hostnames"))
	route.Metadata = takeRouteMetadata(o.at("metadata"))
	c.spec.HTTPRoute = route
	c.warnOfOlderRoute(o)
	return ""
}

// readGRPCRoute converts the rules of a GRPCRoute that lead to the Service.
func (c *conversion) readGRPCRoute(o *object) (whyNot string) {
	route := &v1.GRPCRoute{ParentRefs: take[[]gwv1.ParentReference](o.at("spec", "parentRefs"))}
	for _, rule := range o.at("spec", "rules").items() {
		matches := take[[]gwv1.GRPCRouteMatch](rule.at("matches"))
		if len(route.ParentRefs) > 0 && c.readBackendRefs(rule) {
			filters := take[[]gwv1.GRPCRouteFilter](rule.at("filters"))
			route.Rules = append(route.Rules, v1.GRPCRouteRule{Matches: matches, Filters: filters})
		}
	}
	if route.Rules == nil {
		return noRule
	}
	route.BackendPort = c.backendPort
	route.Hostnames = take[[]gwv1.Hostname](o.at("spec", "hostnames"))
	route.Metadata = takeRouteMetadata(o.at("metadata"))
	c.spec.GRPCRoute = route
	c.warnOfOlderRoute(o)
	return ""
}

func (c *conversion) warnOfOlderRoute(o *object) {
	c.caution("Of two equal rules a gateway follows the older, so %s keeps the requests until you remove its rules.", o)
}

func pathMatch(kind gwv1.PathMatchType, path string) gwv1.HTTPRouteMatch {
	return gwv1.HTTPRouteMatch{Path: &gwv1.HTTPPathMatch{Type: &kind, Value: &path}}
}

// readBackendRefs takes the backends of a rule whose matches are taken. If the Stacks cannot replace them, it omits
// the rule and returns false.
func (c *conversion) readBackendRefs(rule field) bool {
	refs := rule.at("backendRefs").items()
	i := slices.IndexFunc(refs, func(ref field) bool { return c.leadsHere(c.serviceOf(ref)) })
	if i < 0 || slices.ContainsFunc(refs, c.isUnsupportedBackend) {
		rule.omit("its backends are not just Service/%s, without filters: keep it in the old route", c.serviceName)
		return false
	}
	port := c.servicePort(intstr.FromInt32(peek[int32](refs[i].at("port"))))
	switch {
	case !c.fitsPort(port):
		rule.omit("all routes of a StackSet go to one port of the Service: keep it in the old route")
		return false
	case withheldBelow(rule.at("matches")):
		rule.omit("without the credential, it would match more requests")
		return false
	}
	c.backendPort = port
	c.warnIfUnweighted(rule, len(refs))
	for _, ref := range refs {
		ref.markTaken()
		ref.at("port").omitUnless("all Stacks get requests on the same port", peek[int32](refs[i].at("port")))
		if c.releaser == nil {
			ref.at("weight").omitUnless("the controller sets the weights", 1)
		}
	}
	return true
}

// isUnsupportedBackend reports whether a backendRef has filters, or is not one of the workload's own Services.
func (c *conversion) isUnsupportedBackend(ref field) bool {
	return !c.isOwnBackend(c.serviceOf(ref)) || len(ref.at("filters").items()) > 0
}

func (c *conversion) isOwnBackend(service string) bool {
	return c.leadsHere(service) || (service != "" && service == c.candidateService)
}

// withheldBelow reports whether a credential was omitted at or below a field.
func withheldBelow(f field) bool {
	return f.object.omitted[f.path] == withheldReason || slices.ContainsFunc(f.children(), withheldBelow)
}

func checkGateway(gateway string) error {
	parts := strings.Split(gateway, "/")
	isInvalid := func(name string) bool { return validation.IsDNS1123Subdomain(name) != nil }
	if gateway != "" && (len(parts) > 2 || slices.ContainsFunc(parts, isInvalid)) {
		return failure.Refuse("--gateway is %q: write NAME or NAMESPACE/NAME", gateway)
	}
	return nil
}

// routeThroughGateway gives the StackSet an httpRoute in place of a route that had no Gateway.
func (c *conversion) routeThroughGateway(route *v1.HTTPRoute) {
	gateway := cmp.Or(c.Gateway, c.workload.name)
	parent := gwv1.ParentReference{Name: gwv1.ObjectName(gateway)}
	if namespace, name, found := strings.Cut(gateway, "/"); found {
		parent = gwv1.ParentReference{Namespace: new(gwv1.Namespace(namespace)), Name: gwv1.ObjectName(name)}
	}
	route.ParentRefs = []gwv1.ParentReference{parent}
	c.spec.HTTPRoute, c.backendPort = route, route.BackendPort
	c.caution("The cluster needs the Gateway API and the Gateway %s, to which your hosts must lead. "+
		"--gateway names another.", gateway)
	if c.router == routerALB {
		route.MaxBackends = albMaxBackends
		c.caution("The AWS Load Balancer Controller serves Gateways from its version 2.14 on. " +
			"The Gateway is another load balancer, and has none of the settings of the Ingress.")
	}
}
