// Package restore brings a container back into a state that the other stages can plan from, after a restore from a
// backup or a deletion with --cascade=orphan. Either may have dropped owners, statuses, UIDs and generations, and a
// restore creates objects in any order.
//
// All that it writes is metadata and statuses, before any other action. So it restarts nothing and moves nothing.
//
//	adopt.go   takes back the objects that have lost their owner
//	wait.go    holds the StackSet until enough of its objects have arrived
//	status.go  gives it a status again
//	stacks.go  mends what a Stack has lost with its generation and its status
//	record.go  keeps what that takes in an annotation, which a backup does not drop
package restore

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// EventAdopted is the reason of the event for a Stack that is taken back.
const EventAdopted change.EventReason = "AdoptedStack"

// Adoption is the taking back of the strays whose owners are in the container.
// What those own in turn is adopted by the next pass.
type Adoption struct {
	Changes change.Set
	// Incomplete means that some stray could not be adopted in this pass, so that the container lacks it.
	Incomplete bool
}

// adopter plans an Adoption.
type adopter struct {
	*change.Builder
	futile func(model.Key) bool
	// confirmed holds the task that confirms each owner.
	confirmed  map[types.UID]change.Task
	incomplete bool
}

// Adopt plans the adoption of strays, other than those for which that has proved futile in this pass.
func Adopt(scope *change.Scope, futile func(model.Key) bool) Adoption {
	c := scope.Container
	a := adopter{Builder: scope.Builder(), futile: futile, confirmed: map[types.UID]change.Task{}}
	for _, stray := range c.Strays {
		want := metadataOf(stray)
		if owner := a.ownerOf(stray, want); owner != nil && owner.GetDeletionTimestamp() == nil {
			a.adopt(stray, want, owner)
		}
	}
	return Adoption{Changes: a.Set, Incomplete: a.incomplete}
}

// ownerOf returns the object of the container that a stray belongs to, or nil. It may mend what the stray is to be.
func (a *adopter) ownerOf(stray model.Object, want *model.Stub) model.Object {
	c, kind := a.Container, model.KindOf(stray)
	switch {
	case kind == model.KindStack && model.Annotated(stray, v1.AnnotationArm):
		return experimentOf(c, stray)
	case kind == model.KindStack:
		if c.Standalone() || !isVersion(c, stray) || a.awaitsWorkload(stray) {
			return nil
		}
		return c.StackSet
	case kind == model.KindExperiment || isOfStackSet(c, stray):
		if c.Standalone() {
			return nil
		}
		return c.StackSet
	}
	if s := stackOf(c, stray); s != nil && mendFor(c, s, stray, want) {
		return s.Stack
	}
	return nil
}

// isOfStackSet reports whether a stray is a route of the StackSet itself, and of none of its Stacks.
func isOfStackSet(c *model.Container, stray model.Object) bool {
	if model.Annotated(stray, v1.AnnotationSharedService) {
		return true
	}
	return stray.GetName() == c.StackSet.Name && !model.Annotated(stray, v1.AnnotationStackGeneration)
}

// isVersion tells a Stack that a controller has run from one that was made by hand, which has the same labels.
// One of stackset-controller has no mark of its own, but its status, its objects or the record speak for it.
func isVersion(c *model.Container, stray model.Object) bool {
	if stack, readable := stray.(*v1.Stack); readable && hasStatus(stack) {
		return true
	}
	madeFor := func(obj model.Object) bool {
		return obj.GetName() == stray.GetName() && model.Annotated(obj, v1.AnnotationStackGeneration)
	}
	return model.Annotated(stray, v1.AnnotationTemplateHash) || slices.ContainsFunc(c.Strays, madeFor) ||
		readRecord(c.StackSet).names(stray.GetName())
}

// awaitsWorkload leaves a Stack that arrives after its StackSet has gone on alone for a while. Its workload would
// be made anew otherwise, before the restore brings the one that says how large it was.
func (a *adopter) awaitsWorkload(stray model.Object) bool {
	c := a.Container
	stack, readable := stray.(*v1.Stack)
	if !readable || hasStatus(stack) || stack.Name == c.CurrentStack || Unsettled(c) {
		return false
	}
	kinds := builtin.Workloads().Asked(&stack.Spec.Application).Feature().Kinds
	isWorkload := func(obj model.Object) bool {
		isKind := func(info model.KindInfo) bool { return info.Kind == model.KindOf(obj) }
		return obj.GetName() == stack.Name && slices.ContainsFunc(kinds, isKind)
	}
	return !slices.ContainsFunc(c.Strays, isWorkload) && !a.Clock.Passed(stack.CreationTimestamp.Add(patience))
}

// maxCollisions bounds the names that are tried for an arm.
const maxCollisions = 8

// experimentOf returns the experiment that has made an arm, or nil. One that has made the
// arm anew meanwhile takes the old one only once it has ended, and then removes both.
func experimentOf(c *model.Container, stray model.Object) model.Object {
	arm := stray.GetAnnotations()[v1.AnnotationArm]
	isTwin := func(obj model.Object) bool { return obj.GetAnnotations()[v1.AnnotationArm] == arm }
	for i := range c.Experiments {
		e := &c.Experiments[i]
		if e.Active() && slices.ContainsFunc(e.Owned, isTwin) {
			continue
		}
		for collisions := range int32(maxCollisions) {
			if stray.GetName() == model.ArmName(e.Name, arm, collisions) {
				return e.StackExperiment
			}
		}
	}
	return nil
}

func sameVersion(a, b model.Object) bool {
	first, second := a.GetLabels(), b.GetLabels()
	return first[v1.LabelStackVersion] == second[v1.LabelStackVersion] &&
		first[v1.LabelStackSet] == second[v1.LabelStackSet]
}

// stackOf returns the Stack whose labels a stray has, or nil.
func stackOf(c *model.Container, stray model.Object) *model.Stack {
	for i := range c.Stacks {
		if s := &c.Stacks[i]; sameVersion(stray, s.Stack) {
			return s
		}
	}
	return nil
}

// mendFor reports whether a Stack can take a stray now. A copy of one of its objects has all
// the marks too, so the stray must also have a name that the Stack would give an object.
func mendFor(c *model.Container, s *model.Stack, stray model.Object, want *model.Stub) bool {
	key := model.KeyOf(stray)
	if adopter, is := builtin.Workloads().For(s).(workload.Adopter); is && adopter.MadeFor(s.Name, stray) {
		return adopter.Adopt(s, want)
	}
	if key.Name == s.Name || key.Name == s.ServiceName || s.IsRevision() && model.Annotated(stray, v1.AnnotationWorkload) {
		return model.Annotated(stray, v1.AnnotationStackGeneration)
	}
	return builtin.Routers().MadeFor(s.Name, key) || configures(s, key) && c.Others.Get(key.Kind, key.Name) != nil
}

func configures(s *model.Stack, key model.Key) bool {
	return slices.ContainsFunc(s.Spec.ConfigurationResources, func(item v1.ConfigurationResource) bool {
		kind, name := config.ObjectOf(&item)
		return kind == key.Kind && name == key.Name
	})
}

func (a *adopter) adopt(stray model.Object, want *model.Stub, owner model.Object) {
	key := model.KeyOf(stray)
	if a.futile(key) {
		return
	}
	if a.HasFailed(key) {
		a.incomplete = true
		return
	}
	want.OwnerReferences = []metav1.OwnerReference{model.Reference(owner)}
	if s := stackOf(a.Container, stray); s != nil && s.Stack == owner {
		mendGeneration(s, want)
	}
	write := metadataWrite(stray, want, owner)
	if key.Kind == model.KindStack {
		write.Events = []change.Event{{Subject: owner, Reason: EventAdopted, Message: "Adopted Stack " + key.Name}}
	}
	a.incomplete = a.Add(write, a.confirm(owner)).Blocked || a.incomplete
}

// confirm plans a write that changes nothing, and fails unless an owner is as it was read. While a deletion with
// --cascade=orphan frees its objects, the view may show them freed and the owner still staying. If they
// were adopted again, they would be deleted with it.
func (a *adopter) confirm(owner model.Object) change.Task {
	task, planned := a.confirmed[owner.GetUID()]
	if !planned {
		task = a.Confirm(owner, owner, change.Task{})
		a.confirmed[owner.GetUID()] = task
	}
	return task
}

// metadataOf returns a stub with an object's labels, and with a copy of its annotations.
func metadataOf(obj model.Object) *model.Stub {
	stub := model.StubOf(obj)
	stub.Labels, stub.Annotations = obj.GetLabels(), change.Overlay(obj.GetAnnotations())
	return stub
}

// metadataWrite returns the write that gives an object other metadata. It is made from
// stubs, so it cannot reach a spec. Arriving late, it undoes nothing.
func metadataWrite(live model.Object, want *model.Stub, subject model.Object) change.Write {
	return change.Write{
		Verb: change.Update, Live: metadataOf(live), Want: want, Subject: subject,
		Topic: change.Topic(model.KindOf(subject)), Handling: change.Handling{Quiet: true, HarmlessIfLate: true},
	}
}
