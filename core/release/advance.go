package release

import (
	"reflect"
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// machine changes a copy of the recorded status. Its state changes only through fire.
type machine struct {
	view
	// first means that there was no status, as spec.release has just been set.
	first  bool
	events []change.Event
	// notifications has yet to be numbered and addressed.
	notifications []v1.Notification
}

// Advance returns the next status of a StackSet that has spec.release, and the events and
// notifications that tell of the change. It returns nil if the recorded status still holds.
func Advance(scope *change.Scope, o *observed.State) (*v1.ReleaseStatus, []change.Event, []v1.Notification) {
	recorded := o.StackSet.Status.Release
	m := &machine{view: newView(scope, o, recorded.DeepCopy()), first: recorded == nil}

	// Each of these looks for one sort of trigger, and fires those that it finds. What has happened to the Stacks,
	// the spec and the experiments comes first, so that a command meets the true state. Steps pass last,
	// so that none passes in the same moment as something that would have stopped it.
	m.bindRecords()
	m.followDamage()
	m.followDeletions()
	m.followFirstStack()
	m.followVersion()
	m.followEdits()
	m.followScaling()
	m.followWaking()
	m.followRuns()
	m.followColdStart()
	m.followHealth()
	m.followCommands()
	m.followReferent()
	m.followParking()
	m.followProgress()

	m.label()
	m.forgetOldStacks()
	if reflect.DeepEqual(m.status, recorded) {
		return nil, nil, nil
	}
	m.announcePause()
	for i := range m.notifications {
		m.notifications[i].Command = m.commandFor(&m.notifications[i])
	}
	return m.status, m.events, m.notifications
}

// followDamage starts afresh from a status that cannot be followed. Only one that was edited by hand can be so.
func (m *machine) followDamage() {
	if m.state == Idle {
		return
	}
	if base := m.status.BaseReplicas; Validate(m.status.Plan) != nil || base < 1 || base > maxReplicas {
		m.fire(Abandoned)
		m.status.Pending = true
	}
}

// followDeletions deals with a candidate or a stable Stack that is not there.
func (m *machine) followDeletions() {
	if m.state.Advancing() && m.candidate() == none {
		m.abort(Failure, v1.ReasonCandidateDeleted, "the Stack was deleted")
	}
	if m.stable() != none {
		return
	}
	// When the plan arrives in the middle of a switch by hand, the newer Stack has yet to pass its steps.
	untested := none
	if m.first {
		untested = m.o.FindVersion(m.o.CurrentStack)
	}
	if !m.electRevision() {
		m.elect(untested)
	}
	switch {
	case m.state.Advancing() && m.status.Stable == m.status.Candidate:
		m.fire(StableReplaced)
	case !m.state.Advancing() || m.status.Stable == "":
		m.fire(Abandoned)
	}
}

// elect makes the Stack with the most traffic stable. One that has failed, or is untested, comes last.
func (m *machine) elect(untested int) {
	if m.awaitsFirst() {
		return // No Stack has any, and the first one stays the one that is waited for.
	}
	best, bestRank := none, traffic.Weight(0)
	for i, weight := range m.weights {
		rank := weight
		if weight > 0 && i != untested && !history.Failed(m.record(i)) {
			rank += traffic.Total
		}
		if rank > bestRank && m.o.Stacks[i].IsVersion() {
			best, bestRank = i, rank
		}
	}
	if best == none {
		m.status.Stable = ""
	} else if best != m.stable() {
		// Workers have been at work without any weight.
		first := m.nothingHasServed() && (!model.RunsWorkers(m.set) || m.live(best).Dead())
		m.makeStable(best, v1.ReasonServing)
		if first {
			m.markNeverReady(best)
		}
	}
}

// followVersion acts on a change of the Stack that the spec names, and not on the name itself:
// after a rollback by command, the spec still names the Stack that was left.
func (m *machine) followVersion() {
	if m.status.Target != m.o.CurrentStack {
		m.changeTarget(m.o.CurrentStack)
	}
	target := m.target()
	if !m.status.Pending || target == none || m.status.Stable == "" || m.state.Advancing() {
		return
	}
	// Being superseded is no verdict on a Stack, so naming it again is enough to try again.
	record := m.record(target)
	rejected := history.Failed(record) && record.Reason != v1.ReasonSuperseded
	if rejected || m.status.Target == m.status.Stable {
		m.status.Pending = false
		return
	}
	if rollback := m.wasStable(target); m.obstacle(target, rollback) == nil {
		m.start(target, rollback)
	}
}

// changeTarget ends any override, and any attempt for another Stack.
func (m *machine) changeTarget(target string) {
	if m.status.Overridden {
		// A candidate that was given traffic by hand has not passed its steps, unless it was given all.
		if stable := m.stable(); !m.state.Advancing() || stable == none || m.weights[stable] == 0 {
			m.elect(none)
		}
		m.status.Overridden = false
	}
	if m.state.Advancing() && m.status.Candidate == m.status.Stable {
		m.fire(Abandoned)
	}
	m.cutWatchShort(target)
	if m.status.Candidate != target {
		m.abort(Superseded, v1.ReasonSuperseded, "the spec went on to "+target)
	}
	m.status.Target = target
	m.status.Pending = !m.state.Advancing()
}

// followEdits acts on changes of spec.release and spec.traffic.
func (m *machine) followEdits() {
	// A generation is reported as observed only after what it means for the release is recorded.
	if !m.first && m.set.Status.ObservedGeneration == m.set.Generation {
		return
	}
	if hash := model.Hash(m.set.Spec.Release); hash != m.status.PlanHash {
		m.status.PlanHash = hash
		if m.state == Stepping && hash != model.Hash(m.status.Plan) {
			m.status.Held = v1.ReasonPlanChanged
		}
	}
	overridden := m.weightsSetByHand()
	m.status.TrafficHash = TrafficHash(m.set)
	if overridden {
		m.endRestoredPause()
		m.fire(Overridden)
		m.status.Overridden = true
		m.status.StepRoutedAt = nil
	}
}

// weightsSetByHand reports whether a person has just taken the weights over.
func (m *machine) weightsSetByHand() bool {
	if m.first {
		// Adding a plan moves no traffic between Stacks that share it.
		target := m.target()
		return target != none && m.weights[target] > 0 && m.weights[target] < traffic.Total
	}
	return overrides(m.set, m.status)
}

// overrides reports whether spec.traffic asks for weights, and is not the one that the release has recorded.
func overrides(set *v1.StackSet, status *v1.ReleaseStatus) bool {
	hasWeight := func(entry v1.DesiredTraffic) bool { return entry.Weight != 0 }
	return TrafficHash(set) != status.TrafficHash && slices.ContainsFunc(set.Spec.Traffic, hasWeight)
}

// FollowsSpecTraffic reports whether spec.traffic sets the weights, or will once the controller has seen it.
// From when spec.release is set, and even after it is removed, only a change of spec.traffic is followed.
func FollowsSpecTraffic(set *v1.StackSet) bool {
	status := set.Status.Release
	switch {
	case status == nil:
		return set.Spec.Release == nil
	case set.Spec.Release == nil:
		return TrafficHash(set) != status.TrafficHash
	}
	return status.Overridden || overrides(set, status)
}

// TrafficHash identifies a StackSet's spec.traffic.
func TrafficHash(set *v1.StackSet) string {
	if len(set.Spec.Traffic) == 0 {
		return ""
	}
	return model.Hash(set.Spec.Traffic)
}
