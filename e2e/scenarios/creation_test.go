package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestStackSetGetsAStackWithItsObjects(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", replicas(2))

	selector := map[string]string{"stackset": "app", "stack-version": "v1"}
	labels := map[string]string{"stackset": "app", "stack-version": "v1", "application": "app"}
	stack := s.stack(t, "app-v1")
	assert.Equal(t, labels, stack.Labels)
	assert.Equal(t,
		[]metav1.OwnerReference{{APIVersion: "zalando.org/v1", Kind: "StackSet", Name: "app", UID: a.stackSet(t).UID}},
		stack.OwnerReferences)

	deployment, service := s.deployment(t, "app-v1"), s.service(t, "app-v1")
	own, segment := s.ingress(t, "app-v1"), s.ingress(t, "app-v1-traffic-segment")
	for _, object := range []metav1.Object{deployment, service, own, segment} {
		assert.Equal(t, labels, object.GetLabels())
		assert.Equal(t, "1", object.GetAnnotations()["stackset-controller.zalando.org/stack-generation"])
		assert.Equal(t,
			[]metav1.OwnerReference{{APIVersion: "zalando.org/v1", Kind: "Stack", Name: "app-v1", UID: stack.UID}},
			object.GetOwnerReferences())
	}

	assert.Equal(t, new(int32(2)), deployment.Spec.Replicas)
	assert.Equal(t, selector, deployment.Spec.Selector.MatchLabels)
	assert.Equal(t, labels, deployment.Spec.Template.Labels)
	assert.Equal(t, selector, service.Spec.Selector)
	assert.Equal(t,
		[]corev1.ServicePort{{Name: "port-0-0", Protocol: "TCP", Port: appPort, TargetPort: intstr.FromInt32(appPort)}},
		service.Spec.Ports)
	assert.Equal(t, []networkingv1.IngressRule{rule("app-v1.example.org", "app-v1")}, own.Spec.Rules)
	assert.Equal(t, []networkingv1.IngressRule{rule(a.host, "app-v1")}, segment.Spec.Rules)
	assert.Equal(t, "TrafficSegment(0.00, 1.00)", segment.Annotations["zalando.org/skipper-predicate"])
	assert.Empty(t, s.names(t, hpas))
	a.assertServed(weights{"v1": 100})
}

func rule(host, service string) networkingv1.IngressRule {
	return networkingv1.IngressRule{Host: host, IngressRuleValue: networkingv1.IngressRuleValue{
		HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
			PathType: new(networkingv1.PathTypeImplementationSpecific),
			Backend: networkingv1.IngressBackend{
				Service: &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: appPort}},
			},
		}}},
	}}
}

func TestNewVersionAnswersOnlyOnItsOwnHost(t *testing.T) {
	s := newScenario(t)
	// A Stack's own host leaves out the namespace, so the name must be unique.
	a := s.deploy(s.namespace)
	a.ship("v2")

	s.eventually(func(t *assert.CollectT) {
		assert.Equal(t, map[string]int{"v2": 10}, s.sample(t, a.name+"-v2.example.org", 10).Served)
	})
	assert.Equal(t, "TrafficSegment(0.00, 0.00)",
		s.ingress(t, a.name+"-v2-traffic-segment").Annotations["zalando.org/skipper-predicate"])
	a.assertServed(weights{"v1": 100})
}

func TestDeletedSegmentComesBack(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	a.switchTo(weights{"v1": 70, "v2": 30})

	require.NoError(t, s.cluster.Kube.NetworkingV1().Ingresses(s.namespace).
		Delete(t.Context(), "app-v2-traffic-segment", metav1.DeleteOptions{}))

	s.eventually(func(t *assert.CollectT) {
		assert.Equal(t, "TrafficSegment(0.70, 1.00)",
			s.ingress(t, "app-v2-traffic-segment").Annotations["zalando.org/skipper-predicate"])
	})
	a.assertServed(weights{"v1": 70, "v2": 30})
}
