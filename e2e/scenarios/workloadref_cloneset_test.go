package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/kruise"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// teamCloneSet takes its labels, further fields of its spec, and the version that its pods answer with.
const teamCloneSet = `
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: app, labels: {%s}}
spec:
  %s
  selector: {matchLabels: {app: app}}
  updateStrategy: {type: InPlaceIfPossible}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: ` + realnode.AppImage + `
          imagePullPolicy: IfNotPresent
          env: [{name: VERSION, value: %s}]
          ports: [{containerPort: 8080}]
          readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 1, timeoutSeconds: 15}
`

// teamCloneSetExtras takes the host of the team's own Ingress. The HPA is content with any size at a queue of 10.
// Without a behaviour it would go back up to the largest size of the last five minutes, which is that of a release.
const teamCloneSetExtras = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: team}
spec:
  rules:
    - host: %s
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 8080}}}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: app}
spec:
  scaleTargetRef: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: app}
  minReplicas: 4
  maxReplicas: 8
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
  metrics:
    - type: External
      external: {metric: {name: ` + sandbox.QueueMetric + `}, target: {type: Value, value: 10}}
`

const teamScaledObject = `
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: app}
spec: {scaleTargetRef: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: app}}
`

// cloneSetApp is a team's CloneSet and Service, with the StackSet that is to release them.
type cloneSetApp struct{ keptApp }

func (s *scenario) newCloneSetApp() cloneSetApp {
	s.t.Helper()
	s.createKeptService()
	a := s.keptApp(func(pod *corev1.Pod) string { return pod.Spec.Containers[0].Env[0].Value })
	a.asked = func(t require.TestingT) int64 {
		replicas, _, _ := unstructured.NestedInt64(a.object(t, kruise.Resource).Object, "spec", "replicas")
		return replicas
	}
	return cloneSetApp{a}
}

// applyStackSet takes further fields of the spec, and returns once the controller has seen them.
func (a cloneSetApp) applyStackSet(fields string) {
	a.t.Helper()
	a.applyText(fmt.Sprintf(`
apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: app}
spec: {workloadRef: {kind: CloneSet, name: app, service: app}, ingress: {hosts: [%s], backendPort: 8080}, %s}`,
		a.host, fields))
	a.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		assert.Equal(t, set.Generation, set.Status.ObservedGeneration)
	})
}

// awaitOnly waits until a release is over, and has left just these pods.
func (a cloneSetApp) awaitOnly(version string, names []string) {
	a.t.Helper()
	assert.Equal(a.t, names, a.awaitPods(map[string]int{version: len(names)})[version])
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		assert.Equal(t, a.name+"-"+a.hashes[version], status.Stable)
		strategy, _, _ := unstructured.NestedMap(a.object(t, kruise.Resource).Object, "spec", "updateStrategy")
		assert.Equal(t, "100%", strategy["partition"])
		assert.NotContains(t, strategy, "paused")
	})
}

func (a cloneSetApp) edit(version string) {
	a.t.Helper()
	a.applyText(fmt.Sprintf(teamCloneSet, keptOptIn, "", version))
}

// One load goes through the team's own Ingress and Service from first to last, and another through the StackSet's.
func aCloneSetIsReleasedInPlace(t *testing.T, s *scenario, metrics *sandbox.ExternalMetrics) {
	const canary = `release: {steps: [{weight: 25, approve: true}]}`
	a, team := s.newCloneSetApp(), &app{scenario: s, host: "team." + s.namespace + "." + sandbox.ClusterDomain}
	metrics.SetQueue(s.namespace, 10)
	s.applyText(fmt.Sprintf(teamCloneSet, "", "", "v1") + "---" + fmt.Sprintf(teamCloneSetExtras, team.host))
	first := a.awaitPods(map[string]int{"v1": 4})["v1"]
	s.eventually(func(t *assert.CollectT) { assert.Empty(t, s.sample(t, team.host, 1).Failures) })
	before := a.written(t, kruise.Resource, hpas, services)
	want := strings.NewReplacer("value: v1", "value: v3", "replicas: 4", "replicas: 8").Replace(before)

	direct := team.underLoad(func() {
		a.applyStackSet(canary)
		a.edit("v1")
		a.awaitStable(a.hashes["v1"])
		a.awaitServing()
		a.awaitOnly("v1", first)

		t.Logf("Through the StackSet's Ingress: %s", a.underLoad(func() {
			a.promoteACanary()
			stable := a.promoteInBatches()
			a.applyStackSet(canary)
			a.abortSupersedeAndRevert(stable, metrics)
		}))

		last := a.awaitPods(map[string]int{"v3": 8})
		s.applyText(fmt.Sprintf(teamCloneSet, "", "", "v3"))
		s.eventually(func(t *assert.CollectT) { assert.Equal(t, want, a.written(t, kruise.Resource, hpas, services)) })
		require.NoError(t, s.cluster.Zalando.ZalandoV1().StackSets(s.namespace).
			Delete(t.Context(), a.name, metav1.DeleteOptions{}))
		s.awaitNames(services, "app")
		assert.Equal(t, last, a.awaitPods(map[string]int{"v3": 8}))
	})
	t.Logf("Through the team's own Service: %s", direct)
	for version := range direct.Served {
		assert.Contains(t, []string{"v1", "v2", "v3"}, version, "the team's Service reaches only what was promoted")
	}
	assert.Equal(t, want, a.written(t, kruise.Resource, hpas, services))
}

func (a cloneSetApp) promoteACanary() {
	a.edit("v2")
	canary := a.awaitStep("v2", 1, map[string]int{"v1": 4, "v2": 1})["v2"]
	a.assertServed(weights{"v1": 75, "v2": 25})
	a.give(release.Approve, a.hashes["v2"])
	a.awaitStable(a.hashes["v2"])
	promoted := a.awaitPods(map[string]int{"v2": 4})["v2"]
	assert.Subset(a.t, promoted, canary)
	a.awaitOnly("v2", promoted)
}

// promoteInBatches returns the pods of v3.
func (a cloneSetApp) promoteInBatches() (tested []string) {
	a.applyStackSet(`release: {steps: [
  {replicas: 1, approve: true}, {replicas: 50%, approve: true}, {replicas: 100%, approve: true}]}`)
	old := a.awaitPods(map[string]int{"v2": 4})["v2"]
	a.edit("v3")
	for i, size := range []int{1, 2, 4} {
		names := a.awaitStep("v3", int32(i+1), map[string]int{"v2": 4, "v3": size})
		assert.Equal(a.t, old, names["v2"])
		assert.Subset(a.t, names["v3"], tested)
		tested = names["v3"]
		a.assertAnswers("v2", nil)
		a.give(release.Approve, a.hashes["v3"])
	}
	a.awaitOnly("v3", tested)
	a.assertAnswers("v3", nil)
	return tested
}

// abortSupersedeAndRevert ends with an HPA that has asked for its maximum since before the revert.
func (a cloneSetApp) abortSupersedeAndRevert(stable []string, metrics *sandbox.ExternalMetrics) {
	a.edit("v4")
	a.awaitStep("v4", 1, map[string]int{"v3": 4, "v4": 1})
	a.give(release.Abort, a.hashes["v4"])
	a.awaitPhase(zv1.PhaseAborted, a.hashes["v3"])
	a.awaitOnly("v3", stable)

	a.edit("v5")
	a.awaitStep("v5", 1, map[string]int{"v3": 4, "v5": 1})
	a.edit("v6")
	held := a.awaitStep("v6", 1, map[string]int{"v3": 4, "v6": 1})
	assert.Equal(a.t, stable, held["v3"])
	a.assertServed(weights{"v3": 75, "v6": 25})

	metrics.SetQueue(a.namespace, 100)
	a.eventually(func(t *assert.CollectT) {
		status := a.hpa(t, a.name).Status
		isLimit := func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool { return c.Reason == "ScaleUpLimit" }
		assert.True(t, slices.ContainsFunc(status.Conditions, isLimit), "%+v", status)
		assert.EqualValues(t, 5, status.DesiredReplicas)
	})
	assert.Equal(a.t, held, a.awaitStep("v6", 1, map[string]int{"v3": 4, "v6": 1}))

	a.edit("v3")
	assert.Subset(a.t, a.awaitPods(map[string]int{"v3": 8})["v3"], stable)
	a.assertAnswers("v3", nil)
}

func TestAReferencedCloneSetIsAppliedAgain(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	u, a := s.newKubectlUser(), s.newCloneSetApp()
	scaledObjects := schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"}
	s.applyText(standInCRD(scaledObjects.Group, scaledObjects.Version, "ScaledObject", "Namespaced") +
		"---" + teamScaledObject)
	autoscaler := a.written(t, scaledObjects)
	rights, err := shared.ComponentRules("workloadref")
	require.NoError(t, err)
	s.startWithRole(append(fullRole(t), rights...), withWorkloadRef)
	apply := func(serverSide bool, fields, version string) {
		t.Helper()
		path := filepath.Join(u.home, "cloneset.yaml")
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, teamCloneSet, keptOptIn, fields, version), 0o600))
		u.expect(fmt.Sprintf("kubectl apply --kubeconfig %q --namespace %s --validate=false --server-side=%t -f %q",
			u.kubeconfig(), s.namespace, serverSide, path), 0)
	}

	a.applyStackSet(`release: {steps: [{weight: 50, approve: true}]}, stackLifecycle: {drainSeconds: 1}`)
	for i, manager := range []string{"kubectl apply", "kubectl"} {
		apply(i == 1, "replicas: 1", "v1")
		s.eventually(func(t *assert.CollectT) {
			set := a.stackSet(t)
			stalled := requireCondition(t, set, set.Status.Observation, zv1.ConditionStalled)
			assert.EqualValues(t, zv1.ReasonFieldApplied, stalled.Reason)
			assert.Contains(t, stalled.Message, fmt.Sprintf("spec.replicas of CloneSet app is applied by %q, "+
				"which would undo a release: leave it out of the manifest", manager))
		})
		assert.NotContains(t, a.object(t, kruise.Resource).GetLabels(), zv1.LabelBorrowedBy)
	}
	apply(true, "", "v1")
	a.awaitPods(map[string]int{"v1": 1})
	a.awaitStable(a.hashes["v1"])

	apply(false, "", "v2")
	names := a.awaitStep("v2", 1, map[string]int{"v1": 1, "v2": 1})
	assert.Equal(t, "true", a.object(t, scaledObjects).GetAnnotations()["autoscaling.keda.sh/paused"])
	s.awaitLastWrite()
	generation, writes := a.object(t, kruise.Resource).GetGeneration(), len(s.objectWrites())
	for _, serverSide := range []bool{false, true} {
		apply(serverSide, "", "v2")
		s.awaitPasses(3)
		assert.Equal(t, generation, a.object(t, kruise.Resource).GetGeneration())
		assert.Empty(t, s.objectWrites()[writes:])
	}
	assert.Equal(t, names, a.awaitStep("v2", 1, map[string]int{"v1": 1, "v2": 1}))

	a.give(release.Approve, a.hashes["v2"])
	a.awaitOnly("v2", names["v2"])
	s.eventually(func(t *assert.CollectT) { assert.Equal(t, autoscaler, a.written(t, scaledObjects)) })
	s.assertRests()
}
