package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultJobSeconds = 600
	maxJobSeconds     = 7 * 24 * 60 * 60
	// jobGrace is how long after its own deadline a Job may take to be made and to report.
	jobGrace = time.Minute
)

// job measures by running a Job. Its name follows from the measurement, so no crash can start a second.
type job struct{}

func (job) check(m *metric) error {
	spec := m.spec.Job
	switch seconds := jobSeconds(spec); {
	case m.Container.Off(model.KindJob) != "":
		return errors.New("job cannot run. " + m.Container.Off(model.KindJob))
	case len(spec.Template.Spec.Containers) == 0:
		return errors.New("job.template.spec.containers is empty: add one")
	case seconds < 1 || seconds > maxJobSeconds:
		return fmt.Errorf("job.activeDeadlineSeconds is %d: give 1 to %d", seconds, maxJobSeconds)
	}
	// Sorted by variable, so two placeholders that give the same one are neighbours.
	variables := m.variables()
	for i := 1; i < len(variables); i++ {
		if variables[i].Name == variables[i-1].Name {
			return fmt.Errorf("job would get %s twice, from names that differ only in case, - or _: rename one", variables[i].Name)
		}
	}
	return refuseConditions(m.spec, "a Job either completes or fails")
}

func jobSeconds(spec *batchv1.JobSpec) int64 {
	return ptr.Deref(spec.ActiveDeadlineSeconds, defaultJobSeconds)
}

// jobName has the experiment's UID in its hash, so no other object has the name by chance.
func (m *metric) jobName(taken int32) string {
	suffix := fmt.Sprintf("-%s-%d", model.Hash(model.ProbeID{Experiment: m.Experiment.UID, Metric: m.position}), taken+1)
	return model.Fit(m.Experiment.Name+"-"+m.spec.Name, validation.DNS1123LabelMaxLength-len(suffix)) + suffix
}

func (job) ask(m *metric) *model.Probe {
	e, name := m.Experiment, m.jobName(m.status.Taken)
	if off := m.Container.Off(model.KindJob); off != "" {
		m.Stall(e.StackExperiment, v1.ReasonFeatureOff, change.TopicJob.Failure(), "metric %s cannot go on. %s", m.spec.Name, off)
		return nil
	}
	if m.status.JobSince == nil || e.Owned.Get(model.KindJob, name) != nil {
		return nil
	}
	want := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: e.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{model.Reference(e.StackExperiment)},
			Labels: map[string]string{v1.LabelExperiment: string(e.UID)},
		},
		Spec: *m.spec.Job.DeepCopy(),
	}
	// A Job that removed itself before its result was recorded would be run again.
	want.Spec.TTLSecondsAfterFinished, want.Spec.ActiveDeadlineSeconds = nil, new(jobSeconds(m.spec.Job))
	pod := &want.Spec.Template.Spec
	pod.RestartPolicy = cmp.Or(pod.RestartPolicy, corev1.RestartPolicyNever)
	variables := m.variables()
	for _, containers := range [...][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].Env = slices.Concat(variables, containers[i].Env)
		}
	}
	m.Add(change.Write{Verb: change.Create, Want: want, Subject: e.StackExperiment, Topic: change.TopicJob}, change.Task{})
	return nil
}

// variables has one for each placeholder: args.max-rate is ARGS_MAX_RATE. Doubling a $ keeps the kubelet from expanding it.
func (m *metric) variables() []corev1.EnvVar {
	texts := change.Overlay(m.scope.values)
	for name := range m.scope.args {
		texts[argsPrefix+name], _ = m.scope.lookup(argsPrefix+name, false) // They were checked when the run was accepted.
	}
	variables := make([]corev1.EnvVar, 0, len(texts))
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		variable := strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(name))
		variables = append(variables, corev1.EnvVar{Name: variable, Value: strings.ReplaceAll(texts[name], "$", "$$")})
	}
	slices.SortStableFunc(variables, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
	return variables
}

func (job) answer(m *metric) (v1.Measurement, bool) {
	// A Job that cannot be seen may have failed, and must not be passed over as an error.
	if m.Container.Off(model.KindJob) != "" {
		return v1.Measurement{}, false
	}
	since := m.status.JobSince
	if since == nil {
		if m.Clock.Passed(m.due()) {
			m.status.JobSince = m.Clock.Precise()
		}
		return v1.Measurement{}, false
	}
	name := m.jobName(m.status.Taken)
	measurement := v1.Measurement{At: *since}
	switch end := endOf(model.Find[*batchv1.Job](m.Experiment.Owned, name)); {
	case end != nil && end.Type == batchv1.JobComplete:
		measurement.Verdict, measurement.Message = v1.VerdictSuccessful, "Job "+name+" completed"
	case end != nil:
		measurement.Verdict, measurement.Message = v1.VerdictFailed, "Job "+name+" failed: "+end.Reason
	case m.Clock.Passed(since.Add(time.Duration(jobSeconds(m.spec.Job))*time.Second + jobGrace)):
		measurement.Verdict, measurement.Message = v1.VerdictError, "Job "+name+" was not made, or did not end by its deadline"
	default:
		return measurement, false
	}
	m.status.JobSince = nil
	return measurement, true
}

func endOf(job *batchv1.Job) *batchv1.JobCondition {
	if job == nil {
		return nil
	}
	for i := range job.Status.Conditions {
		if c := &job.Status.Conditions[i]; c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) {
			return c
		}
	}
	return nil
}

// removeJobs keeps the Job of each measurement under way and, for its logs, the last that ended of each metric.
func (r *Run) removeJobs() {
	for _, obj := range r.Experiment.Owned {
		live, isJob := obj.(*batchv1.Job)
		if isJob && !slices.ContainsFunc(r.metrics(), func(m metric) bool {
			underWay := !m.status.Phase.Final() && live.Name == m.jobName(m.status.Taken)
			return underWay || live.Name == m.jobName(m.status.Taken-1) && endOf(live) != nil
		}) {
			r.Remove(live, r.Experiment.StackExperiment, change.TopicJob, change.Task{})
		}
	}
}
