package scenarios

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestMissingCRDTurnsOffOnlyItsFeatureUntilItIsInstalled(t *testing.T) {
	t.Parallel()
	var heldBack sandbox.CRDs
	cluster := newCluster(t, sandbox.Options{APIServerOnly: true, EditCRDs: func(crds sandbox.CRDs) (sandbox.CRDs, error) {
		i := slices.IndexFunc(crds, func(crd *unstructured.Unstructured) bool {
			return crd.GetName() == "routegroups.zalando.org"
		})
		heldBack = append(heldBack, crds[i])
		return slices.Delete(crds, i, i+1), nil
	}})
	s := newNamespace(t, cluster)
	s.startWithRole(fullRole(t), routeGroupsFlag)

	grouped := s.create("grouped", swapToRouteGroup)
	swapped := s.create("swapped", centralMode)

	stalled := grouped.await(zv1.ConditionStalled)
	assert.EqualValues(t, zv1.ReasonFeatureOff, stalled.Reason)
	assert.Contains(t, stalled.Message, "its CRD is not installed")
	s.awaitLog("RouteGroup support is off")
	s.awaitNames(ingresses, "swapped", "swapped-v1")

	// The Ingress stays, as nothing can take its place.
	swapped.update(swapToRouteGroup)
	swapped.await(zv1.ConditionStalled)
	s.assertRests()
	assert.Contains(t, s.names(t, ingresses), "swapped")

	require.NoError(t, cluster.Apply(patiently(t), "", heldBack...))
	s.awaitNames(routeGroupResource, "grouped-v1", "grouped-v1-traffic-segment", "swapped")
}

func TestMissingPermissionTurnsOffOnlyItsFeature(t *testing.T) {
	// The role in docs/install has no right to ConfigMaps or PlatformCredentialsSets.
	s := newScenario(t, "--enable-configmap-support", "--enable-pcs-support")

	a := s.deploy("app", configuredBy(configMapRef("app-v1-settings"), inlineCredentials("app-v1-tokens")))

	warning := a.awaitStack("v1", zv1.ConditionWarning)
	for _, kind := range []string{"ConfigMap", "PlatformCredentialsSet"} {
		assert.Contains(t, warning.Message, kind+" support is off, as the controller's role may not list it")
		s.awaitLog(kind + " support is off")
	}
	s.assertRests()
}
