package analysis

import (
	"fmt"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Provider is one way to measure a metric. It says what a measurement takes and what its outcome means. When to
// measure, and how measurements add up to a verdict, is the same for all providers and is decided by Run.
//
// A provider keeps no state, does no I/O and changes none of its arguments. It may also be Cumulative or an
// ObjectOwner.
type Provider interface {
	// Name is the field of a metric that selects the provider, as it is spelled in YAML.
	Name() string
	// Feature declares the kinds, rights and flags that the provider needs.
	Feature() model.Feature
	// Selected reports whether a metric has that field. The methods below are given only metrics that do.
	Selected(spec *v1.AnalysisMetric) bool

	// Endpoints returns the names of the operator's endpoints that a metric refers to.
	Endpoints(spec *v1.AnalysisMetric) []string
	// WithDefaults returns the metric as it is to be frozen. The result has a count or an interval.
	WithDefaults(spec v1.AnalysisMetric, lifetime Lifetime) v1.AnalysisMetric
	// Validate says what keeps a metric from ever being measured and judged, beyond what Request refuses.
	// The error starts with a field of the metric.
	Validate(m *Metric) error

	// Request returns the calls that the next measurement takes, or nil if the provider asks no endpoint.
	// Run fills in the request's ID and time. The error starts with a field of the metric.
	Request(m *Metric) (*model.MeasurementRequest, error)
	// Observe returns what has become of the next measurement.
	Observe(m *Metric, clock *model.Clock) Observation
}

// Cumulative is a provider whose verdict on a measurement covers all the measurements before it.
// One success therefore passes the metric, and being undecided counts against no limit.
type Cumulative interface {
	Provider
	// Summary says in words what all the measurements show. It may be given any provider's
	// metric, and is empty unless the status holds evidence that this provider keeps there.
	Summary(m *Metric) string
}

// ObjectOwner is a provider that measures by making objects in the cluster, which the experiment owns.
type ObjectOwner interface {
	Provider
	// CreateObjects plans the objects that the next measurement of a running metric takes.
	CreateObjects(b *change.Builder, m *Metric)
	// RemoveObjects plans the removal of the objects that none of the provider's metrics in an experiment needs.
	RemoveObjects(b *change.Builder, e *model.Experiment, metrics []*Metric)
	// Cancel returns a metric's status without the provider's record of a measurement that is under way.
	// It may be given the status of any provider's metric.
	Cancel(status v1.MetricStatus) v1.MetricStatus
}

// Metric is all that a provider is told about one metric.
type Metric struct {
	Container    *model.Container
	Spec         *v1.AnalysisMetric
	Placeholders placeholder.Scope

	// The fields below are not set while a template is validated, which calls only Request and Validate.

	Experiment *model.Experiment
	// Position is that of the metric in the experiment's status.
	Position int32
	Status   v1.MetricStatus
	// Due is when the next measurement is to begin.
	Due time.Time
	// Began is the moment that the calls of that measurement were given. Only FromReading sets it, for its judge.
	Began time.Time
}

// NextID returns the ID of the next measurement.
func (m *Metric) NextID() model.MeasurementID {
	return model.MeasurementID{Experiment: m.Experiment.UID, Metric: m.Position, Taken: m.Status.Taken}
}

// Observation is what has become of a measurement. The zero value means that there is nothing new.
type Observation struct {
	// Measurement is set once the measurement has been made and judged.
	Measurement *v1.Measurement
	// Status, if set, is the metric's status with new values in the fields that the provider keeps there.
	Status *v1.MetricStatus
}

// Measured returns the observation of a measurement that has been made.
func Measured(measurement v1.Measurement) Observation { return Observation{Measurement: &measurement} }

// NotMeasured returns the observation of a measurement that could not be made, and says why.
func NotMeasured(reason string) Observation {
	return Measured(v1.Measurement{Verdict: v1.VerdictError, Message: change.Plain(reason)})
}

// OnceByDefault is the usual WithDefaults: a metric without an interval is measured once.
func OnceByDefault(spec v1.AnalysisMetric) v1.AnalysisMetric {
	if spec.Count == 0 && spec.Interval == nil {
		spec.Count = 1
	}
	return spec
}

// Providers is the providers that metrics can select from.
type Providers []Provider

// Of returns the provider of a metric, or nil unless the metric selects exactly one.
func (all Providers) Of(spec *v1.AnalysisMetric) Provider {
	var selected Provider
	for _, provider := range all {
		if !provider.Selected(spec) {
			continue
		}
		if selected != nil {
			return nil
		}
		selected = provider
	}
	return selected
}

// Endpoints returns the names of the endpoints that a metric refers to, even if it is not valid.
func (all Providers) Endpoints(spec *v1.AnalysisMetric) []string {
	var names []string
	for _, provider := range all {
		if provider.Selected(spec) {
			names = append(names, provider.Endpoints(spec)...)
		}
	}
	return names
}

// errNotOne is for a metric that selects no provider, or several.
func (all Providers) errNotOne() error {
	names := make([]string, len(all))
	for i, provider := range all {
		names[i] = provider.Name()
	}
	list := strings.Join(names, ", ")
	if last := len(names) - 1; last > 0 {
		list = strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return fmt.Errorf("it needs one provider: set exactly one of %s", list)
}
