package importer

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// argoHashLabel is the label that Argo adds to the selectors of a Rollout's Services. No pod template has it.
const argoHashLabel = "rollouts-pod-template-hash"

// serviceSelector returns the selector of a Service, less some labels. An empty one selects nothing.
func serviceSelector(service *object, ignored ...string) labels.Selector {
	selects := maps.Clone(peek[map[string]string](service.at("spec", "selector")))
	for _, key := range ignored {
		delete(selects, key)
	}
	if len(selects) == 0 {
		return labels.Nothing()
	}
	return labels.SelectorFromValidatedSet(selects)
}

// ownServices records the selector of each Service, and returns those of the workload, with the best to keep first.
func (c *conversion) ownServices() (own []*object) {
	for _, o := range c.all(services) {
		if generated(o) || o.isOmitted() {
			continue
		}
		s := selector{serviceSelector(o, argoHashLabel), o}
		c.selectors = append(c.selectors, s)
		if o.name == c.stableService || (len(c.pods) > 0 && s.Matches(c.pods[0].oldLabels)) {
			c.use(o)
			own = append(own, o)
		}
	}
	slices.SortStableFunc(own, func(a, b *object) int { return c.rank(b) - c.rank(a) })
	return own
}

// rank prefers the Service that the releaser names, then one with a route, then one with an address.
// Where the numbers of pods shared the requests, they did so behind another Service than that of the stable version.
func (c *conversion) rank(service *object) int {
	switch {
	case service.name == c.stableService && c.weighted && c.router == "":
		return 1
	case service.name == c.stableService:
		return 4
	case len(c.routesTo(service.name)) > 0:
		return 3
	case !isHeadless(service):
		return 2
	}
	return 0
}

func isHeadless(service *object) bool {
	return service.at("spec", "clusterIP").text() == corev1.ClusterIPNone
}

// readService makes one of the workload's Services spec.service, and gives each Stack's Service its ports.
func (c *conversion) readService() {
	for _, o := range c.ownServices() {
		switch {
		case o.name == c.candidateService:
			o.omitObject("the candidate has a Service of its own")
		case c.stack.Group != nil && o.name == c.workload.name && len(o.at("spec", "ports").items()) == 0:
			o.omitObject("a Stack of groups has a headless Service of its own")
		case c.serviceName == "" && c.canTakeOver(o):
			c.takeService(o)
		}
	}
	if c.serviceName == "" && (c.stableService != "" || c.router != "") {
		c.assumeService(cmp.Or(c.stableService, c.workload.name))
	}
}

// canTakeOver reports whether a Service may reach only this workload's stable version from now on. The releaser's own
// always may. The callers of a headless one may look for all peers, and one of two workloads would lose the other.
func (c *conversion) canTakeOver(service *object) bool {
	if service.name == c.stableService {
		return true
	}
	if c.stableService != "" && c.router != "" {
		return false
	}
	if len(service.at("metadata", "ownerReferences").items()) > 0 {
		c.caution("%s has an owner, so it is not taken over.", service)
		return false
	}
	selects := serviceSelector(service, argoHashLabel)
	for _, other := range slices.Concat(c.all(deployments), c.all(c.workload.kind)) {
		podLabels := peek[map[string]string](other.at("spec", "template", "metadata", "labels"))
		if !other.used && controllerOf(other) == nil && selects.Matches(labels.Set(podLabels)) {
			c.caution("%s selects the pods of %s too, so it is not taken over.", service, other)
			return false
		}
	}
	return c.rank(service) > 0
}

func (c *conversion) takeService(o *object) {
	c.service, c.serviceName = o, o.name
	spec := o.at("spec")
	spec.at("selector").markTaken()
	if !c.selectsOld(serviceSelector(o, argoHashLabel)) {
		spec.at("selector").omit("it does not select the pods, but %s names this Service", c.releaser)
	}
	shared := &v1.SharedService{Name: o.name, Metadata: takeRouteMetadata(o.at("metadata"))}
	shared.Type = oneOf(spec.at("type"),
		corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer)
	unset(&shared.Type, corev1.ServiceTypeClusterIP)
	ports := take[[]corev1.ServicePort](spec.at("ports"))
	c.spec.Service, c.stack.Service = shared, &v1.Service{}
	for _, port := range ports {
		if port.NodePort != 0 {
			shared.Ports = ports
		}
		port.NodePort = 0
		c.stack.Service.Ports = append(c.stack.Service.Ports, port)
	}
	omitServiceSettings(o)
}

func omitServiceSettings(o *object) {
	const why = "it lasts only on the Service that is taken over. One that is made anew lacks it, as do the Stacks' own"
	spec := o.at("spec")
	for name, usual := range map[string]any{
		"sessionAffinity":               corev1.ServiceAffinityNone,
		"internalTrafficPolicy":         corev1.ServiceInternalTrafficPolicyCluster,
		"externalTrafficPolicy":         corev1.ServiceExternalTrafficPolicyCluster,
		"allocateLoadBalancerNodePorts": true,
		"ipFamilyPolicy":                corev1.IPFamilyPolicySingleStack,
	} {
		spec.at(name).omitUnless(why, usual)
	}
	// A Service with a UID is live or was exported. The API server has filled in its addresses, so they are no loss.
	if o.at("metadata", "uid").isSet() {
		spec.at("clusterIPs").markTaken()
		spec.at("ipFamilies").markTaken()
		if !isHeadless(o) {
			spec.at("clusterIP").markTaken()
		}
	}
	for _, setting := range spec.children() {
		if !setting.isHandled() {
			setting.omit(why)
		}
	}
}

// assumeService stands in for a Service that the release needs, and that was not found.
func (c *conversion) assumeService(name string) {
	c.serviceName = name
	c.spec.Service = &v1.SharedService{Name: name}
	if len(c.ports()) == 0 {
		const http = 80
		c.stack.Service = &v1.Service{Ports: []corev1.ServicePort{{Name: "http", Port: cmp.Or(c.routerPort, http)}}}
	}
	c.caution("The Service %s was not found, so the port %d is a guess. Import that Service too, or check the port.",
		name, c.ports()[0])
}

// ports returns the ports that the Stack's Service will have.
func (c *conversion) ports() (ports []int32) {
	if c.stack.Service != nil && len(c.stack.Service.Ports) > 0 {
		for _, port := range c.stack.Service.Ports {
			ports = append(ports, port.Port)
		}
		return ports
	}
	for _, container := range c.stack.PodTemplate.Spec.Containers {
		for _, port := range container.Ports {
			ports = append(ports, port.ContainerPort)
		}
	}
	return ports
}

// servicePort returns the number of a port of the Service, or 0. The zero value stands for its only port.
func (c *conversion) servicePort(wanted intstr.IntOrString) int32 {
	ports := c.ports()
	if c.stack.Service != nil {
		for _, port := range c.stack.Service.Ports {
			if wanted == intstr.FromInt32(port.Port) || wanted == intstr.FromString(port.Name) {
				return port.Port
			}
		}
	}
	switch {
	case slices.Contains(ports, wanted.IntVal):
		return wanted.IntVal
	case len(ports) == 1 && wanted == intstr.IntOrString{}, len(ports) > 0 && c.service == nil:
		return ports[0]
	}
	return 0
}

// explainServices says how the Service is taken over, and what becomes of the workload's other Services.
func (c *conversion) explainServices() {
	for _, o := range c.all(services) {
		switch {
		case !o.used || o == c.service || o.isOmitted():
		case c.selectsNew(serviceSelector(o)):
			o.leave("it selects the pods of every Stack, whatever their weights")
		default:
			o.omitObject("it does not select the new pods, so it goes dead with the old ones")
		}
	}
	if c.releaser != nil {
		c.caution("First delete %s with --cascade=orphan, between two releases. Its pods go on serving, "+
			"and its controller no longer writes to Services and routes.", c.releaser)
	}
	if c.spec.Service == nil {
		return
	}
	c.caution("Let the StackSet take the Service over, and let no deploy tool apply or prune that any more: "+
		"kubectl annotate service %s %s=%s", c.serviceName, v1.AnnotationAdoptBy, c.StackSet.Name)
	switch {
	case c.spec.Service.Split != "" && c.serviceName == c.stableService && c.router == "":
		c.caution("The Service %s reached only the stable version. Now it reaches the candidate too.", c.serviceName)
	case c.spec.Service.Split == "" && c.weighted:
		c.caution("Only the StackSet's routes follow the weights. Whatever else sends requests to the Service %s "+
			"reaches the stable Stack.", c.serviceName)
	}
}
