package invariants

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func shopLabels() map[string]string { return map[string]string{"app": "shop"} }

func templateOf(version string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: shopLabels()},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Image: version}}},
	}
}

func controlledBy(kind, name string) metav1.OwnerReference {
	owner := ref(kind, name)
	if owner.Controller = new(true); kind != "Stack" {
		owner.APIVersion = "apps/v1"
	}
	return owner
}

// shop is the user's Deployment, which has opted in.
func shop() *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: meta("Deployment", "shop"), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(4)), Selector: &metav1.LabelSelector{MatchLabels: shopLabels()}, Template: templateOf("a"),
	}}
	d.Labels = map[string]string{v1.LabelReleasedBy: "app"}
	return d
}

func shopService() *corev1.Service {
	return &corev1.Service{ObjectMeta: meta("Service", "shop"), Spec: corev1.ServiceSpec{Selector: shopLabels()}}
}

// beside is a ReplicaSet of the controller's.
func beside(version string, replicas, ready int32) *appsv1.ReplicaSet {
	set := &appsv1.ReplicaSet{
		ObjectMeta: meta("ReplicaSet", "shop-"+version, controlledBy("Stack", "app-"+version)),
		Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas, Template: templateOf(version)},
		Status:     appsv1.ReplicaSetStatus{Replicas: replicas, ReadyReplicas: ready},
	}
	set.Labels, set.Spec.Template.Labels[revisionLabel] = map[string]string{revisionLabel: version}, version
	set.Annotations = map[string]string{v1.AnnotationWorkload: "Deployment/shop"}
	return set
}

// own is a ReplicaSet of the Deployment's.
func own(version string, replicas int32) *appsv1.ReplicaSet {
	set := beside(version, replicas, replicas)
	set.OwnerReferences = []metav1.OwnerReference{controlledBy("Deployment", "shop")}
	set.Labels["app"], set.Annotations = "shop", nil
	return set
}

// lend marks an object as borrowed for a workload. Its fields come as a name, the user's value and ours in turn.
func lend(o metav1.Object, workload string, fields ...string) {
	records := map[string]any{}
	for i := 0; i < len(fields); i += 3 {
		records[fields[i]] = map[string]string{"was": fields[i+1], "set": fields[i+2]}
	}
	mark := func(marks map[string]string, key, value string) map[string]string {
		if marks == nil {
			marks = map[string]string{}
		}
		marks[key] = value
		return marks
	}
	o.SetLabels(mark(o.GetLabels(), v1.LabelBorrowedBy, "app"))
	o.SetAnnotations(mark(o.GetAnnotations(), v1.AnnotationWorkload, workload))
	record := jsonOf(map[string]any{"fields": records, "stable": "a"})
	o.SetAnnotations(mark(o.GetAnnotations(), v1.AnnotationBorrowed, record))
}

func unmark(o metav1.Object) {
	labels, annotations := o.GetLabels(), o.GetAnnotations()
	delete(labels, v1.LabelBorrowedBy)
	delete(annotations, v1.AnnotationWorkload)
	delete(annotations, v1.AnnotationBorrowed)
	o.SetLabels(labels)
	o.SetAnnotations(annotations)
}

func hold(d *appsv1.Deployment) {
	d.Spec.Paused = true
	lend(d, "Deployment/shop", pausedField, "false", "true")
}

func lift(d *appsv1.Deployment) {
	d.Spec.Paused = false
	unmark(d)
}

// refer makes a StackSet for a workload, with the Stacks of the revisions a, which is stable, b and c.
func (c *cluster) refer(kind v1.Workload) {
	set := stackSet(viaIngress)
	set.Spec.WorkloadRef, set.Spec.Release = &v1.WorkloadRef{Kind: kind, Name: "shop", Service: "shop"}, &v1.Release{}
	set.Status.Release = &v1.ReleaseStatus{
		Stable: "app-a", History: []v1.ReleaseRecord{{Stack: "app-a", UID: theStack("app-a").UID, WasStable: true}},
	}
	c.they.put(set, shopService())
	for _, version := range []string{"a", "b", "c"} {
		s := stackOf("app-"+version, viaIngress)
		s.Labels = map[string]string{v1.LabelStackVersion: version}
		s.Annotations = map[string]string{v1.AnnotationWorkload: fmt.Sprint(kind, "/shop")}
		c.we.put(s, service(s.Name))
	}
	c.we.put(central(weights{"app-a": 100}))
}

// attempt puts b at the first of three steps, which allow it 1, 2 and 3 pods.
func (c *cluster) attempt() {
	c.they.release(func(status *v1.ReleaseStatus) {
		status.Candidate, status.Step, status.BaseReplicas = "app-b", 1, 4
		status.Plan = &v1.Release{Steps: []v1.Step{
			{Replicas: new(intstr.FromInt32(1))}, {Replicas: new(intstr.FromString("50%"))}, {Weight: new(v1.Weight(60))},
		}}
	})
}

func (c *cluster) pin(version string) {
	edit(c.we, shopService(), func(s *corev1.Service) {
		s.Spec.Selector[revisionLabel] = version
		lend(s, namedBy(c.objects[keyOf(theSet())].(*v1.StackSet)).text, "spec.selector", "", version)
	})
}

func (c *cluster) unpin() {
	edit(c.we, shopService(), func(s *corev1.Service) {
		delete(s.Spec.Selector, revisionLabel)
		unmark(s)
	})
}

func (c *cluster) setTemplate(version string) {
	edit(c.they, shop(), func(d *appsv1.Deployment) { d.Spec.Template = templateOf(version) })
}

func promoted(status *v1.ReleaseStatus) { status.Stable = "app-b" }

func aborted(status *v1.ReleaseStatus) {
	record := v1.ReleaseRecord{Stack: "app-b", UID: theStack("app-b").UID}
	record.Outcome = v1.OutcomeAborted
	status.History = append(status.History, record)
}

// held plays a deed on a Deployment at rest.
func held(deed func(*cluster)) func(*cluster) {
	return func(c *cluster) {
		c.they.put(shop(), own("a", 4))
		c.refer(v1.WorkloadDeployment)
		edit(c.we, shop(), hold)
		deed(c)
	}
}

// stepping plays a deed at a step of the release of b, with the Service pinned to a.
func stepping(step int32, deed func(*cluster)) func(*cluster) {
	return held(func(c *cluster) {
		c.setTemplate("b")
		c.attempt()
		c.they.release(toStep(step))
		c.pin("a")
		deed(c)
	})
}

// switched plays a deed just as b has all weight and is stable, while the Service is still pinned to a.
func switched(deed func(*cluster)) func(*cluster) {
	return stepping(4, func(c *cluster) {
		c.we.put(beside("b", 4, 4), central(weights{"app-b": 100}))
		c.they.release(promoted)
		deed(c)
	})
}

func puts(objects ...object) func(*cluster) { return func(c *cluster) { c.we.put(objects...) } }

func TestARevisionHasThePodsOfItsReplicaSet(t *testing.T) {
	half := central(weights{"app-a": 50, "app-b": 50})
	run(t, map[string]scenario{
		"weight for ready pods":   {play: stepping(2, puts(beside("b", 2, 2), half))},
		"weight for unready pods": {play: stepping(2, puts(beside("b", 2, 1), half)), want: "CapacityGate: has 1 ready"},
		"weight for no pods":      {play: stepping(2, puts(half)), want: "CapacityGate: scaled to zero"},
		"stopped with weight": {
			play: stepping(2, puts(beside("b", 2, 2), half, beside("b", 0, 0))), want: "TeardownOrder: has 50%",
		},
		"stopped as its user asks": {play: stepping(2, func(c *cluster) {
			c.we.put(beside("b", 2, 2), half)
			edit(c.they, shop(), func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
			c.we.put(beside("b", 0, 0))
		})},
		"grown after its failure": {want: "FailedStaysSmall: from 0 to 1", play: stepping(2, func(c *cluster) {
			c.they.release(aborted)
			c.we.put(beside("b", 1, 0))
		})},
		"given another template": {want: "HandsOff: changes its template", play: held(func(c *cluster) {
			edit(c.we, own("a", 4), func(set *appsv1.ReplicaSet) { set.Spec.Template = templateOf("b") })
		})},
		"of a Deployment that has not opted in": {want: "HandsOff: has not opted in", play: func(c *cluster) {
			plain := shop()
			plain.Labels = nil
			c.they.put(plain, own("a", 4))
			c.we.put(own("a", 5))
		}},
	})
}

func TestOnlyAnApprovedTemplateGetsPods(t *testing.T) {
	lifts := func(c *cluster) { edit(c.we, shop(), lift) }
	run(t, map[string]scenario{
		"a count":               {play: stepping(1, puts(beside("b", 1, 0)))},
		"beyond a count":        {play: stepping(1, puts(beside("b", 2, 0))), want: "OnlyApproved: allows it 1"},
		"beyond a percentage":   {play: stepping(2, puts(beside("b", 3, 0))), want: "OnlyApproved: allows it 2"},
		"beyond a weight":       {play: stepping(3, puts(beside("b", 4, 0))), want: "OnlyApproved: allows it 3"},
		"beyond the promotion":  {play: stepping(4, puts(beside("b", 5, 0))), want: "OnlyApproved: allows it 4"},
		"not the candidate":     {play: stepping(4, puts(beside("c", 1, 0))), want: "OnlyApproved: allows it 0"},
		"the stable one's hold": {play: held(lifts)},
		"the candidate's hold":  {play: stepping(4, lifts), want: "OnlyApproved: lifts the hold"},
		"the hold after a revert": {play: stepping(1, func(c *cluster) {
			c.setTemplate("a")
			lifts(c)
		})},
		"the hold without a StackSet": {want: "OnlyApproved: lifts the hold", play: stepping(1, func(c *cluster) {
			c.they.delete(theSet())
			lifts(c)
		})},
		"an early hand-over": {want: "OnlyApproved: hands over b", play: stepping(4, func(c *cluster) {
			c.we.put(beside("b", 4, 4), central(weights{"app-b": 100}))
			c.pin("b")
			c.wait(10 * time.Second)
			c.we.put(own("b", 4))
		})},
	})
}

func TestOurReplicaSetIsKeptApart(t *testing.T) {
	matching := beside("b", 1, 0)
	matching.Labels["app"] = "shop"
	run(t, map[string]scenario{
		"made with the Deployment's labels": {play: stepping(1, puts(matching)), want: "KeptApart: would adopt it"},
		"given them later":                  {play: stepping(1, puts(beside("b", 1, 0), matching)), want: "KeptApart: adopt"},
	})
}

func TestTheNamedServiceIsPinnedFirst(t *testing.T) {
	unpinned := func(before func(*cluster)) func(*cluster) {
		return held(func(c *cluster) {
			c.attempt()
			before(c)
			c.we.put(beside("b", 1, 0))
		})
	}
	handOverAfter := func(drain time.Duration, leave func(*cluster)) func(*cluster) {
		return switched(func(c *cluster) {
			c.wait(time.Minute)
			leave(c)
			c.wait(drain)
			c.we.put(own("b", 4))
		})
	}
	nothing, repin := func(*cluster) {}, func(c *cluster) { c.pin("b") }
	alone := func(leave func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.they.reroute(v1.Routing{})
			leave(c)
		}
	}
	// endsAndStops ends the attempt of b, and stops a revision that has been tried in the pass that pins the Service.
	endsAndStops := func(version string) func(*cluster) {
		return held(alone(func(c *cluster) {
			c.attempt()
			c.they.put(beside("b", 1, 1), beside("c", 1, 1))
			c.wait(time.Minute)
			c.they.release(func(status *v1.ReleaseStatus) {
				aborted(status)
				status.History = append(status.History, v1.ReleaseRecord{Stack: "app-c", UID: theStack("app-c").UID})
				status.Candidate, status.Plan, status.Step = "", nil, 0
			})
			c.pin("a")
			c.we.put(beside(version, 0, 0))
		}))
	}
	staleness := Options{Staleness: time.Second}
	run(t, map[string]scenario{
		"an earlier candidate was due": {options: staleness, play: endsAndStops("c")},
		"the last candidate was not":   {options: staleness, play: endsAndStops("b"), want: "TeardownOrder: within"},
		"the sole router has drained":  {play: handOverAfter(10*time.Second, alone(repin))},
		"it has yet to":                {play: handOverAfter(9*time.Second, alone(repin)), want: "TeardownOrder: within"},
		"it is pinned to the old pods": {play: handOverAfter(time.Hour, alone(nothing)), want: "TeardownOrder: pinned to"},
		"a pod before the pin":         {play: unpinned(nothing), want: "PinnedFirst: which Service shop would select"},
		"without a router":             {play: unpinned(func(c *cluster) { c.they.reroute(v1.Routing{}) })},
		"a pin that was just lost": {options: Options{Staleness: time.Second}, play: unpinned(func(c *cluster) {
			c.wait(time.Minute)
			c.pin("a")
			c.they.put(shopService())
		})},
		"pinned to a candidate": {want: "OnlyWeightedPods: before its promotion", play: stepping(1, func(c *cluster) {
			c.we.put(beside("b", 1, 1))
			repin(c)
		})},
		"pinned to unready pods": {want: "CapacityGate: gives all its callers", play: stepping(4, func(c *cluster) {
			c.we.put(beside("b", 4, 3))
			repin(c)
		})},
		"old pods go after the drain": {play: handOverAfter(10*time.Second, repin)},
		"within the drain":            {play: handOverAfter(9*time.Second, repin), want: "TeardownOrder: within the drain"},
		"while it is pinned to them":  {play: handOverAfter(time.Hour, nothing), want: "TeardownOrder: is pinned to"},
		"while it selects all":        {play: handOverAfter(time.Hour, (*cluster).unpin), want: "PinnedFirst: still selects"},
	})
}
