package service

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/model"
)

// ErrNoPort means that a Stack has no port at all, and that nothing routes to one. It needs no Service then.
var ErrNoPort = errors.New("the Stack has no port")

// Ports returns the ports of a Stack's Service, with the defaults that the API server would add. Unless the Stack
// lists its own, they are those of the pods. It fails if the backend port, which may be nil, is not among them.
func Ports(s *model.Stack, pods *corev1.PodTemplateSpec, backend *intstr.IntOrString) ([]corev1.ServicePort, error) {
	var ports []corev1.ServicePort
	if s.Spec.Service != nil {
		ports = slices.Clone(s.Spec.Service.Ports)
	}
	if len(ports) == 0 {
		ports = podPorts(&pods.Spec, backend)
	}
	for i := range ports {
		Default(&ports[i])
	}
	switch {
	case suffice(ports, backend):
		return ports, nil
	case backend == nil:
		return nil, ErrNoPort
	}
	return nil, fmt.Errorf("backendPort %q is no port of the Service: "+
		"add it to spec.service.ports or to a container's ports", backend.String())
}

// Default fills in what the API server would.
func Default(port *corev1.ServicePort) {
	port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
	if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
		port.TargetPort = intstr.FromInt32(port.Port)
	}
}

// suffice reports whether a Service with some ports can exist, and has the backend port if there is one.
func suffice(ports []corev1.ServicePort, backend *intstr.IntOrString) bool {
	return slices.ContainsFunc(ports, func(port corev1.ServicePort) bool {
		return backend == nil || *backend == intstr.FromInt32(port.Port) || *backend == intstr.FromString(port.Name)
	})
}

// podPorts returns the containers' ports. Those of sidecars count only
// if the others lack the backend port, so that a Service which works gains none.
func podPorts(pod *corev1.PodSpec, backend *intstr.IntOrString) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for i := range pod.Containers {
		ports = appendPorts(ports, &pod.Containers[i], i)
	}
	if backend != nil && !suffice(ports, backend) {
		for i := range pod.InitContainers {
			if apirules.IsSidecar(&pod.InitContainers[i]) {
				ports = appendPorts(ports, &pod.InitContainers[i], len(pod.Containers)+i)
			}
		}
	}
	return distinct(ports, backend)
}

func appendPorts(ports []corev1.ServicePort, container *corev1.Container, position int) []corev1.ServicePort {
	for i, port := range container.Ports {
		name := port.Name
		if name == "" {
			name = fmt.Sprintf("port-%d-%d", position, i)
		}
		protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
		ports = append(ports, corev1.ServicePort{Name: name, Protocol: protocol, Port: port.ContainerPort})
	}
	return ports
}

// distinct resolves what the containers of a pod may repeat, but a Service may not. Ports with one number and
// protocol become one, which has the backend's name if any of them has it. A name stays with its first port.
func distinct(ports []corev1.ServicePort, backend *intstr.IntOrString) []corev1.ServicePort {
	if len(ports) < 2 {
		return ports
	}
	type socket struct {
		number   int32
		protocol corev1.Protocol
	}
	var kept []corev1.ServicePort
	positions, names := map[socket]int{}, sets.New[string]()
	for i, port := range ports {
		first, repeated := positions[socket{port.Port, port.Protocol}]
		switch {
		case !repeated:
			for names.Has(port.Name) {
				port.Name = fmt.Sprintf("%s-%d", port.Name, i)
			}
			positions[socket{port.Port, port.Protocol}] = len(kept)
			kept = append(kept, port)
			names.Insert(port.Name)
		case backend != nil && *backend == intstr.FromString(port.Name) && !names.Has(port.Name):
			kept[first].Name = port.Name
			names.Insert(port.Name)
		}
	}
	return kept
}
