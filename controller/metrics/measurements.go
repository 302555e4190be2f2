package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/stackshift-io/stackshift/core/model"
)

// measurements describes the pool that measures for analyses.
type measurements struct {
	total    *prometheus.CounterVec
	duration *prometheus.HistogramVec
	lateness prometheus.Histogram
	inFlight prometheus.Gauge
}

func newMeasurements(factory promauto.Factory) measurements {
	buckets := []float64{0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60}
	return measurements{
		total: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "stackset_measurements_total",
			Help: "Measurements by the API that their provider asks, and by result: " +
				"answered, throttled, error or cancelled. An answer may still fail its analysis.",
		}, []string{"provider", "result"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "stackset_measurement_duration_seconds",
			Help:    "Time that a measurement took, unless it was cancelled.",
			Buckets: buckets,
		}, []string{"provider"}),
		lateness: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "stackset_measurement_lateness_seconds",
			Help:    "Time from when a measurement was due to its start.",
			Buckets: buckets,
		}),
		inFlight: factory.NewGauge(prometheus.GaugeOpts{
			Name: "stackset_measurements_in_flight",
			Help: "Measurements that are running.",
		}),
	}
}

// Measuring records the start of a measurement, and returns the function that records its end.
func (m *Metrics) Measuring(
	request *model.MeasurementRequest, began time.Time,
) func(reading *model.Reading, cancelled bool) {
	if !request.NotBefore.IsZero() {
		m.measurements.lateness.Observe(began.Sub(request.NotBefore).Seconds())
	}
	m.measurements.inFlight.Inc()
	return func(reading *model.Reading, cancelled bool) {
		m.measurements.inFlight.Dec()
		result := "answered"
		switch {
		case cancelled:
			result = "cancelled"
		case reading.Throttled:
			result = "throttled"
		case reading.Error != "":
			result = "error"
		}
		m.measurements.total.WithLabelValues(request.API, result).Inc()
		if !cancelled {
			m.measurements.duration.WithLabelValues(request.API).Observe(time.Since(began).Seconds())
		}
	}
}
