package v1

import gwv1 "sigs.k8s.io/gateway-api/apis/v1"

// GRPCRoute describes routes made with GRPCRoute objects.
// They follow the StackSet's block: a Stack keeps only its port.
type GRPCRoute struct {
	// +optional
	Metadata RouteMetadata `json:"metadata,omitzero"`
	// ParentRefs are the gateways that are to serve the routes or, in a mesh, Services of the StackSet's namespace.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	ParentRefs []gwv1.ParentReference `json:"parentRefs"`
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Hostnames []gwv1.Hostname `json:"hostnames,omitempty"`
	// BackendPort is the number of a port of the Stack's Service.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	BackendPort int32 `json:"backendPort"`
	// Rules defaults to one for all methods.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Rules []GRPCRouteRule `json:"rules,omitempty"`
	// AcknowledgeAfterSeconds is as for an HTTPRoute.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3600
	AcknowledgeAfterSeconds int32 `json:"acknowledgeAfterSeconds,omitempty"`
	// MaxBackends is the most Stacks that the gateway can give weight at a time. The default is 16.
	// +optional
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=16
	MaxBackends int32 `json:"maxBackends,omitempty"`
}

// GRPCRouteRule is a rule of a GRPCRoute without its backends, which are the Stacks.
type GRPCRouteRule struct {
	// +optional
	// +kubebuilder:validation:MaxItems=64
	Matches []gwv1.GRPCRouteMatch `json:"matches,omitempty"`
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Filters []gwv1.GRPCRouteFilter `json:"filters,omitempty"`
}
