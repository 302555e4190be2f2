// Package cloneset is the workload that runs a Stack as one OpenKruise CloneSet.
package cloneset

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// KindCloneSet is the kind of the workload's object.
const KindCloneSet model.Kind = "CloneSet"

// FlagCloneSets turns the workload on.
const FlagCloneSets model.FlagName = "enable-cloneset-support"

// TopicCloneSet is the topic of the workload's writes.
const TopicCloneSet change.Topic = "CloneSet"

// Workload implements workload.Workload.
type Workload struct{ workload.Defaults }

// Feature implements workload.Workload.
func (Workload) Feature() model.Feature {
	return model.Feature{
		Kinds: []model.KindInfo{{
			Kind: KindCloneSet, Version: schema.FromAPIVersionAndKind(APIVersion, "").GroupVersion(), Plural: "clonesets",
			Encoding: model.JSON, New: func() model.Object { return &CloneSet{} },
			Writes: model.AllWrites(), Flag: FlagCloneSets, OftenAbsent: true, NamedAfterStack: true,
			ReadyPods: model.Counter(func(obj *CloneSet) int32 { return obj.Status.ReadyReplicas }),
		}},
		Flags: []model.Flag{{
			Name: FlagCloneSets, Default: "true",
			Help: "Read and write OpenKruise CloneSets, if their CRD is installed.",
		}},
	}
}

// Traits implements workload.Workload.
func (Workload) Traits() workload.Traits {
	return workload.Traits{
		Name: string(v1.WorkloadCloneSet), Units: "pods", Topic: TopicCloneSet,
		Settings: "cloneSet", UpdateSettings: "cloneSet.updateStrategy", MaxNameLength: maxNameLength,
	}
}

// Asked implements workload.Workload.
func (Workload) Asked(application *v1.Application) bool {
	return application.Workload == v1.WorkloadCloneSet
}

// HasSettings implements workload.Workload.
func (Workload) HasSettings(application *v1.Application) bool { return application.CloneSet != nil }

// Names implements workload.Workload.
func (Workload) Names(stack string, wanted model.Wanted) { wanted.Want(KindCloneSet, stack) }

// Exists implements workload.Workload.
func (Workload) Exists(s *model.Stack) bool { return find(s) != nil }

func find(s *model.Stack) *CloneSet { return model.Find[*CloneSet](s.Owned, s.Name) }

// ScaleTarget implements workload.Workload.
func (Workload) ScaleTarget(s *model.Stack) autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{APIVersion: APIVersion, Kind: string(KindCloneSet), Name: s.Name}
}

// Observe implements workload.Workload.
func (Workload) Observe(s *model.Stack) workload.State {
	live := find(s)
	if live == nil {
		return workload.State{Selector: workload.NewSelector(s)}
	}
	state := workload.ObjectState(s, live, live.Spec.Selector, live.Spec.Replicas, live.Status.ObservedGeneration)
	state.RestartedAt = live.Spec.Template.Annotations[v1.AnnotationRestartedAt]
	state.Replicas = live.Status.Replicas
	state.Ready = live.Status.ReadyReplicas
	state.Updated = live.Status.UpdatedReplicas
	// The pods that a partition holds back are as the spec wants them, and may stay so for good.
	outdatedReady := max(live.Status.ReadyReplicas-live.Status.UpdatedReadyReplicas, 0)
	state.UpdatedReady = live.Status.UpdatedReadyReplicas
	if outdatedReady > 0 {
		state.UpdatedReady += min(outdatedReady, heldByPartition(live.Spec.UpdateStrategy, state.Size))
	}
	state.Available = live.Status.AvailableReplicas
	return state
}

// Plan implements workload.Workload.
func (w Workload) Plan(b *change.Builder, s *model.Stack, target workload.Target) change.Task {
	off := b.Container.Off(KindCloneSet)
	if off != "" {
		return b.Stall(s.Stack, v1.ReasonFeatureOff, TopicCloneSet.Failure(),
			"spec.workload is CloneSet, but no pods can run. %s", off)
	}
	live, state := find(s), w.Observe(s)
	if workload.ResizeOnly(&state, target) {
		intent := change.Intent{Owner: s.Stack, Topic: TopicCloneSet, After: target.BeforeResize}
		return change.Edit(b, live, intent, func(want *CloneSet) { want.Spec.Replicas = new(target.Replicas) })
	}
	settings := lastingSettings(b, s)
	deletions := deletionsOf(s, live, &state)
	settingsDrifted := state.Current && !holdsSettings(&live.Spec.CloneSet, &settings)
	desired := workload.DesiredObject(s, TopicCloneSet, &state, target)
	desired.Computed = []change.Annotation{deletions.record}
	desired.Drifted = settingsDrifted || state.Current && live.Spec.MinReadySeconds != s.Spec.MinReadySeconds
	restartedAt := w.nextRestart(s, &state, target)
	workload.AddRestart(&desired, &state, target, restartedAt)
	return change.Sync(b, live, desired, func(want *CloneSet) {
		want.Spec.Replicas = new(target.Replicas)
		want.Spec.MinReadySeconds = s.Spec.MinReadySeconds
		if !state.Exists {
			want.Spec.Selector = &metav1.LabelSelector{MatchLabels: state.Selector}
		}
		if !state.Current || settingsDrifted {
			want.Spec.CloneSet = settings
			want.Spec.ScaleStrategy = withPodsToDelete(settings.ScaleStrategy, deletions.pending)
		}
		if !state.Current {
			want.Spec.Template = workload.PodTemplate(s, state.Selector, &want.Spec.Template)
		}
		if !state.Current || restartedAt != state.RestartedAt {
			stampRestart(&want.Spec.Template, restartedAt)
		}
	})
}

// PlanRemoval implements workload.Workload.
func (Workload) PlanRemoval(b *change.Builder, s *model.Stack, after change.Task) change.Task {
	return workload.RemoveObject(b, s, KindCloneSet, after)
}
