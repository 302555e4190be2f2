// Package analysis says which measurements are due, and judges their results. It measures nothing:
// a plan carries probes out, and a later container brings their readings back.
package analysis

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Run is the analyses of one experiment. All that it knows of them is in Status.
type Run struct {
	*change.Builder
	Experiment *model.Experiment
	// Status is changed by Start, Advance and Stop, so they need a copy.
	Status *v1.ExperimentStatus

	Shape
	// Until is the planned end of a run in the background, once that is known.
	Until *metav1.Time
	// Traffic means that requests reach what is judged.
	Traffic bool
	// Patience is how long data is waited for without traffic.
	Patience time.Duration
}

// Start begins the metrics.
func (r *Run) Start() {
	r.Status.StartedAt, r.Status.Metrics = r.Clock.Precise(), nil
	for i := range r.Status.Analyses {
		analysis := &r.Status.Analyses[i]
		for j := range analysis.Metrics {
			spec := &analysis.Metrics[j]
			r.Status.Metrics = append(r.Status.Metrics, v1.MetricStatus{Template: analysis.Template, Name: spec.Name, DryRun: spec.DryRun, Phase: v1.VerdictRunning})
		}
	}
}

// metrics pairs the frozen metrics with their statuses, as far as they do pair.
func (r *Run) metrics() []metric {
	all := make([]metric, 0, len(r.Status.Metrics))
	for i := range r.Status.Analyses {
		analysis := &r.Status.Analyses[i]
		for j := range analysis.Metrics {
			at := len(all)
			if at == len(r.Status.Metrics) || providerOf(&analysis.Metrics[j]) == nil {
				return all
			}
			all = append(all, metric{r, int32(at), &analysis.AnalysisRef, &analysis.Metrics[j], &r.Status.Metrics[at], scope{r.Status.Values, analysis.Args}})
		}
	}
	return all
}

// whole reports whether the status is one that a run under way can have.
func (r *Run) whole(metrics []metric) bool {
	// Only an edit of the spec can part it from the frozen copy.
	if e := r.Experiment; e.Generation == 1 && len(e.Spec.Analysis) != len(r.Status.Analyses) {
		return false
	}
	frozen := 0
	for i := range r.Status.Analyses {
		frozen += len(r.Status.Analyses[i].Metrics)
	}
	return len(metrics) == frozen && frozen == len(r.Status.Metrics) && !slices.ContainsFunc(metrics, func(m metric) bool {
		return !slices.Contains([]v1.Verdict{v1.VerdictRunning, v1.VerdictSuccessful, v1.VerdictFailed, v1.VerdictError, v1.VerdictInconclusive}, m.status.Phase)
	})
}

// Advance records the measurements that have been made, and returns the run's phase with the reason for an end.
func (r *Run) Advance() (v1.Verdict, string) {
	metrics := r.metrics()
	if !r.whole(metrics) {
		return v1.VerdictError, "status.metrics does not fit status.analyses, as one of them was edited"
	}
	for i := range metrics {
		if m := &metrics[i]; !m.status.Phase.Final() {
			m.advance()
		}
	}
	if verdict, message := worst(metrics); verdict != "" {
		return verdict, message
	}
	if !r.atPlannedEnd(metrics) {
		return v1.VerdictRunning, ""
	}
	for i := range metrics {
		if m := &metrics[i]; m.lastsToTheEnd() {
			m.status.Phase, m.status.Message = m.conclude()
		}
	}
	if verdict, message := worst(metrics); verdict != "" {
		return verdict, message
	}
	return v1.VerdictSuccessful, ""
}

func (m *metric) lastsToTheEnd() bool { return m.spec.Count == 0 && !m.status.Phase.Final() }

// worst returns the verdict, if any, with which a metric ends the run.
func worst(metrics []metric) (v1.Verdict, string) {
	for _, verdict := range [...]v1.Verdict{v1.VerdictFailed, v1.VerdictError, v1.VerdictInconclusive} {
		if at := slices.IndexFunc(metrics, func(m metric) bool { return m.status.Phase == verdict && !m.spec.DryRun }); at >= 0 {
			status := metrics[at].status
			return verdict, fmt.Sprintf("metric %s of %s is %s: %s", status.Name, status.Template, verdict, status.Message)
		}
	}
	return "", ""
}

func (r *Run) atPlannedEnd(metrics []metric) bool {
	end := r.Status.StartedAt.Add(durationOr(r.Duration, 0))
	if r.Until != nil && r.Until.After(end) {
		end = r.Until.Time
	}
	if !r.Ends(r.Status.Analyses) || r.Background && r.Until == nil || !r.Clock.Passed(end) {
		return false
	}
	return !slices.ContainsFunc(metrics, func(m metric) bool {
		// A measurement that was due before the end is still made, so time without a controller passes nothing.
		owed := m.lastsToTheEnd() && (m.status.Taken == 0 || !m.due().After(end))
		return owed || r.awaits(m.ref, m.spec) && !m.status.Phase.Final()
	})
}

// Stop cancels the metrics that have not ended.
func (r *Run) Stop() {
	for i := range r.Status.Metrics {
		if status := &r.Status.Metrics[i]; !status.Phase.Final() {
			status.Phase, status.NoDataSince, status.JobSince = v1.VerdictCancelled, nil, nil
		}
	}
}

// Ask plans the Jobs of the recorded status, and returns the probes that it wants.
func (r *Run) Ask() []model.Probe {
	r.removeJobs()
	if r.Status.Phase != v1.VerdictRunning || r.Status.StartedAt == nil {
		return nil
	}
	var probes []model.Probe
	for _, m := range r.metrics() {
		if m.status.Phase.Final() {
			continue
		}
		if probe := providerOf(m.spec).ask(&m); probe != nil {
			probes = append(probes, *probe)
		}
	}
	return probes
}

// RecordBy returns when a change of status has to be stored so that no measurement is late. It is zero unless
// the change only adds passing measurements that end nothing: those can be lost, and taken again.
func RecordBy(was, next *v1.ExperimentStatus) (by time.Time) {
	if was.Phase != v1.VerdictRunning || next.Phase != v1.VerdictRunning || len(was.Metrics) != len(next.Metrics) {
		return time.Time{}
	}
	for i, m := range (&Run{Status: next}).metrics() {
		switch before := &was.Metrics[i]; {
		case m.status.Phase != before.Phase:
			return time.Time{}
		case m.status.Taken == before.Taken:
		case m.last().Verdict != v1.VerdictSuccessful || m.spec.Interval == nil:
			return time.Time{}
		default:
			if at := m.last().At.Add(m.spec.Interval.Duration / 4 * 3); by.IsZero() || at.Before(by) {
				by = at
			}
		}
	}
	return by
}
