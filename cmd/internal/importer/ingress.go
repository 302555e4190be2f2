package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// IngressChoice says what becomes of an Ingress.
type IngressChoice string

// The choices. Only Skipper follows the weights of spec.ingress.
const (
	// IngressAuto goes by the class and the annotations.
	IngressAuto IngressChoice = "auto"
	// IngressSkipper makes it spec.ingress.
	IngressSkipper IngressChoice = "skipper"
	// IngressGateway makes it spec.httpRoute.
	IngressGateway IngressChoice = "gateway"
	// IngressKeep leaves it in front of spec.service.
	IngressKeep IngressChoice = "keep"
)

func (choice IngressChoice) check() error {
	if !slices.Contains([]IngressChoice{"", IngressAuto, IngressSkipper, IngressGateway, IngressKeep}, choice) {
		return failure.Refuse("--ingress is %q: use auto, skipper, gateway or keep", choice)
	}
	return nil
}

const classAnnotation = "kubernetes.io/ingress.class"

// foreignAnnotation matches the annotations of other ingress controllers than Skipper.
var foreignAnnotation = regexp.MustCompile(`ingress\.kubernetes\.io/|` +
	`(nginx\.org|haproxy\.org|konghq\.com|projectcontour\.io|apisix\.apache\.org|networking\.gke\.io)/`)

// readIngress converts an Ingress, or returns why it stays.
func (c *conversion) readIngress(o *object) (whyNot string) {
	switch choice := c.chooseFor(o); {
	case choice == IngressKeep && c.Ingress == IngressKeep:
		return "--ingress keeps it"
	case choice == IngressKeep:
		return "it is not Skipper's, and no other ingress controller follows the weights of spec.ingress"
	case choice == IngressSkipper && c.spec.Ingress == nil:
		return c.readSkipperIngress(o)
	case choice == IngressGateway && c.spec.HTTPRoute == nil:
		return c.readIngressAsHTTPRoute(o)
	}
	return oneBlock
}

// chooseFor prefers what needs nothing new in the cluster, unless the steps need more than the numbers of pods can do.
// The weights of an AWS load balancer stay exact through the Gateway API, which its controller serves too.
func (c *conversion) chooseFor(o *object) IngressChoice {
	switch {
	case cmp.Or(c.Ingress, IngressAuto) != IngressAuto:
		return c.Ingress
	case c.isForSkipper(o):
		return IngressSkipper
	case c.Gateway != "" || c.router == routerALB || c.selective:
		return IngressGateway
	}
	return IngressKeep
}

// isForSkipper goes by the strongest sign that there is. With none at all, it assumes Skipper and says so.
func (c *conversion) isForSkipper(o *object) bool {
	annotations := o.at("metadata", "annotations")
	class := cmp.Or(o.at("spec", "ingressClassName").text(), annotations.child(classAnnotation).text())
	controller := c.ingressController(class)
	isSkippers := func(key string) bool { return strings.HasPrefix(key, "zalando.org/skipper-") }
	switch {
	case strings.Contains(cmp.Or(controller, class), routerSkipper), c.router == routerSkipper:
		return true
	case controller != "", slices.ContainsFunc(annotations.keys(), foreignAnnotation.MatchString), c.router != "":
		return false
	case slices.ContainsFunc(annotations.keys(), isSkippers):
		return true
	case class == "":
		c.caution("%s names no class, and is taken to be Skipper's. No other ingress controller follows these weights: "+
			"pass --ingress=keep for one.", o)
	}
	return class == ""
}

// ingressController returns the controller of an IngressClass, or of the default one, if that was found.
func (c *conversion) ingressController(class string) string {
	for _, o := range c.all(ingressClasses) {
		isDefault := o.at("metadata", "annotations").child(networkingv1.AnnotationIsDefaultIngressClass).text() == "true"
		if o.name == class || (class == "" && isDefault) {
			return o.at("spec", "controller").text()
		}
	}
	return ""
}

// ingressPath is a path of one host that leads to the Service.
type ingressPath struct {
	v1.IngressPath
	rule, item field
}

// takePaths takes the paths of the first host that leads to the Service, and each host that has them all. A block
// serves each of its paths on each of its hosts, so anything more would take requests that the Ingress did not send.
func (c *conversion) takePaths(o *object, needsHost bool) (hosts []string, paths []v1.IngressPath) {
	order, byHost := c.pathsByHost(o, needsHost)
	if order == nil {
		return nil, nil
	}
	for _, path := range byHost[order[0]] {
		if !slices.Contains(paths, path.IngressPath) {
			paths = append(paths, path.IngressPath)
		}
	}
	for _, host := range order {
		lacks := func(wanted v1.IngressPath) bool {
			return !slices.ContainsFunc(byHost[host], func(path ingressPath) bool { return path.IngressPath == wanted })
		}
		carried := !slices.ContainsFunc(paths, lacks) && (host == "") == (order[0] == "")
		if carried && host != "" {
			hosts = append(hosts, host)
		}
		for _, path := range byHost[host] {
			path.settle(carried && slices.Contains(paths, path.IngressPath))
		}
	}
	for _, rule := range o.at("spec", "rules").items() {
		if !rule.at("host").isHandled() {
			rule.at("host").omit("none of its paths was carried over")
		}
	}
	o.at("spec", "defaultBackend").omit("a StackSet's route has no default backend: keep it in the old Ingress")
	return hosts, paths
}

func (p ingressPath) settle(carried bool) {
	if !carried {
		p.item.omit("all hosts of a StackSet have the same paths: keep it in the old Ingress")
		return
	}
	p.rule.at("host").markTaken()
	p.item.markTaken()
}

// pathsByHost returns the hosts in their order, and their paths that can be carried over. It omits the other paths.
func (c *conversion) pathsByHost(o *object, needsHost bool) (order []string, byHost map[string][]ingressPath) {
	byHost = map[string][]ingressPath{}
	for _, rule := range o.at("spec", "rules").items() {
		host := rule.at("host").text()
		for _, item := range rule.at("http", "paths").items() {
			backend := item.at("backend", "service")
			port := c.servicePort(c.ingressBackendPort(backend))
			switch {
			case !c.leadsHere(backend.at("name").text()):
				item.omit("it goes to another backend: keep it in the old Ingress")
			case (needsHost && host == "") || !c.fitsPort(port):
				item.omit("a StackSet's routes need a host, and go to one port: keep it in the old Ingress")
			default:
				c.backendPort = port
				if byHost[host] == nil {
					order = append(order, host)
				}
				kind := oneOf(item.at("pathType"),
					networkingv1.PathTypeExact, networkingv1.PathTypePrefix, networkingv1.PathTypeImplementationSpecific)
				unset(&kind, networkingv1.PathTypeImplementationSpecific)
				path := v1.IngressPath{Path: cmp.Or(item.at("path").text(), "/"), PathType: kind}
				byHost[host] = append(byHost[host], ingressPath{path, rule, item})
			}
		}
	}
	return order, byHost
}

// ingressBackendPort returns the name of the port that a backend of an Ingress uses, or else its number.
func (c *conversion) ingressBackendPort(backend field) intstr.IntOrString {
	switch name := backend.at("port", "name").text(); name {
	case "":
		return intstr.FromInt32(peek[int32](backend.at("port", "number")))
	case "use-annotation": // An action of an AWS load balancer has the port.
		return intstr.FromInt32(c.routerPort)
	default:
		return intstr.FromString(name)
	}
}

func (c *conversion) readSkipperIngress(o *object) (whyNot string) {
	hosts, paths := c.takePaths(o, true)
	if paths == nil {
		return "it has no rule with a host and the port of the StackSet's routes"
	}
	annotations := o.at("metadata", "annotations")
	annotations.child("zalando.org/backend-weights").omit("the controller sets the weights")
	for _, key := range annotations.keys() {
		switch {
		case foreignAnnotation.MatchString(key):
			annotations.child(key).omit("it is for another ingress controller, and Skipper would not act on it")
		case strings.Contains(key, "cert-manager.io/"), key == "kubernetes.io/tls-acme":
			annotations.child(key).omit("Ingresses come and go with their Stacks: " +
				"write a Certificate before you delete this one, or nothing renews the Secret")
		}
	}
	ingress := &v1.Ingress{
		Metadata:    v1.Metadata{Annotations: takeMetadata(annotations)},
		Hosts:       hosts,
		Paths:       paths,
		BackendPort: intstr.FromInt32(c.backendPort),
		ClassName:   take[string](o.at("spec", "ingressClassName")),
		TLS:         take[[]networkingv1.IngressTLS](o.at("spec", "tls")),
	}
	if len(paths) == 1 && paths[0].PathType == "" {
		ingress.Path, ingress.Paths = paths[0].Path, nil
	}
	c.spec.Ingress, c.spec.RouteEdits = ingress, v1.RouteEditsAllStacks
	c.warnOfRivalIngress(o, strings.Join(hosts, ", "))
	isForeign := func(service string) bool { return service != "" && !c.leadsHere(service) }
	isUntyped := func(path v1.IngressPath) bool { return path.PathType == "" }
	if slices.ContainsFunc(c.backendsOf(o), isForeign) && slices.ContainsFunc(paths, isUntyped) {
		c.caution("Among paths of the type ImplementationSpecific, Skipper prefers the StackSet's to the longer ones "+
			"that stay in %s. Give them all the type Prefix first.", o)
	}
	return ""
}

func (c *conversion) warnOfRivalIngress(o *object, hosts string) {
	if c.InPlace {
		c.caution("The StackSet makes its own Ingresses for %s. Once it is ready, remove those paths from %s.", hosts, o)
		return
	}
	c.caution("As soon as the new pods are ready, they may get the requests for %s, even while %s exists.", hosts, o)
}

func (c *conversion) readIngressAsHTTPRoute(o *object) (whyNot string) {
	hosts, paths := c.takePaths(o, false)
	var rule v1.HTTPRouteRule
	for _, path := range paths {
		kind, value := gwv1.PathMatchPathPrefix, path.Path
		switch path.PathType {
		case networkingv1.PathTypeExact:
			kind = gwv1.PathMatchExact
		case networkingv1.PathTypePrefix:
		default:
			value = strings.TrimSuffix(value, "*")
			if strings.ContainsAny(value, `*?()[]|^$+\`) {
				return "the Gateway API has no equal of its path " + path.Path
			}
			if value != "/" {
				c.caution("The path %s of %s becomes a prefix of whole segments.", path.Path, o)
			}
		}
		rule.Matches = append(rule.Matches, pathMatch(kind, value))
	}
	if paths == nil {
		return "it has no rule for the port of the StackSet's routes"
	}
	route := &v1.HTTPRoute{BackendPort: c.backendPort, Rules: []v1.HTTPRouteRule{rule}}
	for _, host := range hosts {
		route.Hostnames = append(route.Hostnames, gwv1.Hostname(host))
	}
	const why = "an HTTPRoute has no such setting: give it to the Gateway"
	o.at("spec", "ingressClassName").omit(why)
	o.at("spec", "tls").omit(why)
	for _, annotation := range o.at("metadata", "annotations").children() {
		if !annotation.isHandled() {
			annotation.omit(why)
		}
	}
	c.routeThroughGateway(route)
	c.caution("%s follows no weight. Delete it once its hosts lead to the Gateway.", o)
	return ""
}
