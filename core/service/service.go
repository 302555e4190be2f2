// Package service plans the Service that takes a Stack's traffic.
package service

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
)

// Ports returns the ports of a Stack's Service, with the defaults that the API server would add. Unless the Stack
// lists its own, they are those of the pods. It fails if the backend port, which may be nil, is not among them.
func Ports(s *model.Stack, pods *corev1.PodTemplateSpec, backend *intstr.IntOrString) ([]corev1.ServicePort, error) {
	var ports []corev1.ServicePort
	if s.Spec.Service != nil {
		ports = slices.Clone(s.Spec.Service.Ports)
	}
	if len(ports) == 0 {
		ports = containerPorts(pods.Spec.Containers)
	}
	found := backend == nil
	for i := range ports {
		port := &ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
		found = found || *backend == intstr.FromInt32(port.Port) || *backend == intstr.FromString(port.Name)
	}
	switch {
	case !found:
		return nil, fmt.Errorf("backendPort %q is no port of the Service: "+
			"add it to spec.service.ports or to a container's ports", backend.String())
	case len(ports) == 0:
		return nil, errors.New("the Service would have no port: add one to spec.service.ports or to a container's ports")
	}
	return ports, nil
}

func containerPorts(containers []corev1.Container) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for i := range containers {
		for j, port := range containers[i].Ports {
			if port.Name == "" {
				port.Name = "port-" + strconv.Itoa(i) + "-" + strconv.Itoa(j)
			}
			ports = append(ports, corev1.ServicePort{Name: port.Name, Protocol: port.Protocol, Port: port.ContainerPort})
		}
	}
	return ports
}

// Live returns a Stack's Service, or nil.
func Live(s *model.Stack) *corev1.Service { return model.Find[*corev1.Service](s.Owned, s.ServiceName) }

// Current reports whether a Stack's Service exists, is to stay, and was made from the Stack's present spec.
func Current(s *model.Stack) bool {
	live := Live(s)
	return live != nil && live.DeletionTimestamp == nil && change.Current(live, s)
}

// Plan plans a Stack's Service.
func Plan(b *change.Builder, s *model.Stack, state *workload.State, ports []corev1.ServicePort) change.Task {
	selector := state.Selector
	if state.ServingSelector != nil {
		selector = state.ServingSelector
	}
	live := Live(s)
	desired := change.ForStack(s, s.ServiceName, change.TopicService)
	if s.Spec.Service != nil {
		desired.Annotations = s.Spec.Service.Metadata.Annotations
	}
	desired.Drifted = live != nil && (live.Spec.Type != corev1.ServiceTypeClusterIP ||
		!maps.Equal(live.Spec.Selector, selector) || !slices.EqualFunc(live.Spec.Ports, ports, samePort))
	return change.Sync(b, live, desired, func(want *corev1.Service) {
		want.Spec.Type = corev1.ServiceTypeClusterIP
		want.Spec.Selector = selector
		want.Spec.Ports = ports
	})
}

// samePort compares all of two ports but the node port, which is the API server's to set.
func samePort(a, b corev1.ServicePort) bool {
	sameProtocol := ptr.Equal(a.AppProtocol, b.AppProtocol)
	a.AppProtocol, a.NodePort = b.AppProtocol, b.NodePort
	return sameProtocol && a == b
}
