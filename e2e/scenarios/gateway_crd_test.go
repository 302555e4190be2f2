package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHTTPRouteCRDIsMissingThenOldThenCurrent(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, newCluster(t, sandbox.Options{}))
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace}))
	current, err := sandbox.GatewayCRDs(t.Context(), "httproutes")
	require.NoError(t, err)

	a := s.createReleased("app", `steps: [{mirror: 30, approve: true}]`, swapToHTTPRoute)
	both := s.applyExample(s.cluster.Path("docs/examples/27-gateway-migration.yaml"))
	for _, set := range []*app{a.app, both} {
		set.awaitStall("", zv1.ReasonFeatureOff, "its CRD is not installed")
	}
	s.eventually(func(t *assert.CollectT) {
		assert.Equal(t, map[string]int{"v1": 1}, s.sample(t, "orders.example.org", 1).Served, "Skipper serves meanwhile")
	})

	require.NoError(t, s.cluster.Apply(patiently(t), "", withoutMirrorShares(t, current[0])))
	s.playGateway()
	both.await(zv1.ConditionReady)
	a.awaitStable("v1")
	a.update(version("v2"))
	a.awaitStall("", zv1.ReasonWriteRefused, "requestMirror.percent")
	assert.Nil(t, a.stackSet(t).Status.Release.StepRoutedAt)
	changes, err := s.history.Changes(patiently(t))
	require.NoError(t, err)
	for _, change := range changes {
		if route, ok := change.New.(*gwv1.HTTPRoute); ok {
			assert.Empty(t, route.Spec.Rules[0].Filters, "%s", change)
		}
	}

	require.NoError(t, s.cluster.Apply(patiently(t), "", current...))
	a.awaitApprovalOf("v2", 1)
	a.assertMirrors("v2", 30)
}

// withoutMirrorShares returns the CRD of HTTPRoutes with a RequestMirror that can only copy all requests.
func withoutMirrorShares(t *testing.T, crd *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	crd = crd.DeepCopy()
	versions, _, err := unstructured.NestedSlice(crd.Object, "spec", "versions")
	require.NoError(t, err)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		field, _, err := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema", "properties", "spec",
			"properties", "rules", "items", "properties", "filters", "items", "properties", "requestMirror")
		require.NoError(t, err)
		mirror, found := field.(map[string]any)
		require.True(t, found)
		unstructured.RemoveNestedField(mirror, "properties", "percent")
		unstructured.RemoveNestedField(mirror, "properties", "fraction")
		unstructured.RemoveNestedField(mirror, "x-kubernetes-validations")
	}
	require.NoError(t, unstructured.SetNestedSlice(crd.Object, versions, "spec", "versions"))
	return crd
}
