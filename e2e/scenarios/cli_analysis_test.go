package scenarios

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// deployAnalysed deploys v1 with a plan in which the template latency is inconclusive, errors fails, and soak goes on.
func deployAnalysed(t *testing.T, plan string) releasedApp {
	t.Helper()
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"p99": 420, "errorRate": 0.2}`)
	}))
	s := newScenario(t, endpointsFlag(t, endpoint{Name: "main", URL: url}))
	const p99 = `name: p99, web: {endpoint: main, jsonPath: "{.p99}"}`
	s.applyTemplate("latency", `metrics: [{`+p99+`, successCondition: result < 300, failureCondition: result > 500}]`)
	s.applyTemplate("soak", `metrics: [{`+p99+`, successCondition: result < 500, interval: 1h, count: 2}]`)
	s.applyTemplate("errors", `metrics: [{name: rate, web: {endpoint: main, jsonPath: "{.errorRate}"}, `+
		`successCondition: result < 0.01, interval: 100ms, count: 5, failureLimit: 1}]`)
	return s.deployReleased(plan)
}

func (s *scenario) newCLIUserOfExperiments() *cliUser {
	s.t.Helper()
	return s.newCLIUserWith(append(cliRules("watch", "patch"),
		rbacv1.PolicyRule{
			APIGroups: []string{zv1.GroupName},
			Resources: []string{"stackexperiments"},
			Verbs:     []string{"list", "watch"},
		}))
}

func TestCLIAnalysisManual(t *testing.T) {
	a := deployAnalysed(t,
		`steps: [{weight: 10, analysis: [{template: latency}]}, {weight: 50, analysis: [{template: errors}]}]`)
	u := a.newCLIUserOfExperiments()
	a.update(version("v2"))
	u.runManual(manualOnAnalysis, a.awaitStandstill)
}

func TestCLIShowsArmsAndKeepsOffThem(t *testing.T) {
	a := deployAnalysed(t, `steps: [{approve: true, `+
		`experiment: {arms: [{name: baseline, from: Stable, weight: 5}], analysis: [{template: soak}]}}]`)
	u, blind := a.newCLIUserOfExperiments(), a.newCLIUser("watch", "patch")
	watch := u.begin("kubectl stackset status app --watch")
	a.update(version("v2"))
	// A measurement changes nothing but the StackExperiment.
	u.awaitOutput(watch, "soak/p99  Running  ✓ 420")
	// The StackSet is read before its experiments, so one tree may show it as it was before the measurement.
	u.awaitOutput(watch, "└─ arm baseline  █···················  5%")
	u.awaitOutput(watch, "waiting for the verdict of ")
	require.NoError(t, watch.cmd.Process.Signal(os.Interrupt))
	watch.expect(0)

	var summary struct {
		Stacks  []struct{ Name string }
		Arms    []struct{ Name, Arm, Experiment string }
		Release struct {
			Runs []struct {
				Experiment string
				Metrics    []zv1.MetricStatus
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(u.expect("kubectl stackset status app -o json", 0)), &summary))
	assert.Len(t, summary.Stacks, 2)
	require.Len(t, summary.Arms, 1)
	require.Len(t, summary.Release.Runs, 1)
	arm, run := summary.Arms[0].Name, summary.Release.Runs[0]
	assert.Equal(t, run.Experiment, summary.Arms[0].Experiment)
	assert.Equal(t, "420", run.Metrics[0].Measurements[0].Value)

	blind.expect("kubectl stackset status app", 0, "arm baseline", "Run  Running  "+run.Experiment,
		"you may not list stackexperiments")
	lift := u.api.Inject(apiproxy.Refuse(http.StatusNotFound), concerning("stackexperiments"))
	u.expect("kubectl stackset status app", 0, "Run  Running  "+run.Experiment, "install the CRDs")
	lift()

	u.expect("kubectl stackset traffic app "+arm+" 10", 2, "is an arm")
	u.expect("traffic app "+arm+" 10", 1, "is an arm")
	u.expect("kubectl stackset rollback app --to "+arm, 2, "is an arm")
	assert.Equal(t, "v1\nv2\n:4\n", u.expect("kubectl stackset __complete traffic app '' 2>/dev/null", 0))
	assert.NotContains(t, u.expect("kubectl stackset traffic app", 0, "baseline=5%"), arm)
	assert.Empty(t, u.api.Writes())

	// Overriding a verdict is not the step's own approval.
	a.patchObject(experiments, run.Experiment, `{"spec": {"terminate": true}}`)
	wait := blind.begin("kubectl stackset wait app --version v2")
	blind.awaitOutput(wait, run.Experiment+" is Cancelled")
	blind.expect("kubectl stackset approve app", 0)
	a.awaitApprovalOf("v2", 1)
	u.expect("kubectl stackset status app", 0, "overridden by approve")
	blind.expect("kubectl stackset approve app", 0)
	wait.expect(0, "app-v2 is stable")
}
