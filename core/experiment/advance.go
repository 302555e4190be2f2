package experiment

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// machine changes a copy of the recorded status.
type machine struct {
	view
	scope  *change.Scope
	events []change.Event
}

// Advance returns an experiment's next status, and the events that tell of the change.
// It returns nil if the recorded status still holds.
func Advance(
	scope *change.Scope, o *observed.State, e *model.Experiment, role Role,
) (*v1.ExperimentStatus, []change.Event) {
	if !e.Active() {
		return nil, nil
	}
	m := &machine{view: view{e, o, role, copyOf(e.Status)}, scope: scope}
	switch {
	case e.Spec.Terminate:
		m.cancel("spec.terminate is set")
	case role.Dismissed:
		m.cancel("its release has no more use for it")
	default:
		if m.status.StartedAt == nil {
			m.tryToStart()
		}
		if m.status.StartedAt != nil {
			m.measure()
		}
	}
	if reflect.DeepEqual(m.status, &e.Status) {
		return nil, nil
	}
	return m.status, m.events
}

// copyOf shares the frozen templates, which are large and are only ever replaced.
func copyOf(status v1.ExperimentStatus) *v1.ExperimentStatus {
	frozen := status.Analyses
	status.Analyses = nil
	copied := status.DeepCopy()
	copied.Analyses = frozen
	return copied
}

// tryToStart starts the experiment if it is valid and its arms are ready.
// What is wrong may be mended until its deadline.
func (m *machine) tryToStart() {
	status, clock := m.status, m.scope.Clock
	status.Phase = v1.VerdictPending
	status.PendingSince = cmp.Or(status.PendingSince, clock.Stored())
	var invalid error
	if !status.Accepted {
		status.Arms, status.Analyses, invalid = m.accept()
		status.Accepted = invalid == nil
	}
	m.avoidCollisions()
	unready := m.unready()
	if invalid == nil && unready == "" {
		status.Values, invalid = m.values(status.Arms)
	}
	switch {
	case invalid == nil && unready == "":
		status.StartedAt = clock.Precise()
		status.Metrics = m.run(m.scope).Start()
		m.tell(EventStarted, false, fmt.Sprintf("running with %d arms and %d metrics", len(status.Arms), len(status.Metrics)))
	case !clock.Passed(model.EndOfSecond(status.PendingSince.Time).Add(m.deadline())):
	case invalid != nil:
		m.end(v1.VerdictError, v1.ReasonInvalidSpec, fmt.Sprintf("it could not start within %s: %v", m.deadline(), invalid))
	default:
		message := fmt.Sprintf("it did not start within %s: %s", m.deadline(), unready)
		m.end(v1.VerdictFailed, v1.ReasonDeadlineExceeded, message)
	}
}

// avoidCollisions gives another name to each arm that is yet to be made and whose name is taken.
func (m *machine) avoidCollisions() {
	for i := range m.status.Arms {
		arm := &m.status.Arms[i]
		for m.taken(arm.Stack) {
			arm.Collisions++
			arm.Stack = model.ArmName(m.Name, arm.Name, arm.Collisions)
		}
	}
}

func (v *view) taken(name string) bool {
	if at, exists := v.o.StackIndex(name); exists {
		return v.o.Stacks[at].ArmOf != v.UID
	}
	return slices.ContainsFunc(v.o.Others, func(other model.Object) bool { return other.GetName() == name })
}

func (m *machine) measure() {
	m.status.Phase = v1.VerdictRunning
	if m.Unreadable != "" {
		m.cancel(m.Unreadable)
		return
	}
	for i := range m.status.Arms {
		if arm := &m.status.Arms[i]; m.find(arm) == model.NoStack {
			m.cancel("the Stack of arm " + arm.Name + " was deleted")
			return
		}
	}
	if m.role.Suspended {
		return
	}
	progress := m.run(m.scope).Advance()
	m.status.Metrics = progress.Metrics
	if progress.Phase.Final() {
		message := cmp.Or(progress.Message, "it ran to its end, and no metric objected")
		m.end(progress.Phase, ReasonFor(progress.Phase), message)
	}
}

func (m *machine) cancel(message string) {
	m.end(v1.VerdictCancelled, v1.ReasonExperimentCancelled, message)
}

func (m *machine) end(verdict v1.Verdict, reason v1.Reason, message string) {
	m.status.Phase = verdict
	m.status.Reason = reason
	m.status.Message = change.Plain(message)
	m.status.FinishedAt = m.scope.Clock.Stored()
	m.status.Metrics = m.run(m.scope).Stop()
	if verdict == v1.VerdictSuccessful {
		m.tell(EventSucceeded, false, message)
	} else {
		m.tell(EventEnded, verdict != v1.VerdictCancelled, string(verdict)+": "+message)
	}
}

func (m *machine) tell(reason change.EventReason, warning bool, message string) {
	event := change.Event{Subject: m.StackExperiment, Warning: warning, Reason: reason, Message: change.Plain(message)}
	m.events = append(m.events, event)
}
