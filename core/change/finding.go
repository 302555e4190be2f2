package change

import (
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

// Finding is something that the owner of a StackSet, Stack or experiment should know.
// It is a condition while it lasts, and an event when it begins.
type Finding struct {
	Subject  model.Object
	Severity Severity
	Reason   v1.Reason
	// Event is empty for what is too ordinary to be a warning event.
	Event   EventReason
	Message string
}

// Problem is something that needs a person, before it is known whose finding it is.
type Problem struct {
	Reason  v1.Reason
	Event   EventReason
	Message string
}

// About returns the problem as the finding that stalls a subject.
func (p *Problem) About(subject model.Object) Finding {
	return Finding{subject, Stalled, p.Reason, p.Event, Plain(p.Message)}
}

// Leads reports whether a finding goes before all others of its severity, and so gives their condition its reason.
// A pipeline reads off that reason whether its edit has had an effect, so no other warning may hide it.
func (f *Finding) Leads() bool { return f.Reason == v1.ReasonTemplateIgnored }

// AsEvent returns the warning that announces the finding.
func (f *Finding) AsEvent() Event {
	return Event{Subject: f.Subject, Warning: true, Reason: f.Event, Message: f.Message}
}

// Fingerprint identifies the finding from one pass to the next.
func (f *Finding) Fingerprint() model.Fingerprint {
	return fingerprint(string(f.Subject.GetUID()), string(f.Event), f.Message)
}
