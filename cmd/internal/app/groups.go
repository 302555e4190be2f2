package app

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// annotationSize is on every member. During an update it differs from the size in the spec.
const annotationSize = "leaderworkerset.sigs.k8s.io/size"

// Pods is the members of an application's groups. The zero value means that nobody has tried to read them.
type Pods struct {
	Listed bool
	Items  []*corev1.Pod
	// Problem says why they could not be listed.
	Problem string
}

// Unit is what a Stack's replicas are, if they are not pods.
type Unit string

// Groups is the unit of a Stack of leader/worker groups.
const Groups Unit = "groups"

func (u Unit) String() string { return cmp.Or(string(u), "pods") }

// GroupSummary is all that the tools show of a group.
type GroupSummary struct {
	Index    int32         `json:"index"`
	Revision string        `json:"revision"`
	Phase    v1.GroupPhase `json:"phase"`
	Message  string        `json:"message,omitempty"`
	Surge    bool          `json:"surge,omitempty"`
	// Members is nil unless the pods were listed.
	Members     *Members `json:"members,omitempty"`
	Restarts    int32    `json:"restarts"`
	LastRestart *Restart `json:"lastRestart,omitempty"`
}

// Members is how the pods of a group stand.
type Members struct {
	Size  int `json:"size"`
	Ready int `json:"ready"`
	// NotReady names the other pods that exist, the leader first.
	NotReady []string `json:"notReady,omitempty"`
	Missing  int      `json:"missing,omitempty"`
}

// Restart is a group's failure.
type Restart struct {
	At    metav1.Time `json:"at"`
	Cause string      `json:"cause"`
	// NextAttempt is nil once the group has been made again.
	NextAttempt *metav1.Time `json:"nextAttempt,omitempty"`
}

func grouped(stack *v1.Stack) bool { return stack.Spec.Group != nil || stack.Status.Group != nil }

// HasGroups reports whether a Stack or an arm runs as groups.
func (a *App) HasGroups() bool {
	return slices.ContainsFunc(a.Stacks, func(s Stack) bool { return grouped(s.Stack) }) ||
		slices.ContainsFunc(a.Arms, func(arm Arm) bool { return grouped(arm.Stack) })
}

func (a *App) unitOf(s Stack) Unit {
	if grouped(s.Stack) || s.Planned && a.Set.Spec.StackTemplate.Spec.Group != nil {
		return Groups
	}
	return ""
}

// servesGroups reports whether a Service is the one that takes the traffic of a Stack of groups.
func servesGroups(service string, stack *v1.Stack) bool {
	return grouped(stack) && service == stack.Name+groups.ServeSuffix
}

// behind returns the position of the Stack whose traffic a Service takes, or -1.
func (a *App) behind(service string) int {
	if i := slices.IndexFunc(a.Stacks, func(s Stack) bool { return servesGroups(service, s.Stack) }); i >= 0 {
		return i
	}
	return a.index(service)
}

func (a *App) groupSummaries(stack *v1.Stack) (groups []GroupSummary) {
	if stack.Status.Group == nil {
		return nil
	}
	byIndex := map[string][]*corev1.Pod{}
	for _, pod := range a.Pods.Items {
		// The pods of an earlier Stack of the same name have the same labels.
		if owner, _ := builtin.Kinds().Parent(pod); owner == model.OwnerOf(stack) {
			byIndex[pod.Labels[v1.LabelGroupIndex]] = append(byIndex[pod.Labels[v1.LabelGroupIndex]], pod)
		}
	}
	for i := range stack.Status.Group.Groups {
		record := &stack.Status.Group.Groups[i]
		group := GroupSummary{
			Index: record.Index, Revision: plain(record.Revision), Phase: plain(record.Phase), Message: plain(record.Message),
			Surge: record.Surge, Restarts: record.Restarts,
		}
		if a.Pods.Listed {
			group.Members = membersOf(stack, byIndex[strconv.Itoa(int(record.Index))])
		}
		if last := record.LastRestart; last != nil {
			group.LastRestart = &Restart{At: last.At, Cause: plain(last.Cause)}
			if record.Phase == v1.GroupRestarting {
				group.LastRestart.NextAttempt = &last.NextAttempt
			}
		}
		groups = append(groups, group)
	}
	return groups
}

func membersOf(stack *v1.Stack, pods []*corev1.Pod) *Members {
	number := func(text string) int {
		parsed, _ := strconv.ParseUint(text, 10, 31) // A text that is no number counts as 0.
		return int(parsed)
	}
	slices.SortFunc(pods, func(x, y *corev1.Pod) int {
		return cmp.Compare(number(x.Labels[v1.LabelMemberIndex]), number(y.Labels[v1.LabelMemberIndex]))
	})
	members := &Members{}
	for _, pod := range pods {
		members.Size = cmp.Or(members.Size, number(pod.Annotations[annotationSize]))
		if podReady(pod) {
			members.Ready++
		} else {
			members.NotReady = append(members.NotReady, plain(pod.Name))
		}
	}
	if members.Size == 0 && stack.Spec.Group != nil {
		members.Size = int(ptr.Deref(stack.Spec.Group.Size, 1))
	}
	members.Size = max(members.Size, len(pods))
	members.Missing = members.Size - len(pods)
	return members
}

func podReady(pod *corev1.Pod) bool {
	ended := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	return !ended && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
