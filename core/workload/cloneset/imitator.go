package cloneset

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
)

// Template implements workload.Imitator.
func (Workload) Template(obj model.Object) *corev1.PodTemplateSpec {
	if live, is := obj.(*CloneSet); is {
		return &live.Spec.Template
	}
	return nil
}

// RolledOut implements workload.Imitator.
func (Workload) RolledOut(obj model.Object) model.Objects {
	live, _ := obj.DeepCopyObject().(*CloneSet)
	size, revision := ptr.Deref(live.Spec.Replicas, 1), madeUpRevision(live)
	live.Status = Status{
		ObservedGeneration: live.Generation, CurrentRevision: revision, UpdateRevision: revision,
		Replicas: size, ReadyReplicas: size, AvailableReplicas: size, UpdatedReplicas: size, UpdatedReadyReplicas: size,
	}
	return model.Objects{live}
}

// Noticed implements workload.Imitator.
func (Workload) Noticed(before, after model.Object) model.Object {
	earlier, _ := before.(*CloneSet)
	live, _ := after.DeepCopyObject().(*CloneSet)
	live.Status.ObservedGeneration = live.Generation
	if revision := madeUpRevision(live); revision != madeUpRevision(earlier) {
		live.Status.UpdateRevision, live.Status.UpdatedReplicas, live.Status.UpdatedReadyReplicas = revision, 0, 0
	}
	return live
}

// madeUpRevision has the form of Kruise's, but another hash.
func madeUpRevision(live *CloneSet) string { return live.Name + "-" + model.Hash(&live.Spec.Template) }
