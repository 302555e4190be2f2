package core

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultScaledownTTLSeconds = 300
	defaultStackLimit          = 10
	// maxTTLSeconds is a century, which keeps a time.Duration from overflowing.
	maxTTLSeconds = 100 * 365 * 24 * 60 * 60
)

func scaledownTTL(set *v1.StackSet) time.Duration {
	seconds := ptr.Deref(set.Spec.StackLifecycle.ScaledownTTLSeconds, defaultScaledownTTLSeconds)
	return time.Duration(min(max(seconds, 0), maxTTLSeconds)) * time.Second
}

// sizeStack keeps the teardown order: no traffic, then the drain time and the TTL, then the pods.
func (p *planner) sizeStack(i int, serving bool) {
	s, plan := &p.c.Stacks[i], &p.stacks[i]
	demand := workload.Demand{InUse: serving, Floor: plan.prescaling.Replicas, Override: plan.override}
	if p.routed && !serving {
		since := s.Status.NoTrafficSince
		switch {
		case plan.desired > 0 || plan.idle.Exempt:
			demand.InUse = !p.Passed(p.table.Shares[i].ChangedAt.Add(model.Drain(p.set)))
		case since == nil:
			demand.InUse = true // The time is set by this pass's report.
		default:
			expired := p.Passed(since.Add(ptr.Deref(plan.idle.TTL, scaledownTTL(p.set))))
			// A workload at zero has nothing left to drain, and must not be woken to do so.
			demand.InUse = (plan.live.Size > 0 || !plan.live.Exists || !expired) && !p.drained(i, since.Time)
			demand.Down = expired && !demand.InUse && (plan.live.Size == 0 || p.table.Blind() == "")
		}
	}
	plan.demand, plan.size = demand, workload.SizeOf(s, &plan.live, demand)
	if plan.size.FloorCapped {
		p.warnOfCap(i)
	}
	if plan.size.KeptUp && serving {
		p.Stall(s.Stack, v1.ReasonSizeLimited, change.TopicDeployment.Failure(),
			"spec.replicas is 0, but the Stack has traffic and keeps its pods: switch the traffic away, or delete the Stack")
	}
}

// drained counts from the write that took the traffic. noTrafficSince follows that write, and
// covers its delay; the stamp in the route covers a noTrafficSince that is left from earlier.
func (p *planner) drained(i int, idleSince time.Time) bool {
	since := model.EndOfSecond(idleSince)
	if changedAt := p.table.Shares[i].ChangedAt; changedAt.After(since) {
		since = changedAt
	}
	return p.Passed(since.Add(model.Drain(p.set)))
}

// removeExcess deletes the longest idle of the Stacks that are of no further use, down to the limit.
func (p *planner) removeExcess() {
	limit := int(max(ptr.Deref(p.set.Spec.StackLifecycle.Limit, defaultStackLimit), 1))
	if len(p.stacks) <= limit {
		return
	}
	var candidates []int
	for i := range p.stacks {
		s, plan := &p.c.Stacks[i], &p.stacks[i]
		routeless := s.Spec.Ingress == nil && s.Spec.RouteGroup == nil && p.set.Spec.ExternalIngress == nil && p.set.Spec.HTTPRoute == nil && s.Unreadable == ""
		spared := plan.idle.Exempt || s.IsArm() || p.copied(s) || p.set.Spec.Release != nil && s.Name == p.c.CurrentStack
		if !s.Leaving() && !spared && (plan.demand.Down || routeless && plan.desired == 0 && (!p.routed || !plan.demand.InUse)) {
			candidates = append(candidates, i)
		}
	}
	current := p.c.CurrentStack
	age := func(s *model.Stack) time.Time { return ptr.Deref(s.Status.NoTrafficSince, s.CreationTimestamp).Time }
	slices.SortStableFunc(candidates, func(i, j int) int {
		a, b := &p.c.Stacks[i], &p.c.Stacks[j]
		return cmp.Or(age(a).Compare(age(b)), trueFirst(a.Name != current, b.Name != current), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	for _, i := range candidates[:max(len(candidates)-limit, 0)] {
		// The pods go first, and then the Service with the Stack.
		if plan := &p.stacks[i]; !plan.demand.Down || plan.live.Stopped() || p.c.Stacks[i].Unreadable != "" {
			p.Remove(p.c.Stacks[i].Stack, p.set, change.TopicExcessStack, change.Step{})
		}
	}
}
