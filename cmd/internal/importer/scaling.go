package importer

import (
	"cmp"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var resourceMetrics = map[string]v1.MetricType{"cpu": v1.MetricCPU, "memory": v1.MetricMemory}

// readScaling converts the workload's HorizontalPodAutoscaler. What cannot be converted whole is left to scale the
// StackSet from outside, so that no metric is lost.
func (c *conversion) readScaling() {
	var first *object
	for _, o := range slices.Concat(c.all(scaledObjects), c.all(autoscalers)) {
		target := o.at("spec", "scaleTargetRef")
		kind := cmp.Or(target.at("kind").text(), deployments.Name)
		if kind != c.workload.kind.Name || target.at("name").text() != c.workload.name {
			continue
		}
		c.use(o)
		switch {
		case first != nil:
			o.omitObject("a StackSet has one autoscaler, and that follows %s", first)
			continue
		case o.kind == scaledObjects:
			c.scaleFromOutside(o, o.at("spec", "minReplicaCount"), "KEDA goes on scaling")
		case slices.ContainsFunc(o.at("spec", "metrics").items(), lacksCounterpart):
			c.scaleFromOutside(o, o.at("spec", "minReplicas"), "autoscaler lacks one of its metrics")
		default:
			c.takeAutoscaler(o)
		}
		first = o
	}
}

func (c *conversion) scaleFromOutside(o *object, least field, why string) {
	c.spec.Replicas = new(max(c.size(), peek[int32](least)))
	c.stack.Replicas = nil
	o.leave("%s. Once the StackSet is applied, set its scaleTargetRef to {apiVersion: %s, kind: StackSet, name: %s}, "+
		"and it drives spec.replicas", why, v1.SchemeGroupVersion, c.StackSet.Name)
}

// resourceOf returns the source of a metric of the type Resource or ContainerResource.
func resourceOf(metric field) field {
	if metric.at("type").text() == string(autoscalingv2.ContainerResourceMetricSourceType) {
		return metric.at("containerResource")
	}
	return metric.at("resource")
}

func lacksCounterpart(metric field) bool {
	source := resourceOf(metric)
	return source.isSet() &&
		(resourceMetrics[source.at("name").text()] == "" || !source.at("target", "averageUtilization").isSet())
}

func (c *conversion) takeAutoscaler(o *object) {
	spec := o.at("spec")
	spec.at("scaleTargetRef").markTaken()
	autoscaler := &v1.Autoscaler{
		MinReplicas: take[*int32](spec.at("minReplicas")),
		MaxReplicas: take[int32](spec.at("maxReplicas")),
		Behavior:    take[*autoscalingv2.HorizontalPodAutoscalerBehavior](spec.at("behavior")),
	}
	for _, item := range spec.at("metrics").items() {
		autoscaler.Metrics = append(autoscaler.Metrics, c.takeScalingMetric(item))
	}
	if autoscaler.Metrics == nil {
		const defaultUtilization = 80
		percent := cmp.Or(take[int32](spec.at("targetCPUUtilizationPercentage")), defaultUtilization)
		autoscaler.Metrics = []v1.Metric{{Type: v1.MetricCPU, AverageUtilization: &percent}}
	}
	c.stack.Autoscaler = autoscaler
	if !c.DropLabels {
		c.caution("Delete %s as you apply this. It would select the new pods too, "+
			"and Kubernetes stops two autoscalers that share a pod.", o)
	}
}

func (c *conversion) takeScalingMetric(f field) v1.Metric {
	kind := oneOf[v1.MetricType](f.at("type"),
		"Resource", "ContainerResource", v1.MetricPods, v1.MetricObject, v1.MetricExternal)
	if source := resourceOf(f); source.isSet() {
		source.at("target", "type").omitUnless("the target is the utilization", autoscalingv2.UtilizationMetricType)
		return v1.Metric{
			Type:               resourceMetrics[take[string](source.at("name"))],
			AverageUtilization: take[*int32](source.at("target", "averageUtilization")),
			Container:          take[string](source.at("container")),
		}
	}
	if kind != v1.MetricPods {
		c.caution("%s %s measures what it did before. Each Stack scales on the whole of it, whatever its weight.",
			f.object, f.path)
	}
	return v1.Metric{
		Type:     kind,
		Pods:     take[*autoscalingv2.PodsMetricSource](f.at("pods")),
		Object:   take[*autoscalingv2.ObjectMetricSource](f.at("object")),
		External: take[*autoscalingv2.ExternalMetricSource](f.at("external")),
	}
}
