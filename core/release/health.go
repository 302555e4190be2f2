package release

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/workload"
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
	if live.Podless || hasShare(live.Serving(), size, healthPercent(v.set, v.status.Plan)) || v.o.Unseen(stack) {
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
func (v *view) lost(stack int) bool {
	isStack := func(loss v1.Loss) bool { return loss.Stack == v.name(stack) }
	return v.status.Health != nil && slices.ContainsFunc(v.status.Health.Lost, isStack)
}

// recovering returns the oldest loss that stands, or nil.
func (v *view) recovering() *v1.Loss {
	if health := v.status.Health; health != nil && len(health.Lost) > 0 {
		return &health.Lost[0]
	}
	return nil
}

func (v *view) recoveryTime() time.Duration { return deadlineOf(v.status.Plan, v.step().Deadline) }

// followHealth records each loss and each recovery, and aborts for a loss that is one too many or lasts too long.
func (m *machine) followHealth() {
	health, stacks := m.status.Health, m.onTrial()
	if health == nil || stacks == nil {
		return
	}
	// Weights by hand or by force are a person's to mend. An arm that has ended needs no recovery.
	health.Lost = slices.DeleteFunc(health.Lost, func(loss v1.Loss) bool {
		return m.status.Overridden || !slices.ContainsFunc(stacks, func(i int) bool { return m.name(i) == loss.Stack })
	})
	if live := m.live(m.candidate()); live.Size > 0 {
		// Once it has shrunk, growing again must not count against it.
		health.GatedReplicas = min(health.GatedReplicas, live.Size)
	}
	for _, stack := range stacks {
		if m.state.Advancing() && !m.status.Overridden && !m.status.Forced {
			m.followHealthOf(stack)
		}
	}
	if len(health.Lost) == 0 {
		health.Lost = nil
	}
}

func (m *machine) followHealthOf(stack int) {
	health, name := m.status.Health, m.name(stack)
	if !m.lost(stack) {
		why := m.unhealthy(stack, m.gatedSize(stack))
		if why == "" {
			return
		}
		health.Lost = append(health.Lost, v1.Loss{Stack: name, Since: *m.now()})
		m.status.StepRoutedAt, m.status.BackgroundUntil = nil, nil
		m.warn(EventUnhealthy, "%s is unhealthy, and loses its traffic: %s", name, why)
	}
	at := slices.IndexFunc(health.Lost, func(loss v1.Loss) bool { return loss.Stack == name })
	loss, lacking := &health.Lost[at], m.lackingToRecover(stack)
	cold := m.startingCold()
	if !cold {
		m.judgeLoss(loss, m.live(stack).Diagnosis.Cause, lacking == "")
	}
	switch {
	case loss.Cause == v1.LossByFailure && health.Losses > m.lossLimit():
		m.abort(Failure, v1.ReasonUnhealthy, m.tooManyLosses(stack))
	case lacking == "":
		health.Lost = slices.Delete(health.Lost, at, at+1)
		m.restartStep(name)
	case !cold && m.elapsed(&loss.Since, m.recoveryTime()):
		message := fmt.Sprintf("%s lost its health and did not recover within %s: %s", name, m.recoveryTime(), lacking)
		m.abort(Failure, v1.ReasonUnhealthy, message)
	}
}

// judgeLoss counts a loss once, unless the pods show an eviction. The traffic does not wait for that verdict.
func (m *machine) judgeLoss(loss *v1.Loss, cause workload.Cause, recovered bool) {
	unexplained := loss.Cause == "" && (cause == workload.Unknown || recovered)
	switch {
	case loss.Cause == v1.LossByFailure:
	case cause == workload.Evicted:
		loss.Cause = v1.LossByEviction
	case cause == workload.Failed && !recovered || unexplained:
		loss.Cause = v1.LossByFailure
		m.status.Health.Losses++
	}
}

func (v *view) tooManyLosses(stack int) string {
	message := v.name(stack) + " turned unhealthy during its watch"
	if v.state != Watching {
		message = fmt.Sprintf("%s lost its health, which is loss %d with spec.release.health.lossLimit at %d",
			v.name(stack), v.status.Health.Losses, v.lossLimit())
	}
	return v.live(stack).Diagnosis.Explain(message)
}

// lackingToRecover says what keeps a lost Stack from having traffic again. It is empty if nothing does.
func (v *view) lackingToRecover(stack int) string {
	size := v.goal(nil).stacks[stack].Size
	// A rollback does not wait for every unit in the first place.
	if v.state == RollingBack && v.healthyRefuge(stack, size) && gate.CheckRefuge(v.o, stack).None() {
		return ""
	}
	return v.shortfall(stack, size)
}

// restartStep gives a step its whole deadline again after a recovery. Its wait starts once it is routed.
func (m *machine) restartStep(recovered string) {
	m.status.StepStartedAt, m.status.StepMet = m.now(), false
	m.tell(EventRecovered, "%s has recovered, and %s starts again", recovered, m.stepName())
	if m.state == RollingBack {
		m.status.Health.GatedReplicas = 0 // It may not have passed the gate.
	}
}

// noteGated records the size at which the candidate passes the gate, before it is given traffic for it.
func (m *machine) noteGated(size desired.Size) {
	if health, candidate := m.status.Health, m.candidate(); health != nil && m.shortfall(candidate, size) == "" {
		health.GatedReplicas = m.live(candidate).Size
	}
}

// checkNotRecovering refuses a command that would move the release on.
func (v *view) checkNotRecovering() error {
	if loss := v.recovering(); loss != nil {
		return fmt.Errorf("%s is unhealthy: wait for it to recover, or abort", loss.Stack)
	}
	return nil
}

// reportHealth warns of each Stack that loses requests, or has lost its traffic for that.
func reportHealth(b *change.Builder, v *view) {
	for _, stack := range v.onTrial() {
		if v.lost(stack) {
			b.Warn(v.set, v1.ReasonUnhealthy, "", "%s", v.live(stack).Diagnosis.Explain(v.name(stack)+" has lost its health"))
		} else if why := v.unhealthy(stack, v.gatedSize(stack)); why != "" && !v.unjudged() {
			b.Warn(v.set, v1.ReasonUnhealthy, EventUnhealthy, "%s is unhealthy, as %s. It keeps its traffic, as %s: abort",
				v.name(stack), why, v.whyOnlyWarned())
		}
	}
	stable := v.stable()
	if v.state != Idle && v.state != Settling || stable == none || v.weights[stable] == 0 || !v.o.Dead(stable) {
		return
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
