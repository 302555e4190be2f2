package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/e2e/sandbox/kruise"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

func TestCloneSetKeepsItsPods(t *testing.T) {
	t.Parallel()
	a := app{namespace: newNamespace(t)}
	recorder := cluster.Record(a.namespace)
	defer recorder.Close()
	sets := cluster.Dynamic.Resource(kruise.Resource).Namespace(a.namespace)
	patch := func(text string, subresource ...string) error {
		_, err := sets.Patch(t.Context(), "app", types.MergePatchType, []byte(text), metav1.PatchOptions{}, subresource...)
		return err
	}
	awaitPods := func(n int64, image string) {
		eventually(t, func(c *assert.CollectT) {
			set, err := sets.Get(t.Context(), "app", metav1.GetOptions{})
			require.NoError(c, err)
			assert.Equal(c, map[string]any{
				"observedGeneration": set.GetGeneration(), "labelSelector": "app=app",
				"replicas": n, "readyReplicas": n, "availableReplicas": n,
				"updatedReplicas": n, "updatedReadyReplicas": n, "updatedAvailableReplicas": n,
			}, set.Object["status"])
			pods := a.pods(t.Context(), c)
			assert.Len(c, pods, int(n))
			for _, pod := range pods {
				assert.True(c, metav1.IsControlledBy(&pod, set))
				assert.Equal(c, image, pod.Spec.Containers[0].Image)
			}
		})
	}
	objects, err := manifest.Parse([]byte(`
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: app}
spec:
  replicas: 2
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec: {containers: [{name: app, image: old}]}`))
	require.NoError(t, err)

	require.NoError(t, cluster.Apply(t.Context(), a.namespace, objects...))
	awaitPods(2, "old")
	require.NoError(t, patch(`{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "new"}]}}}}`))
	awaitPods(2, "new")
	require.NoError(t, patch(`{"spec": {"replicas": 1}}`, "scale"))
	awaitPods(1, "new")
	require.ErrorContains(t, patch(`{"spec": {"selector": {"matchLabels": {"app": "other"}}}}`), "immutable")

	changes, err := recorder.Changes(t.Context())
	require.NoError(t, err)
	for _, change := range changes {
		if created, is := change.New.(*unstructured.Unstructured); is {
			assert.Equal(t, kruise.Kind, created.GroupVersionKind())
			strategy, _, _ := unstructured.NestedString(created.Object, "spec", "updateStrategy", "type")
			assert.Equal(t, "ReCreate", strategy)
			return
		}
	}
	t.Error("no CloneSet was recorded")
}
