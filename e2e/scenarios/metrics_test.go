package scenarios

import (
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
)

func TestMetricsFollowTheStacks(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.update(version("v2"), podFault(nodes.NeverStart), traffic(weights{"v1": 70, "v2": 30}))

	of := func(key model.LabelName, name model.LabelValue) model.LabelSet {
		return model.LabelSet{"namespace": model.LabelValue(s.namespace), "application": "app", key: name}
	}
	s.eventually(func(t *assert.CollectT) {
		for _, want := range []struct {
			name   string
			labels model.LabelSet
			value  float64
		}{
			{"stackset_stackset_stacks", of("stackset", "app"), 2},
			{"stackset_stack_desired_traffic_weight", of("stack", "app-v1"), 70},
			{"stackset_stack_desired_traffic_weight", of("stack", "app-v2"), 30},
			{"stackset_stack_actual_traffic_weight", of("stack", "app-v1"), 100},
			{"stackset_stack_actual_traffic_weight", of("stack", "app-v2"), 0},
			{"stackset_stack_ready", of("stack", "app-v1"), 1},
			{"stackset_stack_ready", of("stack", "app-v2"), 0},
			{"stackset_errors_panic_count", nil, 0},
		} {
			assert.InDelta(t, want.value, metric(t, s, want.name, want.labels), 0, "%s%s", want.name, want.labels)
		}
		assert.Positive(t, metric(t, s, "go_goroutines", nil))
	})

	require.NoError(t,
		s.cluster.Zalando.ZalandoV1().StackSets(s.namespace).Delete(t.Context(), "app", metav1.DeleteOptions{}))

	s.eventually(func(t *assert.CollectT) {
		metrics, err := s.daemon.Metrics(s.t.Context())
		require.NoError(t, err)
		for _, sample := range metrics {
			assert.NotContains(t, sample.Metric, model.LabelName("application"), "a series outlives its object")
		}
	})
}
