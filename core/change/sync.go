package change

import (
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Desired describes an object that a Stack or StackSet wants, short of its spec.
// The caller compares the spec, so that an object at rest is never rendered.
type Desired struct {
	Name  string
	Owner model.Object
	Topic Topic

	Labels map[string]string
	// Annotations come from the owner's spec. A difference in them is drift.
	Annotations map[string]string
	// Driven annotations are computed, and win over the others. A difference in them is due.
	Driven []Annotation
	// Stamp is set with a write, and never causes one.
	Stamp Annotation

	// Due means that something which the controller drives, such as a size, differs.
	Due bool
	// Drifted means that a field of the spec which the controller sets differs.
	Drifted bool
	// After is what a write has to wait for.
	After Step
}

// Annotation is one annotation, or its absence.
type Annotation struct {
	Key, Value string
	Absent     bool
}

// Pointer is a pointer to an API type.
type Pointer[T any] interface {
	*T
	model.Object
}

// Current reports whether an object was made from its Stack's present spec.
func Current(obj model.Object, stack metav1.Object) bool {
	generation, _ := strconv.ParseInt(obj.GetAnnotations()[v1.AnnotationStackGeneration], 10, 64)
	return generation == generationOf(stack)
}

func generationOf(stack metav1.Object) int64 {
	switch stack := stack.(type) {
	case *model.Stack:
		return model.Generation(stack.Stack)
	case *v1.Stack:
		return model.Generation(stack)
	}
	return stack.GetGeneration()
}

// Latest returns an object with the status that this plan has last written to it.
func Latest[T model.Object](b *Builder, live T) T {
	for _, w := range slices.Backward(b.Writes) {
		if want, same := w.Want.(T); same && w.Verb == UpdateStatus && want.GetUID() == live.GetUID() {
			return want
		}
	}
	return live
}

// Sync plans the write, if any, that makes an object as desired. live is nil if the
// object is missing. setSpec gets a shallow copy, so it must replace what it changes.
//
// Drift is repaired only on objects that carry the record of managed keys. One without
// it was never written by this controller, and waits for a write that is due anyway.
func Sync[T any, P Pointer[T]](b *Builder, live P, desired Desired, setSpec func(P)) Step {
	if live == nil {
		return create(b, desired, setSpec)
	}
	owner := desired.Owner
	due := desired.Due || desired.drivenDiffer(live) || model.KindOf(owner) == model.KindStack && !Current(live, owner)
	if !due {
		if !desired.Drifted && !desired.metadataDrifted(live) {
			return Step{}
		}
		if !Recorded(live) {
			b.Warn(owner, v1.ReasonDrifted, desired.Topic.Failure(),
				"%s %s differs from the spec; this controller has not written it yet, and will repair it when the %s is next edited",
				model.KindOf(live), live.GetName(), model.KindOf(owner))
			return Step{}
		}
	}
	return Edit(b, live, desired, func(want P) {
		desired.setMetadata(want)
		setSpec(want)
	})
}

// Edit plans a change to some fields of a live object, and leaves the rest as it is.
// edit gets a shallow copy. Of desired, only Owner, Topic, Stamp and After count.
func Edit[T any, P Pointer[T]](b *Builder, live P, desired Desired, edit func(P)) Step {
	want := P(new(T))
	*want = *live
	edit(want)
	if futile(b.Container.Memo.Residue[live.GetUID()], live, want) {
		return Step{}
	}
	Annotate(want, desired.Stamp)
	return b.Add(Write{Verb: Update, Live: live, Want: want, Subject: desired.Owner, Topic: desired.Topic}, desired.After)
}

func create[T any, P Pointer[T]](b *Builder, desired Desired, setSpec func(P)) Step {
	owner := desired.Owner
	if owner.GetDeletionTimestamp() != nil {
		return Step{Blocked: true}
	}
	want := P(new(T))
	if kind := model.KindOf(want); b.Container.Others.Get(kind, desired.Name) != nil {
		return b.Stall(owner, v1.ReasonNameTaken, desired.Topic.Failure(),
			"%s %s exists and does not belong to this %s: delete or rename it", kind, desired.Name, model.KindOf(owner))
	}
	want.SetName(desired.Name)
	want.SetNamespace(owner.GetNamespace())
	want.SetOwnerReferences([]metav1.OwnerReference{model.Reference(owner)})
	desired.setMetadata(want)
	setSpec(want)
	Annotate(want, desired.Stamp)
	return b.Add(Write{Verb: Create, Want: want, Subject: owner, Topic: desired.Topic}, desired.After)
}
