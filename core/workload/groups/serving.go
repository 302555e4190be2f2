package groups

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// timePending stands for the time at which a leader left the Service, until a pass has seen that it did.
// The write may take any time to land, and none of that may come off the drain.
const timePending = "pending"

// servingUnchangedFor reports whether a leader has been in the Service, or out of it, for some time.
func (in *inputs) servingUnchangedFor(leader *corev1.Pod, duration time.Duration) bool {
	text := leader.Annotations[v1.AnnotationServingChanged]
	changedAt, _ := time.Parse(time.RFC3339, text) // One that has never served has none.
	return text != timePending && in.clock.Passed(changedAt.Add(duration))
}

// syncLeader puts a leader into the Service or takes it out, and annotates it once its group is complete.
func (w *writer) syncLeader(g *group) change.Task {
	if g.leader == nil || leaving(g.leader) {
		return change.Task{}
	}
	allReady := g.allReady()
	completion, completes := w.dueCompletion(g)
	var changedAt string
	switch {
	case !allReady && serving(g.leader):
		changedAt = timePending
	case allReady && !serving(g.leader), g.leader.Annotations[v1.AnnotationServingChanged] == timePending:
		changedAt = w.clock.Text(time.RFC3339Nano)
	case !completes:
		return change.Task{}
	}
	desired := w.intent(TopicPod, w.recorded)
	if !allReady && slices.ContainsFunc(g.members(), func(pod *corev1.Pod) bool { return pod == nil || !ready(pod) }) {
		desired.After = change.Task{} // A broken group leaves the Service even if nothing can be recorded.
	}
	return change.Edit(w.b, g.leader, desired, func(want *corev1.Pod) {
		want.Labels = change.Overlay(want.Labels, map[string]string{v1.LabelServing: "true"})
		if !allReady {
			delete(want.Labels, v1.LabelServing)
		}
		if changedAt != "" {
			change.Annotate(want, change.Annotation{Key: v1.AnnotationServingChanged, Value: changedAt})
		}
		if completes {
			change.Annotate(want, change.Annotation{Key: v1.AnnotationComplete, Value: completion})
		}
	})
}
