package simulation

import v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"

// Scaled sets the StackSet's own replicas, as its scale subresource does.
func Scaled(replicas int32) Option {
	return func(set *v1.StackSet) { set.Spec.Replicas = &replicas }
}

// AsWorkers removes all routing, and splits the release by the numbers of pods. It must follow any Releasing.
func AsWorkers(set *v1.StackSet) {
	Unrouted(set)
	if set.Spec.Release == nil {
		Releasing()(set)
	}
	set.Spec.Release.Split = v1.SplitReplicas
}
