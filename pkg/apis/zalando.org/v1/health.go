package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Health says when a candidate or an arm has too few ready units to keep its traffic.
type Health struct {
	// MinReadyPercent is the share of its units that must be ready. The default is 50, or spec.minReadyPercent
	// if that is lower. With 0, no Stack loses its traffic for its health.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MinReadyPercent *int32 `json:"minReadyPercent,omitempty"`
	// LossLimit is how often an attempt may lose its health and go on. Evictions do not count. The default is 2.
	// +optional
	// +kubebuilder:validation:Minimum=0
	LossLimit *int32 `json:"lossLimit,omitempty"`
}

// Watch is a time after the promotion in which a failure of the new Stack rolls it back.
type Watch struct {
	// Duration is how long the watch lasts.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Duration metav1.Duration `json:"duration"`
	// Analysis runs for that long, and must pass.
	// +optional
	// +kubebuilder:validation:MaxItems=10
	Analysis []AnalysisRef `json:"analysis,omitempty"`
}

// HealthStatus is an attempt's record of the health of its candidate and its arms.
type HealthStatus struct {
	// GatedReplicas is the size at which the candidate last passed the gate, or the least that it has had since.
	// +optional
	GatedReplicas int32 `json:"gatedReplicas,omitempty"`
	// Losses counts the losses of health that were caused by a failure.
	// +optional
	Losses int32 `json:"losses,omitempty"`
	// Lost holds the Stacks that have lost their health and have yet to recover.
	// +optional
	Lost []Loss `json:"lost,omitempty"`
}

// Loss is one Stack's loss of its health.
type Loss struct {
	// Stack is the candidate or an arm.
	Stack string `json:"stack"`
	// Since starts the time that the Stack has to recover.
	Since metav1.Time `json:"since"`
	// Cause is empty until the Stack's pods have been looked at.
	// +optional
	Cause LossCause `json:"cause,omitempty"`
}

// LossCause is why a Stack has lost its health.
type LossCause string

const (
	// LossByFailure counts towards the limit of losses.
	LossByFailure LossCause = "Failure"
	// LossByEviction means that pods were taken away, and that none has failed by itself.
	LossByEviction LossCause = "Eviction"
)
