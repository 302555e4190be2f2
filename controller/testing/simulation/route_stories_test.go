package simulation

import (
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// covering wants a host and a path to have a segment for every request at the end of an act.
func (a Act) covering(host, path string) Act {
	return a.checking(func(s *Simulation) error { return Covering(host, path)(s.Cluster) })
}

// keepCovering wants that after every write from here on.
func keepCovering(host, path string) Act {
	return do(func(s *Simulation) { s.Always = Covering(host, path) })
}

// routeStories returns those in which the routing is edited, or the router changes together with the version.
func routeStories() map[string]story {
	const host, added, v2Segment = "app.example.org", "new.example.org", "app-v2" + skipper.SegmentSuffix
	ship, halves, rest := edit(Version("v2")), finally(Split{"v1": 50, "v2": 50}), idle().then(2*time.Minute)
	hurried := func(a Act) Act {
		a.Interruptible = true
		return a
	}
	widened := func(set *v1.StackSet) {
		set.Spec.Ingress.Hosts, set.Spec.Ingress.Path = []string{host, added}, ""
		set.Spec.Ingress.Paths = []v1.IngressPath{{Path: "/"}, {Path: "/api", PathType: networkingv1.PathTypePrefix}}
	}
	hostsByKind := func(ofIngress, ofGroup []string) Option {
		return func(set *v1.StackSet) { set.Spec.Ingress.Hosts, set.Spec.RouteGroup.Hosts = ofIngress, ofGroup }
	}
	return map[string]story{
		"an edit comes with a switch, and outlasts routeEdits": {
			Scenario{create(EditsAllStacks), ship, halves, keepCovering(host, "/")},
			Scenario{
				edit(widened, Traffic(Split{"v1": 20, "v2": 80})).serving(Split{"v1": 20, "v2": 80}).covering(added, "/api"),
				keepCovering(added, "/api"),
				edit(func(set *v1.StackSet) { set.Spec.RouteEdits = "" }, Traffic(Split{"v1": 100})).serving(Split{"v1": 100}),
			},
		},
		"a host moves to the other kind": {
			Scenario{
				create(ViaBoth, EditsAllStacks, hostsByKind([]string{host, added}, []string{"b.test"})),
				ship, halves, keepCovering(added, "/"),
			},
			Scenario{edit(hostsByKind([]string{host}, []string{"b.test", added})).then(time.Minute), rest},
		},
		"to the gateway with a new version": {Scenario{create()}, Scenario{
			hurried(edit(ViaGateway, Version("v2"), Traffic(Split{"v1": 60, "v2": 40}))),
			finally(Split{"v2": 100}).then(time.Minute),
			rest.without(skipper.KindIngress, v2Segment),
		}},
		"from the gateway with a new version": {Scenario{byGateway.create()}, Scenario{
			hurried(edit(ViaRouteGroup, Version("v2"))),
			finally(Split{"v1": 60, "v2": 40}).covering(host, "/").then(time.Minute),
			rest.without(gateway.KindHTTPRoute, App).covering(host, "/"),
		}},
		"to an external router with a new version": {Scenario{create()}, Scenario{
			edit(ViaExternal, Version("v2"), Traffic(Split{"v1": 60, "v2": 40})).covering(host, "/"),
			finally(Split{"v2": 100}).then(time.Minute),
			rest.without(skipper.KindIngress, v2Segment).serving(Split{"v2": 100}),
		}},
	}
}
