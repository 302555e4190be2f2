package v1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Autoscaler describes a Stack's HorizontalPodAutoscaler.
type Autoscaler struct {
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	MaxReplicas int32  `json:"maxReplicas"`
	// Metrics may be empty, which leaves the choice to Kubernetes.
	Metrics []Metric `json:"metrics"`
	// +optional
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`
}

// MetricType says what a Metric measures.
//
// +kubebuilder:validation:Enum=CPU;Memory;AmazonSQS;PodJSON;Ingress;RouteGroup;ZMON;ScalingSchedule;ClusterScalingSchedule;RequestsPerSecond;Pods;Object;External
type MetricType string

// The types of Metric.
const (
	MetricCPU                    MetricType = "CPU"
	MetricMemory                 MetricType = "Memory"
	MetricAmazonSQS              MetricType = "AmazonSQS"
	MetricPodJSON                MetricType = "PodJSON"
	MetricIngress                MetricType = "Ingress"
	MetricRouteGroup             MetricType = "RouteGroup"
	MetricZMON                   MetricType = "ZMON"
	MetricScalingSchedule        MetricType = "ScalingSchedule"
	MetricClusterScalingSchedule MetricType = "ClusterScalingSchedule"
	MetricRequestsPerSecond      MetricType = "RequestsPerSecond"
	MetricPods                   MetricType = "Pods"
	MetricObject                 MetricType = "Object"
	MetricExternal               MetricType = "External"
)

// Metric is one signal to scale on.
type Metric struct {
	Type MetricType `json:"type"`
	// Average is the target for each pod. Every type but CPU, Memory, Pods, Object and External needs it.
	// +optional
	Average *resource.Quantity `json:"average,omitempty"`
	// AverageUtilization is the target of CPU and Memory, in percent of the request.
	// +optional
	AverageUtilization *int32 `json:"averageUtilization,omitempty"`
	// Container limits CPU and Memory to one container.
	// +optional
	Container string `json:"container,omitempty"`
	// +optional
	Endpoint *MetricEndpoint `json:"endpoint,omitempty"`
	// +optional
	Queue *MetricQueue `json:"queue,omitempty"`
	// +optional
	ZMON *MetricZMONCheck `json:"zmon,omitempty"`
	// +optional
	ScalingSchedule *MetricSchedule `json:"scalingSchedule,omitempty"`
	// +optional
	ClusterScalingSchedule *MetricSchedule `json:"clusterScalingSchedule,omitempty"`
	// +optional
	RequestsPerSecond *MetricHostnames `json:"requestsPerSecond,omitempty"`
	// Pods, Object and External are as in a HorizontalPodAutoscaler, and have their own targets.
	// +optional
	Pods *autoscalingv2.PodsMetricSource `json:"pods,omitempty"`
	// +optional
	Object *autoscalingv2.ObjectMetricSource `json:"object,omitempty"`
	// +optional
	External *autoscalingv2.ExternalMetricSource `json:"external,omitempty"`
}

// MetricEndpoint is where a PodJSON metric is read from each pod.
type MetricEndpoint struct {
	Port int32  `json:"port"`
	Path string `json:"path"`
	Key  string `json:"key"`
	Name string `json:"name"`
}

// MetricQueue is the queue of an AmazonSQS metric.
type MetricQueue struct {
	Name   string `json:"name"`
	Region string `json:"region"`
}

// ZMONAggregator folds the values of a ZMON check.
//
// +kubebuilder:validation:Enum=avg;dev;count;first;last;max;min;sum;diff
type ZMONAggregator string

// MetricZMONCheck is the check of a ZMON metric.
type MetricZMONCheck struct {
	// +kubebuilder:validation:Pattern=`^[0-9]+$`
	CheckID string `json:"checkID"`
	Key     string `json:"key"`
	// +optional
	// +kubebuilder:default="5m"
	Duration string `json:"duration,omitempty"`
	// +optional
	Aggregators []ZMONAggregator `json:"aggregators,omitempty"`
	// +optional
	Tags map[string]string `json:"tags,omitempty"`
}

// MetricSchedule names a ScalingSchedule or ClusterScalingSchedule.
type MetricSchedule struct {
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`
}

// MetricHostnames lists the hosts whose requests a RequestsPerSecond metric counts.
type MetricHostnames struct {
	Hostnames []string `json:"hostnames"`
}
