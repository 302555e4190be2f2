package deployment

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Template implements workload.Imitator.
func (Workload) Template(obj model.Object) *corev1.PodTemplateSpec { return podTemplate(obj) }

// RolledOut implements workload.Imitator.
func (Workload) RolledOut(obj model.Object) model.Objects {
	live, _ := obj.(*appsv1.Deployment)
	version, size := digestOf(&live.Spec.Template), ptr.Deref(live.Spec.Replicas, 1)
	owner := metav1.NewControllerRef(live, appsv1.SchemeGroupVersion.WithKind(string(KindDeployment)))
	return model.Objects{live, &ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: live.Namespace, Name: live.Name + "-" + version, UID: live.UID + "-pods",
			Labels:          change.Overlay(live.Spec.Template.Labels, map[string]string{model.LabelRevision: version}),
			OwnerReferences: []metav1.OwnerReference{*owner},
		},
		Spec: ReplicaSetSpec{Replicas: size}, Digest: version,
		Status: appsv1.ReplicaSetStatus{Replicas: size, ReadyReplicas: size, AvailableReplicas: size},
	}}
}

// Noticed implements workload.Imitator. The revisions of a Deployment are read from its ReplicaSets alone.
func (Workload) Noticed(_, after model.Object) model.Object { return after }
