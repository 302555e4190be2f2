package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestDriftIsRepairedAndForeignMetadataSurvives(t *testing.T) {
	s := newScenario(t, routeGroupsFlag)
	a := s.deploy("app", addRouteGroup, autoscaled(1, 4, utilization(zv1.MetricCPU, 60)))
	s.deploy("central", centralMode, addRouteGroup)
	running := s.names(t, pods)

	const otherBackend = `[{"op": "replace", "path": "/spec/rules/0/http/paths/0/backend/service/name", "value": "other"}]`
	const otherService = `[{"op": "replace", "path": "/spec/backends/0/serviceName", "value": "other"}]`
	for _, drift := range []struct {
		resource    schema.GroupVersionResource
		name, patch string
	}{
		{services, "app-v1", `{"spec": {"selector": {"stack-version": "other", "extra": "key"}}}`},
		{hpas, "app-v1", `{"spec": {"maxReplicas": 40}}`},
		{deployments, "app-v1", `{"spec": {"minReadySeconds": 30}}`},
		{ingresses, "app-v1", otherBackend},
		{ingresses, "app-v1-traffic-segment", otherBackend},
		{ingresses, "central", otherBackend},
		{routeGroupResource, "app-v1-traffic-segment", otherService},
		{routeGroupResource, "central", otherService},
	} {
		client := s.cluster.Dynamic.Resource(drift.resource).Namespace(s.namespace)
		s.patchObject(drift.resource, drift.name,
			`{"metadata": {"labels": {"example.org/owner": "ops"}, "annotations": {"example.org/note": "kept"}}}`)
		before, err := client.Get(t.Context(), drift.name, metav1.GetOptions{})
		require.NoError(t, err)

		s.patchObject(drift.resource, drift.name, drift.patch)

		s.eventually(func(t *assert.CollectT) {
			after, err := client.Get(s.t.Context(), drift.name, metav1.GetOptions{})
			require.NoError(t, err)
			assert.Equal(t, before.Object["spec"], after.Object["spec"], "%s %s", drift.resource.Resource, drift.name)
			assert.Equal(t, before.GetLabels(), after.GetLabels())
			assert.Equal(t, "kept", after.GetAnnotations()["example.org/note"])
		})
	}

	a.awaitServing()
	s.assertRests()
	assert.Equal(t, running, s.names(t, pods))
}
