// Package workloads is the workload seam: which objects run a Stack at a
// given size, and how many of its units are ready.
package workloads

import (
	"errors"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/world"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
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
	var workload Workload = deployment{}
	if kindOf(s) == world.KindCloneSet {
		workload = cloneSet{}
	}
	if s.Forwards() {
		return forwarded{workload}
	}
	return workload
}

// kindOf keeps to the kind that is live, whatever the spec says by now.
func kindOf(s *world.Stack) world.Kind {
	wanted, other := world.WorkloadKind(&s.Spec.Application), world.KindCloneSet
	if wanted == other {
		other = world.KindDeployment
	}
	if s.Owned.Get(other, s.Name) != nil {
		return other
	}
	return wanted
}

// Validate checks that a Stack's spec fits its workload.
func Validate(s *world.Stack) error {
	wanted := world.WorkloadKind(&s.Spec.Application)
	switch live := kindOf(s); {
	case live != wanted:
		return fmt.Errorf("spec.workload is %s, but the Stack runs as a %s and cannot change: set it back, and ship a new version", wanted, live)
	case s.Spec.CloneSet != nil && wanted != world.KindCloneSet:
		return errors.New("spec.cloneSet is set, but spec.workload is not CloneSet: set that, or remove spec.cloneSet")
	case s.Spec.Strategy != nil && wanted == world.KindCloneSet:
		return errors.New("spec.strategy is for Deployments: use spec.cloneSet.updateStrategy")
	}
	return nil
}

// Templates returns all the pod templates of an application.
func Templates(application *v1.Application) []*corev1.PodTemplateSpec {
	return []*corev1.PodTemplateSpec{&application.PodTemplate}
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
	// Fit counts the units that are both updated and ready, and Terminating those on their way out.
	Fit, Terminating int32
	// Available counts the units that have been ready for minReadySeconds.
	Available int32
}

// Whole reports whether every unit is updated and ready.
func (s *State) Whole() bool { return s.Podless || s.Current && s.Observed && s.Fit >= s.Size }

// Occupied is how many units take up room, or are about to.
func (s *State) Occupied() int32 { return max(s.Size, s.Replicas+s.Terminating) }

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
	if have, need := s.Fit, size.needed(minReadyPercent, s.Size); have < need {
		return s.progress(have, need)
	}
	return ""
}

func (*State) progress(have, need int32) string {
	return fmt.Sprintf("%d of the %d pods it needs are updated and ready", have, need)
}
