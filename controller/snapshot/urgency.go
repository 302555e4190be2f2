package snapshot

import (
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/template"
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
	// Edited is for what somebody is waiting for: a command, or a change to the spec of a StackSet,
	// such as a switch, that is more than a new version. It is also for a loss of pods that may call for a switch.
	Edited
)

// urgencyOf judges a change from one state of an object to another. Either may be nil.
func urgencyOf(old, obj model.Object) Urgency {
	if commandChanged(old, obj) {
		return Edited
	}
	set, isSet := obj.(*v1.StackSet)
	if isSet && old == nil {
		return Routine
	}
	was, wasSet := old.(*v1.StackSet)
	if !isSet || !wasSet || was.Generation == set.Generation {
		return Changed
	}
	return urgencyOfEdit(was, set)
}

// endangersRequests reports whether a change takes ready pods from a StackSet that would move traffic for that.
// Other StackSets are left out, or the loss of a node would put hundreds of passes ahead of an abort.
func endangersRequests(root, old, obj model.Object) bool {
	set, isSet := root.(*v1.StackSet)
	if !isSet || old == nil || !movesTrafficForLostPods(set) {
		return false
	}
	count := builtin.Kinds().Info(model.KindOf(old)).ReadyPods
	return count != nil && count(obj) < count(old)
}

// commandChanged reports whether a Stack's command annotation has been set, changed or removed.
func commandChanged(old, obj model.Object) bool {
	if old == nil || model.KindOf(obj) != model.KindStack {
		return false
	}
	return old.GetAnnotations()[v1.AnnotationCommand] != obj.GetAnnotations()[v1.AnnotationCommand]
}

// urgencyOfEdit judges a change to the spec of a StackSet.
func urgencyOfEdit(was, set *v1.StackSet) Urgency {
	newVersion := template.Version(was) != template.Version(set)
	if newVersion && slices.Equal(was.Spec.Traffic, set.Spec.Traffic) {
		return Routine
	}
	if onlyScaled(was, set) {
		return Changed // Autoscalers do this all the time, and must not get ahead of an abort.
	}
	if len(was.Spec.Traffic) == 0 && was.Status.Stacks == 0 {
		// Nothing serves yet. This is how the controller's own first weights come back, once for each new StackSet.
		return Changed
	}
	return Edited
}

// onlyScaled reports whether spec.replicas is all that has changed.
func onlyScaled(was, set *v1.StackSet) bool {
	if ptr.Equal(was.Spec.Replicas, set.Spec.Replicas) {
		return false
	}
	scaled := was.Spec
	scaled.Replicas = set.Spec.Replicas
	return reflect.DeepEqual(&scaled, &set.Spec)
}

// Pressing returns the owners that cannot wait for the rest of the fleet after a time in which no change was seen.
func (c *Cache) Pressing() map[model.Owner]Urgency {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	pressing := map[model.Owner]Urgency{}
	for obj := range c.index.All(model.KindStackSet) {
		if set, readable := obj.(*v1.StackSet); readable && c.options.Manages(set) {
			if urgency := standingUrgency(set, c.index.Children(set)); urgency > Routine {
				pressing[model.OwnerOf(set)] = urgency
			}
		}
	}
	return pressing
}

// standingUrgency judges a StackSet and its Stacks as they are, since what they were before is not known.
func standingUrgency(set *v1.StackSet, owned model.Objects) Urgency {
	hasCommand := func(obj model.Object) bool { return model.Annotated(obj, v1.AnnotationCommand) }
	status := &set.Status
	switch {
	case slices.ContainsFunc(owned, hasCommand):
		return Edited
	case status.ObservedGeneration != 0 && status.ObservedGeneration != set.Generation:
		return Edited
	case movesTrafficForLostPods(set):
		return Changed
	}
	return Routine
}

func movesTrafficForLostPods(set *v1.StackSet) bool {
	return set.Spec.Failover || set.Status.Release != nil && set.Status.Release.Candidate != ""
}
