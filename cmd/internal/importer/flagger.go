package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Flagger runs the stable version as a copy of the workload, and gives each side a Service. These end their names.
const primarySuffix, canarySuffix = "-primary", "-canary"

// primary returns the copy of the workload that serves under Flagger, or nil.
func (c *conversion) primary() *object {
	if c.releaser == nil || c.releaser.kind != canaries {
		return nil
	}
	return c.find(c.workload.kind, c.workload.name+primarySuffix)
}

// flaggerAnalysis returns the analysis of a Canary, which has had two names.
func (c *conversion) flaggerAnalysis() field {
	spec := c.releaser.at("spec")
	if spec.at("canaryAnalysis").isSet() {
		return spec.at("canaryAnalysis")
	}
	return spec.at("analysis")
}

// readFlaggerIntent also reads the Service and the routes, which Flagger makes from the Canary.
func (c *conversion) readFlaggerIntent() {
	spec, analysis := c.releaser.at("spec"), c.flaggerAnalysis()
	takeReference(workloadRef(c.releaser))
	service := spec.at("service")
	c.serviceName = cmp.Or(take[string](service.at("name")), c.workload.name)
	c.stableService, c.candidateService = c.serviceName+primarySuffix, c.serviceName+canarySuffix
	c.aliases = []string{c.stableService}
	c.router = c.flaggerProvider()
	if !spec.at("skipAnalysis").equalsAny(true) && c.router != "kubernetes" {
		c.weighted = !analysis.at("iterations").isSet()
		c.selective = analysis.at("mirror").equalsAny(true) || (!c.weighted && len(analysis.at("match").items()) > 0)
	}
	c.omitFlaggersObjects()
	c.caution("Once the StackSet serves, delete what Flagger has made, all but the Service %s.", c.serviceName)
	c.warnOfUnreleasedImages()
	c.labelAsPrimary()
	c.readFlaggerService(service)
	switch {
	case c.router == routerIstio:
		c.readFlaggerVirtualService(service)
	case service.at("gatewayRefs").isSet():
		c.readFlaggerHTTPRoute(service)
	case c.router == "kubernetes":
		c.router = ""
	}
}

// flaggerProvider returns the provider. If that is left to a flag of Flagger's, other signs may tell it.
func (c *conversion) flaggerProvider() string {
	spec := c.releaser.at("spec")
	spec.at("ingressRef").omit("the controller moves traffic through the StackSet's own routes or Service")
	provider, _, _ := strings.Cut(take[string](spec.at("provider")), ":")
	switch {
	case provider != "":
		return provider
	case spec.at("service", "gateways").isSet(), c.find(virtualServices, c.serviceName) != nil:
		return routerIstio
	case !spec.at("service", "gatewayRefs").isSet():
		c.caution("%s names no provider. If Flagger's own is a mesh, set spec.provider and import it again.", c.releaser)
	}
	return "Flagger"
}

func (c *conversion) omitFlaggersObjects() {
	names := map[*Kind][]string{
		c.workload.kind:  {c.workload.name + primarySuffix},
		services:         {c.serviceName, c.stableService, c.candidateService},
		autoscalers:      {c.releaser.at("spec", "autoscalerRef", "name").text() + primarySuffix},
		virtualServices:  {c.serviceName},
		httpRoutes:       {c.serviceName},
		destinationRules: {c.stableService, c.candidateService},
	}
	for _, kind := range slices.Concat([]*Kind{c.workload.kind, services, autoscalers, destinationRules}, routeKinds) {
		for _, o := range c.all(kind) {
			owner := controllerOf(o)
			isOwned := owner != nil && owner.Kind == canaries.Name && owner.Name == c.releaser.name
			isFlaggers := isOwned || slices.Contains(names[kind], o.name)
			switch {
			case isFlaggers && kind == services && o.name == c.serviceName:
				o.leave("the StackSet takes it over")
			case isFlaggers:
				o.omitObject(madeBy, c.releaser)
			}
		}
	}
}

// warnOfUnreleasedImages adds a caution if the workload has a version that Flagger has not promoted.
func (c *conversion) warnOfUnreleasedImages() {
	images := func(o *object) (names []string) {
		for _, container := range o.at("spec", "template", "spec", "containers").items() {
			names = append(names, container.at("image").text())
		}
		return names
	}
	if primary := c.primary(); primary != nil && !slices.Equal(images(primary), images(c.workload)) {
		c.caution("%s has other images than %s, which serves. The first Stack runs them with no analysis.",
			c.workload, primary)
	}
}

// labelAsPrimary gives the old pods the labels of those that serve, in which Flagger has changed one value.
func (c *conversion) labelAsPrimary() {
	for _, key := range []string{"app", "name", "app.kubernetes.io/name"} {
		if c.workload.at("spec", "selector", "matchLabels").child(key).isSet() {
			old := c.pods[0].oldLabels
			c.caution("The pods that serve have the label %[1]s=%[2]s%[3]s, and the new ones %[1]s=%[2]s.",
				key, old[key], primarySuffix)
			old[key] += primarySuffix
			return
		}
	}
}

func (c *conversion) readFlaggerService(f field) {
	f.knows("primary", "canary", "headers", "headless", "hosts", "gateways", "gatewayRefs", "meshName")
	port := corev1.ServicePort{
		Name:        cmp.Or(take[string](f.at("portName")), "http"),
		Port:        take[int32](f.at("port")),
		TargetPort:  take[intstr.IntOrString](f.at("targetPort")),
		AppProtocol: take[*string](f.at("appProtocol")),
	}
	if port.Port == 0 {
		f.at("port").fail("is missing: give the port of the Service")
	}
	ports := []corev1.ServicePort{port}
	if take[bool](f.at("portDiscovery")) {
		ports = append(ports, discoverPorts(c.stack.PodTemplate.Spec.Containers, port)...)
	}
	c.routerPort = port.Port
	c.stack.Service = &v1.Service{Ports: ports}
	c.spec.Service = &v1.SharedService{Name: c.serviceName, Metadata: takeRouteMetadata(f.at("apex"))}
}

// discoverPorts returns a port for each one of the containers that the main port does not lead to.
func discoverPorts(containers []corev1.Container, main corev1.ServicePort) (ports []corev1.ServicePort) {
	for i := range containers {
		for _, port := range containers[i].Ports {
			number := port.ContainerPort
			if number != main.Port && main.TargetPort != intstr.FromInt32(number) &&
				main.TargetPort != intstr.FromString(port.Name) {
				name := cmp.Or(port.Name, fmt.Sprintf("tcp-%d", number))
				ports = append(ports, corev1.ServicePort{Name: name, Port: number, Protocol: port.Protocol})
			}
		}
	}
	return ports
}

func (c *conversion) readFlaggerVirtualService(f field) {
	route := &v1.VirtualService{BackendPort: c.routerPort}
	rule, complete := readIstioRule(f)
	if !complete || take[bool](f.at("delegation")) {
		c.loseFlaggersRoute(f, "virtualService matches only by paths and headers, and is no delegate")
		return
	}
	route.Rules = []v1.VirtualServiceRule{rule}
	c.readIstioScope(f.at("hosts"), f.at("gateways"), route)
	if !slices.Contains(route.Hosts, c.serviceName) && !slices.Contains(route.Hosts, "*") {
		route.Hosts = append(route.Hosts, c.serviceName)
	}
	c.routeThroughIstio(route)
}

func (c *conversion) readFlaggerHTTPRoute(f field) {
	route := &v1.HTTPRoute{
		ParentRefs:  take[[]gwv1.ParentReference](f.at("gatewayRefs")),
		Hostnames:   take[[]gwv1.Hostname](f.at("hosts")),
		BackendPort: c.routerPort,
	}
	var rule v1.HTTPRouteRule
	for _, item := range f.at("match").items() {
		uri := takeStringMatch(item.at("uri"))
		match := pathMatch(gwv1.PathMatchPathPrefix, cmp.Or(uri.Prefix, "/"))
		if uri.Exact != "" {
			match = pathMatch(gwv1.PathMatchExact, uri.Exact)
		} else if uri.Prefix == "" && item.at("uri").isSet() {
			match = pathMatch(gwv1.PathMatchRegularExpression, uri.Regex)
		}
		if item.hasUnhandled() {
			c.loseFlaggersRoute(f, "only its paths are read: write it as httpRoute.rules")
			return
		}
		rule.Matches = append(rule.Matches, match)
	}
	if timeout := take[*gwv1.Duration](f.at("timeout")); timeout != nil {
		rule.Timeouts = &gwv1.HTTPRouteTimeouts{Request: timeout}
	}
	if rule.Matches != nil || rule.Timeouts != nil {
		route.Rules = []v1.HTTPRouteRule{rule}
	}
	c.spec.HTTPRoute, c.backendPort = route, route.BackendPort
}

// loseFlaggersRoute does without a route that would match other requests than Flagger's did.
func (c *conversion) loseFlaggersRoute(f field, why string) {
	parts := []string{"match", "delegation", "hosts", "gateways", "gatewayRefs", "rewrite", "timeout", "retries"}
	for _, name := range parts {
		f.at(name).omit("the route was not carried over, as %s", why)
	}
	c.caution("Keep the route that Flagger made, and have it send all requests to the Service %s.", c.serviceName)
	c.router = ""
}
