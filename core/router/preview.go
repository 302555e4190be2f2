package router

import (
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Preview plans the routes that reach a Stack under its own host name, whatever its weight.
func (t *Table) Preview(b *change.Builder, s *model.Stack) {
	t.gateway.preview(b, s)
	t.warnOfMetrics(b, s)
	c, routing := b.Container, &s.Spec.Routing
	if t.leavesSkipper() && !hasCentral(c) && !hasRoute(s.Owned, s.Name+model.SegmentSuffix) {
		routing = &v1.Routing{}
	}
	desired := change.Desired{Name: s.Name, Owner: s.Stack, Labels: s.Labels}

	ingress := model.Find[*networkingv1.Ingress](s.Owned, s.Name)
	if hosts := previewHosts(c, s, routing, model.KindIngress); hosts != nil {
		desired.Topic, desired.Annotations = change.TopicIngress, s.Spec.Ingress.Metadata.Annotations
		desired.Driven = withForwarding(nil, s, ingress)
		syncIngress(b, ingress, desired, stackRules(s, hosts))
	} else if ingress != nil {
		b.Remove(ingress, s.Stack, change.TopicIngress, change.Step{})
	}

	group := model.Find[*rgv1.RouteGroup](s.Owned, s.Name)
	if hosts := previewHosts(c, s, routing, model.KindRouteGroup); hosts != nil && usesRouteGroups(c, &s.Spec.Routing) {
		desired.Topic, desired.Annotations, desired.Driven = change.TopicRouteGroup, s.Spec.RouteGroup.Metadata.Annotations, nil
		syncRouteGroup(b, group, desired, stackGroup(s, hosts))
	} else if group != nil {
		b.Remove(group, s.Stack, change.TopicRouteGroup, change.Step{})
	}
}

// preview plans the HTTPRoute that reaches a Stack under its own host name. It follows the StackSet's present block.
func (r *gateway) preview(b *change.Builder, s *model.Stack) {
	live := model.Find[*gwv1.HTTPRoute](s.Owned, s.Name)
	if r.inUse() && !r.renderable() && !s.Forwards() {
		return // Like the StackSet's route, it stays as it is while the block is unfit, or until Skipper has taken over.
	}
	var hostnames []gwv1.Hostname
	if r.wanted() && !s.Forwards() && (!s.IsArm() || Routed(&s.Spec.Routing)) {
		for _, host := range previewHosts(r.c, s, &r.c.StackSet.Spec.Routing, model.KindHTTPRoute) {
			hostnames = append(hostnames, gwv1.Hostname(host))
		}
	}
	if hostnames == nil {
		if live != nil {
			b.Remove(live, s.Stack, change.TopicHTTPRoute, change.Step{})
		}
		return
	}
	block := r.c.StackSet.Spec.HTTPRoute
	spec := httpRouteSpec(block, hostnames, []gwv1.HTTPBackendRef{httpBackend(r.c, s, 100)})
	desired := change.Desired{Name: s.Name, Owner: s.Stack, Topic: change.TopicHTTPRoute, Labels: change.Overlay(s.Labels, block.Metadata.Labels), Annotations: block.Metadata.Annotations}
	desired.Driven = []change.Annotation{{Key: v1.AnnotationRouteHash, Value: r.blockHash()}}
	desired.Due = live != nil && !equality.Semantic.DeepEqual(&spec, &live.Spec)
	change.Sync(b, live, desired, func(want *gwv1.HTTPRoute) { want.Spec = spec })
}

func pendingPreview(c *model.Container, s *model.Stack) string {
	for _, kind := range routeKinds() {
		live := s.Owned.Get(kind, s.Name)
		if live != nil && !change.Current(live, s) || live == nil && previewHosts(c, s, &s.Spec.Routing, kind) != nil {
			return string(kind) + " " + s.Name
		}
	}
	return ""
}

// previewHosts returns <stack>.<domain> for each cluster domain that one of the block's hosts is in.
func previewHosts(c *model.Container, s *model.Stack, routing *v1.Routing, kind model.Kind) []string {
	var hosts []string
	for _, domain := range c.Options.ClusterDomains {
		for _, host := range blockHosts(routing, kind) {
			front, ends := strings.CutSuffix(host, domain)
			if !ends {
				continue
			}
			// A match inside a label counts only if its host is being served already.
			preview := s.Name + "." + domain
			if front == "" || strings.HasSuffix(front, ".") || slices.Contains(LiveHosts(s.Owned.Get(kind, s.Name)), preview) {
				hosts = append(hosts, preview)
				break
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
