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
// Its class and TLS are left alone: they are set by admission, if at all.
type ingressObject struct {
	live    *networkingv1.Ingress
	desired change.Desired
	rules   ingressRules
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
	o.desired.Drifted = o.live != nil && !o.rules.match(o.live.Spec.Rules)
}

func (o *ingressObject) setSpec(want *networkingv1.Ingress) { want.Spec.Rules = o.rules.render() }

// ingressRules describes the rules of an Ingress: for each host, the path once for each Service.
type ingressRules struct {
	hosts []string
	path  string
	// services is nil for a Stack's own Ingress, whose one Service is only. That spares each such Ingress a list.
	services []networkingv1.IngressServiceBackend
	only     networkingv1.IngressServiceBackend
}

func (r ingressRules) backends() []networkingv1.IngressServiceBackend {
	if r.services == nil {
		return []networkingv1.IngressServiceBackend{r.only}
	}
	return r.services
}

func serviceBackend(name string, port intstr.IntOrString) networkingv1.IngressServiceBackend {
	return networkingv1.IngressServiceBackend{
		Name: name,
		Port: networkingv1.ServiceBackendPort{Name: port.StrVal, Number: port.IntVal},
	}
}

// stackRules returns the rules that send some hosts to one Stack, which must have an Ingress block.
func stackRules(s *model.Stack, hosts []string) ingressRules {
	port, _ := portOf(&s.Spec.Routing)
	return ingressRules{hosts: sorted(hosts), path: s.Spec.Ingress.Path, only: serviceBackend(s.ServiceName, port)}
}

func (r ingressRules) render() []networkingv1.IngressRule {
	var paths []networkingv1.HTTPIngressPath
	for _, service := range r.backends() {
		paths = append(paths, networkingv1.HTTPIngressPath{
			Path:     r.path,
			PathType: new(networkingv1.PathTypeImplementationSpecific),
			Backend:  networkingv1.IngressBackend{Service: &service},
		})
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
		return rule.Host == host && rule.HTTP != nil && slices.EqualFunc(rule.HTTP.Paths, r.backends(), r.matchPath)
	})
}

func (r ingressRules) matchPath(path networkingv1.HTTPIngressPath, service networkingv1.IngressServiceBackend) bool {
	return path.Path == r.path && ptr.Deref(path.PathType, "") == networkingv1.PathTypeImplementationSpecific &&
		path.Backend.Service != nil && *path.Backend.Service == service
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
	if _, set := s.Spec.Ingress.Metadata.Annotations[annotationBackend]; set {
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
