package core

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// prescaleRefresh is how often a waiting Stack's lastTrafficIncrease is renewed. Renewing it
// on every pass would make each status write cause the next.
const prescaleRefresh = 10 * time.Second

// prescale gives each gaining Stack a floor in proportion to what serves the traffic now.
func (p *planner) prescale() {
	resetDelay, on := traffic.Prescaling(p.set)
	if !on || !p.routed {
		return
	}
	var capacity traffic.Capacity
	for i := range p.stacks {
		if s := &p.c.Stacks[i]; !s.Leaving() {
			capacity.Add(p.stacks[i].live.Size, p.table.Shares[i].Weight, &s.Status.Prescaling)
		}
	}
	serving := p.table.Weights().Sum() > 0
	for i := range p.stacks {
		s, plan := &p.c.Stacks[i], &p.stacks[i]
		state := s.Status.Prescaling
		last := ptr.Deref(state.LastTrafficIncrease, metav1.Time{}).Time
		switch {
		case plan.live.Podless || plan.override.Mode != workload.Own:
		case p.gains(i, plan.desired) && serving:
			if !state.Active || traffic.FromPercent(state.DesiredTrafficWeight) < plan.desired {
				state = v1.PrescalingStatus{Active: true, DesiredTrafficWeight: plan.desired.AsPercent(), Replicas: p.prescaledSize(i, &capacity)}
			}
			if state.LastTrafficIncrease == nil || p.Now.Sub(last) >= prescaleRefresh {
				state.LastTrafficIncrease = p.Stored()
			}
			plan.prescaling = state
		case state.Active && !p.Passed(last.Add(resetDelay)):
			plan.prescaling = state
		}
		if autoscaler := s.Spec.Autoscaler; plan.prescaling.Active && autoscaler != nil && plan.prescaling.Replicas == autoscaler.MaxReplicas {
			if need := capacity.For(traffic.FromPercent(plan.prescaling.DesiredTrafficWeight)); need > autoscaler.MaxReplicas {
				p.warnOfCap(i)
			}
		}
	}
}

func (p *planner) prescaledSize(i int, capacity *traffic.Capacity) int32 {
	s := &p.c.Stacks[i]
	size := capacity.For(p.stacks[i].desired)
	if size == 0 {
		size = ptr.Deref(s.Spec.Replicas, 1)
	}
	if autoscaler := s.Spec.Autoscaler; autoscaler != nil {
		return min(size, autoscaler.MaxReplicas)
	}
	return size
}

func (p *planner) warnOfCap(i int) {
	s := &p.c.Stacks[i]
	p.Warn(s.Stack, v1.ReasonSizeLimited, change.TopicHPA.Failure(),
		"its traffic needs more replicas than spec.autoscaler.maxReplicas, which is %d: raise it", s.Spec.Autoscaler.MaxReplicas)
}

// recordProgress plans the status writes that must precede a Stack's growth, and returns them as one step.
func (p *planner) recordProgress(goal traffic.Weights, trial router.Trial) change.Step {
	var all change.Step
	for i := range p.stacks {
		s, plan := &p.c.Stacks[i], &p.stacks[i]
		grows := goal != nil && goal[i] > p.table.Shares[i].Weight
		if grows && plan.prescaling.Active {
			plan.prescaling.LastTrafficIncrease = p.Stored()
		}
		// A floor that was acted on and then lost would be worked out again from sizes that it had inflated.
		live := &s.Status.Prescaling
		newFloor := plan.prescaling.Active && (!live.Active || live.DesiredTrafficWeight != plan.prescaling.DesiredTrafficWeight)
		// Neither status.traffic nor a deleted route has room for a time, so an old noTrafficSince must go before traffic comes.
		staleIdle := (grows && p.table.ByStatus(i) || !trial.Empty() && i == trial.Candidate) && s.Status.NoTrafficSince != nil
		if newFloor || staleIdle {
			want := *s.Stack
			want.Status.Prescaling, want.Status.NoTrafficSince = plan.prescaling, nil
			write := change.Write{Verb: change.UpdateStatus, Live: s.Stack, Want: &want, Subject: s.Stack, Topic: change.TopicStackStatus}
			plan.record = p.Add(write, change.Step{})
			all = all.And(plan.record)
		}
	}
	return all
}
