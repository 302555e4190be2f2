package release

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// fire takes the transition that the table has for a trigger, and reports whether there is one.
func (m *machine) fire(trigger Trigger) bool {
	next, allowed := m.state.On(trigger)
	if !allowed {
		return false
	}
	m.state = next
	switch next {
	case Stepping:
		m.enterStep()
	case Promoting, RollingBack:
		m.enterPromotion()
	case Watching:
		m.enterWatch()
	case Settling:
		m.enterSettling()
	case Aborting:
		m.beginEnding()
	case Idle:
		m.enterIdle()
	}
	return true
}

func (m *machine) now() *metav1.Time { return m.scope.Clock.Stored() }

func (m *machine) enterStep() {
	status := m.status
	m.rebase()
	m.resetStep(status.Step + 1)
	step := m.step()
	m.tell(EventStep, "%s is at step %d of %d: %d replicas, %s%% of the traffic",
		status.Candidate, status.Step, len(status.Plan.Steps), step.size, step.weight)
}

// enterPromotion goes to the step after the last, which gives the candidate the base size and all traffic.
func (m *machine) enterPromotion() {
	m.rebase()
	m.resetStep(promotionStep(m.status.Plan))
	m.closeRuns()
	if !m.status.Rollback {
		m.tell(EventPromoting, "%s is to take all traffic", m.status.Candidate)
	}
}

func (m *machine) resetStep(number int32) {
	status := m.status
	status.Step = number
	status.StepStartedAt = m.now()
	status.StepRoutedAt, status.WaitingSince = nil, nil
	status.StepMet, status.StepApproved = false, false
	status.StepRun = nil
}

func (m *machine) enterSettling() {
	m.beginEnding()
	m.status.Forced = false
	m.tell(EventSucceeded, "%s is stable", m.status.Stable)
	m.announceStable()
}

// beginEnding drops all that was about the candidate's steps, and starts the wait for the stable Stack.
func (m *machine) beginEnding() {
	m.status.WaitingSince = m.now()
	m.status.Health = nil
	m.lift()
	m.closeRuns()
}

// lift ends a pause and an override.
func (m *machine) lift() {
	m.endRestoredPause()
	m.status.Held = ""
	m.status.Overridden = false
}

// enterIdle ends an attempt, and with it every size that the release has set.
func (m *machine) enterIdle() {
	status := m.status
	status.Plan = nil
	status.Rollback, status.Forced = false, false
	status.Health = nil
	status.Held, status.Restored = "", nil
	status.Reruns, status.Parking = 0, ""
	status.StepStartedAt, status.StepRoutedAt, status.WaitingSince = nil, nil, nil
	status.StepMet, status.StepApproved = false, false
	status.WeightsHash, status.WeightsSince = "", nil
	m.closeRuns()
}

// abort fires a trigger that leads to Aborting and, if it has effect, records why.
// A candidate that has been promoted and is being watched is not aborted but rolled back.
func (m *machine) abort(trigger Trigger, reason v1.Reason, message string) bool {
	watched := m.state == Watching
	if !m.fire(trigger) {
		return false
	}
	status := m.status
	status.Reason = reason
	status.Forced = false
	report := m.warn
	if trigger == Superseded {
		report = m.tell
	}
	outcome := v1.OutcomeAborted
	if watched {
		outcome = v1.OutcomeRolledBack
		report(EventRollingBack, "rolling back from %s to %s: %s", status.Candidate, status.Stable, message)
		m.announce(v1.OccasionRolledBack, status.Candidate, reason,
			"%s is rolled back to %s: %s", status.Candidate, status.Stable, message)
	} else {
		report(EventAborting, "aborting the release of %s: %s", status.Candidate, message)
		m.announce(v1.OccasionAborted, status.Candidate, reason,
			"the release of %s is aborted: %s", status.Candidate, message)
	}
	for i := range status.History {
		if record := &status.History[i]; record.Stack == status.Candidate && record.Outcome == v1.OutcomeProgressing {
			record.Outcome = outcome
			record.Reason, record.Message = reason, change.Plain(message)
			record.FinishedAt = m.now()
		}
	}
	return true
}

// start begins a new attempt, for which obstacle must have found nothing.
func (m *machine) start(candidate int, rollback bool) {
	status := m.status
	status.BaseReplicas = m.baseOfNext(candidate)
	health := &v1.HealthStatus{}
	if status.Health != nil && status.Candidate == m.name(candidate) && m.o.Routes.Shares[candidate].Serving {
		health.GatedReplicas = status.Health.GatedReplicas // It still has the traffic that it was gated for.
	}
	status.Attempt++
	status.Candidate = m.name(candidate)
	status.Plan = m.planFor(rollback)
	status.Rollback, status.Forced = rollback, false
	status.Health = health
	status.Step, status.Reruns = 0, 0
	status.Pending = false
	m.lift()
	m.closeRuns()
	m.openRecord(candidate)

	if rollback {
		m.tell(EventRollingBack, "rolling back from %s to %s", status.Stable, status.Candidate)
		m.fire(StartRollback)
		return
	}
	steps := len(status.Plan.Steps)
	m.tell(EventStarted, "releasing %s in %d steps, from %d replicas of %s",
		status.Candidate, steps, status.BaseReplicas, status.Stable)
	m.announce(v1.OccasionStarted, status.Candidate, "",
		"the release of %s has started, to take over from %s", status.Candidate, status.Stable)
	if steps == 0 {
		m.fire(StartWithoutSteps)
	} else {
		m.fire(Start)
	}
}

// planFor returns the plan that a new attempt would follow.
func (v *view) planFor(rollback bool) *v1.Release {
	plan := v.set.Spec.Release.DeepCopy()
	if rollback {
		plan.Steps, plan.Analysis, plan.Watch = nil, nil, nil
	}
	return plan
}

// obstacle says why an attempt cannot start, if so. All that a step would refuse is refused before the first.
func (v *view) obstacle(candidate int, rollback bool) error {
	plan := v.planFor(rollback)
	if err := cmp.Or(Validate(plan), v.o.Routes.CheckRelease(plan), v.checkReferent(candidate, rollback)); err != nil {
		return err
	}
	if len(plan.Steps) > 0 && v.stable() == none {
		return fmt.Errorf("there is no stable Stack for %s to take over from", v.name(candidate))
	}
	for i := range plan.Steps {
		if err := v.o.Routes.CheckMatchAndMirror(v.askedAtStep(plan, i, candidate)); err != nil {
			return fmt.Errorf("spec.release.steps[%d]: %w", i, err)
		}
	}
	return cmp.Or(
		v.checkUnitToSpare(plan, candidate, rollback), v.checkBackends(plan), v.checkExperiments(plan, v.name(candidate)),
	)
}
