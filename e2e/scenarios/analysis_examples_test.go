package scenarios

import (
	"bytes"
	"net/http"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var readyMadeTemplates = []string{"17-error-rate.yaml", "18-latency.yaml", "19-compare.yaml", "28-mirror-health.yaml"}

// exampleAnalyses runs each file that has an analysis.
var exampleAnalyses = map[string]func(t *testing.T, file string){
	"20-analysis.yaml": func(t *testing.T, file string) {
		a := newMonitoredScenario(t).deployExample(file, "orders")
		a.keepLoaded(requestsPerSecond)
		a.update(version("v2"))
		a.awaitEnd("v2", zv1.ReasonPromoted)

		var passed []string
		for _, e := range a.experiments(t) {
			passed = append(passed, a.awaitExperiment(e.Name, zv1.VerdictSuccessful).Status.Metrics[0].Template)
		}
		assert.ElementsMatch(t, []string{"error-rate", "latency"}, passed)
	},
	"21-experiment-step.yaml": func(t *testing.T, file string) {
		a := newMonitoredScenario(t).deployExample(file, "pricing")
		a.keepLoaded(4 * requestsPerSecond)
		a.update(version("v2"), podAnnotation(nodes.FailureRateAnnotation, "0.8"))
		a.awaitEnd("v2", zv1.ReasonAnalysisFailed)
		a.update(version("v3"), podAnnotation(nodes.FailureRateAnnotation, "0"))
		a.awaitEnd("v3", zv1.ReasonPromoted)
	},
	"22-smoke-job.yaml": func(t *testing.T, file string) {
		a := newScenario(t).deployExample(file, "accounts")
		a.update(version("v2"))
		a.awaitEnd("v2", zv1.ReasonPromoted)
		assert.Subset(t, a.variablesOfOnlyJob(), []corev1.EnvVar{
			{Name: "CANDIDATE_SERVICE", Value: "accounts-v2"}, {Name: "ARGS_PATH", Value: "/login"},
		})
	},
	"23-experiment.yaml": func(t *testing.T, file string) {
		s := newScenario(t)
		s.applyHastened(file)
		e := s.awaitExperiment("new-allocator", zv1.VerdictSuccessful)
		s.awaitArmsGone(e)

		made := created[*corev1.Service](s)
		require.Len(t, made, 1)
		assert.EqualValues(t, appPort, made[0].Spec.Ports[0].Port)
		assert.Contains(t, s.variablesOfOnlyJob(), corev1.EnvVar{Name: "ARGS_SERVICE", Value: made[0].Name})
		s.assertRests()
	},
}

func isAnalysisExample(file string) bool {
	return exampleAnalyses[file] != nil || slices.Contains(readyMadeTemplates, file) ||
		slices.Contains([]string{traefikTemplates, istioTemplates, grpcTemplates, datadogTemplate, datadogComparison}, file)
}

func TestAnalysisExamples(t *testing.T) {
	t.Parallel()
	for file, run := range exampleAnalyses {
		t.Run(file, func(t *testing.T) { run(t, file) })
	}
}

func TestReadyMadeTemplatesTellGoodFromBad(t *testing.T) {
	t.Parallel()
	for router, edits := range map[string][]edit{"Ingress": nil, "RouteGroup": {swapToRouteGroup}} {
		t.Run(router, func(t *testing.T) {
			s := newMonitoredScenario(t, routeGroupsFlag)
			failing := podAnnotation(nodes.FailureRateAnnotation, "0.5")
			byErrors := s.createReleased("errors",
				`{analysis: [{template: error-rate}], steps: [{weight: 50, wait: 5s}]}`, edits...)
			byComparison := s.createReleased("compared", `steps: [{weight: 50, analysis: [{template: compare}]}]`, edits...)
			byLatency := s.createReleased("latency", `steps: [{weight: 50, analysis: [{template: latency}]}]`, edits...)
			flaws := map[releasedApp]edit{
				byErrors:     failing,
				byComparison: failing,
				byLatency:    podAnnotation(nodes.LatencyAnnotation, "600ms"),
			}
			for a, flaw := range flaws {
				a.awaitServing()
				a.keepLoaded(requestsPerSecond)
				a.update(version("v20"), flaw)
			}
			// The good version's name begins the bad one's, and must not match its series.
			for a := range flaws {
				a.awaitEnd("v20", zv1.ReasonAnalysisFailed)
				a.update(version("v2"), func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Annotations = nil })
			}
			for a := range flaws {
				a.awaitEnd("v2", zv1.ReasonPromoted)
			}
		})
	}
}

func TestReadyMadeTemplateJudgesAMirrorStep(t *testing.T) {
	t.Parallel()
	for router, edits := range map[string][]edit{"Ingress": nil, "RouteGroup": {swapToRouteGroup}} {
		t.Run(router, func(t *testing.T) {
			s := newMonitoredScenario(t, routeGroupsFlag)
			a := s.deployReleased(`steps: [{mirror: 100, analysis: [{template: mirror-health}]}]`, edits...)
			a.keepLoaded(requestsPerSecond)
			a.update(version("v2"), podAnnotation(nodes.LatencyAnnotation, "600ms"))
			a.awaitEnd("v2", zv1.ReasonAnalysisFailed)
			a.update(version("v3"), podAnnotation(nodes.LatencyAnnotation, "0s"))
			a.awaitEnd("v3", zv1.ReasonPromoted)
		})
	}
}

// Skipper counts these requests of the stable Stack under other ids than that of its segment.
func TestRouteIDCoversTheTapAndPlainHTTP(t *testing.T) {
	const analysis = `analysis: [{template: latency, args: {route: "{{stable.routeId}}"}}]`
	withoutRedirect := ingressAnnotation("zalando.org/skipper-ingress-redirect", "false")
	t.Parallel()
	for name, c := range map[string]struct {
		step  string
		edits []edit
	}{
		"the tap of an Ingress":   {"mirror: 100", nil},
		"the tap of a RouteGroup": {"mirror: 100", []edit{swapToRouteGroup}},
		"the pin of a RouteGroup": {"weight: 50", []edit{swapToRouteGroup}},
		"plain HTTP":              {"replicas: 1", []edit{withoutRedirect}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newMonitoredScenario(t, routeGroupsFlag)
			a := s.deployReleased(`{sticky: {}, steps: [{`+c.step+`, `+analysis+`}]}`, c.edits...)
			a.update(version("v2"))
			a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) { assert.NotNil(t, status.StepRoutedAt) })
			require.NoError(t, a.front.Sync(patiently(t)))

			target := a.target(a.host)
			target.Header = http.Header{"X-Forwarded-Proto": {"http"}, "Cookie": {"app-version=app-v1.1"}}
			generator, err := load.Start(t.Context(), target, requestsPerSecond)
			require.NoError(t, err)
			defer generator.Stop()
			a.awaitEnd("v2", zv1.ReasonPromoted)
		})
	}
}

func TestReadyMadeTemplatesPassNothingWithoutRequests(t *testing.T) {
	s := newMonitoredScenario(t)
	// One request has reached v1, whose rates are 0. v2 has no series at all.
	s.deploy("app").ship("v2")
	for _, stack := range []string{"app-v1", "app-v2"} {
		s.applyExperiment(stack, `stable: app-v1, candidate: `+stack+`, duration: 1h,
  analysis: [{template: error-rate}, {template: latency}, {template: compare}]`)
	}

	for _, stack := range []string{"app-v1", "app-v2"} {
		e := s.awaitMeasurements(stack, 3)
		assert.Equal(t, zv1.VerdictRunning, e.Status.Phase)
		for i, metric := range e.Status.Metrics {
			if stack != "app-v1" || metric.Template != "compare" {
				assert.Equal(t, zv1.VerdictNoData, lastVerdict(&metric), "%s: %+v", stack, metric)
				continue
			}
			// Counters that stand still are data, but no evidence. Prometheus
			// lacks them until it has scraped them, and after a scrape that has timed out.
			assert.Zero(t, metric.Successful)
			s.eventually(func(t *assert.CollectT) {
				assert.Equal(t, zv1.VerdictRunning, lastVerdict(&s.experiment(t, stack).Status.Metrics[i]))
			})
		}
	}
}

func lastVerdict(metric *zv1.MetricStatus) zv1.Verdict {
	return metric.Measurements[len(metric.Measurements)-1].Verdict
}

// newMonitoredScenario has the ready-made templates, and a real Prometheus as their endpoint.
func newMonitoredScenario(t *testing.T, flags ...string) *scenario {
	t.Helper()
	binaries.Prometheus.Need(t)
	t.Parallel()
	url, err := shared.Prometheus(patiently(t))
	require.NoError(t, err)
	flags = append(flags, endpointsFlag(t, endpoint{Name: "main", URL: url}))
	s := newNamespace(t, shared)
	for _, file := range readyMadeTemplates {
		s.applyHastened(file)
	}
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Args: flags}))
	return s
}

var (
	exampleTime       = regexp.MustCompile(`(?m)^([ -]*(?:initialDelay|interval|wait): )(\w+)$`)
	exampleWindow     = regexp.MustCompile(`(name: window\s+value: )\w+`)
	exampleNegligible = regexp.MustCompile(`(negligibleRate: )[\d.]+`)
)

// applyHastened applies an example that is changed to reach its verdict in seconds. Its hosts
// are the scenario's own, as other examples have the same ones, and run behind the same router.
func (s *scenario) applyHastened(file string) {
	s.t.Helper()
	text, err := os.ReadFile(s.cluster.Path("docs/examples/" + file))
	require.NoError(s.t, err)
	text = exampleTime.ReplaceAllFunc(text, func(line []byte) []byte {
		parts := exampleTime.FindStringSubmatch(string(line))
		duration, err := time.ParseDuration(parts[2])
		require.NoError(s.t, err)
		return []byte(parts[1] + (duration / 100).String())
	})
	text = exampleWindow.ReplaceAll(text, []byte("${1}3s"))
	text = exampleNegligible.ReplaceAll(text, []byte("${1}0.05"))
	text = bytes.ReplaceAll(text, []byte(".example.org"), []byte("."+s.namespace+"."+sandbox.ClusterDomain))
	objects, err := manifest.Parse(text)
	require.NoError(s.t, err)
	require.NoError(s.t, s.cluster.Apply(patiently(s.t), s.namespace, objects...))
}

func (s *scenario) deployExample(file, name string) releasedApp {
	s.t.Helper()
	s.applyHastened(file)
	a := releasedApp{&app{scenario: s, name: name, host: name + "." + s.namespace + "." + sandbox.ClusterDomain}}
	a.update(func(set *zv1.StackSet) { set.Spec.StackLifecycle.DrainSeconds = new(int32(1)) })
	a.awaitServing()
	return a
}

// keepLoaded sends requests, which may fail, until the test ends.
func (a *app) keepLoaded(perSecond int) {
	a.t.Helper()
	generator, err := load.Start(a.t.Context(), a.cluster.Target(a.host), perSecond)
	require.NoError(a.t, err)
	a.t.Cleanup(func() { generator.Stop() })
}

func (s *scenario) variablesOfOnlyJob() []corev1.EnvVar {
	s.t.Helper()
	made := created[*batchv1.Job](s)
	require.Len(s.t, made, 1)
	return made[0].Spec.Template.Spec.Containers[0].Env
}
