package builtin

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// StandInRouting returns valid routing blocks that need no flag, for a Stack that stands in for an unknown one.
func StandInRouting(host string, port int32) v1.Routing {
	return v1.Routing{Ingress: &v1.Ingress{Hosts: []string{host}, BackendPort: intstr.FromInt32(port)}}
}
