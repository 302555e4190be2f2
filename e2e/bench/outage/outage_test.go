package outage

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/history"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
)

func at(milliseconds int) time.Time { return time.UnixMilli(int64(milliseconds)) }

func podChange(name string, ready corev1.ConditionStatus) runtime.Object {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	return pod
}

func deploymentChange(name string, ready int32) runtime.Object {
	status := appsv1.DeploymentStatus{ReadyReplicas: ready}
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: status}
}

func segmentChange(stack, bounds string) runtime.Object {
	return &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{
		Name:        stack + "-traffic-segment",
		Annotations: map[string]string{"zalando.org/skipper-predicate": "TrafficSegment(" + bounds + ")"},
	}}
}

func routeChange(name string, weight int32) runtime.Object {
	backend := gwv1.HTTPBackendRef{}
	backend.Name, backend.Weight = "app-v2", &weight
	route := &gwv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Name: name}}
	route.Spec.Rules = []gwv1.HTTPRouteRule{{BackendRefs: []gwv1.HTTPBackendRef{backend}}}
	return route
}

func TestARoundIsSplitAtTheLastPodAndTheLastRoute(t *testing.T) {
	for name, routes := range map[string][3]runtime.Object{
		"segments": {
			segmentChange("app-v0", "0.00, 0.00"), segmentChange("app-v1", "0.00, 1.00"), segmentChange("app-v2", "0.00, 0.00"),
		},
		"HTTPRoute": {routeChange("other", 0), routeChange("app", 50), routeChange("app", 0)},
	} {
		t.Run(name, func(t *testing.T) {
			changes := []history.Change{
				{At: at(100), New: podChange("a", corev1.ConditionTrue)},
				{At: at(200), New: podChange("b", corev1.ConditionFalse)},
				{At: at(210), New: deploymentChange("app-v2", 1)},
				{At: at(300), New: podChange("a", corev1.ConditionFalse)},
				{At: at(305), New: podChange("b", corev1.ConditionFalse)},
				{At: at(306), New: podChange("bystander", corev1.ConditionFalse)},
				{At: at(310), New: deploymentChange("app-v0", 0)},
				{At: at(320), New: deploymentChange("app-v2", 0)},
				{At: at(330), New: routes[0]},
				{At: at(340), New: routes[1]},
				{At: at(350), New: routes[2]},
			}
			line := timeline{set: "app", stack: "app-v2", pods: []string{"a", "b"}, fault: at(50)}

			require.ErrorContains(t, line.read(changes[:3]), "pod a is not reported unready")
			require.ErrorContains(t, line.read(changes[:10]), "still give app-v2 a share")
			require.NoError(t, line.read(changes))

			assert.Equal(t, Round{
				Noticing: 250 * time.Millisecond, Routing: 50 * time.Millisecond, Following: 150 * time.Millisecond,
				FromWorkload: new(30 * time.Millisecond),
				LostNoticing: 3, LostRouting: 1, LostFollowing: 2,
			}, line.round([]time.Time{at(60), at(70), at(299), at(301), at(351), at(500)}))
			assert.Zero(t, line.round([]time.Time{at(60)}).Following)
		})
	}
}

func TestOneSlowRoundIsAMiss(t *testing.T) {
	const target = 100 * time.Millisecond
	results := Results{{Name: "group-skipper", Rounds: []Round{
		{Routing: target / 2, Following: time.Second, LostRouting: 1},
		{Routing: target, LostFollowing: 5},
		{Routing: 2 * target},
	}}}

	assert.EqualError(t, results.Misses(target),
		"round 3 of group-skipper took 200ms to write the route, and the target is 100ms")
	assert.NoError(t, results.Misses(2*target))
	table := results.Table().Markdown()
	assert.Contains(t, table, "route written, p50 | 100 ms |")
	assert.Contains(t, table, "route written, maximum | 200 ms |")
	assert.Contains(t, table, "in a round, mean | 2.00 |")
	assert.NotContains(t, table, "Workload")
}

func TestEachBadOptionIsNamed(t *testing.T) {
	o := Options{Cases: []string{"none"}, Routers: []string{""}, Fault: "hang"}
	for _, flag := range []string{"--cases", "--routers", "--fault", "--rounds", "--rate", "--target"} {
		assert.ErrorContains(t, o.Validate(), flag)
	}
	o = Options{Cases: Cases(), Routers: Routers(), Fault: realnode.Unready, Rounds: 1, Rate: 1, Target: 1}
	assert.NoError(t, o.Validate())
}
