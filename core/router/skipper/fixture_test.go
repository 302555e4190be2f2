package skipper

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var noon = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

func viaIngress() v1.Routing {
	return v1.Routing{Ingress: &v1.Ingress{Hosts: []string{"app.example.org"}, BackendPort: intstr.FromInt32(80)}}
}

func viaGroup() v1.Routing {
	routes := []rgv1.RouteGroupRouteSpec{{PathSubtree: "/"}}
	return v1.Routing{RouteGroup: &v1.RouteGroup{Hosts: []string{"app.example.org"}, BackendPort: 80, Routes: routes}}
}

func viaBoth() v1.Routing {
	return v1.Routing{Ingress: viaIngress().Ingress, RouteGroup: viaGroup().RouteGroup}
}

// fixture is the StackSet app with the Stacks app-v1 and app-v2. Each has its own copy of the blocks.
type fixture struct {
	*router.Input
	first, second *model.Stack
}

func newFixture(blocks func() v1.Routing) fixture {
	feature := Router{}.Feature()
	c := &model.Container{StackSet: &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: "app"}}}
	c.Owner = c.StackSet
	c.StackSet.Spec.Routing = blocks()
	c.Options = &model.Options{
		Kinds: model.NewKinds(feature), Flags: model.DefaultValues(feature.Flags), SourceSwitchTTL: time.Minute,
	}
	c.Options.Flags.Turn(FlagRouteGroups, true)
	for _, name := range []string{"app-v1", "app-v2"} {
		stack := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Namespace: "my-shop", Name: name}}
		stack.Spec.Routing = blocks()
		c.Stacks = append(c.Stacks, model.Stack{Stack: stack, ServiceName: name})
	}
	return fixture{&router.Input{Container: c, Backends: make([]router.Backend, 2)}, &c.Stacks[0], &c.Stacks[1]}
}

func (f fixture) setMode(mode string) {
	f.StackSet.Annotations = map[string]string{v1.AnnotationTrafficSegments: mode}
}

// addIngress gives a Stack a segment with bounds such as "0, 0.3". No bounds add none.
func addIngress(s *model.Stack, bounds string) {
	if bounds != "" {
		s.Owned = append(s.Owned, &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{
			Name: s.Name + SegmentSuffix, Annotations: map[string]string{annotationPredicate: "TrafficSegment(" + bounds + ")"},
		}})
	}
}

// addGroup is addIngress for a RouteGroup.
func addGroup(s *model.Stack, bounds string) {
	if bounds != "" {
		group := &rgv1.RouteGroup{ObjectMeta: metav1.ObjectMeta{Name: s.Name + SegmentSuffix}}
		group.Spec.Routes = []rgv1.RouteGroupRouteSpec{{Predicates: []string{"TrafficSegment(" + bounds + ")"}}}
		s.Owned = append(s.Owned, group)
	}
}

// centralMeta says that the object was written in the second before noon.
func centralMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: "app", Annotations: map[string]string{v1.AnnotationUpdated: "2026-01-01T11:59:59Z"}}
}

func (f fixture) addCentralIngress(weights string) {
	ingress := &networkingv1.Ingress{ObjectMeta: centralMeta()}
	ingress.Annotations["zalando.org/backend-weights"] = weights
	f.Owned = append(f.Owned, ingress)
}

func (f fixture) addCentralGroup(first, second int) {
	group := &rgv1.RouteGroup{ObjectMeta: centralMeta()}
	group.Spec.DefaultBackends = []rgv1.RouteGroupBackendReference{
		{BackendName: "app-v1", Weight: first}, {BackendName: "app-v2", Weight: second},
	}
	f.Owned = append(f.Owned, group)
}

// read takes status.traffic to give the Stacks 29% and 71%.
func (f fixture) read() *routes {
	return readRoutes(f.Input, router.Role{Assumed: traffic.Weights{2900, 7100}})
}

func (f fixture) builder() *change.Builder {
	return (&change.Scope{Container: f.Container, Clock: model.NewClock(noon)}).Builder()
}

func steady(weight traffic.Weight) router.Share {
	return router.Share{Weight: weight, Ungated: weight, Serving: weight > 0}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wantWords takes no words to mean no text.
func wantWords(t *testing.T, got, words string) {
	t.Helper()
	if (got == "") != (words == "") || !strings.Contains(got, words) {
		t.Errorf("got %q, want %q", got, words)
	}
}

func findingsOf(b *change.Builder) string {
	var messages []string
	for _, finding := range b.Findings {
		messages = append(messages, finding.Message)
	}
	return strings.Join(messages, "\n")
}
