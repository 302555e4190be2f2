package invariants

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestReadiness(t *testing.T) {
	grow := func(minReadyPercent int, prepare func(c *cluster)) func(c *cluster) {
		return func(c *cluster) {
			c.halves()
			prepare(c)
			edit(c.they, theSet(), func(set *v1.StackSet) { set.Spec.MinReadyPercent = minReadyPercent })
			c.we.put(segment("c", .9, 1))
		}
	}
	pods := func(replicas, ready int32) func(c *cluster) {
		return func(c *cluster) { c.they.put(deployment("c", replicas, ready)) }
	}
	tweak := func(change func(d *appsv1.Deployment)) func(c *cluster) {
		return func(c *cluster) { edit(c.they, deployment("c", 0, 0), change) }
	}
	crashedAgo := func(d time.Duration) func(c *cluster) {
		return func(c *cluster) {
			c.crash("c")
			c.wait(d)
		}
	}
	run(t, map[string]scenario{
		"all pods": {play: grow(0, pods(3, 3))},
		"one pod short": {
			play: grow(0, pods(3, 2)),
			want: "CapacityGate: takes c from 0% to 10%, but it needs 3 pods and has 2 ready",
		},
		"28% of 25 is 7":   {play: grow(28, pods(25, 7))},
		"85% of 3 is 3":    {play: grow(85, pods(3, 2)), want: "CapacityGate: needs 3 pods"},
		"200% means all":   {play: grow(200, pods(3, 3))},
		"scaled to zero":   {play: grow(0, pods(0, 0)), want: "CapacityGate: scaled to zero"},
		"crashed just now": {options: stale, play: grow(0, crashedAgo(time.Second))},
		"crashed long ago": {options: stale, play: grow(0, crashedAgo(stale.Staleness)), want: "CapacityGate: has 0 ready"},
		"old pods": {want: "CapacityGate: 1 updated",
			play: grow(0, tweak(func(d *appsv1.Deployment) { d.Status.UpdatedReplicas = 1 }))},
		"old status": {want: "CapacityGate: out of date",
			play: grow(0, tweak(func(d *appsv1.Deployment) { d.Generation++ }))},
		"no Deployment": {want: "CapacityGate: no Deployment",
			play: grow(0, func(c *cluster) { c.they.delete(deployment("c", 0, 0)) })},
		"forwarding": {play: grow(0, func(c *cluster) {
			c.they.delete(deployment("c", 0, 0))
			edit(c.they, theStack("c"), forward)
		})},
	})
}

func TestCapacityGate(t *testing.T) {
	run(t, map[string]scenario{
		"only the receiver's health counts": {play: func(c *cluster) {
			c.halves()
			c.crash("a", "b")
			c.we.put(segment("c", .9, 1), segment("b", .4, .9), segment("a", 0, .4))
		}},
		"the first Stack, but not the second": {want: "CapacityGate: takes b", play: func(c *cluster) {
			c.start(viaBoth)
			c.crash("a", "b")
			c.we.put(segment("a", 0, 1), groupSegment("a", 0, 1), segment("b", .5, 1))
		}},
		"each object is gated": {want: "CapacityGate: RouteGroup ns/a-traffic-segment", play: func(c *cluster) {
			c.halvesOfBoth()
			c.we.put(segment("a", 0, .8))
			c.crash("a")
			c.we.put(groupSegment("a", 0, .8))
		}},
		"an overlap that was there at the start": {want: "CapacityGate: takes b", play: func(c *cluster) {
			c.start(viaIngress)
			c.crash("b")
			c.they.put(segment("a", 0, .9), segment("b", .5, 1))
			c.we.put(segment("b", .4, 1))
		}},
		"a hole is closed, and then the gate is": {want: "CapacityGate: takes c", play: func(c *cluster) {
			c.halves()
			c.crash("a", "b", "c")
			c.they.put(rawSegment("b", "TrafficSegment("))
			c.we.put(segment("b", .5, 1), segment("c", .9, 1))
		}},
		"a hole in one kind": {play: func(c *cluster) {
			c.halvesOfBoth()
			c.crash("b")
			c.they.put(groupSegment("b", 0, 0))
			c.we.put(groupSegment("b", .5, 1))
		}},
		"a hole that others closed just now": {options: stale, play: func(c *cluster) {
			c.halves()
			c.crash("a")
			c.wait(time.Minute)
			c.they.put(segment("b", 0, 0), segment("b", .5, 1))
			c.we.put(segment("a", 0, 1))
		}},
		"a loss is repaired in several writes, and then the gate closes": {
			want: "CapacityGate: from 50% to 60%",
			play: func(c *cluster) {
				c.start(viaIngress)
				c.we.put(segment("a", 0, .2), segment("b", .2, .6), segment("c", .6, 1))
				c.crash("b", "c")
				c.they.delete(theStack("a"))
				c.we.put(segment("b", 0, .7), segment("c", .5, 1), segment("b", 0, .5))
				c.we.put(segment("b", 0, .6))
			},
		},
		"a Stack that is being deleted is lost": {play: func(c *cluster) {
			c.halves()
			c.crash("a")
			edit(c.they, theStack("b"), terminate)
			c.we.put(segment("a", 0, 1), segment("b", 0, 0))
		}},
		"a Stack that is given away is lost": {play: func(c *cluster) {
			c.halves()
			c.crash("a")
			edit(c.they, theStack("b"), func(s *v1.Stack) { s.OwnerReferences = nil })
			c.we.put(segment("a", 0, 1))
		}},
		"losing an idle Stack excuses nothing": {options: stale, want: "CapacityGate: takes a", play: func(c *cluster) {
			c.halves()
			c.crash("a")
			c.wait(time.Minute)
			c.they.delete(theStack("c"), segment("c", 0, 0), service("c"))
			c.we.put(segment("a", 0, 1))
		}},
		"new segments repeat the central weights": {play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 29, "b": 71}))
			c.crash("a", "b")
			c.we.put(segment("a", 0, .29), segment("b", .29, 1))
		}},
		"a new segment exceeds the central weight": {want: "CapacityGate: takes b", play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 29, "b": 71}))
			c.crash("a", "b")
			c.we.put(segment("a", 0, .2), segment("b", .2, 1))
		}},
		"a new segment repeats the status": {play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 28, "b": 71}))
			c.we.report(weights{"a": 28.999999999999996, "b": 71})
			c.crash("a")
			c.we.put(segment("a", 0, .29))
		}},
		"a central weight": {want: "CapacityGate: takes b from 30% to 31%", play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 100}), central(weights{"a": 70, "b": 30}))
			c.crash("b")
			c.we.put(central(weights{"a": 69, "b": 31}))
		}},
		"a central weight for no Stack": {want: "CapacityGate: not a Stack", play: func(c *cluster) {
			c.start(viaGroup)
			c.they.put(service("x"))
			c.we.put(centralGroup(weights{"a": 100}), centralGroup(weights{"x": 100}))
		}},
		"central weights change their scale": {play: func(c *cluster) {
			c.start(viaGroup)
			c.crash("a", "b")
			c.we.put(centralGroup(weights{"a": 70, "b": 30}), centralGroup(weights{"a": 7000, "b": 3000}))
		}},
		"28 is corrected to 29": {play: func(c *cluster) {
			c.start(viaGroup)
			c.crash("a", "b")
			c.we.put(centralGroup(weights{"a": 28, "b": 71}), centralGroup(weights{"a": 29, "b": 71}))
		}},
		"28 is raised to 30": {want: "CapacityGate: takes a", play: func(c *cluster) {
			c.start(viaGroup)
			c.crash("a", "b")
			c.we.put(centralGroup(weights{"a": 28, "b": 71}), centralGroup(weights{"a": 30, "b": 70}))
		}},
		"a loss is repaired in both central objects": {play: func(c *cluster) {
			c.start(viaBoth)
			c.we.put(central(weights{"a": 50, "b": 50}), centralGroup(weights{"a": 50, "b": 50}))
			c.crash("a")
			c.they.delete(theStack("b"))
			c.we.put(central(weights{"a": 100}), centralGroup(weights{"a": 100}))
		}},
		"the status is gated under externalIngress": {want: "CapacityGate: takes c", play: func(c *cluster) {
			c.start(viaExternal)
			c.crash("a", "c")
			c.we.report(weights{"a": 100})
			c.we.report(weights{"a": 50, "b": 50})
			c.we.report(weights{"a": 50, "c": 50})
		}},
		"the status is otherwise a report": {play: func(c *cluster) {
			c.halves()
			c.crash("c")
			c.we.report(weights{"c": 100})
		}},
	})
}
