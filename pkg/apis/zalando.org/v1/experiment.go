package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StackExperiment runs short-lived Stacks, its arms, and judges them. With no arms it is a run of analyses.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=all
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.message`
type StackExperiment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ExperimentSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status ExperimentStatus `json:"status,omitzero"`
}

// StackExperimentList is a list of StackExperiments.
//
// +kubebuilder:object:root=true
type StackExperimentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StackExperiment `json:"items"`
}

// ExperimentSpec is what to run and to measure. Once it has been accepted, only edits of Terminate and the times count.
type ExperimentSpec struct {
	// Arms are Stacks that last as long as the experiment.
	// +optional
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	Arms []ExperimentArm `json:"arms,omitempty"`
	// Analysis names the templates to run once all arms are ready.
	// +optional
	// +kubebuilder:validation:MaxItems=10
	Analysis []AnalysisRef `json:"analysis,omitempty"`
	// Candidate is the Stack that the placeholders of that name stand for.
	// +optional
	Candidate string `json:"candidate,omitempty"`
	// Stable is the Stack that the placeholders of that name stand for.
	// +optional
	Stable string `json:"stable,omitempty"`
	// Duration counts from when all arms are first ready.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Duration *metav1.Duration `json:"duration,omitempty"`
	// ProgressDeadline is how long the experiment may take to start. The default is 10m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	ProgressDeadline *metav1.Duration `json:"progressDeadline,omitempty"`
	// Terminate stops the experiment, which is then Cancelled.
	// +optional
	Terminate bool `json:"terminate,omitempty"`
}

// Arm is what the arms of an experiment and those of a step have in common.
type Arm struct {
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,28}[a-z0-9])?$`
	Name string `json:"name"`
	// StackName names a Stack of the same namespace to copy.
	// +optional
	StackName string `json:"stackName,omitempty"`
	// Replicas is 1 by default.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	Replicas int32 `json:"replicas,omitempty"`
	// MinReadySeconds is that of the copied Stack by default.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinReadySeconds *int32 `json:"minReadySeconds,omitempty"`
	// Labels are added to the pods.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are added to the pods.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// ExperimentArm is one short-lived Stack. Set either StackName or PodTemplate.
type ExperimentArm struct {
	Arm `json:",inline"`
	// +optional
	PodTemplate *corev1.PodTemplateSpec `json:"podTemplate,omitempty"`
}

// StepExperiment is an experiment as a step of a release.
type StepExperiment struct {
	// +optional
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	Arms []StepArm `json:"arms,omitempty"`
	// +optional
	// +kubebuilder:validation:MaxItems=5
	Analysis []AnalysisRef `json:"analysis,omitempty"`
	// Duration counts from when all arms are first ready and routed.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Duration *metav1.Duration `json:"duration,omitempty"`
	// ProgressDeadline is how long the experiment may take to start. The default is the step's deadline.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	ProgressDeadline *metav1.Duration `json:"progressDeadline,omitempty"`
}

// StepArm is an arm in a release. Set one of From, StackName and PodTemplate.
type StepArm struct {
	Arm `json:",inline"`
	// +optional
	From Side `json:"from,omitempty"`
	// PodTemplate is checked by the schema of StackExperiments, as that of StackSets has no room for it.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	PodTemplate *corev1.PodTemplateSpec `json:"podTemplate,omitempty"`
	// Weight is the arm's percentage of all traffic. It comes out of the stable Stack's.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Weight Weight `json:"weight,omitempty"`
}

// Side is one of the two Stacks of a release.
//
// +kubebuilder:validation:Enum=Stable;Candidate
type Side string

// The sides.
const (
	SideStable    Side = "Stable"
	SideCandidate Side = "Candidate"
)

// Verdict is the phase of an experiment or a metric, or the judgement of one measurement.
type Verdict string

// The verdicts. NoData and Throttled are for measurements only.
const (
	VerdictPending      Verdict = "Pending"
	VerdictRunning      Verdict = "Running"
	VerdictSuccessful   Verdict = "Successful"
	VerdictFailed       Verdict = "Failed"
	VerdictInconclusive Verdict = "Inconclusive"
	VerdictError        Verdict = "Error"
	VerdictCancelled    Verdict = "Cancelled"
	VerdictNoData       Verdict = "NoData"
	VerdictThrottled    Verdict = "Throttled"
)

// Final reports whether an experiment or metric in this phase has ended.
func (v Verdict) Final() bool { return v != "" && v != VerdictPending && v != VerdictRunning }

// ExperimentStatus is all the progress of an experiment. Each change of it is stored before it is acted on.
type ExperimentStatus struct {
	// +optional
	Phase Verdict `json:"phase,omitempty"`
	// Reason and Message say why the experiment has ended.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
	// PendingSince starts the progress deadline.
	// +optional
	PendingSince *metav1.Time `json:"pendingSince,omitempty"`
	// StartedAt is when all arms were first ready.
	// +optional
	StartedAt *metav1.MicroTime `json:"startedAt,omitempty"`
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`

	// Accepted means that the spec and its templates were checked, and that Arms and Analyses are fixed.
	// +optional
	Accepted bool `json:"accepted,omitempty"`
	// +optional
	Arms []ArmStatus `json:"arms,omitempty"`
	// Analyses holds the templates as they were when the spec was accepted.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Analyses []FrozenAnalysis `json:"analyses,omitempty"`
	// Values holds the placeholders other than arguments, as they were at the start.
	// +optional
	Values map[string]string `json:"values,omitempty"`
	// Metrics has an entry for each metric of each analysis, in their order.
	// +optional
	Metrics []MetricStatus `json:"metrics,omitempty"`

	Observation `json:",inline"`
}

// ArmStatus names the Stack of an arm.
type ArmStatus struct {
	Name  string `json:"name"`
	Stack string `json:"stack"`
	// Collisions counts the names that were found taken.
	// +optional
	Collisions int32 `json:"collisions,omitempty"`
}

// FrozenAnalysis is a copy of a template, with the arguments of one use.
type FrozenAnalysis struct {
	AnalysisRef `json:",inline"`

	Metrics []AnalysisMetric `json:"metrics"`
}

// MetricStatus is what one metric has measured.
type MetricStatus struct {
	Template string  `json:"template"`
	Name     string  `json:"name"`
	Phase    Verdict `json:"phase"`
	// Message says in words what has been seen, or why the metric has ended.
	// +optional
	Message string `json:"message,omitempty"`
	// +optional
	DryRun bool `json:"dryRun,omitempty"`

	// Taken counts all measurements, with errors and those that had no data or were throttled.
	// +optional
	Taken int32 `json:"taken,omitempty"`
	// +optional
	Successful int32 `json:"successful,omitempty"`
	// +optional
	Failed int32 `json:"failed,omitempty"`
	// +optional
	Inconclusive int32 `json:"inconclusive,omitempty"`
	// +optional
	ConsecutiveSuccesses int32 `json:"consecutiveSuccesses,omitempty"`
	// +optional
	ConsecutiveErrors int32 `json:"consecutiveErrors,omitempty"`
	// NoDataSince starts the metric's noDataTimeout, which also bounds the wait for an endpoint that is throttling.
	// +optional
	NoDataSince *metav1.Time `json:"noDataSince,omitempty"`
	// JobSince is when the Job of the next measurement became due.
	// +optional
	JobSince *metav1.MicroTime `json:"jobSince,omitempty"`

	// Measurements holds the last 10, oldest first.
	// +optional
	Measurements []Measurement `json:"measurements,omitempty"`
	// +optional
	Comparison *Comparison `json:"comparison,omitempty"`
}

// Measurement is one reading and its judgement.
type Measurement struct {
	// At is when the measurement began.
	At      metav1.MicroTime `json:"at"`
	Verdict Verdict          `json:"verdict"`
	// Value is the first few numbers or booleans of the result. Other results are not stored.
	// +optional
	Value string `json:"value,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
	// RetryAt is until when a throttling endpoint has asked to be left alone.
	// +optional
	RetryAt *metav1.MicroTime `json:"retryAt,omitempty"`
}

// Comparison is all that a compare metric keeps of what it has seen.
type Comparison struct {
	// Seen is the requests and errors that the verdict rests on.
	Seen Tallies `json:"seen"`
	// Last is the counters as they were last read.
	// +optional
	Last *Tallies `json:"last,omitempty"`
	// Until is where the next window begins, in a comparison that counts by windows of time.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
	// Worse, WithinMargin and Negligible hold the evidence for each claim, as logarithms of likelihood ratios.
	// +optional
	Worse []float64 `json:"worse,omitempty"`
	// +optional
	WithinMargin []float64 `json:"withinMargin,omitempty"`
	// +optional
	Negligible []float64 `json:"negligible,omitempty"`
}

// Tallies is the counts of both sides of a comparison.
type Tallies struct {
	Baseline  Tally `json:"baseline"`
	Candidate Tally `json:"candidate"`
}

// Tally is a number of requests, and how many of them failed.
type Tally struct {
	Requests int64 `json:"requests"`
	Errors   int64 `json:"errors"`
}

// Reasons of an experiment's end and conditions. A release that it aborts or pauses takes its reason.
const (
	ReasonArmsNotReady         Reason = "ArmsNotReady"
	ReasonAnalysing            Reason = "Analysing"
	ReasonCompleted            Reason = "Completed"
	ReasonAnalysisFailed       Reason = "AnalysisFailed"
	ReasonAnalysisError        Reason = "AnalysisError"
	ReasonAnalysisInconclusive Reason = "AnalysisInconclusive"
	ReasonExperimentCancelled  Reason = "ExperimentCancelled"
	ReasonArmClaimedTwice      Reason = "ArmClaimedTwice"
)
