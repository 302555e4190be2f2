package groups

import (
	"cmp"
	"encoding/json"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// ServeSuffix ends the name of the Service that takes the traffic. The headless Service has the Stack's bare name.
const ServeSuffix = "-serve"

// Workload implements workload.Workload. Its unit is the group.
type Workload struct{}

// Traits implements workload.Workload.
func (Workload) Traits() workload.Traits {
	return workload.Traits{
		Name: "groups", Units: "groups", Topic: TopicPod,
		Settings: "group", UpdateSettings: "group.rollingUpdate", ChosenBySettings: true,
		ScalesStack: true, OwnsByLabel: true,
	}
}

// Asked implements workload.Workload.
func (Workload) Asked(application *v1.Application) bool { return application.Group != nil }

// HasSettings implements workload.Workload.
func (w Workload) HasSettings(application *v1.Application) bool { return w.Asked(application) }

// Validate implements workload.Workload.
func (Workload) Validate(stack string, application *v1.Application) error {
	return Validate(stack, application)
}

// Names implements workload.Workload. Foreign pods are not cached, so a clash with one shows only on creation.
func (Workload) Names(stack string, wanted model.Wanted) {
	wanted.Want(KindPod, stack)
	wanted.Want(model.KindService, stack+ServeSuffix)
}

// WithDefaults implements workload.Workload. An autoscaler cannot scale a Stack that lacks spec.replicas.
func (Workload) WithDefaults(template *v1.Application) *v1.Application {
	if template.Replicas != nil {
		return template
	}
	sized := *template
	sized.Replicas = new(int32(1))
	return &sized
}

// InPlaceSettings implements workload.Workload.
func (Workload) InPlaceSettings(application *v1.Application) json.RawMessage {
	return change.Encode(application.Group.RollingUpdate)
}

// CopyInPlaceSettings implements workload.Workload.
func (Workload) CopyInPlaceSettings(to, from *v1.Application) {
	to.Group = new(*to.Group)
	to.Group.RollingUpdate = ptr.Deref(from.Group, v1.Group{}).RollingUpdate
}

// ServingTemplate implements workload.Workload. Only leaders take traffic.
func (Workload) ServingTemplate(application *v1.Application) *corev1.PodTemplateSpec {
	return cmp.Or(application.Group.LeaderTemplate, &application.PodTemplate)
}

// Exists implements workload.Workload.
func (Workload) Exists(s *model.Stack) bool { return s.Status.Group != nil }

// Fits implements workload.Workload. Routes may lead to a Service of the bare name, which groups need for their own.
func (Workload) Fits(s *model.Stack) bool {
	live := model.Find[*corev1.Service](s.Owned, s.Name)
	return live == nil || live.Spec.ClusterIP == corev1.ClusterIPNone
}

// ServiceName implements workload.Workload.
func (Workload) ServiceName(stack string) string { return stack + ServeSuffix }

// SpecGeneration implements workload.Workload. A change of the replicas does not count,
// or each move of an autoscaler would rewrite all the Stack's objects and close the gate.
func (Workload) SpecGeneration(stack *v1.Stack) int64 {
	status := stack.Status.Group
	if status == nil {
		return stack.Generation
	}
	if hash, _ := splitRestart(&status.Spec); status.Spec.Generation == stack.Generation || hash == hashUnscaled(stack) {
		return status.Spec.Since
	}
	return stack.Generation
}

// hashUnscaled identifies a Stack's spec without its replicas.
func hashUnscaled(stack *v1.Stack) string {
	spec := stack.Spec
	spec.Replicas = nil
	return model.Hash(&spec)
}

// ScaleTarget implements workload.Workload.
func (Workload) ScaleTarget(s *model.Stack) autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{
		APIVersion: v1.APIVersion, Kind: string(model.KindStack), Name: s.Name,
	}
}

// Observe implements workload.Workload.
func (Workload) Observe(s *model.Stack) workload.State {
	state := workload.State{Selector: workload.NewSelector(s)}
	status := s.Status.Group
	if status != nil {
		counts := Count(s)
		state.Exists = true
		state.Observed = true
		state.Current = s.SpecGeneration == status.Spec.Since && status.UpdateRevision == status.Spec.Revision
		_, state.RestartedAt = splitRestart(&status.Spec)
		state.Size = status.Replicas
		state.Replicas = counts.Staying
		state.Terminating = counts.Leaving
		state.Down = counts.Down
		state.Updated = counts.Updated
		state.Stopping = counts.Running
		// A group of an older revision serves as well as any, and a partition may hold it for good.
		state.Ready, state.UpdatedReady, state.Available = counts.Ready, counts.Ready, counts.Ready
		if len(status.Selector) > 0 {
			state.Selector = status.Selector
		}
	} else {
		state.Size = recoveredSize(s)
	}
	autoscaled := s.Spec.Autoscaler != nil && s.Owned.Get(model.KindHPA, s.Name) != nil
	asked := ptr.Deref(s.Spec.Replicas, 0)
	if autoscaled && state.Size > 0 && asked > 0 {
		state.Size = asked
	}
	if len(state.Selector) > 0 {
		state.Selector = change.Overlay(state.Selector, map[string]string{v1.LabelMemberIndex: "0"})
		state.ServingSelector = change.Overlay(state.Selector, map[string]string{v1.LabelServing: "true"})
	}
	return state
}

// Conditions implements workload.Workload.
func (Workload) Conditions(s *model.Stack) []metav1.Condition { return Conditions(s) }

// Plan implements workload.Workload.
func (Workload) Plan(b *change.Builder, s *model.Stack, target workload.Target) change.Task {
	// An autoscaler reads and writes the Stack's own replicas. They never go to 0, from which nothing would wake it.
	resized := target.Replicas > 0 && ptr.Deref(s.Spec.Replicas, 0) != target.Replicas
	if target.Autoscaled && resized && s.Spec.Group != nil && whyOff(b.Container) == "" {
		intent := change.Intent{Owner: s.Stack, Topic: change.TopicStack, After: target.BeforeResize}
		resize := func(want *v1.Stack) { want.Spec.Replicas = new(target.Replicas) }
		target.BeforeResize = target.BeforeResize.And(change.Edit(b, s.Stack, intent, resize))
	}
	return run(b, s, target, workload.NewSelector(s))
}

// PlanRemoval implements workload.Workload.
func (Workload) PlanRemoval(b *change.Builder, s *model.Stack, after change.Task) change.Task {
	return run(b, s, workload.Target{BeforeResize: after, BeforeNewPods: change.Blocked()}, nil)
}
