package groups

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// unstamped stands for the time at which a leader left the Service, until a pass has seen that it did.
// The write may take any time to land, and none of that may come off the drain.
const unstamped = "pending"

// settled reports whether a leader has been in the Service, or out of it, for some time.
func (p *planner) settled(leader *corev1.Pod, duration time.Duration) bool {
	text := leader.Annotations[v1.AnnotationServingChanged]
	stamp, _ := time.Parse(time.RFC3339, text) // One that has never served has none.
	return text != unstamped && p.Clock.Passed(stamp.Add(duration))
}

// label puts a leader into the Service or takes it out, and marks it once its group is complete.
func (p *planner) label(g *group) change.Task {
	if g.leader == nil || leaving(g.leader) {
		return change.Task{}
	}
	up := g.up()
	mark, marks := p.dueMark(g)
	var stamp string
	switch {
	case !up && serving(g.leader):
		stamp = unstamped
	case up && !serving(g.leader), g.leader.Annotations[v1.AnnotationServingChanged] == unstamped:
		stamp = p.Clock.Text(time.RFC3339Nano)
	case !marks:
		return change.Task{}
	}
	desired := p.intent(TopicPod, p.recorded)
	if !up && slices.ContainsFunc(g.members(), func(pod *corev1.Pod) bool { return pod == nil || !ready(pod) }) {
		desired.After = change.Task{} // A broken group leaves the Service even if nothing can be recorded.
	}
	return change.Edit(p.Builder, g.leader, desired, func(want *corev1.Pod) {
		if want.Labels = change.Overlay(want.Labels, map[string]string{v1.LabelServing: "true"}); !up {
			delete(want.Labels, v1.LabelServing)
		}
		if stamp != "" {
			change.Annotate(want, change.Annotation{Key: v1.AnnotationServingChanged, Value: stamp})
		}
		if marks {
			change.Annotate(want, change.Annotation{Key: v1.AnnotationComplete, Value: mark})
		}
	})
}
