package view_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAStackShowsThePodsReasonOnce(t *testing.T) {
	const count, found, said = "1 of the 2 pods it needs are updated and ready", "what was read", "what was said"
	trouble := metav1.Condition{Type: v1.ConditionPodTrouble, Status: metav1.ConditionTrue, Message: said}
	waits := func(message string) []metav1.Condition {
		return viewtest.Observed(1, v1.ConditionReconciling, v1.ReasonPodsNotReady, message).Conditions
	}
	ready := []metav1.Condition{{Type: v1.ConditionReady, Status: metav1.ConditionTrue}}
	for name, test := range map[string]struct {
		conditions       []metav1.Condition
		message, warning string
	}{
		"the CRDs drop conditions":            {nil, count + ": " + found, ""},
		"the controller may not read pods":    {waits(count), count + ": " + found, ""},
		"the controller has said it":          {append(waits(count+": "+said), trouble), count + ": " + said, ""},
		"the gate does without the pod":       {ready, "", found},
		"the same, as the controller says it": {append(ready, trouble), "", said},
	} {
		t.Run(name, func(t *testing.T) {
			a := viewtest.New(view.Shares{100, 0, 0}, view.Shares{100, 0, 0}).App(func(f *viewtest.Fixture) {
				f.Stacks[1].UID = "short"
				status := &f.Stacks[1].Status
				status.DesiredReplicas, status.UpdatedReplicas, status.ReadyReplicas = 2, 2, 1
				status.Conditions = test.conditions
			})
			a.Troubles = view.Troubles{}
			for _, stack := range a.Unexplained() {
				a.Troubles[stack.UID] = model.PodSummary{Trouble: model.PodFailed, Why: found}
			}
			if got := a.Summary().Stacks[1]; got.Message != test.message || got.Warning != test.warning {
				t.Errorf("got %+v", got.Health)
			}
			if len(a.Troubles) > 1 {
				t.Errorf("the pods of ready Stacks are asked for: %v", a.Troubles)
			}
		})
	}
}
