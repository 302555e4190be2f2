package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
)

func TestDisruptionBudgetDecidesEvictions(t *testing.T) {
	t.Parallel()
	a := deploy(t)
	budgets := cluster.Kube.PolicyV1().PodDisruptionBudgets(a.namespace)
	_, err := budgets.Create(t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "app"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}, MinAvailable: new(intstr.FromInt(1))},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) {
		budget, err := budgets.Get(t.Context(), "app", metav1.GetOptions{})
		require.NoError(c, err)
		assert.EqualValues(c, 1, budget.Status.CurrentHealthy)
	})
	eviction := &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: a.pods(t.Context(), t)[0].Name},
	}
	evictions := cluster.Kube.PolicyV1().Evictions(a.namespace)
	require.ErrorContains(t, evictions.Evict(t.Context(), eviction), "disruption budget")

	relaxed := []byte(`{"spec": {"minAvailable": 0}}`)
	_, err = budgets.Patch(t.Context(), "app", types.MergePatchType, relaxed, metav1.PatchOptions{})
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) { assert.NoError(c, evictions.Evict(t.Context(), eviction)) })
}

func TestQuotaCountsAndRefuses(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	quotas := cluster.Kube.CoreV1().ResourceQuotas(namespace)
	_, err := quotas.Create(t.Context(), &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "one"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourceSecrets: resource.MustParse("1")}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) {
		quota, err := quotas.Get(t.Context(), "one", metav1.GetOptions{})
		require.NoError(c, err)
		assert.Contains(c, quota.Status.Used, corev1.ResourceSecrets)
	})

	// The admission plugin learns of the quota through a cache, so a few more than one may get through.
	eventually(t, func(c *assert.CollectT) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{GenerateName: "secret-"}}
		_, err := cluster.Kube.CoreV1().Secrets(namespace).Create(t.Context(), secret, metav1.CreateOptions{})
		assert.ErrorContains(c, err, "exceeded quota")
	})
}

func TestChangingOwnersTakesTheRightToDelete(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}
	_, err := cluster.Kube.CoreV1().ConfigMaps(namespace).Create(t.Context(), settings, metav1.CreateOptions{})
	require.NoError(t, err)
	adoptWith := func(verbs ...string) error {
		rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: verbs}
		identity, err := cluster.NewIdentity(t.Context(), namespace, []rbacv1.PolicyRule{rule})
		require.NoError(t, err)
		client, err := kubernetes.NewForConfig(identity)
		require.NoError(t, err)
		patch := `{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "a"}]}}`
		_, err = client.CoreV1().ConfigMaps(namespace).
			Patch(t.Context(), "settings", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		return err
	}

	require.ErrorContains(t, adoptWith("patch"), "cannot set an ownerRef on a resource you can't delete")
	require.NoError(t, adoptWith("patch", "delete"))
}
