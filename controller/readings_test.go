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

	"github.com/stackshift-io/stackshift/controller/measure"
	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/controller/queue"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// trial is a controller that is stepped by hand, over a fake API server with one free-standing experiment, which measures once.
type trial struct {
	Cluster
	t          *testing.T
	controller *Controller
	registry   *prometheus.Registry
	owner      model.Owner
	experiment *v1.StackExperiment
	events     []change.Event
	// interval makes it measure again and again.
	interval *metav1.Duration

	// fault is called before each write, and may refuse it.
	fault func() error
	// The endpoint answers once answer is closed. It closes asked on the first request, and abandoned if that is cancelled.
	answer, asked, abandoned chan struct{}
	requests                 atomic.Int32
}

func newTrial(t *testing.T) *trial {
	x := &trial{t: t, registry: prometheus.NewRegistry(), answer: make(chan struct{}), asked: make(chan struct{}), abandoned: make(chan struct{})}
	x.experiment = &v1.StackExperiment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "trial", UID: "1", Generation: 1, ResourceVersion: "1"},
		Spec:       v1.ExperimentSpec{Analysis: []v1.AnalysisRef{{Template: "smoke"}}},
	}
	x.owner = model.OwnerOf(x.experiment)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if x.requests.Add(1) == 1 {
			close(x.asked)
			select {
			case <-x.answer:
			case <-r.Context().Done():
				close(x.abandoned)
			}
		}
	}))
	t.Cleanup(server.Close)
	endpoint, problems := measure.NewEndpoint(measure.Config{Name: "main", URL: server.URL}, "")
	if problems != nil {
		t.Fatal(problems)
	}
	endpoints := measure.Endpoints{"main": endpoint}
	log, _ := logtest.NewNullLogger()
	x.controller = New(Config{
		Cluster: x, Options: &model.Options{Analysis: true, Endpoints: endpoints.Known()}, Interval: time.Hour, Workers: 1,
		Endpoints: endpoints, AnalysisWorkers: 1, Metrics: metrics.New(x.registry), Log: log,
		SendEvent: func(event change.Event) { x.events = append(x.events, event) },
	})
	x.controller.source = snapshot.NewListed(x.controller.scope())
	t.Cleanup(x.controller.queue.Close)
	t.Cleanup(x.controller.pool.Close)
	return x
}

func (x *trial) List(_ context.Context, kind model.Kind, _ string, visit func(model.Object)) (string, error) {
	switch {
	case kind == model.KindExperiment && x.experiment != nil:
		visit(x.experiment)
	case kind == model.KindTemplate:
		visit(&v1.StackAnalysisTemplate{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "smoke"},
			Spec:       v1.AnalysisSpec{Metrics: []v1.AnalysisMetric{{Name: "up", Web: &v1.WebRequest{Endpoint: "main"}, Interval: x.interval}}},
		})
	}
	return "1", nil
}

func (x *trial) Patch(_ context.Context, _ model.Key, patch []byte, _ ...string) (model.Object, error) {
	if x.fault != nil {
		return nil, x.fault()
	}
	patched, err := jsonpatch.MergePatch(change.Encode(x.experiment), patch)
	if err != nil {
		return nil, err
	}
	version, _ := strconv.Atoi(x.experiment.ResourceVersion)
	x.experiment = &v1.StackExperiment{}
	err = json.Unmarshal(patched, x.experiment)
	x.experiment.ResourceVersion = strconv.Itoa(version + 1)
	return x.experiment, err
}

func (x *trial) pass() { x.passAs(snapshot.Changed) }

func (x *trial) passAs(urgency snapshot.Urgency) *queue.Turn {
	if _, err := x.controller.source.Tick(x.t.Context()); err != nil {
		x.t.Fatal(err)
	}
	turn := &queue.Turn{Owner: x.owner, Urgency: urgency}
	x.controller.work(x.t.Context(), turn)
	return turn
}

// start returns when the endpoint holds the request.
func (x *trial) start() {
	for range 3 {
		x.pass()
	}
	x.await(x.asked, "a request")
}

// deliver returns when the reading has queued the experiment.
func (x *trial) deliver() {
	close(x.answer)
	queued := make(chan struct{})
	go func() {
		if turn := x.controller.queue.Next(); turn != nil && turn.Owner == x.owner && turn.Urgency == snapshot.Changed {
			close(queued)
		}
	}()
	x.await(queued, "a turn")
}

func (x *trial) await(signal chan struct{}, what string) {
	x.t.Helper()
	select {
	case <-signal:
	case <-time.After(20 * time.Second):
		x.t.Fatalf("still waiting for %s; the experiment is %s", what, change.Encode(x.experiment))
	}
}

func (x *trial) requireSuccess() {
	x.t.Helper()
	if phase := x.experiment.Status.Phase; phase != v1.VerdictSuccessful || x.requests.Load() != 1 {
		x.t.Fatalf("the experiment is %s after %d requests, want it successful after one", phase, x.requests.Load())
	}
	if held := x.controller.pool.Readings(x.owner); held != nil {
		x.t.Errorf("the pool still holds %v", held)
	}
}

func TestAReadingOutlivesPassesThatFail(t *testing.T) {
	for name, fault := range map[string]func() error{
		"refusal": func() error { return apierrors.NewBadRequest("no") },
		"panic":   func() error { panic("no") },
	} {
		t.Run(name, func(t *testing.T) {
			x := newTrial(t)
			x.start()
			x.deliver()
			x.fault, x.events = fault, nil
			x.pass()
			if len(x.events) == 0 || model.KindOf(x.events[0].Subject) != model.KindExperiment {
				t.Errorf("the events are %v, want one about the experiment", x.events)
			}
			x.fault, x.controller.stateOf(x.owner).retryAt = nil, time.Time{}
			x.pass()
			x.requireSuccess()
		})
	}
}

func TestAReadingEndsABackOffButAStatusDoesNot(t *testing.T) {
	x := newTrial(t)
	x.start()
	state := x.controller.stateOf(x.owner)
	view, _ := x.controller.source.Container(x.owner, &snapshot.Barrier{})
	state.retryAt, state.failed = time.Now().Add(time.Hour), fingerprint(view)

	x.experiment = x.experiment.DeepCopy()
	x.experiment.ResourceVersion += "0"
	if x.pass(); state.retryAt.IsZero() {
		t.Fatal("a new version with the same spec has ended the back-off")
	}
	x.deliver()
	x.pass()
	x.requireSuccess()

	families, _ := x.registry.Gather()
	for _, family := range families {
		if strings.HasPrefix(family.GetName(), "stackset_stack") {
			t.Errorf("the experiment has a series of %s", family.GetName())
		}
	}
}

// withPatientReading returns a trial that holds a reading which can wait, and that takes itself to be watching.
func withPatientReading(t *testing.T) *trial {
	x := newTrial(t)
	x.interval, x.experiment.Spec.Duration = &metav1.Duration{Duration: time.Hour}, &metav1.Duration{Duration: 24 * time.Hour}
	x.start()
	x.deliver()
	x.controller.watched.Store(snapshot.NewWatched(x.controller.scope(), snapshot.Listener{}))
	return x
}

func TestABackOffKeepsNoReadingWaiting(t *testing.T) {
	for name, postponedFirst := range map[string]bool{"it came during the back-off": false, "it was postponed by the pass that failed": true} {
		t.Run(name, func(t *testing.T) {
			x := withPatientReading(t)
			if postponedFirst {
				x.pass()
			}
			state := x.controller.stateOf(x.owner)
			view, _ := x.controller.source.Container(x.owner, &snapshot.Barrier{})
			state.backoff, state.retryAt, state.failed = time.Minute, time.Now().Add(time.Hour), fingerprint(view)
			if x.pass(); x.experiment.Status.Metrics[0].Taken != 1 {
				t.Errorf("the metrics are %+v, want the reading recorded", x.experiment.Status.Metrics)
			}
		})
	}
}

func TestAReadingThatCanWaitIsRecordedInABackgroundTurn(t *testing.T) {
	x := withPatientReading(t)
	if turn := x.passAs(snapshot.Changed); !turn.Postponed || x.experiment.Status.Metrics[0].Taken != 0 {
		t.Fatalf("postponed is %t and the metrics are %+v, want the reading left for later", turn.Postponed, x.experiment.Status.Metrics)
	}
	if turn := x.passAs(snapshot.Background); turn.Postponed || x.experiment.Status.Metrics[0].Successful != 1 || x.requests.Load() != 1 {
		t.Fatalf("postponed is %t and the metrics are %+v after %d requests, want one recorded", turn.Postponed, x.experiment.Status.Metrics, x.requests.Load())
	}
}

func TestDeletingAnExperimentCancelsItsMeasurement(t *testing.T) {
	x := newTrial(t)
	x.start()
	x.experiment = nil
	x.pass()
	x.await(x.abandoned, "the end of the request")
}

func TestADryRunCountsExperiments(t *testing.T) {
	x := newTrial(t)
	var out strings.Builder
	if err := DryRun(t.Context(), x.controller.Config, &out); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "0 StackSets, 1 free-standing experiments") || x.experiment.ResourceVersion != "1" || x.requests.Load() > 0 {
		t.Errorf("after %d requests the experiment has version %s, and the output is:\n%s", x.requests.Load(), x.experiment.ResourceVersion, &out)
	}
}
