package v1

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Stack is one version of an application, with its own pods, Service, autoscaler and routes.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=all
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.labelSelector
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.spec.replicas`,description="Replicas in the spec"
// +kubebuilder:printcolumn:name="Current",type=integer,JSONPath=`.status.replicas`,description="Replicas that exist"
// +kubebuilder:printcolumn:name="Up-To-Date",type=integer,JSONPath=`.status.updatedReplicas`,description="Replicas on the current template"
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.readyReplicas`,description="Replicas that are ready"
// +kubebuilder:printcolumn:name="Traffic",type=number,JSONPath=`.status.actualTrafficWeight`,description="Percent of the traffic"
// +kubebuilder:printcolumn:name="No-Traffic-Since",type=date,JSONPath=`.status.noTrafficSince`,description="When the Stack became idle"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
type Stack struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec StackSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status StackStatus `json:"status,omitzero"`
}

// StackList is a list of Stacks.
//
// +kubebuilder:object:root=true
type StackList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Stack `json:"items"`
}

// StackSpec is what a version runs, and the routing that its StackSet had when it was made.
type StackSpec struct {
	Application `json:",inline"`
	Routing     `json:",inline"`
}

// Application is what one version runs.
type Application struct {
	// Replicas is the number of pods or groups, or the starting number under an autoscaler. The default is 1.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
	// MinReadySeconds is how long a pod must be ready before it counts as available.
	// +optional
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
	// Strategy says how pods are replaced when the Stack itself is edited.
	// +optional
	Strategy *appsv1.DeploymentStrategy `json:"strategy,omitempty"`
	// Workload is the kind of object that runs the pods. The default is Deployment.
	// +optional
	Workload Workload `json:"workload,omitempty"`
	// CloneSet holds settings for the workload CloneSet.
	// +optional
	CloneSet *CloneSet `json:"cloneSet,omitempty"`
	// Group makes each replica a group of pods, with a leader and workers. It takes the place of Workload.
	// +optional
	Group *Group `json:"group,omitempty"`
	// PodTemplate describes the pods.
	PodTemplate corev1.PodTemplateSpec `json:"podTemplate"`
	// Service sets the ports and annotations of the Stack's Service.
	// +optional
	Service *Service `json:"service,omitempty"`
	// Autoscaler gives the Stack a HorizontalPodAutoscaler.
	// +optional
	Autoscaler *Autoscaler `json:"autoscaler,omitempty"`
	// DisruptionBudget gives the Stack a PodDisruptionBudget.
	// +optional
	DisruptionBudget *DisruptionBudget `json:"disruptionBudget,omitempty"`
	// ConfigurationResources live as long as the Stack. Their names start with the Stack's.
	// +optional
	ConfigurationResources []ConfigurationResource `json:"configurationResources,omitempty"`
}

// Workload is the kind of object that runs a Stack's pods.
//
// +kubebuilder:validation:Enum=Deployment;CloneSet
type Workload string

// The workloads.
const (
	WorkloadDeployment Workload = "Deployment"
	WorkloadCloneSet   Workload = "CloneSet"
)

// CloneSet holds fields that go into an OpenKruise CloneSet as they are.
type CloneSet struct {
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	UpdateStrategy *runtime.RawExtension `json:"updateStrategy,omitempty"`
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	ScaleStrategy *runtime.RawExtension `json:"scaleStrategy,omitempty"`
	// +optional
	// +kubebuilder:validation:items:XPreserveUnknownFields
	VolumeClaimTemplates []runtime.RawExtension `json:"volumeClaimTemplates,omitempty"`
}

// Service sets the ports and annotations of a Stack's Service.
type Service struct {
	// +optional
	Metadata Metadata `json:"metadata"`
	// Ports defaults to one port for each container port.
	// +optional
	Ports []corev1.ServicePort `json:"ports,omitempty"`
}

// DisruptionBudget limits the evictions of one Stack's pods. Set either MinAvailable or MaxUnavailable.
type DisruptionBudget struct {
	// +optional
	MinAvailable *intstr.IntOrString `json:"minAvailable,omitempty"`
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// +optional
	// +kubebuilder:validation:Enum=IfHealthyBudget;AlwaysAllow
	UnhealthyPodEvictionPolicy *policyv1.UnhealthyPodEvictionPolicyType `json:"unhealthyPodEvictionPolicy,omitempty"`
}

// ConfigurationResource is one piece of configuration. Set exactly one field.
type ConfigurationResource struct {
	// ConfigMapRef names a ConfigMap that the Stack takes ownership of.
	// +optional
	ConfigMapRef *corev1.LocalObjectReference `json:"configMapRef,omitempty"`
	// SecretRef names a Secret that the Stack takes ownership of.
	// +optional
	SecretRef *corev1.LocalObjectReference `json:"secretRef,omitempty"`
	// ConfigMap is created for the Stack.
	// +optional
	ConfigMap *InlineConfigMap `json:"configMap,omitempty"`
	// PlatformCredentialsSet is created for the Stack.
	// +optional
	PlatformCredentialsSet *InlineCredentials `json:"platformCredentialsSet,omitempty"`
}

// InlineConfigMap describes a ConfigMap.
type InlineConfigMap struct {
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	Data map[string]string `json:"data,omitempty"`
}

// InlineCredentials describes a PlatformCredentialsSet.
type InlineCredentials struct {
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	Tokens map[string]Token `json:"tokens,omitzero"`
}

// StackStatus is the observed state of one version.
type StackStatus struct {
	// ActualTrafficWeight is the percentage that the routes send to the Stack.
	// +optional
	ActualTrafficWeight Weight `json:"actualTrafficWeight"`
	// DesiredTrafficWeight is the percentage that the Stack is to get.
	// +optional
	DesiredTrafficWeight Weight `json:"desiredTrafficWeight"`
	// +optional
	Replicas int32 `json:"replicas"`
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// +optional
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// DesiredReplicas is the size that the workload is set to.
	// +optional
	DesiredReplicas int32 `json:"desiredReplicas"`
	// +optional
	Prescaling PrescalingStatus `json:"prescalingStatus"`
	// NoTrafficSince is when the Stack was first seen with neither desired nor actual weight.
	// +optional
	NoTrafficSince *metav1.Time `json:"noTrafficSince,omitempty"`
	// Stopped means that spec.release.split has stopped this version. It stays so even without that field.
	// +optional
	Stopped bool `json:"stopped,omitempty"`
	// LabelSelector selects the Stack's pods or, of groups, their leaders.
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`
	// Release is what became of the last attempt to release this Stack.
	// +optional
	Release *ReleaseResult `json:"release,omitempty"`
	// Group is the progress of spec.group.
	// +optional
	Group *GroupsStatus `json:"group,omitempty"`

	Observation `json:",inline"`
}

// PrescalingStatus records the size that a Stack is held at while it gains traffic.
type PrescalingStatus struct {
	// +optional
	Active bool `json:"active"`
	// Replicas is the size that the Stack needs for DesiredTrafficWeight.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`
	// +optional
	DesiredTrafficWeight Weight `json:"desiredTrafficWeight,omitempty"`
	// LastTrafficIncrease starts the delay after which prescaling ends.
	// +optional
	LastTrafficIncrease *metav1.Time `json:"lastTrafficIncrease,omitempty"`
}
