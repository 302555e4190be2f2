package change

import (
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Scope is what every stage of one plan is given.
type Scope struct {
	Container *model.Container
	Clock     *model.Clock
	// Failed holds the objects that an earlier plan of the same pass has failed to write. They are not
	// written again in that pass, since what the server holds of them is no longer known.
	Failed []model.Key
}

// HasFailed reports whether a write to an object has failed in this pass.
func (s *Scope) HasFailed(key model.Key) bool { return slices.Contains(s.Failed, key) }

// Builder returns an empty builder for one stage.
func (s *Scope) Builder() *Builder { return &Builder{Scope: s} }

// Builder collects the Set of one stage. It never passes from one stage to another: they share only what they return.
type Builder struct {
	*Scope
	Set
}

// Add plans a write to follow an earlier task.
func (b *Builder) Add(w Write, after Task) Task {
	if after.Blocked || b.HasFailed(w.Key()) {
		return Blocked()
	}
	planned := new(w)
	planned.needs = after.Writes
	planned.Live, planned.Want = b.Container.AsStored(w.Live), b.Container.AsStored(w.Want)
	b.Writes = append(b.Writes, planned)
	return Task{Writes: []*Write{planned}}
}

// Remove plans the deletion of an object that its owner no longer wants.
func (b *Builder) Remove(live, owner model.Object, topic Topic, after Task) Task {
	if live.GetDeletionTimestamp() != nil {
		return Task{}
	}
	return b.Add(Write{Verb: Delete, Live: live, Subject: owner, Topic: topic}, after)
}

// Confirm plans a write that changes nothing, and fails unless an object is as it was read.
func (b *Builder) Confirm(live, subject model.Object, after Task) Task {
	return b.Add(Write{
		Verb: Update, Live: model.StubOf(live), Want: model.StubOf(live), Subject: subject,
		Topic: Topic(model.KindOf(subject)), Handling: Handling{Quiet: true, HarmlessIfLate: true},
	}, after)
}

// Stall reports something that needs a person, and returns the task that it blocks.
func (b *Builder) Stall(subject model.Object, reason v1.Reason, event EventReason, format string, args ...any) Task {
	b.Note(Finding{subject, Stalled, reason, event, fmt.Sprintf(format, args...)})
	return Blocked()
}

// Wait reports something that is expected to pass by itself.
func (b *Builder) Wait(subject model.Object, reason v1.Reason, event EventReason, format string, args ...any) {
	b.Note(Finding{subject, Reconciling, reason, event, fmt.Sprintf(format, args...)})
}

// AwaitCollection reports that a name is still held by what an earlier owner has left, and returns the blocked task.
func (b *Builder) AwaitCollection(owner model.Object, key model.Key) Task {
	b.Wait(owner, v1.ReasonObjectsPending, "", "%s %s of an earlier %s of this name has yet to be deleted",
		key.Kind, key.Name, model.KindOf(owner))
	return Blocked()
}

// Pause reports something that waits for a person's decision.
func (b *Builder) Pause(subject model.Object, reason v1.Reason, format string, args ...any) {
	b.Note(Finding{subject, Paused, reason, "", fmt.Sprintf(format, args...)})
}

// Warn reports something that holds nothing up.
func (b *Builder) Warn(subject model.Object, reason v1.Reason, event EventReason, format string, args ...any) {
	b.Note(Finding{subject, Warning, reason, event, fmt.Sprintf(format, args...)})
}
