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
		if slices.ContainsFunc(backends, func(backend field) bool { return backend.at("service", "name").text() == service }) {
			routes = append(routes, o)
		}
	}
	for _, o := range c.all(httpRoutes) {
		if slices.ContainsFunc(o.at("spec", "rules").items(), func(rule field) bool {
			return slices.ContainsFunc(rule.at("backendRefs").items(), func(ref field) bool { return c.serviceOf(ref) == service })
		}) {
			routes = append(routes, o)
		}
	}
	return routes
}

// serviceOf returns the name of the Service in this namespace that a backendRef names, if it does.
func (c *conversion) serviceOf(ref field) string {
	if ref.at("group").text() != "" || cmp.Or(ref.at("kind").text(), "Service") != "Service" || cmp.Or(ref.at("namespace").text(), c.Namespace) != c.Namespace {
		return ""
	}
	return ref.at("name").text()
}

func (c *conversion) readRoutes() {
	var port int32
	if c.service != nil {
		for _, o := range c.routesTo(c.service.name) {
			c.use(o)
			switch {
			case o.kind == ingresses && c.spec.Ingress == nil:
				c.readIngress(o, &port)
			case o.kind == httpRoutes && c.spec.HTTPRoute == nil:
				c.readHTTPRoute(o, &port)
			default:
				o.leaveWhole("a StackSet has one block for each kind of route")
			}
		}
	}
	for _, service := range c.all(services) {
		if service.used && service != c.service {
			for _, o := range c.routesTo(service.name) {
				if !o.used {
					o.leaveWhole("it routes to %s, which was not carried over", service)
				}
			}
		}
	}
	switch ports := c.ports(); {
	case port != 0:
	case c.workload.kind == rollouts && len(ports) > 0:
		c.spec.ExternalIngress = &v1.ExternalIngress{BackendPort: intstr.FromInt32(ports[0])}
		c.caution("No route was carried over, and a release needs one. With externalIngress the weights only reach status.traffic: set ingress or httpRoute to move requests.")
	default:
		c.caution("No route was carried over. An unrouted StackSet has no weights, and never scales a Stack down.")
	}
}

// readIngress takes the first path to the Service, for all the hosts that have it.
func (c *conversion) readIngress(o *object, port *int32) {
	var ingress *v1.Ingress
	for _, rule := range o.at("spec", "rules").items() {
		host, carried := rule.at("host").text(), false
		for _, item := range rule.at("http", "paths").items() {
			backend, path, pathType := item.at("backend", "service"), item.at("path").text(), item.at("pathType")
			wanted := intstr.FromInt32(peek[int32](backend.at("port", "number")))
			if name := backend.at("port", "name").text(); name != "" {
				wanted = intstr.FromString(name)
			}
			number, everything := c.servicePort(wanted), path == "/" && pathType.text() == "Prefix"
			if everything {
				path = ""
			}
			switch {
			case backend.at("name").text() != c.service.name:
				item.leave("it goes to another backend: keep it in the old Ingress")
			case host == "" || number == 0:
				item.leave("a StackSet's route needs a host, and a port of the Service")
			case ingress != nil && (path != ingress.Path || number != *port):
				item.leave("ingress has one path and one port: routegroup and httpRoute can have more paths")
			default:
				if ingress == nil {
					ingress, *port = &v1.Ingress{Path: path, BackendPort: intstr.FromInt32(number)}, number
				}
				if !slices.Contains(ingress.Hosts, host) {
					ingress.Hosts = append(ingress.Hosts, host)
				}
				carried = true
				item.at("path").done()
				item.at("backend").done()
				if pathType.done(); !everything {
					pathType.leaveUnless("the path becomes ImplementationSpecific, which may match more requests", "ImplementationSpecific")
				}
			}
		}
		if carried {
			rule.at("host").done()
		} else {
			rule.at("host").leave("none of its paths was carried over")
		}
	}
	if ingress == nil {
		o.leaveWhole("it has no rule with a host and a port of %s", c.service)
		return
	}
	const byAdmission = "the generated Ingresses are for Skipper, and get a class or TLS only from admission"
	o.at("spec", "ingressClassName").leave(byAdmission)
	o.at("spec", "tls").leave(byAdmission)
	o.at("spec", "defaultBackend").leave("a StackSet's route needs a host")
	annotations := o.at("metadata", "annotations")
	annotations.child("zalando.org/backend-weights").leave("the controller sets the weights")
	annotations.child("kubernetes.io/ingress.class").leave(byAdmission)
	for _, key := range annotations.keys() {
		if strings.Contains(key, "ingress.kubernetes.io/") || strings.Contains(key, "nginx.org/") {
			annotations.child(key).leave("it is for another ingress controller, and Skipper would not act on it")
		}
	}
	ingress.Metadata.Annotations = takeMetadata(annotations)
	c.spec.Ingress = ingress
	c.caution("Once this is applied, the new pods may get the requests for %s, even while %s exists.", strings.Join(ingress.Hosts, ", "), o)
}

func (c *conversion) readHTTPRoute(o *object, port *int32) {
	route := &v1.HTTPRoute{}
	for _, rule := range o.at("spec", "rules").items() {
		refs := rule.at("backendRefs").items()
		i := slices.IndexFunc(refs, func(ref field) bool { return c.serviceOf(ref) == c.service.name })
		if i < 0 || slices.ContainsFunc(refs, func(ref field) bool {
			name := c.serviceOf(ref)
			return name == "" || name != c.service.name && name != c.candidateService || len(ref.at("filters").items()) > 0
		}) {
			rule.leave("its backends are not just %s, without filters: keep it in the old HTTPRoute", c.service)
			continue
		}
		number := c.servicePort(intstr.FromInt32(peek[int32](refs[i].at("port"))))
		if number == 0 || *port != 0 && number != *port {
			rule.leave("all routes of a StackSet go to one port of the Service")
			continue
		}
		*port = number
		for _, ref := range refs {
			ref.done()
			if c.workload.kind != rollouts {
				ref.at("weight").leaveUnless("the controller sets the weights", 1)
			}
		}
		route.Rules = append(route.Rules, v1.HTTPRouteRule{
			Matches:  take[[]gwv1.HTTPRouteMatch](rule.at("matches")),
			Filters:  take[[]gwv1.HTTPRouteFilter](rule.at("filters")),
			Timeouts: take[*gwv1.HTTPRouteTimeouts](rule.at("timeouts")),
		})
		if last := &route.Rules[len(route.Rules)-1]; withheldBelow(rule.at("matches")) {
			route.Rules = route.Rules[:len(route.Rules)-1]
			rule.leave("without the credential, it would match more requests")
		} else if len(last.Matches) == 0 {
			last.Matches = []gwv1.HTTPRouteMatch{{Path: &gwv1.HTTPPathMatch{Type: new(gwv1.PathMatchPathPrefix), Value: new("/")}}}
		}
	}
	route.ParentRefs = take[[]gwv1.ParentReference](o.at("spec", "parentRefs"))
	if route.Rules == nil || len(route.ParentRefs) == 0 {
		if c.spec.Ingress == nil {
			*port = 0
		}
		o.leaveWhole("it has no parent, or no rule that can be carried over")
		return
	}
	route.BackendPort, route.Hostnames = *port, take[[]gwv1.Hostname](o.at("spec", "hostnames"))
	route.Metadata = v1.RouteMetadata{Labels: takeMetadata(o.at("metadata", "labels")), Annotations: takeMetadata(o.at("metadata", "annotations"))}
	c.spec.HTTPRoute = route
	c.caution("Of two equal rules a gateway follows the older, so %s keeps the requests until you remove its rules.", o)
}

func withheldBelow(f field) bool {
	return f.object.left[f.path] == isWithheld || slices.ContainsFunc(f.children(), withheldBelow)
}
