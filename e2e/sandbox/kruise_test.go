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
	awaitPods := func(n int64, image string) (revision string) {
		eventually(t, func(c *assert.CollectT) {
			set, err := sets.Get(t.Context(), "app", metav1.GetOptions{})
			require.NoError(c, err)
			revision, _, _ = unstructured.NestedString(set.Object, "status", "updateRevision")
			assert.Equal(c, map[string]any{
				"currentRevision": revision, "updateRevision": revision, "expectedUpdatedReplicas": n,
				"observedGeneration": set.GetGeneration(), "labelSelector": "app=app",
				"replicas": n, "readyReplicas": n, "availableReplicas": n,
				"updatedReplicas": n, "updatedReadyReplicas": n, "updatedAvailableReplicas": n,
			}, set.Object["status"])
			pods := a.pods(t.Context(), c)
			assert.Len(c, pods, int(n))
			for _, pod := range pods {
				assert.True(c, metav1.IsControlledBy(&pod, set))
				assert.Equal(c, image, pod.Spec.Containers[0].Image)
				assert.Equal(c, revision, pod.Labels["controller-revision-hash"])
				assert.Equal(c, revision, "app-"+pod.Labels["pod-template-hash"])
				assert.Equal(c, pod.Name, "app-"+pod.Labels["apps.kruise.io/cloneset-instance-id"])
			}
		})
		return revision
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
	first := awaitPods(2, "old")
	require.NoError(t, patch(`{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "new"}]}}}}`))
	assert.NotEqual(t, first, awaitPods(2, "new"))

	// Under a partition of 100%, scaling makes pods of a template that the CloneSet no longer has.
	require.NoError(t, patch(`{"spec": {"updateStrategy": {"partition": "100%"}, `+
		`"template": {"spec": {"containers": [{"name": "app", "image": "old"}]}}}}`))
	require.NoError(t, patch(`{"spec": {"replicas": 3}}`, "scale"))
	eventually(t, func(c *assert.CollectT) {
		var images []string
		for _, pod := range a.pods(t.Context(), c) {
			images = append(images, pod.Spec.Containers[0].Image)
		}
		assert.Equal(c, []string{"new", "new", "new"}, images)
	})
	require.NoError(t, patch(`{"spec": {"replicas": 1, "updateStrategy": {"partition": 0}}}`))
	assert.Equal(t, first, awaitPods(1, "old"))

	for spec, refusal := range map[string]string{
		`"selector": {"matchLabels": {"app": "other"}}`:            "immutable",
		`"template": {"metadata": {"labels": {"app": "other"}}}`:   "does not match",
		`"template": {"spec": {"restartPolicy": "Never"}}`:         "restartPolicy",
		`"template": {"spec": {"activeDeadlineSeconds": 1}}`:       "not supported",
		`"updateStrategy": {"partition": -1}`:                      "partition",
		`"updateStrategy": {"partition": "4"}`:                     "partition",
		`"updateStrategy": {"maxUnavailable": "0%"}`:               "cannot both be 0",
		`"updateStrategy": {"type": "InPlaceOnly", "maxSurge": 1}`: "allows no maxSurge",
		`"scaleStrategy": {"podsToDelete": ["a", "a"]}`:            "twice",
	} {
		assert.ErrorContains(t, patch(`{"spec": {`+spec+`}}`), refusal)
	}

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
