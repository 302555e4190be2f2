package v1

import (
	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Routing says how requests reach an application. With no block set, it is unrouted.
type Routing struct {
	// Ingress routes through Skipper Ingresses.
	// +optional
	Ingress *Ingress `json:"ingress,omitempty"`
	// RouteGroup routes through Skipper RouteGroups.
	// +optional
	RouteGroup *RouteGroup `json:"routegroup,omitempty"`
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
}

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

// ExternalIngress describes routes that another controller makes.
type ExternalIngress struct {
	// BackendPort is the number or name of a port of the Stack's Service.
	BackendPort intstr.IntOrString `json:"backendPort"`
}
