package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// podTrouble is a way for the pods of the app of that name never to be ready.
type podTrouble struct {
	name, why string
	cause     edit
	// refused means that no pod is made, so that the workload's own status tells.
	refused bool
}

// podTroubles gives the namespace the quota and the policy that two of them run into.
func (s *scenario) podTroubles() []podTrouble {
	s.t.Helper()
	ctx, core := s.t.Context(), s.cluster.Kube.CoreV1()
	_, err := core.Namespaces().Patch(ctx, s.namespace, types.MergePatchType,
		[]byte(`{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}}`), metav1.PatchOptions{})
	require.NoError(s.t, err)
	const storage = corev1.ResourceEphemeralStorage
	_, err = core.ResourceQuotas(s.namespace).Create(ctx, &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "small"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{storage: resource.MustParse("1Gi")}},
	}, metav1.CreateOptions{})
	require.NoError(s.t, err)
	s.eventually(func(t *assert.CollectT) {
		assert.NotEmpty(t, get(ctx, t, core.ResourceQuotas(s.namespace), "small").Status.Used)
	})

	greedy := func(set *zv1.StackSet) {
		resources := &set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Resources
		resources.Requests = corev1.ResourceList{storage: resource.MustParse("2Gi")}
	}
	privileged := func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.HostPID = true }
	return []podTrouble{
		{"image", "container app cannot pull its image image", podFault(nodes.NeverStart), false},
		{"crash", "container app crashes with exit code 1", podFault(nodes.Crash), false},
		{"scheduling", "a pod cannot be scheduled: Insufficient cpu", podFault(nodes.Unschedulable), false},
		{"quota", "a pod is refused: exceeded quota: small, requested: ephemeral-storage=2Gi, limited: ", greedy, true},
		{"admission", `a pod is refused: violates PodSecurity "baseline:latest"`, privileged, true},
	}
}

// awaitWhy waits until a Stack's condition and the StackSet's have a reason, and an event has told it.
func (a *app) awaitWhy(version, why string) {
	a.t.Helper()
	stack := a.name + "-" + version
	a.eventually(func(t *assert.CollectT) {
		s, set := a.stack(t, stack), a.stackSet(t)
		assert.Contains(t, requireCondition(t, s, s.Status.Observation, zv1.ConditionReconciling).Message, why)
		assert.Contains(t, requireCondition(t, set, set.Status.Observation, zv1.ConditionReconciling).Message, why)
	})
	trouble := a.awaitStack(version, zv1.ConditionPodTrouble)
	event := a.awaitEvent(stack, trouble.Reason, why)
	assert.Equal(a.t, corev1.EventTypeWarning, event.Type)
	assert.EqualValues(a.t, 1, event.Count)
}

func TestThePodsOwnReasonIsTold(t *testing.T) {
	s := newScenario(t)
	troubles := s.podTroubles()
	var apps []*app
	for _, trouble := range troubles {
		apps = append(apps, s.create(trouble.name, trouble.cause))
	}
	clones := s.create("clones", podFault(nodes.Crash), func(set *zv1.StackSet) {
		set.Spec.StackTemplate.Spec.Workload = zv1.WorkloadCloneSet
	})
	released := s.deployReleased(`{stepDeadline: 12s, steps: [{weight: 50}]}`)
	released.update(version("v2"), podFault(nodes.Crash))

	for i, trouble := range troubles {
		apps[i].awaitWhy("v1", trouble.why)
	}
	clones.awaitWhy("v1", "crashes with exit code 1")
	s.newCLIUser().expect("kubectl stackset status crash", 0, "crashes with exit code 1")

	released.awaitPhase(zv1.PhaseAborted, "v1")
	released.awaitReplicas("v2", 0)
	assert.Contains(t, released.await(zv1.ConditionStalled).Message, "container app crashes with exit code 1")
	s.assertRests()
}

func TestReasonsUnderTheReferenceRole(t *testing.T) {
	s := newScenarioWithRole(t, referenceRole())
	troubles := s.podTroubles()
	var apps []*app
	for _, trouble := range troubles {
		apps = append(apps, s.create(trouble.name, trouble.cause))
	}
	listPods := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list"}}
	u := s.newCLIUserWith(append(cliRules(), listPods))
	for i, trouble := range troubles {
		if trouble.refused {
			apps[i].awaitWhy("v1", trouble.why)
		}
		s.eventually(func(t *assert.CollectT) {
			r := u.shell("kubectl stackset status " + trouble.name)
			assert.Zero(t, r.finish())
			assert.Contains(t, r.text(), trouble.why)
		})
	}
	s.newCLIUser().expect("kubectl stackset status crash", 0, "0 of the 1 pods it needs are updated and ready\n")

	forbiddenList := func(r apiproxy.Request) bool { return r.Resource == "pods" && r.Status == http.StatusForbidden }
	s.awaitRequests(1, forbiddenList)
	s.assertRests()
	assert.Len(t, s.daemon.API.Requests(forbiddenList), 1)
}

func TestEvictionsDoNotAbortAOnePodCanary(t *testing.T) {
	s := newScenario(t)
	a := s.deployReleased(`{health: {lossLimit: 1}, steps: [{replicas: 1, weight: 50, approve: true}]}`)
	// Each pod of the canary waits for the test to start it.
	a.update(version("v2"), podAnnotation(nodes.StartDelayAnnotation, "1h"),
		podAnnotation(nodes.StopDelayAnnotation, "0s"))
	api := s.cluster.Kube.CoreV1().Pods(s.namespace)
	var canary string
	awaitReplacement := func() {
		s.eventually(func(t *assert.CollectT) {
			list, err := api.List(s.t.Context(), metav1.ListOptions{LabelSelector: zv1.LabelStackVersion + "=v2"})
			require.NoError(t, err)
			require.Len(t, list.Items, 1)
			require.NotEqual(t, canary, list.Items[0].Name)
			status := s.deployment(t, "app-v2").Status
			require.Equal(t, []int32{1, 0, 0},
				[]int32{status.Replicas, status.ReadyReplicas, ptr.Deref(status.TerminatingReplicas, 0)})
			canary = list.Items[0].Name
		})
	}
	awaitLoss := func(cause zv1.LossCause, counted int32) {
		a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
			require.Len(t, status.Health.Lost, 1)
			assert.Equal(t, cause, status.Health.Lost[0].Cause)
			assert.Equal(t, counted, status.Health.Losses)
		})
	}
	awaitReplacement()
	// After the last eviction, a new process finds nothing but a replacement that has yet to start.
	for _, unseen := range []bool{false, false, true} {
		s.directPod(canary, nodes.StartDelayAnnotation, "0s")
		a.awaitApprovalOf("v2", 1)
		a.awaitWeights(weights{"v1": 50, "v2": 50})
		if unseen {
			require.NoError(t, s.daemon.Stop(patiently(t)))
		}
		require.NoError(t, api.EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: canary}}))
		awaitReplacement()
		if unseen {
			s.start(s.daemon)
		}
		awaitLoss(zv1.LossByEviction, 0)
	}

	s.directPod(canary, nodes.FaultAnnotation, nodes.Crash)
	s.directPod(canary, nodes.StartDelayAnnotation, "0s")
	awaitLoss(zv1.LossByFailure, 1)
}
