package analysis

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

// FromReading is Observe for a provider that asks an endpoint. It calls judge once the reading
// for the next measurement has arrived without an error, with one result for each call of the request.
// Judge must return a measurement, which FromReading gives the time of the reading.
func FromReading(m *Metric, judge func(m *Metric, results [][]any) Observation) Observation {
	id := m.NextID()
	at := slices.IndexFunc(m.Container.Readings, func(reading model.Reading) bool { return reading.ID == id })
	if at < 0 {
		return Observation{}
	}
	reading := &m.Container.Readings[at]

	var observation Observation
	switch {
	case reading.Throttled:
		observation = Measured(putOff(reading))
	case reading.Error != "":
		observation = NotMeasured(reading.Error)
	default:
		read := *m
		read.Began = reading.At
		observation = judge(&read, reading.Results)
	}
	observation.Measurement.At = metav1.NewMicroTime(reading.At.Truncate(time.Microsecond))
	return observation
}

// allowedRequest returns a provider's request, unless the namespace may not use its endpoint. An endpoint that is
// missing and one of other namespaces get the same error, so that nobody learns the names of others' endpoints.
func allowedRequest(provider Provider, m *Metric) (*model.MeasurementRequest, error) {
	request, err := provider.Request(m)
	if err != nil || request == nil {
		return nil, err
	}
	if !m.Container.Options.Endpoints.Allows(request.Endpoint, m.Container.StackSet.Namespace) {
		return nil, fmt.Errorf("endpoint %q is not one that this namespace may use: "+
			"correct it, or have it added to the controller's --analysis-endpoints", request.Endpoint)
	}
	return request, nil
}

// observe returns what has become of a metric's next measurement. The operator may have withdrawn its endpoint
// since the run was accepted. No reading will come then, so each measurement is an error as soon as it is due.
func observe(provider Provider, m *Metric, clock *model.Clock) Observation {
	observation := provider.Observe(m, clock)
	if observation.Measurement != nil {
		return observation
	}
	if _, err := allowedRequest(provider, m); err != nil && clock.Passed(m.Due) {
		observation = NotMeasured(err.Error())
		observation.Measurement.At = *clock.Precise()
	}
	return observation
}
