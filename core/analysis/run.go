// Package analysis says which measurements are due, and judges their results. It measures nothing itself:
// a plan carries requests out to the controller, and a later container brings their readings back.
//
// Providers.Freeze validates and copies the templates of an experiment. Run then takes each metric round a loop:
//
//	due       when is the next measurement?        schedule.go
//	request   what does it take?                   Provider.Request
//	observe   has it been made, and is it good?    Provider.Observe
//	record    count it in the metric's status      record.go
//	decide    does that end the metric?            policies.go
//
// The providers are the packages below this one that package builtin lists. The others there are their toolkit.
package analysis

import (
	"fmt"
	"iter"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Run is the analyses of one experiment. All that it knows of their past is in Status, which it never changes:
// Start, Advance and Stop return what the status is to become.
type Run struct {
	*change.Scope
	Providers  Providers
	Experiment *model.Experiment
	Status     *v1.ExperimentStatus

	Lifetime Lifetime
	// Until puts the planned end off. A run in the background has none until this is known.
	Until *metav1.Time
	// NoTraffic means that no request reaches what is judged, so that no data is to be expected yet.
	NoTraffic bool
	// NoTrafficTimeout is the least time for which data is waited for while there is no traffic.
	NoTrafficTimeout time.Duration
}

// Progress is where a run stands.
type Progress struct {
	Metrics []v1.MetricStatus
	Phase   v1.Verdict
	// Message says why a run has ended, unless it was successful.
	Message string
}

// runMetric is a metric with what the run knows of it besides.
type runMetric struct {
	Metric
	provider Provider
	ref      *v1.AnalysisRef
}

// Start returns the statuses with which the metrics begin.
func (r *Run) Start() []v1.MetricStatus {
	var statuses []v1.MetricStatus
	for ref, spec := range frozenMetrics(r.Status) {
		statuses = append(statuses, v1.MetricStatus{
			Template: ref.Template, Name: spec.Name, DryRun: spec.DryRun, Phase: v1.VerdictRunning,
		})
	}
	return statuses
}

// Advance takes in the measurements that have been made since the status was recorded.
func (r *Run) Advance() Progress {
	metrics := r.metrics()
	if !r.consistent(metrics) {
		message := "status.metrics does not fit status.analyses, as one of them was edited"
		return Progress{Metrics: r.Status.Metrics, Phase: v1.VerdictError, Message: message}
	}

	for i, m := range metrics {
		if !m.Status.Phase.Final() {
			metrics[i].Status = r.advanceMetric(m)
		}
	}
	progress := progressOf(metrics, v1.VerdictRunning)
	if progress.Phase.Final() || !r.reachedPlannedEnd(metrics) {
		return progress
	}

	for i, m := range metrics {
		if m.lastsToTheEnd() {
			metrics[i].Status = r.evidence(m).concluded().applyTo(m.Status)
		}
	}
	return progressOf(metrics, v1.VerdictSuccessful)
}

// advanceMetric returns the status of a running metric, with its next measurement if that has been made.
func (r *Run) advanceMetric(m runMetric) v1.MetricStatus {
	if !r.expectsData() {
		m.Status.NoDataSince = nil
	}
	m.Due = r.due(&m.Metric)
	observation := observe(m.provider, &m.Metric, r.Clock)
	if observation.Status != nil {
		m.Status = *observation.Status
	}
	if observation.Measurement == nil {
		return r.keepWaiting(m)
	}

	m.Status = record(m.Status, applyOnNoData(*observation.Measurement, m.Spec.OnNoData))
	if lastMeasurement(&m.Status).Verdict == v1.VerdictNoData || throttled(&m.Status) {
		r.startWait(&m.Status)
	}
	return decide(r.evidence(m)).applyTo(m.Status)
}

// keepWaiting returns the status of a metric that has no new measurement. One that is throttled may not
// get any for long, so its wait begins as soon as data is expected, and may end without one.
func (r *Run) keepWaiting(m runMetric) v1.MetricStatus {
	if !throttled(&m.Status) {
		return m.Status
	}
	r.startWait(&m.Status)
	if r.shutOut(&m.Metric) {
		return decision{v1.VerdictInconclusive, throttledTooLongMessage}.applyTo(m.Status)
	}
	return m.Status
}

// startWait starts a metric's wait for data, unless that has begun or no data is expected.
func (r *Run) startWait(status *v1.MetricStatus) {
	if status.NoDataSince == nil && r.expectsData() {
		status.NoDataSince = r.Clock.Stored()
	}
}

// progressOf gives a run the worst phase of its metrics, or another one if no metric objects.
func progressOf(metrics []runMetric, otherwise v1.Verdict) Progress {
	progress := Progress{Phase: otherwise}
	for i := range metrics {
		progress.Metrics = append(progress.Metrics, metrics[i].Status)
	}
	for _, phase := range [...]v1.Verdict{v1.VerdictFailed, v1.VerdictError, v1.VerdictInconclusive} {
		for i := range metrics {
			status := &metrics[i].Status
			if status.Phase != phase || metrics[i].Spec.DryRun {
				continue
			}
			progress.Phase = phase
			progress.Message = fmt.Sprintf("metric %s of %s is %s: %s",
				status.Name, status.Template, phase, status.Message)
			return progress
		}
	}
	return progress
}

// Stop returns the statuses of the metrics, with those cancelled that have not ended.
func (r *Run) Stop() []v1.MetricStatus {
	statuses := slices.Clone(r.Status.Metrics)
	for i, status := range statuses {
		if status.Phase.Final() {
			continue
		}
		status.Phase = v1.VerdictCancelled
		status.NoDataSince = nil
		// Every provider is asked, since an edited status may no longer tell whose metric this is.
		for _, provider := range r.Providers {
			if owner, ok := provider.(ObjectOwner); ok {
				status = owner.Cancel(status)
			}
		}
		statuses[i] = status
	}
	return statuses
}

// metrics pairs the frozen metrics with their providers and statuses, as far as they do pair.
func (r *Run) metrics() []runMetric {
	metrics := make([]runMetric, 0, len(r.Status.Metrics))
	for ref, spec := range frozenMetrics(r.Status) {
		position := len(metrics)
		provider := r.Providers.Of(spec)
		if position == len(r.Status.Metrics) || provider == nil {
			break
		}
		metrics = append(metrics, runMetric{provider: provider, ref: ref, Metric: Metric{
			Container:    r.Container,
			Spec:         spec,
			Placeholders: placeholder.Scope{Values: r.Status.Values, Args: ref.Args},
			Experiment:   r.Experiment,
			Position:     int32(position),
			Status:       r.Status.Metrics[position],
		}})
	}
	return metrics
}

// consistent reports whether the status is one that a run under way can have. Anyone may have edited it.
func (r *Run) consistent(metrics []runMetric) bool {
	// Only an edit of the spec can part it from the frozen copy.
	if r.Experiment.Generation == 1 && len(r.Experiment.Spec.Analysis) != len(r.Status.Analyses) {
		return false
	}
	frozen := 0
	for range frozenMetrics(r.Status) {
		frozen++
	}
	if len(metrics) != frozen || len(r.Status.Metrics) != frozen {
		return false
	}
	possible := []v1.Verdict{
		v1.VerdictRunning, v1.VerdictSuccessful, v1.VerdictFailed, v1.VerdictError, v1.VerdictInconclusive,
	}
	return !slices.ContainsFunc(metrics, func(m runMetric) bool { return !slices.Contains(possible, m.Status.Phase) })
}

// frozenMetrics yields each frozen metric with the use of its template, in the order of the metrics' statuses.
func frozenMetrics(status *v1.ExperimentStatus) iter.Seq2[*v1.AnalysisRef, *v1.AnalysisMetric] {
	return func(yield func(*v1.AnalysisRef, *v1.AnalysisMetric) bool) {
		for i := range status.Analyses {
			analysis := &status.Analyses[i]
			for j := range analysis.Metrics {
				if !yield(&analysis.AnalysisRef, &analysis.Metrics[j]) {
					return
				}
			}
		}
	}
}
