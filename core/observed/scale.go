package observed

import "k8s.io/utils/ptr"

// Replicas returns the size that the specs ask of the Stack: the StackSet's spec.replicas, or else its own.
func (s *Stack) Replicas() int32 {
	if s.Scale != nil {
		return max(*s.Scale, 0)
	}
	return ptr.Deref(s.Spec.Replicas, 1)
}
