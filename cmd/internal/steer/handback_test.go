package steer

import (
	"fmt"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHandback(t *testing.T) {
	for want, edits := range map[string]edits{
		"Present [{app-b 75} {app-c 25}] false":   nil,
		"Present [{app-b 99.5} {app-c 0.5}] true": {func(f *viewtest.Fixture) { f.Carry(view.Shares{0, 99.5, 0.5}) }},
		"Present [{app-b 90} {app-c 10}] false": {
			viewtest.WithoutRelease, func(f *viewtest.Fixture) { f.Carry(view.Shares{0, 90, 10}) },
		},
		"Ending [] false": {
			viewtest.WithoutRelease, func(f *viewtest.Fixture) { f.Ask("app-c", 25) },
		},
		"None [] false": {viewtest.WithoutRelease, viewtest.Unseen},
	} {
		h := NewHandback(viewtest.MidRelease(edits...))
		if got := fmt.Sprintf("%s %v %t", h.Release, h.Traffic, h.Rounded); got != want || len(h.Obstacles) > 0 {
			t.Errorf("got %s and %v, want %s", got, h.Obstacles, want)
		}
	}
}

func TestObstacles(t *testing.T) {
	for want, edit := range map[string]func(*viewtest.Fixture){
		"spec.httpRoute": func(f *viewtest.Fixture) { f.Set.Spec.HTTPRoute = &v1.HTTPRoute{} },
		"spec.replicas":  func(f *viewtest.Fixture) { f.Set.Spec.Replicas = new(int32(2)) },
		"app-a" + "status.stopped": func(f *viewtest.Fixture) {
			f.Set.Spec.Release = &v1.Release{Split: v1.SplitReplicas}
			f.Stacks[0].Status.Stopped = true
		},
		"spec.failover":          func(f *viewtest.Fixture) { f.Set.Spec.Failover = true },
		"spec.notify":            func(f *viewtest.Fixture) { f.Set.Spec.Notify = []v1.Subscription{{Receiver: "ops"}} },
		"spec.trafficPrecision":  func(f *viewtest.Fixture) { f.Set.Spec.TrafficPrecision = 1 },
		"spec.routeEdits":        func(f *viewtest.Fixture) { f.Set.Spec.RouteEdits = v1.RouteEditsAllStacks },
		"spec.ingress.className": func(f *viewtest.Fixture) { f.Set.Spec.Ingress = &v1.Ingress{ClassName: "edge"} },
		"spec.ingress.tls": func(f *viewtest.Fixture) {
			f.Set.Spec.Ingress = &v1.Ingress{TLS: []networkingv1.IngressTLS{{SecretName: "certificate"}}}
		},
		"app-a" + "spec.ingress.paths": func(f *viewtest.Fixture) {
			f.Stacks[0].Spec.Ingress = &v1.Ingress{Paths: []v1.IngressPath{{Path: "/"}}}
		},
		"app-a" + "metadata.annotations[" + v1.AnnotationOverlay + "]": func(f *viewtest.Fixture) {
			metav1.SetMetaDataAnnotation(&f.Stacks[0].ObjectMeta, v1.AnnotationOverlay, "{}")
		},
		"spec.stackLifecycle.drainSeconds": func(f *viewtest.Fixture) {
			f.Set.Spec.StackLifecycle.DrainSeconds = new(int32(0))
		},
		"spec.stackTemplate.onChange": func(f *viewtest.Fixture) {
			f.Set.Spec.StackTemplate.OnChange = v1.OnChangeUpdate
		},
		"spec.stackTemplate.spec.workload": func(f *viewtest.Fixture) {
			f.Set.Spec.StackTemplate.Spec.Workload = v1.WorkloadCloneSet
		},
		"spec.stackTemplate.spec.group": func(f *viewtest.Fixture) { f.Set.Spec.StackTemplate.Spec.Group = &v1.Group{} },
		"app-a" + "spec.group":          func(f *viewtest.Fixture) { f.Stacks[0].Spec.Group = &v1.Group{} },
		"app-a" + "spec.workload":       func(f *viewtest.Fixture) { f.Stacks[0].Spec.Workload = v1.WorkloadCloneSet },
		"spec.stackTemplate.spec.configurationResources[].configMap": func(f *viewtest.Fixture) {
			f.Set.Spec.StackTemplate.Spec.ConfigurationResources = []v1.ConfigurationResource{{ConfigMap: &v1.InlineConfigMap{}}}
		},
		"metadata.annotations[" + v1.AnnotationTrafficSegments + "]": func(f *viewtest.Fixture) {
			f.Set.Annotations = map[string]string{v1.AnnotationTrafficSegments: "central"}
		},
	} {
		if got := NewHandback(viewtest.MidRelease(edit)).Obstacles; len(got) != 1 || got[0].Stack+got[0].Field != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
