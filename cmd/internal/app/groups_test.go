package app

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// withGroups makes app-a, which has all the traffic, a Stack of groups of three.
func withGroups(records ...v1.GroupStatus) *App {
	return newFixture(Shares{100, 0, 0}, Shares{100, 0, 0}).app(func(f *fixture) {
		stack := f.stacks[0]
		stack.UID, stack.Spec.Group, stack.Status.Group = "a", &v1.Group{Size: new(int32(3))}, &v1.GroupsStatus{Groups: records}
		stack.Status.ReadyReplicas = 1
		f.set.Status.Traffic[0].ServiceName = "app-a-serve"
	})
}

func TestAStackOfGroupsHasTheWeightOfItsServiceAndCountsGroups(t *testing.T) {
	a := withGroups()
	stacks := a.Summary().Stacks
	if s := stacks[0]; s.ActualWeight != 100 || s.Unit != Groups || s.Message != "1 of the 2 groups it needs are updated and ready" || stacks[1].Unit != "" {
		t.Errorf("the Stacks are %+v", stacks)
	}
	if got := a.armWeight(Arm{Stack: a.Stacks[0].Stack}); got != traffic.FromPercent(100) {
		t.Errorf("as an arm it has %v", got)
	}
	if got := a.waitingFor(&v1.ReleaseStatus{Phase: v1.PhaseSettling, Stable: "app-a"}, nil); got != "all groups of app-a to be updated and ready" {
		t.Errorf("a release waits for %q", got)
	}

	a.Stacks[0].Spec.Group, a.Stacks[0].Status.Group, a.Stacks[1].Name = nil, nil, "app-a-serve"
	if got := a.Actual(); !slices.Equal(got, traffic.Weights{0, traffic.FromPercent(100), 0}) {
		t.Errorf("with a Deployment whose version ends in -serve, the weights are %v", got)
	}
}

func TestMembers(t *testing.T) {
	owner := withGroups().Stacks[0].Stack
	pod := func(member int, edits ...func(*corev1.Pod)) *corev1.Pod {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint("p", member), OwnerReferences: []metav1.OwnerReference{model.Reference(owner)},
			Labels:      map[string]string{v1.LabelGroupIndex: "0", v1.LabelMemberIndex: fmt.Sprint(member)},
			Annotations: map[string]string{annotationSize: "2"},
		}}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		for _, edit := range edits {
			edit(pod)
		}
		return pod
	}
	unready := func(pod *corev1.Pod) { pod.Status.Conditions[0].Status = corev1.ConditionFalse }
	leaving := func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{} }
	failed := func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }
	orphan := func(pod *corev1.Pod) { pod.OwnerReferences[0].UID = "earlier" }
	elsewhere := func(pod *corev1.Pod) { pod.Labels[v1.LabelGroupIndex] = "1" }
	listed := func(pods ...*corev1.Pod) Pods { return Pods{Listed: true, Items: pods} }

	for name, test := range map[string]struct {
		pods Pods
		want *Members
	}{
		"not listed":                   {Pods{Problem: "you may not"}, nil},
		"none, so the spec's size":     {listed(), &Members{Size: 3, Missing: 3}},
		"the size of their revision":   {listed(pod(0), pod(1)), &Members{Size: 2, Ready: 2}},
		"one is missing":               {listed(pod(0, unready)), &Members{Size: 2, NotReady: []string{"p0"}, Missing: 1}},
		"ending, by member index":      {listed(pod(10, leaving), pod(2, failed)), &Members{Size: 2, NotReady: []string{"p2", "p10"}}},
		"of another group or an owner": {listed(pod(0, orphan), pod(1, elsewhere)), &Members{Size: 3, Missing: 3}},
	} {
		a := withGroups(v1.GroupStatus{})
		a.Pods = test.pods
		if difference := cmp.Diff(test.want, a.Summary().Stacks[0].Groups[0].Members); difference != "" {
			t.Errorf("%s (-want +have):\n%s", name, difference)
		}
	}
}

func TestGroupsArePlainTextAndOnlyAFailedOneHasANextAttempt(t *testing.T) {
	at, next := metav1.Unix(10, 0), metav1.Unix(20, 0)
	last := &v1.GroupRestart{At: at, Cause: "c\x1b[2J", NextAttempt: next}
	a := withGroups(
		v1.GroupStatus{Revision: "r\t1", Phase: "p\n1", Message: "m\r1", Restarts: 1, LastRestart: last},
		v1.GroupStatus{Index: 1, Phase: v1.GroupRestarting, Surge: true, Restarts: 2, LastRestart: last},
	)
	a.Pods.Problem = "no\x07pods"
	summary := a.Summary()
	want := []GroupSummary{
		{Revision: "r 1", Phase: "p 1", Message: "m 1", Restarts: 1, LastRestart: &Restart{At: at, Cause: "c [2J"}},
		{Index: 1, Phase: v1.GroupRestarting, Surge: true, Restarts: 2, LastRestart: &Restart{At: at, Cause: "c [2J", NextAttempt: &next}},
	}
	if difference := cmp.Diff(want, summary.Stacks[0].Groups); difference != "" || summary.PodsUnread != "no pods" {
		t.Errorf("pods are unread as %q, and (-want +have):\n%s", summary.PodsUnread, difference)
	}
}
