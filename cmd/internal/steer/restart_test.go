package steer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestRestart(t *testing.T) {
	const recreate, noHook = `strategy: {type: Recreate}`, `podTemplate: {spec: {containers: []}}`
	cloneSet := func(strategy string) string {
		return `workload: CloneSet, cloneSet: {updateStrategy: {` + strategy + `}}`
	}
	// The spec and the size are those of every Stack. app-a is idle, app-b is stable and app-c is on trial.
	for _, test := range []struct {
		spec  string
		size  int32
		names string
		force bool
		want  string
	}{
		{``, 1, "", false, "[app-a app-b app-c] []"},
		{``, 1, "c app-b c", false, "[app-b app-c] []"},
		{``, 1, "d", false, `has no Stack "d"`},
		{``, 0, "", false, "no Stack of StackSet app has pods"},
		{``, 0, "a", false, "runs no pods of Stack app-a"},
		{noHook, 2, "a b", false, "[app-a app-b] [the pods of Stack app-b have no preStop"},
		{noHook + `, group: {}`, 2, "b", false, "[app-b] []"},
		{recreate, 2, "", false, "stop all pods of Stack app-b at once: change spec.strategy"},
		{recreate, 2, "a", false, "[app-a] []"},
		{recreate, 2, "b", true, "[app-b] [a restart would stop all pods"},
		{`strategy: {rollingUpdate: {maxSurge: 0}}`, 1, "b", false, "stop all pods"},
		{`strategy: {rollingUpdate: {maxUnavailable: 3}}`, 4, "b", false, "[app-b] []"},
		{`strategy: {rollingUpdate: {maxUnavailable: 3}}`, 4, "c", false, "3 of the 4 pods of Stack app-c at once, which"},
		{`workload: CloneSet`, 1, "b", false, "stop all pods"},
		{cloneSet(`maxSurge: 1`), 1, "b", false, "[app-b] []"},
		{cloneSet(`paused: true`), 2, "a", false, "leave 2 of the 2 pods"},
		{cloneSet(`type: InPlaceOnly`), 2, "b", true, "lets no pod be replaced"},
		{`group: {}`, 1, "b", false, "stop all groups of Stack app-b at once: change spec.group.rollingUpdate"},
		{`group: {}`, 2, "c", false, "[app-c] []"},
		{`group: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}`, 1, "b", false, "[app-b] []"},
		{`group: {rollingUpdate: {partition: 1}}`, 3, "b", false, "leave 1 of the 3 groups"},
	} {
		a := viewtest.MidRelease(func(f *viewtest.Fixture) {
			f.Set.Status.Release.Health = &v1.HealthStatus{}
			for _, stack := range f.Stacks {
				stack.Status.DesiredReplicas = test.size
				hooks := &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{}}
				stack.Spec.PodTemplate.Spec.Containers = []corev1.Container{{Lifecycle: hooks}}
				if err := yaml.UnmarshalStrict([]byte("{"+test.spec+"}"), &stack.Spec); err != nil {
					t.Fatal(err)
				}
			}
		})
		restart, err := NewRestart(a, strings.Fields(test.names), test.force, time.Time{})
		if got := fmt.Sprint(restart.Stacks, restart.Risks, err); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestARestartLeavesASplitServiceSomePods(t *testing.T) {
	a := viewtest.MidRelease(func(f *viewtest.Fixture) {
		f.Set.Spec.Service = &v1.SharedService{Split: v1.SplitReplicas}
		for _, stack := range f.Stacks {
			stack.Status.DesiredReplicas = 1
		}
	})
	for _, test := range []struct {
		names string
		force bool
		want  string
	}{
		{"", false, "restart one Stack at a time"},
		{"b c", false, "restart one Stack at a time"},
		{"a b", false, "[app-a app-b]"},
		{"b c", true, "[app-b app-c] [during a split"},
	} {
		restart, err := NewRestart(a, strings.Fields(test.names), test.force, time.Time{})
		if got := fmt.Sprint(restart.Stacks, restart.Risks, err); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
