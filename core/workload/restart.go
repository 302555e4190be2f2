package workload

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A restart is asked for by an annotation of the Stack, which is in no hash and makes no new generation.
// Each workload puts the annotation's time into its pods, and so has them replaced as for any other edit.

// Replacement is how a workload would replace all the units of a Stack.
type Replacement struct {
	// Field is the one of the application that decides it.
	Field string
	// Down is the most units that would be out of service at once.
	Down int32
	// Held is how many would be left as they are.
	Held int32
	// Drained means that a unit gets no more requests for the drain time before it is told to end.
	Drained bool
	// Impossible means that the settings let no unit be replaced.
	Impossible bool
}

// RestartAsked returns the time of the restart that a Stack asks for. It is empty for none, and for other text.
func RestartAsked(stack *v1.Stack) string {
	text := stack.Annotations[v1.AnnotationRestartedAt]
	if text == "" || len(text) > len(time.RFC3339Nano) {
		return ""
	}
	if _, err := time.Parse(time.RFC3339, text); err != nil {
		return ""
	}
	return text
}

// CheckRestart warns of a request for a restart that has no effect.
func CheckRestart(b *change.Builder, s *model.Stack, w Workload) {
	if !model.Annotated(s.Stack, v1.AnnotationRestartedAt) {
		return
	}
	const ignored = "metadata.annotations[" + v1.AnnotationRestartedAt + "] is ignored, as "
	if RestartAsked(s.Stack) == "" {
		b.Warn(s.Stack, v1.ReasonConfigurationIgnored, change.EventFailedManageStack,
			ignored+"it is no time: give one such as 2026-01-02T15:04:05Z")
	} else if replacement := w.Replacement(&s.Spec.Application, 1); replacement.Impossible {
		b.Warn(s.Stack, v1.ReasonConfigurationIgnored, change.EventFailedManageStack,
			ignored+"spec.%s lets no pod be replaced: change that, or remove the annotation", replacement.Field)
	}
}

// NextRestart returns the time that the pod template of a workload of one object is to have. One that it has stays
// when the Stack's annotation goes, as dropping it would restart the pods again.
func NextRestart(s *model.Stack, state *State, target Target) string {
	if asked := RestartAsked(s.Stack); asked != "" && !target.BeforeNewPods.Blocked {
		return asked
	}
	return state.RestartedAt
}

// AddRestart makes the write of such an object due, if its template is to get another time.
func AddRestart(desired *change.Desired, state *State, target Target, restartedAt string) {
	if restartedAt != state.RestartedAt && state.Current {
		desired.Due = true
		desired.After = desired.After.And(target.BeforeNewPods)
	}
}

// StampRestart puts a time, unless it is empty, into a shallow copy of a pod template.
func StampRestart(template *corev1.PodTemplateSpec, restartedAt string) {
	if restartedAt != "" {
		template.Annotations = change.Overlay(template.Annotations, map[string]string{v1.AnnotationRestartedAt: restartedAt})
	}
}

// RestartConditions returns the condition by which a Stack says which restart its workload has been given, if any.
func (s *State) RestartConditions() []metav1.Condition {
	if s.RestartedAt == "" {
		return nil
	}
	return []metav1.Condition{{
		Type: v1.ConditionRestarted, Status: metav1.ConditionTrue,
		Reason: string(v1.ReasonRestartAsked), Message: change.Plain(s.RestartedAt),
	}}
}
