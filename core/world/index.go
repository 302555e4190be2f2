package world

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Index holds objects by key and by owner. Building it is linear in the number of
// objects, and assembling a container is linear in that container's.
type Index struct {
	byKind map[Kind]map[place]Object
	owners map[Owner]Object
	// A list in children is replaced, never changed, as containers share it.
	children map[Owner]Objects
}

type place struct{ namespace, name string }

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{byKind: map[Kind]map[place]Object{}, owners: map[Owner]Object{}, children: map[Owner]Objects{}}
}

// Get returns an object, or nil.
func (x *Index) Get(key Key) Object { return x.byKind[key.Kind][place{key.Namespace, key.Name}] }

// All yields the objects of one kind, in no order.
func (x *Index) All(kind Kind) iter.Seq[Object] { return maps.Values(x.byKind[kind]) }

// Put adds an object, replacing one of the same key.
func (x *Index) Put(obj Object) {
	key := KeyOf(obj)
	x.Delete(key)
	if x.byKind[key.Kind] == nil {
		x.byKind[key.Kind] = map[place]Object{}
	}
	x.byKind[key.Kind][place{key.Namespace, key.Name}] = obj
	parent, owned := Parent(obj)
	if key.Kind == KindStackSet || owned && (key.Kind == KindStack || key.Kind == KindDeployment) {
		x.owners[OwnerOf(obj)] = obj
	}
	if owned {
		siblings := x.children[parent]
		at, _ := slices.BinarySearchFunc(siblings, key, func(sibling Object, key Key) int {
			return cmp.Or(cmp.Compare(sibling.GetName(), key.Name), cmp.Compare(KindOf(sibling), key.Kind))
		})
		x.children[parent] = slices.Concat(siblings[:at], Objects{obj}, siblings[at:])
	}
}

// Delete removes an object if it is there.
func (x *Index) Delete(key Key) {
	obj := x.Get(key)
	if obj == nil {
		return
	}
	delete(x.byKind[key.Kind], place{key.Namespace, key.Name})
	delete(x.owners, OwnerOf(obj))
	if parent, owned := Parent(obj); owned {
		siblings := x.children[parent]
		if len(siblings) == 1 {
			delete(x.children, parent)
			return
		}
		at := slices.Index(siblings, obj)
		x.children[parent] = slices.Concat(siblings[:at], siblings[at+1:])
	}
}

// Root returns the StackSet whose container an object is in, or nil.
func (x *Index) Root(obj Object) Object {
	// The longest chain is Service, Deployment, Stack, StackSet. The bound also ends cycles.
	for range 4 {
		if obj == nil || KindOf(obj) == KindStackSet {
			return obj
		}
		parent, _ := Parent(obj)
		obj = x.owners[parent]
	}
	return nil
}

// Claimants yields the Stacks whose names start that of a foreign object.
// They may be waiting for it to come or go.
func (x *Index) Claimants(key Key) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for end := len(key.Name); end > 0; end = strings.LastIndexAny(key.Name[:end], "-.") {
			if stack := x.Get(Key{KindStack, key.Namespace, key.Name[:end]}); stack != nil && !yield(stack) {
				return
			}
		}
	}
}

// Container assembles the container of a StackSet. It returns nil if there is no such StackSet.
func (x *Index) Container(owner Owner) *Container {
	set, problem, found := readable[*v1.StackSet](x.owners[owner])
	if !found {
		return nil
	}
	c := &Container{StackSet: set, Unreadable: problem, Owned: x.children[owner]}
	c.Stacks = make([]Stack, 0, len(c.Owned))
	noteOthers := func(owned Objects) func(Kind, string) {
		return func(kind Kind, name string) {
			if owned.Get(kind, name) != nil {
				return
			}
			if other := x.Get(Key{kind, owner.Namespace, name}); other != nil {
				c.Others = append(c.Others, other)
			}
		}
	}
	for _, obj := range c.Owned {
		if stack, problem, isStack := readable[*v1.Stack](obj); isStack {
			owned := x.ownedByStack(stack)
			c.Stacks = append(c.Stacks, Stack{Stack: stack, Owned: owned, Unreadable: problem})
			wantedByStack(stack.Name, &stack.Spec.Application, &stack.Spec.Routing, noteOthers(owned))
		}
	}
	c.CurrentStack = set.Name + "-" + c.currentVersion()
	wantedByStackSet(c, noteOthers(c.Owned))
	if _, exists := c.StackIndex(c.CurrentStack); !exists {
		// The Stack may be created in this pass, and is then planned from this container.
		wantedByStack(c.CurrentStack, &set.Spec.StackTemplate.Spec.Application, &set.Spec.Routing, noteOthers(nil))
	}
	return c
}

func (x *Index) ownedByStack(stack *v1.Stack) Objects {
	owned := x.children[OwnerOf(stack)]
	if deployment := Find[*appsv1.Deployment](owned, stack.Name); deployment != nil {
		if indirect := x.children[OwnerOf(deployment)]; indirect != nil {
			return slices.Concat(owned, indirect)
		}
	}
	return owned
}

func readable[T Object](obj Object) (typed T, problem string, ok bool) {
	if unreadable, is := obj.(*Unreadable); is {
		obj, problem = unreadable.Object, unreadable.Problem
	}
	typed, ok = obj.(T)
	return typed, problem, ok
}
