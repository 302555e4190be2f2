package core

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// untrack takes the tracking keys of deploy tools off the objects that have inherited them from an earlier
// controller. It changes only metadata, and leaves an object that is written anyway to a later pass.
func untrack(scope *change.Scope, planned change.Set) change.Set {
	b, c := scope.Builder(), scope.Container
	each := func(objects model.Objects, owner model.Object) {
		for _, obj := range objects {
			untrackObject(b, planned, obj, owner)
		}
	}
	each(c.Owned, c.Owner)
	for i := range c.Stacks {
		each(c.Stacks[i].Owned, c.Stacks[i].Stack)
	}
	for i := range c.Experiments {
		each(c.Experiments[i].Owned, c.Experiments[i].StackExperiment)
	}
	return b.Set
}

func untrackObject(b *change.Builder, planned change.Set, live, owner model.Object) {
	c := b.Container
	labels, annotations := change.WithoutInheritedTracking(live, owner, c.Owner)
	if len(labels) == len(live.GetLabels()) && len(annotations) == len(live.GetAnnotations()) {
		return
	}
	key := model.KeyOf(live)
	// A stub is the user's own configuration, and an object that belongs to a Stack by a label may be only lent.
	// The tool may have applied either, so the first is left alone and the second to its workload.
	_, isStub := live.(*model.Stub)
	mayBeUsers := isStub || c.Options.Kinds.Info(key.Kind).StackLabel != ""
	written := func(w *change.Write) bool { return w.Key() == key }
	busy := slices.ContainsFunc(planned.Writes, written) || slices.ContainsFunc(b.Writes, written)
	_, isUnreadable := live.(*model.Unreadable)
	if mayBeUsers || busy || isUnreadable || live == c.Owner || live.GetDeletionTimestamp() != nil {
		return
	}
	intent := change.Intent{Owner: owner, Topic: change.Topic(key.Kind), Handling: change.Handling{Quiet: true}}
	change.EditMetadata(b, live, intent, labels, annotations)
}
