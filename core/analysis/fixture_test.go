package analysis_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/builtin"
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

// responder stands in for the endpoints.
type responder func(model.MeasurementID) model.Reading

// player takes a run through time, as the controller would.
type player struct {
	*analysis.Run
	t       analysistest.T
	now     time.Time
	message string
}

func begin(t analysistest.T, lifetime analysis.Lifetime, template *v1.AnalysisSpec) *player {
	t.Helper()
	c := analysistest.Container(template)
	frozen, err := analysistest.Freeze(c, lifetime)
	if err != nil {
		t.Fatalf("refused: %v", err)
	}
	run := &analysis.Run{
		Scope:            &change.Scope{Container: c, Clock: model.NewClock(analysistest.Start)},
		Providers:        builtin.Providers(),
		Experiment:       analysistest.Experiment(),
		Status:           &v1.ExperimentStatus{Phase: v1.VerdictRunning, Analyses: frozen},
		Lifetime:         lifetime,
		NoTrafficTimeout: 10 * time.Minute,
	}
	run.Status.Values = analysistest.Values()
	run.Status.StartedAt = run.Clock.Precise()
	run.Status.Metrics = run.Start()
	return &player{Run: run, t: t, now: analysistest.Start}
}

// advance records readings. As in a cluster, each change of the status brings another pass.
func (p *player) advance(readings ...model.Reading) {
	p.t.Helper()
	p.Container.Readings = readings
	for changed := true; changed && !p.Status.Phase.Final(); {
		changed = p.pass()
	}
}

// pass stores the next status as the API server would, and reports whether that has changed it.
func (p *player) pass() bool {
	p.t.Helper()
	p.Clock = model.NewClock(p.now)
	before := p.Status.DeepCopy()
	progress := p.Advance()
	if !reflect.DeepEqual(before, p.Status) {
		p.t.Fatalf("Advance has changed the status that it was given")
	}

	p.Status.Metrics = progress.Metrics
	p.Status.Phase = progress.Phase
	p.message = progress.Message
	if progress.Phase.Final() {
		p.Status.Metrics = p.Stop()
	}
	stored := &v1.ExperimentStatus{}
	if err := json.Unmarshal(change.Encode(p.Status), stored); err != nil {
		p.t.Fatalf("%v", err)
	}
	p.Status = stored
	return !bytes.Equal(change.Encode(before), change.Encode(stored))
}

func (p *player) plan() ([]model.MeasurementRequest, change.Set) {
	b := p.Builder()
	requests := p.Plan(b)
	return requests, b.Set
}

// next goes to the first moment at which a request is due or a pass is asked for.
func (p *player) next(respond responder) {
	p.t.Helper()
	requests, _ := p.plan()
	at := p.Clock.NextDeadline()
	for _, request := range requests {
		if at.IsZero() || request.NotBefore.Before(at) {
			at = request.NotBefore
		}
	}
	if at.IsZero() {
		p.t.Fatalf("the run waits for nothing: %+v", p.Status.Metrics)
	}
	p.now = model.Later(p.now, at)

	var readings []model.Reading
	for _, request := range requests {
		if !request.NotBefore.After(p.now) {
			reading := respond(request.ID)
			reading.ID = request.ID
			reading.At = p.now
			readings = append(readings, reading)
		}
	}
	p.advance(readings...)
}

// play goes on until the run ends or some time has passed.
func (p *player) play(limit time.Duration, respond responder) {
	p.t.Helper()
	end := p.now.Add(limit)
	p.advance()
	for !p.Status.Phase.Final() && p.now.Before(end) {
		p.next(respond)
	}
}

// outcome gives the run's phase, the number of measurements of its first metric, and the time that they took.
func (p *player) outcome() string {
	elapsed := p.now.Sub(p.Status.StartedAt.Time).Truncate(time.Second)
	return fmt.Sprintf("%s after %d in %s", p.Status.Phase, p.Status.Metrics[0].Taken, elapsed)
}

// scripts answers each metric with the letters of its script, over and over:
// good, bad, inconclusive, error, nothing, throttled, and N for NaN.
func scripts(letters ...string) responder {
	values := map[byte][]any{'g': {0.0}, 'b': {10.0}, 'i': {5.0}, 'N': {math.NaN()}}
	return func(id model.MeasurementID) model.Reading {
		script := letters[id.Metric]
		letter := script[int(id.Taken)%len(script)]
		switch letter {
		case 'e':
			return model.Reading{Error: "no answer"}
		case 't':
			return rateLimited(time.Time{})
		}
		return model.Reading{Results: [][]any{values[letter]}}
	}
}

func rateLimited(retryAt time.Time) model.Reading {
	return model.Reading{Error: "HTTP 429", Throttled: true, RetryAt: retryAt}
}
