package scenarios

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// costlyQuantity has its quantity where no schema looks, behind a space that the parser strips.
const costlyQuantity = `
  ingress: {hosts: [q.example.org], backendPort: 8080},
  release: {steps: [{experiment: {duration: 1m, arms: [{name: a, podTemplate: {spec: {containers: [
    {name: a, image: a, resources: {requests: {cpu: " 1e-999999999"}}}]}}}]}}]},
  stackLifecycle: {},
  stackTemplate: {spec: {version: v1, podTemplate: {spec: {containers: [
    {name: a, image: a, ports: [{containerPort: 8080}]}]}}}}`

// costlyCondition doubles the size of its type twenty times.
var costlyCondition = fmt.Sprintf(
	`metrics: [{name: m, web: {endpoint: main, jsonPath: v}, successCondition: "[1]%s.size() > result"}]`,
	strings.Repeat(".map(x,{x:x})", 20))

// The daemon ticks only once an hour here, so nothing that follows can have waited for a tick.
func TestOneTenantsObjectsHoldUpNoOtherTenant(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, sandbox.Options{})
	victim, tenant := newNamespace(t, cluster), newNamespace(t, cluster)
	// The invariant checker's feed decodes with the same Go types, so it must look away.
	tenant.history.Close()
	tenant.history = cluster.Record(tenant.namespace + "-nothing")
	neverAsked := endpointsFlag(t, endpoint{Name: "main", URL: serve(t, http.NotFoundHandler())})
	victim.start(victim.newDaemon(sandbox.DaemonOptions{
		Binary: withMemoryCap(t, binary(t), 1<<30), Interval: time.Hour, Rules: fullRole(t),
		Args: []string{neverAsked, "--enable-cloneset-support"},
	}))
	a := victim.deployReleased(`steps: [{weight: 60, approve: true}]`)
	releaseAndAbort := func(name string) {
		a.update(version(name))
		a.awaitApprovalOf(name, 1)
		began := time.Now()
		a.give(release.Abort, name)
		a.awaitPhase(zv1.PhaseAborted, "v1")
		t.Logf("the abort of %s took %s", name, time.Since(began))
	}
	releaseAndAbort("alone")

	tenant.applyObject("StackSet", "quantity", costlyQuantity)
	releaseAndAbort("beside-quantity")
	assert.Contains(t, awaitUnreadable(tenant, stackSetResource, "quantity"), "arms[0].podTemplate")

	tenant.applyTemplate("costly", costlyCondition)
	for i := range 12 {
		tenant.applyExperiment(fmt.Sprint("e", i), `analysis: [{template: costly}]`)
	}
	releaseAndAbort("beside-conditions")
	tenant.eventually(func(t *assert.CollectT) {
		e := tenant.experiment(t, "e11")
		assert.Contains(t, requireCondition(t, e, e.Status.Observation, zv1.ConditionStalled).Message, "computed keys")
	})

	tenant.breakCloneSets()
	victim.awaitLog("CloneSet support is off, as the API server keeps failing")
	releaseAndAbort("beside-webhook")
	clones := tenant.create("clones", func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.Workload = "CloneSet" })
	assert.Contains(t, clones.await(zv1.ConditionStalled).Message, "CloneSet support is off")

	began := time.Now()
	require.NoError(t, victim.daemon.Restart(patiently(t)))
	t.Logf("the restart took %s", time.Since(began))
	releaseAndAbort("after-restart")
	victim.awaitProbe("/readyz", http.StatusOK)
	victim.awaitProbe("/healthz", http.StatusOK)
}

// withMemoryCap returns a program that runs another, which dies if it asks for more than so many bytes.
func withMemoryCap(t *testing.T, program string, bytes int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "capped")
	script := fmt.Sprintf("#!/bin/sh\nulimit -d %d && exec '%s' \"$@\"\n", bytes>>10, program)
	// A process that is forked while the script is open for writing would make it "busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	require.NoError(t, os.WriteFile(path, []byte(script), 0o700))
	return path
}

// breakCloneSets stores a foreign CloneSet in a version that only a webhook could convert, and that webhook is down.
func (s *scenario) breakCloneSets() {
	t := s.t
	t.Helper()
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(webhook.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})
	patch := fmt.Sprintf(`[
		{"op": "replace", "path": "/spec/versions/0/storage", "value": false},
		{"op": "add", "path": "/spec/versions/-", "value": {"name": "v9", "served": true, "storage": true,
			"schema": {"openAPIV3Schema": {"type": "object"}}}},
		{"op": "add", "path": "/spec/conversion", "value": {"strategy": "Webhook", "webhook": {
			"conversionReviewVersions": ["v1"], "clientConfig": {"url": %q, "caBundle": %q}}}}]`,
		webhook.URL, base64.StdEncoding.EncodeToString(authority))
	crds := schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	}
	_, err := s.cluster.Dynamic.Resource(crds).
		Patch(t.Context(), "clonesets.apps.kruise.io", types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(t, err)

	foreign := &unstructured.Unstructured{}
	foreign.SetGroupVersionKind(schema.GroupVersionKind{Group: "apps.kruise.io", Version: "v9", Kind: "CloneSet"})
	foreign.SetName("foreign")
	stored := s.cluster.Dynamic.Resource(foreign.GroupVersionKind().GroupVersion().WithResource("clonesets"))
	s.eventually(func(c *assert.CollectT) {
		_, err := stored.Namespace(s.namespace).Create(t.Context(), foreign, metav1.CreateOptions{})
		assert.NoError(c, err)
	})
}

func TestCLIRefusesWhatIsCostlyToParse(t *testing.T) {
	s := newScenario(t)
	s.history.Close()
	s.history = s.cluster.Record(s.namespace + "-nothing")
	u := s.newCLIUser()
	file := func(kind, spec string) string {
		const format = "apiVersion: zalando.org/v1\nkind: %s\nmetadata: {name: costly}\nspec: {%s}\n"
		return temporaryFile(t, fmt.Sprintf(format, kind, spec))
	}
	const plan = "kubectl-stackset plan --offline -f "
	u.expect(plan+file("StackSet", costlyQuantity), 2, "requests.cpu: has an exponent")
	u.expect(plan+file("StackAnalysisTemplate", costlyCondition), 2, "successCondition makes 20 maps")

	s.applyObject("StackSet", "costly", costlyQuantity)
	awaitUnreadable(s, stackSetResource, "costly")
	u.expect("kubectl-stackset list", 0, "costly", "has an exponent")
	u.expect("kubectl-stackset status costly", 0, "Stalled")
	u.expect("traffic costly", 0)
}

func TestCLIEndsOnASignalWhileItHeedsNoContext(t *testing.T) {
	u := newScenario(t).newCLIUser()
	pipe := filepath.Join(t.TempDir(), "pipe.yaml")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	run := u.begin("kubectl-stackset plan --offline -f " + pipe)
	// This returns once the command reads the pipe, which it does until the test ends.
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer writer.Close()

	require.NoError(t, run.cmd.Process.Signal(syscall.SIGTERM))

	run.expect(130)
}
