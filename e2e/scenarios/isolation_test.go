package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// tooLongVersion passes the schema, and leaves no room in a Service's name for that of the StackSet.
const tooLongVersion = "v1234567890-1234567890-1234567890-1234567890-1234567890-123456"

func TestBrokenStackSetGetsAConditionAndHoldsUpNoOther(t *testing.T) {
	// With one worker, a broken StackSet that kept its slot would stop everything.
	s := newScenario(t, "--reconcile-workers=1")
	long := s.create("long", version(tooLongVersion))
	noEndpoint := s.create("no-endpoint", autoscaled(1, 2, zv1.Metric{
		Type:    zv1.MetricPodJSON,
		Average: new(resource.MustParse("10")),
	}))
	s.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), writesTo("deployments", "refused-v1"))
	refused := s.create("refused")

	good := s.deploy("good")
	good.ship("v2")
	good.switchTo(weights{"v2": 100})
	good.assertServed(weights{"v2": 100})

	stalled := long.await(zv1.ConditionStalled)
	assert.EqualValues(t, zv1.ReasonInvalidSpec, stalled.Reason)
	assert.Contains(t, stalled.Message, "version")
	assert.NotContains(t, s.names(t, stacks), "long-"+tooLongVersion)
	assert.Contains(t, noEndpoint.await(zv1.ConditionStalled).Message, "endpoint")
	assert.EqualValues(t, zv1.ReasonWriteRefused, refused.awaitStack("v1", zv1.ConditionStalled).Reason)
	assert.Equal(t, []string{zv1.ConditionReady}, trueConditions(good.stackSet(t).Status.Observation))
}

func TestHangingWriteHoldsUpNoOtherStackSet(t *testing.T) {
	s := newScenario(t)
	good := s.deploy("good")
	good.ship("v2")
	hanging := writesTo("deployments", "stuck-v1")
	release := s.daemon.API.Inject(apiproxy.Hang(), hanging)
	stuck := s.create("stuck")
	s.awaitRequests(1, hanging)

	good.switchTo(weights{"v2": 100})
	assert.Len(t, s.daemon.API.Requests(hanging), 1, "the switch did not wait for the write to time out")

	release()
	stuck.awaitServing()
}

func TestForeignObjectWithOurNameIsLeftAlone(t *testing.T) {
	s := newScenario(t)
	foreign, err := s.cluster.Kube.CoreV1().Services(s.namespace).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "app-v1"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 9000}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)

	stalled := s.create("app").awaitStack("v1", zv1.ConditionStalled)

	assert.EqualValues(t, zv1.ReasonNameTaken, stalled.Reason)
	assert.Equal(t, foreign, s.service(t, "app-v1"))
}

func TestMendedStackSetRecovers(t *testing.T) {
	a := newScenario(t).create("app", version(tooLongVersion))
	a.await(zv1.ConditionStalled)
	a.assertRests()

	a.update(version("v1-0"))

	a.awaitServing()
	assert.Equal(t, []string{zv1.ConditionReady}, trueConditions(a.stackSet(t).Status.Observation))
}
