package workload

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// podGroups runs a Stack as groups of pods that the planner makes itself. The unit is the group.
type podGroups struct{}

func (podGroups) Observe(s *model.Stack) State {
	status := s.Status.Group
	state := State{Units: "groups", Selector: selectorOf(s)}
	if status != nil {
		counts := groups.Count(s)
		state.Exists, state.Observed, state.Size = true, true, status.Replicas
		if len(status.Selector) > 0 {
			state.Selector = status.Selector
		}
		state.Current = model.Generation(s.Stack) == status.Spec.Since && status.UpdateRevision == status.Spec.Revision
		state.Replicas, state.Terminating, state.Updated, state.Stopping = counts.Led, counts.Leaving, counts.Updated, counts.Running
		// A group of an older revision serves as well as any, and a partition may hold it for good.
		state.Ready, state.Fit, state.Available = counts.Ready, counts.Ready, counts.Ready
	}
	if asked := ptr.Deref(s.Spec.Replicas, 0); state.Size > 0 && asked > 0 && s.Spec.Autoscaler != nil && s.Owned.Get(model.KindHPA, s.Name) != nil {
		state.Size = asked
	}
	if len(state.Selector) > 0 {
		state.Selector = change.Overlay(state.Selector, map[string]string{v1.LabelMemberIndex: "0"})
		state.Serving = change.Overlay(state.Selector, map[string]string{v1.LabelServing: "true"})
	}
	return state
}

func (podGroups) ScaleTarget(s *model.Stack) autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{APIVersion: v1.APIVersion, Kind: string(model.KindStack), Name: s.Name}
}

func (podGroups) Run(b *change.Builder, s *model.Stack, size Size, prerequisites Prerequisites) change.Step {
	order := groups.Order{Replicas: size.Replicas, Selector: selectorOf(s), Size: prerequisites.Size, Template: prerequisites.Template}
	// Under an autoscaler the Stack's replicas are what a Deployment's would be. They never go to 0, from which nothing would wake it.
	if model.ScaledInPlace(&s.Spec.Application) && size.Autoscaled && size.Replicas > 0 && !size.KeptUp && ptr.Deref(s.Spec.Replicas, 0) != size.Replicas && groups.Off(b.Container) == "" {
		desired := change.Desired{Owner: s.Stack, Topic: change.TopicStack, After: prerequisites.Size}
		order.Size = order.Size.And(change.Edit(b, s.Stack, desired, func(want *v1.Stack) { want.Spec.Replicas = new(size.Replicas) }))
	}
	return groups.Run(b, s, order)
}

func (podGroups) Remove(b *change.Builder, s *model.Stack, after change.Step) change.Step {
	return groups.Run(b, s, groups.Order{Size: after, Template: change.Step{Blocked: true}})
}

func (podGroups) Conditions(s *model.Stack) []metav1.Condition { return groups.Conditions(s) }
