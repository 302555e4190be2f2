package importer

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// routesTo returns the Ingresses and HTTPRoutes that have a Service as a backend.
func (c *conversion) routesTo(service string) (routes []*object) {
	for _, o := range c.all(ingresses) {
		backends := []field{o.at("spec", "defaultBackend")}
		for _, rule := range o.at("spec", "rules").items() {
			for _, path := range rule.at("http", "paths").items() {
				backends = append(backends, path.at("backend"))
			}
		}
		isService := func(backend field) bool { return backend.at("service", "name").text() == service }
		if slices.ContainsFunc(backends, isService) {
			routes = append(routes, o)
		}
	}
	for _, o := range c.all(httpRoutes) {
		isService := func(ref field) bool { return c.serviceOf(ref) == service }
		hasService := func(rule field) bool { return slices.ContainsFunc(rule.at("backendRefs").items(), isService) }
		if slices.ContainsFunc(o.at("spec", "rules").items(), hasService) {
			routes = append(routes, o)
		}
	}
	return routes
}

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

// readRoutes converts the first usable Ingress and the first usable HTTPRoute that lead to the Service.
func (c *conversion) readRoutes() {
	if c.service != nil {
		for _, o := range c.routesTo(c.service.name) {
			c.use(o)
			switch {
			case o.kind == ingresses && c.spec.Ingress == nil:
				c.readIngress(o)
			case o.kind == httpRoutes && c.spec.HTTPRoute == nil:
				c.readHTTPRoute(o)
			default:
				o.omitObject("a StackSet has one block for each kind of route")
			}
		}
	}
	c.omitRoutesOfOtherServices()
	if c.spec.Ingress != nil || c.spec.HTTPRoute != nil {
		return
	}
	ports := c.ports()
	if c.workload.kind == rollouts && len(ports) > 0 {
		c.spec.ExternalIngress = &v1.ExternalIngress{BackendPort: intstr.FromInt32(ports[0])}
		c.caution("No route was carried over, and a release needs one. " +
			"With externalIngress the weights only reach status.traffic: set ingress or httpRoute to move requests.")
		return
	}
	c.caution("No route was carried over. An unrouted StackSet has no weights, and never scales a Stack down.")
}

// omitRoutesOfOtherServices omits the routes to those Services of the workload that were not carried over.
func (c *conversion) omitRoutesOfOtherServices() {
	for _, service := range c.all(services) {
		if service.used && service != c.service {
			for _, o := range c.routesTo(service.name) {
				if !o.used {
					o.omitObject("it routes to %s, which was not carried over", service)
				}
			}
		}
	}
}

// readIngress converts an Ingress. A StackSet's ingress has one path and one port, so it takes the first path that
// leads to the Service, for all the hosts that have that path.
func (c *conversion) readIngress(o *object) {
	ingress := &v1.Ingress{}
	for _, rule := range o.at("spec", "rules").items() {
		host := rule.at("host").text()
		carried := false
		for _, item := range rule.at("http", "paths").items() {
			if c.readIngressPath(item, host, ingress) {
				carried = true
			}
		}
		if carried {
			rule.at("host").markTaken()
		} else {
			rule.at("host").omit("none of its paths was carried over")
		}
	}
	if len(ingress.Hosts) == 0 {
		o.omitObject("it has no rule with a host and a port of %s", c.service)
		return
	}
	const byAdmission = "the generated Ingresses are for Skipper, and get a class or TLS only from admission"
	o.at("spec", "ingressClassName").omit(byAdmission)
	o.at("spec", "tls").omit(byAdmission)
	o.at("spec", "defaultBackend").omit("a StackSet's route needs a host")
	annotations := o.at("metadata", "annotations")
	annotations.child("zalando.org/backend-weights").omit("the controller sets the weights")
	annotations.child("kubernetes.io/ingress.class").omit(byAdmission)
	for _, key := range annotations.keys() {
		if strings.Contains(key, "ingress.kubernetes.io/") || strings.Contains(key, "nginx.org/") {
			annotations.child(key).omit("it is for another ingress controller, and Skipper would not act on it")
		}
	}
	ingress.Metadata.Annotations = takeMetadata(annotations)
	c.spec.Ingress = ingress
	c.caution("As soon as the new pods are ready, they may get the requests for %s, even while %s exists.",
		strings.Join(ingress.Hosts, ", "), o)
}

// routeOnlyWhenReady gives a StackSet with an Ingress a release. Its segment outranks the old Ingress from the
// moment that it has weight, and without a release the first Stack has weight before it has a pod.
// An HTTPRoute needs none, as a gateway keeps to the older route.
func (c *conversion) routeOnlyWhenReady() {
	if c.spec.Ingress == nil || c.spec.Release != nil {
		return
	}
	c.spec.Release = &v1.Release{}
	c.spec.StackTemplate.OnChange = v1.OnChangeNewStack
	c.caution("release keeps requests from the new pods until they are ready. With it, each edit starts a second " +
		"set of pods: to update them in place instead, remove it once they serve, and set onChange to Update.")
}

// readIngressPath adds one path of a host to ingress, and reports whether it could.
// The first path that is added decides the path and the port that all later ones must have.
func (c *conversion) readIngressPath(item field, host string, ingress *v1.Ingress) bool {
	backend := item.at("backend", "service")
	path := item.at("path").text()
	pathType := item.at("pathType")
	port := c.servicePort(ingressBackendPort(backend))
	matchesEverything := path == "/" && pathType.text() == "Prefix"
	if matchesEverything {
		path = ""
	}
	switch {
	case backend.at("name").text() != c.service.name:
		item.omit("it goes to another backend: keep it in the old Ingress")
		return false
	case host == "" || port == 0:
		item.omit("a StackSet's route needs a host, and a port of the Service")
		return false
	case len(ingress.Hosts) > 0 && (path != ingress.Path || port != ingress.BackendPort.IntVal):
		item.omit("ingress has one path and one port: routegroup and httpRoute can have more paths")
		return false
	}
	ingress.Path = path
	ingress.BackendPort = intstr.FromInt32(port)
	if !slices.Contains(ingress.Hosts, host) {
		ingress.Hosts = append(ingress.Hosts, host)
	}
	item.at("path").markTaken()
	item.at("backend").markTaken()
	pathType.markTaken()
	if !matchesEverything {
		pathType.omitUnless("the path becomes ImplementationSpecific, which may match more requests",
			"ImplementationSpecific")
	}
	return true
}

// ingressBackendPort returns the name of the port that a backend of an Ingress uses, or else its number.
func ingressBackendPort(backend field) intstr.IntOrString {
	number := peek[int32](backend.at("port", "number"))
	name := backend.at("port", "name").text()
	if name != "" {
		return intstr.FromString(name)
	}
	return intstr.FromInt32(number)
}

// readHTTPRoute converts the rules of an HTTPRoute that lead to the Service.
func (c *conversion) readHTTPRoute(o *object) {
	route := &v1.HTTPRoute{}
	// All routes of a StackSet use the same port. The Ingress decides it, or else the first rule here.
	if c.spec.Ingress != nil {
		route.BackendPort = c.spec.Ingress.BackendPort.IntVal
	}
	for _, rule := range o.at("spec", "rules").items() {
		if c.readHTTPRouteBackends(rule, route) {
			readHTTPRouteRule(rule, route)
		}
	}
	route.ParentRefs = take[[]gwv1.ParentReference](o.at("spec", "parentRefs"))
	// A block without rules would match every path, which is more than the old route did.
	if len(route.Rules) == 0 || len(route.ParentRefs) == 0 {
		o.omitObject("it has no parent, or no rule that can be carried over")
		return
	}
	route.Hostnames = take[[]gwv1.Hostname](o.at("spec", "hostnames"))
	route.Metadata = v1.RouteMetadata{
		Labels:      takeMetadata(o.at("metadata", "labels")),
		Annotations: takeMetadata(o.at("metadata", "annotations")),
	}
	c.spec.HTTPRoute = route
	c.caution("Of two equal rules a gateway follows the older, so %s keeps the requests until you remove its rules.", o)
}

// readHTTPRouteBackends sets the port of route from a rule's backends.
// If the StackSet cannot replace those backends, it omits the rule and returns false.
func (c *conversion) readHTTPRouteBackends(rule field, route *v1.HTTPRoute) bool {
	refs := rule.at("backendRefs").items()
	i := slices.IndexFunc(refs, func(ref field) bool { return c.serviceOf(ref) == c.service.name })
	if i < 0 || slices.ContainsFunc(refs, c.isUnsupportedBackend) {
		rule.omit("its backends are not just %s, without filters: keep it in the old HTTPRoute", c.service)
		return false
	}
	port := c.servicePort(intstr.FromInt32(peek[int32](refs[i].at("port"))))
	if port == 0 || (route.BackendPort != 0 && port != route.BackendPort) {
		rule.omit("all routes of a StackSet go to one port of the Service")
		return false
	}
	route.BackendPort = port
	for _, ref := range refs {
		ref.markTaken()
		if c.workload.kind != rollouts {
			ref.at("weight").omitUnless("the controller sets the weights", 1)
		}
	}
	return true
}

// readHTTPRouteRule adds a rule to route, unless the rule matches on a credential.
func readHTTPRouteRule(rule field, route *v1.HTTPRoute) {
	converted := v1.HTTPRouteRule{
		Matches:  take[[]gwv1.HTTPRouteMatch](rule.at("matches")),
		Filters:  take[[]gwv1.HTTPRouteFilter](rule.at("filters")),
		Timeouts: take[*gwv1.HTTPRouteTimeouts](rule.at("timeouts")),
	}
	if withheldBelow(rule.at("matches")) {
		rule.omit("without the credential, it would match more requests")
		return
	}
	if len(converted.Matches) == 0 {
		everything := &gwv1.HTTPPathMatch{Type: new(gwv1.PathMatchPathPrefix), Value: new("/")}
		converted.Matches = []gwv1.HTTPRouteMatch{{Path: everything}}
	}
	route.Rules = append(route.Rules, converted)
}

// isUnsupportedBackend reports whether a backendRef has filters, or is not one of the workload's own Services.
func (c *conversion) isUnsupportedBackend(ref field) bool {
	name := c.serviceOf(ref)
	isOwn := name != "" && (name == c.service.name || name == c.candidateService)
	return !isOwn || len(ref.at("filters").items()) > 0
}

// withheldBelow reports whether a credential was omitted at or below a field.
func withheldBelow(f field) bool {
	return f.object.omitted[f.path] == withheldReason || slices.ContainsFunc(f.children(), withheldBelow)
}
