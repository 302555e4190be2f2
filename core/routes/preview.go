package routes

import (
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/world"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Preview plans the routes that reach a Stack under its own host name, whatever its weight.
func (t *Table) Preview(b *change.Builder, s *world.Stack) {
	t.gateway.preview(b, s)
	c, routing := b.Container, &s.Spec.Routing
	if t.leavesSkipper() && !hasCentral(c) && !hasRoute(s.Owned, s.Name+world.SegmentSuffix) {
		routing = &v1.Routing{}
	}
	desired := change.Desired{Name: s.Name, Owner: s.Stack, Labels: s.Labels}

	ingress := world.Find[*networkingv1.Ingress](s.Owned, s.Name)
	if hosts := previewHosts(c, s, routing, world.KindIngress); hosts != nil {
		desired.Topic, desired.Annotations = change.TopicIngress, s.Spec.Ingress.Metadata.Annotations
		desired.Driven = withForwarding(nil, s, ingress)
		syncIngress(b, ingress, desired, stackRules(s, hosts))
	} else if ingress != nil {
		b.Remove(ingress, s.Stack, change.TopicIngress, change.Step{})
	}

	group := world.Find[*rgv1.RouteGroup](s.Owned, s.Name)
	if hosts := previewHosts(c, s, routing, world.KindRouteGroup); hosts != nil && usesRouteGroups(c, &s.Spec.Routing) {
		desired.Topic, desired.Annotations, desired.Driven = change.TopicRouteGroup, s.Spec.RouteGroup.Metadata.Annotations, nil
		syncRouteGroup(b, group, desired, stackGroup(s, hosts))
	} else if group != nil {
		b.Remove(group, s.Stack, change.TopicRouteGroup, change.Step{})
	}
}

func pendingPreview(c *world.Container, s *world.Stack) string {
	for _, kind := range routeKinds() {
		live := s.Owned.Get(kind, s.Name)
		if live != nil && !change.Current(live, s) || live == nil && previewHosts(c, s, &s.Spec.Routing, kind) != nil {
			return string(kind) + " " + s.Name
		}
	}
	return ""
}

// previewHosts returns <stack>.<domain> for each cluster domain that one of the block's hosts is in.
func previewHosts(c *world.Container, s *world.Stack, routing *v1.Routing, kind world.Kind) []string {
	var hosts []string
	for _, domain := range c.Options.ClusterDomains {
		for _, host := range blockHosts(routing, kind) {
			front, ends := strings.CutSuffix(host, domain)
			if !ends {
				continue
			}
			// A match inside a label counts only if its host is being served already.
			preview := s.Name + "." + domain
			if front == "" || strings.HasSuffix(front, ".") || slices.Contains(liveHosts(s.Owned.Get(kind, s.Name)), preview) {
				hosts = append(hosts, preview)
				break
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
