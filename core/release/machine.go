package release

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// machine changes a copy of the recorded status.
type machine struct {
	view
	events []change.Event
}

// Advance returns the next status of a StackSet that has spec.release, and the events that tell
// of the change. It returns nil if the recorded status still holds.
func Advance(scene *Scene) (*v1.ReleaseStatus, []change.Event) {
	set := scene.Container.StackSet
	m := &machine{view: view{Scene: scene, set: set, status: set.Status.Release.DeepCopy()}}
	first := m.status == nil
	if first {
		m.status = &v1.ReleaseStatus{}
	}
	if m.active() && (Validate(m.status.Plan) != nil || m.status.BaseReplicas < 1 || m.status.BaseReplicas > maxReplicas) {
		m.finish() // Only a status that was edited by hand can be so.
		m.status.Pending = true
	}
	m.followLosses(first)
	m.followVersion()
	m.followEdits(first)
	m.followRuns()
	m.followCommands(first)
	m.progress()
	m.label()
	m.forgetOldStacks()
	if reflect.DeepEqual(m.status, set.Status.Release) {
		return nil, nil
	}
	return m.status, m.events
}

// followLosses deals with a stable Stack or candidate that is not there.
func (m *machine) followLosses(first bool) {
	if m.moving() && m.known(m.status.Candidate) == none {
		m.abort(v1.ReasonCandidateDeleted, "the Stack was deleted")
	}
	if m.known(m.status.Stable) != none {
		return
	}
	// When the plan arrives in the middle of a switch by hand, the newer Stack has yet to pass its steps.
	spared := none
	if first {
		spared = m.find(m.Container.CurrentStack)
	}
	m.elect(spared)
	switch {
	case m.moving() && m.status.Stable == m.status.Candidate:
		m.settle()
	case m.active() && (m.status.Stable == "" || !m.moving()):
		m.finish()
	}
}

// elect makes the Stack with the most traffic stable. One that has failed, or is spared, comes last.
func (m *machine) elect(spared int) {
	best, bestRank := none, traffic.Weight(0)
	for i, weight := range m.Weights {
		rank := weight
		if weight > 0 && i != spared && !Failed(m.record(i)) {
			rank += traffic.Total
		}
		if s := &m.Container.Stacks[i]; rank > bestRank && !s.Leaving() && !s.IsArm() {
			best, bestRank = i, rank
		}
	}
	if best == none {
		m.status.Stable = ""
	} else if best != m.known(m.status.Stable) {
		m.makeStable(best, v1.ReasonServing)
	}
}

// followVersion acts on a change of the Stack that the spec names, and not on the name itself:
// after a rollback by command, the spec still names the Stack that was left.
func (m *machine) followVersion() {
	if current := m.Container.CurrentStack; m.status.Target != current {
		// A candidate that was given traffic by hand has not passed its steps, unless it was given all.
		if stable := m.known(m.status.Stable); m.status.Overridden && (!m.moving() || stable == none || m.Weights[stable] == 0) {
			m.elect(none)
		}
		m.status.Overridden = false
		if m.moving() && m.status.Candidate == m.status.Stable {
			m.finish()
		}
		if m.moving() && m.status.Candidate != current {
			m.abort(v1.ReasonSuperseded, "the spec went on to "+current)
		}
		m.status.Target, m.status.Pending = current, !m.moving()
	}
	target := m.find(m.status.Target)
	if !m.status.Pending || target == none || m.status.Stable == "" || m.moving() {
		return
	}
	record := m.record(target)
	// Being superseded is no verdict on a Stack, so naming it again is enough to try again.
	if m.status.Target == m.status.Stable || Failed(record) && record.Reason != v1.ReasonSuperseded {
		m.status.Pending = false
	} else if rollback := record != nil && record.WasStable; m.obstacle(target, rollback) == nil {
		m.start(target, rollback)
	}
}

// followEdits acts on changes of spec.release and spec.traffic.
func (m *machine) followEdits(first bool) {
	// A generation is reported as observed only after what it means for the release is recorded.
	if !first && m.set.Status.ObservedGeneration == m.set.Generation {
		return
	}
	if hash := model.Hash(m.set.Spec.Release); hash != m.status.PlanHash {
		m.status.PlanHash = hash
		if m.moving() && !stageOf(m.status).last && hash != model.Hash(m.status.Plan) {
			m.status.Held = v1.ReasonPlanChanged
		}
	}
	hash := TrafficHash(m.set)
	edited := hash != m.status.TrafficHash && slices.ContainsFunc(m.set.Spec.Traffic, func(entry v1.DesiredTraffic) bool { return entry.Weight != 0 })
	if m.status.TrafficHash = hash; first {
		// Adding a plan moves no traffic between Stacks that share it.
		target := m.find(m.status.Target)
		edited = target != none && m.Weights[target] > 0 && m.Weights[target] < traffic.Total
	}
	if edited {
		if m.active() && !m.moving() {
			m.finish()
		}
		m.status.Overridden, m.status.StepRoutedAt = true, nil
	}
}

// TrafficHash identifies a StackSet's spec.traffic.
func TrafficHash(set *v1.StackSet) string {
	if len(set.Spec.Traffic) == 0 {
		return ""
	}
	return model.Hash(set.Spec.Traffic)
}

// planFor returns the plan that a new attempt would follow.
func (v *view) planFor(rollback bool) *v1.Release {
	plan := v.set.Spec.Release.DeepCopy()
	if rollback {
		plan.Steps, plan.Analysis = nil, nil
	}
	return plan
}

// obstacle says why an attempt cannot start, if so.
func (v *view) obstacle(candidate int, rollback bool) error {
	plan := v.planFor(rollback)
	if err := Validate(plan); err != nil {
		return err
	}
	for i := range plan.Steps {
		trial := v.trial(&stage{Step: plan.Steps[i]})
		if trial.Candidate = candidate; trial.Stable == none {
			return fmt.Errorf("there is no stable Stack for %s to take over from", v.name(candidate))
		}
		if err := v.Table.Supports(trial); err != nil {
			return fmt.Errorf("spec.release.steps[%d]: %w", i, err)
		}
	}
	return v.checkExperiments(plan, v.status.Stable, v.name(candidate))
}

func (m *machine) start(candidate int, rollback bool) {
	status := m.status
	// An attempt that is under way may have shrunk the stable Stack, so its base still stands.
	if !m.active() {
		status.BaseReplicas = m.sizeOf(m.known(status.Stable), candidate)
	}
	m.closeRuns()
	status.Attempt, status.Reruns = status.Attempt+1, 0
	status.Candidate, status.Plan, status.Rollback = m.name(candidate), m.planFor(rollback), rollback
	status.Phase, status.Pending, status.Held, status.Overridden = v1.PhaseProgressing, false, "", false
	m.open(candidate)
	if rollback {
		m.tell(EventRollingBack, "rolling back from %s to %s", status.Stable, status.Candidate)
	} else {
		m.tell(EventStarted, "releasing %s in %d steps, from %d replicas of %s", status.Candidate, len(status.Plan.Steps), status.BaseReplicas, status.Stable)
	}
	m.enter(1)
}

// sizeOf returns the stable Stack's size. One without pods has none, so the candidate's own stands in.
func (m *machine) sizeOf(stable, candidate int) int32 {
	size := m.Live[stable].Size
	if m.Live[stable].Podless {
		stable, size = candidate, 0
	}
	if size == 0 {
		size = ptr.Deref(m.Container.Stacks[stable].Spec.Replicas, 1)
	}
	return min(max(size, 1), maxReplicas)
}

func (m *machine) enter(step int32) {
	status := m.status
	status.Step, status.StepStartedAt, status.WaitingSince = step, m.Stored(), nil
	status.StepMet, status.StepApproved, status.StepRoutedAt = false, false, nil
	if status.StepRun = nil; stageOf(status).last {
		m.closeRuns()
	}
	switch st := stageOf(status); {
	case !st.last:
		m.tell(EventStep, "%s is at step %d of %d: %d replicas, %s%% of the traffic", status.Candidate, step, len(status.Plan.Steps), st.size, st.weight)
	case !status.Rollback:
		m.tell(EventPromoting, "%s is to take all traffic", status.Candidate)
	}
}

func (m *machine) abort(reason v1.Reason, message string) {
	status := m.status
	for i := range status.History {
		if record := &status.History[i]; record.Stack == status.Candidate && record.Outcome == v1.OutcomeProgressing {
			record.Outcome, record.Reason, record.Message, record.FinishedAt = v1.OutcomeAborted, reason, change.Plain(message), m.Stored()
		}
	}
	status.Phase, status.Reason, status.WaitingSince = v1.PhaseAborting, reason, m.Stored()
	status.Held, status.Overridden = "", false
	m.closeRuns()
	m.tell(EventAborting, "aborting the release of %s: %s", status.Candidate, message)
	m.events[len(m.events)-1].Warning = reason != v1.ReasonSuperseded
}

// settle keeps a Stack that has become stable at the base size until all its pods are ready.
func (m *machine) settle() {
	m.status.Phase, m.status.WaitingSince, m.status.Held, m.status.Overridden = v1.PhaseSettling, m.Stored(), "", false
	m.closeRuns()
	m.tell(EventSucceeded, "%s is stable", m.status.Stable)
}

// finish ends an attempt, and with it every override of a size.
func (m *machine) finish() {
	status := m.status
	status.Plan, status.Rollback, status.Held, status.WeightsHash = nil, false, "", ""
	status.StepStartedAt, status.StepRoutedAt, status.WaitingSince, status.WeightsSince = nil, nil, nil, nil
	status.StepMet, status.StepApproved, status.Reruns = false, false, 0
	m.closeRuns()
}
