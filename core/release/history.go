package release

import (
	"slices"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// keptAfterRemoval is how many removed Stacks stay in the history.
const keptAfterRemoval = 10

// recordFor returns a Stack's record, making one if need be. The pointer is good until the history next changes.
func (m *machine) recordFor(stack int) *v1.ReleaseRecord {
	if m.record(stack) == nil {
		s := &m.Container.Stacks[stack]
		m.status.History = append(m.status.History, v1.ReleaseRecord{Stack: s.Name, UID: s.UID})
	}
	return m.record(stack)
}

// open begins a Stack's record of a new attempt, at the end of the history.
func (m *machine) open(stack int) {
	record := *m.recordFor(stack)
	record.ReleaseResult = v1.ReleaseResult{Outcome: v1.OutcomeProgressing, Attempt: m.status.Attempt, StartedAt: m.Stored()}
	m.status.History = append(slices.DeleteFunc(m.status.History, func(other v1.ReleaseRecord) bool { return other.UID == record.UID }), record)
}

func (m *machine) makeStable(stack int, reason v1.Reason) {
	name := m.name(stack)
	for i := range m.status.History {
		previous := &m.status.History[i]
		switch {
		case previous.Outcome != v1.OutcomeStable:
		case previous.Stack == m.status.Target && reason == v1.ReasonRolledBack:
			previous.Outcome, previous.Reason, previous.Message = v1.OutcomeRolledBack, reason, "it was rolled back to "+name
		default:
			previous.Outcome, previous.Message = v1.OutcomeReplaced, "it was replaced by "+name
		}
	}
	record := m.recordFor(stack)
	record.Outcome, record.Reason, record.Message, record.FinishedAt, record.WasStable = v1.OutcomeStable, reason, "", m.Stored(), true
	m.status.Stable = name
}

// targetRecord returns the record of the Stack that the spec names, even if that has been deleted.
func (v *view) targetRecord() *v1.ReleaseRecord {
	if target := v.find(v.status.Target); target != none {
		return v.record(target)
	}
	for i, record := range slices.Backward(v.status.History) {
		if record.Stack == v.status.Target {
			return &v.status.History[i]
		}
	}
	return nil
}

// previous returns the Stack that was stable last before the present one.
func (v *view) previous() int {
	for _, record := range slices.Backward(v.status.History) {
		if record.Outcome == v1.OutcomeReplaced {
			return v.known(record.Stack)
		}
	}
	return none
}

func (m *machine) forgetOldStacks() {
	removed := 0
	for i, record := range slices.Backward(m.status.History) {
		if at, exists := m.Container.StackIndex(record.Stack); exists && m.Container.Stacks[at].UID == record.UID {
			continue
		}
		if removed++; removed > keptAfterRemoval {
			m.status.History = slices.Delete(m.status.History, i, i+1)
		}
	}
}
