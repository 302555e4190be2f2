package kruise

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// cloneSet is declared apart from the product's, so that a misspelt field there does not agree with itself.
type cloneSet struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec   spec   `json:"spec"`
	Status status `json:"status"`
}

// spec has the schema's defaults.
type spec struct {
	Replicas        int                    `json:"replicas"`
	MinReadySeconds int                    `json:"minReadySeconds"`
	Selector        metav1.LabelSelector   `json:"selector"`
	Template        corev1.PodTemplateSpec `json:"template"`
	UpdateStrategy  struct {
		Paused         bool               `json:"paused"`
		Partition      intstr.IntOrString `json:"partition"`
		MaxSurge       intstr.IntOrString `json:"maxSurge"`
		MaxUnavailable intstr.IntOrString `json:"maxUnavailable"`
	} `json:"updateStrategy"`
	ScaleStrategy struct {
		PodsToDelete   []string            `json:"podsToDelete"`
		MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
	} `json:"scaleStrategy"`
}

type status struct {
	ObservedGeneration       int64       `json:"observedGeneration"`
	Replicas                 int         `json:"replicas"`
	ReadyReplicas            int         `json:"readyReplicas"`
	AvailableReplicas        int         `json:"availableReplicas"`
	UpdatedReplicas          int         `json:"updatedReplicas"`
	UpdatedReadyReplicas     int         `json:"updatedReadyReplicas"`
	UpdatedAvailableReplicas int         `json:"updatedAvailableReplicas"`
	ExpectedUpdatedReplicas  int         `json:"expectedUpdatedReplicas"`
	CurrentRevision          string      `json:"currentRevision"`
	UpdateRevision           string      `json:"updateRevision"`
	LabelSelector            string      `json:"labelSelector"`
	Conditions               []condition `json:"conditions,omitempty"`
}

type condition struct {
	Type    string                 `json:"type"`
	Status  corev1.ConditionStatus `json:"status"`
	Message string                 `json:"message"`
}
