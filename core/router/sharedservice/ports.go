package sharedservice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/service"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// ownPrefix starts the annotations by which the controller steers the Service.
const ownPrefix = "stackset-controller.zalando.org/"

// check refuses a spec.service for which the API server would refuse the Service.
func (r *routes) check() error {
	if name := r.spec.Name; name != "" && len(validation.IsDNS1035Label(name)) > 0 {
		return fmt.Errorf("spec.service.name is %q: use up to 63 lower-case letters, digits and dashes, "+
			"and start with a letter", name)
	}
	for key := range r.spec.Metadata.Annotations {
		if strings.HasPrefix(key, ownPrefix) {
			return fmt.Errorf("spec.service.metadata.annotations has a key that starts with %s, "+
				"which is the controller's: remove it", ownPrefix)
		}
	}
	settings := v1.Service{Metadata: v1.Metadata{Annotations: r.spec.Metadata.Annotations}, Ports: r.spec.Ports}
	if r.typeFor(r.own()) != corev1.ServiceTypeClusterIP {
		settings.Ports = slices.Clone(settings.Ports)
		for i := range settings.Ports {
			settings.Ports[i].NodePort = 0
		}
	}
	if err := service.CheckNew(&settings); err != nil {
		return fmt.Errorf("spec.%w", err)
	}
	return apirules.Labels("spec.service.metadata.labels", r.spec.Metadata.Labels)
}

// typeFor returns the type of a Service, which may be missing.
func (r *routes) typeFor(live *corev1.Service) corev1.ServiceType {
	if r.spec.Type == "" && takenOver(live) {
		return live.Spec.Type
	}
	return cmp.Or(r.spec.Type, corev1.ServiceTypeClusterIP)
}

// followsStacks reports whether a Service, which may be missing, has its ports from those of a Stack's Service.
func (r *routes) followsStacks(live *corev1.Service) bool {
	return r.spec != nil && len(r.spec.Ports) == 0 && !takenOver(live)
}

// portsFor returns the ports that a Service, which may be missing, is to have
// for an aim. If some Stack behind it cannot serve them, it says why and returns the live ones.
func (r *routes) portsFor(live *corev1.Service, a aim) (ports []corev1.ServicePort, misfit string) {
	var present []corev1.ServicePort
	if live != nil {
		present = live.Spec.Ports
	}
	first := a.stack
	if first == model.NoStack {
		first = router.Heaviest(a.weights, model.NoStack)
	}
	switch {
	case r.followsStacks(live):
		ports = retargeted(present, r.in.Backends[first].Ports)
	case r.spec != nil && len(r.spec.Ports) > 0:
		ports = withDefaults(r.spec.Ports)
	default:
		ports = present
	}
	if len(ports) == 0 {
		return present, "spec.service.ports is empty, and the pods have no ports: list some in either"
	}
	for i := range r.in.Stacks {
		if i == a.stack || a.stack == model.NoStack && a.weights[i] > 0 {
			misfit = cmp.Or(misfit, r.misfit(ports, i))
		}
	}
	if misfit != "" {
		return present, misfit
	}
	return ports, ""
}

// retargeted leads a Service's ports to where a Stack's ports of the same numbers lead. Callers
// depend on the numbers, so a version neither adds nor drops one. A new Service gets all of the Stack's.
func retargeted(present, ofStack []corev1.ServicePort) []corev1.ServicePort {
	if len(present) == 0 {
		return ofStack
	}
	ports := slices.Clone(present)
	for i := range ports {
		ports[i].NodePort = 0
		if at := indexOfSocket(ofStack, &ports[i]); at >= 0 {
			ports[i].TargetPort = ofStack[at].TargetPort
		}
	}
	return ports
}

func indexOfSocket(ports []corev1.ServicePort, like *corev1.ServicePort) int {
	return slices.IndexFunc(ports, func(port corev1.ServicePort) bool {
		return port.Port == like.Port && port.Protocol == like.Protocol
	})
}

func withDefaults(asked []corev1.ServicePort) []corev1.ServicePort {
	ports := slices.Clone(asked)
	for i := range ports {
		service.Default(&ports[i])
	}
	return ports
}

// samePorts accepts any node port that the API server has chosen.
func samePorts(live, wanted []corev1.ServicePort) bool {
	return slices.EqualFunc(live, wanted, func(have, want corev1.ServicePort) bool {
		return service.SamePort(have, want) && (want.NodePort == 0 || want.NodePort == have.NodePort)
	})
}

// misfit says why a Stack's pods would not answer on some of the Service's ports. It is empty if they would.
// A container need not declare a port that is given by number, so that is trusted unless it came from a Stack.
func (r *routes) misfit(ports []corev1.ServicePort, stack int) string {
	s, backend := &r.in.Stacks[stack], &r.in.Backends[stack]
	for i := range ports {
		port := &ports[i]
		if port.TargetPort.Type == intstr.String {
			if !namesPort(backend.Pods, port.TargetPort.StrVal) {
				return fmt.Sprintf("no container of %s has a port named %q, to which spec.service leads: "+
					"add one, or change spec.service.ports", s.Name, port.TargetPort.StrVal)
			}
			continue
		}
		at := indexOfSocket(backend.Ports, port)
		if r.followsStacks(r.lead) && (at < 0 || backend.Ports[at].TargetPort != port.TargetPort) {
			return fmt.Sprintf("the Service of %s does not lead port %d to %d, as spec.service does: "+
				"give it that port, or set spec.service.ports", s.Name, port.Port, port.TargetPort.IntVal)
		}
	}
	return ""
}

func namesPort(pods *corev1.PodTemplateSpec, name string) bool {
	named := func(port corev1.ContainerPort) bool { return port.Name == name }
	for _, containers := range [...][]corev1.Container{pods.Spec.Containers, pods.Spec.InitContainers} {
		for i := range containers {
			if slices.ContainsFunc(containers[i].Ports, named) {
				return true
			}
		}
	}
	return false
}

// obstacle says why the Service could not reach a Stack. Without a split, its ports may change with the Stack.
func (r *routes) obstacle(stack int) string {
	s := &r.in.Stacks[stack]
	switch {
	case r.spec == nil || s.IsArm() && !r.splits:
		return ""
	case s.Forwards():
		return "spec.service cannot reach a Stack that forwards to another cluster: remove one of the two"
	case r.lead == nil:
		return ""
	}
	misfit := r.misfit(r.lead.Spec.Ports, stack)
	if misfit != "" && !r.splits {
		_, misfit = r.portsFor(r.lead, aim{stack: stack})
	}
	return misfit
}

// Pending holds back a Stack that the Service could not reach. A retreat asks less, so there is still a way out.
func (r *routes) Pending(stack int) string {
	if r.obstacle(stack) == "" {
		return ""
	}
	return "Service " + nameOf(r.in.StackSet)
}
