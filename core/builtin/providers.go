package builtin

import (
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/compare"
	"github.com/stackshift-io/stackshift/core/analysis/datadog"
	"github.com/stackshift-io/stackshift/core/analysis/job"
	"github.com/stackshift-io/stackshift/core/analysis/prometheus"
	"github.com/stackshift-io/stackshift/core/analysis/web"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// providers is in the order in which messages name them. Nothing may change it.
var providers = analysis.Providers{
	prometheus.Provider{},
	datadog.Provider{},
	web.Provider{},
	job.Provider{},
	compare.Provider{},
}

// Providers returns all providers.
func Providers() analysis.Providers { return providers }

// StandInMetric returns a valid metric that needs nothing but an endpoint, to stand in for a template that is unknown.
func StandInMetric(endpoint string) v1.AnalysisMetric {
	return v1.AnalysisMetric{Name: "stand-in", Web: &v1.WebRequest{Endpoint: endpoint}}
}
