package workload_test

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// sample is one way to use a workload, with a reading of its objects that shares no code with it.
type sample struct {
	name     string
	workload workload.Workload
	// ask makes a StackSet's template ask for the workload.
	ask sim.Option
	// pods returns the pods that an object stands for, short of those that are ending.
	pods func(obj model.Object) []corev1.PodTemplateSpec
}

func samples() []sample {
	return []sample{
		{name: "Deployment", workload: deployment.Workload{}, ask: func(*v1.StackSet) {}, pods: deploymentPods},
		{name: "CloneSet", workload: cloneset.Workload{}, ask: sim.OnCloneSet, pods: cloneSetPods},
		{name: "groups", workload: groups.Workload{}, ask: sim.InGroups(2), pods: barePods},
		{name: "groups with all settings", workload: groups.Workload{}, ask: sim.InGroups(2, allSettings), pods: barePods},
	}
}

// allSettings has groups make, and delete, each kind of object that they can.
func allSettings(group *v1.Group) {
	group.SubdomainPolicy = v1.SubdomainUniquePerReplica
	group.RollingUpdate = &v1.GroupRollingUpdate{MaxUnavailable: sim.Count("0"), MaxSurge: sim.Count("1")}
	group.VolumeClaimTemplates = make([]v1.ClaimTemplate, 1)
	group.VolumeClaimTemplates[0].Name = "data"
	group.PersistentVolumeClaimRetentionPolicy = &v1.ClaimRetentionPolicy{WhenScaled: v1.ClaimDelete}
}

func deploymentPods(obj model.Object) []corev1.PodTemplateSpec {
	if live, ok := obj.(*appsv1.Deployment); ok {
		return slices.Repeat([]corev1.PodTemplateSpec{live.Spec.Template}, int(*live.Spec.Replicas))
	}
	return nil
}

func cloneSetPods(obj model.Object) []corev1.PodTemplateSpec {
	if live, ok := obj.(*cloneset.CloneSet); ok {
		return slices.Repeat([]corev1.PodTemplateSpec{live.Spec.Template}, int(*live.Spec.Replicas))
	}
	return nil
}

func barePods(obj model.Object) []corev1.PodTemplateSpec {
	if pod, ok := obj.(*corev1.Pod); ok && pod.DeletionTimestamp == nil {
		return []corev1.PodTemplateSpec{{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}}
	}
	return nil
}
