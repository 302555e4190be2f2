package change

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Intent says on whose behalf an object is written, and how.
type Intent struct {
	Owner model.Object
	Topic Topic
	// After is what a write has to wait for.
	After Task
	// Stamp is an annotation that is set with a write, and never causes one.
	Stamp Annotation
	Handling
}

// Desired describes an object that a Stack or StackSet wants, short of its spec. The caller compares the
// spec and sets Due or Drifted, so that an object at rest is never rendered. Start from ForStack or ForStackSet.
type Desired struct {
	Intent
	Name   string
	Labels map[string]string
	// Annotations come from the owner's spec. A difference in them is drift.
	Annotations map[string]string
	// Computed annotations are the controller's own, and win over the others. A difference in them is due.
	Computed []Annotation
	// OwnPrefix starts the annotations that steer whatever reads the object. On an object without a record of its
	// keys, those are taken to come from an earlier spec, and go. Leaving them would keep a removed setting alive.
	OwnPrefix string

	// Due means that something which the controller decides, such as a size, differs.
	Due bool
	// Drifted means that a field which follows from the owner's spec differs.
	Drifted bool

	// stack is the owner, if that is a Stack.
	stack *model.Stack
}

// ForStack describes an object that a Stack owns, and that has its labels.
func ForStack(s *model.Stack, name string, topic Topic) Desired {
	return Desired{Intent: Intent{Owner: s.Stack, Topic: topic}, Name: name, Labels: s.Labels, stack: s}
}

// ForStackSet describes an object that a StackSet owns, and that has its name and labels.
func ForStackSet(set *v1.StackSet, topic Topic) Desired {
	labels := Overlay(map[string]string{v1.LabelStackSet: set.Name}, Untracked(set.Labels))
	return Desired{Intent: Intent{Owner: set, Topic: topic}, Name: set.Name, Labels: labels}
}

// Pointer is a pointer to an API type.
type Pointer[T any] interface {
	*T
	model.Object
}

// Current reports whether an object was made from its Stack's present spec.
func Current(obj model.Object, s *model.Stack) bool {
	generation, _ := strconv.Atoi(obj.GetAnnotations()[v1.AnnotationStackGeneration])
	return int64(generation) == s.SpecGeneration
}

// difference is how a live object stands to what is desired.
type difference int

const (
	same difference = iota
	// inheritedDrift is drift on an object that this controller has never written. It is reported, and repaired
	// only with a write that is due anyway, so that taking a cluster over rewrites nothing.
	inheritedDrift
	different
)

func (d *Desired) compare(live model.Object) difference {
	switch {
	case d.Due || d.computedDiffer(live) || d.stack != nil && !Current(live, d.stack):
		return different
	case !d.Drifted && !d.metadataDrifted(live):
		return same
	case !Managed(live):
		return inheritedDrift
	}
	return different
}

// Sync plans the write, if any, that makes an object as desired. live is nil if the
// object is missing. setSpec gets a shallow copy, so it must replace what it changes.
func Sync[T any, P Pointer[T]](b *Builder, live P, desired Desired, setSpec func(P)) Task {
	desired.dropTrackingKeys()
	if live == nil {
		return create(b, &desired, setSpec)
	}
	switch desired.compare(live) {
	case same:
		return Task{}
	case inheritedDrift:
		b.Warn(desired.Owner, v1.ReasonDrifted, desired.Topic.Failure(),
			"%s %s differs from the spec; this controller has not written it yet, and will repair it when the %s is next edited",
			model.KindOf(live), live.GetName(), model.KindOf(desired.Owner))
		return Task{}
	default:
		return update(b, live, rendered(live, &desired, setSpec), &desired.Intent)
	}
}

// InSync reports whether an object needs no write to be as desired. It takes what Sync does.
func InSync[T any, P Pointer[T]](c *model.Container, live P, desired Desired, setSpec func(P)) bool {
	if live == nil {
		return false
	}
	desired.dropTrackingKeys()
	return desired.compare(live) != different || changesNothing(&c.Memo, live, rendered(live, &desired, setSpec))
}

// Edit plans a change to some fields of a live object, and leaves the rest as it is. edit gets a shallow copy.
func Edit[T any, P Pointer[T]](b *Builder, live P, intent Intent, edit func(P)) Task {
	want := P(new(*live))
	edit(want)
	return update(b, live, want, &intent)
}

func rendered[T any, P Pointer[T]](live P, desired *Desired, setSpec func(P)) P {
	want := P(new(*live))
	desired.setMetadata(want)
	setSpec(want)
	return want
}

func update(b *Builder, live, want model.Object, intent *Intent) Task {
	if changesNothing(&b.Container.Memo, live, want) {
		return Task{}
	}
	return intent.add(b, Write{Verb: Update, Live: live, Want: want})
}

func create[T any, P Pointer[T]](b *Builder, desired *Desired, setSpec func(P)) Task {
	owner := desired.Owner
	if owner.GetDeletionTimestamp() != nil {
		return Blocked()
	}
	want := P(new(T))
	want.SetName(desired.Name)
	want.SetNamespace(owner.GetNamespace())
	key := model.KeyOf(want)
	if other := b.Container.Others.Get(key.Kind, key.Name); model.LeftByNamesake(other, owner) {
		return b.AwaitCollection(owner, key)
	} else if other != nil {
		message := nameTaken(key, owner, "delete or rename it")
		return b.Stall(owner, v1.ReasonNameTaken, desired.Topic.Failure(), "%s", message)
	}
	want.SetOwnerReferences([]metav1.OwnerReference{model.Reference(owner)})
	desired.setMetadata(want)
	setSpec(want)
	return desired.add(b, Write{Verb: Create, Want: want})
}

func (i *Intent) add(b *Builder, w Write) Task {
	Annotate(w.Want, i.Stamp)
	w.Subject, w.Topic, w.Handling = i.Owner, i.Topic, i.Handling
	return b.Add(w, i.After)
}

// EditMetadata is Edit for the labels and annotations of an object of any kind.
func EditMetadata(b *Builder, live model.Object, intent Intent, labels, annotations map[string]string) Task {
	want, _ := live.DeepCopyObject().(model.Object)
	want.SetLabels(labels)
	want.SetAnnotations(annotations)
	return update(b, live, want, &intent)
}

// Replace is Edit for an object of any kind, of which want is a changed copy. The events are sent if it is written.
func Replace(b *Builder, live, want model.Object, intent Intent, events ...Event) Task {
	task := update(b, live, want, &intent)
	for _, write := range task.Writes {
		write.Events = events
	}
	return task
}
