package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func ofVersion(stack string) map[string]string {
	return map[string]string{v1.LabelStackSet: "app", v1.LabelStackVersion: stack}
}

func byLabel() map[string]string {
	return map[string]string{v1.LabelStackSet: "app", v1.LabelBehindService: "true"}
}

func sharedService(selector map[string]string, stored string) *corev1.Service {
	s := &corev1.Service{ObjectMeta: meta("Service", "app", ofSet), Spec: corev1.ServiceSpec{Selector: selector}}
	s.Annotations = map[string]string{v1.AnnotationSharedService: "app", v1.AnnotationWeights: stored}
	return s
}

func readyPodOf(stack string, behind bool) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: meta("Pod", stack+"-pod")}
	if pod.Labels = ofVersion(stack); behind {
		pod.Labels[v1.LabelBehindService] = "true"
	}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	return pod
}

func usersService(annotations map[string]string) *corev1.Service {
	s := &corev1.Service{ObjectMeta: meta("Service", "app")}
	s.Annotations, s.Spec.Selector = annotations, map[string]string{"app": "earlier"}
	return s
}

// startShared makes a StackSet with spec.service, whose Stacks have a ready pod each.
func (c *cluster) startShared(split v1.Split) {
	set := stackSet(v1.Routing{})
	set.Spec.Service = &v1.SharedService{Split: split}
	c.they.put(set)
	for _, name := range []string{"a", "b", "c"} {
		stack := theStack(name)
		stack.Labels = ofVersion(name)
		c.we.put(stack, service(name), deployment(name, 3, 3))
		c.they.put(readyPodOf(name, false))
	}
}

func TestASharedServiceThatReachesOneStack(t *testing.T) {
	onA := func(then func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.startShared("")
			c.we.put(sharedService(ofVersion("a"), ""))
			then(c)
		}
	}
	toB := func(c *cluster) { c.we.put(sharedService(ofVersion("b"), "")) }
	run(t, map[string]scenario{
		"a changeover": {play: onA(toB)},
		"to a Stack that is short": {want: "CapacityGate: gives all its callers to b", play: onA(func(c *cluster) {
			c.they.put(deployment("b", 3, 2))
			toB(c)
		})},
		"from a dead Stack to one that is short": {play: onA(func(c *cluster) {
			c.they.put(deployment("b", 3, 1), deployment("a", 3, 0))
			toB(c)
		})},
		"to no Stack": {want: "NoGap: is no Stack", play: onA(func(c *cluster) {
			c.we.put(sharedService(ofVersion("d"), ""))
		})},
		"to a candidate": {want: "OnlyWeightedPods: before its promotion", play: onA(func(c *cluster) {
			edit(c.they, theSet(), func(set *v1.StackSet) {
				plan := &v1.Release{Steps: []v1.Step{{}}}
				set.Spec.Release = plan
				set.Status.Release = &v1.ReleaseStatus{Stable: "a", Candidate: "b", Step: 1, Plan: plan}
			})
			toB(c)
		})},
		"its Stack is scaled down": {want: "TeardownOrder: shared Service reaches", play: onA(func(c *cluster) {
			c.we.put(deployment("a", 0, 0))
		})},
		"its last Stack has not drained": {want: "TeardownOrder: 9s after", play: onA(func(c *cluster) {
			toB(c)
			c.wait(9 * time.Second)
			c.we.put(deployment("a", 0, 0))
		})},
		"it is deleted": {want: "NoGap: gives up the Service", play: onA(func(c *cluster) {
			c.we.delete(sharedService(nil, ""))
		})},
	})
}

func TestASharedServiceThatSplits(t *testing.T) {
	const halves = `{"a": 50, "b": 50}`
	asked := func(then func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.startShared(v1.SplitReplicas)
			c.we.put(sharedService(ofVersion("a"), `{"a": 100}`), sharedService(ofVersion("a"), halves))
			then(c)
		}
	}
	split := func(c *cluster) {
		c.we.put(readyPodOf("a", true), readyPodOf("b", true), sharedService(byLabel(), halves))
	}
	run(t, map[string]scenario{
		"a split": {play: asked(split)},
		"a weight for a Stack that is short": {want: "CapacityGate: takes c", play: asked(func(c *cluster) {
			c.they.put(deployment("c", 3, 2))
			c.we.put(sharedService(ofVersion("a"), `{"a": 50, "c": 50}`))
		})},
		"the selector before the labels": {want: "NoGap: no ready pod has", play: asked(func(c *cluster) {
			c.we.put(sharedService(byLabel(), halves))
		})},
		"a label without weight": {want: "OnlyWeightedPods: labels a pod", play: asked(func(c *cluster) {
			c.we.put(readyPodOf("c", true))
		})},
		"a label that was left": {want: "OnlyWeightedPods: selects the pod c-pod", play: asked(func(c *cluster) {
			c.they.put(readyPodOf("c", true))
			split(c)
		})},
		"the last label is taken": {want: "NoGap: without a pod", play: asked(func(c *cluster) {
			split(c)
			c.we.put(readyPodOf("a", false), readyPodOf("b", false))
		})},
		"more than the label is written": {want: "HandsOff: touches an object", play: asked(func(c *cluster) {
			pod := readyPodOf("a", true)
			pod.Labels["other"] = "label"
			c.we.put(pod)
		})},
	})
}

func TestTheTakeoverOfAService(t *testing.T) {
	offer := map[string]string{v1.AnnotationAdoptBy: "app"}
	taken := func(annotations map[string]string, then func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.startShared("")
			c.they.put(usersService(annotations))
			ours := sharedService(ofVersion("a"), "")
			ours.Annotations[v1.AnnotationBorrowed] = "{}"
			c.we.put(ours)
			edit(c.they, theSet(), func(set *v1.StackSet) { set.Spec.Service = nil })
			then(c)
		}
	}
	giveBack := func(c *cluster) { c.we.put(usersService(offer)) }
	run(t, map[string]scenario{
		"with consent":    {play: taken(offer, giveBack)},
		"without consent": {play: taken(nil, giveBack), want: "HandsOff: has not agreed"},
		"deleted": {want: "HandsOff: does not give the Service back", play: taken(offer, func(c *cluster) {
			c.we.delete(usersService(nil))
		})},
	})
}
