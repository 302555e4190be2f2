package core

import (
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
)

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
