package core

import (
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
)

// records is the status writes that must be stored before a Stack grows, in size or in traffic.
type records struct {
	Changes change.Set
	// Floors is those of the earlier stage, renewed for the Stacks that gain traffic now.
	Floors sizing.Floors
	// byStack holds the task of each Stack that has such a write.
	byStack map[int]change.Task
	all     change.Task
}

// recordBeforeGrowth stores what a crash must not lose once a Stack has grown.
func recordBeforeGrowth(
	scope *change.Scope, o *observed.State, want *desired.State, floors sizing.Floors, admitted gate.Admitted,
) records {
	b := scope.Builder()
	gains := func(stack int) bool {
		return admitted.Weights != nil && admitted.Weights[stack] > o.Routes.Shares[stack].Weight
	}
	r := records{Floors: floors.Renewed(scope.Clock, gains)}
	for i := range o.Stacks {
		s := o.Stacks[i].Stack
		floor, stored := r.Floors.Status(i), &s.Status.Prescaling
		// A floor that was acted on and then lost would be worked out again from sizes that it had inflated.
		newFloor := floor.Active && (!stored.Active || stored.DesiredTrafficWeight != floor.DesiredTrafficWeight)
		// Neither status.traffic nor a deleted route can say when traffic ended. For requests
		// that come by those, an old noTrafficSince must go first, or it would cut the next drain short.
		tried := !want.MatchAndMirror.Empty() && i == want.MatchAndMirror.Candidate
		staleIdleTime := s.Status.NoTrafficSince != nil && (tried || gains(i) && o.Routes.ByStatus(i))
		switch {
		case newFloor || staleIdleTime:
			updated := *s.Stack
			updated.Status.Prescaling = floor
			updated.Status.NoTrafficSince = nil
			r.add(i, b.Add(change.StatusWrite(s.Stack, &updated), change.Task{}))
		case reachedWhileIdle(o, i):
			// Nothing waits for this write, as the route is to go in any case.
			updated := *s.Stack
			updated.Status.NoTrafficSince = nil
			b.Add(change.StatusWrite(s.Stack, &updated), change.Task{})
		}
	}
	r.Changes = b.Set
	return r
}

// reachedWhileIdle reports whether a route without weight reaches the pods of a Stack that counts as idle. A delayed
// creation of a match can do that, as no fence stops one. The drain has to start again once that route is gone.
func reachedWhileIdle(o *observed.State, stack int) bool {
	s, share := &o.Stacks[stack], o.Routes.Shares[stack]
	return s.Status.NoTrafficSince != nil && share.Serving && share.Weight == 0 && s.Live.Size > 0
}

func (r *records) add(stack int, task change.Task) {
	if r.byStack == nil {
		r.byStack = map[int]change.Task{}
	}
	r.byStack[stack] = task
	r.all = r.all.And(task)
}

// routing is the writes that bring the admitted traffic to the routes.
type routing struct {
	Changes change.Set
	// Goal is the weights that the routes are to carry, and nil if none may move.
	Goal traffic.Weights
	// Carried is done once they do. Switch is the same task if that moves traffic, and else empty.
	Carried, Switch change.Task
	// Steady means that the routes are known to carry their goal already.
	Steady bool
}

// route plans the weights, and then match and mirror, which wait until the weights need no more writes.
func route(
	scope *change.Scope, o *observed.State, want *desired.State, admitted gate.Admitted, recorded records,
) routing {
	b := scope.Builder()
	goal := router.Goal{Weights: admitted.Weights, MatchAndMirror: want.MatchAndMirror, Changeover: admitted.Changeover}
	if admitted.Weights != nil {
		goal.After = recorded.all
	}
	goal.After = goal.After.BlockedIf(o.Routes.Unreadable() != "")
	r := routing{Goal: admitted.Weights, Carried: o.Routes.PlanWeights(b, goal)}
	r.Steady = r.Carried.Done() && !goal.After.Blocked
	if o.Routes.Differs(admitted.Weights) {
		r.Switch = r.Carried
	}

	mayTry := admitted.MatchAndMirror && r.Carried.Done()
	o.Routes.PlanMatchAndMirror(b, want.MatchAndMirror, recorded.byStack[want.MatchAndMirror.Candidate].BlockedIf(!mayTry))
	r.Changes = b.Set
	return r
}

// retireRoutes removes the routes that others have replaced, after the autoscalers have stopped naming them.
func retireRoutes(scope *change.Scope, o *observed.State, routed routing, ran running) change.Set {
	if !routed.Steady || !o.Routes.Retiring() {
		return change.Set{}
	}
	b := scope.Builder()
	o.Routes.PlanRetirement(b, ran.Autoscalers)
	return b.Set
}
