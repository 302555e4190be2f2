package model

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Index holds objects by key and by owner. Building it is linear in the number of
// objects, and assembling a container is linear in that container's.
type Index struct {
	kinds  *Kinds
	byKind map[Kind]map[place]Object
	owners map[Owner]Object
	// A list in children is replaced, never changed, as containers share it. Only a draft's are changed in place.
	children map[Owner]Objects
	// strays holds the objects that have lost their owner, by the name of their StackSet. Its lists are as those above.
	strays map[place]Objects
	// selecting holds the objects without an owner whose kind has SelectsPods, by namespace, in lists as children has.
	selecting map[string]Objects
	// byHost holds the routes. Its lists are changed in place.
	byHost map[string]Objects
	// byWorkload holds what goes with each of the user's workloads, in lists as children has. loans counts the borrowed.
	byWorkload map[Key]Objects
	loans      map[Key]int
	claims     claims
	draft      bool
}

type place struct{ namespace, name string }

// NewIndex returns an empty index.
func NewIndex(kinds *Kinds) *Index {
	return &Index{
		kinds:    kinds,
		byKind:   map[Kind]map[place]Object{},
		owners:   map[Owner]Object{},
		children: map[Owner]Objects{},
		strays:   map[place]Objects{},
		byHost:   map[string]Objects{},
		claims:   newClaims(),

		selecting:  map[string]Objects{},
		byWorkload: map[Key]Objects{},
		loans:      map[Key]int{},
	}
}

// NewDraft returns an empty index that must not change once it has given out a container. Filling it copies no lists.
func NewDraft(kinds *Kinds) *Index {
	x := NewIndex(kinds)
	x.draft = true
	return x
}

// Get returns an object, or nil.
func (x *Index) Get(key Key) Object { return x.byKind[key.Kind][place{key.Namespace, key.Name}] }

// All yields the objects of one kind, in no order.
func (x *Index) All(kind Kind) iter.Seq[Object] { return maps.Values(x.byKind[kind]) }

// Owner returns the object that has an identity, if it is of a kind that owns others, or nil.
func (x *Index) Owner(owner Owner) Object {
	if obj := x.owners[owner]; obj != nil {
		return obj
	}
	return x.standInOf(owner)
}

// Children returns what an object owns, sorted by name and kind. The caller must not change the list.
func (x *Index) Children(owner Object) Objects { return x.children[OwnerOf(owner)] }

// OfStack returns a Stack's children, with what those own for it.
func (x *Index) OfStack(stack *v1.Stack) Objects {
	owned := x.Children(stack)
	for _, info := range x.kinds.intermediaries {
		intermediary := owned.Get(info.Kind, stack.Name)
		if intermediary != nil && x.Children(intermediary) != nil {
			owned = slices.Concat(owned, x.Children(intermediary))
		}
	}
	return owned
}

// Labelled returns the objects whose StackLabel names a Stack.
func (x *Index) Labelled(stack *v1.Stack) Objects {
	return x.children[labelOwner(stack.Namespace, stack.Name)]
}

// OnHost yields the routes that serve a host, in no order. One that names the host twice comes twice.
func (x *Index) OnHost(host string) iter.Seq[Object] { return slices.Values(x.byHost[host]) }

func (x *Index) hostsOf(obj Object) []string {
	if hosts := x.kinds.Info(KindOf(obj)).Hosts; hosts != nil {
		return hosts(obj)
	}
	return nil
}

// Put adds an object, replacing one of the same key.
func (x *Index) Put(obj Object) {
	key := KeyOf(obj)
	x.Delete(key)
	if x.byKind[key.Kind] == nil {
		x.byKind[key.Kind] = map[place]Object{}
	}
	x.byKind[key.Kind][place{key.Namespace, key.Name}] = obj
	for _, host := range x.hostsOf(obj) {
		x.addClaims(obj, host)
		x.byHost[host] = append(x.byHost[host], obj)
	}
	x.putLendable(obj)
	parent, owned := x.kinds.Parent(obj)
	ownsOnceOwned := key.Kind == KindStack || x.kinds.Info(key.Kind).OwnsForStack != nil
	if key.Kind == KindStackSet || key.Kind == KindExperiment || owned && ownsOnceOwned {
		x.owners[OwnerOf(obj)] = obj
	}
	if owned {
		x.children[parent] = x.insert(x.children[parent], obj)
	} else {
		x.putStray(obj)
		x.putSelecting(obj)
	}
}

// insert returns a list that is sorted by name and kind with a further object in it.
func (x *Index) insert(list Objects, obj Object) Objects {
	at, _ := slices.BinarySearchFunc(list, KeyOf(obj), func(other Object, key Key) int {
		return cmp.Or(cmp.Compare(other.GetName(), key.Name), cmp.Compare(KindOf(other), key.Kind))
	})
	return x.splice(list, at, at, obj)
}

// Delete removes an object if it is there.
func (x *Index) Delete(key Key) {
	obj := x.Get(key)
	if obj == nil {
		return
	}
	delete(x.byKind[key.Kind], place{key.Namespace, key.Name})
	delete(x.owners, OwnerOf(obj))
	x.deleteLendable(obj)
	hosts := x.hostsOf(obj)
	for _, host := range hosts {
		x.countClaims(obj, host, -1)
	}
	for _, host := range hosts {
		x.byHost[host] = slices.DeleteFunc(x.byHost[host], func(route Object) bool { return route == obj })
		if len(x.byHost[host]) == 0 {
			delete(x.byHost, host)
			delete(x.claims.shared, host)
		}
	}
	if parent, owned := x.kinds.Parent(obj); owned {
		removeFrom(x, x.children, parent, obj)
	} else {
		x.deleteStray(obj)
		removeFrom(x, x.selecting, key.Namespace, obj)
	}
}

// removeFrom takes an object out of one of some lists, if it is there.
func removeFrom[K comparable](x *Index, lists map[K]Objects, key K, obj Object) {
	switch at := slices.Index(lists[key], obj); {
	case at < 0:
	case len(lists[key]) == 1:
		delete(lists, key)
	default:
		lists[key] = x.splice(lists[key], at, at+1)
	}
}

// Selecting returns the foreign objects of a namespace that select pods. The caller must not change the list.
func (x *Index) Selecting(namespace string) Objects { return x.selecting[namespace] }

func (x *Index) putSelecting(obj Object) {
	if x.kinds.Info(KindOf(obj)).SelectsPods && x.kinds.StrayOf(obj) == "" {
		x.selecting[obj.GetNamespace()] = x.insert(x.selecting[obj.GetNamespace()], obj)
	}
}

// splice returns a list with objects in the place of list[from:to].
func (x *Index) splice(list Objects, from, to int, objects ...Object) Objects {
	if x.draft {
		return slices.Replace(list, from, to, objects...)
	}
	return slices.Concat(list[:from], objects, list[to:])
}

// Root returns the owner whose container an object is in, if only as a stray, or nil.
func (x *Index) Root(obj Object) Object {
	if root := x.lenderRoot(obj); root != nil {
		return root
	}
	// The longest chain is Service, workload, Stack, StackExperiment, StackSet. The bound also ends cycles.
	for range 5 {
		if obj == nil || IsRoot(obj) {
			return obj
		}
		parent, _ := x.kinds.Parent(obj)
		if stack := x.kinds.Info(KindOf(obj)).labelledStack(obj); stack != "" {
			obj = x.Get(Key{KindStack, obj.GetNamespace(), stack})
		} else if set := x.kinds.StrayOf(obj); set != "" {
			obj = x.Get(Key{KindStackSet, obj.GetNamespace(), set})
		} else {
			obj = x.owners[parent]
		}
	}
	return nil
}
