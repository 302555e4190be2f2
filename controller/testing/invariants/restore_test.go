package invariants

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAdoption(t *testing.T) {
	type deployment = appsv1.Deployment
	// adopt has us give a stray of Stack a its owner. before spoils the stray, and after the write.
	adopt := func(before, after func(*deployment)) func(*cluster) {
		return func(c *cluster) {
			labels := func() map[string]string { return map[string]string{v1.LabelStackSet: "app", v1.LabelStackVersion: "a"} }
			c.start(viaIngress)
			edit(c.they, theStack("a"), func(s *v1.Stack) { s.Labels = labels() })
			stray := &deployment{ObjectMeta: meta("Deployment", "a")}
			stray.Labels, stray.Annotations = labels(), map[string]string{v1.AnnotationStackGeneration: "3"}
			before(stray)
			c.they.put(stray)
			edit(c.we, stray, func(d *deployment) {
				d.OwnerReferences = append(d.OwnerReferences, ref("Stack", "a"))
				after(d)
			})
		}
	}
	asItIs := func(*deployment) {}
	const foreign = "HandsOff: no Stack or StackSet owns"
	run(t, map[string]scenario{
		"a stray": {play: adopt(asItIs, asItIs)},
		"with a new generation": {
			play: adopt(asItIs, func(d *deployment) { d.Annotations[v1.AnnotationStackGeneration] = "1" }),
		},
		"without the annotation": {play: adopt(func(d *deployment) { d.Annotations = nil }, asItIs), want: foreign},
		"of another version": {
			play: adopt(func(d *deployment) { d.Labels[v1.LabelStackVersion] = "b" }, asItIs), want: foreign,
		},
		"of another StackSet": {
			play: adopt(func(d *deployment) { d.Labels[v1.LabelStackSet] = "other" }, asItIs), want: foreign,
		},
		"a copy": {play: adopt(func(d *deployment) { d.Name = "a-debug" }, asItIs), want: foreign},
		"with an owner": {
			play: adopt(func(d *deployment) { d.OwnerReferences = append(d.OwnerReferences, ref("Other", "x")) }, asItIs),
			want: foreign,
		},
		"with a change of its spec": {play: adopt(asItIs, func(d *deployment) { d.Spec.Paused = true }), want: foreign},
		"by an owner that is gone": {
			play: adopt(asItIs, func(d *deployment) { d.OwnerReferences[0].UID = "gone" }), want: foreign,
		},
	})
}

func TestTheStepAfterARestore(t *testing.T) {
	withoutRoutes := func(c *cluster) {
		c.start(viaIngress)
		for _, name := range []string{"a", "b"} {
			edit(c.they, theStack(name), func(s *v1.Stack) { s.Status.ActualTrafficWeight = 50 })
		}
	}
	takeUpAt := func(step int32, restore func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			restore(c)
			plan := &v1.Release{Steps: []v1.Step{{Weight: new(v1.Weight(10))}, {Weight: new(v1.Weight(50))}, {}}}
			edit(c.we, theSet(), func(set *v1.StackSet) {
				set.Status.Release = &v1.ReleaseStatus{Stable: "a", Candidate: "b", Plan: plan, Step: step, Held: v1.ReasonRestored}
			})
		}
	}
	run(t, map[string]scenario{
		"the one that routes show": {play: takeUpAt(2, (*cluster).halves)},
		"a later one":              {play: takeUpAt(3, (*cluster).halves), want: "Evidence: passes step 2 after a restore"},
		"the one that Stacks show": {play: takeUpAt(2, withoutRoutes)},
		"later than they show":     {play: takeUpAt(3, withoutRoutes), want: "Evidence: passes step 2 after a restore"},
	})
}

func TestAStackThatHadTrafficIsNotTheFirst(t *testing.T) {
	routeUnready := func(weight v1.Weight) func(*cluster) {
		return func(c *cluster) {
			set, s := stackSet(viaIngress), stackOf("a", viaIngress)
			set.Spec.Release, s.Status.ActualTrafficWeight = &v1.Release{}, weight
			c.they.put(set, s, service("a"), deployment("a", 3, 0))
			c.we.put(segment("a", 0, 1))
		}
	}
	run(t, map[string]scenario{
		"its status has traffic": {play: routeUnready(100)},
		"it has none":            {play: routeUnready(0), want: "CapacityGate: routes the first Stack"},
	})
}
