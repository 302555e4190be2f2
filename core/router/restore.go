package router

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Restorable is a router whose objects can be told by themselves, when a restore has left them without owners.
type Restorable interface {
	// MadeFor reports whether the router gives an object of a Stack that kind and name.
	MadeFor(stack string, key model.Key) bool
	// Weighted returns the Stacks, or their Services, to which one of a StackSet's objects gives weight.
	Weighted(set string, route model.Object) []string
}

// MadeFor reports whether any router gives an object of a Stack that kind and name.
func (l List) MadeFor(stack string, key model.Key) bool {
	return slices.ContainsFunc(l, func(r Router) bool {
		restorable, is := r.(Restorable)
		return is && restorable.MadeFor(stack, key)
	})
}

// Weighted returns the Stacks, or their Services, to which an object of a StackSet gives weight, if it is a route.
func (l List) Weighted(set string, obj model.Object) []string {
	var backends []string
	for _, r := range l {
		if restorable, is := r.(Restorable); is {
			backends = append(backends, restorable.Weighted(set, obj)...)
		}
	}
	return backends
}

// Whole reports whether each router that is asked for has all the objects that carry its weights.
func (t *Table) Whole() bool {
	return !slices.ContainsFunc(t.members, func(m member) bool {
		if !m.asked || m.traits.StatusOnly {
			return false
		}
		// Objects whose proxies have yet to answer are not complete, but they are there.
		_, complete := m.CompleteSince()
		return !m.state.Exists || !complete && m.state.Unconfirmed == ""
	})
}

// Returner is a router that takes over objects of the user's, and can give one back without its StackSet.
type Returner interface {
	// GiveBack plans nothing for an object that is not the router's.
	GiveBack(b *change.Builder, obj model.Object)
}

// GiveBack plans the return of an object that some router has taken over.
func (l List) GiveBack(b *change.Builder, obj model.Object) {
	for _, r := range l {
		if returner, is := r.(Returner); is {
			returner.GiveBack(b, obj)
		}
	}
}
