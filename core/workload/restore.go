package workload

import "github.com/stackshift-io/stackshift/core/model"

// Adopter is a workload with objects that its Names cannot list, and that it must therefore tell by themselves
// when a restore has left them without an owner.
type Adopter interface {
	// MadeFor reports whether the workload has made a stray for a Stack of some name.
	MadeFor(stack string, stray model.Object) bool
	// Adopt mends the metadata that such an object is to have once the Stack owns it. It reports
	// false if the object has to wait. The maps are the caller's own.
	Adopt(s *model.Stack, want *model.Stub) bool
}
