package release

import (
	"fmt"

	"github.com/stackshift-io/stackshift/core/change"
)

// EventPrefix starts the reason of every event of a release.
const EventPrefix = "Release"

// The reasons of a release's events.
const (
	EventStarted        change.EventReason = "ReleaseStarted"
	EventStep           change.EventReason = "ReleaseStepStarted"
	EventPaused         change.EventReason = "ReleasePaused"
	EventApproved       change.EventReason = "ReleaseApproved"
	EventResumed        change.EventReason = "ReleaseResumed"
	EventPromoting      change.EventReason = "ReleasePromoting"
	EventWatching       change.EventReason = "ReleaseWatching"
	EventUnhealthy      change.EventReason = "ReleaseUnhealthy"
	EventRecovered      change.EventReason = "ReleaseRecovered"
	EventSucceeded      change.EventReason = "ReleaseSucceeded"
	EventRollingBack    change.EventReason = "ReleaseRollingBack"
	EventAborting       change.EventReason = "ReleaseAborting"
	EventAborted        change.EventReason = "ReleaseAborted"
	EventCommandRefused change.EventReason = "ReleaseCommandRefused"
	EventStalled        change.EventReason = "ReleaseStalled"
)

func (m *machine) tell(reason change.EventReason, format string, args ...any) {
	message := change.Plain(fmt.Sprintf(format, args...))
	m.events = append(m.events, change.Event{Subject: m.set, Reason: reason, Message: message})
}

func (m *machine) warn(reason change.EventReason, format string, args ...any) {
	m.tell(reason, format, args...)
	m.events[len(m.events)-1].Warning = true
}
