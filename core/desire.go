package core

import (
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/failover"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// releasing reports whether the release, and not spec.traffic, is the origin of the desired weights.
func releasing(o *observed.State) bool { return o.StackSet.Spec.Release != nil && o.Routed }

// desire works out what the StackSet asks of its Stacks. releaseRecorded
// means that this pass has written the release's status, and the server has accepted it.
func desire(scope *change.Scope, o *observed.State, releaseRecorded bool) (*desired.State, change.Set) {
	b := scope.Builder()
	checkRelease(b, o)
	reportScale(b, o)
	var want desired.State
	switch {
	case !o.Routed:
		want = desired.Weighted(make(traffic.Weights, len(o.Stacks)))
		want.WriteBack = o.StackSet.Spec.Release == nil
		for i := range want.Stacks {
			if !want.WriteBack && history.Failed(history.Of(o.StackSet.Status.Release, o.Stacks[i].Stack)) {
				want.Stacks[i].Size = desired.Size{Mode: desired.Retire}
			}
		}
	case releasing(o):
		want = desireByRelease(b, o, releaseRecorded)
	default:
		want = desireBySpec(b, o)
		sizing.DivideByHand(scope.Clock, o, want.Stacks, want.Next)
	}
	if o.Routed && o.StackSet.Spec.Failover && release.FollowsSpecTraffic(o.StackSet) {
		want = failover.Lend(b, o, want)
	}
	keepStopped(o, want.Stacks)
	want.Stacks = experiment.WithArms(o, want.Stacks)
	return &want, b.Set
}

func checkRelease(b *change.Builder, o *observed.State) {
	set := o.StackSet
	switch {
	case set.Spec.Release == nil:
	case !o.Routed:
		b.Stall(set, v1.ReasonInvalidSpec, release.EventStalled,
			"spec.release has no traffic to move: add %s, or remove it", o.Routes.Routers().Fields())
	case set.Spec.StackTemplate.OnChange == v1.OnChangeUpdate:
		b.Stall(set, v1.ReasonInvalidSpec, release.EventStalled,
			"spec.stackTemplate.onChange is Update, which would get round spec.release and is ignored: use NewStack")
	}
}

// desireBySpec takes the weights from spec.traffic. If that asks for nothing that can be had, the present ones stay.
func desireBySpec(b *change.Builder, o *observed.State) desired.State {
	asked := specTraffic{complete: true}
	if keepsReleasedWeights(o) {
		asked.weights = presentWeights(o)
	} else {
		asked = readSpecTraffic(b, o)
	}
	weights, lastResort := asked.weights, false
	if weights.Sum() == 0 {
		weights = presentWeights(o)
		lastResort = weights.Sum() == 0
		if lastResort {
			weights = gate.Fallback(o)
		} else if asked.complete && len(o.Stacks) > 1 {
			b.Warn(o.StackSet, v1.ReasonWeightsKept, change.EventTrafficNotSwitched,
				"spec.traffic gives no Stack any weight, so the present weights stay")
		}
	}
	want := desired.Weighted(weights)
	want.LastResort = lastResort
	want.WriteBack = asked.complete && weights.Sum() > 0
	return want
}

// desireByRelease takes all from the recorded status of the release, which follows spec.traffic once that overrides it.
func desireByRelease(b *change.Builder, o *observed.State, recorded bool) desired.State {
	status := o.StackSet.Status.Release
	var override traffic.Weights
	if status != nil && status.Overridden {
		override = readSpecTraffic(b, o).weights
		if override.Sum() == 0 {
			override = presentWeights(o)
		}
	}
	if recorded && status == nil {
		b.Stall(o.StackSet, v1.ReasonFeatureOff, release.EventStalled,
			"status.release is not stored, so no release can run: update the CRDs")
	}
	return release.Desire(b, o, override)
}

// presentWeights returns the actual weights, with those of any arms given back.
func presentWeights(o *observed.State) traffic.Weights {
	return experiment.WithoutArms(o, o.Routes.Weights())
}

// keepsReleasedWeights reports whether spec.release was removed while spec.traffic still has weights from before
// it. Following those would undo the release, so the weights that it left stay, and are written to spec.traffic.
func keepsReleasedWeights(o *observed.State) bool {
	set := o.StackSet
	status := set.Status.Release
	if status == nil || set.Spec.Release != nil || !o.Routed || release.FollowsSpecTraffic(set) {
		return false
	}
	weights := presentWeights(o)
	return weights.Sum() > 0 && !specSays(o, weights)
}
