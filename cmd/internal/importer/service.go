package importer

import (
	"cmp"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// argoHashLabel is the label that Argo adds to the selectors of a Rollout's Services. No pod template has it.
const argoHashLabel = "rollouts-pod-template-hash"

// readServiceSelectors records the selector of each Service, and returns the Services that select the workload's pods.
func (c *conversion) readServiceSelectors() (ours []*object) {
	for _, o := range c.all(services) {
		selects := maps.Clone(peek[map[string]string](o.at("spec", "selector")))
		delete(selects, argoHashLabel)
		if len(selects) == 0 || generated(o) {
			continue
		}
		s := selector{labels.SelectorFromValidatedSet(selects), o}
		c.selectors = append(c.selectors, s)
		if len(c.pods) > 0 && s.Matches(c.pods[0].oldLabels) {
			ours = append(ours, o)
		}
	}
	return ours
}

// readService converts the highest ranked of the workload's Services, as a Stack has only one.
func (c *conversion) readService() {
	ours := c.readServiceSelectors()
	slices.SortStableFunc(ours, func(a, b *object) int { return c.rank(b) - c.rank(a) })
	for i, o := range ours {
		switch {
		case o.name == c.candidateService:
			o.omitObject("the candidate has a Service of its own")
		case c.stack.Group != nil && o.name == c.workload.name && len(o.at("spec", "ports").items()) == 0:
			o.omitObject("a Stack of groups has a headless Service of its own")
		case i > 0 && c.service != nil:
			o.omitObject("a Stack has one Service, and that follows %s", c.service)
		default:
			c.takeService(o)
		}
	}
	if c.stack.Group == nil && len(c.ports()) == 0 {
		c.stack.Service = &v1.Service{Ports: []corev1.ServicePort{{Name: "unused", Port: 80}}}
		c.caution("A Stack needs a port for its Service, and the pods name none. It has the port 80, called unused.")
	}
}

// rank prefers the Service that a Rollout names, then one with a route, then one with an address.
func (c *conversion) rank(service *object) int {
	switch {
	case service.name == c.stableService:
		return 3
	case len(c.routesTo(service.name)) > 0:
		return 2
	case service.at("spec", "clusterIP").text() != corev1.ClusterIPNone:
		return 1
	}
	return 0
}

func (c *conversion) takeService(o *object) {
	c.use(o)
	c.service = o
	c.stack.Service = &v1.Service{}
	c.stack.Service.Metadata.Annotations = takeMetadata(o.at("metadata", "annotations"))
	c.caution("Clients of %s do not follow by themselves, as each Stack has a Service of its own.", o)
	spec := o.at("spec")
	spec.at("selector").markTaken()
	const clusterIPOnly = "a Stack's Service is a plain ClusterIP"
	for _, item := range spec.at("ports").items() {
		port := take[corev1.ServicePort](item)
		item.at("nodePort").omit(clusterIPOnly)
		port.NodePort = 0
		c.stack.Service.Ports = append(c.stack.Service.Ports, port)
	}
	spec.at("type").omitUnless(clusterIPOnly, corev1.ServiceTypeClusterIP)
	spec.at("sessionAffinity").omitUnless(clusterIPOnly, corev1.ServiceAffinityNone)
	spec.at("internalTrafficPolicy").omitUnless(clusterIPOnly, corev1.ServiceInternalTrafficPolicyCluster)
	spec.at("externalTrafficPolicy").omitUnless(clusterIPOnly, corev1.ServiceExternalTrafficPolicyCluster)
	spec.at("allocateLoadBalancerNodePorts").omitUnless(clusterIPOnly, true)
	spec.at("ipFamilyPolicy").omitUnless(clusterIPOnly, corev1.IPFamilyPolicySingleStack)
	address := spec.at("clusterIP")
	// A Service with a UID is live or was exported. The API server has filled in its addresses, so they are no loss.
	if o.at("metadata", "uid").isSet() {
		spec.at("clusterIPs").markTaken()
		spec.at("ipFamilies").markTaken()
		if address.text() != corev1.ClusterIPNone {
			address.markTaken()
		}
	}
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

// servicePort returns the number of a port of the Service, or 0.
func (c *conversion) servicePort(wanted intstr.IntOrString) int32 {
	for _, port := range c.stack.Service.Ports {
		if wanted == intstr.FromInt32(port.Port) || wanted == intstr.FromString(port.Name) {
			return port.Port
		}
	}
	return 0
}

func (c *conversion) readAutoscaler() {
	var first *object
	for _, o := range c.all(autoscalers) {
		target := o.at("spec", "scaleTargetRef")
		if target.at("kind").text() != c.workload.kind.Name || target.at("name").text() != c.workload.name {
			continue
		}
		if first != nil {
			o.omitObject("a Stack has one autoscaler, and that follows %s", first)
			continue
		}
		first = o
		c.use(o)
		target.markTaken()
		c.takeAutoscaler(o.at("spec"))
	}
}

var resourceMetrics = map[string]v1.MetricType{"cpu": v1.MetricCPU, "memory": v1.MetricMemory}

func (c *conversion) takeAutoscaler(spec field) {
	autoscaler := &v1.Autoscaler{
		MinReplicas: take[*int32](spec.at("minReplicas")),
		MaxReplicas: take[int32](spec.at("maxReplicas")),
		Behavior:    take[*autoscalingv2.HorizontalPodAutoscalerBehavior](spec.at("behavior")),
	}
	metrics := spec.at("metrics").items()
	if metrics == nil {
		const defaultUtilization = 80
		percent := cmp.Or(take[int32](spec.at("targetCPUUtilizationPercentage")), defaultUtilization)
		autoscaler.Metrics = []v1.Metric{{Type: v1.MetricCPU, AverageUtilization: &percent}}
	}
	for _, item := range metrics {
		source := item.at("resource")
		if item.at("type").text() == string(autoscalingv2.ContainerResourceMetricSourceType) {
			source = item.at("containerResource")
		}
		kind := resourceMetrics[take[string](source.at("name"))]
		percent := take[*int32](source.at("target", "averageUtilization"))
		if kind == "" || percent == nil {
			item.omit("only the utilization of CPU and memory is certain to mean the same: " +
				"write it as one of autoscaler.metrics")
			continue
		}
		oneOf(item.at("type"), autoscalingv2.ResourceMetricSourceType, autoscalingv2.ContainerResourceMetricSourceType)
		source.at("target", "type").omitUnless("the target is the utilization", autoscalingv2.UtilizationMetricType)
		metric := v1.Metric{Type: kind, AverageUtilization: percent, Container: take[string](source.at("container"))}
		autoscaler.Metrics = append(autoscaler.Metrics, metric)
	}
	if autoscaler.Metrics != nil {
		c.stack.Autoscaler = autoscaler
		return
	}
	c.stack.Replicas = new(max(ptr.Deref(c.stack.Replicas, 1), ptr.Deref(autoscaler.MinReplicas, 1)))
	spec.omit("none of its metrics was carried over, so the Stack has a fixed size")
}
