package behaviour_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wantSilence lets two passes go by, which must neither write nor send an event.
func (f *fixture) wantSilence() {
	f.t.Helper()
	sent, events := len(f.Sent), len(f.Events)
	f.Step()
	f.Step()
	for _, write := range f.Sent[sent:] {
		f.t.Errorf("not at rest: %s %s", write.Verb, write.Key())
	}
	for _, event := range f.Events[events:] {
		f.t.Errorf("not at rest: event %s: %s", event.Reason, event.Message)
	}
}

// wantWeights checks the actual weights in the statuses of the StackSet and of its Stacks.
func (f *fixture) wantWeights(want sim.Split) {
	f.t.Helper()
	want = maps.Clone(want)
	maps.DeleteFunc(want, func(_ string, weight v1.Weight) bool { return weight == 0 })
	wantEqual(f.t, "status.traffic", f.Reported(), want)
	for version, weight := range want {
		wantEqual(f.t, "actualTrafficWeight of "+version, f.stack(version).Status.ActualTrafficWeight, weight)
	}
}

func (f *fixture) wantSpecTraffic(want sim.Split) {
	f.t.Helper()
	wantEqual(f.t, "spec.traffic", f.set().Spec.Traffic, sim.NewApp(sim.Traffic(want)).Spec.Traffic)
}

// wantSegments checks the bounds in every segment object of v1, v2 and so on. An empty text skips a Stack.
func (f *fixture) wantSegments(bounds ...string) {
	f.t.Helper()
	for i, text := range bounds {
		name := fmt.Sprintf("app-v%d-traffic-segment", i+1)
		var predicates []string
		if ingress := sim.Get[*networkingv1.Ingress](f.Cluster, name); ingress != nil {
			predicates = append(predicates, ingress.Annotations[keyPredicate])
		}
		if group := sim.Get[*rgv1.RouteGroup](f.Cluster, name); group != nil {
			predicates = append(predicates, group.Spec.Routes[0].Predicates...)
		}
		if text != "" {
			wantEqual(f.t, name, slices.Compact(predicates), []string{"TrafficSegment(" + text + ")"})
		}
	}
}

// wantCentral checks the weights of v1 and v2, both above zero, in the central object of a kind.
func (f *fixture) wantCentral(kind model.Kind, first, second int) {
	f.t.Helper()
	if kind == skipper.KindIngress {
		wantEqual(f.t, keyWeights, get[*networkingv1.Ingress](f, sim.App).Annotations[keyWeights],
			fmt.Sprintf(`{"app-v1":%d,"app-v2":%d}`, first, second))
		return
	}
	wantEqual(f.t, "defaultBackends", get[*rgv1.RouteGroup](f, sim.App).Spec.DefaultBackends,
		[]rgv1.RouteGroupBackendReference{{BackendName: "app-v1", Weight: first}, {BackendName: "app-v2", Weight: second}})
}

// wantAll checks the names of all objects of a kind.
func (f *fixture) wantAll(kind model.Kind, names ...string) {
	f.t.Helper()
	wantEqual(f.t, "objects of kind "+string(kind), f.names(kind), names)
}

func (f *fixture) wantExists(kind model.Kind, name string, want bool) {
	f.t.Helper()
	wantEqual(f.t, fmt.Sprint("whether there is a ", kind, " ", name), f.All().Get(kind, name) != nil, want)
}

// wantCondition checks that a condition is true, and that its message has some words.
func (f *fixture) wantCondition(obj model.Object, conditionType string, reason v1.Reason, words ...string) {
	f.t.Helper()
	condition := meta.FindStatusCondition(model.Conditions(obj), conditionType)
	if condition == nil || condition.Status != metav1.ConditionTrue || condition.Reason != string(reason) ||
		!containsAll(condition.Message, words) {
		f.t.Errorf("%s: want %s for the reason %s with the words %q, got %+v",
			obj.GetName(), conditionType, reason, words, model.Conditions(obj))
	}
}

func (f *fixture) wantStalled(obj model.Object, reason v1.Reason, words ...string) {
	f.t.Helper()
	f.wantCondition(obj, v1.ConditionStalled, reason, words...)
}

// wantHealthy checks that Ready is true, and is the only condition.
func (f *fixture) wantHealthy(obj model.Object) {
	f.t.Helper()
	conditions := model.Conditions(obj)
	if len(conditions) != 1 || !meta.IsStatusConditionTrue(conditions, v1.ConditionReady) {
		f.t.Errorf("%s: want just Ready, got %+v", obj.GetName(), conditions)
	}
}

// wantWarning checks that exactly one warning event of a reason, with some words, was sent about an object.
func (f *fixture) wantWarning(subject string, reason change.EventReason, words ...string) {
	f.t.Helper()
	count := 0
	for _, event := range f.Events {
		if event.Warning && event.Subject.GetName() == subject && event.Reason == reason &&
			containsAll(event.Message, words) {
			count++
		}
	}
	if count != 1 {
		f.t.Errorf("%s has %d warnings %s with the words %q, want 1; all warnings: %q",
			subject, count, reason, words, f.warnings())
	}
}

// wantOrder checks that the first write of each name was sent, and in this order.
func wantOrder(t *testing.T, writes []string, order ...string) {
	t.Helper()
	last := -1
	for _, write := range order {
		at := slices.Index(writes, write)
		if at <= last {
			t.Errorf("want %q in this order, got %q", order, writes)
			return
		}
		last = at
	}
}

func containsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// contractAnnotations returns an object's annotations, less those that Stackshift adds for itself.
func contractAnnotations(obj model.Object) map[string]string {
	annotations := maps.Clone(obj.GetAnnotations())
	for _, key := range []string{
		v1.AnnotationManagedKeys, v1.AnnotationTemplateHash, v1.AnnotationFrozenHash, v1.AnnotationSegmentChanged,
	} {
		delete(annotations, key)
	}
	return annotations
}
