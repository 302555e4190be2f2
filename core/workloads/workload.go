// Package workloads is the workload seam: which objects run a Stack at a
// given size, and how many of its units are ready.
package workloads

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/world"
)

// Workload is one way of running a Stack.
type Workload interface {
	// Observe returns the state of the live objects.
	Observe(s *world.Stack) State
	// Run plans the writes that run the Stack at a size.
	Run(b *change.Builder, s *world.Stack, size Size, prerequisites Prerequisites) change.Step
	// ScaleTarget is the object that an autoscaler sizes.
	ScaleTarget(s *world.Stack) autoscalingv2.CrossVersionObjectReference
}

// For returns the workload that runs a Stack.
func For(s *world.Stack) Workload {
	if s.Forwards() {
		return forwarded{}
	}
	return deployment{}
}

// Prerequisites are what a workload's writes wait for.
type Prerequisites struct {
	// Size is what a change of size waits for.
	Size change.Step
	// Template is what starting pods from a new template waits for.
	Template change.Step
	// Removal is what deleting the workload waits for.
	Removal change.Step
}

// State is what a workload is doing. A unit is whatever it is scaled by, such as a pod.
type State struct {
	// Podless means that the Stack needs no units to serve.
	Podless bool
	Exists  bool
	// Current means made from the Stack's present spec, and Observed that the counts are of that spec.
	Current, Observed bool
	// Selector selects the pods. It never changes once the workload exists.
	Selector map[string]string

	Size                     int32
	Replicas, Ready, Updated int32
}

// Shortfall says why there is too little capacity to take more traffic. It is empty if there is enough.
func (s *State) Shortfall(size Size, minReadyPercent int) string {
	if s.Podless {
		return ""
	}
	switch {
	case !s.Exists || !s.Current || !s.Observed || s.Size < size.Replicas:
		// One text for all that passes in moments saves a status write for each.
		return s.progress(0, size.needed(minReadyPercent, s.Size))
	case s.Size <= 0 || size.Replicas <= 0:
		return "it is scaled to zero"
	}
	if have, need := min(s.Ready, s.Updated), size.needed(minReadyPercent, s.Size); have < need {
		return s.progress(have, need)
	}
	return ""
}

func (*State) progress(have, need int32) string {
	return fmt.Sprintf("%d of the %d pods it needs are updated and ready", have, need)
}
