package invariants

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var (
	viaGateway = v1.Routing{HTTPRoute: &v1.HTTPRoute{}}
	sideBySide = v1.Routing{Ingress: &v1.Ingress{}, HTTPRoute: &v1.HTTPRoute{}}
)

func theRoute() *gwv1.HTTPRoute {
	object := &gwv1.HTTPRoute{ObjectMeta: meta("HTTPRoute", "app", ofSet)}
	object.Spec.ParentRefs = []gwv1.ParentReference{{Name: "inner"}, {Name: "outer"}}
	return object
}

func ruleTo(to weights) (rule gwv1.HTTPRouteRule) {
	for _, name := range to.names() {
		backend := gwv1.HTTPBackendRef{}
		backend.Name, backend.Weight = gwv1.ObjectName(name), new(int32(to[name]))
		rule.BackendRefs = append(rule.BackendRefs, backend)
	}
	return rule
}

func mirroring(rule gwv1.HTTPRouteRule, to gwv1.ObjectName) gwv1.HTTPRouteRule {
	rule.Filters = []gwv1.HTTPRouteFilter{
		{RequestMirror: &gwv1.HTTPRequestMirrorFilter{BackendRef: gwv1.BackendObjectReference{Name: to}}},
	}
	return rule
}

// rules writes the next generation of the HTTPRoute.
func (a actor) rules(rules ...gwv1.HTTPRouteRule) {
	next := theRoute()
	if live, exists := a.objects[keyOf(next)].(*gwv1.HTTPRoute); exists {
		next = live.DeepCopy()
	}
	next.Generation, next.Spec.Rules = next.Generation+1, rules
	a.put(next)
}

// acknowledge has both gateways accept the present generation. They spell out the defaults of a reference.
func (c *cluster) acknowledge(spoil ...func(outer *gwv1.RouteParentStatus)) {
	edit(c.they, theRoute(), func(object *gwv1.HTTPRoute) {
		object.Status.Parents = nil
		for _, parent := range object.Spec.ParentRefs {
			parent.Namespace, parent.Kind = new(gwv1.Namespace("ns")), new(gwv1.Kind("Gateway"))
			object.Status.Parents = append(
				object.Status.Parents,
				gwv1.RouteParentStatus{ParentRef: parent, Conditions: []metav1.Condition{
					{Type: "Accepted", Status: metav1.ConditionTrue, ObservedGeneration: object.Generation},
					{Type: "ResolvedRefs", Status: metav1.ConditionTrue, ObservedGeneration: object.Generation},
				}},
			)
		}
		for _, change := range spoil {
			change(&object.Status.Parents[1])
		}
	})
}

// onGateway plays from an acknowledged HTTPRoute that gives half to a, half to b and nothing to c.
func onGateway(play func(c *cluster)) func(c *cluster) {
	return func(c *cluster) {
		c.start(viaGateway)
		c.we.rules(ruleTo(weights{"a": 50, "b": 50}))
		c.acknowledge()
		play(c)
	}
}

func TestHTTPRoutesLeaveNoGap(t *testing.T) {
	halves := ruleTo(weights{"a": 50, "b": 50})
	// beside starts with segments and an HTTPRoute, and has the StackSet ask for routing.
	beside := func(routing v1.Routing, play func(c *cluster)) func(c *cluster) {
		return func(c *cluster) {
			c.halves()
			c.they.reroute(sideBySide)
			c.we.rules(halves)
			c.they.reroute(routing)
			play(c)
		}
	}
	dropSegment := func(c *cluster) {
		c.acknowledge()
		c.we.delete(segment("a", 0, 0))
	}
	dropRoute := func(c *cluster) {
		c.acknowledge()
		c.we.delete(theRoute())
	}
	run(t, map[string]scenario{
		"a switch": {play: onGateway(func(c *cluster) { c.we.rules(ruleTo(weights{"c": 100})) })},
		"the only route goes": {
			want: "NoGap: [0, 1) without a route",
			play: onGateway(func(c *cluster) { c.we.delete(theRoute()) }),
		},
		"no weight at all": {
			want: "NoGap: without a backend\nNoGap: [0, 1)",
			play: onGateway(func(c *cluster) { c.we.rules(ruleTo(weights{"a": 0})) }),
		},
		"an empty rule": {
			want: "NoGap: without a backend",
			play: onGateway(func(c *cluster) { c.we.rules(halves, ruleTo(nil)) }),
		},
		"a redirect": {play: onGateway(func(c *cluster) {
			c.we.rules(gwv1.HTTPRouteRule{Filters: []gwv1.HTTPRouteFilter{{RequestRedirect: &gwv1.HTTPRequestRedirectFilter{}}}},
				halves)
		})},
		"a backend without a Service": {want: "NoGap: [0.5, 1)", play: onGateway(func(c *cluster) {
			c.they.delete(service("c"))
			c.we.rules(ruleTo(weights{"a": 50, "c": 50}))
		})},
		"dropped segments go":      {play: beside(viaGateway, dropSegment)},
		"wanted segments go":       {play: beside(sideBySide, dropSegment), want: "NoGap: of kind Ingress"},
		"a dropped HTTPRoute goes": {play: beside(viaIngress, dropRoute)},
		"a wanted HTTPRoute goes":  {play: beside(sideBySide, dropRoute), want: "NoGap: of kind HTTPRoute"},
		"segments go before an answer": {
			want: "NoGap: [0, 0.5)",
			play: beside(viaGateway, func(c *cluster) { c.we.delete(segment("a", 0, 0)) }),
		},
		"dropped segments are cut short": {want: "NoGap: of kind Ingress", play: beside(viaGateway, func(c *cluster) {
			c.acknowledge()
			c.we.put(segment("a", 0, .2))
		})},
	})
}

func TestHTTPRoutesPassTheGate(t *testing.T) {
	halves := ruleTo(weights{"a": 50, "b": 50})
	unweighted := ruleTo(weights{"a": 50, "b": 50, "c": 0})
	unweighted.BackendRefs[2].Weight = nil
	for name, test := range map[string]struct {
		rules []gwv1.HTTPRouteRule
		want  string
	}{
		"weight":         {[]gwv1.HTTPRouteRule{ruleTo(weights{"a": 50, "c": 50})}, "takes c from 0% to 50%"},
		"default weight": {[]gwv1.HTTPRouteRule{unweighted}, "takes c from 0% to 0.99%"},
		"match":          {[]gwv1.HTTPRouteRule{halves, ruleTo(weights{"c": 100})}, "sends c matched or mirrored"},
		"mirror":         {[]gwv1.HTTPRouteRule{mirroring(halves, "c")}, "sends c matched or mirrored"},
	} {
		run(t, map[string]scenario{
			name + " to a Stack that is not ready": {want: "CapacityGate: " + test.want, play: onGateway(func(c *cluster) {
				c.crash("c")
				c.we.rules(test.rules...)
			})},
			name + " stays when its Stack fails": {play: onGateway(func(c *cluster) {
				c.we.rules(test.rules...)
				c.crash("c")
				c.we.rules(test.rules...)
			})},
		})
	}
}

func TestTeardownWaitsForTheGateway(t *testing.T) {
	const followed = "TeardownOrder: a gateway may still send"
	onlyA := ruleTo(weights{"a": 100})
	// leaving takes b's traffic, and scales b down a while after the gateways' answer.
	leaving := func(wait time.Duration, spoil ...func(*gwv1.RouteParentStatus)) func(c *cluster) {
		return onGateway(func(c *cluster) {
			c.we.rules(onlyA)
			c.wait(time.Minute)
			c.acknowledge(spoil...)
			c.wait(wait)
			c.we.put(deployment("b", 0, 0))
		})
	}
	// passing gives c requests in a generation that is never acknowledged, and scales it down.
	passing := func(rules ...gwv1.HTTPRouteRule) func(c *cluster) {
		return onGateway(func(c *cluster) {
			c.we.rules(rules...)
			c.we.rules(onlyA)
			c.wait(time.Minute)
			c.we.put(deployment("c", 0, 0))
		})
	}
	type status = gwv1.RouteParentStatus
	run(t, map[string]scenario{
		"with weight": {
			want: "TeardownOrder: has 50%",
			play: onGateway(func(c *cluster) { c.we.put(deployment("b", 0, 0)) }),
		},
		"drained":                   {play: leaving(10 * time.Second)},
		"draining since the answer": {play: leaving(9 * time.Second), want: "TeardownOrder: 9s after"},
		"one parent is silent": {
			play: leaving(time.Hour, func(s *status) { s.ParentRef.Name = "other" }),
			want: followed,
		},
		"one parent is behind": {
			play: leaving(time.Hour, func(s *status) { s.Conditions[0].ObservedGeneration-- }),
			want: followed,
		},
		"one parent rejects": {
			play: leaving(time.Hour, func(s *status) { s.Conditions[0].Status = metav1.ConditionFalse }),
			want: followed,
		},
		"one parent cannot resolve": {
			play: leaving(time.Hour, func(s *status) { s.Conditions[1].Status = metav1.ConditionFalse }),
			want: followed,
		},
		"weight in between":   {play: passing(ruleTo(weights{"c": 100})), want: followed},
		"a match in between":  {play: passing(onlyA, ruleTo(weights{"c": 100})), want: followed},
		"a mirror in between": {play: passing(mirroring(onlyA, "c")), want: followed},
		"nothing in between":  {play: passing(onlyA)},
	})
}
