package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DatadogQuery is a request to Datadog's scalar API, over a window of time.
type DatadogQuery struct {
	// Endpoint is a name in the controller's --analysis-endpoints.
	// +kubebuilder:validation:MaxLength=63
	Endpoint string `json:"endpoint"`
	// Queries each give one number, or one for each of their groups.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10
	// +listType=map
	// +listMapKey=name
	Queries []DatadogSeries `json:"queries"`
	// Formula computes the result from the queries, by their names. Several queries need one.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Formula string `json:"formula,omitempty"`
	// Window is the length of time that a measurement covers. The default is 5m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Window *metav1.Duration `json:"window,omitempty"`
	// Delay is how long before the measurement the window ends, as the newest data is incomplete. The default is 1m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Delay *metav1.Duration `json:"delay,omitempty"`
}

// DatadogSeries is one query for metrics.
type DatadogSeries struct {
	// Name stands for the query in the formula.
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9_]{0,62}$`
	Name string `json:"name"`
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`
	// Aggregator reduces the points of the window to one number. Counts need sum.
	Aggregator DatadogAggregator `json:"aggregator"`
}

// DatadogAggregator is a way to reduce the points of a window to one number.
//
// +kubebuilder:validation:Enum=avg;min;max;sum;last;percentile;mean;l2norm;area
type DatadogAggregator string

// DatadogCounts makes a comparison add up Datadog's counts, in whole minutes.
type DatadogCounts struct {
	// Delay is how long a minute must be over before it is counted. The default and the least is 1m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Delay *metav1.Duration `json:"delay,omitempty"`
}
