package release

import (
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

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
	} else if m.status.Overridden && m.divided() {
		health.GatedReplicas = 0 // Weights by hand have stopped it.
	}
	for _, stack := range stacks {
		if m.state.Advancing() && m.judgesHealth() {
			m.followHealthOf(stack)
		}
	}
	if len(health.Lost) == 0 {
		health.Lost = nil
	}
}

func (v *view) judgesHealth() bool { return !v.status.Overridden && !v.status.Forced && !v.parked() }

func (m *machine) followHealthOf(stack int) {
	health, name := m.status.Health, m.name(stack)
	if !m.lost(stack) {
		why := m.unhealthy(stack, m.gatedSize(stack))
		// After a time at zero, the traffic leaves a candidate only once it has somewhere better to go.
		if why == "" || m.waking() && m.o.Dead(m.stable()) {
			return
		}
		health.Lost = append(health.Lost, v1.Loss{Stack: name, Since: *m.now()})
		m.status.StepRoutedAt, m.status.BackgroundUntil = nil, nil
		m.warn(EventUnhealthy, "%s is unhealthy, and loses its traffic: %s", name, why)
	}
	at := slices.IndexFunc(health.Lost, func(loss v1.Loss) bool { return loss.Stack == name })
	loss, lacking := &health.Lost[at], m.lackingToRecover(stack)
	cold := m.startingCold()
	if !cold && !m.waking() {
		m.judgeLoss(loss, stack, lacking == "")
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
func (m *machine) judgeLoss(loss *v1.Loss, stack int, recovered bool) {
	cause, unjudged := m.live(stack).Diagnosis.Cause, loss.Cause == ""
	unexplained := unjudged && (cause == workload.Unknown || recovered)
	switch {
	case loss.Cause == v1.LossByFailure:
	case cause == workload.Evicted:
		loss.Cause = v1.LossByEviction
	case cause == workload.Failed && !recovered || unexplained:
		loss.Cause = v1.LossByFailure
		m.status.Health.Losses++
	}
	if unjudged && loss.Cause != "" {
		m.announceLoss(stack, loss.Cause)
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
	g := v.goal(nil)
	// A rollback does not wait for every unit in the first place.
	if v.state == RollingBack && v.healthyRefuge(g, stack) && gate.CheckRefuge(v.o, stack).None() {
		return ""
	}
	return v.shortfall(stack, g.stacks[stack].Size)
}

// restartStep sizes a step anew after a recovery, and gives it its whole deadline. Its wait starts once it is routed.
func (m *machine) restartStep(recovered string) {
	m.rebase()
	m.status.StepStartedAt, m.status.StepMet = m.now(), false
	m.tell(EventRecovered, "%s has recovered, and %s starts again", recovered, m.stepName())
	if m.state == RollingBack {
		m.status.Health.GatedReplicas = 0 // It may not have passed the gate.
	}
}

// noteGated records the size at which the candidate passes the gate, before it is given traffic for it.
func (m *machine) noteGated(size desired.Size) {
	candidate := m.candidate()
	if m.shortfall(candidate, size) != "" {
		return
	}
	m.status.Parking = ""
	if health := m.status.Health; health != nil {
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
