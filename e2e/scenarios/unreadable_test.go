package scenarios

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestUndecodableObjectStallsOnlyItself(t *testing.T) {
	s := newScenario(t)
	// The invariant checker's feed decodes with the same Go types, so it must look away.
	s.history.Close()
	s.history = s.cluster.Record(s.namespace + "-nothing")
	port, quantity, neighbour := s.deploy("port"), s.deploy("quantity"), s.deploy("neighbour")
	const requestsPath = "/spec/podTemplate/spec/containers/0/resources"

	port.underLoad(func() {
		quantity.underLoad(func() {
			s.patchObject(stackSetResource, "port", `{"spec": {"ingress": {"backendPort": 99999999999}}}`)
			s.patchObject(stacks, "quantity-v1",
				fmt.Sprintf(`[{"op": "add", "path": %q, "value": {"requests": {"cpu": "1e-999999999"}}}]`, requestsPath))

			assert.Contains(t, awaitUnreadable(s, stackSetResource, "port"), "backendPort")
			assert.Contains(t, awaitUnreadable(s, stacks, "quantity-v1"), "containers[0].resources.requests.cpu")
			// They came by a watch, and now come in a list.
			require.NoError(t, s.daemon.Restart(patiently(t)))
			neighbour.ship("v2")
			neighbour.switchTo(weights{"v2": 100})
			s.assertRests()

			s.patchObject(stackSetResource, "port", fmt.Sprintf(`{"spec": {"ingress": {"backendPort": %d}}}`, appPort))
			s.patchObject(stacks, "quantity-v1", fmt.Sprintf(`[{"op": "remove", "path": %q}]`, requestsPath))
			port.await(zv1.ConditionReady)
			quantity.awaitStack("v1", zv1.ConditionReady)
		})
	})
}

// awaitUnreadable returns the message of the condition, read without the spec.
func awaitUnreadable(s *scenario, resource schema.GroupVersionResource, name string) (message string) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		object, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).Get(s.t.Context(), name,
			metav1.GetOptions{})
		require.NoError(t, err)
		text, err := json.Marshal(object.Object["status"])
		require.NoError(t, err)
		var status zv1.Observation
		require.NoError(t, json.Unmarshal(text, &status))
		stalled := requireCondition(t, object, status, zv1.ConditionStalled)
		assert.EqualValues(t, zv1.ReasonUnreadable, stalled.Reason)
		message = stalled.Message
	})
	return message
}
