package controller

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/prometheus/client_golang/prometheus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/endpoint"
	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/controller/queue"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// fixture is a controller that is stepped by hand. It is also that controller's API server,
// with one free-standing experiment, which measures once.
type fixture struct {
	Cluster
	t          *testing.T
	controller *Controller
	registry   *prometheus.Registry
	owner      model.Owner
	experiment *v1.StackExperiment
	events     []change.Event
	// interval, if set, makes the experiment measure again and again.
	interval *metav1.Duration

	// fault is called before each write, and may refuse it.
	fault func() error
	// The endpoint answers once answer is closed. It closes asked on the first request,
	// and abandoned if that request is cancelled.
	answer, asked, abandoned chan struct{}
	requests                 atomic.Int32
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{
		t:         t,
		registry:  prometheus.NewRegistry(),
		answer:    make(chan struct{}),
		asked:     make(chan struct{}),
		abandoned: make(chan struct{}),
	}
	f.experiment = &v1.StackExperiment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "trial", UID: "1", Generation: 1, ResourceVersion: "1"},
		Spec:       v1.ExperimentSpec{Analysis: []v1.AnalysisRef{{Template: "smoke"}}},
	}
	f.owner = model.OwnerOf(f.experiment)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if f.requests.Add(1) == 1 {
			close(f.asked)
			select {
			case <-f.answer:
			case <-r.Context().Done():
				close(f.abandoned)
			}
		}
	}))
	t.Cleanup(server.Close)
	main, problems := endpoint.New(endpoint.Config{Name: "main", URL: server.URL}, "")
	if problems != nil {
		t.Fatal(problems)
	}
	endpoints := endpoint.Set{"main": main}
	log, _ := logtest.NewNullLogger()
	f.controller = New(Config{
		Cluster: f,
		Options: &model.Options{
			Kinds:     builtin.Kinds(),
			Flags:     model.FlagValues{model.FlagAnalysis: {"true"}},
			Endpoints: endpoints.Known(),
		},
		Interval:        time.Hour,
		Workers:         1,
		Endpoints:       endpoints,
		AnalysisWorkers: 1,
		Metrics:         metrics.New(f.registry),
		Log:             log,
		SendEvent:       func(event change.Event) { f.events = append(f.events, event) },
	})
	f.controller.source = snapshot.NewListed(f.controller.Scope())
	t.Cleanup(f.controller.queue.Close)
	t.Cleanup(f.controller.pool.Close)
	return f
}

func (f *fixture) List(_ context.Context, kind model.Kind, _ string, visit func(model.Object)) (string, error) {
	switch {
	case kind == model.KindExperiment && f.experiment != nil:
		visit(f.experiment)
	case kind == model.KindTemplate:
		visit(&v1.StackAnalysisTemplate{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "smoke"},
			Spec: v1.AnalysisSpec{Metrics: []v1.AnalysisMetric{
				{Name: "up", Web: &v1.WebRequest{Endpoint: "main"}, Interval: f.interval},
			}},
		})
	}
	return "1", nil
}

func (f *fixture) Patch(_ context.Context, _ model.Key, patch []byte, _ ...string) (model.Object, error) {
	if f.fault != nil {
		return nil, f.fault()
	}
	patched, err := jsonpatch.MergePatch(change.Encode(f.experiment), patch)
	if err != nil {
		return nil, err
	}
	version, _ := strconv.Atoi(f.experiment.ResourceVersion)
	f.experiment = &v1.StackExperiment{}
	err = json.Unmarshal(patched, f.experiment)
	f.experiment.ResourceVersion = strconv.Itoa(version + 1)
	return f.experiment, err
}

func (f *fixture) pass() { f.passAs(snapshot.Changed) }

func (f *fixture) passAs(urgency snapshot.Urgency) *queue.Turn {
	if _, err := f.controller.source.Tick(f.t.Context()); err != nil {
		f.t.Fatal(err)
	}
	turn := &queue.Turn{Owner: f.owner, Urgency: urgency}
	f.controller.work(f.t.Context(), turn)
	return turn
}

// start returns when the endpoint holds the request.
func (f *fixture) start() {
	for range 3 {
		f.pass()
	}
	f.await(f.asked, "a request")
}

// deliver returns when the reading has queued the experiment.
func (f *fixture) deliver() {
	close(f.answer)
	queued := make(chan struct{})
	go func() {
		turn := f.controller.queue.Next()
		if turn != nil && turn.Owner == f.owner && turn.Urgency == snapshot.Changed {
			close(queued)
		}
	}()
	f.await(queued, "a turn")
}

func (f *fixture) await(signal chan struct{}, what string) {
	f.t.Helper()
	select {
	case <-signal:
	case <-time.After(20 * time.Second):
		f.t.Fatalf("still waiting for %s; the experiment is %s", what, change.Encode(f.experiment))
	}
}

func (f *fixture) requireSuccess() {
	f.t.Helper()
	if phase := f.experiment.Status.Phase; phase != v1.VerdictSuccessful || f.requests.Load() != 1 {
		f.t.Fatalf("the experiment is %s after %d requests, want it successful after one", phase, f.requests.Load())
	}
	if held := f.controller.pool.Readings(f.owner); held != nil {
		f.t.Errorf("the pool still holds %v", held)
	}
}

func TestAReadingOutlivesPassesThatFail(t *testing.T) {
	for name, fault := range map[string]func() error{
		"refusal": func() error { return apierrors.NewBadRequest("no") },
		"panic":   func() error { panic("no") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start()
			f.deliver()
			f.fault = fault
			f.events = nil
			f.pass()
			if len(f.events) == 0 || model.KindOf(f.events[0].Subject) != model.KindExperiment {
				t.Errorf("the events are %v, want one about the experiment", f.events)
			}
			f.fault = nil
			f.controller.stateOf(f.owner).backoff.until = time.Time{}
			f.pass()
			f.requireSuccess()
		})
	}
}

func TestAReadingEndsABackOff(t *testing.T) {
	f := newFixture(t)
	f.start()
	state := f.controller.stateOf(f.owner)
	view, _ := f.controller.source.Container(f.owner, &snapshot.Barrier{})
	state.backoff = backoff{until: time.Now().Add(time.Hour), failedOn: fingerprint(view)}
	state.backoff.options = f.controller.current.Load()

	f.pass()
	if state.backoff.until.IsZero() {
		t.Fatal("the back-off has ended although nothing has changed")
	}
	f.deliver()
	f.pass()
	f.requireSuccess()

	families, _ := f.registry.Gather()
	for _, family := range families {
		if strings.HasPrefix(family.GetName(), "stackset_stack") {
			t.Errorf("the experiment has a series of %s", family.GetName())
		}
	}
}

// withPatientReading returns a fixture that holds a reading which can wait, and takes itself to be watching.
func withPatientReading(t *testing.T) *fixture {
	f := newFixture(t)
	f.interval = &metav1.Duration{Duration: time.Hour}
	f.experiment.Spec.Duration = &metav1.Duration{Duration: 24 * time.Hour}
	f.start()
	f.deliver()
	f.controller.watched.Store(snapshot.NewWatched(f.controller.Scope(), snapshot.Listener{}))
	return f
}

func TestABackOffKeepsNoReadingWaiting(t *testing.T) {
	for name, postponedFirst := range map[string]bool{
		"it came during the back-off":              false,
		"it was postponed by the pass that failed": true,
	} {
		t.Run(name, func(t *testing.T) {
			f := withPatientReading(t)
			if postponedFirst {
				f.pass()
			}
			state := f.controller.stateOf(f.owner)
			view, _ := f.controller.source.Container(f.owner, &snapshot.Barrier{})
			state.backoff = backoff{delay: time.Minute, until: time.Now().Add(time.Hour), failedOn: fingerprint(view)}
			f.pass()
			if f.experiment.Status.Metrics[0].Taken != 1 {
				t.Errorf("the metrics are %+v, want the reading recorded", f.experiment.Status.Metrics)
			}
		})
	}
}

func TestAReadingThatCanWaitIsRecordedInABackgroundTurn(t *testing.T) {
	f := withPatientReading(t)
	turn := f.passAs(snapshot.Changed)
	metric := f.experiment.Status.Metrics[0]
	if !turn.Postponed || metric.Taken != 0 {
		t.Fatalf("postponed is %t and the metric is %+v, want the reading left for later", turn.Postponed, metric)
	}

	turn = f.passAs(snapshot.Background)
	metric = f.experiment.Status.Metrics[0]
	if turn.Postponed || metric.Successful != 1 || f.requests.Load() != 1 {
		t.Fatalf("postponed is %t and the metric is %+v after %d requests, want one recorded",
			turn.Postponed, metric, f.requests.Load())
	}
}

func TestDeletingAnExperimentCancelsItsMeasurement(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.experiment = nil
	f.pass()
	f.await(f.abandoned, "the end of the request")
}
