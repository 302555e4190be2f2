package app

import (
	"fmt"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHandback(t *testing.T) {
	for want, edits := range map[string]edits{
		"Present [{app-b 75} {app-c 25}] false":   nil,
		"Present [{app-b 99.5} {app-c 0.5}] true": {func(f *fixture) { f.carry(Shares{0, 99.5, 0.5}) }},
		"Present [{app-b 90} {app-c 10}] false":   {withoutRelease, func(f *fixture) { f.carry(Shares{0, 90, 10}) }},
		"Ending [] false":                         {withoutRelease, func(f *fixture) { f.ask("app-c", 25) }},
		"None [] false":                           {withoutRelease, unseen},
	} {
		h := midRelease(edits...).Handback()
		if got := fmt.Sprintf("%s %v %t", h.Release, h.Traffic, h.Rounded); got != want || len(h.Obstacles) > 0 {
			t.Errorf("got %s and %v, want %s", got, h.Obstacles, want)
		}
	}
}

func TestObstacles(t *testing.T) {
	for want, edit := range map[string]func(*fixture){
		"spec.trafficPrecision":            func(f *fixture) { f.set.Spec.TrafficPrecision = 1 },
		"spec.stackLifecycle.drainSeconds": func(f *fixture) { f.set.Spec.StackLifecycle.DrainSeconds = new(int32(0)) },
		"spec.stackTemplate.onChange":      func(f *fixture) { f.set.Spec.StackTemplate.OnChange = v1.OnChangeUpdate },
		"spec.stackTemplate.spec.workload": func(f *fixture) { f.set.Spec.StackTemplate.Spec.Workload = v1.WorkloadCloneSet },
		"spec.stackTemplate.spec.group":    func(f *fixture) { f.set.Spec.StackTemplate.Spec.Group = &v1.Group{} },
		"app-a" + "spec.group":             func(f *fixture) { f.stacks[0].Spec.Group = &v1.Group{} },
		"app-a" + "spec.workload":          func(f *fixture) { f.stacks[0].Spec.Workload = v1.WorkloadCloneSet },
		"spec.stackTemplate.spec.configurationResources[].configMap": func(f *fixture) {
			f.set.Spec.StackTemplate.Spec.ConfigurationResources = []v1.ConfigurationResource{{ConfigMap: &v1.InlineConfigMap{}}}
		},
		"metadata.annotations[" + v1.AnnotationTrafficSegments + "]": func(f *fixture) {
			f.set.Annotations = map[string]string{v1.AnnotationTrafficSegments: "central"}
		},
	} {
		if got := midRelease(edit).Handback().Obstacles; len(got) != 1 || got[0].Stack+got[0].Field != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestHandbackProgress(t *testing.T) {
	for _, test := range []struct {
		edits edits
		kind  Kind
		text  string
	}{
		{edits{withoutRelease, unseen}, 0, ""},
		{edits{withoutRelease}, 0, "has not ended"},
		{edits{withoutRelease, unseen, edited}, 0, "has not ended"},
		{nil, Superseded, "is back"},
	} {
		pending, err := midRelease(test.edits...).HandbackProgress()
		wantProgress(t, pending, err, test.kind, test.text)
	}
}
