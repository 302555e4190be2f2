package router

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
)

// Annotations that Skipper reads from an Ingress.
const (
	annotationPredicate = "zalando.org/skipper-predicate"
	annotationBackend   = "zalando.org/skipper-backend"
	backendForward      = "forward"
)

// ingressRules describes the rules of an Ingress: for each host, the path once for each Service.
type ingressRules struct {
	hosts    []string
	path     string
	services []networkingv1.IngressServiceBackend
}

func serviceBackend(name string, port intstr.IntOrString) networkingv1.IngressServiceBackend {
	return networkingv1.IngressServiceBackend{Name: name, Port: networkingv1.ServiceBackendPort{Name: port.StrVal, Number: port.IntVal}}
}

// stackRules returns the rules that send some hosts to one Stack, which must have an Ingress block.
func stackRules(s *model.Stack, hosts []string) ingressRules {
	port, _ := Port(&s.Spec.Routing)
	return ingressRules{sorted(hosts), s.Spec.Ingress.Path, []networkingv1.IngressServiceBackend{serviceBackend(workload.ServiceName(s), port)}}
}

func sorted(hosts []string) []string {
	if slices.IsSorted(hosts) {
		return hosts
	}
	return slices.Sorted(slices.Values(hosts))
}

func (r ingressRules) render() []networkingv1.IngressRule {
	paths := make([]networkingv1.HTTPIngressPath, len(r.services))
	for i, service := range r.services {
		paths[i] = networkingv1.HTTPIngressPath{
			Path:     r.path,
			PathType: ptr.To(networkingv1.PathTypeImplementationSpecific),
			Backend:  networkingv1.IngressBackend{Service: &service},
		}
	}
	rules := make([]networkingv1.IngressRule, len(r.hosts))
	for i, host := range r.hosts {
		rules[i].Host = host
		rules[i].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: paths}
	}
	return rules
}

// match reports whether render would give the live rules.
func (r ingressRules) match(live []networkingv1.IngressRule) bool {
	return slices.EqualFunc(live, r.hosts, func(rule networkingv1.IngressRule, host string) bool {
		return rule.Host == host && rule.HTTP != nil &&
			slices.EqualFunc(rule.HTTP.Paths, r.services, func(path networkingv1.HTTPIngressPath, service networkingv1.IngressServiceBackend) bool {
				return path.Path == r.path && ptr.Deref(path.PathType, "") == networkingv1.PathTypeImplementationSpecific &&
					path.Backend.Service != nil && *path.Backend.Service == service
			})
	})
}

// syncIngress leaves the class and TLS alone: they are set by admission, if at all.
func syncIngress(b *change.Builder, live *networkingv1.Ingress, desired change.Desired, rules ingressRules) change.Step {
	desired.Drifted = live != nil && !rules.match(live.Spec.Rules)
	return change.Sync(b, live, desired, func(want *networkingv1.Ingress) { want.Spec.Rules = rules.render() })
}

// withForwarding adds the annotation that sends a forwarding Stack's requests on, unless the user has set it.
func withForwarding(driven []change.Annotation, s *model.Stack, live *networkingv1.Ingress) []change.Annotation {
	if _, set := s.Spec.Ingress.Metadata.Annotations[annotationBackend]; set {
		return driven
	}
	if s.Forwards() {
		return append(driven, change.Annotation{Key: annotationBackend, Value: backendForward})
	}
	if live != nil && ingressForwards(live) {
		return append(driven, change.Annotation{Key: annotationBackend, Absent: true})
	}
	return driven
}

func ingressForwards(live *networkingv1.Ingress) bool {
	return live.Annotations[annotationBackend] == backendForward
}
