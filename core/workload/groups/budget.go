package groups

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Pods implements workload.Composite.
func (Workload) Pods(s *model.Stack) workload.Pods {
	pods := workload.Pods{Selector: workload.NewSelector(s), PerUnit: *settings(&s.Spec.Application).Size}
	status := s.Status.Group
	if status == nil {
		return pods
	}
	pods.Selector, pods.Size = status.Selector, status.Replicas
	for _, g := range groupsOf(s, status.Groups) {
		if g.available() {
			pods.WholeUnits++
			pods.OfWholeUnits += g.size()
			continue
		}
		for _, pod := range g.pods() {
			pods.Leftover += countIf(ready(pod) && !labelledDown(pod))
		}
	}
	return pods
}

func labelledDown(pod *corev1.Pod) bool { return pod.Labels[v1.LabelDown] != "" }

// PlanDownLabels implements workload.Composite.
func (Workload) PlanDownLabels(b *change.Builder, s *model.Stack, budget change.Task) {
	if s.Status.Group == nil || whyOff(b.Container) != "" {
		return
	}
	w := &writer{inputs: &inputs{stack: s}, b: b}
	edits := w.podEdits()
	for _, g := range groupsOf(s, s.Status.Group.Groups) {
		down := s.Spec.DisruptionBudget != nil && !g.available()
		for _, pod := range g.pods() {
			switch {
			case labelledDown(pod) == down:
			case down:
				edits.add(pod, change.Task{}, func(want *corev1.Pod) {
					want.Labels = change.Overlay(want.Labels, map[string]string{v1.LabelDown: "true"})
				})
			default:
				edits.add(pod, budget, func(want *corev1.Pod) {
					want.Labels = change.Overlay(want.Labels)
					delete(want.Labels, v1.LabelDown)
				})
			}
		}
	}
}
