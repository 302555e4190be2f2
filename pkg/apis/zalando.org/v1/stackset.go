package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// StackSet is an application: a template for its versions, and how traffic is split between them.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=all
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.labelSelector
// +kubebuilder:printcolumn:name="Stacks",type=integer,JSONPath=`.status.stacks`,description="Number of Stacks"
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.readyStacks`,description="Number of ready Stacks"
// +kubebuilder:printcolumn:name="Traffic",type=integer,JSONPath=`.status.stacksWithTraffic`,description="Number of Stacks with traffic"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.release.phase`,description="Phase of the release"
// +kubebuilder:printcolumn:name="Step",type=integer,JSONPath=`.status.release.step`,description="Step of the release"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`,description="Ready, or why not"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.*['stackTemplate.spec.version','observedStackVersion']`,description="The version"
type StackSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec StackSetSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status StackSetStatus `json:"status,omitzero"`
}

// StackSetList is a list of StackSets.
//
// +kubebuilder:object:root=true
type StackSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StackSet `json:"items"`
}

// StackSetSpec is the wanted state of an application.
//
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.stackTemplate) || !has(self.stackTemplate.spec.autoscaler)",message="spec.replicas and spec.stackTemplate.spec.autoscaler exclude each other: remove one, or change the autoscaler's minReplicas"
// +kubebuilder:validation:XValidation:rule="has(self.stackTemplate) || has(self.workloadRef)",message="spec.stackTemplate and spec.workloadRef exclude each other, and one is needed: set exactly one"
// +kubebuilder:validation:XValidation:rule="!has(self.workloadRef) || !has(self.stackTemplate)",message="spec.stackTemplate and spec.workloadRef exclude each other, and one is needed: set exactly one"
// +kubebuilder:validation:XValidation:rule="!has(self.workloadRef) || has(self.release)",message="spec.workloadRef needs spec.release: add one, which may be {}"
// +kubebuilder:validation:XValidation:rule="!has(self.workloadRef) || !has(self.replicas)",message="spec.replicas has no effect beside spec.workloadRef: remove it, and scale the workload"
// +kubebuilder:validation:XValidation:rule="!has(self.workloadRef) || has(oldSelf.workloadRef) && self.workloadRef.kind == oldSelf.workloadRef.kind && self.workloadRef.name == oldSelf.workloadRef.name",message="spec.workloadRef cannot be added, removed or pointed at another workload: make another StackSet"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.workloadRef) || has(self.workloadRef)",message="spec.workloadRef cannot be added, removed or pointed at another workload: make another StackSet"
type StackSetSpec struct {
	Routing `json:",inline"`

	// RouteEdits says which Stacks an edit of Ingress or RouteGroup reaches. The default is NewStacks.
	// +optional
	RouteEdits RouteEdits `json:"routeEdits,omitempty"`
	// Service gives the application one Service, which outlasts its versions.
	// +optional
	Service *SharedService `json:"service,omitempty"`
	// Replicas is the size that serves the application, in place of that of each Stack. It excludes an autoscaler.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`
	// StackLifecycle says when idle Stacks are scaled down and removed.
	// +optional
	StackLifecycle StackLifecycle `json:"stackLifecycle"`
	// StackTemplate describes the next Stack. Each new version makes one.
	// +optional
	StackTemplate StackTemplate `json:"stackTemplate,omitzero"`

	// WorkloadRef takes the place of StackTemplate, to release a workload that exists.
	// +optional
	WorkloadRef *WorkloadRef `json:"workloadRef,omitempty"`
	// Traffic is the wanted split. Weights are relative and are scaled to a sum of 100.
	// +optional
	Traffic []DesiredTraffic `json:"traffic,omitempty"`
	// TrafficPrecision is the number of decimals that weights are rounded to. The default is 0.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2
	TrafficPrecision int32 `json:"trafficPrecision,omitempty"`
	// MinReadyPercent is the share of its pods that a Stack needs ready to gain traffic.
	// Values outside 1 to 99 mean 100.
	// +optional
	MinReadyPercent int `json:"minReadyPercent,omitempty"`
	// Failover lets a Stack with no ready unit lend the weight that spec.traffic gives it to the other weighted Stacks.
	// +optional
	Failover bool `json:"failover,omitempty"`
	// Release has the controller move traffic to each new version, step by step.
	// +optional
	Release *Release `json:"release,omitempty"`
	// Notify names the receivers that are told of releases and stalls, beside the controller's default ones.
	// +optional
	// +listType=map
	// +listMapKey=receiver
	// +kubebuilder:validation:MaxItems=10
	Notify []Subscription `json:"notify,omitempty"`
}

// StackLifecycle says when idle Stacks are scaled down and removed.
type StackLifecycle struct {
	// ScaledownTTLSeconds is how long a Stack without traffic keeps its pods.
	// The default is 300, or 0 beside workloadRef.
	// +optional
	ScaledownTTLSeconds *int64 `json:"scaledownTTLSeconds,omitempty"`
	// DrainSeconds is the least time that pods outlive their traffic, so that routers
	// catch up and requests finish. The default is 10.
	// +optional
	// +kubebuilder:validation:Minimum=0
	DrainSeconds *int32 `json:"drainSeconds,omitempty"`
	// Limit is how many scaled-down Stacks are kept. The default is 10.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Limit *int32 `json:"limit,omitempty"`
}

// StackTemplate describes the next Stack.
type StackTemplate struct {
	// Metadata holds the annotations of the Stack.
	// +optional
	Metadata Metadata          `json:"metadata"`
	Spec     StackTemplateSpec `json:"spec"`
	// OnChange says what an edit of the template does while the version stays the same. The default is Ignore.
	// +optional
	OnChange OnChange `json:"onChange,omitempty"`
}

// OnChange says what an edit of the template does while the version stays the same.
//
// +kubebuilder:validation:Enum=Ignore;NewStack;Update
type OnChange string

const (
	// OnChangeIgnore leaves the Stack as it is.
	OnChangeIgnore OnChange = "Ignore"
	// OnChangeNewStack makes a Stack whose version ends in a hash of the template.
	OnChangeNewStack OnChange = "NewStack"
	// OnChangeUpdate changes the Stack in place.
	OnChangeUpdate OnChange = "Update"
)

// StackTemplateSpec is a version and what it runs.
type StackTemplateSpec struct {
	Application `json:",inline"`

	// Version names the Stack: <stackset>-<version>.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Version string `json:"version"`
}

// Metadata is the part of an object's metadata that users may set.
type Metadata struct {
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Weight is a share of traffic: relative in a spec, in percent in a status.
//
// +kubebuilder:validation:Type=number
// +kubebuilder:validation:Format=float
type Weight float64

// DesiredTraffic is the weight wanted for one Stack.
type DesiredTraffic struct {
	// StackName is the full name of the Stack.
	StackName string `json:"stackName"`
	// +kubebuilder:validation:Minimum=0
	Weight Weight `json:"weight"`
}

// ActualTraffic is the weight that one Stack has, and where to send it.
type ActualTraffic struct {
	StackName   string             `json:"stackName"`
	ServiceName string             `json:"serviceName"`
	ServicePort intstr.IntOrString `json:"servicePort"`
	Weight      Weight             `json:"weight"`
}

// StackSetStatus is the observed state of an application.
type StackSetStatus struct {
	// Stacks is the number of Stacks.
	// +optional
	Stacks int32 `json:"stacks"`
	// ReadyStacks is the number of Stacks that could gain traffic now.
	// +optional
	ReadyStacks int32 `json:"readyStacks"`
	// StacksWithTraffic is the number of Stacks with a desired or actual weight.
	// +optional
	StacksWithTraffic int32 `json:"stacksWithTraffic"`
	// ObservedStackVersion is the version of the Stack that was created last.
	// +optional
	ObservedStackVersion string `json:"observedStackVersion,omitempty"`
	// Traffic is the split that the routes carry.
	// +optional
	Traffic []ActualTraffic `json:"traffic,omitempty"`
	// Shares is the true split, where that follows from the numbers of pods and so can only come near the weights.
	// +optional
	Shares []PodShare `json:"shares,omitempty"`
	// Replicas counts the pods, or the groups, of all versions. It is set only beside spec.replicas.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`
	// LabelSelector selects one pod of each of those, for an autoscaler. It is set only beside spec.replicas.
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`
	// Release is the progress of spec.release.
	// +optional
	Release *ReleaseStatus `json:"release,omitempty"`
	// Notifications is what the receivers have yet to be told. It is set once there has been something to tell.
	// +optional
	Notifications *NotificationStatus `json:"notifications,omitempty"`

	Observation `json:",inline"`
}
