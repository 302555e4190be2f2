package router

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Routed reports whether any routing block is set.
func Routed(routing *v1.Routing) bool {
	return *routing != v1.Routing{}
}

// Port returns the Service port that routing blocks send traffic to.
func Port(routing *v1.Routing) (intstr.IntOrString, bool) {
	switch {
	case routing.RouteGroup != nil:
		return intstr.FromInt32(int32(min(max(routing.RouteGroup.BackendPort, math.MinInt32), math.MaxInt32))), true
	case routing.Ingress != nil:
		return routing.Ingress.BackendPort, true
	case routing.HTTPRoute != nil:
		return intstr.FromInt32(routing.HTTPRoute.BackendPort), true
	case routing.ExternalIngress != nil:
		return routing.ExternalIngress.BackendPort, true
	}
	return intstr.IntOrString{}, false
}

// StackPort returns the port that routes send a Stack's traffic to. While its spec
// names one that its Service will not have, that is the last one that was reported.
func StackPort(c *model.Container, s *model.Stack) (intstr.IntOrString, bool) {
	port, has := SpecPort(c, s)
	for _, entry := range c.StackSet.Status.Traffic {
		if has && entry.StackName == s.Name && entry.ServicePort != port {
			if _, err := workload.ServicePorts(s, &port); err != nil || Validate(&s.Spec.Routing) != nil {
				return entry.ServicePort, true
			}
		}
	}
	return port, has
}

// SpecPort returns a Stack's own backend port, or else its StackSet's. An arm has only its own.
func SpecPort(c *model.Container, s *model.Stack) (intstr.IntOrString, bool) {
	if port, has := Port(&s.Spec.Routing); has || s.IsArm() {
		return port, has
	}
	return Port(&c.StackSet.Spec.Routing)
}

// Validate checks the routing blocks of a StackSet or Stack.
func Validate(routing *v1.Routing) error {
	if port, _ := Port(routing); routing.HTTPRoute != nil && port.Type == intstr.Int && port.IntVal != routing.HTTPRoute.BackendPort {
		return fmt.Errorf("spec.httpRoute.backendPort is %d but that of spec.ingress or spec.routegroup is %d: set them to the same number", routing.HTTPRoute.BackendPort, port.IntVal)
	}
	if err := checkHTTPRoute(routing.HTTPRoute); err != nil || routing.Ingress == nil || routing.RouteGroup == nil {
		return err
	}
	if ingress, group := routing.Ingress.BackendPort.String(), strconv.Itoa(routing.RouteGroup.BackendPort); ingress != group {
		return fmt.Errorf("spec.ingress.backendPort is %q but spec.routegroup.backendPort is %s: set both to the same number", ingress, group)
	}
	return nil
}

// portNumber returns a Stack's port as a RouteGroup or HTTPRoute needs it, or the fallback for a name that its Service lacks.
func portNumber(c *model.Container, s *model.Stack, fallback int) int {
	port, has := StackPort(c, s)
	if has && port.Type == intstr.Int {
		return int(port.IntVal)
	}
	if service := model.Find[*corev1.Service](s.Owned, workload.ServiceName(s)); has && service != nil {
		for _, candidate := range service.Spec.Ports {
			if candidate.Name == port.StrVal {
				return int(candidate.Port)
			}
		}
	}
	return fallback
}

// stackBehind returns the position of the Stack that has a name, or whose traffic Service has.
func stackBehind(c *model.Container, name string) (int, bool) {
	if bare, cut := strings.CutSuffix(name, model.ServeSuffix); cut {
		if i, exists := c.StackIndex(bare); exists && workload.ServiceName(&c.Stacks[i]) == name {
			return i, true
		}
	}
	return c.StackIndex(name)
}
