package core

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// gate is the one capacity gate. It returns the weights that the routes are to carry, or nil if
// none may move. A switch is all or nothing, and only the Stacks that gain have to be ready.
func (p *planner) gate(w wish) traffic.Weights {
	if !p.routed {
		return w.weights
	}
	if w.weights.Sum() == 0 {
		if p.set.Status.ObservedStackVersion != "" {
			p.Stall(p.set, v1.ReasonUnknownStack, change.EventTrafficNotSwitched, "there is no Stack to take the traffic: set a new spec.stackTemplate.spec.version")
		}
		return nil
	}
	if why := p.table.Blind(); why != "" {
		p.Wait(p.set, v1.ReasonTrafficWaiting, change.EventTrafficNotSwitched, "no traffic moves while %s", why)
		return nil
	}
	if why := p.table.Exceeds(w.weights); why != "" {
		p.Stall(p.set, v1.ReasonLimitExceeded, change.EventTrafficNotSwitched, "the present weights stay, as %s", why)
		return nil
	}
	var unready []string
	for i := range p.stacks {
		routable := p.table.Routable(i)
		if s := &p.c.Stacks[i]; !routable && !p.stacks[i].unfit && (p.stacks[i].desired > 0 || p.table.Shares[i].Weight > 0) {
			p.Stall(s.Stack, v1.ReasonNotRoutable, change.EventFailedManageStack,
				"the Stack has weight, but no route can reach it: give it an ingress or routegroup, or the StackSet an httpRoute (a forwarding Stack needs segments, and no httpRoute), or switch to a new version")
		}
		if p.gains(i, w.weights[i]) && (!routable || !p.ready(i)) {
			unready = append(unready, p.stacks[i].name)
		}
	}
	if unready == nil || w.fallback {
		return w.weights
	}
	var goal traffic.Weights
	if p.table.Weights().Sum() == 0 {
		goal = p.fallback() // Nothing serves, so there is nothing to protect.
	}
	if !slices.Equal(goal, w.weights) {
		p.Wait(p.set, v1.ReasonTrafficWaiting, change.EventTrafficNotSwitched, "stacks not ready: %s", strings.Join(unready, ", "))
	}
	return goal
}

// gains reports whether a weight would make one of a Stack's routes grow.
func (p *planner) gains(i int, weight traffic.Weight) bool { return weight > p.table.Shares[i].Ungated }

// moves reports whether a goal differs from what the routes carry.
func (p *planner) moves(goal traffic.Weights) bool {
	for i, weight := range goal {
		if share := &p.table.Shares[i]; weight != share.Weight || share.Uncertain {
			return true
		}
	}
	return false
}

// ready judges a Stack by the size that it will be given if it has traffic.
func (p *planner) ready(i int) bool { return p.lacking(i, p.stacks[i].override) == "" }

func (p *planner) lacking(i int, override workload.Override) string {
	plan := &p.stacks[i]
	size := workload.SizeOf(&p.c.Stacks[i], &plan.live, workload.Demand{Floor: plan.prescaling.Replicas, Override: override})
	_, lacking := shortfall(p.c, p.table, i, plan, &plan.live, size)
	return lacking
}

// fallback gives all traffic to the Stack best able to take it: routable, then ready,
// then wanted, then the last to have had traffic, then the oldest. An arm, or one whose release has failed, gets none.
func (p *planner) fallback() traffic.Weights {
	weights := make(traffic.Weights, len(p.stacks))
	var candidates []int
	for i := range p.stacks {
		if s := &p.c.Stacks[i]; !s.Leaving() && !s.IsArm() && !release.Failed(release.RecordOf(p.set.Status.Release, s)) {
			candidates = append(candidates, i)
		}
	}
	if candidates == nil {
		return weights
	}
	idleSince := func(i int) int64 {
		if since := p.c.Stacks[i].Status.NoTrafficSince; since != nil {
			return since.Unix()
		}
		return 0
	}
	best := slices.MinFunc(candidates, func(a, b int) int {
		return cmp.Or(
			trueFirst(p.table.Routable(a), p.table.Routable(b)),
			trueFirst(p.ready(a), p.ready(b)),
			cmp.Compare(p.stacks[b].desired, p.stacks[a].desired),
			cmp.Compare(idleSince(b), idleSince(a)),
			p.c.Stacks[a].CreationTimestamp.Compare(p.c.Stacks[b].CreationTimestamp.Time),
		)
	})
	weights[best] = traffic.Total
	return weights
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
