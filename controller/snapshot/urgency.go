package snapshot

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Urgency is how soon a change should be planned.
type Urgency int

const (
	// Background is for writes that nothing waits for. They are made one at a time, and give way to all others.
	Background Urgency = iota
	// Routine is for ticks, and for new StackSets and versions, of which there may be a thousand at once.
	Routine
	// Changed is for a change to anything in a container.
	Changed
	// Edited is for any other change to the spec of a StackSet, such as a switch, and for a command. Somebody is waiting for it.
	Edited
)

// urgencyOf judges a change from one state of an object to another. Either may be nil.
func urgencyOf(old, obj model.Object) Urgency {
	set, isSet := obj.(*v1.StackSet)
	was, wasSet := old.(*v1.StackSet)
	switch {
	case model.KindOf(obj) == model.KindStack && old != nil && old.GetAnnotations()[v1.AnnotationCommand] != obj.GetAnnotations()[v1.AnnotationCommand]:
		return Edited
	case isSet && old == nil:
		return Routine
	case !isSet || !wasSet || was.Generation == set.Generation:
		return Changed
	case model.TemplateVersion(was) != model.TemplateVersion(set) && slices.Equal(was.Spec.Traffic, set.Spec.Traffic):
		return Routine
	case len(was.Spec.Traffic) == 0 && was.Status.Stacks == 0:
		// Nothing serves yet. This is how the controller's own first weights come back, once for each new StackSet.
		return Changed
	}
	return Edited
}
