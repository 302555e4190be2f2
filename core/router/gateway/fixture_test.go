package gateway

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var noon = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// newInput returns a StackSet with a valid block, and the Stacks app-v1 and app-v2.
func newInput() *router.Input {
	c := &model.Container{StackSet: &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: "app"}}}
	feature, grpc := Router{}.Feature(), Router{Protocol: GRPC}.Feature()
	c.Options = &model.Options{
		Kinds: model.NewKinds(feature, grpc), Flags: model.DefaultValues(slices.Concat(feature.Flags, grpc.Flags)),
		ClusterDomains: []string{"example.org"},
	}
	c.StackSet.Spec.HTTPRoute = &v1.HTTPRoute{
		ParentRefs: []gwv1.ParentReference{{Name: "public"}}, Hostnames: []gwv1.Hostname{"app.example.org"}, BackendPort: 80,
	}
	for _, name := range []string{"app-v1", "app-v2"} {
		stack := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name}}
		c.Stacks = append(c.Stacks, model.Stack{Stack: stack, ServiceName: name})
	}
	return &router.Input{Container: c, Backends: make([]router.Backend, len(c.Stacks))}
}

func read(in *router.Input, live *gwv1.HTTPRoute) *route {
	var stored model.Object
	if live != nil {
		stored = live
	}
	return HTTP.readRoute(in, stored, traffic.Weights{0, traffic.Total})
}

// liveRoute returns a route at generation 2 that sends everything to app-v2.
func liveRoute(in *router.Input, answers ...gwv1.RouteParentStatus) *gwv1.HTTPRoute {
	live := &gwv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "app", Generation: 2}}
	live.Spec = specOf(in.StackSet.Spec.HTTPRoute, nil, read(in, nil).backends(traffic.Weights{0, traffic.Total}))
	live.Status.Parents = answers
	return live
}

// answer takes conditions as "Type Status Reason".
func answer(parent gwv1.ObjectName, generation int64, conditions ...string) gwv1.RouteParentStatus {
	status := gwv1.RouteParentStatus{ParentRef: gwv1.ParentReference{Name: parent}}
	for _, condition := range conditions {
		words := strings.Fields(condition)
		status.Conditions = append(status.Conditions, metav1.Condition{
			Type: words[0], Status: metav1.ConditionStatus(words[1]), Reason: words[2], ObservedGeneration: generation,
		})
	}
	return status
}

const (
	isAccepted = "Accepted True Accepted"
	isResolved = "ResolvedRefs True ResolvedRefs"
)

func newBuilder(in *router.Input) *change.Builder {
	return (&change.Scope{Container: in.Container, Clock: model.NewClock(noon)}).Builder()
}

// wantWords checks an error's or a string's text. No words stand for no objection.
func wantWords(t *testing.T, objection any, words string) {
	t.Helper()
	got := ""
	if objection != nil {
		got = fmt.Sprint(objection)
	}
	if (got == "") != (words == "") || !strings.Contains(got, words) {
		t.Errorf("got %q, want %q", got, words)
	}
}

// sticky asks for pins to app-v1, which is stable, and to app-v2.
func sticky() router.MatchAndMirror {
	return router.MatchAndMirror{Candidate: 1, Sticky: router.Sticky{Cookie: "app.version", MaxAgeSeconds: 60, Attempt: 3}}
}

// fromYAML takes the inside of a flow mapping.
func fromYAML[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), value); err != nil {
		t.Fatal(err)
	}
	return value
}
