package v1

import (
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StackAnalysisTemplate says what to measure, and which values are good.
//
// +genclient
// +genclient:noStatus
// +kubebuilder:object:root=true
type StackAnalysisTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AnalysisSpec `json:"spec"`
}

// StackAnalysisTemplateList is a list of StackAnalysisTemplates.
//
// +kubebuilder:object:root=true
type StackAnalysisTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StackAnalysisTemplate `json:"items"`
}

// ClusterStackAnalysisTemplate is a StackAnalysisTemplate that every namespace may use.
//
// +genclient
// +genclient:noStatus
// +genclient:nonNamespaced
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
type ClusterStackAnalysisTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AnalysisSpec `json:"spec"`
}

// ClusterStackAnalysisTemplateList is a list of ClusterStackAnalysisTemplates.
//
// +kubebuilder:object:root=true
type ClusterStackAnalysisTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterStackAnalysisTemplate `json:"items"`
}

// AnalysisSpec is a set of metrics, and the arguments that they take.
type AnalysisSpec struct {
	// Args are what each use of the template may set.
	// +optional
	// +kubebuilder:validation:MaxItems=20
	// +listType=map
	// +listMapKey=name
	Args []Argument `json:"args,omitempty"`
	// Metrics are measured side by side.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10
	// +listType=map
	// +listMapKey=name
	Metrics []AnalysisMetric `json:"metrics"`
}

// Argument is a text that the user of a template may set.
type Argument struct {
	// +kubebuilder:validation:Pattern=`^[A-Za-z][-A-Za-z0-9_]{0,62}$`
	Name string `json:"name"`
	// Value is the default. Without one, the argument must be given.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Value *string `json:"value,omitempty"`
}

// AnalysisMetric is one thing to measure and judge. Set exactly one of Prometheus, Datadog, Web, Job and
// Compare.
type AnalysisMetric struct {
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	Name string `json:"name"`

	// +optional
	Prometheus *PrometheusQuery `json:"prometheus,omitempty"`
	// +optional
	Datadog *DatadogQuery `json:"datadog,omitempty"`
	// +optional
	Web *WebRequest `json:"web,omitempty"`
	// Job is run for each measurement, which is a success if the Job completes.
	// +optional
	Job *batchv1.JobSpec `json:"job,omitempty"`
	// +optional
	Compare *Compare `json:"compare,omitempty"`

	// InitialDelay is the time before the first measurement.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	InitialDelay *metav1.Duration `json:"initialDelay,omitempty"`
	// Interval is the time from the start of one measurement to that of the next.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Interval *metav1.Duration `json:"interval,omitempty"`
	// Count is how many measurements end the metric. Unset, it is 1 without an interval, and unlimited with one.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Count int32 `json:"count,omitempty"`

	// SuccessCondition is a CEL expression over result, results and args.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	SuccessCondition string `json:"successCondition,omitempty"`
	// FailureCondition is another, and is looked at first.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	FailureCondition string `json:"failureCondition,omitempty"`

	// FailureLimit is how many failed measurements are tolerated.
	// +optional
	// +kubebuilder:validation:Minimum=0
	FailureLimit int32 `json:"failureLimit,omitempty"`
	// InconclusiveLimit is how many inconclusive measurements are tolerated.
	// +optional
	// +kubebuilder:validation:Minimum=0
	InconclusiveLimit int32 `json:"inconclusiveLimit,omitempty"`
	// ConsecutiveErrorLimit is how many errors in a row are tolerated. The default is 4.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ConsecutiveErrorLimit *int32 `json:"consecutiveErrorLimit,omitempty"`
	// ConsecutiveSuccessLimit is how many successes in a row pass the metric early.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ConsecutiveSuccessLimit int32 `json:"consecutiveSuccessLimit,omitempty"`

	// OnNoData says what an empty result or NaN counts as. The default is Wait.
	// +optional
	OnNoData OnNoData `json:"onNoData,omitempty"`
	// NoDataTimeout is how long Wait waits before the metric is Inconclusive, and how long any metric waits for an
	// endpoint that is throttling. The default is 5m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	NoDataTimeout *metav1.Duration `json:"noDataTimeout,omitempty"`
	// DryRun records the metric and never lets it decide.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}

// OnNoData says what an empty result or NaN counts as.
//
// +kubebuilder:validation:Enum=Wait;Pass;Fail
type OnNoData string

// The values of OnNoData.
const (
	OnNoDataWait OnNoData = "Wait"
	OnNoDataPass OnNoData = "Pass"
	OnNoDataFail OnNoData = "Fail"
)

// PrometheusQuery is an instant query.
type PrometheusQuery struct {
	// Endpoint is a name in the controller's --analysis-endpoints.
	// +kubebuilder:validation:MaxLength=63
	Endpoint string `json:"endpoint"`
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`
}

// WebRequest is an HTTP request.
type WebRequest struct {
	// Endpoint is a name in the controller's --analysis-endpoints.
	// +kubebuilder:validation:MaxLength=63
	Endpoint string `json:"endpoint"`
	// Method is GET by default.
	// +optional
	// +kubebuilder:validation:Enum=GET;HEAD;POST;PUT
	Method string `json:"method,omitempty"`
	// Path is added to the endpoint's own, and may have a query.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Path string `json:"path,omitempty"`
	// +optional
	// +kubebuilder:validation:MaxProperties=20
	Headers map[string]string `json:"headers,omitempty"`
	// Body is JSON.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Body string `json:"body,omitempty"`
	// Timeout is 10s by default, and at most 1m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// JSONPath picks the result from the reply, as in kubectl. Without it, a 2xx status is a success.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	JSONPath string `json:"jsonPath,omitempty"`
}

// Compare tests whether the candidate's error rate is worse than the baseline's. It needs no threshold.
type Compare struct {
	// Endpoint is the name of a Prometheus, or of a Datadog site, in the controller's --analysis-endpoints.
	// +kubebuilder:validation:MaxLength=63
	Endpoint  string         `json:"endpoint"`
	Baseline  CounterQueries `json:"baseline"`
	Candidate CounterQueries `json:"candidate"`
	// Datadog says that the endpoint and the queries are Datadog's.
	// +optional
	Datadog *DatadogCounts `json:"datadog,omitempty"`
	// Margin is by how much of the baseline's error rate a candidate that passes may exceed it. The default is 0.5.
	// +optional
	// +kubebuilder:validation:Minimum=0.01
	// +kubebuilder:validation:Maximum=10
	Margin *float64 `json:"margin,omitempty"`
	// Alpha bounds the chance of each wrong verdict. The default is 0.05.
	// +optional
	// +kubebuilder:validation:Minimum=0.000001
	// +kubebuilder:validation:Maximum=0.25
	Alpha *float64 `json:"alpha,omitempty"`
	// NegligibleRate is an error rate below which a candidate passes whatever the baseline's,
	// so that two versions without errors get a verdict. The default is 0.0001, and 0 turns it off.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=0.5
	NegligibleRate *float64 `json:"negligibleRate,omitempty"`
}

// CounterQueries are PromQL queries for cumulative counters, or Datadog's queries for counts. They are not for rates.
type CounterQueries struct {
	// +kubebuilder:validation:MaxLength=4096
	Requests string `json:"requests"`
	// Errors counts those of the requests that failed.
	// +kubebuilder:validation:MaxLength=4096
	Errors string `json:"errors"`
}

// AnalysisRef is one use of a template.
type AnalysisRef struct {
	// Template is the name of a StackAnalysisTemplate in the same namespace.
	// +kubebuilder:validation:MaxLength=253
	Template string `json:"template"`
	// ClusterScope makes it that of a ClusterStackAnalysisTemplate.
	// +optional
	ClusterScope bool `json:"clusterScope,omitempty"`
	// +optional
	// +kubebuilder:validation:MaxProperties=20
	Args map[string]string `json:"args,omitempty"`
	// RequiredForCompletion keeps the run going until this analysis ends. The default is true.
	// +optional
	RequiredForCompletion *bool `json:"requiredForCompletion,omitempty"`
}
