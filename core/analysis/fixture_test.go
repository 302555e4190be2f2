package analysis

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	query = `prometheus: {endpoint: main, query: up}, `
	// judged takes 0 for good, 10 for bad and 5 for neither.
	judged   = query + `successCondition: result < 1, failureCondition: result > 9, `
	compared = `compare: {endpoint: main, baseline: {requests: a, errors: b}, candidate: {requests: c, errors: d}}, `
	aJob     = `job: {template: {spec: {containers: [{name: test, image: test}]}}}, `
)

// failer is what tests and properties have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func lasting(duration time.Duration) Shape {
	return Shape{Duration: &metav1.Duration{Duration: duration}}
}

func someValues() Values {
	return Values{"namespace": "shop", "candidate.version": "v1.2", "candidate.routeId": "(a|b).*"}
}

// templateWith has the argument limit, and a metric for the inside of each YAML flow mapping.
func templateWith(t failer, metrics ...string) *v1.AnalysisSpec {
	t.Helper()
	spec := &v1.AnalysisSpec{Args: []v1.Argument{{Name: "limit", Value: new("3")}}, Metrics: make([]v1.AnalysisMetric, len(metrics))}
	for i, text := range metrics {
		if err := yaml.UnmarshalStrict([]byte("{name: m, "+text+"}"), &spec.Metrics[i]); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	return spec
}

func containerWith(spec *v1.AnalysisSpec) *model.Container {
	return &model.Container{
		Surroundings: model.Surroundings{Options: &model.Options{Kinds: model.NewKinds(model.Owners(), model.Common()), Flags: model.FlagValues{model.FlagAnalysis: {"true"}}, Endpoints: model.Endpoints{"main": {}, "theirs": {Namespaces: []string{"other"}}}}},
		StackSet:     &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}},
		Others:       model.Objects{&v1.StackAnalysisTemplate{ObjectMeta: metav1.ObjectMeta{Name: "t"}, Spec: *spec}},
	}
}

// trial is a run, with a clock and an endpoint that follows a script.
type trial struct {
	*Run
	t       failer
	message string
	Now     time.Time
}

func begin(t failer, shape Shape, spec *v1.AnalysisSpec) *trial {
	t.Helper()
	c := containerWith(spec)
	frozen, err := Freeze(c, []v1.AnalysisRef{{Template: "t"}}, someValues(), shape)
	if err != nil {
		t.Fatalf("refused: %v", err)
	}
	start := time.Date(2026, 1, 1, 0, 0, 0, 700_000_123, time.UTC)
	r := &Run{
		// The clock is off the whole second, as some stored times are cut to one.
		Builder:    (&change.Scope{Container: c, Clock: model.NewClock(start)}).Builder(),
		Experiment: &model.Experiment{StackExperiment: &v1.StackExperiment{ObjectMeta: metav1.ObjectMeta{Name: "e", UID: "uid"}}},
		Status:     &v1.ExperimentStatus{Phase: v1.VerdictRunning, Analyses: frozen, Values: someValues()},
		Shape:      shape, Traffic: true, Patience: 10 * time.Minute,
	}
	r.Start()
	return &trial{Run: r, t: t, Now: start}
}

// advance records readings, and stores the status as the API server would.
func (tr *trial) advance(readings ...model.Reading) {
	tr.t.Helper()
	tr.Container.Readings, tr.Clock = readings, model.NewClock(tr.Now)
	if tr.Status.Phase, tr.message = tr.Advance(); tr.Status.Phase.Final() {
		tr.Stop()
	}
	stored := &v1.ExperimentStatus{}
	if err := json.Unmarshal(change.Encode(tr.Status), stored); err != nil {
		tr.t.Fatalf("%v", err)
	}
	tr.Status = stored
}

// next goes to the first moment at which a probe is due or a pass is asked for.
func (tr *trial) next(answer func(model.ProbeID) model.Reading) {
	tr.t.Helper()
	probes := tr.Ask()
	at := tr.Clock.NextDeadline()
	for _, probe := range probes {
		if at.IsZero() || probe.NotBefore.Before(at) {
			at = probe.NotBefore
		}
	}
	if at.IsZero() {
		tr.t.Fatalf("the run waits for nothing: %+v", tr.Status.Metrics)
	}
	tr.Now = slices.MaxFunc([]time.Time{tr.Now, at}, time.Time.Compare)
	var readings []model.Reading
	for _, probe := range probes {
		if !probe.NotBefore.After(tr.Now) {
			reading := answer(probe.ID)
			reading.ID, reading.At = probe.ID, tr.Now
			readings = append(readings, reading)
		}
	}
	tr.advance(readings...)
}

// play goes on until the run ends or some time has passed.
func (tr *trial) play(limit time.Duration, answer func(model.ProbeID) model.Reading) {
	tr.t.Helper()
	end := tr.Now.Add(limit)
	for tr.advance(); !tr.Status.Phase.Final() && tr.Now.Before(end); {
		tr.next(answer)
	}
}

func (tr *trial) elapsed() time.Duration {
	return tr.Now.Sub(tr.Status.StartedAt.Time).Truncate(time.Second)
}

// scripts answers each metric with the letters of its script, over and over:
// good, bad, inconclusive, error, nothing, and N for NaN.
func scripts(letters ...string) func(model.ProbeID) model.Reading {
	return func(id model.ProbeID) model.Reading {
		script := letters[id.Metric]
		letter := script[int(id.Taken)%len(script)]
		if letter == 'e' {
			return model.Reading{Error: "no answer"}
		}
		return model.Reading{Series: [][]float64{map[byte][]float64{'g': {0}, 'b': {10}, 'i': {5}, 'N': {math.NaN()}}[letter]}}
	}
}

func wantError(t failer, what string, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("%s: want an error with %q, got %v", what, words, err)
	}
}
