package model

import v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"

// Overlay is routing that takes the place of that in a Stack's spec. Writing it into
// the spec would give the Stack a new generation, which closes the gate and may restart pods.
type Overlay struct {
	Routing v1.Routing
	// Hash identifies what differs from the spec.
	Hash string
	// Record is what the Stack is to hold in v1.AnnotationOverlay, if anything, so that the overlay outlasts its source.
	Record string
	// Lent means that the Stack was made for another router, and has the blocks only so that its share has a route.
	Lent bool
}

// Routing returns the blocks that the Stack's routes are made from.
func (s *Stack) Routing() *v1.Routing {
	if s.Overlay != nil {
		return &s.Overlay.Routing
	}
	return &s.Spec.Routing
}

// OwnRouting is Routing without any blocks that are only lent.
func (s *Stack) OwnRouting() *v1.Routing {
	if s.HasLentRouting() {
		return &s.Spec.Routing
	}
	return s.Routing()
}

// HasLentRouting reports whether the Stack's overlay is lent.
func (s *Stack) HasLentRouting() bool { return s.Overlay != nil && s.Overlay.Lent }
