package skipper

import (
	"slices"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
)

func (r *routes) PlanPreview(b *change.Builder, stack int) {
	r.warnOfMetrics(b, stack)
	c, s := r.in.Container, &r.in.Stacks[stack]
	// While Skipper is being left, a Stack's preview stays for as long as the route that carries its weight.
	wanted := !r.role.Leaving || hasCentral(c) || hasSegment(s)

	ingress := model.Find[*networkingv1.Ingress](s.Owned, s.Name)
	if hosts := previewHosts(c, s, KindIngress); wanted && hosts != nil {
		desired := change.ForStack(s, s.Name, TopicIngress)
		desired.Annotations = s.Routing().Ingress.Metadata.Annotations
		desired.Computed = withForwarding(nil, s, ingress)
		desired.Due = ingress != nil && lacksNamespacedHost(c, ingress, hosts)
		preview := stackIngress(s, hosts, ingress, desired)
		preview.front = preview.front.forPreview(hosts)
		preview.sync(b)
	} else if ingress != nil {
		b.Remove(ingress, s.Stack, TopicIngress, change.Task{})
	}

	group := model.Find[*rgv1.RouteGroup](s.Owned, s.Name)
	if hosts := previewHosts(c, s, KindRouteGroup); wanted && hosts != nil && usesRouteGroups(c, s.Routing()) {
		desired := change.ForStack(s, s.Name, TopicRouteGroup)
		desired.Annotations = s.Routing().RouteGroup.Metadata.Annotations
		desired.Due = group != nil && lacksNamespacedHost(c, group, hosts)
		groupOf(s, stackGroup(s, hosts), group, desired).sync(b)
	} else if group != nil {
		b.Remove(group, s.Stack, TopicRouteGroup, change.Task{})
	}
}

// lacksNamespacedHost has the flag reach even a preview that this controller has not written, whose drift it leaves.
func lacksNamespacedHost(c *model.Container, live model.Object, hosts []string) bool {
	return c.Options.Flags.On(router.FlagNamespacedHosts) && !change.Managed(live) && !slices.Equal(liveHosts(live), hosts)
}

func (r *routes) OwnHost(s *model.Stack) string {
	for _, kind := range routeKinds() {
		if hosts := previewHosts(r.in.Container, s, kind); hosts != nil && r.in.Off(kind) == "" {
			return hosts[0]
		}
	}
	return ""
}

// pendingPreview names a preview of a Stack that is missing or out of date, if any.
// One that only an edit of the StackSet asks for does not count, as an edit closes no gate.
func pendingPreview(c *model.Container, s *model.Stack) string {
	for _, kind := range routeKinds() {
		live := findRoute(s.Owned, kind, s.Name)
		missing := live == nil && previewHosts(c, s, kind) != nil &&
			router.PreviewHosts(c, s, blockHosts(&s.Spec.Routing, kind), func(string) bool { return false }) != nil
		if missing || live != nil && !change.Current(live, s) {
			return string(kind) + " " + s.Name
		}
	}
	return ""
}

func previewHosts(c *model.Container, s *model.Stack, kind model.Kind) []string {
	served := func(host string) bool { return slices.Contains(liveHosts(findRoute(s.Owned, kind, s.Name)), host) }
	return router.PreviewHosts(c, s, blockHosts(s.OwnRouting(), kind), served)
}
