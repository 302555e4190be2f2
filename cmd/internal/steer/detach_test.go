package steer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestDetachLeavesWhatCarriesRequests(t *testing.T) {
	part := func(kind, name string, owner types.UID) model.Object {
		stub := &model.Stub{TypeMeta: metav1.TypeMeta{Kind: kind}, ObjectMeta: metav1.ObjectMeta{Name: name}}
		if stub.Annotations = map[string]string{v1.AnnotationStackGeneration: "1"}; owner != "" {
			stub.OwnerReferences = []metav1.OwnerReference{{UID: owner}}
		}
		return stub
	}
	takenOver := part("Service", "shop", "set")
	takenOver.SetLabels(map[string]string{v1.LabelBorrowedBy: "app"})
	parts := model.Objects{part("Service", "app-b", "app-b"), part("Service", "app-c", "app-c")}
	unrouted := func(f *viewtest.Fixture) { f.Set.Spec.Ingress = nil }
	for name, test := range map[string]struct {
		edit           func(*viewtest.Fixture)
		parts          model.Objects
		removals, left string
	}{
		"routes": {
			func(*viewtest.Fixture) {},
			append(model.Objects{part("HTTPRoute", "app", "set"), part("StackExperiment", "run", "set"), takenOver}, parts...),
			"run app-a app-b app-c(Orphan) app(Orphan)", "httproute/app service/app-c",
		},
		"no router": {unrouted, parts, "app-a app-b app-c app", ""},
		"only spec.service": {
			func(f *viewtest.Fixture) { f.Set.Spec.Ingress, f.Set.Spec.Service = nil, &v1.SharedService{} },
			append(model.Objects{part("Service", "app", "set")}, parts...), "app-a app-b app-c app(Orphan)", "service/app",
		},
		"after an interruption": {
			func(f *viewtest.Fixture) { f.Stacks = nil },
			model.Objects{part("Service", "app-c", ""), part("StackExperiment", "own", "")}, "app(Orphan)", "service/app-c",
		},
	} {
		d := NewDetach(viewtest.Referring("c", viewtest.GivenBack, viewtest.Promoted, test.edit), test.parts)
		var removals []string
		for _, removal := range d.Removals {
			text := fmt.Sprintf("%s(%s)", removal.Object.GetName(), removal.Policy)
			removals = append(removals, strings.TrimSuffix(text, "(Background)"))
		}
		got := []string{strings.Join(removals, " "), strings.Join(d.Left, " ")}
		if diff := cmp.Diff([]string{test.removals, test.left}, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestVerbsThatAReferencedWorkloadHasNoUseFor(t *testing.T) {
	a := viewtest.Referring("c", nil, viewtest.Promoted)
	_, err := NewRestart(a, nil, true, time.Unix(0, 0))
	if failure.KindOf(err) != failure.Refused || !strings.Contains(err.Error(), "kubectl patch cloneset shop") {
		t.Errorf("restart gives %v", err)
	}
	h := NewHandback(a)
	if h.Release != ReleaseKept || len(h.Obstacles) != 1 || !strings.Contains(h.Obstacles[0].Remedy, "detach") {
		t.Errorf("handback gives %+v", h)
	}
}
