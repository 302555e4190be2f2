package cloneset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// APIVersion is the API that OpenKruise serves CloneSets under.
const APIVersion = "apps.kruise.io/v1alpha1"

// CloneSet is the part of an OpenKruise CloneSet that the controller reads or sets.
// Writes are patches, so the fields that are missing here are left alone.
type CloneSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitzero"`
}

// Spec is the part of a CloneSet's spec that the controller sets.
type Spec struct {
	Replicas        *int32                 `json:"replicas,omitempty"`
	MinReadySeconds int32                  `json:"minReadySeconds,omitempty"`
	Selector        *metav1.LabelSelector  `json:"selector,omitempty"`
	Template        corev1.PodTemplateSpec `json:"template"`

	v1.CloneSet `json:",inline"`
}

// Status is the part of a CloneSet's status that the controller reads.
type Status struct {
	ObservedGeneration   int64 `json:"observedGeneration,omitempty"`
	Replicas             int32 `json:"replicas"`
	ReadyReplicas        int32 `json:"readyReplicas"`
	AvailableReplicas    int32 `json:"availableReplicas"`
	UpdatedReplicas      int32 `json:"updatedReplicas"`
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas"`

	// UpdateRevision is that of the template. CurrentRevision is the last one that all pods have had.
	UpdateRevision  string `json:"updateRevision,omitempty"`
	CurrentRevision string `json:"currentRevision,omitempty"`

	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition is the part of a CloneSet's condition that the controller reads.
type Condition struct {
	Type    string                 `json:"type"`
	Status  corev1.ConditionStatus `json:"status"`
	Message string                 `json:"message,omitempty"`
}

// DeepCopyObject implements runtime.Object.
func (c *CloneSet) DeepCopyObject() runtime.Object {
	copied := *c
	c.DeepCopyInto(&copied.ObjectMeta)
	c.Spec.Template.DeepCopyInto(&copied.Spec.Template)
	c.Spec.DeepCopyInto(&copied.Spec.CloneSet)
	copied.Spec.Selector = c.Spec.Selector.DeepCopy()
	copied.Status.Conditions = slices.Clone(c.Status.Conditions)
	if c.Spec.Replicas != nil {
		copied.Spec.Replicas = new(*c.Spec.Replicas)
	}
	return &copied
}
