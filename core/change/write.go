package change

import (
	"slices"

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
	// After lists earlier writes. Unless all were applied, this one is skipped. Set.Ordered fills it in.
	After []ID

	// Subject is the StackSet, Stack or experiment that hears of the outcome, under the Topic.
	Subject model.Object
	Topic   Topic
	Handling
	// Events are sent if the write is applied.
	Events []Event

	needs []*Write
}

// Handling holds the exceptions to how a write is sent and reported. The zero value has none.
type Handling struct {
	// Rehearse has an Update tried without effect first, and refused if the server would drop a field of its spec.
	Rehearse bool
	// Quiet means that the write's success is no event.
	Quiet bool
	// HarmlessIfLate means that an Update cannot undo a later plan by arriving after it.
	HarmlessIfLate bool
	// Uncached means that no cache holds the object, so that no view is to wait for the write.
	Uncached bool
	// OnlyMetadataChanges means that a created object's spec is never written again,
	// so that what the server makes of it need not be remembered.
	OnlyMetadataChanges bool
	// NameTakenRemedy is set for a Create whose name could not be looked up, as the cache holds only our own
	// objects of the kind. A conflict then means that a foreign object has the name, and this says what to do.
	NameTakenRemedy string
	// Role names the optional role that allows the write, if nothing else would tell that it is missing.
	Role string
}

// StatusWrite returns the write that gives an object the status of want, which is a changed copy of it.
func StatusWrite(live, want model.Object, events ...Event) Write {
	topic := TopicExperimentStatus
	switch model.KindOf(live) {
	case model.KindStackSet:
		topic = TopicStackSetStatus
	case model.KindStack:
		topic = TopicStackStatus
	default:
	}
	return Write{Verb: UpdateStatus, Live: live, Want: want, Subject: live, Topic: topic, Events: events}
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

// HarmfulIfLate reports whether the write could undo a later plan that left its object alone. A late creation
// meets the name taken, and a late write to a status, a StackSet or a Stack meets any edit that matters.
func (w *Write) HarmfulIfLate() bool {
	if w.Verb != Update {
		return w.Verb == Delete
	}
	harmless := []Topic{TopicStackSet, TopicStack, TopicConfigMap, TopicSecret}
	return !w.HarmlessIfLate && !slices.Contains(harmless, w.Topic)
}
