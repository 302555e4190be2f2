package v1

import corev1 "k8s.io/api/core/v1"

// SharedService describes the one Service by which callers in the cluster reach all versions of an application.
type SharedService struct {
	// Name defaults to the StackSet's.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`
	// Type defaults to ClusterIP, or to that of a Service which is taken over.
	// +optional
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	Type corev1.ServiceType `json:"type,omitempty"`
	// Ports defaults to those of the Stack's own Service, or of a Service which is taken over.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	Ports []corev1.ServicePort `json:"ports,omitempty"`
	// +optional
	Metadata RouteMetadata `json:"metadata,omitzero"`
	// Split makes each weight a share of the pods behind the Service. Without it the Service reaches one Stack.
	// +optional
	Split Split `json:"split,omitempty"`
}

// Split is a way to share work between Stacks without a proxy.
//
// +kubebuilder:validation:Enum=Replicas
type Split string

// SplitReplicas makes a weight a share of the pods.
const SplitReplicas Split = "Replicas"

// PodShare is the part of the work that one Stack has by the number of its pods.
type PodShare struct {
	StackName string `json:"stackName"`
	// Pods counts those that are ready and take part. Of groups it counts the leaders.
	Pods int32 `json:"pods"`
	// Share is their percentage of all that take part.
	Share Weight `json:"share"`
}
