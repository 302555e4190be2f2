package invariants

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// followPin records a write to one of Skipper's routes that sets or tests the cookie of s.
func (s *stack) followPin(w *write) {
	s.pins = slices.DeleteFunc(s.pins, func(uid types.UID) bool { return uid == w.subject().GetUID() })
	if w.new != nil {
		s.pins = append(s.pins, w.new.GetUID())
	}
}

// servesAsStable reports whether a pin would only keep with s what its weight gives it, which needs no gate.
func (s *stack) servesAsStable() bool {
	f := s.family
	return f.set != nil && f.release().Stable == s.name && f.largestShare(s) > 0
}

// keepsBrowsers reports whether s has a pin that has outlived its weight, its attempt, or the release's say.
func (f *family) keepsBrowsers(s *stack) bool {
	status := f.release()
	return len(s.pins) > 0 && s.alive() && (f.largestShare(s) == 0 || f.failed(s) || status.Overridden)
}
