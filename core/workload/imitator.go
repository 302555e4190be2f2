package workload

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

// Imitator is a Referable that can play its objects' own controller, for a forecast in which that does not run.
type Imitator interface {
	// Template returns the pod template within an object, or nil for a stub.
	Template(obj model.Object) *corev1.PodTemplateSpec
	// RolledOut returns a new object as it is once all its pods are ready, and then what it has made for them.
	RolledOut(obj model.Object) model.Objects
	// Noticed returns an edited object as it is once its controller has seen the edit, and has changed no pod.
	Noticed(before, after model.Object) model.Object
}

// Imitator returns the one for a kind, or nil.
func (l List) Imitator(kind model.Kind) Imitator {
	imitator, _ := l.Referable(kind).(Imitator)
	return imitator
}
