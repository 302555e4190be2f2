// Package job is the provider that runs a Kubernetes Job for each measurement, which is a success if the Job completes.
//
// A measurement takes three passes. The first records in status.jobSince that it is due, the second creates the
// Job, and a later one records how it ended. The Job's name follows from the measurement, so no crash starts a second.
package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/condition"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultDeadlineSeconds = 600
	maxDeadlineSeconds     = 7 * 24 * 60 * 60
	// gracePeriod is how long after its own deadline a Job may take to be made and to report.
	gracePeriod = time.Minute
)

// Provider is the analysis.Provider of metrics with the field job.
type Provider struct{}

var _ analysis.ObjectOwner = Provider{}

// Name implements analysis.Provider.
func (Provider) Name() string { return "job" }

// Selected implements analysis.Provider.
func (Provider) Selected(spec *v1.AnalysisMetric) bool { return spec.Job != nil }

// Endpoints returns none.
func (Provider) Endpoints(*v1.AnalysisMetric) []string { return nil }

// WithDefaults implements analysis.Provider.
func (Provider) WithDefaults(spec v1.AnalysisMetric, _ analysis.Lifetime) v1.AnalysisMetric {
	return analysis.OnceByDefault(spec)
}

// Validate checks that the Job can be made, and will end.
func (Provider) Validate(m *analysis.Metric) error {
	seconds := deadlineSeconds(m.Spec.Job)
	switch {
	case m.Container.Off(Kind) != "":
		return errors.New("job cannot run. " + m.Container.Off(Kind))
	case len(m.Spec.Job.Template.Spec.Containers) == 0:
		return errors.New("job.template.spec.containers is empty: add one")
	case seconds < 1 || seconds > maxDeadlineSeconds:
		return fmt.Errorf("job.activeDeadlineSeconds is %d: give 1 to %d", seconds, maxDeadlineSeconds)
	}
	if err := cmp.Or(checkSpec(m.Spec.Job), validateEnvironment(environment(m.Placeholders))); err != nil {
		return err
	}
	return condition.Refuse(m, "a Job either completes or fails")
}

func deadlineSeconds(spec *batchv1.JobSpec) int64 {
	return ptr.Deref(spec.ActiveDeadlineSeconds, defaultDeadlineSeconds)
}

// Request returns nil, since the provider asks no endpoint.
func (Provider) Request(*analysis.Metric) (*model.MeasurementRequest, error) { return nil, nil }

// Observe records that a measurement has become due, and later how its Job has ended.
func (Provider) Observe(m *analysis.Metric, clock *model.Clock) analysis.Observation {
	// A Job that cannot be seen may have failed, and must not be passed over as an error.
	if m.Container.Off(Kind) != "" {
		return analysis.Observation{}
	}
	status := m.Status
	if status.JobSince == nil {
		if !clock.Passed(m.Due) {
			return analysis.Observation{}
		}
		status.JobSince = clock.Precise()
		return analysis.Observation{Status: &status}
	}

	verdict, message := outcome(m, clock)
	if verdict == v1.VerdictRunning {
		return analysis.Observation{}
	}
	measurement := v1.Measurement{At: *status.JobSince, Verdict: verdict, Message: message}
	status.JobSince = nil
	return analysis.Observation{Measurement: &measurement, Status: &status}
}

// outcome returns how the Job of the measurement under way has ended, or Running.
func outcome(m *analysis.Metric, clock *model.Clock) (v1.Verdict, string) {
	name := nameOf(m, m.Status.Taken)
	end := finalCondition(model.Find[*batchv1.Job](m.Experiment.Owned, name))
	deadline := m.Status.JobSince.Add(time.Duration(deadlineSeconds(m.Spec.Job))*time.Second + gracePeriod)
	switch {
	case end != nil && (end.Type == batchv1.JobComplete || end.Type == batchv1.JobSuccessCriteriaMet):
		return v1.VerdictSuccessful, "Job " + name + " completed"
	case end != nil:
		return v1.VerdictFailed, "Job " + name + " failed: " + end.Reason
	case clock.Passed(deadline):
		return v1.VerdictError, "Job " + name + " was not made, or did not end by its deadline"
	}
	return v1.VerdictRunning, ""
}

// finalCondition returns the condition that says how a Job has ended. It is nil if the Job has not, or is nil.
// FailureTarget and SuccessCriteriaMet count: they are final, and the other two follow only once every pod has stopped.
func finalCondition(job *batchv1.Job) *batchv1.JobCondition {
	if job == nil {
		return nil
	}
	final := []batchv1.JobConditionType{
		batchv1.JobComplete, batchv1.JobSuccessCriteriaMet, batchv1.JobFailed, batchv1.JobFailureTarget,
	}
	for i := range job.Status.Conditions {
		c := &job.Status.Conditions[i]
		if c.Status == corev1.ConditionTrue && slices.Contains(final, c.Type) {
			return c
		}
	}
	return nil
}

// Cancel forgets the measurement under way.
func (Provider) Cancel(status v1.MetricStatus) v1.MetricStatus {
	status.JobSince = nil
	return status
}
