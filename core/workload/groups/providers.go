package groups

import (
	"cmp"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresources "k8s.io/component-helpers/resource"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// gangProvider is how one scheduler is told of a gang.
type gangProvider struct {
	kind model.Kind
	// needs says what a cluster must have to serve the kind.
	needs string
	// scheduler is for pods whose template names none.
	scheduler string
	podGroup  func(*revision, metav1.ObjectMeta) model.Object
	join      func(pod *corev1.Pod, podGroup string)
}

// providerOf returns one without a kind for a name that it does not know.
func providerOf(gang *v1.Gang) *gangProvider {
	switch gang.Provider {
	case v1.GangKubernetes:
		return &gangProvider{
			kind:      KindPodGroup,
			needs:     "Kubernetes 1.37 with the feature gate GenericWorkload and the API scheduling.k8s.io/v1beta1",
			scheduler: corev1.DefaultSchedulerName,
			podGroup:  (*revision).nativePodGroup,
			join: func(pod *corev1.Pod, podGroup string) {
				pod.Spec.SchedulingGroup = &corev1.PodSchedulingGroup{PodGroupName: &podGroup}
			},
		}
	case v1.GangVolcano:
		return &gangProvider{
			kind: KindVolcanoPodGroup, needs: "Volcano", scheduler: "volcano",
			podGroup: (*revision).volcanoPodGroup,
			join:     func(pod *corev1.Pod, podGroup string) { pod.Annotations["scheduling.k8s.io/group-name"] = podGroup },
		}
	case v1.GangCoscheduling:
		return &gangProvider{
			kind: KindCoschedulingPodGroup, needs: "scheduler-plugins",
			podGroup: func(r *revision, meta metav1.ObjectMeta) model.Object {
				return &CoschedulingPodGroup{ObjectMeta: meta, Spec: r.quorum()}
			},
			join: func(pod *corev1.Pod, podGroup string) { pod.Labels["scheduling.x-k8s.io/pod-group"] = podGroup },
		}
	}
	return &gangProvider{}
}

func (p *gangProvider) schedulerOf(template *corev1.PodTemplateSpec) string {
	return cmp.Or(template.Spec.SchedulerName, p.scheduler)
}

// nativePodGroup has the priority of its pods, as the scheduler places no pod that has another.
func (r *revision) nativePodGroup(meta metav1.ObjectMeta) model.Object {
	podGroup := &schedulingv1beta1.PodGroup{ObjectMeta: meta}
	spec := &podGroup.Spec
	spec.SchedulingPolicy.Gang = &schedulingv1beta1.GangSchedulingPolicy{MinCount: *r.Group.Size}
	spec.PriorityClassName = r.template(0).Spec.PriorityClassName
	// The scheduler is to know that taking one pod costs the whole group.
	if r.Group.RestartPolicy != v1.RestartNone {
		spec.DisruptionMode = &schedulingv1beta1.DisruptionMode{All: &schedulingv1beta1.AllDisruptionMode{}}
	}
	return podGroup
}

// volcanoPodGroup also has the leader's annotations for Volcano, some of which that reads from the PodGroup alone.
func (r *revision) volcanoPodGroup(meta metav1.ObjectMeta) model.Object {
	leader := r.template(0)
	meta.Annotations = maps.Clone(leader.Annotations)
	maps.DeleteFunc(meta.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, "volcano.sh/") })
	return &VolcanoPodGroup{ObjectMeta: meta, Spec: VolcanoSpec{
		Quorum: r.quorum(), Queue: r.Group.Gang.Queue, PriorityClassName: leader.Spec.PriorityClassName,
	}}
}

// quorum is all the members, with all that they request.
func (r *revision) quorum() Quorum {
	total := requestsOf(r.template(0))
	for name, each := range requestsOf(r.template(1)) {
		each.Mul(int64(*r.Group.Size - 1))
		each.Add(total[name])
		if !each.IsZero() {
			total[name] = each
		}
	}
	return Quorum{MinMember: *r.Group.Size, MinResources: total}
}

// requestsOf returns what a pod will request once the API server has taken each limit for a missing request.
// GPUs are mostly given as a limit alone.
func requestsOf(template *corev1.PodTemplateSpec) corev1.ResourceList {
	pod := &corev1.Pod{Spec: *template.Spec.DeepCopy()}
	for _, containers := range [...][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			resources, requests := &containers[i].Resources, corev1.ResourceList{}
			maps.Copy(requests, resources.Limits)
			maps.Copy(requests, resources.Requests)
			resources.Requests = requests
		}
	}
	return podresources.PodRequests(pod, podresources.PodResourcesOptions{})
}
