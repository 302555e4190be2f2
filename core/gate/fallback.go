package gate

import (
	"cmp"
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/traffic"
)

// Fallback returns the weights for when nothing serves and nothing is asked for. It gives all traffic to the Stack
// that is best able to take it at its own size. The weights are all zero if no Stack may have any.
func Fallback(o *observed.State) traffic.Weights { return (&judge{o: o}).fallback() }

// fallback never chooses an arm, or a Stack whose release has failed.
func (j *judge) fallback() traffic.Weights {
	weights := make(traffic.Weights, len(j.o.Stacks))
	var candidates []int
	for i := range j.o.Stacks {
		s := &j.o.Stacks[i]
		if s.IsVersion() && !history.Failed(history.Of(j.o.StackSet.Status.Release, s)) {
			candidates = append(candidates, i)
		}
	}
	if candidates != nil {
		weights[slices.MinFunc(candidates, j.prefer)] = traffic.Total
	}
	return weights
}

// prefer orders Stacks: routable first, then ready, then stable, then desired,
// then the last to have lost its traffic, then the oldest.
func (j *judge) prefer(a, b int) int {
	first, second := &j.o.Stacks[a], &j.o.Stacks[b]
	return cmp.Or(
		model.TrueFirst(j.o.Routes.Routable(a), j.o.Routes.Routable(b)),
		model.TrueFirst(j.ready(a), j.ready(b)),
		model.TrueFirst(j.isStable(a), j.isStable(b)),
		cmp.Compare(j.desired(b).Weight, j.desired(a).Weight),
		j.preferWorker(first, second),
		cmp.Compare(idleSince(second), idleSince(first)),
		first.CreationTimestamp.Compare(second.CreationTimestamp.Time),
	)
}

// preferWorker puts the newest of the workers that run first. Until they have weights, all
// their versions are at work, so the oldest is no more proven than any other.
func (j *judge) preferWorker(a, b *observed.Stack) int {
	if !model.RunsWorkers(j.o.StackSet) {
		return 0
	}
	return cmp.Or(
		model.TrueFirst(!a.Live.Dead(), !b.Live.Dead()),
		b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
		model.TrueFirst(a.Name == j.o.CurrentStack, b.Name == j.o.CurrentStack),
	)
}

func idleSince(s *observed.Stack) int64 {
	if since := s.Status.NoTrafficSince; since != nil {
		return since.Unix()
	}
	return 0
}

func (j *judge) isStable(stack int) bool {
	set := j.o.StackSet
	return set.Spec.Release != nil && set.Status.Release != nil && set.Status.Release.Stable == j.o.Stacks[stack].Name
}
