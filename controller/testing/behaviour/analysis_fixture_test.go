package behaviour_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The error rates that the templates take for good, for neither, and for bad.
const goodRate, unclearRate, badRate = 0, 0.05, 0.5

const (
	keyController = "stackset-controller.zalando.org/controller"
	errorMetric   = `prometheus: {endpoint: main, query: errors}, successCondition: result < 0.01, ` +
		`failureCondition: result > 0.1, interval: 1m`
	ownPods = `podTemplate: {spec: {containers: [{name: own, image: own, ` +
		`ports: [{name: http, containerPort: 80}]}]}}`
	// stepRun and backgroundRun are the experiments of the first release, and of its first step.
	stepRun, backgroundRun = "app-v2-1-1", "app-v2-1-bg"
)

// withTemplates adds "thrice", which measures three times, "always", which has no end of its own, and "smoke",
// which runs a Job.
func (f *fixture) withTemplates() *fixture {
	f.putTemplate("thrice", errorMetric+", count: 3")
	f.putTemplate("always", errorMetric)
	f.putTemplate(
		"smoke",
		`job: {ttlSecondsAfterFinished: 0, `+
			`template: {spec: {containers: [{name: test, image: test, env: [{name: OWN, value: x}]}]}}}`,
	)
	f.measure(goodRate)
	t := f.t
	t.Cleanup(func() {
		if !t.Failed() {
			f.wait(time.Minute)
			if err := f.Leaks(); err != nil {
				t.Error(err)
			}
		}
	})
	return f
}

func (f *fixture) putTemplate(name, metric string) {
	f.Put(&v1.StackAnalysisTemplate{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       fromYAML[v1.AnalysisSpec](f.t, "metrics: [{name: m, "+metric+"}]"),
	})
}

func (f *fixture) measure(rate float64) { f.Values["errors"] = []float64{rate} }

// releaseWith returns a cluster in which the release of v2 has just begun.
func releaseWith(t *testing.T, plan string, options ...sim.Option) *fixture {
	t.Helper()
	f := deployWithPlan(t, plan, options...).withTemplates()
	f.change(sim.Version("v2"))
	return f
}

// tryOut makes the free-standing experiment "try" from the inside of a YAML flow mapping.
func (f *fixture) tryOut(spec string) {
	f.t.Helper()
	f.Put(&v1.StackExperiment{
		ObjectMeta: metav1.ObjectMeta{Name: "try"}, Spec: fromYAML[v1.ExperimentSpec](f.t, "{"+spec+"}"),
	})
	f.settle()
}

func (f *fixture) experiment(name string) *v1.StackExperiment {
	f.t.Helper()
	return get[*v1.StackExperiment](f, name)
}

func (f *fixture) wantVerdict(name string, phase v1.Verdict, reason v1.Reason, words ...string) {
	f.t.Helper()
	e := f.experiment(name)
	wantEqual(f.t, "phase and reason of "+name, fmt.Sprint(e.Status.Phase, " ", e.Status.Reason),
		fmt.Sprint(phase, " ", reason))
	switch {
	case phase == v1.VerdictSuccessful:
		f.wantHealthy(e)
	case phase.Final():
		f.wantStalled(e, reason, words...)
	}
}

func (f *fixture) wantRunning(name string) {
	f.t.Helper()
	f.wantVerdict(name, v1.VerdictRunning, "")
	f.wantCondition(f.experiment(name), v1.ConditionReconciling, v1.ReasonAnalysing)
}

// outage hides a kind from a new process, or with no kind shows all again.
func (f *fixture) outage(kinds ...model.Kind) {
	f.t.Helper()
	f.Outages = model.Outages{}
	for _, kind := range kinds {
		f.Outages[kind] = model.Forbidden
	}
	f.Restart()
	f.settle()
}
