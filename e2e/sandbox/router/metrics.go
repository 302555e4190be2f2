package router

import (
	"net/netip"
	"time"

	"github.com/zalando/skipper/metrics"
)

// routeMetrics is Skipper's Prometheus flavour with -serve-route-metrics,
// -serve-route-counter and -route-backend-metrics. It drops all other series, to keep scrapes cheap.
type routeMetrics struct {
	metrics.Metrics
	prometheus *metrics.Prometheus
}

func newRouteMetrics() routeMetrics {
	return routeMetrics{Metrics: metrics.Void, prometheus: metrics.NewPrometheus(metrics.Options{
		EnableServeRouteMetrics:     true,
		EnableServeRouteCounter:     true,
		EnableServeStatusCodeMetric: true,
		EnableServeMethodMetric:     true,
		EnableRouteBackendMetrics:   true,
	})}
}

func (m routeMetrics) MeasureServe(route, host, method string, code int, start time.Time) {
	m.prometheus.MeasureServe(route, host, method, code, start)
}

func (m routeMetrics) MeasureBackend(route string, start time.Time) {
	m.prometheus.MeasureBackend(route, start)
}

func (m routeMetrics) IncErrorsBackend(route string) { m.prometheus.IncErrorsBackend(route) }

// MetricsAddress returns where Prometheus can scrape the router.
func (r *Router) MetricsAddress() netip.AddrPort {
	return netip.MustParseAddrPort(r.metrics.Listener.Addr().String())
}
