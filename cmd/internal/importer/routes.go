package importer

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// routesTo returns the routes of all kinds that have one of some Services as a backend.
func (c *conversion) routesTo(names ...string) (routes []*object) {
	isNamed := func(service string) bool { return service != "" && slices.Contains(names, service) }
	for _, kind := range routeKinds {
		for _, o := range c.all(kind) {
			if !o.isOmitted() && slices.ContainsFunc(c.backendsOf(o), isNamed) && !generated(o) {
				routes = append(routes, o)
			}
		}
	}
	return routes
}

// backendsOf returns the name of the Service of each backend of a route. It is empty for a backend that is none.
func (c *conversion) backendsOf(o *object) (names []string) {
	spec := o.at("spec")
	switch o.kind {
	case ingresses:
		names = append(names, spec.at("defaultBackend", "service", "name").text())
		for _, rule := range spec.at("rules").items() {
			for _, path := range rule.at("http", "paths").items() {
				names = append(names, path.at("backend", "service", "name").text())
			}
		}
	case virtualServices:
		for _, rule := range slices.Concat(spec.at("http").items(), spec.at("tcp").items(), spec.at("tls").items()) {
			for _, route := range rule.at("route").items() {
				names = append(names, c.serviceAt(route.at("destination", "host").text()))
			}
		}
	default:
		for _, rule := range spec.at("rules").items() {
			for _, ref := range rule.at("backendRefs").items() {
				names = append(names, c.serviceOf(ref))
			}
		}
	}
	return names
}

// leadsHere reports whether requests for a Service are the StackSet's to serve.
func (c *conversion) leadsHere(service string) bool {
	return service != "" && (service == c.serviceName || slices.Contains(c.aliases, service))
}

// fitsPort reports whether a route can go to a port, as all routes of a StackSet go to the same one.
func (c *conversion) fitsPort(port int32) bool {
	return port != 0 && cmp.Or(c.backendPort, port) == port
}

// readRoutes converts the first usable route of each kind that leads to the Service. The others go on sending to
// that Service, which outlasts the old workload.
func (c *conversion) readRoutes() {
	if c.serviceName != "" {
		routes := c.routesTo(append([]string{c.serviceName}, c.aliases...)...)
		for _, o := range routes {
			c.use(o)
			if why := c.readRoute(o); why != "" {
				o.leave("%s, so it goes on sending to the Service %s", why, c.serviceName)
			}
		}
		if routes == nil && !c.hasRouter() {
			c.assumeRoute()
		}
		c.omitDestinationRules()
	}
	for _, service := range c.all(services) {
		if !service.used || service.name == c.serviceName {
			continue
		}
		for _, o := range c.routesTo(service.name) {
			if !o.used {
				o.omitObject("it routes to %s, which is not taken over", service)
			}
		}
	}
}

const oneBlock = "the StackSet has its routes from another object"

// readRoute converts a route, or returns why it cannot.
func (c *conversion) readRoute(o *object) (whyNot string) {
	switch {
	case c.spec.VirtualService != nil:
		return oneBlock
	case o.kind == ingresses:
		return c.readIngress(o)
	case o.kind == httpRoutes && c.spec.HTTPRoute == nil:
		return c.readHTTPRoute(o)
	case o.kind == grpcRoutes && c.spec.GRPCRoute == nil:
		return c.readGRPCRoute(o)
	case o.kind == virtualServices && !c.hasRouter():
		return c.readVirtualService(o)
	}
	return oneBlock
}

// assumeRoute stands in for a router whose route was not found or is of a kind that import does not read, where the
// numbers of pods will not do.
func (c *conversion) assumeRoute() {
	port := c.servicePort(intstr.FromInt32(c.routerPort))
	if ports := c.ports(); port == 0 && ports != nil {
		port = ports[0]
	}
	switch {
	case c.router == "" || port == 0:
	case c.router == routerIstio:
		c.routeThroughIstio(&v1.VirtualService{Hosts: []string{c.serviceName}, BackendPort: port})
		c.caution("No VirtualService was found, so only callers in the mesh that dial %s follow the weights. "+
			"Import yours too, or add its hosts and gateways.", c.serviceName)
	case c.selective || c.Gateway != "":
		c.routeThroughGateway(&v1.HTTPRoute{BackendPort: port})
		c.caution("No route of %s was read, so httpRoute takes every host and path of its Gateway: set hostnames.", c.router)
	default:
		c.caution("No route of %s was read. Have yours send all requests to the Service %s.", c.router, c.serviceName)
	}
}

// warnIfUnweighted adds a caution for a rule that sent all its requests to the stable version.
func (c *conversion) warnIfUnweighted(rule field, backends int) {
	if backends == 1 && c.weighted && c.candidateService != "" && c.releaser.kind == rollouts {
		c.caution("%s %s named no candidate. Here it follows the weights like every rule.", rule.object, rule.path)
	}
}
