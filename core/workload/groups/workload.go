package groups

import (
	"cmp"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The kinds of the workload's objects, beside Services.
const (
	KindPod      model.Kind = "Pod"
	KindRevision model.Kind = "ControllerRevision"
	KindClaim    model.Kind = "PersistentVolumeClaim"
)

// FlagGroups turns the workload on.
const FlagGroups model.FlagName = "enable-group-support"

// The topics of the workload's writes.
const (
	TopicPod      change.Topic = "Pod"
	TopicClaim    change.Topic = "PersistentVolumeClaim"
	TopicHeadless change.Topic = "HeadlessService"
	TopicRevision change.Topic = "ControllerRevision"
)

// ServeSuffix ends the name of the Service that takes the traffic. The headless Service has the Stack's bare name.
const ServeSuffix = "-serve"

// Workload implements workload.Workload. Its unit is the group.
type Workload struct{}

// Feature implements workload.Workload.
func (Workload) Feature() model.Feature {
	const role = "groups"
	return model.Feature{
		Kinds: []model.KindInfo{{
			Kind: KindRevision, Version: appsv1.SchemeGroupVersion, Plural: "controllerrevisions",
			New:    func() model.Object { return &appsv1.ControllerRevision{} },
			Writes: model.AllWrites(), Role: role, Flag: FlagGroups, Selector: v1.LabelRevision,
		}, {
			Kind: KindClaim, Version: corev1.SchemeGroupVersion, Plural: "persistentvolumeclaims",
			New:    func() model.Object { return &corev1.PersistentVolumeClaim{} },
			Writes: model.AllWrites(), Role: role, Flag: FlagGroups, Selector: v1.LabelClaimOf,
			StackLabel: v1.LabelClaimOf, Shrink: model.Shrinker(shrinkClaim),
		}, {
			Kind: KindPod, Version: corev1.SchemeGroupVersion, Plural: "pods",
			New:    func() model.Object { return &corev1.Pod{} },
			Writes: model.AllWrites(), Role: role, Flag: FlagGroups, Selector: v1.LabelGroupIndex,
			Shrink: model.Shrinker(shrinkPod),
		}},
		// The headless Service of one group goes with that group.
		Rights: []model.Right{{Kind: model.KindService, Verbs: []model.Verb{model.VerbDelete}, Role: role}},
		Flags: []model.Flag{{
			Name: FlagGroups,
			Help: "Run Stacks as leader/worker groups. It needs rights on pods, claims and ControllerRevisions.",
		}},
	}
}

func shrinkClaim(claim *corev1.PersistentVolumeClaim) {
	claim.Spec = corev1.PersistentVolumeClaimSpec{}
	claim.Status = corev1.PersistentVolumeClaimStatus{}
}

// shrinkPod keeps what tells whether a member is placed and ready, and why it has failed.
func shrinkPod(pod *corev1.Pod) {
	status := corev1.PodStatus{
		Phase:                 pod.Status.Phase,
		Reason:                pod.Status.Reason,
		InitContainerStatuses: restartedOnly(pod.Status.InitContainerStatuses),
		ContainerStatuses:     restartedOnly(pod.Status.ContainerStatuses),
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			status.Conditions = []corev1.PodCondition{{Type: condition.Type, Status: condition.Status}}
		}
	}
	pod.Spec = corev1.PodSpec{Subdomain: pod.Spec.Subdomain, NodeName: pod.Spec.NodeName}
	pod.Status = status
}

func restartedOnly(all []corev1.ContainerStatus) (kept []corev1.ContainerStatus) {
	for i := range all {
		if status := &all[i]; status.RestartCount > 0 {
			kept = append(kept, corev1.ContainerStatus{
				Name: status.Name, RestartCount: status.RestartCount, LastTerminationState: status.LastTerminationState,
			})
		}
	}
	return kept
}

// Traits implements workload.Workload.
func (Workload) Traits() workload.Traits {
	return workload.Traits{
		Name: "groups", Units: "groups", Topic: TopicPod,
		Settings: "group", UpdateSettings: "group.rollingUpdate", ChosenBySettings: true,
		PortOptional: true, ScalesStack: true, OwnsByLabel: true,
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
	if status != nil && (status.Spec.Generation == stack.Generation || status.Spec.Hash == hashUnscaled(stack)) {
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
	if status := s.Status.Group; status != nil {
		counts := Count(s)
		state.Exists, state.Observed = true, true
		state.Current = s.SpecGeneration == status.Spec.Since && status.UpdateRevision == status.Spec.Revision
		state.Size = status.Replicas
		state.Replicas = counts.Led
		state.Terminating = counts.Leaving
		state.Updated = counts.Updated
		state.Stopping = counts.Running
		// A group of an older revision serves as well as any, and a partition may hold it for good.
		state.Ready, state.UpdatedReady, state.Available = counts.Ready, counts.Ready, counts.Ready
		if len(status.Selector) > 0 {
			state.Selector = status.Selector
		}
	}
	autoscaled := s.Spec.Autoscaler != nil && s.Owned.Get(model.KindHPA, s.Name) != nil
	if asked := ptr.Deref(s.Spec.Replicas, 0); autoscaled && state.Size > 0 && asked > 0 {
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
	order := Order{
		Replicas: target.Replicas, Selector: workload.NewSelector(s),
		Size: target.BeforeResize, Template: target.BeforeNewPods,
	}
	// An autoscaler reads and writes the Stack's own replicas. They never go to 0, from which nothing would wake it.
	resized := target.Replicas > 0 && ptr.Deref(s.Spec.Replicas, 0) != target.Replicas
	if target.Autoscaled && resized && s.Spec.Group != nil && Off(b.Container) == "" {
		intent := change.Intent{Owner: s.Stack, Topic: change.TopicStack, After: target.BeforeResize}
		resize := func(want *v1.Stack) { want.Spec.Replicas = new(target.Replicas) }
		order.Size = order.Size.And(change.Edit(b, s.Stack, intent, resize))
	}
	return Run(b, s, order)
}

// PlanRemoval implements workload.Workload.
func (Workload) PlanRemoval(b *change.Builder, s *model.Stack, after change.Task) change.Task {
	return Run(b, s, Order{Size: after, Template: change.Blocked()})
}

// handling is that of all writes to the objects of groups. They are too many for each
// to be an event, and foreign ones are not cached, so their names cannot be looked up.
func (p *planner) handling(topic change.Topic) change.Handling {
	handling := change.Handling{Quiet: true, OnlyMetadataChanges: topic != TopicHeadless, NameTakenRemedy: "delete it"}
	if topic == TopicClaim {
		handling.NameTakenRemedy += fmt.Sprintf(", or lend it with the label %s=%s", v1.LabelClaimOf, p.s.Name)
	}
	return handling
}

func (p *planner) intent(topic change.Topic, after change.Task) change.Intent {
	return change.Intent{Owner: p.s.Stack, Topic: topic, After: after, Handling: p.handling(topic)}
}

func (p *planner) createObject(want model.Object, topic change.Topic, after change.Task) change.Task {
	write := change.Write{Verb: change.Create, Want: want, Subject: p.s.Stack, Topic: topic, Handling: p.handling(topic)}
	return p.Add(write, after)
}

func (p *planner) removeObject(live model.Object, topic change.Topic, after change.Task) {
	if live.GetDeletionTimestamp() == nil {
		write := change.Write{Verb: change.Delete, Live: live, Subject: p.s.Stack, Topic: topic, Handling: p.handling(topic)}
		p.Add(write, after)
	}
}
