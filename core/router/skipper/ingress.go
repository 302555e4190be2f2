package skipper

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// The annotations that Skipper reads from an Ingress.
const (
	annotationPrefix    = "zalando.org/skipper-"
	annotationPredicate = annotationPrefix + "predicate"
	annotationFilter    = annotationPrefix + "filter"
	annotationRoutes    = annotationPrefix + "routes"
	annotationBackend   = annotationPrefix + "backend"
	annotationPathMode  = annotationPrefix + "ingress-path-mode"
	// annotationRateLimit holds filters that go before the others. If it does not parse, Skipper drops them all.
	annotationRateLimit = "zalando.org/ratelimit"

	backendForward = "forward"
)

// ingressObject is an Ingress that is wanted, with the live one if there is any.
type ingressObject struct {
	live    *networkingv1.Ingress
	desired change.Desired
	rules   ingressRules
	front   front
}

// stackIngress returns the Ingress that sends some hosts to one Stack, which must have an Ingress block.
func stackIngress(s *model.Stack, hosts []string, live *networkingv1.Ingress, desired change.Desired) ingressObject {
	block := s.Routing().Ingress
	port, _ := portOf(s.Routing())
	services := []networkingv1.IngressServiceBackend{serviceBackend(s.ServiceName, port)}
	rules := ingressRules{hosts: sorted(hosts), paths: pathsOf(block), services: services}
	var annotations map[string]string
	if live != nil {
		annotations = live.Annotations
	}
	markOverlay(&desired, s, KindIngress, annotations)
	return ingressObject{live, desired, rules, frontOf(block)}
}

func (o ingressObject) sync(b *change.Builder) change.Task {
	o.compare()
	return change.Sync(b, o.live, o.desired, o.setSpec)
}

func (o ingressObject) inSync(c *model.Container) bool {
	o.compare()
	return change.InSync(c, o.live, o.desired, o.setSpec)
}

// compare completes the description with how the live object differs.
func (o *ingressObject) compare() {
	o.desired.OwnPrefix = annotationPrefix
	o.desired.Computed = o.front.withRecord(o.desired.Computed)
	o.desired.Drifted = o.live != nil && (!o.rules.match(o.live.Spec.Rules) || !o.front.match(o.live))
}

func (o *ingressObject) setSpec(want *networkingv1.Ingress) {
	want.Spec.Rules = o.rules.render()
	o.front.setIn(&want.Spec, o.live)
}

// ingressRules describes the rules of an Ingress: for each host, each path once for each Service.
type ingressRules struct {
	hosts    []string
	paths    ingressPaths
	services []networkingv1.IngressServiceBackend
}

func serviceBackend(name string, port intstr.IntOrString) networkingv1.IngressServiceBackend {
	return networkingv1.IngressServiceBackend{
		Name: name,
		Port: networkingv1.ServiceBackendPort{Name: port.StrVal, Number: port.IntVal},
	}
}

func (r ingressRules) render() []networkingv1.IngressRule {
	var paths []networkingv1.HTTPIngressPath
	for _, path := range r.paths {
		for _, service := range r.services {
			paths = append(paths, networkingv1.HTTPIngressPath{
				Path:     path.Path,
				PathType: &path.PathType,
				Backend:  networkingv1.IngressBackend{Service: &service},
			})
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
		return rule.Host == host && rule.HTTP != nil && r.matchPaths(rule.HTTP.Paths)
	})
}

func (r ingressRules) matchPaths(live []networkingv1.HTTPIngressPath) bool {
	if len(live) != len(r.paths)*len(r.services) {
		return false
	}
	for i, have := range live {
		want, service := r.paths[i/len(r.services)], have.Backend.Service
		if have.Path != want.Path || ptr.Deref(have.PathType, "") != want.PathType ||
			service == nil || *service != r.services[i%len(r.services)] {
			return false
		}
	}
	return true
}

// firstPath returns the first path of an Ingress's first rule, or nil.
func firstPath(live *networkingv1.Ingress) *networkingv1.HTTPIngressPath {
	rules := live.Spec.Rules
	if len(rules) == 0 || rules[0].HTTP == nil || len(rules[0].HTTP.Paths) == 0 {
		return nil
	}
	return &rules[0].HTTP.Paths[0]
}

// withForwarding adds the annotation that sends a forwarding Stack's requests on, unless the user has set it.
func withForwarding(computed []change.Annotation, s *model.Stack, live *networkingv1.Ingress) []change.Annotation {
	if _, set := s.Routing().Ingress.Metadata.Annotations[annotationBackend]; set {
		return computed
	}
	if s.Forwards() {
		return append(computed, change.Annotation{Key: annotationBackend, Value: backendForward})
	}
	if live != nil && ingressForwards(live) {
		return append(computed, change.Annotation{Key: annotationBackend, Absent: true})
	}
	return computed
}

func ingressForwards(live *networkingv1.Ingress) bool {
	return live.Annotations[annotationBackend] == backendForward
}
