package kruise

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"
)

// statusOf takes the pods as they were before the pass's step, as Kruise does. So a status can
// be of the present generation, and know nothing yet of the pods that were made or deleted for it.
func statusOf(set *cloneSet, update string, pods []clone) status {
	updated := those(pods, func(pod clone) bool { return pod.updated })
	isReady, isAvailable := func(pod clone) bool { return pod.ready }, func(pod clone) bool { return pod.available }
	now := status{
		ObservedGeneration: set.Generation, LabelSelector: labels.FormatLabels(set.Spec.Selector.MatchLabels),
		CurrentRevision: cmp.Or(set.Status.CurrentRevision, update), UpdateRevision: update,
		Replicas: len(pods), ReadyReplicas: count(pods, isReady), AvailableReplicas: count(pods, isAvailable),
		UpdatedReplicas: len(updated), UpdatedReadyReplicas: count(updated, isReady),
		UpdatedAvailableReplicas: count(updated, isAvailable),
		ExpectedUpdatedReplicas:  set.Spec.Replicas - set.Spec.partition(),
	}
	if len(updated) == len(pods) && len(pods) == set.Spec.Replicas {
		now.CurrentRevision = update
	}
	return now
}
