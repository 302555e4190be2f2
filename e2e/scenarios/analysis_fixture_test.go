package scenarios

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var (
	experiments = zv1.SchemeGroupVersion.WithResource("stackexperiments")
	jobs        = batchv1.SchemeGroupVersion.WithResource("jobs")
)

// endpoint is an entry of --analysis-endpoints.
type endpoint struct {
	Name            string   `json:"name"`
	URL             string   `json:"url"`
	Namespaces      []string `json:"namespaces,omitempty"`
	BearerTokenFile string   `json:"bearerTokenFile,omitempty"`
}

func endpointsFlag(t *testing.T, endpoints ...endpoint) string {
	t.Helper()
	text, err := json.Marshal(map[string][]endpoint{"endpoints": endpoints})
	require.NoError(t, err)
	return "--analysis-endpoints=" + temporaryFile(t, string(text))
}

func temporaryFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// serve returns the URL of a server that lasts as long as the test.
func serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// ruling is the list of scores that a judge answers with.
type ruling string

const (
	undecided ruling = "[]"
	good      ruling = "[1]"
	unclear   ruling = "[0]"
	bad       ruling = "[-1]"
)

// judge is the endpoint of that name. It lets a scenario say when and how an analysis ends.
type judge struct{ ruling atomic.Pointer[ruling] }

func (j *judge) rule(r ruling) { j.ruling.Store(&r) }

func (j *judge) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintf(w, `{"scores": %s}`, *j.ruling.Load())
}

// askJudge is the fields of a metric that takes the judge's ruling.
const askJudge = `name: score, web: {endpoint: judge, jsonPath: "{.scores[*]}"}, interval: 200ms, ` +
	`successCondition: result > 0.5, failureCondition: result < -0.5`

// newJudgedScenario has an undecided judge, and two templates that ask it: "verdict"
// ends with the first ruling, and "watch" goes on for as long as rulings are good.
func newJudgedScenario(t *testing.T, others ...endpoint) (*scenario, *judge) {
	t.Helper()
	return newJudgedScenarioWithFlags(t, nil, others...)
}

func newJudgedScenarioWithFlags(t *testing.T, flags []string, others ...endpoint) (*scenario, *judge) {
	t.Helper()
	t.Parallel()
	j := new(judge)
	j.rule(undecided)
	flag := endpointsFlag(t, append(others, endpoint{Name: "judge", URL: serve(t, j)})...)
	s := newNamespace(t, shared)
	s.applyTemplate("verdict", `metrics: [{count: 1, `+askJudge+`}]`)
	s.applyTemplate("watch", `metrics: [{`+askJudge+`}]`)
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Args: append(flags, flag)}))
	return s, j
}

// applyObject takes the fields of the spec in YAML's flow style.
func (s *scenario) applyObject(kind, name, spec string) {
	s.t.Helper()
	objects, err := manifest.Parse(fmt.Appendf(nil,
		"apiVersion: zalando.org/v1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}", kind, name, spec))
	require.NoError(s.t, err)
	require.NoError(s.t, s.cluster.Apply(patiently(s.t), s.namespace, objects...))
}

func (s *scenario) applyTemplate(name, spec string) {
	s.t.Helper()
	s.applyObject("StackAnalysisTemplate", name, spec)
}

func (s *scenario) applyExperiment(name, spec string) {
	s.t.Helper()
	s.applyObject("StackExperiment", name, spec)
}

// armWith is the arms of an experiment: one, whose pods have annotations.
func armWith(annotations string) string {
	return `arms: [{name: arm, annotations: {` + annotations + `}, ` +
		`podTemplate: {spec: {containers: [{name: app, image: app, ports: [{containerPort: 8080}]}]}}}]`
}

func (s *scenario) experiment(t require.TestingT, name string) *zv1.StackExperiment {
	return get(s.t.Context(), t, s.cluster.Zalando.ZalandoV1().StackExperiments(s.namespace), name)
}

func (s *scenario) experiments(t require.TestingT) []zv1.StackExperiment {
	list, err := s.cluster.Zalando.ZalandoV1().StackExperiments(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return list.Items
}

// awaitExperiment waits for a phase. It gives up at once if the experiment ends in another.
func (s *scenario) awaitExperiment(name string, phase zv1.Verdict) (e *zv1.StackExperiment) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		e = s.experiment(t, name)
		assert.True(t, e.Status.Phase == phase || e.Status.Phase.Final(), "%s: %+v", name, e.Status)
	})
	require.Equal(s.t, phase, e.Status.Phase, "%s: %+v", name, e.Status)
	return e
}

// awaitMeasurements waits until each metric of an experiment has been measured n times.
func (s *scenario) awaitMeasurements(name string, n int32) (e *zv1.StackExperiment) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		e = s.experiment(t, name)
		require.NotEmpty(t, e.Status.Metrics, "%+v", e.Status)
		for _, metric := range e.Status.Metrics {
			assert.GreaterOrEqual(t, metric.Taken, n, "%+v", e.Status)
		}
	})
	return e
}

// awaitStepRun waits until the experiment of the present step is running.
func (a releasedApp) awaitStepRun() *zv1.StackExperiment {
	a.t.Helper()
	var name string
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		require.Equal(t, status.Target, status.Candidate)
		require.NotNil(t, status.StepRun, "%+v", status)
		require.Equal(t, zv1.VerdictRunning, status.StepRun.Phase, "%+v", status.StepRun)
		name = status.StepRun.Experiment
	})
	return a.experiment(a.t, name)
}

// awaitEnd waits until a version's release has ended, which must be for a reason.
func (a releasedApp) awaitEnd(version string, reason zv1.Reason) {
	a.t.Helper()
	var result *zv1.ReleaseResult
	a.eventually(func(t *assert.CollectT) {
		result = a.stack(t, a.name+"-"+version).Status.Release
		require.NotNil(t, result, "%+v", a.stackSet(t).Status.Conditions)
		assert.NotContains(t, []zv1.Outcome{"", zv1.OutcomeProgressing}, result.Outcome,
			"%+v", a.stackSet(t).Status.Conditions)
	})
	require.Equal(a.t, reason, result.Reason, "%s-%s: %+v", a.name, version, result)
}

// awaitArmsGone waits until nothing is left of an experiment's arms.
func (s *scenario) awaitArmsGone(e *zv1.StackExperiment) {
	s.t.Helper()
	require.NotEmpty(s.t, e.Status.Arms)
	s.eventually(func(t *assert.CollectT) {
		left := slices.Concat(s.names(t, stacks), s.names(t, deployments), s.names(t, services), s.names(t, ingresses))
		for _, arm := range e.Status.Arms {
			assert.NotContains(t, left, arm.Stack)
			assert.NotContains(t, left, arm.Stack+"-traffic-segment")
		}
	})
}

// created returns the objects of a type as they were made, whether or not they are still there.
func created[T metav1.Object](s *scenario) (objects []T) {
	s.t.Helper()
	changes, err := s.history.Changes(patiently(s.t))
	require.NoError(s.t, err)
	for _, change := range changes {
		if object, ok := change.New.(T); ok && isCreation(change) {
			objects = append(objects, object)
		}
	}
	return objects
}
