package invariants

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestEveryWayToTearDown(t *testing.T) {
	for name, tearDown := range map[string]func(c *cluster){
		"scale to zero":         func(c *cluster) { c.we.put(deployment("b", 0, 0)) },
		"delete the Deployment": func(c *cluster) { c.we.delete(deployment("b", 0, 0)) },
		"delete the Service":    func(c *cluster) { c.we.delete(service("b")) },
		"delete the Stack":      func(c *cluster) { c.we.delete(theStack("b")) },
		"terminate the Stack":   func(c *cluster) { edit(c.we, theStack("b"), terminate) },
	} {
		drainedFor := func(d time.Duration) func(c *cluster) {
			return func(c *cluster) {
				c.halves()
				c.we.put(segment("a", 0, 1), segment("b", 0, 0))
				c.wait(d)
				tearDown(c)
			}
		}
		run(t, map[string]scenario{
			name + " with traffic": {want: "TeardownOrder: has 50% of the traffic", play: func(c *cluster) {
				c.halves()
				c.we.put(segment("a", 0, 1))
				tearDown(c)
			}},
			name + " while draining":   {play: drainedFor(9999 * time.Millisecond), want: "TeardownOrder: 9.999s after"},
			name + " within the slack": {play: drainedFor(9 * time.Second), options: Options{DrainSlack: time.Second}},
			name + " after draining":   {play: drainedFor(10 * time.Second)},
			name + " when unrouted": {play: func(c *cluster) {
				c.halves()
				c.they.reroute(v1.Routing{})
				tearDown(c)
			}},
		})
	}
}

func TestTeardownOrder(t *testing.T) {
	run(t, map[string]scenario{
		"a Stack that never served": {play: func(c *cluster) {
			c.halves()
			c.we.put(deployment("c", 0, 0))
		}},
		"scaling down to one": {play: func(c *cluster) {
			c.halves()
			c.we.put(deployment("b", 1, 1))
		}},
		"others took the traffic": {play: func(c *cluster) {
			c.halves()
			c.they.put(segment("b", 0, 0))
			c.we.put(deployment("b", 0, 0))
		}},
		"the drain time starts with the last route": {want: "TeardownOrder: 0s after", play: func(c *cluster) {
			c.halvesOfBoth()
			c.we.put(segment("a", 0, 1), groupSegment("a", 0, 1), segment("b", 0, 0))
			c.wait(time.Minute)
			c.we.put(groupSegment("b", 0, 0), deployment("b", 0, 0))
		}},
		"the StackSet sets the drain time": {want: "TeardownOrder: drain time of 1m0s", play: func(c *cluster) {
			c.halves()
			edit(c.they, theSet(), func(set *v1.StackSet) { set.Spec.StackLifecycle.DrainSeconds = new(int32(60)) })
			c.we.put(segment("a", 0, 1), segment("b", 0, 0))
			c.wait(30 * time.Second)
			c.we.put(deployment("b", 0, 0))
		}},
		"a central weight is traffic": {want: "TeardownOrder: has 30%", play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 70, "b": 30}), deployment("c", 0, 0), deployment("b", 0, 0))
		}},
		"a lone backend gets everything": {want: "TeardownOrder: has 100%", play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 0}), deployment("a", 0, 0))
		}},
		"the status is traffic under externalIngress": {want: "TeardownOrder: has 100%", play: func(c *cluster) {
			c.start(viaExternal)
			c.we.report(weights{"a": 100, "b": 0})
			c.we.put(deployment("b", 0, 0), deployment("a", 0, 0))
		}},
		"a forwarding Stack needs no pods and no drain": {play: func(c *cluster) {
			c.halves()
			edit(c.they, theStack("b"), forward)
			c.we.delete(deployment("b", 0, 0))
			c.we.put(segment("a", 0, 1), segment("b", 0, 0))
			c.we.delete(theStack("b"))
		}},
		"a forwarding Stack with traffic stays": {want: "TeardownOrder: deleting Stack ns/b", play: func(c *cluster) {
			c.halves()
			edit(c.they, theStack("b"), forward)
			c.we.delete(theStack("b"))
		}},
		"a selector changes": {want: "FixedSelector: Deployment ns/c", play: func(c *cluster) {
			c.halves()
			edit(c.we, deployment("c", 0, 0), func(d *appsv1.Deployment) {
				d.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"new": "label"}}
			})
		}},
	})
}
