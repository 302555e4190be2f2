package core

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// survey observes and checks each Stack. What is wrong with one is reported on it, and harms no other.
func (p *planner) survey() {
	p.stacks = make([]stackPlan, len(p.c.Stacks))
	if off := p.routeGroupsOff(&p.set.Spec.Routing); off != "" {
		p.Stall(p.set, v1.ReasonFeatureOff, change.TopicRouteGroup.Failure(), "spec.routegroup has no effect. %s", off)
	}
	for i := range p.c.Stacks {
		s, plan := &p.c.Stacks[i], &p.stacks[i]
		plan.name, plan.live = s.Name, workload.For(s).Observe(s)
		if s.Leaving() {
			continue
		}
		plan.unfit = p.checkStack(s, plan).Blocked
		plan.broken = plan.unfit || p.checkRouting(s, plan).Blocked
		if off := p.routeGroupsOff(&s.Spec.Routing); off != "" {
			p.Stall(s.Stack, v1.ReasonFeatureOff, change.TopicRouteGroup.Failure(), "spec.routegroup has no effect. %s", off)
		}
	}
}

func (p *planner) routeGroupsOff(routing *v1.Routing) string {
	if routing.RouteGroup == nil {
		return ""
	}
	return p.c.Off(model.KindRouteGroup)
}

// checkStack blocks a Stack from whose spec nothing can be rendered.
func (p *planner) checkStack(s *model.Stack, plan *stackPlan) change.Step {
	if s.Unreadable != "" {
		return p.Stall(s.Stack, v1.ReasonUnreadable, change.EventFailedManageStack, "%s", s.Unreadable)
	}
	if err := checkLimits(&s.Spec.Application, &s.Spec.Routing); err != nil {
		return p.Stall(s.Stack, v1.ReasonLimitExceeded, change.EventFailedManageStack, "spec.%v", err)
	}
	if err := workload.Validate(s); err != nil {
		return p.Stall(s.Stack, v1.ReasonInvalidSpec, change.EventFailedManageStack, "%v", err)
	}
	if len(plan.live.Selector) == 0 {
		return p.Stall(s.Stack, v1.ReasonInvalidSpec, change.EventFailedManageStack,
			"metadata.labels lacks %q and %q, which select the Stack's pods: add them", v1.LabelStackSet, v1.LabelStackVersion)
	}
	return change.Step{}
}

// checkRouting fills in the Service's ports, and blocks a Stack whose routes cannot be rendered.
func (p *planner) checkRouting(s *model.Stack, plan *stackPlan) change.Step {
	if err := router.Validate(&s.Spec.Routing); err != nil {
		return p.Stall(s.Stack, v1.ReasonInvalidSpec, change.EventFailedManageStack, "%v", err)
	}
	var backend *intstr.IntOrString
	if port, has := router.SpecPort(p.c, s); has {
		backend = &port
	} else if plan.portless = workload.Portless(s); plan.portless {
		return change.Step{}
	}
	var err error
	if plan.ports, err = workload.ServicePorts(s, backend); err != nil {
		step := p.Stall(s.Stack, v1.ReasonInvalidSpec, change.TopicService.Failure(), "%v", err)
		// Routes that work must not follow the spec to a port that the Service will not have.
		step.Blocked = s.Owned.Get(model.KindService, workload.ServiceName(s)) != nil
		return step
	}
	if err := router.CheckBackends(s.Spec.RouteGroup, s); err != nil {
		return p.Stall(s.Stack, v1.ReasonInvalidSpec, change.TopicRouteGroup.Failure(), "%v", err)
	}
	return change.Step{}
}

// runStack plans all of a Stack's objects but those that carry its weight, and returns the step of its autoscaler.
func (p *planner) runStack(i int, goal traffic.Weights, carried change.Step) change.Step {
	s, plan, share := &p.c.Stacks[i], &p.stacks[i], &p.table.Shares[i]
	if s.Leaving() {
		return change.Step{}
	}
	load := workload.Load{Weight: share.Weight, Route: p.table.RouteName(i), RouteMoves: p.table.Converting()}
	grown := plan.record
	if goal != nil && goal[i] != share.Weight && !carried.Blocked {
		load.Weight, grown = goal[i], grown.And(carried)
	}
	// One router may carry the goal though another is blocked.
	p.sizeStack(i, share.Serving || load.Weight > 0 || goal != nil && goal[i] > 0)
	if s.Unreadable != "" {
		return change.Step{}
	}

	prerequisites := workload.Prerequisites{Size: plan.record, Template: change.Step{Blocked: true}}
	if !plan.unfit {
		prerequisites.Template = config.Provide(&p.Builder, s)
	}
	if plan.live.Podless && plan.live.Exists {
		prerequisites.Removal.Blocked = !p.forwardingHasDrained(i)
	}
	var autoscaled change.Step
	autoscale := func() {
		if !plan.unfit || !plan.size.Autoscaled {
			autoscaled = workload.Autoscale(&p.Builder, s, plan.size, load, grown)
		}
	}
	// An autoscaler would undo a size that is outside its old bounds.
	if plan.size.Overridden {
		autoscale()
		prerequisites.Size = prerequisites.Size.And(change.Step{Writes: autoscaled.Writes})
	}
	workload.For(s).Run(&p.Builder, s, plan.size, prerequisites)
	if !plan.size.Overridden {
		autoscale()
	}
	if plan.ports != nil {
		workload.Serve(&p.Builder, s, &plan.live, plan.ports)
	}
	if !plan.broken {
		p.table.Preview(&p.Builder, s)
	}
	return autoscaled
}

// forwardingHasDrained reports whether a Stack that was turned to forwarding can do without its pods.
func (p *planner) forwardingHasDrained(i int) bool {
	s, share := &p.c.Stacks[i], &p.table.Shares[i]
	for _, write := range p.Writes {
		if write.Subject == model.Object(s.Stack) && write.Verb == change.Update {
			return false
		}
	}
	return (!share.Serving || !p.table.ByStatus(i) && p.table.Routable(i) && !p.stacks[i].broken) && p.Passed(share.ChangedAt.Add(model.Drain(p.set)))
}

// shortfall says why a Stack cannot gain traffic at the given size. It is empty if the Stack can.
func shortfall(c *model.Container, table *router.Table, i int, plan *stackPlan, live *workload.State, size workload.Size) (v1.Reason, string) {
	s := &c.Stacks[i]
	if plan.broken || s.Leaving() {
		return v1.ReasonInvalidSpec, "its spec is invalid"
	}
	if lacking := live.Shortfall(size, c.StackSet.Spec.MinReadyPercent); lacking != "" {
		return v1.ReasonPodsNotReady, lacking
	}
	for _, key := range c.Unsettled {
		if key.Name == s.Name && (key.Kind == model.KindStack || string(key.Kind) == workload.For(s).ScaleTarget(s).Kind) {
			return v1.ReasonObjectsPending, "a write to its " + string(key.Kind) + " got no answer, and may yet be made"
		}
	}
	pending := workload.Pending(s, size, !plan.portless)
	if pending == "" {
		pending = table.Pending(i)
	}
	if pending != "" {
		return v1.ReasonObjectsPending, pending + " does not match the spec yet"
	}
	return "", ""
}
