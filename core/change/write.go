// Package change is the planner's output: writes with their dependencies,
// findings about the input, and the outcomes that come back.
package change

import (
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

// Verb is what a write does.
type Verb string

// The verbs. All but Create are conditional on the version that was planned from.
const (
	Create       Verb = "create"
	Update       Verb = "update"
	UpdateStatus Verb = "update-status"
	Delete       Verb = "delete"
)

// ID is the position of a write in its plan.
type ID int

// Write is one call to the API server.
type Write struct {
	Verb Verb
	// Live is the object that was planned from. It is nil for Create.
	Live model.Object
	// Want is Live with the changes made, and shares the rest with it. It is nil for Delete.
	Want model.Object
	// After lists earlier writes. Unless all were applied, this one is skipped.
	After []ID
	// Rehearse has an Update tried without effect first, and refused if the server would drop a field of its spec.
	Rehearse bool

	// Subject is the StackSet or Stack that hears of the outcome, under the Topic.
	Subject model.Object
	Topic   Topic
	// Events are sent if the write is applied.
	Events []Event
}

// Object returns the object that is written.
func (w *Write) Object() model.Object {
	if w.Want != nil {
		return w.Want
	}
	return w.Live
}

// Key names the object that is written.
func (w *Write) Key() model.Key { return model.KeyOf(w.Object()) }

// HarmfulIfLate reports whether the write could undo a later plan that left its object alone.
// A late creation meets the name taken, and a late write to a StackSet or a status meets any edit that matters.
func (w *Write) HarmfulIfLate() bool {
	return w.Verb == Delete || w.Verb == Update && !slices.Contains([]Topic{TopicStackSet, TopicStack, TopicConfigMap, TopicSecret, TopicAcknowledgement}, w.Topic)
}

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

// After returns the container as the applied writes left it. If there were none, that is c itself.
func After(c *model.Container, writes []Write, outcomes []Outcome) *model.Container {
	var written model.Objects
	var deleted []model.Key
	for i, outcome := range outcomes {
		switch {
		case outcome.Result != Applied:
		case writes[i].Verb == Delete:
			deleted = append(deleted, writes[i].Key())
		default:
			written = append(written, outcome.Object)
		}
	}
	if written == nil && deleted == nil {
		return c
	}
	return c.With(written, deleted)
}

// AllApplied reports whether every write was made.
func AllApplied(outcomes []Outcome) bool {
	return !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Result != Applied })
}
