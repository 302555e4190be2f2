package invariants

import (
	"testing"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var stale = Options{Staleness: 2 * time.Second}

// inherit gives the idle Stack c a broken TrafficSegment in its spec, and writes its segment with a further predicate.
func (c *cluster) inherit(added string) {
	const own = "TrafficSegment(NaN, 2)"
	c.halvesOfBoth()
	edit(c.they, theStack("c"), func(s *v1.Stack) {
		s.Spec.RouteGroup.Routes = []rgv1.RouteGroupRouteSpec{{Predicates: []string{own}}}
	})
	group := groupSegment("c", 0, 0)
	group.Spec.Routes[0].Predicates = []string{own, added}
	c.we.put(group)
}

func TestNoGap(t *testing.T) {
	run(t, map[string]scenario{
		"grow, then shrink": {play: func(c *cluster) {
			c.halves()
			c.we.put(segment("a", 0, .8), segment("b", .8, 1))
		}},
		"shrink, then grow": {
			want: "NoGap: updating Ingress ns/b-traffic-segment leaves [0.5, 0.8) without a route",
			play: func(c *cluster) {
				c.halves()
				c.we.put(segment("b", .8, 1), segment("a", 0, .8))
			}},
		"a gap of the least width": {want: "NoGap: [0.5, 0.5001)", play: func(c *cluster) {
			c.halves()
			c.we.put(segment("b", .5001, 1))
		}},
		"a hole is moved": {want: "NoGap: [0, 0.5)", play: func(c *cluster) {
			c.halves()
			c.they.delete(segment("b", 0, 0))
			c.we.put(segment("a", .5, 1))
		}},
		"an idle segment is deleted": {play: func(c *cluster) {
			c.halves()
			c.we.delete(segment("c", 0, 0))
		}},
		"a serving segment is deleted": {want: "NoGap: [0.5, 1)", play: func(c *cluster) {
			c.halves()
			c.we.delete(segment("b", 0, 0))
		}},
		"a per-stack Ingress is no cover": {want: "NoGap: [0.5, 1)", play: func(c *cluster) {
			c.halves()
			c.we.put(ingressTo(meta("Ingress", "b", ref("Stack", "b")), predicateKey, predicate(0, 1), "b"), segment("b", 0, 0))
		}},
		"a segment is written unreadable": {want: "NoGap: valid TrafficSegment", play: func(c *cluster) {
			c.halves()
			c.we.put(rawSegment("c", "TrafficSegment(0.5, 0.2)"))
		}},
		"a Stack has an unreadable segment of its own": {play: func(c *cluster) { c.inherit(predicate(0, 0)) }},
		"the segment after that is unreadable too": {
			want: "NoGap: valid TrafficSegment", play: func(c *cluster) { c.inherit("TrafficSegment(0.5, 0.2)") },
		},
		"one route of a group falls behind": {want: "NoGap: [0.4, 0.5)", play: func(c *cluster) {
			c.halvesOfBoth()
			edit(c.we, groupSegment("a", 0, 0), func(g *rgv1.RouteGroup) {
				g.Spec.Routes = append(g.Spec.Routes, rgv1.RouteGroupRouteSpec{Predicates: []string{predicate(0, .4)}})
			})
		}},
		"the receiver has no Service": {want: "NoGap: [0.5, 1)", play: func(c *cluster) {
			c.halves()
			c.they.delete(service("c"))
			c.we.put(segment("c", .5, 1), segment("b", 0, 0))
		}},
		"the receiver lost its Service just now": {options: stale, play: func(c *cluster) {
			c.halves()
			c.they.delete(service("c"))
			c.we.put(segment("c", .5, 1), segment("b", 0, 0))
		}},
		"the cover was deleted just now": {options: stale, play: func(c *cluster) {
			c.halves()
			c.we.put(segment("c", .5, 1))
			c.they.delete(segment("c", 0, 0))
			c.we.put(segment("b", 0, 0))
		}},
		"the cover was deleted long ago": {options: stale, want: "NoGap: [0.5, 1)", play: func(c *cluster) {
			c.halves()
			c.we.put(segment("c", .5, 1))
			c.they.delete(segment("c", 0, 0))
			c.wait(stale.Staleness)
			c.we.put(segment("b", 0, 0))
		}},
		"fresh damage excuses no other range": {options: stale, want: "NoGap: [0, 0.5)", play: func(c *cluster) {
			c.halves()
			c.they.delete(segment("b", 0, 0))
			c.we.put(segment("a", 0, 0))
		}},
		"both kinds move together": {play: func(c *cluster) {
			c.halvesOfBoth()
			c.we.put(segment("a", 0, .8), groupSegment("a", 0, .8), segment("b", .8, 1), groupSegment("b", .8, 1))
		}},
		"an Ingress is no cover for a RouteGroup that all use": {want: "NoGap: of kind RouteGroup", play: func(c *cluster) {
			c.halvesOfBoth()
			c.we.put(segment("a", 0, .8), groupSegment("b", .8, 1))
		}},
		"between different kinds the union counts": {want: "NoGap: [0, 0.5)", play: func(c *cluster) {
			c.halves()
			c.they.put(stackOf("c", viaGroup))
			c.we.put(groupSegment("c", .5, 1), segment("b", 0, 0), segment("a", 0, 0))
		}},
		"status.traffic is no cover for Skipper": {want: "NoGap: of Skipper's", play: func(c *cluster) {
			c.halves()
			c.they.reroute(viaExternal)
			c.we.put(segment("b", 0, 0))
		}},
		"conversion to segments": {play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 50, "b": 50}), segment("a", 0, .5), segment("b", .5, 1))
			c.we.delete(central(nil))
		}},
		"conversion cut short": {want: "NoGap: [0.5, 1)", play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 50, "b": 50}), segment("a", 0, .5))
			c.we.delete(central(nil))
		}},
		"conversion to central": {play: func(c *cluster) {
			c.halves()
			c.we.put(central(weights{"a": 50, "b": 50}))
			c.we.delete(segment("a", 0, 0), segment("b", 0, 0))
		}},
		"a central swap": {play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 100}))
			c.they.reroute(viaGroup)
			c.we.put(centralGroup(weights{"a": 100}))
			c.we.delete(central(nil))
		}},
		"a central object that is still asked for": {want: "NoGap: of kind Ingress", play: func(c *cluster) {
			c.start(viaBoth)
			c.we.put(central(weights{"a": 100}), centralGroup(weights{"a": 100}))
			c.we.delete(central(nil))
		}},
		"a central weight without a Service": {want: "NoGap: [0.7, 1)", play: func(c *cluster) {
			c.start(viaIngress)
			c.they.delete(service("b"))
			c.we.put(central(weights{"a": 100}), central(weights{"a": 70, "b": 30}))
		}},
		"an unrouted StackSet loses its routes": {play: func(c *cluster) {
			c.halves()
			c.they.reroute(v1.Routing{})
			c.we.put(segment("a", 0, 0))
			c.we.delete(segment("b", 0, 0))
		}},
		"objects arrive before their owners": {want: "NoGap: [0, 1)", play: func(c *cluster) {
			c.they.put(segment("a", 0, 1), service("a"), stackOf("a", viaIngress), stackSet(viaIngress))
			c.we.put(segment("a", 0, 0))
		}},
	})
}

func TestFirstGapAgreesWithTryingEveryPoint(t *testing.T) {
	const size = 12
	spans := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) span {
		lo := rapid.IntRange(0, size).Draw(t, "lo")
		return span{units(lo), units(rapid.IntRange(lo, size).Draw(t, "hi"))}
	}), 0, 5)
	holds := func(spans []span, point units) bool {
		for _, s := range spans {
			if s.lo <= point && point < s.hi {
				return true
			}
		}
		return false
	}
	rapid.Check(t, func(t *rapid.T) {
		have, want := cover(spans.Draw(t, "have")), spans.Draw(t, "want")
		gap, found := have.firstGap(want...)
		for point := range units(size) {
			missing := holds(want, point) && !holds(have, point)
			if (!found || point < gap.hi) && missing != holds([]span{gap}, point) {
				t.Fatalf("point %d is missing: %t, but the first gap is %d to %d", point, missing, gap.lo, gap.hi)
			}
		}
	})
}

func BenchmarkObserveSegmentWrite(b *testing.B) {
	c := newCluster(Options{})
	c.halvesOfBoth()
	narrow, wide := segment("a", 0, .5), segment("a", 0, .8)
	for b.Loop() {
		if violations := c.Observe(Change{Old: narrow, New: wide, ByController: true}); violations != nil {
			b.Fatal(violations)
		}
		narrow, wide = wide, narrow
	}
}

func TestOnlyWhatTheStacksServeCanBeLost(t *testing.T) {
	// mend replaces a route that somebody has pointed at a Service by one that leads nowhere.
	mend := func(target *corev1.Service, owners ...object) func(*cluster) {
		return func(c *cluster) {
			c.start(viaIngress)
			c.they.put(append(owners, target, central(weights{target.Name: 100}))...)
			c.they.delete(service("a"))
			c.we.put(central(weights{"a": 100}))
		}
	}
	foreign := &v1.Stack{ObjectMeta: meta("Stack", "x", ref("StackSet", "other"))}
	// shrink takes the segment from b, which shares a Service with a Stack that has no route of Skipper's.
	shrink := func(from float64) func(*cluster) {
		return func(c *cluster) {
			front := &corev1.Service{ObjectMeta: meta("Service", "app", ofSet)}
			front.Annotations = map[string]string{v1.AnnotationSharedService: "app", v1.AnnotationWeights: `{"a":100}`}
			c.they.put(stackSet(viaIngress), stackOf("a", v1.Routing{}), stackOf("b", viaIngress), service("b"), front)
			c.they.put(segment("b", 0, from))
			c.we.put(segment("b", 0, 0))
		}
	}
	run(t, map[string]scenario{
		"a Service of nobody's":       {play: mend(&corev1.Service{ObjectMeta: meta("Service", "x")}), want: "NoGap: leaves"},
		"that of another StackSet":    {play: mend(service("x"), foreign)},
		"a part of Skipper's clients": {play: shrink(.5)},
		"all of them":                 {play: shrink(1), want: "NoGap: leaves [0, 1)"},
	})
}
