package analysis

import (
	"fmt"
	"time"

	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// MinInterval bounds the writes that one metric causes.
const MinInterval = 100 * time.Millisecond

func (all Providers) validateAnalysis(
	c *model.Container, frozen *v1.FrozenAnalysis, values placeholder.Values, lifetime Lifetime,
) error {
	placeholders := placeholder.Scope{Values: values, Args: frozen.Args}
	if _, err := placeholders.Arguments(); err != nil {
		return fmt.Errorf("args: %w", err)
	}
	for i := range frozen.Metrics {
		m := &Metric{Container: c, Spec: &frozen.Metrics[i], Placeholders: placeholders}
		if err := all.validateMetric(m, lifetime); err != nil {
			return fmt.Errorf("spec.metrics[%d] (%s): %w", i, m.Spec.Name, err)
		}
	}
	return nil
}

func (all Providers) validateMetric(m *Metric, lifetime Lifetime) error {
	provider := all.Of(m.Spec)
	if provider == nil {
		return all.errNotOne()
	}
	if err := validateInterval(m.Spec); err != nil {
		return err
	}
	if err := validateFailureLimit(m.Spec, lifetime); err != nil {
		return err
	}
	if _, err := allowedRequest(provider, m); err != nil {
		return err
	}
	return provider.Validate(m)
}

func validateInterval(spec *v1.AnalysisMetric) error {
	switch {
	case spec.Interval != nil && spec.Interval.Duration < MinInterval:
		return fmt.Errorf("interval is %s: give %s or more", spec.Interval.Duration, MinInterval)
	case spec.Interval == nil && spec.Count > 1:
		return fmt.Errorf("count is %d, but interval is missing: add it", spec.Count)
	}
	return nil
}

// validateFailureLimit refuses a metric that tolerates as many failures as it has measurements.
func validateFailureLimit(spec *v1.AnalysisMetric, lifetime Lifetime) error {
	switch {
	case spec.Count > 0 && spec.Count <= spec.FailureLimit:
		return fmt.Errorf("failureLimit is %d and count is %d, so the metric cannot fail: "+
			"lower the limit, or raise the count", spec.FailureLimit, spec.Count)
	case spec.Count == 0 && lifetime.Duration != nil &&
		measurementsWithin(lifetime.Duration.Duration, spec) <= int64(spec.FailureLimit):
		return fmt.Errorf("failureLimit is %d, but the duration has room for no more measurements, "+
			"so the metric cannot fail: lower the limit or the interval", spec.FailureLimit)
	}
	return nil
}

// measurementsWithin returns how often a metric with an interval is measured in a run. It always is at least once.
func measurementsWithin(duration time.Duration, spec *v1.AnalysisMetric) int64 {
	afterDelay := max(duration-durationOr(spec.InitialDelay, 0), 0)
	return 1 + int64(afterDelay/spec.Interval.Duration)
}
