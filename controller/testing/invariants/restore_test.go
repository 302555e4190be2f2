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
	takeUpAt := func(step int32) func(*cluster) {
		return func(c *cluster) {
			c.halves()
			plan := &v1.Release{Steps: []v1.Step{{Weight: new(v1.Weight(10))}, {Weight: new(v1.Weight(50))}, {}}}
			edit(c.we, theSet(), func(set *v1.StackSet) {
				set.Status.Release = &v1.ReleaseStatus{Stable: "a", Candidate: "b", Plan: plan, Step: step, Held: v1.ReasonRestored}
			})
		}
	}
	run(t, map[string]scenario{
		"the one that the routes show": {play: takeUpAt(2)},
		"a later one":                  {play: takeUpAt(3), want: "Evidence: passes step 2 after a restore"},
	})
}
