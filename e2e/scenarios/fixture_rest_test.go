package scenarios

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/core/model"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// reasonDelay outlasts the time after which the daemon first looks why a Stack is short of ready pods.
const reasonDelay = 4 * time.Second

// stackState is a Stack without its spec, which some scenarios make unreadable.
type stackState struct {
	metav1.ObjectMeta `json:"metadata"`

	Status zv1.StackStatus `json:"status"`
}

func (s *scenario) stackStates(t require.TestingT) []stackState {
	list, err := s.cluster.Dynamic.Resource(stacks).Namespace(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	states := make([]stackState, len(list.Items))
	for i := range list.Items {
		require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[i].Object, &states[i]))
	}
	return states
}

// awaitLastWrite waits for three passes with no write sent or under way. It waits longer while the reason why some
// pods are not ready may be yet to come, or a workload's report that its surplus pods are gone.
// Events leave through a queue, so on a busy machine they trail their pass.
func (s *scenario) awaitLastWrite() {
	s.t.Helper()
	before, quietSince := -1, time.Now()
	s.eventually(func(t *assert.CollectT) {
		sent := s.daemon.API.Writes()
		if len(sent) != before {
			before, quietSince = len(sent), time.Now()
		}
		// Passes are counted even while a write is held up, so those that follow it get their time only from its answer.
		require.False(t, before > 0 && sent[before-1].Status == 0, "the last write is unanswered")
		require.NoError(t, s.daemon.AwaitPasses(patiently(s.t), 3))
		for _, stack := range s.stackStates(t) {
			short := stack.Status.ReadyReplicas < stack.Status.DesiredReplicas
			surplus := stack.Status.Replicas > stack.Status.DesiredReplicas
			if surplus || short && !meta.IsStatusConditionTrue(stack.Status.Conditions, zv1.ConditionPodTrouble) {
				assert.Greater(t, time.Since(quietSince), reasonDelay, stack.Name)
			}
		}
		assert.Empty(t, last(40, s.daemon.API.Writes()[before:]), "further writes")
	})
}

// drainsEnd returns when the last Stack with pods and no traffic will have drained, so that it may be scaled down.
func (s *scenario) drainsEnd() (end time.Time) {
	for _, stack := range s.stackStates(s.t) {
		if stack.Status.NoTrafficSince == nil || stack.Status.DesiredReplicas == 0 {
			continue
		}
		drain := int64(10) // The product's default.
		if set, err := s.cluster.Dynamic.Resource(stackSetResource).Namespace(s.namespace).
			Get(s.t.Context(), stack.Labels[zv1.LabelStackSet], metav1.GetOptions{}); err == nil {
			if seconds, has, _ := unstructured.NestedInt64(set.Object, "spec", "stackLifecycle", "drainSeconds"); has {
				drain = seconds
			}
		}
		end = model.Later(end, model.EndOfSecond(stack.Status.NoTrafficSince.Time).Add(time.Duration(drain)*time.Second))
	}
	return end
}

// assertRests lets drains and writes under way finish, and then allows no write, not even
// an event, for ten passes. The checker later looks for requests that this rest neglects.
func (s *scenario) assertRests() {
	s.t.Helper()
	s.awaitLastWrite()
	if end := s.drainsEnd(); time.Until(end) > -time.Second {
		s.eventually(func(t *assert.CollectT) { assert.Greater(t, time.Now(), end) })
		s.awaitLastWrite()
	}
	before := len(s.daemon.API.Writes())
	s.rests = append(s.rests, s.cluster.Revision())
	s.awaitPasses(10)
	assert.Empty(s.t, last(40, s.daemon.API.Writes()[before:]), "writes at rest")
}
