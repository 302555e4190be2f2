package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/release"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func onTemplateChange(action zv1.OnChange) edit {
	return func(set *zv1.StackSet) { set.Spec.StackTemplate.OnChange = action }
}

func containerImage(name string) edit {
	return func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Image = name }
}

func TestReleaseOfAnEditedTemplate(t *testing.T) {
	s := newScenarioWithRole(t, fullRole(t), "--enable-configmap-support")
	createConfigMap(s, "app-v1-settings")
	inline := zv1.ConfigurationResource{
		ConfigMap: &zv1.InlineConfigMap{Name: "app-v1-inline", Data: map[string]string{"by": "stack"}},
	}
	a := s.deployReleased(`steps: [{weight: 50, approve: true}]`, onTemplateChange(zv1.OnChangeNewStack),
		configuredBy(configMapRef("app-v1-settings"), inline))
	configMaps := s.cluster.Kube.CoreV1().ConfigMaps(s.namespace)
	originals := []metav1.Object{
		get(t.Context(), t, configMaps, "app-v1-settings"), get(t.Context(), t, configMaps, "app-v1-inline"),
	}
	var edited string

	a.underLoad(func() {
		a.update(containerImage("edited"))
		a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
			require.Regexp(t, `^app-v1-[a-z][a-z0-9]+$`, status.Candidate)
			edited = strings.TrimPrefix(status.Candidate, "app-")
		})
		a.awaitApprovalOf(edited, 1)
		a.give(release.Approve, edited)
		a.awaitStable(edited)
		a.assertAnswers(edited, nil)

		// Either way a revert finds its Stack, and needs no approval. A new size makes no Stack.
		a.update(containerImage("app"))
		a.awaitStable("v1")
		a.assertAnswers("v1", nil)
		a.awaitOutcome("v1", zv1.OutcomeStable, zv1.ReasonRolledBack)
		a.update(containerImage("edited"), replicas(2))
		a.awaitStable(edited)
		a.awaitReplicas(edited, 2)
		assert.Equal(t, []string{"app-v1", "app-" + edited}, s.names(t, stacks))

		// A deletion by hand has no drain time, so the router must have left v1 by then.
		a.assertAnswers(edited, nil)
		require.NoError(t,
			s.cluster.Zalando.ZalandoV1().Stacks(s.namespace).Delete(t.Context(), "app-v1", metav1.DeleteOptions{}))
		s.awaitNames(deployments, "app-"+edited)
	})

	heir := s.stack(t, "app-"+edited)
	for _, original := range originals {
		s.eventually(func(t *assert.CollectT) {
			kept := get(s.t.Context(), t, configMaps, original.GetName())
			assert.Equal(t, original.GetUID(), kept.UID)
			require.Len(t, kept.OwnerReferences, 1)
			assert.Equal(t, heir.UID, kept.OwnerReferences[0].UID)
		})
	}
	a.await(zv1.ConditionReady)
	s.assertRests()
	assert.Equal(t, []string{heir.Name}, s.names(t, stacks))
}

func TestEditedTemplateUpdatesItsStackInPlace(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", onTemplateChange(zv1.OnChangeUpdate), outliveEndpoints)
	before := s.stack(t, "app-v1")

	a.underLoad(func() {
		a.update(containerImage("edited"), replicas(2))
		s.eventually(func(t *assert.CollectT) {
			list, err := s.cluster.Kube.CoreV1().Pods(s.namespace).List(s.t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			assert.Len(t, list.Items, 2)
			for _, pod := range list.Items {
				assert.Equal(t, "edited", pod.Spec.Containers[0].Image)
			}
		})
		a.await(zv1.ConditionReady)
	})

	assert.Equal(t, []string{"app-v1"}, s.names(t, stacks))
	assert.Equal(t, before.UID, s.stack(t, "app-v1").UID)
	s.assertRests()
}
