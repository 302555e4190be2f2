package release

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/desired"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The first Stack has no other to take over from, so it is stable from the start. It is routed only once it is
// ready, and until then its record says NeverReady. A Stack without that mark counts as having been ready.

// nothingHasServed reports whether a Stack that became stable now would be the first.
func (v *view) nothingHasServed() bool {
	// A record without a UID is that of a Stack which a restore has not brought.
	wasStable := func(record v1.ReleaseRecord) bool { return record.WasStable && record.UID != "" }
	return !v.o.Routes.Serves() && !slices.ContainsFunc(v.status.History, wasStable)
}

func (m *machine) markNeverReady(stack int) {
	record := m.record(stack)
	record.NeverReady, record.WasStable = true, false
}

func (v *view) stableNeverReady() bool {
	record := v.record(v.stable())
	return record != nil && record.NeverReady
}

// awaitsFirst reports whether no Stack has been routed yet.
func (v *view) awaitsFirst() bool { return !v.o.Routes.Serves() && v.stableNeverReady() }

// followFirstStack records that the first Stack is ready. That is stored before the Stack is routed.
func (m *machine) followFirstStack() {
	if !m.stableNeverReady() {
		return
	}
	stable := m.stable()
	if m.o.Routes.Shares[stable].Weight > 0 || m.shortfall(stable, desired.Size{}) == "" {
		record := m.record(stable)
		record.NeverReady, record.WasStable = false, true
	}
}

// skipStepsIfFirstNeverReady promotes a ready candidate at once, as steps would protect a Stack that cannot serve.
func (m *machine) skipStepsIfFirstNeverReady() {
	if m.state != Stepping || !m.stableNeverReady() || m.status.Held != "" || m.status.Overridden {
		return
	}
	if candidate := m.candidate(); m.shortfall(candidate, m.goal(nil).stacks[candidate].Size) == "" {
		m.fire(StableNeverReady)
	}
}
