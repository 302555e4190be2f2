// Package loan borrows fields of the user's objects, and gives them back.
//
// Each write stores the user's value beside the one that replaces it, so any write may be the last. A field
// that somebody else changes is repaired, and their value is the one that comes back. If they put that same value back
// a second time, they will go on doing so: the field is then contested, and is left as they have it.
package loan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The reasons of the events about loans.
const (
	EventBorrowed   change.EventReason = "FieldsBorrowed"
	EventGivenBack  change.EventReason = "FieldsGivenBack"
	EventFieldReset change.EventReason = "FieldReset"
)

// Topic is that of the writes to a referenced workload and to what goes with it.
const Topic change.Topic = "WorkloadRef"

// Settings holds the values that some fields are to have.
type Settings map[model.FieldName]string

// Terms is all that is to be borrowed of one object. Any other field is given back.
type Terms struct {
	Settings Settings
	// Stable, Revisions and Left are stored in the model.Loan.
	Stable    string
	Revisions []string
	Left      bool
	// Timed has the loan record when its settings last changed.
	Timed bool
	// Also, if set, changes something in the same write that is not to be given back.
	Also  func(model.Object)
	After change.Task
	// Events are sent if there is a write.
	Events []change.Event
}

// Standing returns the settings that an object has been given.
func Standing(obj model.Object) Settings {
	settings := Settings{}
	for name, field := range model.LoanOf(obj).Fields {
		settings[name] = field.Set
	}
	return settings
}

// UsersValue returns what a field would be if it were given back now.
func UsersValue(obj model.Object, field *model.Field) string {
	value := field.Get(obj)
	if record, borrowed := model.LoanOf(obj).Fields[field.Name]; borrowed && record.Set == value {
		return record.Was
	}
	return value
}

// State is how a borrowed field stands.
type State int

const (
	// Intact means that it has the controller's value.
	Intact State = iota
	// Changed means that it has somebody else's, and is to be repaired.
	Changed
	// Contested means that it has been reset a second time.
	Contested
)

// StateOf judges a field by its record and its live value.
func StateOf(record model.BorrowedField, value string) State {
	switch {
	case value == record.Set:
		return Intact
	case value == record.Was && record.Disturbance == model.Reset:
		return Contested
	}
	return Changed
}

// GiveBack plans the write that restores all borrowed fields of an object, and takes off the controller's marks.
func GiveBack(b *change.Builder, live model.Object, after change.Task) change.Task {
	return Borrow(b, live, Terms{After: after})
}

// Borrow plans the write, if any, that brings an object to some terms.
func Borrow(b *change.Builder, live model.Object, terms Terms) change.Task {
	c := b.Container
	borrower := model.Borrower(live)
	if borrower != c.StackSet.Name && (borrower != "" || len(terms.Settings) == 0) {
		return change.Task{Blocked: len(terms.Settings) > 0}
	}
	a := agreement{live: live, lendable: c.Options.Kinds.Info(model.KindOf(live)).Lendable, before: model.LoanOf(live)}
	a.settle(b, &terms)
	if borrower != "" && len(terms.Settings) > 0 && a.unchanged() && terms.Also == nil {
		return change.Task{}
	}
	if a.repairs && b.HasFailed(model.KeyOf(c.StackSet)) {
		return change.Blocked() // The release has failed to record its pause, and the repair would leave no sign of it.
	}

	want := a.render(c)
	if terms.Also != nil {
		terms.Also(want)
	}
	subject := model.Object(c.StackSet)
	if c.StackSet.DeletionTimestamp != nil {
		subject = live
	}
	// A first loan that arrives late is found by its label like any other, and needs no fence that would outlast it.
	handling := change.Handling{Quiet: true, HarmlessIfLate: borrower == ""}
	intent := change.Intent{Owner: subject, Topic: Topic, After: terms.After, Handling: handling}
	return change.Replace(b, live, want, intent, slices.Concat(a.events(subject), terms.Events)...)
}

// agreement is the loan that an object is to have.
type agreement struct {
	live     model.Object
	lendable *model.Lendable

	before, after model.Loan
	// values holds the fields that are to be written.
	values Settings
	// repairs means that some of those have been changed by somebody else.
	repairs bool
}

func (a *agreement) settle(b *change.Builder, terms *Terms) {
	a.values = Settings{}
	a.after = model.Loan{
		Controller: b.Container.Options.ControllerID, Fields: map[model.FieldName]model.BorrowedField{},
		Since: a.before.Since, Stable: terms.Stable, Revisions: terms.Revisions, Left: terms.Left,
	}
	for i := range a.lendable.Fields {
		field := &a.lendable.Fields[i]
		present := field.Get(a.live)
		next := UsersValue(a.live, field)
		if wanted, isWanted := terms.Settings[field.Name]; isWanted {
			next = a.borrow(field.Name, present, wanted)
		}
		if next != present {
			a.values[field.Name] = next
		}
	}
	if terms.Timed && (len(a.values) > 0 || a.before.Unseen) {
		a.after.Since, a.after.Unseen = b.Clock.Stored(), len(a.values) > 0
	}
}

// borrow records a field, and returns the value that it is to have.
func (a *agreement) borrow(name model.FieldName, present, wanted string) string {
	record, borrowed := a.before.Fields[name]
	next := wanted
	switch state := StateOf(record, present); {
	case !borrowed:
		record.Was = present
	case state == Contested:
		next = present
	case state == Changed && present == record.Was:
		record.Disturbance, a.repairs = model.Reset, true
	case state == Changed:
		record.Was, record.Disturbance, a.repairs = present, cmp.Or(record.Disturbance, model.Edited), true
	case a.before.Stable != a.after.Stable:
		record.Disturbance = "" // A whole release has gone by since.
	}
	record.Set = wanted
	a.after.Fields[name] = record
	return next
}

func (a *agreement) unchanged() bool {
	return len(a.values) == 0 && string(change.Encode(a.after)) == a.live.GetAnnotations()[v1.AnnotationBorrowed]
}

// render returns the object with its fields and its marks.
func (a *agreement) render(c *model.Container) model.Object {
	want, _ := a.live.DeepCopyObject().(model.Object)
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		a.lendable.Field(name).Set(want, a.values[name])
	}
	if len(a.after.Fields) == 0 {
		Unmark(want)
		return want
	}
	Mark(want, c)
	change.Annotate(want, change.Annotation{Key: v1.AnnotationBorrowed, Value: string(change.Encode(a.after))})
	return want
}

// Mark gives a shallow copy of an object the marks by which it is found without its StackSet.
func Mark(obj model.Object, c *model.Container) {
	obj.SetLabels(change.Overlay(obj.GetLabels(), map[string]string{v1.LabelBorrowedBy: c.StackSet.Name}))
	change.Annotate(obj, change.Annotation{Key: v1.AnnotationWorkload, Value: model.WorkloadText(c.Referent.Key)})
}

// Unmark takes them off again, with all else that the controller has left in the metadata.
func Unmark(obj model.Object) {
	labels := change.Overlay(obj.GetLabels())
	delete(labels, v1.LabelBorrowedBy)
	obj.SetLabels(labels)
	for _, key := range [...]string{v1.AnnotationWorkload, v1.AnnotationBorrowed, v1.AnnotationFence} {
		change.Annotate(obj, change.Annotation{Key: key, Absent: true})
	}
}

// events tells of the fields that are borrowed or given back with this write.
func (a *agreement) events(subject model.Object) []change.Event {
	var events []change.Event
	tell := func(reason change.EventReason, verb string, in, notIn map[model.FieldName]model.BorrowedField) {
		var names []string
		for name := range in {
			if _, has := notIn[name]; !has {
				names = append(names, string(name))
			}
		}
		if slices.Sort(names); names != nil {
			message := fmt.Sprintf("%s %s of %s %s", verb, strings.Join(names, ", "), model.KindOf(a.live), a.live.GetName())
			events = append(events, change.Event{Subject: subject, Reason: reason, Message: change.Plain(message)})
		}
	}
	tell(EventBorrowed, "Borrowed", a.after.Fields, a.before.Fields)
	tell(EventGivenBack, "Gave back", a.before.Fields, a.after.Fields)
	return events
}
