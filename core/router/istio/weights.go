package istio

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// PlanWeights plans one write at most: a move of traffic, or else a record of the push, or else an edit of the block.
// Istio's webhook may refuse an edit for good, and in this order that holds up neither an abort nor a drain.
func (r *route) PlanWeights(b *change.Builder, goal router.Goal) change.Task {
	if off := r.in.Off(KindVirtualService); off != "" {
		b.Stall(r.in.StackSet, v1.ReasonFeatureOff, TopicVirtualService.Failure(), "%s has no effect. %s", blockPath, off)
	}
	spec, editable := r.acceptBlock(b)
	weights := goal.WeightsOr(r.split.Shares)
	if weights.Sum() == 0 {
		return r.recordPush(b)
	}
	early := r.inUse() && r.awaitsServices(b, []Entry{{Route: r.targets(weights, &trial{})}})
	if early && r.live == nil {
		return change.Blocked()
	} else if early {
		weights = router.WeightsOf(r.split.Shares)
	}
	// A part of a trial that is live and still wanted stays. A new one has to pass the gate first.
	h := r.compare(goal.MatchAndMirror)
	task := r.move(b, weights, h, goal.After)
	if task.Done() {
		task = r.recordPush(b)
	}
	if task.Done() && editable {
		task = r.edit(b, &spec, weights, h.kept, goal.After)
	}
	if task.Done() && r.live != nil && !r.pushed.current {
		b.Wait(r.in.StackSet, v1.ReasonRouteUnacknowledged, "", "%s", r.unconfirmed())
	}
	return task.BlockedIf(early)
}

// acceptBlock returns what specOfBlock does, and reports whether the object may be made from the block.
func (r *route) acceptBlock(b *change.Builder) (spec Spec, editable bool) {
	if r.block == nil {
		return Spec{}, false
	}
	spec, err := r.specOfBlock()
	if err != nil {
		b.Stall(r.in.StackSet, v1.ReasonInvalidSpec, TopicVirtualService.Failure(), "%v", err)
	}
	return spec, err == nil && r.wanted()
}

// specOfBlock returns the spec that the block asks for, short of its entries.
func (r *route) specOfBlock() (Spec, error) {
	if err := checkBlock(r.block, r.naming); err != nil {
		return Spec{}, err
	}
	return Spec{Hosts: r.naming.hosts(r.block), Gateways: r.naming.gateways(r.block.Gateways)}, nil
}

// move changes where the live rules send their requests, if that is not where they should.
func (r *route) move(b *change.Builder, weights traffic.Weights, h held, after change.Task) change.Task {
	steady := r.split.OwnWeights && !r.split.Dangling && !h.stale && r.split.Has(weights)
	// Istio may refuse an object whose hosts are lost or garbled, whatever its weights. Only the edit can mend that one.
	if r.rules == nil || steady || !hostsAreSound(r.live.Spec.Hosts) {
		return change.Task{}
	}
	return r.replaceEntries(b, r.entries(r.rules, weights, h.kept), after)
}

func hostsAreSound(hosts []string) bool {
	garbled := func(host string) bool { return checkPublicHost("", &host) != nil }
	return len(hosts) > 0 && !slices.ContainsFunc(hosts, garbled)
}

func (r *route) replaceEntries(b *change.Builder, entries []Entry, after change.Task) change.Task {
	intent := change.Intent{Owner: r.in.StackSet, Topic: TopicVirtualService, After: after, Stamp: r.earlierBackends()}
	return change.Edit(b, r.live, intent, func(want *VirtualService) { want.Spec.HTTP = entries })
}

// edit makes the whole object as the block has it, which also repairs drift.
func (r *route) edit(
	b *change.Builder, spec *Spec, weights traffic.Weights, kept *trial, after change.Task,
) change.Task {
	rules := rulesOf(r.block)
	if kept.checkAgainst(rules) != nil {
		kept = &trial{}
	}
	spec.HTTP = r.entries(rules, weights, kept)

	desired := change.ForStackSet(r.in.StackSet, TopicVirtualService)
	desired.After = after
	desired.Labels = change.Overlay(desired.Labels, r.block.Metadata.Labels)
	desired.Annotations = r.block.Metadata.Annotations
	if r.live != nil && !change.Equal(spec, &r.live.Spec) {
		desired.Due, desired.Stamp = true, r.earlierBackends()
	}
	return change.Sync(b, r.live, desired, func(want *VirtualService) { want.Spec = *spec })
}
