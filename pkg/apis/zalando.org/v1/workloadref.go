package v1

// WorkloadRef names a workload that its team goes on editing. Each pod template of it is a revision with a Stack.
type WorkloadRef struct {
	Kind Workload `json:"kind"`
	// Name is that of the workload, which must have the label stackset-controller.zalando.org/released-by.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Service names the team's own Service for those pods. It reaches a new revision only from its promotion,
	// unless the StackSet has no router. Each Stack's Service has its ports.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Service string `json:"service,omitempty"`
}

// The labels and annotations of a referenced workload, and of what goes with it.
const (
	// LabelReleasedBy on a workload lets the StackSet that it names release it.
	LabelReleasedBy = "stackset-controller.zalando.org/released-by"
	// LabelBorrowedBy names the StackSet that has changed some fields of an object, which AnnotationBorrowed records.
	LabelBorrowedBy = "stackset-controller.zalando.org/borrowed-by"
	// AnnotationWorkload names the workload, as in "Deployment/shop", that a Stack or another object goes with.
	AnnotationWorkload = "stackset-controller.zalando.org/workload"
	// AnnotationWorkloadSelects on a Stack lists, with commas between, the labels by which that workload selects pods.
	AnnotationWorkloadSelects = "stackset-controller.zalando.org/workload-selects"
	// AnnotationRevisionDigest on a Stack identifies the pod template of its revision, if the Stack has that template.
	AnnotationRevisionDigest = "stackset-controller.zalando.org/revision-digest"
)

// Reasons for spec.workloadRef.
const (
	ReasonWorkloadMissing   Reason = "WorkloadMissing"
	ReasonNotOptedIn        Reason = "NotOptedIn"
	ReasonRolloutInProgress Reason = "RolloutInProgress"
	ReasonFieldApplied      Reason = "FieldApplied"
	ReasonFieldReset        Reason = "FieldReset"
)
