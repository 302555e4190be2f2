package release

import (
	"cmp"
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// An attempt that was under way at a restore is paused at the candidate's live weight. What had been approved,
// measured or waited for at its step is not known, so a person decides, and the step then starts anew.

// coldStart is how long after a restore a candidate that has yet to be ready keeps its traffic. The Stacks start
// side by side then, and which of them is ready a moment sooner is no reason to move any.
const coldStart = 30 * time.Second

// Restore returns the status of a StackSet that has lost its own, and the events that tell of it. past is what is
// known of the old one, or nil. It names Stacks whose UIDs have changed, and has a plan only if it is a whole status.
func Restore(scope *change.Scope, o *observed.State, past *v1.ReleaseStatus) (*v1.ReleaseStatus, []change.Event) {
	set := o.StackSet
	remembered := past != nil
	if !remembered {
		past = &v1.ReleaseStatus{TrafficHash: TrafficHash(set)}
	}
	m := &machine{view: newView(scope, o, &v1.ReleaseStatus{
		Stable: past.Stable, Target: o.CurrentStack, Attempt: past.Attempt, History: unbound(past.History),
		PlanHash: model.Hash(set.Spec.Release), TrafficHash: TrafficHash(set),
		Overridden: past.Overridden || overrides(set, past),
	})}
	m.bindRecords()
	m.setCommandsAside()
	if !remembered {
		m.elect(m.target())
	}
	if candidate := m.restoredCandidate(past, remembered); candidate != none && m.stable() != none {
		m.restoreAttempt(candidate, past)
	}
	// A Stack of their names that comes later is not the one that was being released, or that had passed.
	m.status.History = slices.DeleteFunc(m.status.History, func(record v1.ReleaseRecord) bool {
		return record.UID == "" && (record.Outcome == v1.OutcomeProgressing || record.Outcome == v1.OutcomeStable)
	})
	target, record := m.status.Target, m.targetRecord()
	rejected := history.Failed(record) && record.Reason != v1.ReasonSuperseded
	m.status.Pending = target != m.status.Stable && target != m.status.Candidate && !rejected
	if rejected && m.state == Idle {
		m.status.Candidate = target
	}
	m.label()
	return m.status, m.events
}

// unbound returns the last record of each name, without its UID.
func unbound(records []v1.ReleaseRecord) []v1.ReleaseRecord {
	var kept []v1.ReleaseRecord
	for _, record := range records {
		record.UID = ""
		kept = slices.DeleteFunc(kept, func(earlier v1.ReleaseRecord) bool { return earlier.Stack == record.Stack })
		kept = append(kept, record)
	}
	return kept
}

// bindRecords gives each restored record the UID of its Stack, as soon as that has arrived.
func (m *machine) bindRecords() {
	for i := range m.status.History {
		if record := &m.status.History[i]; record.UID == "" {
			if stack := m.o.FindVersion(record.Stack); stack != none && m.record(stack) == nil {
				record.UID = m.o.Stacks[stack].UID
				record.Command = Noted(m.o.Stacks[stack].Annotations[v1.AnnotationCommand])
			}
		}
	}
}

// setCommandsAside keeps the commands that were given before the restore from acting again.
func (m *machine) setCommandsAside() {
	for i := range m.o.Stacks {
		if text := m.o.Stacks[i].Annotations[v1.AnnotationCommand]; text != "" {
			m.recordFor(i).Command = Noted(text)
		}
	}
}

// restoredCandidate returns the Stack that was being released, or none. The record is written after the routes, so a
// Stack with traffic counts too. With no record at all, the one that the spec names may even have been aborted.
func (v *view) restoredCandidate(past *v1.ReleaseStatus, remembered bool) int {
	eligible := func(stack int) bool {
		return stack != none && stack != v.stable() && v.o.Stacks[stack].IsVersion() && !history.Failed(v.record(stack))
	}
	if named := v.o.FindVersion(past.Candidate); eligible(named) {
		return named
	}
	if target := v.target(); !remembered && eligible(target) {
		return target
	}
	heaviest := none
	for i, weight := range v.weights {
		if weight > 0 && eligible(i) && !v.status.Overridden && (heaviest == none || weight > v.weights[heaviest]) {
			heaviest = i
		}
	}
	return heaviest
}

func (m *machine) restoreAttempt(candidate int, past *v1.ReleaseStatus) {
	status, name := m.status, m.name(candidate)
	status.Rollback = m.wasStable(candidate) && (past.Rollback || past.Candidate != name)
	plan, step := past.Plan.DeepCopy(), past.Step
	if plan == nil || past.Candidate != name {
		plan, step = m.planFor(status.Rollback), 0
	}
	if Validate(plan) != nil {
		plan = &v1.Release{} // The pause needs no steps, and the fault is reported as usual.
	}
	// A new number keeps earlier commands and experiments apart from this attempt's.
	status.Attempt++
	status.Candidate, status.Plan = name, plan
	if !status.Rollback {
		status.Target = name
	}
	status.BaseReplicas = min(max(m.baseSize(candidate), past.BaseReplicas), maxReplicas)
	if plan.MaxSurge != nil && past.BaseReplicas == 0 {
		status.BaseReplicas = max(status.BaseReplicas, m.ownSize(m.stable()))
	}
	m.openRecord(candidate)
	if step < 1 {
		step = m.reachedStep(past)
	}
	m.resetStep(min(step, promotionStep(plan)))
	m.state, status.StepMet = StateOf(status), true
	if status.Overridden {
		status.Health = &v1.HealthStatus{}
		return
	}
	weight := m.weights[candidate]
	routed := stepOf(status).weight == weight && m.o.Routes.Shares[candidate].Serving
	status.Held, status.Restored = v1.ReasonRestored, &v1.RestoredStatus{Weight: weight.AsPercent(), Routed: routed}
}

// reachedStep returns the earliest step that explains what the routes send the candidate. They
// are evidence only if the release has set them, and under the plan that it has now.
func (v *view) reachedStep(past *v1.ReleaseStatus) int32 {
	plan, candidate := v.status.Plan, v.candidate()
	if v.status.Overridden || past.PlanHash != "" && past.PlanHash != model.Hash(plan) {
		return 1
	}
	reached, onlyTried := promotionStep(plan), v.weights[candidate] == 0 && v.o.Routes.Shares[candidate].Serving
	for number := range int32(len(plan.Steps)) {
		step := resolveStep(plan, number+1, v.status.BaseReplicas)
		if onlyTried && step.weight == 0 && (len(step.Match) > 0 || step.Mirror > 0) {
			return number + 1
		}
		if step.weight >= v.weights[candidate] {
			reached = min(reached, number+1)
		}
	}
	return reached
}

// restored reports whether the attempt is in the pause after a restore. Older CRDs keep only Held.
func (v *view) restored() bool {
	return v.status.Restored != nil || v.status.Held == v1.ReasonRestored
}

// restoredStep returns a step as it is live: with the candidate's weight,
// no more units than that has, no experiment, and no match or mirror that the routes lacked.
func (v *view) restoredStep(step resolvedStep) resolvedStep {
	live := resolvedStep{Step: v1.Step{Deadline: step.Deadline, Approve: step.Approve}, size: step.size}
	if candidate := v.candidate(); candidate != none {
		live.weight = v.weights[candidate]
		live.size = min(step.size, cmp.Or(v.live(candidate).Size, step.size))
	}
	if restored := v.status.Restored; restored != nil {
		live.weight = min(max(traffic.FromPercent(restored.Weight), 0), traffic.Total)
		if restored.Routed {
			live.Match, live.Mirror = step.Match, step.Mirror
		}
	}
	return live
}

// followColdStart begins to judge a restored candidate's health once it has been ready, or has had the time for that.
func (m *machine) followColdStart() {
	status := m.status
	if !m.unjudged() || m.onTrial() == nil || m.parked() {
		return
	}
	candidate := m.candidate()
	if m.shortfall(candidate, m.goal(nil).stacks[candidate].Size) == "" {
		status.Health = &v1.HealthStatus{GatedReplicas: m.live(candidate).Size}
	} else if m.elapsed(status.StepStartedAt, coldStart) {
		status.Health = &v1.HealthStatus{}
	}
}

// startingCold reports whether the candidate has yet to be ready after a restore. That is no failure of its own.
func (v *view) startingCold() bool {
	return v.restored() && (v.status.Health == nil || v.status.Health.GatedReplicas == 0)
}

// unjudged reports whether the candidate is within the time that it has to start after a restore.
func (v *view) unjudged() bool { return v.status.Restored != nil && v.status.Health == nil }

// endRestoredPause lets the step start anew, as the plan has it.
func (m *machine) endRestoredPause() {
	status := m.status
	if !m.restored() {
		return
	}
	if m.state.Advancing() {
		status.StepStartedAt, status.StepRoutedAt, status.StepMet = m.now(), nil, false
		if status.Restored != nil {
			status.Health = cmp.Or(status.Health, &v1.HealthStatus{})
		}
	}
	status.Held, status.Restored = "", nil
}
