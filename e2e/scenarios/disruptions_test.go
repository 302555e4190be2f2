package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func mayLose(units int32) edit {
	return func(set *zv1.StackSet) {
		set.Spec.StackTemplate.Spec.DisruptionBudget = &zv1.DisruptionBudget{MaxUnavailable: new(intstr.FromInt32(units))}
	}
}

// podsOf names the pods of a version that are not being deleted.
func (a *app) podsOf(t require.TestingT, version string) (names []string) {
	pods := a.listPods(t)
	for i := range pods {
		if pod := &pods[i]; pod.Labels[zv1.LabelStackVersion] == version && pod.DeletionTimestamp == nil {
			names = append(names, pod.Name)
		}
	}
	return names
}

// awaitBudget waits until Kubernetes has counted the pods of a Stack's present budget.
func (s *scenario) awaitBudget(name string, healthy, allowed int32) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		budget := get(s.t.Context(), t, s.cluster.Kube.PolicyV1().PodDisruptionBudgets(s.namespace), name)
		status := budget.Status
		assert.Equal(t, budget.Generation, status.ObservedGeneration)
		assert.Equal(t, []int32{healthy, allowed}, []int32{status.CurrentHealthy, status.DisruptionsAllowed})
	})
}

func (s *scenario) evictPod(name string) error {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
	return s.cluster.Kube.PolicyV1().RESTClient().Post().MaxRetries(0).
		AbsPath("/api/v1/namespaces", s.namespace, "pods", name, "eviction").Body(eviction).Do(s.t.Context()).Error()
}

func TestABudgetDecidesEvictions(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		runAs edit
		pods  int32
	}{
		"Deployment": {func(*zv1.StackSet) {}, 2},
		"CloneSet":   {func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.Workload = zv1.WorkloadCloneSet }, 2},
		"groups":     {func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.Group = &zv1.Group{Size: new(int32(2))} }, 4},
	} {
		t.Run(name, func(t *testing.T) {
			s := newGroupScenario(t)
			a := s.deploy("app", test.runAs, replicas(2), mayLose(0))
			s.awaitBudget("app-v1", test.pods, 0)
			serving := a.podsOf(t, "v1")
			// Of groups, that is a worker.
			require.ErrorContains(t, s.evictPod(serving[1]), "disruption budget")

			a.ship("v2")
			s.assertRests()
			for i, pod := range a.podsOf(t, "v2") {
				// An eviction restarts its group, which may remove the other pod first.
				if err := s.evictPod(pod); name != "groups" || i%2 == 0 || !apierrors.IsNotFound(err) {
					assert.NoError(t, err, "of a Stack without traffic")
				}
			}

			a.update(mayLose(1))
			s.awaitBudget("app-v1", test.pods, 1)
			assert.NoError(t, s.evictPod(serving[1]))
		})
	}
}

func TestARestartLosesNoRequest(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", version("1.4.2"), replicas(2), onTemplateChange(zv1.OnChangeNewStack), func(set *zv1.StackSet) {
		linger := &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 30}}
		set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: linger}
	})
	objects, err := manifest.Read(shared.Path("docs/install/user-roles.yaml"))
	require.NoError(t, err)
	var rules []rbacv1.PolicyRule
	for _, role := range userRoles(t, objects) {
		rules = append(rules, role.Rules...)
	}
	u := s.newCLIUserWith(rules)
	before := a.podsOf(t, "1.4.2")
	require.Len(t, before, 2)

	a.underLoad(func() {
		u.expect("kubectl stackset restart app 1.4.2 --wait -o json", 0, `"restartedAt"`, `"app-1-4-2"`)
	})

	after := a.podsOf(t, "1.4.2")
	assert.Len(t, after, 2)
	for _, pod := range before {
		assert.NotContains(t, after, pod)
	}
	a.await(zv1.ConditionReady)
	assert.Equal(t, []string{zv1.ConditionReady}, trueConditions(a.stackSet(t).Status.Observation))
	assert.Equal(t, []string{"app-1-4-2"}, s.names(t, stacks))
	assert.Equal(t, map[string]int{"1.4.2": 1}, s.sample(t, "app-1-4-2."+sandbox.ClusterDomain, 1).Served)
	assert.Equal(t, []string{"Ready", "1.4.2"}, releasedApp{app: a}.printed("Status", "Version"))
}

func TestAnHPAWithNativeMetricsRests(t *testing.T) {
	s := newScenario(t)
	s.applyExample(s.cluster.Path("docs/examples/38-own-metrics.yaml")).await(zv1.ConditionReady)
	s.assertRests()
	// A new process has no memo that could hide a difference.
	before := len(s.daemon.API.Writes())
	require.NoError(t, s.daemon.Stop(patiently(t)))
	s.start(s.daemon)
	s.awaitPasses(3)
	assert.Empty(t, last(40, s.daemon.API.Writes()[before:]))
}
