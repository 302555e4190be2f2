package view_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// withGroups makes app-a, which has all the traffic, a Stack of groups of three.
func withGroups(records ...v1.GroupStatus) *view.App {
	return viewtest.New(view.Shares{100, 0, 0}, view.Shares{100, 0, 0}).App(func(f *viewtest.Fixture) {
		stack := f.Stacks[0]
		stack.UID, stack.Spec.Group, stack.Status.Group = "a", &v1.Group{
			Size: new(int32(3)),
		}, &v1.GroupsStatus{Groups: records}
		stack.Status.ReadyReplicas = 1
		f.Set.Status.Traffic[0].ServiceName = "app-a-serve"
	})
}

func TestAStackOfGroupsHasTheWeightOfItsServiceAndCountsGroups(t *testing.T) {
	a := withGroups()
	stacks := a.Summary().Stacks
	if s := stacks[0]; s.ActualWeight != 100 || s.Unit != "groups" ||
		s.Message != "1 of the 2 groups it needs are updated and ready" || stacks[1].Unit != "" {
		t.Errorf("the Stacks are %+v", stacks)
	}
	a.Arms = []view.Arm{{Stack: a.Stacks[0].Stack}}
	if got := a.Summary().Arms[0].ActualWeight; got != 100 {
		t.Errorf("as an arm it has %v", got)
	}
	a.Set.Spec.Release, a.Set.Status.Release = &v1.Release{}, &v1.ReleaseStatus{Phase: v1.PhaseSettling, Stable: "app-a"}
	if got := a.Summary().Release.WaitingFor; got != "all groups of app-a to be updated and ready" {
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
			Annotations: map[string]string{"leaderworkerset.sigs.k8s.io/size": "2"},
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
	listed := func(pods ...*corev1.Pod) view.Pods { return view.Pods{Listed: true, Items: pods} }

	for name, test := range map[string]struct {
		pods view.Pods
		want *workload.Members
	}{
		"not listed":                 {view.Pods{Problem: "you may not"}, nil},
		"none, so the spec's size":   {listed(), &workload.Members{Size: 3, Missing: 3}},
		"the size of their revision": {listed(pod(0), pod(1)), &workload.Members{Size: 2, Ready: 2}},
		"one is missing": {
			listed(pod(0, unready)), &workload.Members{Size: 2, NotReady: []string{"p0"}, Missing: 1},
		},
		"ending, by member index": {
			listed(pod(10, leaving), pod(2, failed)), &workload.Members{Size: 2, NotReady: []string{"p2", "p10"}},
		},
		"of another group or an owner": {listed(pod(0, orphan), pod(1, elsewhere)), &workload.Members{Size: 3, Missing: 3}},
	} {
		a := withGroups(v1.GroupStatus{})
		a.Pods = test.pods
		if difference := cmp.Diff(test.want, a.Summary().Stacks[0].Units[0].Members); difference != "" {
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
	want := []workload.UnitSummary{
		{Revision: "r 1", Phase: "p 1", Message: "m 1", Restarts: 1, LastRestart: &workload.Restart{At: at, Cause: "c [2J"}},
		{
			Index: 1, Phase: "Restarting", Surge: true, Restarts: 2,
			LastRestart: &workload.Restart{At: at, Cause: "c [2J", NextAttempt: &next},
		},
	}
	if difference := cmp.Diff(want, summary.Stacks[0].Units); difference != "" || summary.PodsUnread != "no pods" {
		t.Errorf("pods are unread as %q, and (-want +have):\n%s", summary.PodsUnread, difference)
	}
}
