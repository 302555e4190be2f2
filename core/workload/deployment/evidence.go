package deployment

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
	"github.com/stackshift-io/stackshift/core/workload"
)

// Evidence implements workload.Workload. A Deployment tells only of the pods that could not be made.
func (Workload) Evidence(s *model.Stack, _ *model.Clock) workload.Evidence {
	var evidence workload.Evidence
	if live := find(s); live != nil {
		for _, condition := range live.Status.Conditions {
			if isRefusal(condition) {
				evidence.PodSummary = evidence.Or(podstatus.Refusal(s.Name, condition.Message))
			}
		}
	}
	return evidence
}

func isRefusal(c appsv1.DeploymentCondition) bool {
	return c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue && c.Reason == "FailedCreate" ||
		c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse && c.Reason == "ReplicaSetCreateError"
}

// shrink keeps only the conditions that Evidence reads, of which a healthy Deployment has none.
func shrink(live *appsv1.Deployment) {
	others := func(c appsv1.DeploymentCondition) bool { return !isRefusal(c) }
	kept := slices.DeleteFunc(live.Status.Conditions, others)
	live.Status.Conditions = append([]appsv1.DeploymentCondition(nil), kept...)
}
