package scenarios

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const gangExample = "51-gangs.yaml"

func scheduledBy(name string) edit {
	return func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.SchedulerName = name }
}

// Neither scheduler runs here. The API server prunes what a schema lacks, so the stored objects are compared.
func TestPodGroupsFitTheSchemasOfVolcanoAndCoscheduling(t *testing.T) {
	t.Parallel()
	volcano, err := sandbox.VolcanoCRD(t.Context())
	require.NoError(t, err)
	coscheduling, err := sandbox.CoschedulingCRD(t.Context())
	require.NoError(t, err)
	cluster := newCluster(t, sandbox.Options{EditCRDs: func(crds sandbox.CRDs) (sandbox.CRDs, error) {
		return slices.Concat(crds, volcano, coscheduling), nil
	}})

	t.Run("Volcano", func(t *testing.T) {
		s := newGangScenarioOn(t, cluster)
		a := s.applyExample(cluster.Path("docs/examples/" + gangExample))
		a.await(zv1.ConditionReady)
		for _, podGroup := range s.awaitGangs(volcanoGangs, 2, 4) {
			assert.JSONEq(t, `{"minMember": 4, "minResources": {"nvidia.com/gpu": "32"}, "queue": "serving"}`,
				specOf(t, podGroup))
		}
		assert.Equal(t, "volcano", s.pod(t, "llm-v1-0-3").Spec.SchedulerName)
		a.scaleAwayAndRemove(volcanoGangs, 4)
	})
	t.Run("Coscheduling", func(t *testing.T) {
		s := newGangScenarioOn(t, cluster)
		a := s.deploy("app", inPlace, replicas(2), scheduledBy("plugins"), s.onRacks(1, 1, 1),
			s.grouped(`size: 3, gang: {provider: Coscheduling}`))
		for _, podGroup := range s.awaitGangs(coschedulingGangs, 2, 3) {
			assert.JSONEq(t, `{"minMember": 3, "minResources": {"nvidia.com/gpu": "3"}}`, specOf(t, podGroup))
		}
		a.scaleAwayAndRemove(coschedulingGangs, 3)
	})
}

func specOf(t *testing.T, object unstructured.Unstructured) string {
	t.Helper()
	spec, _, err := unstructured.NestedMap(object.Object, "spec")
	require.NoError(t, err)
	text, err := json.Marshal(spec)
	require.NoError(t, err)
	return string(text)
}

func (a *app) scaleAwayAndRemove(api gangAPI, size int) {
	a.t.Helper()
	a.update(replicas(1))
	a.awaitGangs(api, 1, size)
	a.assertRests()
	a.assertPodGroupsCameFirst(api)
	a.remove()
	a.awaitGangs(api, 0, 0)
}

func TestAGangIsNotPlacedPodByPodWhereItsProviderIsMissing(t *testing.T) {
	s := newGangScenarioOn(t, shared)
	for name, provider := range map[string]string{"native": "Kubernetes", "volcano": "Volcano"} {
		s.create(name, s.grouped(`size: 2, gang: {provider: `+provider+`}`))
		s.eventually(func(t *assert.CollectT) {
			stack := s.stack(t, name+"-v1")
			stalled := requireCondition(t, stack, stack.Status.Observation, zv1.ConditionStalled)
			assert.EqualValues(t, zv1.ReasonFeatureOff, stalled.Reason)
			assert.Contains(t, stalled.Message, "has no PodGroups of that provider, which need "+provider)
		})
	}
	s.assertRests()
	assert.Empty(t, s.listPods(t))
}
