package scenarios

import (
	"context"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var (
	stacks      = zv1.SchemeGroupVersion.WithResource("stacks")
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	services    = corev1.SchemeGroupVersion.WithResource("services")
	pods        = corev1.SchemeGroupVersion.WithResource("pods")
	ingresses   = networkingv1.SchemeGroupVersion.WithResource("ingresses")
	hpas        = autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers")
)

type getter[T any] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
}

func get[T any](ctx context.Context, t require.TestingT, from getter[T], name string) T {
	object, err := from.Get(ctx, name, metav1.GetOptions{})
	require.NoError(t, err)
	return object
}

func (s *scenario) stack(t require.TestingT, name string) *zv1.Stack {
	return get(s.t.Context(), t, s.cluster.Zalando.ZalandoV1().Stacks(s.namespace), name)
}

func (s *scenario) deployment(t require.TestingT, name string) *appsv1.Deployment {
	return get(s.t.Context(), t, s.cluster.Kube.AppsV1().Deployments(s.namespace), name)
}

func (s *scenario) pod(t require.TestingT, name string) *corev1.Pod {
	return get(s.t.Context(), t, s.cluster.Kube.CoreV1().Pods(s.namespace), name)
}

func (s *scenario) service(t require.TestingT, name string) *corev1.Service {
	return get(s.t.Context(), t, s.cluster.Kube.CoreV1().Services(s.namespace), name)
}

func (s *scenario) ingress(t require.TestingT, name string) *networkingv1.Ingress {
	return get(s.t.Context(), t, s.cluster.Kube.NetworkingV1().Ingresses(s.namespace), name)
}

func (s *scenario) hpa(t require.TestingT, name string) *autoscalingv2.HorizontalPodAutoscaler {
	return get(s.t.Context(), t, s.cluster.Kube.AutoscalingV2().HorizontalPodAutoscalers(s.namespace), name)
}

// names lists the namespace's objects of one resource, sorted.
func (s *scenario) names(t require.TestingT, resource schema.GroupVersionResource) []string {
	list, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	var names []string
	for _, item := range list.Items {
		names = append(names, item.GetName())
	}
	return names
}

// awaitEvent returns the first event with a reason, about an object, whose
// message contains text.
func (s *scenario) awaitEvent(object, reason, text string) (found corev1.Event) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		events, err := s.cluster.Kube.CoreV1().Events(s.namespace).List(s.t.Context(), metav1.ListOptions{
			FieldSelector: "involvedObject.name=" + object,
		})
		require.NoError(t, err)
		var seen []string
		for _, event := range events.Items {
			if event.Reason == reason && strings.Contains(event.Message, text) {
				found = event
				return
			}
			seen = append(seen, event.Reason+": "+event.Message)
		}
		t.Errorf("%s has no event %s with %q, only:\n%s", object, reason, text, last(20, seen))
	})
	return found
}

// requireCondition returns a condition that must be true, for a status that
// must describe the object's present generation.
func requireCondition(t require.TestingT, object metav1.Object, status zv1.Observation, kind string) metav1.Condition {
	require.Equal(t, object.GetGeneration(), status.ObservedGeneration, "observedGeneration of %s", object.GetName())
	require.True(t, meta.IsStatusConditionTrue(status.Conditions, kind),
		"%s is not %s: %+v", object.GetName(), kind, status.Conditions)
	return *meta.FindStatusCondition(status.Conditions, kind)
}

// trueConditions lists the types of the conditions that hold.
func trueConditions(status zv1.Observation) (kinds []string) {
	for _, condition := range status.Conditions {
		if condition.Status == metav1.ConditionTrue {
			kinds = append(kinds, condition.Type)
		}
	}
	return kinds
}

// last prints the last n items, one a line.
func last[T any](n int, items []T) string {
	var text strings.Builder
	for _, item := range items[max(0, len(items)-n):] {
		fmt.Fprintln(&text, item)
	}
	return text.String()
}
