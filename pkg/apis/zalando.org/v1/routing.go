package v1

import (
	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Routing says how requests reach an application. With no block set, it is unrouted.
type Routing struct {
	// Ingress routes through Skipper Ingresses.
	// +optional
	Ingress *Ingress `json:"ingress,omitempty"`
	// RouteGroup routes through Skipper RouteGroups.
	// +optional
	RouteGroup *RouteGroup `json:"routegroup,omitempty"`
	// HTTPRoute routes through the Gateway API. It may stand beside Ingress or RouteGroup, and then has the same weights.
	// +optional
	HTTPRoute *HTTPRoute `json:"httpRoute,omitempty"`
	// GRPCRoute routes gRPC calls through the Gateway API.
	// +optional
	GRPCRoute *GRPCRoute `json:"grpcRoute,omitempty"`
	// VirtualService routes through Istio.
	// +optional
	VirtualService *VirtualService `json:"virtualService,omitempty"`
	// ExternalIngress leaves routing to another controller, which reads status.traffic.
	// +optional
	ExternalIngress *ExternalIngress `json:"externalIngress,omitempty"`
}

// Ingress describes routes made with Ingress objects.
type Ingress struct {
	// +optional
	Metadata Metadata `json:"metadata"`
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	Hosts []string `json:"hosts"`
	// BackendPort is the number or name of a port of the Stack's Service.
	BackendPort intstr.IntOrString `json:"backendPort"`
	// +optional
	Path string `json:"path"`
	// Paths takes the place of Path, for several paths or for another type than ImplementationSpecific.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Paths []IngressPath `json:"paths,omitempty"`
	// ClassName is the IngressClass of the Ingresses.
	// +optional
	ClassName string `json:"className,omitempty"`
	// +optional
	// +kubebuilder:validation:MaxItems=32
	TLS []networkingv1.IngressTLS `json:"tls,omitempty"`
}

// IngressPath is a path that is served on each host.
type IngressPath struct {
	Path string `json:"path"`
	// PathType defaults to ImplementationSpecific.
	// +optional
	// +kubebuilder:validation:Enum=Exact;Prefix;ImplementationSpecific
	PathType networkingv1.PathType `json:"pathType,omitempty"`
}

// RouteEdits says which Stacks an edit of spec.ingress or spec.routegroup reaches.
//
// +kubebuilder:validation:Enum=NewStacks;AllStacks
type RouteEdits string

const (
	// RouteEditsNewStacks leaves each Stack with the blocks that it was made with.
	RouteEditsNewStacks RouteEdits = "NewStacks"
	// RouteEditsAllStacks gives all Stacks the edit at once.
	RouteEditsAllStacks RouteEdits = "AllStacks"
)

// RouteGroup describes routes made with RouteGroup objects.
type RouteGroup struct {
	// +optional
	Metadata Metadata `json:"metadata"`
	// +kubebuilder:validation:MinItems=1
	// +listType=set
	Hosts []string `json:"hosts"`
	// BackendPort is the number of a port of the Stack's Service.
	BackendPort int `json:"backendPort"`
	// LBAlgorithm balances requests between the pods of a Stack.
	// +optional
	LBAlgorithm string `json:"lbAlgorithm,omitempty"`
	// +kubebuilder:validation:MinItems=1
	Routes []rgv1.RouteGroupRouteSpec `json:"routes"`
	// AdditionalBackends are backends that routes may name besides the Stack.
	// +optional
	AdditionalBackends []rgv1.RouteGroupBackend `json:"additionalBackends,omitempty"`
}

// HTTPRoute describes routes made with HTTPRoute objects.
// They follow the StackSet's block: a Stack keeps only its port.
type HTTPRoute struct {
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
	// Rules defaults to one for all paths.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Rules []HTTPRouteRule `json:"rules,omitempty"`
	// AcknowledgeAfterSeconds is for parents that write no status, or one without observedGeneration. Unless
	// such a parent rejects the route, it counts as following each change after this time. By default it never does.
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

// RouteMetadata is the labels and annotations of a route.
type RouteMetadata struct {
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// HTTPRouteRule is a rule of an HTTPRoute without its backends, which are the Stacks.
type HTTPRouteRule struct {
	// +optional
	// +kubebuilder:validation:MaxItems=64
	Matches []gwv1.HTTPRouteMatch `json:"matches,omitempty"`
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Filters []gwv1.HTTPRouteFilter `json:"filters,omitempty"`
	// +optional
	Timeouts *gwv1.HTTPRouteTimeouts `json:"timeouts,omitempty"`
}

// ExternalIngress describes routes that another controller makes.
type ExternalIngress struct {
	// BackendPort is the number or name of a port of the Stack's Service.
	BackendPort intstr.IntOrString `json:"backendPort"`
}
