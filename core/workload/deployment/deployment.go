// Package deployment is the default workload, which runs a Stack as one Deployment.
package deployment

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// KindDeployment is the kind of the workload's object.
const KindDeployment model.Kind = "Deployment"

// TopicDeployment is the topic of the workload's writes.
const TopicDeployment change.Topic = "Deployment"

// Workload implements workload.Workload.
type Workload struct{ workload.Defaults }

// Feature implements workload.Workload.
func (Workload) Feature() model.Feature {
	return model.Feature{Kinds: []model.KindInfo{{
		Kind: KindDeployment, Version: appsv1.SchemeGroupVersion, Plural: "deployments",
		New:    func() model.Object { return &appsv1.Deployment{} },
		Writes: model.AllWrites(), NamedAfterStack: true,
		// Early versions of Zalando's controller made the Deployment the owner of these.
		OwnsForStack: []model.Kind{model.KindService, model.KindHPA},
		Shrink:       model.Shrinker(shrink),
		PodTemplate:  podTemplate,
		ReadyPods:    model.Counter(func(obj *appsv1.Deployment) int32 { return obj.Status.ReadyReplicas }),
	}}}
}

func podTemplate(obj model.Object) *corev1.PodTemplateSpec {
	if live, is := obj.(*appsv1.Deployment); is {
		return &live.Spec.Template
	}
	return nil
}

// Traits implements workload.Workload.
func (Workload) Traits() workload.Traits {
	return workload.Traits{
		Name: string(v1.WorkloadDeployment), Units: "pods", Topic: TopicDeployment,
		Settings: "strategy", UpdateSettings: "strategy",
	}
}

// Asked implements workload.Workload.
func (Workload) Asked(application *v1.Application) bool {
	return application.Workload == v1.WorkloadDeployment
}

// HasSettings implements workload.Workload.
func (Workload) HasSettings(application *v1.Application) bool { return application.Strategy != nil }

// Names implements workload.Workload.
func (Workload) Names(stack string, wanted model.Wanted) { wanted.Want(KindDeployment, stack) }

// Exists implements workload.Workload.
func (Workload) Exists(s *model.Stack) bool { return find(s) != nil }

func find(s *model.Stack) *appsv1.Deployment { return model.Find[*appsv1.Deployment](s.Owned, s.Name) }

// ScaleTarget implements workload.Workload.
func (Workload) ScaleTarget(s *model.Stack) autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: string(KindDeployment), Name: s.Name}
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
	// A Deployment does not say how many pods are both, so each pod of an older template is taken to be a ready one.
	outdated := max(state.Replicas-state.Updated, 0)
	state.UpdatedReady = min(max(state.Ready-outdated, 0), state.Updated)
	state.Available = live.Status.AvailableReplicas
	state.Terminating = ptr.Deref(live.Status.TerminatingReplicas, 0)
	return state
}

// Plan implements workload.Workload.
func (w Workload) Plan(b *change.Builder, s *model.Stack, target workload.Target) change.Task {
	live, state := find(s), w.Observe(s)
	if workload.ResizeOnly(&state, target) {
		intent := change.Intent{Owner: s.Stack, Topic: TopicDeployment, After: target.BeforeResize}
		return change.Edit(b, live, intent, func(want *appsv1.Deployment) { want.Spec.Replicas = new(target.Replicas) })
	}
	strategyDrifted := state.Current && s.Spec.Strategy != nil &&
		!equality.Semantic.DeepDerivative(s.Spec.Strategy, &live.Spec.Strategy)
	desired := workload.DesiredObject(s, TopicDeployment, &state, target)
	desired.Drifted = strategyDrifted || state.Current && live.Spec.MinReadySeconds != s.Spec.MinReadySeconds
	restartedAt := workload.NextRestart(s, &state, target)
	workload.AddRestart(&desired, &state, target, restartedAt)
	return change.Sync(b, live, desired, func(want *appsv1.Deployment) {
		want.Spec.Replicas = new(target.Replicas)
		setMinReady(&want.Spec, s.Spec.MinReadySeconds)
		if !state.Exists {
			want.Spec.Selector = &metav1.LabelSelector{MatchLabels: state.Selector}
		}
		if !state.Current || strategyDrifted {
			want.Spec.Strategy = ptr.Deref(s.Spec.Strategy, appsv1.DeploymentStrategy{})
		}
		if !state.Current {
			want.Spec.Template = workload.PodTemplate(s, state.Selector, &want.Spec.Template)
		}
		workload.StampRestart(&want.Spec.Template, restartedAt)
	})
}

// defaultProgressSeconds is the progress deadline that the API server gives a Deployment.
const defaultProgressSeconds = 600

// setMinReady moves the progress deadline only if it has to, as the API server wants it above minReadySeconds.
func setMinReady(spec *appsv1.DeploymentSpec, seconds int32) {
	spec.MinReadySeconds = seconds
	if ptr.Deref(spec.ProgressDeadlineSeconds, defaultProgressSeconds) <= seconds {
		spec.ProgressDeadlineSeconds = new(int32(min(int64(seconds)+defaultProgressSeconds, math.MaxInt32)))
	}
}

// PlanRemoval implements workload.Workload.
func (Workload) PlanRemoval(b *change.Builder, s *model.Stack, after change.Task) change.Task {
	return workload.RemoveObject(b, s, KindDeployment, after)
}
