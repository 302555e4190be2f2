package change

import (
	"fmt"
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Result is how a write ended.
type Result string

const (
	// Applied means that the server confirmed the write.
	Applied Result = "applied"
	// Refused means that the server did not make the write, and never will.
	Refused Result = "refused"
	// Skipped means that the write was not sent.
	Skipped Result = "skipped"
	// Unknown means that the write may have been made, or may be yet. It never counts as applied.
	Unknown Result = "unknown"
)

// Cause sorts refusals by what helps.
type Cause string

const (
	// Stale means that the object has moved on since it was read. The next plan settles it.
	Stale Cause = "stale"
	// Rejected means that the write is invalid or forbidden. It needs a person.
	Rejected Cause = "rejected"
	// Busy means that the server may take the write later.
	Busy Cause = "busy"
)

// Outcome is the answer to one write.
type Outcome struct {
	Result Result
	// Object is what the server stored, after an applied write other than Delete.
	Object model.Object
	// Cause is set for a refusal.
	Cause Cause
	// Error describes a refusal or an unknown result.
	Error string
	// At is when the write ended.
	At time.Time
}

// Failed reports whether the write was sent and not confirmed.
func (o *Outcome) Failed() bool { return o.Result == Refused || o.Result == Unknown }

// AllApplied reports whether every write was made.
func AllApplied(outcomes []Outcome) bool {
	return !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Result != Applied })
}

// Failures returns a finding for each write that failed, other than from a stale view.
func Failures(writes []Write, outcomes []Outcome) []Finding {
	var findings []Finding
	for i := range outcomes {
		w, outcome := &writes[i], &outcomes[i]
		switch {
		case len(findings) == maxFindings:
			return findings
		case outcome.Cause == Stale && w.Verb == Create && w.NameTakenRemedy != "":
			message := nameTaken(w.Key(), w.Subject, w.NameTakenRemedy)
			findings = append(findings, Finding{w.Subject, Stalled, v1.ReasonNameTaken, w.Topic.Failure(), message})
		case outcome.Failed() && outcome.Cause != Stale:
			findings = append(findings, failure(w, outcome))
		}
	}
	return findings
}

// RefusedUpdate is a finding about an update that the API server will go on refusing.
type RefusedUpdate struct {
	Key model.Key
	Finding
}

// RefusedUpdates returns those of the failures that are refused updates, each with the object that it was for.
func RefusedUpdates(writes []Write, outcomes []Outcome) []RefusedUpdate {
	var refused []RefusedUpdate
	for i := range outcomes {
		w, outcome := &writes[i], &outcomes[i]
		if w.Verb == Update && outcome.Failed() && outcome.Cause == Rejected {
			refused = append(refused, RefusedUpdate{w.Key(), failure(w, outcome)})
		}
	}
	return refused
}

func failure(w *Write, outcome *Outcome) Finding {
	action := string(w.Verb)
	if w.Verb == UpdateStatus {
		action = "update the status of"
	}
	message := Plain(fmt.Sprintf("cannot %s %s %s: %s", action, w.Key().Kind, w.Key().Name, outcome.Error))
	if outcome.Cause == Rejected {
		if w.Role != "" {
			message = "check that the controller has the role " + w.Role + ", as it " + message
		}
		return Finding{w.Subject, Stalled, v1.ReasonWriteRefused, w.Topic.Failure(), message}
	}
	return Finding{w.Subject, Reconciling, v1.ReasonWriteFailed, w.Topic.Failure(), message}
}

func nameTaken(key model.Key, owner model.Object, remedy string) string {
	return fmt.Sprintf("%s %s exists and does not belong to this %s: %s", key.Kind, key.Name, model.KindOf(owner), remedy)
}

// AppliedEvents returns the events that report the applied writes.
func AppliedEvents(writes []Write, outcomes []Outcome) []Event {
	var events []Event
	for i := range outcomes {
		if outcomes[i].Result != Applied {
			continue
		}
		w := &writes[i]
		if w.Verb != UpdateStatus && !w.Quiet {
			events = append(events, success(w))
		}
		events = append(events, w.Events...)
	}
	return events
}

func success(w *Write) Event {
	key := w.Key()
	done := map[Verb]string{Create: "Created", Update: "Updated", Delete: "Deleted"}[w.Verb]
	return Event{
		Subject: w.Subject,
		Reason:  EventReason(done + w.Topic.noun(key.Kind)),
		Message: fmt.Sprintf("%s %s %s", done, key.Kind, key.Name),
	}
}
