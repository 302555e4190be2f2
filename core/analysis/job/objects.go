package job

import (
	"cmp"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// CreateObjects plans the Job of the measurement under way, unless it exists.
func (Provider) CreateObjects(b *change.Builder, m *analysis.Metric) {
	experiment := m.Experiment.StackExperiment
	off := m.Container.Off(Kind)
	if off != "" {
		b.Stall(experiment, v1.ReasonFeatureOff, topic.Failure(), "metric %s cannot go on. %s", m.Spec.Name, off)
		return
	}
	if m.Status.JobSince == nil || m.Experiment.Owned.Get(Kind, nameOf(m, m.Status.Taken)) != nil {
		return
	}
	b.Add(change.Write{Verb: change.Create, Want: render(m), Subject: experiment, Topic: topic}, change.Task{})
}

// RemoveObjects keeps the Job of each measurement under way and, for its logs, the last that ended of each metric.
func (Provider) RemoveObjects(b *change.Builder, e *model.Experiment, metrics []*analysis.Metric) {
	for _, obj := range e.Owned {
		job, ok := obj.(*batchv1.Job)
		if ok && !slices.ContainsFunc(metrics, func(m *analysis.Metric) bool { return keeps(m, job) }) {
			b.Remove(job, e.StackExperiment, topic, change.Task{})
		}
	}
}

func keeps(m *analysis.Metric, job *batchv1.Job) bool {
	underWay := !m.Status.Phase.Final() && job.Name == nameOf(m, m.Status.Taken)
	lastEnded := finalCondition(job) != nil && job.Name == nameOf(m, m.Status.Taken-1)
	return underWay || lastEnded
}

// nameOf returns the name of the Job that follows so many measurements of a metric.
// It has the experiment's UID in its hash, so no other object has the name by chance.
func nameOf(m *analysis.Metric, taken int32) string {
	hash := model.Hash(model.MeasurementID{Experiment: m.Experiment.UID, Metric: m.Position})
	suffix := fmt.Sprintf("-%s-%d", hash, taken+1)
	return model.Fit(m.Experiment.Name+"-"+m.Spec.Name, validation.DNS1123LabelMaxLength-len(suffix)) + suffix
}

// render returns the Job of a metric's next measurement.
func render(m *analysis.Metric) *batchv1.Job {
	e := m.Experiment
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       e.Namespace,
			Name:            nameOf(m, m.Status.Taken),
			OwnerReferences: []metav1.OwnerReference{model.Reference(e.StackExperiment)},
			Labels:          map[string]string{v1.LabelExperiment: string(e.UID)},
		},
		Spec: *m.Spec.Job.DeepCopy(),
	}
	// A Job that removed itself before its result was recorded would be run again.
	job.Spec.TTLSecondsAfterFinished = nil
	job.Spec.ActiveDeadlineSeconds = new(deadlineSeconds(m.Spec.Job))

	pod := &job.Spec.Template.Spec
	pod.RestartPolicy = cmp.Or(pod.RestartPolicy, corev1.RestartPolicyNever)
	// Kubernetes' default of six retries would let a test pass on its seventh try.
	asksForRetries := job.Spec.BackoffLimitPerIndex != nil || pod.RestartPolicy == corev1.RestartPolicyOnFailure
	if job.Spec.BackoffLimit == nil && !asksForRetries {
		job.Spec.BackoffLimit = new(int32(0))
	}
	// The placeholders come first, so that a container's own variables can refer to them or replace them.
	variables := environment(m.Placeholders)
	for _, containers := range [...][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].Env = slices.Concat(variables, containers[i].Env)
		}
	}
	return job
}
