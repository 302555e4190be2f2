package simulation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
)

// Ailment is why the pods that ReadyAtMost holds back are not ready. Without one the pods tell nothing, so a loss of
// health counts and no message has a reason. The members of groups are real pods, and fail their readiness probes
// under any ailment but Eviction.
type Ailment int

const (
	// Crashing has a container exit with the code 1. It goes through the phases of a crash loop, one in each round.
	Crashing Ailment = iota + 1
	// Eviction has the pods gone, and replacements starting.
	Eviction
	// NoRoom is Eviction with replacements that cannot be scheduled.
	NoRoom
	// BadImage keeps a container's image from being pulled.
	BadImage
)

// inspection stands in for the daemon's inspector of pods, for one owner. It dies with the process.
type inspection struct{ queries []model.PodQuery }

// inspect answers the queries of an owner's last pass, from the cluster as it is now.
func (s *Simulation) inspect(in *inspection, c *model.Container) model.PodReports {
	if s.PodsForbidden {
		return model.PodReports{}
	}
	reports := model.PodReports{Expected: true}
	for _, query := range in.queries {
		report := model.PodReport{Stack: query.Stack, SinceLoss: query.Urgent}
		at := slices.IndexFunc(c.Stacks, func(stack model.Stack) bool { return stack.UID == query.Stack })
		if at >= 0 && s.Ailments[c.Stacks[at].Name] != 0 {
			report.PodSummary = podstatus.Examine(s.ailingPod(s.Ailments[c.Stacks[at].Name]), model.NewClock(s.Now))
		}
		reports.Items = append(reports.Items, report)
	}
	return reports
}

// wantPods replaces the queries, and reports whether a new one may bring news.
func (s *Simulation) wantPods(in *inspection, queries []model.PodQuery) bool {
	isNews := func(query model.PodQuery) bool {
		return (query.Urgent || len(s.Ailments) > 0) && !slices.Contains(in.queries, query)
	}
	news := !s.PodsForbidden && slices.ContainsFunc(queries, isNews)
	in.queries = queries
	return news
}

// ailingPod returns a pod as the scheduler and the kubelet would leave it.
func (s *Simulation) ailingPod(ailment Ailment) *corev1.Pod {
	now := metav1.NewTime(s.Now)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: now}}
	pod.Status.Phase = corev1.PodPending
	container := corev1.ContainerStatus{Name: App, Image: App}
	switch ailment {
	case Crashing:
		end := &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1}
		phases := []corev1.ContainerState{
			{Terminated: end},
			{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
			{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		}
		pod.Status.Phase = corev1.PodRunning
		container.State = phases[s.Now.Unix()/int64(Round/time.Second)%int64(len(phases))]
		container.LastTerminationState.Terminated = end
	case Eviction:
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	case NoRoom:
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
			Message: "0/1 nodes are available: 1 Insufficient cpu.",
		}}
	case BadImage:
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
	return pod
}

// evicts reports whether a member of a group is to be evicted, where it would otherwise turn unready.
func (s *Simulation) evicts(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && podReady(pod) && !s.mayBeReady(pod) &&
		s.Ailments[pod.OwnerReferences[0].Name] == Eviction
}
