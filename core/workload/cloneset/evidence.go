package cloneset

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
	"github.com/stackshift-io/stackshift/core/workload"
)

// ConditionFailedScale is true while Kruise fails to make or delete a pod.
const ConditionFailedScale = "FailedScale"

// Evidence implements workload.Workload. A CloneSet tells only of the pods that could not be made.
func (Workload) Evidence(s *model.Stack, _ *model.Clock) workload.Evidence {
	if live := find(s); live != nil {
		return workload.Evidence{PodSummary: refusalOf(live)}
	}
	return workload.Evidence{}
}

func refusalOf(live *CloneSet) model.PodSummary {
	for _, condition := range live.Status.Conditions {
		if condition.Type == ConditionFailedScale && condition.Status == corev1.ConditionTrue {
			return podstatus.Refusal(live.Name, condition.Message)
		}
	}
	return model.PodSummary{}
}
