package job_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/job"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const aJob = `job: {template: {spec: {containers: [{name: test, image: test}]}}}, `

func TestAMetricThatCannotWorkIsRefused(t *testing.T) {
	const once = "successCondition: result < 1"
	for _, c := range []struct{ metric, words string }{
		{aJob + once, "a Job either completes or fails"},
		{`job: {template: {}}`, "containers is empty"},
		{strings.Replace(aJob, "{", "{activeDeadlineSeconds: 0, ", 1), "job.activeDeadlineSeconds is 0"},
	} {
		analysistest.WantRefused(t, c.metric, c.words)
	}
}

func TestArgumentsThatGiveOneVariableAreRefused(t *testing.T) {
	template := analysistest.Template(t, aJob)
	template.Args = append(template.Args, v1.Argument{Name: "Limit", Value: new("")})
	_, err := analysistest.Freeze(analysistest.Container(template), analysis.Lifetime{})
	analysistest.WantError(t, "arguments that differ in case", err, "job would get ARGS_LIMIT twice")
}

// underWay returns a metric whose first measurement has been due since the start.
func underWay(t analysistest.T, text string) *analysis.Metric {
	t.Helper()
	m := analysistest.Metric(t, text)
	m.Status.JobSince = &metav1.MicroTime{Time: analysistest.Start}
	return m
}

func create(m *analysis.Metric) change.Set {
	b := (&change.Scope{Container: m.Container}).Builder()
	job.Provider{}.CreateObjects(b, m)
	return b.Set
}

// jobOf returns the Job of a metric's measurement under way. It has ended unless end is empty.
func jobOf(m *analysis.Metric, end batchv1.JobConditionType) *batchv1.Job {
	made := create(m).Writes[0].Want.(*batchv1.Job)
	if end != "" {
		made.Status.Conditions = []batchv1.JobCondition{{Type: end, Status: corev1.ConditionTrue, Reason: "Why"}}
	}
	return made
}

func TestAMeasurementIsRecordedAsDueBeforeItsJobIsMade(t *testing.T) {
	m := analysistest.Metric(t, aJob)
	early := model.NewClock(m.Due.Add(-time.Second))
	if got := (job.Provider{}).Observe(m, early); got != (analysis.Observation{}) || !early.NextDeadline().Equal(m.Due) {
		t.Errorf("before it is due: %+v, and a pass at %s", got, early.NextDeadline())
	}
	got := job.Provider{}.Observe(m, model.NewClock(m.Due))
	if got.Measurement != nil || got.Status == nil || got.Status.JobSince == nil {
		t.Errorf("when it is due: %+v", got)
	}
	if writes := create(m).Writes; len(writes) > 0 {
		t.Errorf("%s is made before that is recorded", writes[0].Key())
	}
}

func TestOutcomes(t *testing.T) {
	const deadline = 11 * time.Minute
	for name, c := range map[string]struct {
		end         batchv1.JobConditionType
		absent      bool
		after       time.Duration
		want        v1.Verdict
		wantMessage string
	}{
		"complete":       {end: batchv1.JobComplete, want: v1.VerdictSuccessful, wantMessage: "completed"},
		"complete, late": {end: batchv1.JobComplete, after: time.Hour, want: v1.VerdictSuccessful},
		"failed":         {end: batchv1.JobFailed, want: v1.VerdictFailed, wantMessage: "failed: Why"},

		"failed, and its pods are stopping": {end: batchv1.JobFailureTarget, want: v1.VerdictFailed, wantMessage: "Why"},
		"passed, and its pods are stopping": {end: batchv1.JobSuccessCriteriaMet, want: v1.VerdictSuccessful},

		"suspended":       {end: batchv1.JobSuspended},
		"running":         {after: deadline - time.Second},
		"never ends":      {after: deadline, want: v1.VerdictError, wantMessage: "did not end by its deadline"},
		"not made yet":    {absent: true},
		"never gets made": {absent: true, after: deadline, want: v1.VerdictError, wantMessage: "was not made"},
	} {
		m := underWay(t, aJob)
		if !c.absent {
			m.Experiment.Owned = model.Objects{jobOf(m, c.end)}
		}
		got := job.Provider{}.Observe(m, model.NewClock(analysistest.Start.Add(c.after)))
		switch {
		case (got.Measurement != nil) != (c.want != ""):
			t.Errorf("%s: the measurement is %+v", name, got.Measurement)
		case c.want == "":
		case got.Measurement.Verdict != c.want || !strings.Contains(got.Measurement.Message, c.wantMessage):
			t.Errorf("%s: %+v, want %s (%s)", name, got.Measurement, c.want, c.wantMessage)
		case got.Status.JobSince != nil || !got.Measurement.At.Equal(m.Status.JobSince):
			t.Errorf("%s: jobSince has not moved into the measurement", name)
		}
	}
}

func TestAMetricStallsWhileJobsCannotBeSeen(t *testing.T) {
	m := underWay(t, aJob)
	m.Container.Outages = model.Outages{job.Kind: model.Forbidden}
	late := model.NewClock(analysistest.Start.Add(time.Hour))
	if got := (job.Provider{}).Observe(m, late); got != (analysis.Observation{}) {
		t.Errorf("it observes %+v", got)
	}
	set := create(m)
	if len(set.Writes) > 0 || len(set.Findings) != 1 || set.Findings[0].Reason != v1.ReasonFeatureOff {
		t.Errorf("it plans %+v", set)
	}
	analysistest.WantError(t, "validation", job.Provider{}.Validate(m), "job cannot run. Job support is off")
}

// A controller of a later version looks for a running Job by its name, so the names must stay.
func TestNames(t *testing.T) {
	m := underWay(t, aJob)
	m.Position = 1
	m.Status.Taken = 2
	if got, want := jobOf(m, "").Name, "e-m-h730e873-3"; got != want {
		t.Errorf("the name is %s, want %s", got, want)
	}
	m.Experiment.Name = strings.Repeat("e", 63)
	if got := jobOf(m, "").Name; len(got) > 63 || !strings.HasSuffix(got, "-h730e873-3") {
		t.Errorf("with a long name of the experiment it is %s", got)
	}
}

func TestAJobGetsDefaultsAndThePlaceholders(t *testing.T) {
	const rest = `image: i, env: [{name: OWN}]}]`
	m := underWay(t, `job: {ttlSecondsAfterFinished: 1, template: {spec: {`+
		`initContainers: [{name: a, `+rest+`, containers: [{name: b, `+rest+`}}}`)
	want := []corev1.EnvVar{
		{Name: "ARGS_LIMIT", Value: "3"},
		{Name: "CANDIDATE_ROUTEID", Value: "(a|b).*"},
		{Name: "CANDIDATE_VERSION", Value: "v1.2"},
		{Name: "NAMESPACE", Value: "shop"},
		{Name: "OWN"},
	}
	wantSpec := batchv1.JobSpec{
		ActiveDeadlineSeconds: new(int64(600)),
		BackoffLimit:          new(int32(0)),
		Template: corev1.PodTemplateSpec{
			Spec: corev1.PodSpec{
				RestartPolicy:  corev1.RestartPolicyNever,
				InitContainers: []corev1.Container{{Name: "a", Image: "i", Env: want}},
				Containers:     []corev1.Container{{Name: "b", Image: "i", Env: want}},
			},
		},
	}
	if difference := cmp.Diff(wantSpec, jobOf(m, "").Spec); difference != "" {
		t.Errorf("(-want +got):\n%s", difference)
	}
}

func TestAJobIsRetriedOnlyIfThatIsAskedFor(t *testing.T) {
	for text, want := range map[string]*int32{
		aJob: new(int32(0)),
		strings.Replace(aJob, "{", "{backoffLimit: 2, ", 1):                                  new(int32(2)),
		strings.Replace(aJob, "{", "{completionMode: Indexed, backoffLimitPerIndex: 1, ", 1): nil,
		strings.Replace(aJob, "spec: {", "spec: {restartPolicy: OnFailure, ", 1):             nil,
	} {
		if difference := cmp.Diff(want, jobOf(underWay(t, text), "").Spec.BackoffLimit); difference != "" {
			t.Errorf("backoffLimit of %s (-want +got):\n%s", text, difference)
		}
	}
}

func TestAValueStaysTextInTheEnvironment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, scope := analysistest.Awkward(t)
		m := underWay(t, aJob)
		m.Placeholders = scope
		variables := jobOf(m, "").Spec.Template.Spec.Containers[0].Env
		if len(variables) != 2 || variables[0].Name != "ARGS_A" || variables[1].Name != "V" {
			t.Fatalf("the variables are %v", variables)
		}
		// The kubelet turns $$ into $, and $(NAME) into a value.
		got := strings.NewReplacer("$$", "$", "$(", "expanded").Replace(variables[0].Value)
		if got != value {
			t.Fatalf("the container gets %q, want %q", got, value)
		}
	})
}

func TestWhichJobsAreKept(t *testing.T) {
	for name, c := range map[string]struct {
		// since is how many measurements have been recorded since the Job was made.
		since int32
		end   batchv1.JobConditionType
		phase v1.Verdict
		kept  bool
	}{
		"under way":                     {0, "", v1.VerdictRunning, true},
		"ended, and not yet recorded":   {0, batchv1.JobComplete, v1.VerdictRunning, true},
		"of a cancelled metric":         {0, "", v1.VerdictCancelled, false},
		"the last that ended":           {1, batchv1.JobComplete, v1.VerdictRunning, true},
		"the last of a metric":          {1, batchv1.JobFailed, v1.VerdictFailed, true},
		"given up on, and running":      {1, "", v1.VerdictRunning, false},
		"the one before the last ended": {2, batchv1.JobComplete, v1.VerdictRunning, false},
	} {
		m := underWay(t, aJob)
		m.Experiment.Owned = model.Objects{jobOf(m, c.end)}
		m.Status = v1.MetricStatus{Taken: c.since, Phase: c.phase}
		b := (&change.Scope{Container: m.Container}).Builder()
		job.Provider{}.RemoveObjects(b, m.Experiment, []*analysis.Metric{m})
		if kept := len(b.Writes) == 0; kept != c.kept {
			t.Errorf("%s: kept is %t", name, kept)
		}
	}
}
