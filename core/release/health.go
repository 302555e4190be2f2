package release

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A candidate or an arm that turns unhealthy is recorded as lost, which takes its traffic and stops the attempt
// where it is. It is lost below a share of its units and recovers only at the gate, which asks for more,
// so a unit that comes and goes moves no traffic. A Stack that keeps failing runs into the limit of losses.

const (
	defaultHealthPercent = 50
	defaultLossLimit     = 2
)

// healthPercent returns the share of its units that a Stack needs ready under a plan, which may be nil.
// The default follows a lower gate, which would otherwise admit a Stack that is unhealthy from the start.
func healthPercent(set *v1.StackSet, plan *v1.Release) int32 {
	if plan != nil && plan.Health != nil && plan.Health.MinReadyPercent != nil {
		return *plan.Health.MinReadyPercent
	}
	if gated := set.Spec.MinReadyPercent; gated > 0 && gated < defaultHealthPercent {
		return int32(gated)
	}
	return defaultHealthPercent
}

// lossLimit is 0 in a watch, whose whole point is that one failure rolls back.
func (v *view) lossLimit() int32 {
	if v.state == Watching {
		return 0
	}
	return ptr.Deref(ptr.Deref(v.status.Plan.Health, v1.Health{}).LossLimit, defaultLossLimit)
}

func hasShare(ready, size, percent int32) bool { return int64(ready)*100 >= int64(size)*int64(percent) }

// unhealthy says how a Stack falls short of the share of a size that it needs ready. It is empty if it does not.
func (v *view) unhealthy(stack int, size int32) string {
	live := v.live(stack)
	excused := live.Podless || v.parked() || v.o.Unseen(stack)
	if excused || hasShare(live.Serving(), size, healthPercent(v.set, v.status.Plan)) {
		return ""
	}
	units := v.o.Stacks[stack].Workload.Traits().Units
	return live.Diagnosis.Explain(fmt.Sprintf("%d of its %d %s are ready", live.Serving(), size, units))
}

// gatedSize returns the size by which the health of the candidate or an arm is judged: the one that it
// was gated on or, if that is less, the one now wanted. It is 0 for a Stack that has yet to pass the gate.
func (v *view) gatedSize(stack int) int32 {
	s, serving := &v.o.Stacks[stack], v.o.Routes.Shares[stack].Serving
	var gated int32
	switch e := v.o.ExperimentOf(s.Stack); {
	case e != nil:
		if serving || e.Status.StartedAt != nil {
			gated = armSize(s)
		}
	case v.status.Health != nil:
		gated = v.status.Health.GatedReplicas
	case v.status.StepRoutedAt != nil:
		gated = v.step().size
	}
	if serving {
		gated = max(gated, 1)
	}
	return min(gated, max(s.Live.Size, 1))
}

// onTrial returns the candidate and the arms, in the order of the Stacks.
func (v *view) onTrial() []int {
	candidate := v.candidate()
	if !v.state.Advancing() || candidate == none || v.stable() == none {
		return nil
	}
	stacks := append(slices.Collect(maps.Keys(v.arms(new(v.step().Step)))), candidate)
	slices.Sort(stacks)
	return stacks
}

// lost reports whether a Stack is on record as having lost its health.
func (v *view) lost(stack int) bool { return stack != none && history.Lost(v.status, v.name(stack)) }

// recovering returns the oldest loss that stands, or nil.
func (v *view) recovering() *v1.Loss {
	if losses := history.Losses(v.status); len(losses) > 0 {
		return &losses[0]
	}
	return nil
}

func (v *view) recoveryTime() time.Duration { return deadlineOf(v.status.Plan, v.step().Deadline) }

// reportHealth warns of each Stack that loses requests, or has lost its traffic for that.
func reportHealth(b *change.Builder, v *view) {
	for _, stack := range v.onTrial() {
		if v.lost(stack) {
			b.Warn(v.set, v1.ReasonUnhealthy, "", "%s", v.live(stack).Diagnosis.Explain(v.name(stack)+" has lost its health"))
		} else if why := v.unhealthy(stack, v.gatedSize(stack)); why != "" && !v.unjudged() && !v.waking() {
			b.Warn(v.set, v1.ReasonUnhealthy, EventUnhealthy, "%s is unhealthy, as %s. It keeps its traffic, as %s: abort",
				v.name(stack), why, v.whyOnlyWarned())
		}
	}
	reportDeadStable(b, v)
}

// reportDeadStable warns of a stable Stack that cannot answer its requests while no attempt could help it.
func reportDeadStable(b *change.Builder, v *view) {
	stable := v.stable()
	if v.state != Idle && v.state != Settling || stable == none || v.weights[stable] == 0 || !v.o.Dead(stable) {
		return
	}
	if v.set.Spec.Replicas != nil && (v.parked() || v.live(stable).Diagnosis.Why == "") {
		return // Unless its pods tell of trouble, it may just have been scaled up from zero.
	}
	units := v.o.Stacks[stable].Workload.Traits().Units
	message := v.live(stable).Diagnosis.Explain(v.name(stable) + " has traffic and no ready " + units)
	if previous := v.wayBack(); previous != none && previous != stable {
		message += ". The command rollback returns to " + v.name(previous)
	}
	b.Warn(v.set, v1.ReasonUnhealthy, EventUnhealthy, "%s", message)
}

func (v *view) whyOnlyWarned() string {
	if v.status.Overridden {
		return "spec.traffic sets the weights"
	}
	if v.status.Forced {
		return "the rollback is forced"
	}
	return "this attempt began under an earlier controller or with earlier CRDs"
}
