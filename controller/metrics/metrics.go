// Package metrics holds the controller's Prometheus metrics.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics describes the loop, and through Fleet what it manages.
type Metrics struct {
	*Fleet

	Errors        prometheus.Counter
	Panics        prometheus.Counter
	Ticks         prometheus.Counter
	ReadErrors    prometheus.Counter
	BarrierWaits  prometheus.Counter
	LiveReads     prometheus.Counter
	Writes        *prometheus.CounterVec
	ReleaseEvents *prometheus.CounterVec
	ReloadFailing *prometheus.GaugeVec
	QueueDepth    prometheus.Gauge
	PassDuration  prometheus.Histogram
	SwitchTime    prometheus.Histogram
	Notifications Notifications

	measurements measurements
}

// New registers the metrics.
func New(registry prometheus.Registerer) *Metrics {
	factory := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	histogram := func(name, help string, firstBound float64, buckets int) prometheus.Histogram {
		bounds := prometheus.ExponentialBuckets(firstBound, 2.5, buckets)
		return factory.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: bounds})
	}
	m := &Metrics{
		Fleet: newFleet(),
		Errors: counter("stackset_errors_count",
			"Background errors of the Kubernetes client, failed reads included."),
		Panics: counter("stackset_errors_panic_count",
			"Panics that were recovered while a StackSet was handled, a measurement taken or a notification sent."),
		Ticks: counter("stackset_passes_total",
			"Ticks, each of which queues every StackSet that is not at rest."),
		ReadErrors: counter("stackset_read_errors_total",
			"Lists and watches that failed."),
		BarrierWaits: counter("stackset_barrier_waits_total",
			"Passes put off because the view lacked one of the controller's own writes."),
		LiveReads: counter("stackset_live_reads_total",
			"Passes planned from lists because a watch stayed behind."),
		Writes: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "stackset_writes_total",
			Help: "Writes sent, by kind, verb and result: applied, refused or unknown.",
		}, []string{"kind", "verb", "result"}),
		ReleaseEvents: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "stackset_release_events_total",
			Help: "Events of releases, by reason: starts, steps, pauses, promotions, aborts and so on.",
		}, []string{"reason"}),
		ReloadFailing: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "stackset_file_reload_failing",
			Help: "1 while an operator's file cannot be used as it is now, so that its last good content applies.",
		}, []string{"file"}),
		QueueDepth: factory.NewGauge(prometheus.GaugeOpts{
			Name: "stackset_queue_depth",
			Help: "StackSets that wait for a worker.",
		}),
		PassDuration: histogram("stackset_pass_duration_seconds",
			"Time to plan and apply one StackSet.", 0.0001, 15),
		SwitchTime: histogram("stackset_switch_latency_seconds",
			"Time from queueing a StackSet to the last route write of its switch.", 0.002, 12),
		Notifications: newNotifications(factory),
		measurements:  newMeasurements(factory),
	}
	registry.MustRegister(m.Fleet)
	return m
}
