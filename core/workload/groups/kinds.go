package groups

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The kinds of the workload's objects, beside Services.
const (
	KindPod                 = model.KindPod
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
	TopicPodGroup change.Topic = "PodGroup"
	TopicRevision change.Topic = "ControllerRevision"
)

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
			Shrink:    model.Shrinker(shrinkPod),
			ReadyPods: model.Counter(func(pod *corev1.Pod) int32 { return countIf(ready(pod)) }),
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
	pod.Spec = corev1.PodSpec{Subdomain: pod.Spec.Subdomain, NodeName: pod.Spec.NodeName}
	pod.Status = podstatus.Shrink(pod)
}

// whyOff explains why no groups can run, with the remedy. It is empty if they can.
func whyOff(c *model.Container) string {
	for _, kind := range [...]model.Kind{KindPod, KindRevision, KindClaim} {
		off := c.Off(kind)
		if off != "" {
			return off
		}
	}
	return ""
}
