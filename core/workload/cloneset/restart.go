package cloneset

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// variableRestartedAt has the time of a restart too. Under an update in place,
// Kruise would give running pods the new annotation, and restart nothing.
const variableRestartedAt = "STACKSET_RESTARTED_AT"

// Replacement implements workload.Workload. It rounds as Kruise does.
func (Workload) Replacement(application *v1.Application, size int32) workload.Replacement {
	raw := ptr.Deref(application.CloneSet, v1.CloneSet{}).UpdateStrategy
	var update struct {
		Type           string              `json:"type"`
		Paused         bool                `json:"paused"`
		MaxSurge       *intstr.IntOrString `json:"maxSurge"`
		MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
	}
	if raw != nil {
		_ = json.Unmarshal(raw.Raw, &update) // Kruise's schema refuses what does not fit.
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, int(size), true)
	down, _ := intstr.GetScaledValueFromIntOrPercent(
		intstr.ValueOrDefault(update.MaxUnavailable, intstr.FromString("20%")), int(size), surge == 0)
	replacement := workload.Replacement{
		Field: "cloneSet.updateStrategy", Down: int32(min(down, int(size))), Held: heldByPartition(raw, size),
		Impossible: update.Type == "InPlaceOnly",
	}
	if update.Paused {
		replacement.Held = size
	}
	return replacement
}

// nextRestart returns the time that the pod template is to have. It holds back one for which
// Kruise's webhook would refuse the write, and with it every later change of size.
func (w Workload) nextRestart(s *model.Stack, state *workload.State, target workload.Target) string {
	next := workload.NextRestart(s, state, target)
	if next != state.RestartedAt && w.Replacement(&s.Spec.Application, state.Size).Impossible {
		return state.RestartedAt
	}
	return next
}

// stampRestart puts a time, unless it is empty, into a shallow copy of a pod template.
func stampRestart(template *corev1.PodTemplateSpec, restartedAt string) {
	if restartedAt == "" || len(template.Spec.Containers) == 0 {
		return
	}
	workload.StampRestart(template, restartedAt)
	template.Spec.Containers = slices.Clone(template.Spec.Containers)
	first := &template.Spec.Containers[0]
	isOurs := func(variable corev1.EnvVar) bool { return variable.Name == variableRestartedAt }
	first.Env = slices.DeleteFunc(slices.Clone(first.Env), isOurs)
	first.Env = append(first.Env, corev1.EnvVar{Name: variableRestartedAt, Value: restartedAt})
}
