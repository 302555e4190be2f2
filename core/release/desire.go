package release

import (
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Desire returns what the recorded status of a release asks for. It also plans the release's experiments, and
// reports the status in findings. override is the weights of spec.traffic, for when those override the release's.
func Desire(b *change.Builder, o *observed.State, override traffic.Weights) desired.State {
	v := newView(b.Scope, o, o.StackSet.Status.Release)
	g := v.goal(override)
	planExperiments(b, &v)
	report(b, &v, g)
	if err := v.mustNotShrink(); err != nil {
		b.Warn(o.StackSet, v1.ReasonConfigurationIgnored, "", "%s keeps its whole size, since %v", v.status.Stable, err)
	}

	want := desired.State{Stacks: g.stacks, MatchAndMirror: g.matchAndMirror, Primary: v.primary(g)}
	switch {
	case v.awaitsFirst():
		want.Next, want.FirstWhenReady = g.weights, true
	case v.awaitsRevisionsService():
		want.Next, want.FirstWhenReady = make(traffic.Weights, len(v.weights)), true
	case g.weights == nil || !o.Routes.Serves():
		want.Next = experiment.WithoutArms(o, v.weights)
		want.LastResort = !o.Routes.Serves()
	default:
		r := v.nextWeights(g)
		want.Next = r.next
		if r.refuge != none {
			want.Stacks[r.refuge].Admission = r.admission
			reportStuck(b, &v, g, r)
		}
	}
	final := g.weights
	if final == nil {
		final = want.Next
	}
	for i, weight := range final {
		want.Stacks[i].Weight = weight
	}
	// The progress that has just failed to be recorded may be an abort or a larger base. So the older status moves
	// no traffic, takes no unit from a Stack that serves, and does not let a candidate grow that may have failed.
	if b.HasFailed(model.KeyOf(o.StackSet)) {
		want.Next, want.Primary.Held = v.weights, true
		for i, weight := range v.weights {
			if weight > 0 {
				want.Stacks[i].Size.NoShrink = true
			}
		}
		if g.candidate != none {
			want.Stacks[g.candidate].Size = v.withoutGrowth(g.candidate, want.Stacks[g.candidate].Size)
		}
		if v.nothingHasServed() {
			want.Next, want.LastResort, want.FirstWhenReady = make(traffic.Weights, len(v.weights)), false, true
		}
	}
	want.MatchAndMirror = freedBy(want.Next, want.MatchAndMirror)
	return want
}

// primary is the stable Stack until the promotion begins. Weights by hand leave the choice to themselves.
func (v *view) primary(g *goal) desired.Primary {
	switch {
	case v.status.Overridden || g.stable == none:
		return desired.Primary{}
	case g.candidate != none && v.state != Stepping && !v.lost(g.candidate):
		return desired.Primary{Chosen: true, Stack: g.candidate}
	}
	return desired.Primary{Chosen: true, Stack: g.stable}
}

// withoutGrowth holds a Stack at the size that it has, if a desired size would make it larger.
func (v *view) withoutGrowth(stack int, size desired.Size) desired.Size {
	s := &v.o.Stacks[stack]
	if sizing.Of(s, sizing.Needs{Desired: size}).Replicas > s.Live.Size {
		return desired.Size{Mode: desired.Hold, Replicas: s.Live.Size}
	}
	return size
}

// nextWeights returns how far towards the goal the traffic can go now. The gate still has the last word.
func (v *view) nextWeights(g *goal) retreat {
	if v.state != Idle && (!v.status.Overridden || g.surgeTargets != nil) {
		return v.retreatFrom(g, v.asFarAsReady(g))
	}
	// Any other switch is made whole or not at all, unless it only takes traffic from failed Stacks to the stable one.
	for i, weight := range g.weights {
		present := v.weights[i]
		if i != g.stable && (weight > present || weight < present && !history.Failed(v.record(i))) {
			return retreat{next: g.weights, refuge: none}
		}
	}
	if r := v.retreatFrom(g, v.weights); r.refuge != none {
		return r
	}
	return retreat{next: g.weights, refuge: none}
}

// asFarAsReady lets the candidate and the arms take what they are ready for, and then the stable Stack. So a candidate
// that is slow to start does not keep an aborted one serving, and a stable Stack that is unwell does not keep a fix
// from shipping.
func (v *view) asFarAsReady(g *goal) traffic.Weights {
	next := make(traffic.Weights, len(g.weights))
	for i, weight := range g.weights {
		if i != g.stable && weight > 0 {
			next[i] = v.canTake(g, i, weight)
		}
	}
	next[g.stable] = v.canTake(g, g.stable, traffic.Total-next.Sum())
	v.leaveRest(g, next)
	if g.surgeTargets != nil {
		return v.freeOneUnit(g, next)
	}
	return next
}

// canTake returns as much of a weight as a Stack can have now.
func (v *view) canTake(g *goal, stack int, weight traffic.Weight) traffic.Weight {
	size, present := g.stacks[stack].Size, v.weights[stack]
	switch {
	case !v.o.Routes.Grows(stack, weight):
		return weight
	case v.shortfall(stack, size) != "":
		return min(weight, present)
	case g.surgeTargets != nil && !v.live(stack).Podless:
		return max(v.takenInRound(g, stack, weight), min(weight, present))
	}
	return weight
}

// leaveRest adds to the next weights the traffic that nobody can take, by leaving it where it is:
// first with the Stacks that the release still wants, and last with those that are to lose all.
func (v *view) leaveRest(g *goal, next traffic.Weights) {
	rest := traffic.Total - next.Sum()
	for _, wanted := range [2]bool{true, false} {
		for i, present := range v.weights {
			if (i == g.candidate || g.weights[i] > 0) == wanted {
				stays := min(max(present-next[i], 0), rest)
				next[i] += stays
				rest -= stays
			}
		}
	}
}
