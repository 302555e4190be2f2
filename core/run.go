package core

import (
	"github.com/stackshift-io/stackshift/core/autoscaler"
	"github.com/stackshift-io/stackshift/core/budget"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/service"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/workload"
)

// running is the writes to all of the Stacks' objects but those that carry weights.
type running struct {
	Changes change.Set
	// Autoscalers is done once every autoscaler is as it should be.
	Autoscalers change.Task
}

// runStacks plans each Stack's configuration, workload, autoscaler, Service, preview and budget.
func runStacks(
	scope *change.Scope, o *observed.State, sizes sizing.Sizes, recorded records, routed routing,
) running {
	b := scope.Builder()
	var autoscalers change.Task
	for i := range o.Stacks {
		if s := &o.Stacks[i]; !s.Leaving() && s.Unreadable == "" {
			r := stackRun{b: b, o: o, stack: i, s: s, size: sizes.Stacks[i].Size, record: recorded.byStack[i], routed: routed}
			autoscalers = autoscalers.And(r.plan())
			budget.Plan(b, s.Stack, s.Workload, &s.Live, r.use(&sizes.Stacks[i].Needs))
			workload.CheckRestart(b, s.Stack, s.Workload)
		}
	}
	return running{Changes: b.Set, Autoscalers: autoscalers}
}

// stackRun is what the planning of one Stack's objects is given.
type stackRun struct {
	b     *change.Builder
	o     *observed.State
	stack int
	s     *observed.Stack
	size  sizing.Size
	// record is the status write that the Stack's growth waits for.
	record change.Task
	routed routing
}

// plan returns the task of the Stack's autoscaler.
func (r *stackRun) plan() change.Task {
	target := workload.Target{
		Replicas:      r.size.Replicas,
		Autoscaled:    r.size.Autoscaled && !r.size.KeptUp,
		BeforeResize:  r.record,
		BeforeNewPods: change.Blocked(),
	}
	if !r.s.InvalidSpec {
		target.BeforeNewPods = config.Plan(r.b, r.s.Stack)
	}
	var autoscaled change.Task
	switch {
	case r.s.IsRevision(): // Its pods are sized with those of the other revisions, and the autoscaler is the user's.
	case r.s.Live.Podless:
		autoscaled = r.planForwarding()
	case r.size.Imposed:
		// The autoscaler goes first, as it would undo a size that is outside its old bounds.
		autoscaled = r.planAutoscaler()
		target.BeforeResize = target.BeforeResize.And(change.Task{Writes: autoscaled.Writes})
		r.s.Workload.Plan(r.b, r.s.Stack, target)
	default:
		r.s.Workload.Plan(r.b, r.s.Stack, target)
		autoscaled = r.planAutoscaler()
	}
	if r.s.Ports != nil {
		service.Plan(r.b, r.s.Stack, &r.s.Live, r.s.Ports)
	}
	if !r.s.InvalidRoutes {
		r.o.Routes.PlanPreview(r.b, r.stack)
	}
	return autoscaled
}

// use says what the Stack's pods are doing. Without routes, nothing shows that pods which run are not needed.
func (r *stackRun) use(needs *sizing.Needs) budget.Use {
	switch {
	case r.size.Replicas == 0 || needs.Desired.Mode == desired.Retire:
		return budget.Idle
	case !r.o.Routed || r.o.Routes.Shares[r.stack].Serving:
		return budget.Serving
	case needs.InUse:
		return budget.Draining
	}
	return budget.Idle
}

// planAutoscaler gives the metrics a new weight only after the routes have it.
func (r *stackRun) planAutoscaler() change.Task {
	if r.s.InvalidSpec && r.size.Autoscaled {
		return change.Task{}
	}
	load := autoscaler.Load{Weight: r.o.Routes.Shares[r.stack].Weight, Routes: r.o.Routes, Stack: r.stack}
	after := r.record
	if goal := r.routed.Goal; goal != nil && goal[r.stack] != load.Weight && !r.routed.Carried.Blocked {
		load.Weight = goal[r.stack]
		after = after.And(r.routed.Carried)
	}
	return autoscaler.Plan(r.b, r.s, r.size, load, after)
}

// planForwarding removes the workload and the autoscaler of a Stack that sends its requests to another cluster.
func (r *stackRun) planForwarding() change.Task {
	keepsPods := r.s.Live.Exists && !r.forwardingHasDrained()
	r.s.Workload.PlanRemoval(r.b, r.s.Stack, change.Task{Blocked: keepsPods})
	return r.planAutoscaler()
}

// forwardingHasDrained reports whether a Stack that was turned to forwarding can do without its pods:
// its routes need no more writes, any that serve do forward, and the drain time has passed since they changed.
func (r *stackRun) forwardingHasDrained() bool {
	if subject := r.s.Stack.Stack; r.routed.Changes.Updates(subject) || r.b.Updates(subject) {
		return false
	}
	routes, share := r.o.Routes, &r.o.Routes.Shares[r.stack]
	forwards := !routes.ByStatus(r.stack) && routes.Routable(r.stack) && !r.s.InvalidRoutes
	return (forwards || !share.Serving) && r.b.Clock.Passed(share.ChangedAt.Add(r.o.Drain()))
}
