package model

import (
	"errors"
	"slices"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// RunsWorkers reports whether a StackSet's pods fetch their own work, so that a version has its share by running.
func RunsWorkers(set *v1.StackSet) bool {
	return set.Spec.Release != nil && set.Spec.Release.Split == v1.SplitReplicas
}

// Divided reports whether a StackSet's size is shared out between its Stacks by their weights.
func Divided(set *v1.StackSet) bool {
	if set.Spec.WorkloadRef != nil {
		return false // New pods grow beside the old ones, whose number is the user's to set.
	}
	service := set.Spec.Service
	return RunsWorkers(set) || set.Spec.Replicas != nil && service != nil && service.Split == v1.SplitReplicas
}

// Parked reports whether a StackSet is scaled to zero. No version has a pod then, whatever its traffic.
func Parked(set *v1.StackSet) bool {
	return set.Spec.Replicas != nil && *set.Spec.Replicas == 0 && CheckScale(set) == nil
}

// CheckScale refuses a spec.replicas that the schema would.
func CheckScale(set *v1.StackSet) error {
	switch replicas := set.Spec.Replicas; {
	case replicas == nil:
	case *replicas < 0:
		return errors.New("spec.replicas is negative: give 0 or more")
	case set.Spec.StackTemplate.Spec.Autoscaler != nil:
		return errors.New("spec.replicas and spec.stackTemplate.spec.autoscaler exclude each other: remove one")
	}
	return nil
}

// ScaleOf returns the StackSet's spec.replicas if that takes the place of a Stack's own, and else nil.
func (c *Container) ScaleOf(s *Stack) *int32 {
	if s.IsArm() || s.Spec.Autoscaler != nil {
		return nil
	}
	return c.StackSet.Spec.Replicas
}

// TakesRequests reports whether anything may send requests to a container's pods. A Stack's routes may outlast
// the StackSet's block.
func (c *Container) TakesRequests() bool {
	spec := &c.StackSet.Spec
	return Routed(&spec.Routing) || spec.Service != nil ||
		slices.ContainsFunc(c.Stacks, func(s Stack) bool { return Routed(&s.Spec.Routing) })
}
