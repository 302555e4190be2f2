package change

import (
	"fmt"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Severity is the type of condition that a finding makes true.
type Severity string

// The severities.
const (
	Stalled     Severity = v1.ConditionStalled
	Reconciling Severity = v1.ConditionReconciling
	Paused      Severity = v1.ConditionPaused
	Warning     Severity = v1.ConditionWarning
)

// Finding is something that the owner of a StackSet or Stack should know.
// It is a condition while it lasts, and an event when it begins.
type Finding struct {
	Subject  model.Object
	Severity Severity
	Reason   v1.Reason
	// Event is empty for what is too ordinary to be a warning event.
	Event   EventReason
	Message string
}

// Failures returns a finding for each write that failed, other than from a stale view.
func Failures(writes []Write, outcomes []Outcome) []Finding {
	var findings []Finding
	for i, outcome := range outcomes {
		w := &writes[i]
		if len(findings) == maxFindings {
			break
		}
		if outcome.Cause == Stale && w.Verb == Create && w.Topic.ofGroups() {
			findings = append(findings, nameTaken(w))
		}
		if !outcome.Failed() || outcome.Cause == Stale {
			continue
		}
		action := string(w.Verb)
		if w.Verb == UpdateStatus {
			action = "update the status of"
		}
		finding := Finding{
			Subject: w.Subject, Severity: Reconciling, Reason: v1.ReasonWriteFailed, Event: w.Topic.Failure(),
			Message: Plain(fmt.Sprintf("cannot %s %s %s: %s", action, w.Key().Kind, w.Key().Name, outcome.Error)),
		}
		if outcome.Cause == Rejected {
			finding.Severity, finding.Reason = Stalled, v1.ReasonWriteRefused
		}
		findings = append(findings, finding)
	}
	return findings
}

func nameTaken(w *Write) Finding {
	message := fmt.Sprintf("%s %s exists and does not belong to this Stack: delete it", w.Key().Kind, w.Key().Name)
	if w.Topic == TopicClaim {
		message += fmt.Sprintf(", or lend it with the label %s=%s", v1.LabelClaimOf, w.Subject.GetName())
	}
	return Finding{w.Subject, Stalled, v1.ReasonNameTaken, w.Topic.Failure(), message}
}

// AsEvent returns the warning that announces the finding.
func (f *Finding) AsEvent() Event {
	return Event{Subject: f.Subject, Warning: true, Reason: f.Event, Message: f.Message}
}

// Fingerprint identifies the finding from one pass to the next.
func (f *Finding) Fingerprint() model.Fingerprint {
	return fingerprint(string(f.Subject.GetUID()), string(f.Event), f.Message)
}
