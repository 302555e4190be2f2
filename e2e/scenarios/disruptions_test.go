package scenarios

import (
	"fmt"
	"slices"
	"sync"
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
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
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

// evictAtOnce asks for the eviction of some pods side by side, and returns those for which it was granted.
func (s *scenario) evictAtOnce(names []string) (granted []string) {
	s.t.Helper()
	answers := make([]error, len(names))
	var requests sync.WaitGroup
	for i, name := range names {
		requests.Go(func() { answers[i] = s.evictPod(name) })
	}
	requests.Wait()
	for i, err := range answers {
		if err == nil {
			granted = append(granted, names[i])
		} else if !apierrors.IsNotFound(err) && !apierrors.IsTooManyRequests(err) && !apierrors.IsConflict(err) {
			require.NoError(s.t, err)
		}
	}
	return granted
}

// fewestWholeGroups is the lowest number of groups whose pods were all ready, from when there were first some number.
func (s *scenario) fewestWholeGroups(from, size int) (fewest int) {
	s.t.Helper()
	isDown := func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	}
	fewest, began := from, false
	s.eachPodState("", func(pods map[string]*corev1.Pod) {
		whole := 0
		for _, members := range byGroup(pods) {
			if len(members) == size && !slices.ContainsFunc(members, isDown) {
				whole++
			}
		}
		if began = began || whole >= from; began {
			fewest = min(fewest, whole)
		}
	})
	require.True(s.t, began)
	return fewest
}

func TestEvictionsThatComeAtOnceTakeNoMoreGroupsThanTheBudgetAllows(t *testing.T) {
	t.Parallel()
	for mayGo := range int32(2) {
		t.Run(fmt.Sprint(mayGo+1), func(t *testing.T) {
			s := newGroupScenario(t)
			s.deploy("app", replicas(4), s.grouped(`size: 3`), mayLose(mayGo+1))
			s.awaitBudget("app-v1", 12, mayGo+1)
			before := s.podIdentities(t)

			s.eventually(func(t *assert.CollectT) {
				var left []string
				for name, uid := range s.podIdentities(t) {
					if before[name] == uid {
						left = append(left, name)
					}
				}
				s.evictAtOnce(left)
				assert.Empty(t, left)
			})

			s.awaitGroups("app-v1", 4)
			s.awaitBudget("app-v1", 12, mayGo+1)
			assert.EqualValues(t, 3-mayGo, s.fewestWholeGroups(4, 3))
			s.assertRests()
		})
	}
}

func TestAGroupThatIsDownHoldsUpNoDrainOfItsOwnPods(t *testing.T) {
	s := newGroupScenario(t)
	s.deploy("app", replicas(3), s.grouped(`size: 3, restartPolicy: None`), mayLose(2))
	s.directPod("app-v1-1-1", nodes.FaultAnnotation, nodes.Unready)
	s.awaitBudget("app-v1", 6, 1)

	assert.NoError(t, s.evictPod("app-v1-1-2"))
	assert.Len(t, s.evictAtOnce([]string{"app-v1-0-2", "app-v1-2-2"}), 1)
	assert.NoError(t, s.evictPod("app-v1-1"))

	s.awaitBudget("app-v1", 9, 2)
	assert.Equal(t, 1, s.fewestWholeGroups(3, 3))
}

func TestAUsersOwnBudgetOverGroupsIsWarnedOf(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deploy("app", replicas(3), s.grouped(`size: 2`))
	own := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "mine"}}
	own.Spec.Selector, own.Spec.MaxUnavailable = &metav1.LabelSelector{}, new(intstr.FromInt32(1))
	_, err := s.cluster.Kube.PolicyV1().PodDisruptionBudgets(s.namespace).Create(t.Context(), own, metav1.CreateOptions{})
	require.NoError(t, err)

	s.awaitBudget("mine", 6, 4)
	s.awaitEvent("app", "FailedManagePodDisruptionBudget", "allows far too many evictions")

	a.update(mayLose(1))
	s.awaitEvent("app", "FailedManagePodDisruptionBudget", "no drain can evict it: delete mine")
	assert.ErrorContains(t, s.evictPod("app-v1-0"), "more than one PodDisruptionBudget")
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
