package workload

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
)

// ServiceName is the name of the Service that takes a Stack's traffic.
func ServiceName(s *model.Stack) string {
	if (s.Spec.Group != nil || s.Status.Group != nil) && kindOf(s) == model.KindPod {
		return s.Name + model.ServeSuffix
	}
	return s.Name
}

// Portless reports whether a Stack has no port, and is of a sort that may do without one while nothing routes to it.
func Portless(s *model.Stack) bool {
	if !s.IsArm() && s.Spec.Group == nil {
		return false
	}
	_, err := ServicePorts(s, nil)
	return err != nil
}

// ServicePorts returns the ports of a Stack's Service, with the defaults that the API server would add.
// It fails if the backend port, which may be nil, is not among them.
func ServicePorts(s *model.Stack, backend *intstr.IntOrString) ([]corev1.ServicePort, error) {
	var ports []corev1.ServicePort
	if s.Spec.Service != nil {
		ports = slices.Clone(s.Spec.Service.Ports)
	}
	if len(ports) == 0 {
		ports = containerPorts(Templates(&s.Spec.Application)[0].Spec.Containers)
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
		return nil, fmt.Errorf("backendPort %q is no port of the Service: add it to spec.service.ports or to a container's ports", backend.String())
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

// Serve plans a Stack's Service.
func Serve(b *change.Builder, s *model.Stack, state *State, ports []corev1.ServicePort) change.Step {
	name, selector := ServiceName(s), state.Selector
	if state.Serving != nil {
		selector = state.Serving
	}
	live := model.Find[*corev1.Service](s.Owned, name)
	desired := change.Desired{Name: name, Owner: s.Stack, Topic: change.TopicService, Labels: s.Labels}
	if s.Spec.Service != nil {
		desired.Annotations = s.Spec.Service.Metadata.Annotations
	}
	desired.Drifted = live != nil && (live.Spec.Type != corev1.ServiceTypeClusterIP ||
		!maps.Equal(live.Spec.Selector, selector) || !slices.EqualFunc(live.Spec.Ports, ports, samePort))
	return change.Sync(b, live, desired, func(want *corev1.Service) {
		want.Spec.Type, want.Spec.Selector, want.Spec.Ports = corev1.ServiceTypeClusterIP, selector, ports
	})
}

func samePort(a, b corev1.ServicePort) bool {
	return a.Name == b.Name && a.Protocol == b.Protocol && a.Port == b.Port && a.TargetPort == b.TargetPort && ptr.Equal(a.AppProtocol, b.AppProtocol)
}

// Pending names an object beside the workload that a Stack lacks before it can gain traffic, if any.
func Pending(s *model.Stack, size Size, needsService bool) string {
	name := ServiceName(s)
	if service := s.Owned.Get(model.KindService, name); needsService && (service == nil || !change.Current(service, s) || service.GetDeletionTimestamp() != nil) {
		return "Service " + name
	}
	if hpa := s.Owned.Get(model.KindHPA, s.Name); (hpa != nil) != size.Autoscaled || hpa != nil && !change.Current(hpa, s) {
		return "HorizontalPodAutoscaler " + s.Name
	}
	return ""
}
