// Package workload is the workload seam: which objects run a Stack at a given size, and how many of its units are
// ready. A unit is whatever the workload is scaled by, such as a pod. Each workload is a package below this one.
package workload

import (
	"encoding/json"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Workload is one way of running a Stack. It has no state. Embed Defaults for the methods that it has no use for.
type Workload interface {
	// Feature declares the workload's kinds, rights and flags.
	Feature() model.Feature
	Traits() Traits

	// Asked reports whether an application's spec asks for this workload.
	Asked(application *v1.Application) bool
	// HasSettings reports whether the field that Traits.Settings names is set.
	HasSettings(application *v1.Application) bool
	// Validate checks an application for a Stack of some name. The error starts with a field of the application.
	Validate(stack string, application *v1.Application) error
	// CheckNew refuses an application whose objects the cluster would refuse. It is asked after Validate, and
	// only before a Stack is made or rewritten. The error starts with a field of the application.
	CheckNew(application *v1.Application) error
	// Names tells the names of the objects that the workload may create for a Stack.
	Names(stack string, wanted model.Wanted)

	// WithDefaults returns a template as a Stack must hold it. It returns the template itself if that lacks nothing.
	WithDefaults(template *v1.Application) *v1.Application
	// InPlaceSettings returns the settings that apply to a running Stack, as its replicas do, or nil. They are hashed.
	InPlaceSettings(application *v1.Application) json.RawMessage
	// CopyInPlaceSettings puts another application's into a shallow copy of an application.
	CopyInPlaceSettings(to, from *v1.Application)
	// ServingTemplate returns the template of the pods that take the traffic.
	ServingTemplate(application *v1.Application) *corev1.PodTemplateSpec

	// Exists reports whether a Stack runs as this workload already, whatever its spec says by now.
	Exists(s *model.Stack) bool
	// Fits reports whether the Stack's other objects leave room for this workload.
	Fits(s *model.Stack) bool
	// ServiceName returns the name of the Service that takes a Stack's traffic.
	ServiceName(stack string) string
	// SpecGeneration returns the generation that a Stack's objects are to be made from.
	SpecGeneration(stack *v1.Stack) int64
	// ScaleTarget is the object that an autoscaler sizes.
	ScaleTarget(s *model.Stack) autoscalingv2.CrossVersionObjectReference
	// Replacement says how the units of an application of some size would be replaced, as by a restart.
	Replacement(application *v1.Application, size int32) Replacement
	// Observe returns the state of the live objects.
	Observe(s *model.Stack) State
	// Evidence returns what the live objects say of the units that are not ready. It is asked only if there are some.
	Evidence(s *model.Stack, clock *model.Clock) Evidence
	// Conditions returns those that the Stack has beside the usual ones, without their times and generations.
	Conditions(s *model.Stack) []metav1.Condition

	// Plan plans the writes that run the Stack as the target says.
	Plan(b *change.Builder, s *model.Stack, target Target) change.Task
	// PlanRemoval plans the end of all units, for a Stack that needs none.
	PlanRemoval(b *change.Builder, s *model.Stack, after change.Task) change.Task
}

// Traits are the facts about a workload that the rules for all workloads depend on.
type Traits struct {
	// Name is the value of spec.workload that asks for it or, with ChosenBySettings, what messages call it.
	Name string
	// Units is what its units are called.
	Units string
	// Settings is the field of an application that only this workload reads.
	Settings string
	// UpdateSettings is the field in there that says how running units are replaced.
	UpdateSettings string
	// ChosenBySettings means that the presence of Settings asks for the workload, and not spec.workload.
	ChosenBySettings bool
	// MaxNameLength is the most characters that a Stack's name may have, if the workload has a limit of its own.
	MaxNameLength int
	// ScalesStack means that an autoscaler writes the Stack's own spec.replicas, as there is no other object to scale.
	ScalesStack bool
	// OwnsByLabel means that the objects whose model.KindInfo.StackLabel names the Stack belong to it.
	OwnsByLabel bool
	// Topic is that of the workload's main writes.
	Topic change.Topic
}

// Target is how a Stack is to run, and what the writes for that have to wait for.
type Target struct {
	Replicas int32
	// Autoscaled means that an autoscaler goes on from this size.
	Autoscaled bool
	// BeforeResize is what a change of size waits for.
	BeforeResize change.Task
	// BeforeNewPods is what starting pods from a new template waits for.
	BeforeNewPods change.Task
}

// State is what a workload is doing.
type State struct {
	// Podless means that the Stack needs no units to serve, as it forwards its requests.
	Podless bool
	Exists  bool
	// Current means that it was made from the Stack's present spec, and Observed that the counts are of that spec.
	Current, Observed bool
	// Selector selects one pod of each unit. It never changes once the workload exists.
	Selector map[string]string
	// ServingSelector, if set, selects those of them that take traffic.
	ServingSelector map[string]string
	// Stopping means that deleting the Stack now would end units out of their order, even at a size of zero.
	Stopping bool

	// Size is how many units are asked for, and Replicas how many there are.
	Size, Replicas int32
	Ready, Updated int32
	// UpdatedReady counts the units that may be counted on for new traffic.
	UpdatedReady int32
	// Available counts the units that have been ready for minReadySeconds.
	Available int32
	// Terminating counts those on their way out, which Replicas leaves out.
	Terminating int32
	// Down has the indexes of the units that are not ready, for a workload that is scaled in from its highest index.
	// Any other drops its unready units first.
	Down []int32

	// RestartedAt is the time of the last restart that the workload was given, if any.
	RestartedAt string
	// Diagnosis explains the units that are not ready. Observe leaves it to the planner.
	Diagnosis Diagnosis
}

// Serving is how many units can be counted on to answer requests now, whichever template they have.
// The counts may lag behind the size, so units that are about to go are left out.
func (s *State) Serving() int32 { return max(min(s.Ready, s.Size), 0) }

// ServingAt is how many of the serving units would be left at some size.
func (s *State) ServingAt(size int32) int32 {
	left := size
	for _, index := range s.Down {
		if index < size {
			left--
		}
	}
	return min(s.Serving(), left)
}

// TrafficSelector selects the pods that take the Stack's traffic.
func (s *State) TrafficSelector() map[string]string {
	if s.ServingSelector != nil {
		return s.ServingSelector
	}
	return s.Selector
}

// Dead reports whether a Stack that needs units to answer requests has none.
func (s *State) Dead() bool { return !s.Podless && s.Serving() == 0 }

// Complete reports whether every unit is updated and ready.
func (s *State) Complete() bool {
	return s.Podless || s.Current && s.Observed && s.UpdatedReady >= s.Size
}

// Stopped reports whether the workload has been scaled to zero, and can do the rest by itself.
func (s *State) Stopped() bool { return s.Size == 0 && !s.Stopping }

// Occupied is how many units take up room, or are about to.
func (s *State) Occupied() int32 { return max(s.Size, s.Replicas+s.Terminating) }

// NewSelector returns the selector for a workload that does not exist yet.
func NewSelector(s *model.Stack) map[string]string {
	selector := make(map[string]string, 2)
	for _, key := range [2]string{v1.LabelStackSet, v1.LabelStackVersion} {
		if value, present := s.Labels[key]; present {
			selector[key] = value
		}
	}
	return selector
}
