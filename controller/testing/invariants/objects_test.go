package invariants

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var (
	viaIngress  = v1.Routing{Ingress: &v1.Ingress{}}
	viaGroup    = v1.Routing{RouteGroup: &v1.RouteGroup{}}
	viaBoth     = v1.Routing{Ingress: &v1.Ingress{}, RouteGroup: &v1.RouteGroup{}}
	viaExternal = v1.Routing{ExternalIngress: &v1.ExternalIngress{}}
	ofSet       = ref("StackSet", "app")
)

type weights map[string]float64

func (w weights) names() []string { return slices.Sorted(maps.Keys(w)) }

func ref(kind, name string) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: v1.APIVersion, Kind: kind, Name: name, UID: types.UID(kind + "/" + name)}
}

func meta(kind, name string, owners ...metav1.OwnerReference) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "ns", Name: name, UID: ref(kind, name).UID, OwnerReferences: owners}
}

func stackSet(routing v1.Routing) *v1.StackSet {
	return &v1.StackSet{ObjectMeta: meta("StackSet", "app"), Spec: v1.StackSetSpec{Routing: routing}}
}

func stackOf(name string, routing v1.Routing) *v1.Stack {
	return &v1.Stack{ObjectMeta: meta("Stack", name, ofSet), Spec: v1.StackSpec{Routing: routing}}
}

// theSet and theStack name an object for edit and delete.
func theSet() *v1.StackSet           { return stackSet(v1.Routing{}) }
func theStack(name string) *v1.Stack { return stackOf(name, v1.Routing{}) }

func service(stack string) *corev1.Service {
	return &corev1.Service{ObjectMeta: meta("Service", stack, ref("Stack", stack))}
}

func deployment(stack string, replicas, ready int32) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: meta("Deployment", stack, ref("Stack", stack)),
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas},
		Status:     appsv1.DeploymentStatus{ReadyReplicas: ready, UpdatedReplicas: replicas},
	}
}

func ingressTo(metadata metav1.ObjectMeta, key, value string, services ...string) *networkingv1.Ingress {
	metadata.Annotations = map[string]string{
		key:                      value,
		v1.AnnotationManagedKeys: fmt.Sprintf(`{"annotations":[%q]}`, key),
	}
	var http networkingv1.HTTPIngressRuleValue
	for _, name := range services {
		backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: name}}
		http.Paths = append(http.Paths, networkingv1.HTTPIngressPath{Backend: backend})
	}
	rule := networkingv1.IngressRule{IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &http}}
	return &networkingv1.Ingress{
		ObjectMeta: metadata,
		Spec:       networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{rule}},
	}
}

func groupTo(metadata metav1.ObjectMeta, to weights, predicates ...string) *rgv1.RouteGroup {
	group := &rgv1.RouteGroup{ObjectMeta: metadata}
	group.Spec.Routes = []rgv1.RouteGroupRouteSpec{{Predicates: predicates}}
	for _, name := range to.names() {
		group.Spec.Backends = append(group.Spec.Backends, rgv1.RouteGroupBackend{Name: name, ServiceName: name})
		group.Spec.DefaultBackends = append(group.Spec.DefaultBackends,
			rgv1.RouteGroupBackendReference{BackendName: name, Weight: int(to[name])})
	}
	return group
}

func predicate(lo, hi float64) string { return fmt.Sprintf("TrafficSegment(%.4f, %.4f)", lo, hi) }

func rawSegment(stack, predicates string) *networkingv1.Ingress {
	return ingressTo(meta("Ingress", stack+"-traffic-segment", ref("Stack", stack)), predicateKey, predicates, stack)
}

func segment(stack string, lo, hi float64) *networkingv1.Ingress {
	return rawSegment(stack, predicate(lo, hi)+` && Method("GET")`)
}

func groupSegment(stack string, lo, hi float64) *rgv1.RouteGroup {
	metadata := meta("RouteGroup", stack+"-traffic-segment", ref("Stack", stack))
	return groupTo(metadata, weights{stack: 100}, `Method("GET")`, predicate(lo, hi))
}

func central(to weights) *networkingv1.Ingress {
	text, err := json.Marshal(to)
	if err != nil {
		panic(err)
	}
	return ingressTo(meta("Ingress", "app", ofSet), "zalando.org/backend-weights", string(text), to.names()...)
}

func centralGroup(to weights) *rgv1.RouteGroup { return groupTo(meta("RouteGroup", "app", ofSet), to) }

func (a actor) report(to weights) {
	edit(a, theSet(), func(set *v1.StackSet) {
		set.Status.Traffic = nil
		for _, name := range to.names() {
			entry := v1.ActualTraffic{StackName: name, ServiceName: name, Weight: v1.Weight(to[name])}
			set.Status.Traffic = append(set.Status.Traffic, entry)
		}
	})
}

func (a actor) reroute(routing v1.Routing) {
	edit(a, theSet(), func(set *v1.StackSet) { set.Spec.Routing = routing })
}

func forward(s *v1.Stack)   { s.Annotations = map[string]string{v1.AnnotationForward: "fwd"} }
func terminate(s *v1.Stack) { s.DeletionTimestamp = &metav1.Time{} }
