package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// chartValues runs the real node's application, which answers with its pod's name, and takes its image's two parts.
const chartValues = `
replicaCount: 3
image: {repository: %s, tag: %s}
service: {port: 8080}
livenessProbe: null
readinessProbe: {httpGet: {path: /ready}, periodSeconds: 1, timeoutSeconds: 15}
`

// chartStackSet takes the host and the steps.
const chartStackSet = `
apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: app}
spec:
  workloadRef: {kind: Deployment, name: app, service: app}
  service: {name: app}
  ingress: {hosts: [%s], backendPort: 8080}
  release: {steps: %s}
`

// chartApp is a chart as helm create makes it, which is applied server-side.
type chartApp struct {
	keptApp

	helm helm
	// versions has that of each pod that there has been.
	versions map[string]string
}

func (s *scenario) newChartApp() chartApp {
	a := chartApp{helm: newHelm(s.t, s.cluster, s.namespace), versions: map[string]string{}}
	a.keptApp = s.keptApp(func(pod *corev1.Pod) string {
		a.versions[pod.Name] = pod.Annotations["version"]
		return a.versions[pod.Name]
	})
	a.helm.chart = filepath.Join(s.t.TempDir(), "app")
	a.helm.run("create", a.helm.chart)
	return a
}

func (a chartApp) upgrade(version string) {
	a.t.Helper()
	repository, tag, _ := strings.Cut(realnode.AppImage, ":")
	a.helm.run("upgrade", "--install", a.name, a.helm.chart, "--set=podAnnotations.version="+version,
		"--values="+temporaryFile(a.t, fmt.Sprintf(chartValues, repository, tag)))
}

// edit replaces the first of some text in a template, and returns the function that puts the file back as it was.
func (a chartApp) edit(file, old, next string) (undo func()) {
	a.t.Helper()
	path := filepath.Join(a.helm.chart, "templates", file)
	text, err := os.ReadFile(path)
	require.NoError(a.t, err)
	require.Contains(a.t, string(text), old)
	require.NoError(a.t, os.WriteFile(path, []byte(strings.Replace(string(text), old, next, 1)), 0o600))
	return func() { require.NoError(a.t, os.WriteFile(path, text, 0o600)) }
}

func (a chartApp) stackSetFile() string {
	return filepath.Join(a.helm.chart, "templates", "stackset.yaml")
}

func (a chartApp) setSteps(steps string) {
	require.NoError(a.t, os.WriteFile(a.stackSetFile(), fmt.Appendf(nil, chartStackSet, a.host, steps), 0o600))
}

// answered sums up some answers by version. Any that is no pod's name is an error, and stays as it is.
func (a chartApp) answered(counts map[string]int) []string {
	versions := map[string]bool{}
	for answer := range counts {
		versions[cmp.Or(a.versions[answer], answer)] = true
	}
	return slices.Sorted(maps.Keys(versions))
}

func (a chartApp) assertAnswered(versions ...string) {
	a.t.Helper()
	counts := a.sample(a.t, a.host, 100)
	assert.Empty(a.t, counts.Failures)
	assert.Equal(a.t, versions, a.answered(counts.Served))
}

// The chart gets just the changes that the guide lists. A pod dials its Service from first to last.
func aChartIsReleasedInPlace(t *testing.T, s *scenario) {
	const canary = `[{weight: 30, approve: true}]`
	a := s.newChartApp()
	a.upgrade("v1")
	first := a.awaitPods(map[string]int{"v1": 3})["v1"]
	service := a.written(t, services)
	c := s.startCaller("http://app:8080")
	s.eventually(func(t *assert.CollectT) {
		counts, _ := c.next(20)
		assert.Equal(t, []string{"v1"}, a.answered(counts))
	})
	start := c.answers(t)

	unlabel := a.edit("deployment.yaml", "  labels:\n", "  labels:\n    "+keptOptIn+"\n")
	restoreService := a.edit("service.yaml", "  labels:\n", "  annotations: {"+zv1.AnnotationAdoptBy+": app}\n  labels:\n")
	a.setSteps(canary)
	a.upgrade("v1")
	a.awaitServing()
	s.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, s.service(t, "app").OwnerReferences) })
	a.edit("service.yaml", "  selector:\n    {{- include \"app.selectorLabels\" . | nindent 4 }}\n", "")
	a.upgrade("v1")
	assert.Equal(t, first, a.awaitRolledOut("v1", 3), "opting in restarts no pod")

	var stable []string
	routed := a.underLoad(func() {
		a.promoteACanary()
		stable = a.promoteInBatches()
		a.setSteps(canary)
		a.abortSupersedeAndRevert(stable)

		unlabel()
		a.upgrade("v3")
		s.eventually(func(t *assert.CollectT) {
			assert.False(t, s.deployment(t, "app").Spec.Paused)
			assert.Empty(t, s.service(t, "app").OwnerReferences)
		})
	})
	restoreService()
	require.NoError(t, os.Remove(a.stackSetFile()))
	a.upgrade("v3")
	s.awaitNames(services, "app")
	assert.Equal(t, stable, a.awaitPods(map[string]int{"v3": 3})["v3"])
	assert.Equal(t, service, a.written(t, services))
	assert.NotContains(t, a.written(t, deployments), "stackset")

	c.next(20)
	calls, total := c.since(t, start)
	assert.Equal(t, []string{"v1", "v2", "v3"}, a.answered(calls), "no call fails, or reaches what was not promoted")
	t.Logf("%d calls by the Service, and %d requests by the Ingress", total, routed.Total())
}

func (a chartApp) promoteACanary() {
	a.upgrade("v2")
	canary := a.awaitStep("v2", 1, map[string]int{"v1": 3, "v2": 1})["v2"]
	a.assertAnswered("v1", "v2")
	a.give(release.Approve, a.hashes["v2"])
	assert.Subset(a.t, a.awaitRolledOut("v2", 3), canary)
}

// promoteInBatches returns the pods of v3. Helm applies a plan after the template, so it gets its own upgrade.
func (a chartApp) promoteInBatches() (tested []string) {
	a.setSteps(`[{replicas: 1, approve: true}, {replicas: 50%, approve: true}, {replicas: 100%, approve: true}]`)
	a.upgrade("v2")
	old := a.awaitRolledOut("v2", 3)
	a.upgrade("v3")
	for i, size := range []int{1, 2, 3} {
		names := a.awaitStep("v3", int32(i+1), map[string]int{"v2": 3, "v3": size})
		assert.Equal(a.t, old, names["v2"])
		assert.Subset(a.t, names["v3"], tested)
		tested = names["v3"]
		a.assertAnswered("v2")
		a.give(release.Approve, a.hashes["v3"])
	}
	assert.Equal(a.t, tested, a.awaitRolledOut("v3", 3))
	return tested
}

func (a chartApp) abortSupersedeAndRevert(stable []string) {
	a.upgrade("v3")
	a.awaitRolledOut("v3", 3)
	a.upgrade("v4")
	a.awaitStep("v4", 1, map[string]int{"v3": 3, "v4": 1})
	a.give(release.Abort, a.hashes["v4"])
	assert.Equal(a.t, stable, a.awaitRolledOut("v3", 3))

	a.upgrade("v5")
	a.awaitStep("v5", 1, map[string]int{"v3": 3, "v5": 1})
	a.upgrade("v6")
	a.awaitStep("v6", 1, map[string]int{"v3": 3, "v6": 1})
	a.assertAnswered("v3", "v6")

	a.upgrade("v3")
	assert.Equal(a.t, stable, a.awaitRolledOut("v3", 3))
}
