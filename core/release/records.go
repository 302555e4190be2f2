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
		s := &m.o.Stacks[stack]
		m.status.History = append(m.status.History, v1.ReleaseRecord{Stack: s.Name, UID: s.UID})
	}
	return m.record(stack)
}

// openRecord begins a Stack's record of a new attempt, at the end of the history.
func (m *machine) openRecord(stack int) {
	record := *m.recordFor(stack)
	record.ReleaseResult = v1.ReleaseResult{Outcome: v1.OutcomeProgressing, Attempt: m.status.Attempt, StartedAt: m.now()}
	others := slices.DeleteFunc(m.status.History, func(other v1.ReleaseRecord) bool { return other.UID == record.UID })
	m.status.History = slices.Concat(others, []v1.ReleaseRecord{record})
}

// makeStable records a new stable Stack. The one before it counts as failed only if the spec still names it.
func (m *machine) makeStable(stack int, reason v1.Reason) {
	name := m.name(stack)
	for i := range m.status.History {
		previous := &m.status.History[i]
		switch {
		case previous.Outcome != v1.OutcomeStable:
		case previous.NeverReady && previous.Stack != name:
			previous.Outcome = v1.OutcomeAborted
			previous.Reason, previous.Message = v1.ReasonNeverReady, "it was never ready, and gave way to "+name
		case previous.Stack == m.status.Target && reason == v1.ReasonRolledBack:
			previous.Outcome = v1.OutcomeRolledBack
			previous.Reason, previous.Message = reason, "it was rolled back to "+name
		default:
			previous.Outcome = v1.OutcomeReplaced
			previous.Message = "it was replaced by " + name
		}
	}
	record := m.recordFor(stack)
	record.Outcome = v1.OutcomeStable
	record.Reason, record.Message = reason, ""
	record.FinishedAt = m.now()
	record.WasStable, record.NeverReady = true, false
	m.status.Stable = name
}

func (m *machine) forgetOldStacks() {
	removed := 0
	for i, record := range slices.Backward(m.status.History) {
		if at, exists := m.o.StackIndex(record.Stack); exists && m.o.Stacks[at].UID == record.UID {
			continue
		}
		removed++
		if removed > keptAfterRemoval {
			m.status.History = slices.Delete(m.status.History, i, i+1)
		}
	}
}
