package experiment

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The reasons of an experiment's events.
const (
	EventStarted   change.EventReason = "ExperimentStarted"
	EventSucceeded change.EventReason = "ExperimentSucceeded"
	EventEnded     change.EventReason = "ExperimentEnded"
	EventStalled   change.EventReason = "ExperimentStalled"
)

// machine changes a copy of the recorded status.
type machine struct {
	view
	events []change.Event
}

// Advance returns an experiment's next status, and the events that tell of the change.
// It returns nil if the recorded status still holds.
func Advance(scene *Scene, e *model.Experiment, charge Charge) (*v1.ExperimentStatus, []change.Event) {
	if !Lasting(e) {
		return nil, nil
	}
	// The frozen templates are large, and are only ever replaced.
	status := e.Status
	status.Analyses = nil
	m := &machine{view: view{scene, e, charge, status.DeepCopy()}}
	m.status.Analyses = e.Status.Analyses
	switch {
	case e.Spec.Terminate:
		m.end(v1.VerdictCancelled, v1.ReasonExperimentCancelled, "spec.terminate is set")
	case charge.Dismissed:
		m.end(v1.VerdictCancelled, v1.ReasonExperimentCancelled, "its release has no more use for it")
	case m.status.StartedAt != nil || m.start():
		m.measure()
	}
	if reflect.DeepEqual(m.status, &e.Status) {
		return nil, nil
	}
	return m.status, m.events
}

// start reports whether the experiment has begun. What is wrong with it may be mended until its deadline.
func (m *machine) start() bool {
	status := m.status
	status.Phase, status.PendingSince = v1.VerdictPending, cmp.Or(status.PendingSince, m.Stored())
	var err error
	if !status.Accepted {
		err = m.accept()
	}
	m.avoidCollisions()
	unready := m.unready()
	if err == nil && unready == "" {
		if status.Values, err = m.values(status.Arms); err == nil {
			m.run().Start()
			m.tell(EventStarted, false, fmt.Sprintf("running with %d arms and %d metrics", len(status.Arms), len(status.Metrics)))
			return true
		}
	}
	switch {
	case !m.Passed(model.EndOfSecond(status.PendingSince.Time).Add(m.deadline())):
	case err != nil:
		m.end(v1.VerdictError, v1.ReasonInvalidSpec, fmt.Sprintf("it could not start within %s: %v", m.deadline(), err))
	default:
		m.end(v1.VerdictFailed, v1.ReasonDeadlineExceeded, fmt.Sprintf("it did not start within %s: %s", m.deadline(), unready))
	}
	return false
}

func (m *machine) measure() {
	m.status.Phase = v1.VerdictRunning
	if m.Unreadable != "" {
		m.end(v1.VerdictCancelled, v1.ReasonExperimentCancelled, m.Unreadable)
		return
	}
	for i := range m.status.Arms {
		if _, exists := m.position(&m.status.Arms[i]); !exists {
			m.end(v1.VerdictCancelled, v1.ReasonExperimentCancelled, "the Stack of arm "+m.status.Arms[i].Name+" was deleted")
			return
		}
	}
	if verdict, message := m.run().Advance(); verdict.Final() {
		m.end(verdict, ReasonFor(verdict), cmp.Or(message, "it ran to its end, and no metric objected"))
	}
}

// ReasonFor returns the usual reason for a verdict.
func ReasonFor(verdict v1.Verdict) v1.Reason {
	switch verdict {
	case v1.VerdictSuccessful:
		return v1.ReasonCompleted
	case v1.VerdictFailed:
		return v1.ReasonAnalysisFailed
	case v1.VerdictError:
		return v1.ReasonAnalysisError
	case v1.VerdictInconclusive:
		return v1.ReasonAnalysisInconclusive
	default:
		return v1.ReasonExperimentCancelled
	}
}

func (m *machine) end(verdict v1.Verdict, reason v1.Reason, message string) {
	status := m.status
	status.Phase, status.Reason, status.Message, status.FinishedAt = verdict, reason, change.Plain(message), m.Stored()
	m.run().Stop()
	if verdict == v1.VerdictSuccessful {
		m.tell(EventSucceeded, false, message)
	} else {
		m.tell(EventEnded, verdict != v1.VerdictCancelled, string(verdict)+": "+message)
	}
}

func (m *machine) tell(reason change.EventReason, warning bool, message string) {
	m.events = append(m.events, change.Event{Subject: m.StackExperiment, Warning: warning, Reason: reason, Message: change.Plain(message)})
}

// Act plans what an experiment's recorded status asks for, and reports it in findings. It returns the probes that are wanted.
func Act(scene *Scene, e *model.Experiment, charge Charge) []model.Probe {
	if e.DeletionTimestamp != nil {
		return nil
	}
	status := e.Status
	v := &view{scene, e, charge, &status}
	switch twice := v.claimedTwice(); {
	case status.Phase.Final():
	case twice != "":
		v.Stall(e.StackExperiment, v1.ReasonArmClaimedTwice, EventStalled, "%s", twice)
	case status.StartedAt != nil:
		v.Wait(e.StackExperiment, v1.ReasonAnalysing, "", "it is running")
	case charge.Dismissed || e.Spec.Terminate || !status.Accepted:
		v.describeUnaccepted()
	default:
		v.createArms()
		v.Wait(e.StackExperiment, v1.ReasonArmsNotReady, "", "%s", cmp.Or(v.unready(), "it is about to start"))
	}
	return v.run().Ask()
}

func (v *view) describeUnaccepted() {
	trial := *v
	trial.status = &v1.ExperimentStatus{}
	if err := trial.accept(); err != nil {
		v.Stall(v.StackExperiment, v1.ReasonInvalidSpec, EventStalled, "%v", err)
	} else {
		v.Wait(v.StackExperiment, v1.ReasonArmsNotReady, "", "it has yet to start")
	}
}
