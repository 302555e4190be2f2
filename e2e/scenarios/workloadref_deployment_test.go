package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	keptService = `
apiVersion: v1
kind: Service
metadata: {name: app}
spec: {selector: {app: app}, ports: [{port: 8080}]}
`
	keptAutoscaler = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: app}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}, maxReplicas: 3}
`
	halfAndApproval = `{steps: [{weight: 50, approve: true}]}`
)

// optIn labels the Deployment, and applies a StackSet with an Ingress and a plan.
func (a keptApp) optIn(plan string) {
	a.t.Helper()
	a.editDeployment("1")
	a.applyText(fmt.Sprintf(`
apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: app}
spec:
  workloadRef: {kind: Deployment, name: app, service: app}
  ingress: {hosts: [%s], backendPort: 8080}
  stackLifecycle: {drainSeconds: %d}
  release: %s`, a.host, drainSeconds, plan))
	a.awaitServing()
}

func (a keptApp) editDeployment(version string) {
	a.t.Helper()
	a.applyText(fmt.Sprintf(keptDeployment, keptOptIn, version))
}

// awaitTrouble waits for a condition with a reason and some text.
func (a keptApp) awaitTrouble(kind string, reason zv1.Reason, text string) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		condition := requireCondition(t, set, set.Status.Observation, kind)
		assert.EqualValues(t, reason, condition.Reason)
		assert.Contains(t, condition.Message, text)
	})
}

func TestAReferencedDeploymentIsAppliedAgain(t *testing.T) {
	a := newDeploymentApp(t)
	u := a.newKubectlUser()
	apply := func(serverSide bool, manifests ...string) {
		t.Helper()
		u.expect(fmt.Sprintf("kubectl apply --kubeconfig %q --namespace %s --validate=false --server-side=%t -f %q",
			u.kubeconfig(), a.namespace, serverSide, temporaryFile(t, strings.Join(manifests, "---"))), 0)
	}
	apply(false, keptService, keptAutoscaler)
	before := a.written(t, services, hpas)
	a.optIn(`{autoscaling: Hold, steps: [{replicas: 100%, approve: true}]}`)

	a.editDeployment("2")
	a.awaitStep("2", 1, map[string]int{"1": 1, "2": 1})
	a.patchObject(deployments, "app", `{"spec": {"replicas": 2}}`)
	names := a.awaitStep("2", 1, map[string]int{"1": 2, "2": 2})
	assert.EqualValues(t, "Disabled", *a.hpa(t, "app").Spec.Behavior.ScaleUp.SelectPolicy)
	a.awaitLastWrite()
	writes, second := len(a.objectWrites()), fmt.Sprintf(keptDeployment, keptOptIn, "2")
	apply(true, second)
	apply(false, second, keptService, keptAutoscaler)
	a.awaitPasses(3)
	assert.Empty(t, a.objectWrites()[writes:])
	assert.Equal(t, a.hashes["1"], a.service(t, "app").Spec.Selector["pod-template-hash"])

	a.give(release.Approve, a.hashes["2"])
	assert.Equal(t, names["2"], a.awaitRolledOut("2", 2))
	a.eventually(func(t *assert.CollectT) { assert.Equal(t, before, a.written(t, services, hpas)) })
	u.expect(fmt.Sprintf("kubectl rollout status --kubeconfig %q --namespace %s deployment/app",
		u.kubeconfig(), a.namespace), 0, "successfully rolled out")

	apply(true, keptService)
	a.awaitTrouble(zv1.ConditionStalled, zv1.ReasonFieldApplied, "spec.service")
}

// In both cases the Deployment's template is not that of the ReplicaSet which it is given.
func TestADeploymentIsGivenAReplicaSetOfAnotherTemplate(t *testing.T) {
	a := newDeploymentApp(t)
	a.optIn(`{keepPrevious: 1h, steps: [{weight: 50, approve: true}]}`)
	a.underLoad(func() {
		a.editDeployment("2")
		tested := a.awaitStep("2", 1, map[string]int{"1": 1, "2": 1})["2"]
		a.give(release.Approve, a.hashes["2"])
		a.awaitStable(a.hashes["2"])
		a.editDeployment("3")
		a.awaitStep("3", 1, map[string]int{"1": 1, "2": 1, "3": 1})
		a.give(release.Abort, a.hashes["3"])
		a.update(func(set *zv1.StackSet) { set.Spec.Release.KeepPrevious = nil })
		assert.Equal(t, tested, a.awaitRolledOut("2", 1))

		a.give(release.Rollback, a.hashes["1"])
		a.awaitRolledOut("1", 1)
	})
	a.patchObject(deployments, "app", `{"spec": {"replicas": 2}}`)
	a.awaitRolledOut("1", 2)
}

func TestALiftedHoldIsPutBackOnce(t *testing.T) {
	a := newDeploymentApp(t)
	a.optIn(halfAndApproval)
	resume := func() { a.patchObject(deployments, "app", `{"spec": {"paused": null}}`) }
	// No pod of this template gets ready, so the Deployment never replaces the old one, however late the repair is.
	a.applyText(strings.Replace(fmt.Sprintf(keptDeployment, keptOptIn, "2"),
		"spec: {containers:", "spec: {readinessGates: [{conditionType: example.org/never}], containers:", 1))
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) { assert.EqualValues(t, 1, status.Step) })

	resume()
	a.awaitTrouble(zv1.ConditionPaused, zv1.ReasonFieldReset, "spec.paused of Deployment app")
	a.eventually(func(t *assert.CollectT) {
		assert.True(t, a.deployment(t, "app").Spec.Paused)
		assert.EqualValues(t, 2, a.asked(t), "the Deployment's own new pods are gone")
	})

	resume()
	a.awaitTrouble(zv1.ConditionStalled, zv1.ReasonFieldReset, "spec.paused of Deployment app")
	a.eventually(func(t *assert.CollectT) {
		for _, name := range []string{"app", "app-" + a.hashes["1"]} {
			assert.Equal(t, map[string]string{"app": "app"}, a.service(t, name).Spec.Selector, name)
		}
	})
	a.awaitPasses(3)
	assert.False(t, a.deployment(t, "app").Spec.Paused)
}

func TestADeploymentIsGivenBackAfterADeletionWhileTheDaemonWasDown(t *testing.T) {
	a := newDeploymentApp(t)
	a.editDeployment("1")
	a.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, a.deployment(t, "app").Annotations) })
	before, service := a.written(t, deployments), a.written(t, services)
	a.optIn(halfAndApproval)
	a.editDeployment("2")
	first := a.awaitStep("2", 1, map[string]int{"1": 1, "2": 1})["1"]

	require.NoError(t, a.daemon.Stop(patiently(t)))
	require.NoError(t, a.cluster.Zalando.ZalandoV1().StackSets(a.namespace).
		Delete(t.Context(), a.name, metav1.DeleteOptions{}))
	a.start(a.daemon)
	a.awaitEvent("app", "HoldStays", "has not been promoted")
	a.eventually(func(t *assert.CollectT) { assert.Equal(t, service, a.written(t, services)) })
	assert.True(t, a.deployment(t, "app").Spec.Paused)

	a.editDeployment("1")
	a.eventually(func(t *assert.CollectT) { assert.Equal(t, before, a.written(t, deployments)) })
	assert.Equal(t, first, a.awaitPods(map[string]int{"1": 1})["1"])
}

func TestTheSchemaOfWorkloadRef(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	apply := func(spec string) error {
		objects, err := manifest.Parse([]byte(
			`{apiVersion: zalando.org/v1, kind: StackSet, metadata: {name: app}, spec: {` + spec + `}}`))
		require.NoError(t, err)
		return s.cluster.Apply(patiently(t), s.namespace, objects...)
	}
	const (
		ref      = `workloadRef: {kind: Deployment, name: app}`
		template = `stackTemplate: {spec: {version: v1, podTemplate: {}}}`
	)
	require.ErrorContains(t, apply(`release: {}`), "set exactly one")
	require.ErrorContains(t, apply(ref+`, release: {}, `+template), "set exactly one")
	require.ErrorContains(t, apply(ref), "needs spec.release")
	require.ErrorContains(t, apply(ref+`, release: {}, replicas: 1`), "scale the workload")
	require.NoError(t, apply(ref+`, release: {}`))
	require.NoError(t, apply(`workloadRef: {kind: Deployment, name: app, service: app}, release: {}`))
	for _, spec := range []string{`workloadRef: {kind: Deployment, name: other}, release: {}`, template} {
		require.ErrorContains(t, apply(spec), "make another StackSet")
	}
}
