package service

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/stackshift-io/stackshift/core/apirules"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// CheckNew refuses settings for which the API server would refuse the Service. The error starts with "service".
func CheckNew(settings *v1.Service) error {
	if settings == nil {
		return nil
	}
	names, sockets := sets.New[string](), sets.New[string]()
	check := func(path string, port *corev1.ServicePort) error {
		socket := fmt.Sprintf("%d/%s", port.Port, cmp.Or(port.Protocol, corev1.ProtocolTCP))
		return cmp.Or(
			apirules.Refuse(port.Name == "" && len(settings.Ports) > 1, path+".name",
				"is missing: name each port of a Service that has several"),
			apirules.IfNotZero(path+".name", port.Name, apirules.DNSLabel),
			apirules.Unique(path+".name", port.Name, names),
			apirules.PortNumber(path+".port", port.Port),
			apirules.Protocol(path+".protocol", port.Protocol),
			apirules.Unique(path+".port", socket, sockets),
			apirules.IfNotZero(path+".targetPort", port.TargetPort.IntVal, apirules.PortNumber),
			apirules.IfNotZero(path+".targetPort", port.TargetPort.StrVal, apirules.PortName),
			apirules.Refuse(port.NodePort != 0, path+".nodePort", "is set, but the Service's type is ClusterIP: remove it"),
			apirules.IfSet(path+".appProtocol", port.AppProtocol, func(path string, protocol *string) error {
				return apirules.QualifiedName(path, *protocol)
			}),
		)
	}
	return cmp.Or(
		apirules.Annotations("service.metadata.annotations", settings.Metadata.Annotations),
		apirules.Each("service.ports", settings.Ports, check),
	)
}
