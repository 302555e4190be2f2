package v1

// VirtualService describes a route made with Istio's VirtualService.
// It follows the StackSet's block: a Stack keeps only its port.
type VirtualService struct {
	// +optional
	Metadata RouteMetadata `json:"metadata,omitzero"`
	// Hosts are the names that callers dial. In the mesh, each is a Service of the StackSet's namespace.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=set
	Hosts []string `json:"hosts"`
	// Gateways are those that serve the route, as NAMESPACE/NAME, and "mesh" for the sidecars. The default is the mesh.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +listType=set
	Gateways []string `json:"gateways,omitempty"`
	// BackendPort is the number of a port of the Stack's Service.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	BackendPort int32 `json:"backendPort"`
	// Rules are tried in order. The default is one for all requests.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Rules []VirtualServiceRule `json:"rules,omitempty"`
}

// VirtualServiceRule is an HTTP route of a VirtualService without its destinations, which are the Stacks.
type VirtualServiceRule struct {
	// Match selects the requests that fit any one item. The default is all.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Match []VirtualServiceMatch `json:"match,omitempty"`
	// +optional
	Rewrite *VirtualServiceRewrite `json:"rewrite,omitempty"`
	// Timeout is a duration, such as 5s.
	// +optional
	Timeout string `json:"timeout,omitempty"`
	// +optional
	Retries *VirtualServiceRetries `json:"retries,omitempty"`
}

// VirtualServiceMatch is the requests that fit all of its fields.
type VirtualServiceMatch struct {
	// +optional
	URI *StringMatch `json:"uri,omitempty"`
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	Headers map[string]StringMatch `json:"headers,omitempty"`
}

// StringMatch tests a text. Set one field.
type StringMatch struct {
	// +optional
	Exact string `json:"exact,omitempty"`
	// +optional
	Prefix string `json:"prefix,omitempty"`
	// Regex is an RE2 pattern for the whole text.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Regex string `json:"regex,omitempty"`
}

// VirtualServiceRewrite changes a request before it is sent on.
type VirtualServiceRewrite struct {
	// URI replaces the path, or the prefix that was matched.
	// +optional
	URI string `json:"uri,omitempty"`
	// +optional
	Authority string `json:"authority,omitempty"`
}

// VirtualServiceRetries says when a request is sent again.
type VirtualServiceRetries struct {
	// Attempts counts the retries. 0 turns off those that Istio makes by default.
	// +kubebuilder:validation:Minimum=0
	Attempts int32 `json:"attempts"`
	// PerTryTimeout is a duration, such as 2s.
	// +optional
	PerTryTimeout string `json:"perTryTimeout,omitempty"`
	// RetryOn lists Envoy's conditions, with commas between.
	// +optional
	RetryOn string `json:"retryOn,omitempty"`
}
