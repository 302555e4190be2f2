package model

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Container is all that a plan for one owner depends on.
type Container struct {
	Options *Options
	Outages Outages
	Memo    Memo

	// Owner is the StackSet, or a free-standing experiment. For that, StackSet is a stand-in which is never written.
	Owner    Object
	StackSet *v1.StackSet
	// Unreadable says why the StackSet's spec could not be decoded, if so.
	Unreadable string
	// Stacks is sorted by name, and includes the arms of the experiments.
	Stacks      []Stack
	Experiments []Experiment
	// Readings holds the answers to the probes of earlier plans.
	Readings []Reading
	// CurrentStack is the name of the Stack that the template describes, whether or not it exists.
	CurrentStack string
	// Owned holds what the StackSet owns, its Stacks included.
	Owned Objects
	// Others holds objects that have a name which something in the container wants or refers to, but another owner or none.
	Others Objects
	// Tried holds the objects that an earlier part of this pass has failed to write.
	Tried []Key
	// Advanced means that an earlier part of this pass has recorded the progress of the release.
	Advanced bool
	// Rounds counts the earlier parts of this pass.
	Rounds int
	// Unsettled holds the objects that an unanswered write may still change.
	Unsettled []Key
}

// Stack is a Stack with the objects it owns.
type Stack struct {
	*v1.Stack
	Owned Objects
	// Unreadable says why the spec could not be decoded, if so.
	Unreadable string
	// ArmOf is the experiment that owns the Stack, if any.
	ArmOf types.UID
}

// Memo is what the process has learnt about a container. Losing it costs at most
// one futile write for each object.
type Memo struct {
	// Residue holds, for each object, the fields that came back from a write other than they were sent.
	Residue map[types.UID][]Fingerprint
	// Warned holds the warnings that were sent as events and still stand.
	Warned []Fingerprint
	// Alike holds the specs in which the template was last found equal to its Stack.
	Alike SpecPair
}

// SpecPair names the specs of a StackSet and one of its Stacks. A spec never changes within a generation.
type SpecPair struct {
	Stack                          types.UID
	StackGeneration, SetGeneration int64
}

// Fingerprint is a hash that lives no longer than the process.
type Fingerprint uint64

// Off explains why a kind cannot be used, with the remedy. It is empty if the kind can.
func (c *Container) Off(kind Kind) string {
	if flag, on := c.Options.Flag(kind); !on {
		return string(kind) + " support is off: start the controller with " + flag
	}
	if outage, out := c.Outages[kind]; out {
		return string(kind) + " support is off, as " + string(outage)
	}
	return ""
}

// StackIndex returns the position of the named Stack in Stacks.
func (c *Container) StackIndex(name string) (int, bool) {
	return slices.BinarySearchFunc(c.Stacks, name, func(s Stack, name string) int { return cmp.Compare(s.Name, name) })
}

// Each visits every object of the container.
func (c *Container) Each(visit func(Object)) {
	visit(c.Owner)
	for _, obj := range c.Owned {
		visit(obj)
	}
	for i := range c.Stacks {
		for _, obj := range c.Stacks[i].Owned {
			visit(obj)
		}
	}
	for i := range c.Experiments {
		for _, obj := range c.Experiments[i].Owned {
			visit(obj)
		}
	}
	for _, obj := range c.Others {
		visit(obj)
	}
}

// With returns the container as it is once some objects were written and others deleted.
func (c *Container) With(written Objects, deleted []Key) *Container {
	index := NewDraft()
	c.Each(func(obj Object) { index.Put(obj) })
	for _, obj := range written {
		index.Put(obj)
	}
	for _, key := range deleted {
		index.Delete(key)
	}
	next := index.Container(OwnerOf(c.Owner))
	next.Options, next.Outages, next.Memo, next.Tried, next.Unsettled = c.Options, c.Outages, c.Memo, c.Tried, c.Unsettled
	next.Advanced, next.Rounds, next.Readings = c.Advanced, c.Rounds, c.Readings
	next.Unreadable = cmp.Or(next.Unreadable, c.Unreadable)
	return next
}

// Leaving reports whether the Stack is being deleted.
func (s *Stack) Leaving() bool { return s.DeletionTimestamp != nil }

// IsArm reports whether the Stack is an experiment's.
func (s *Stack) IsArm() bool { return s.ArmOf != "" }

// Forwards reports whether the Stack sends its traffic to another cluster.
func (s *Stack) Forwards() bool {
	_, forwards := s.Annotations[v1.AnnotationForward]
	return forwards
}
