// Package workloads is the workload seam: which objects run a Stack at a
// given size, and how many of its units are ready.
package workload

import (
	"cmp"
	"errors"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Workload is one way of running a Stack.
type Workload interface {
	// Observe returns the state of the live objects.
	Observe(s *model.Stack) State
	// Run plans the writes that run the Stack at a size.
	Run(b *change.Builder, s *model.Stack, size Size, prerequisites Prerequisites) change.Step
	// Remove plans the end of all units, for a Stack that needs none.
	Remove(b *change.Builder, s *model.Stack, after change.Step) change.Step
	// ScaleTarget is the object that an autoscaler sizes.
	ScaleTarget(s *model.Stack) autoscalingv2.CrossVersionObjectReference
	// Conditions returns those that the Stack has beside the usual ones.
	Conditions(s *model.Stack) []metav1.Condition
}

// For returns the workload that runs a Stack.
func For(s *model.Stack) Workload {
	var workload Workload
	switch kindOf(s) {
	case model.KindPod:
		workload = podGroups{}
	case model.KindCloneSet:
		workload = cloneSet{}
	default:
		workload = deployment{}
	}
	if s.Forwards() {
		return forwarded{workload}
	}
	return workload
}

// kindOf keeps to the kind that is live, whatever the spec says by now.
func kindOf(s *model.Stack) model.Kind {
	wanted := model.WorkloadKind(&s.Spec.Application)
	if s.Status.Group != nil {
		wanted = model.KindPod
	}
	for _, other := range [...]model.Kind{model.KindDeployment, model.KindCloneSet} {
		if other != wanted && s.Owned.Get(other, s.Name) != nil {
			return other
		}
	}
	// Routes lead to the Service of the bare name, which groups would need for their own.
	if wanted == model.KindPod {
		if service := model.Find[*corev1.Service](s.Owned, s.Name); service != nil && service.Spec.ClusterIP != corev1.ClusterIPNone {
			return model.KindDeployment
		}
	}
	return wanted
}

// Validate checks that a Stack's spec fits its workload.
func Validate(s *model.Stack) error {
	wanted := model.WorkloadKind(&s.Spec.Application)
	switch live := kindOf(s); {
	case live != wanted && live == model.KindPod:
		return errors.New("spec.group is missing, but the Stack runs as groups and cannot change: put it back, and ship a new version")
	case live != wanted && wanted == model.KindPod:
		return fmt.Errorf("spec.group is set, but the Stack runs as a %s and cannot change: remove it, and ship a new version", live)
	case live != wanted:
		return fmt.Errorf("spec.workload is %s, but the Stack runs as a %s and cannot change: set it back, and ship a new version", wanted, live)
	case s.Spec.CloneSet != nil && wanted == model.KindDeployment:
		return errors.New("spec.cloneSet is set, but spec.workload is not CloneSet: set that, or remove spec.cloneSet")
	case s.Spec.Strategy != nil && wanted == model.KindCloneSet:
		return errors.New("spec.strategy is for Deployments: use spec.cloneSet.updateStrategy")
	}
	if err := CheckNew(s.Name, &s.Spec.Application); err != nil {
		return fmt.Errorf("spec.%w", err)
	}
	return nil
}

// CheckNew checks what has to be right before a Stack of some name is made. The error starts with a field of the application.
func CheckNew(name string, application *v1.Application) error {
	switch {
	case application.Group == nil:
		return nil
	case application.Workload != "" || application.CloneSet != nil || application.Strategy != nil:
		return errors.New("group takes the place of workload, cloneSet and strategy: remove them, and use group.rollingUpdate")
	}
	return groups.Validate(name, application)
}

// Templates returns all the pod templates of an application, that of the pods which take the traffic first.
func Templates(application *v1.Application) []*corev1.PodTemplateSpec {
	if group := application.Group; group != nil && group.LeaderTemplate != nil {
		return []*corev1.PodTemplateSpec{group.LeaderTemplate, &application.PodTemplate}
	}
	return []*corev1.PodTemplateSpec{&application.PodTemplate}
}

// oneObject is what the workloads have in common that are one object, named after the Stack.
type oneObject struct{}

func (oneObject) Remove(b *change.Builder, s *model.Stack, after change.Step) change.Step {
	if kind := kindOf(s); s.Owned.Get(kind, s.Name) != nil {
		return b.Remove(s.Owned.Get(kind, s.Name), s.Stack, change.Topic(kind), after)
	}
	return change.Step{}
}

func (oneObject) Conditions(*model.Stack) []metav1.Condition { return nil }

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
	// Selector selects one pod of each unit. It never changes once the workload exists.
	Selector map[string]string
	// Serving, if set, selects those of them that take traffic.
	Serving map[string]string
	// Units is what they are called, if not pods.
	Units string
	// Stopping means that deleting the Stack now would end units out of their order, even at a size of zero.
	Stopping bool

	Size                     int32
	Replicas, Ready, Updated int32
	// Fit counts the units that are both updated and ready, and Terminating those on their way out.
	Fit, Terminating int32
	// Available counts the units that have been ready for minReadySeconds.
	Available int32
}

// Whole reports whether every unit is updated and ready.
func (s *State) Whole() bool { return s.Podless || s.Current && s.Observed && s.Fit >= s.Size }

// Stopped reports whether the workload has been scaled to zero, and can do the rest by itself.
func (s *State) Stopped() bool { return s.Size == 0 && !s.Stopping }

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

func (s *State) progress(have, need int32) string {
	return fmt.Sprintf("%d of the %d %s it needs are updated and ready", have, need, cmp.Or(s.Units, "pods"))
}
