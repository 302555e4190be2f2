package router

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
)

// Overlaying is a PerStack router that can make a Stack's routes from other blocks than those in its spec.
type Overlaying interface {
	// Overlay sets the Overlay of each Stack that is to have one. The container has no Surroundings yet.
	Overlay(c *model.Container, all List)
	// Overlays reports whether spec.routeEdits could bring a field that Frozen has named to all Stacks.
	Overlays(field string) bool
}

// Overlay completes the Stacks of a container that is being assembled.
func (l List) Overlay(c *model.Container) {
	for _, r := range l {
		if overlaying, is := r.(Overlaying); is {
			overlaying.Overlay(c, l)
		}
	}
}

// Overlays reports whether spec.routeEdits could bring a field that Frozen has named to all Stacks.
func (l List) Overlays(field string) bool {
	return slices.ContainsFunc(l, func(r Router) bool {
		overlaying, is := r.(Overlaying)
		return is && overlaying.Overlays(field)
	})
}
