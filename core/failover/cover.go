package failover

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Cover returns what is admitted, with the share of each Stack whose route cannot be made again given to the others
// that serve. Those requests have no route at all, so this is the loss of a serving Stack, and needs no spec.failover.
//
// It keeps no record either. The gate gives no traffic to a Stack
// that lacks a route, so the share comes back only once the route exists again.
func Cover(scope *change.Scope, o *observed.State, want *desired.State, admitted gate.Admitted) gate.Admitted {
	first := firstStranded(o, admitted.Weights, scope.Failed)
	if first == model.NoStack || !o.Routed {
		return admitted
	}
	present := o.Routes.Weights()
	next, takers := slices.Clone(present), make(traffic.Weights, len(present))
	for i, weight := range present {
		if o.Routes.Stranded(i, scope.Failed) {
			next[i] = 0
		} else if mayCover(o, want, i) {
			takers[i] = weight
		}
	}
	if takers.Sum() > 0 {
		admitted.Weights = fillUp(next, takers, present.Unit())
		return admitted
	}
	b := scope.Builder()
	b.Stall(o.StackSet, v1.ReasonNotRoutable, change.EventTrafficNotSwitched,
		"%v%% of the requests have no route, as that of %s cannot be made and no other serving Stack can take them: "+
			"mend what its conditions name, or switch to another Stack", traffic.Total-next.Sum(), o.Stacks[first].Name)
	admitted.Changes = change.Combine(admitted.Changes, b.Set)
	return admitted
}

// firstStranded passes over a Stack that the admitted weights leave anyway.
func firstStranded(o *observed.State, admitted traffic.Weights, refused []model.Key) int {
	for i := range o.Stacks {
		if (admitted == nil || admitted[i] > 0) && o.Routes.Stranded(i, refused) {
			return i
		}
	}
	return model.NoStack
}

// mayCover rules out arms, and Stacks that are failed, withdrawn or unable to answer.
func mayCover(o *observed.State, want *desired.State, stack int) bool {
	s, status := &o.Stacks[stack], o.StackSet.Status.Release
	withdrawn := status != nil && status.Candidate == s.Name && want.Stacks[stack].Weight == 0
	return s.IsVersion() && !withdrawn && !history.Failed(history.Of(status, s)) && gate.CheckRefuge(o, stack).None()
}
