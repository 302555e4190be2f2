package builtin

import (
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/compare"
	"github.com/stackshift-io/stackshift/core/analysis/job"
	"github.com/stackshift-io/stackshift/core/analysis/prometheus"
	"github.com/stackshift-io/stackshift/core/analysis/web"
)

// providers is in the order in which messages name them. Nothing may change it.
var providers = analysis.Providers{
	prometheus.Provider{},
	web.Provider{},
	job.Provider{},
	compare.Provider{},
}

// Providers returns all providers.
func Providers() analysis.Providers { return providers }
