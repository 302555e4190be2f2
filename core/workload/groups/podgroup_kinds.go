package groups

import (
	corev1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The kinds of PodGroup. The API calls all three PodGroup, each in a group of its own.
const (
	KindPodGroup             model.Kind = "PodGroup"
	KindVolcanoPodGroup      model.Kind = "VolcanoPodGroup"
	KindCoschedulingPodGroup model.Kind = "CoschedulingPodGroup"
)

// FlagGangs turns those kinds on.
const FlagGangs model.FlagName = "enable-gang-support"

// GangFeature is apart from the workload's own, since groups run without it.
func GangFeature() model.Feature {
	kinds := []model.KindInfo{{
		Kind: KindPodGroup, Version: schedulingv1beta1.SchemeGroupVersion,
		New: func() model.Object { return &schedulingv1beta1.PodGroup{} },
		Shrink: model.Shrinker(func(obj *schedulingv1beta1.PodGroup) {
			obj.Status = schedulingv1beta1.PodGroupStatus{}
		}),
	}, {
		Kind: KindVolcanoPodGroup, Version: schema.GroupVersion{Group: "scheduling.volcano.sh", Version: "v1beta1"},
		Encoding: model.JSON, New: func() model.Object { return &VolcanoPodGroup{} },
	}, {
		Kind: KindCoschedulingPodGroup, Version: schema.GroupVersion{Group: "scheduling.x-k8s.io", Version: "v1alpha1"},
		Encoding: model.JSON, New: func() model.Object { return &CoschedulingPodGroup{} },
	}}
	for i := range kinds {
		info := &kinds[i]
		info.APIKind, info.Plural, info.Selector = string(KindPodGroup), "podgroups", v1.LabelGroupIndex
		info.Writes, info.Role, info.Flag, info.OftenAbsent = model.AllWrites(), "gangs", FlagGangs, true
	}
	return model.Feature{Kinds: kinds, Flags: []model.Flag{{
		Name: FlagGangs, Help: "Give a PodGroup to each group that has a gang. It needs rights on PodGroups.",
	}}}
}

// VolcanoPodGroup is the part of Volcano's PodGroup that the controller sets.
type VolcanoPodGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec VolcanoSpec `json:"spec"`
}

// VolcanoSpec is its spec.
type VolcanoSpec struct {
	Quorum `json:",inline"`

	Queue             string `json:"queue,omitempty"`
	PriorityClassName string `json:"priorityClassName,omitempty"`
}

// CoschedulingPodGroup is the part of the PodGroup of scheduler-plugins that the controller sets.
type CoschedulingPodGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec Quorum `json:"spec"`
}

// Quorum is what must find room before any pod is placed.
type Quorum struct {
	MinMember    int32               `json:"minMember"`
	MinResources corev1.ResourceList `json:"minResources,omitempty"`
}

// DeepCopyObject implements runtime.Object.
func (p *VolcanoPodGroup) DeepCopyObject() runtime.Object {
	copied := *p
	copied.ObjectMeta, copied.Spec.MinResources = *p.DeepCopy(), p.Spec.MinResources.DeepCopy()
	return &copied
}

// DeepCopyObject implements runtime.Object.
func (p *CoschedulingPodGroup) DeepCopyObject() runtime.Object {
	copied := *p
	copied.ObjectMeta, copied.Spec.MinResources = *p.DeepCopy(), p.Spec.MinResources.DeepCopy()
	return &copied
}
