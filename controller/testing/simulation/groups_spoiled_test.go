package simulation

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func spoiling[T model.Object](spoil func(T)) func(model.Object) error {
	return func(obj model.Object) error {
		if typed, is := obj.(T); is {
			spoil(typed)
		}
		return nil
	}
}

func spoilingRecords(spoil func(*v1.GroupStatus, *v1.GroupsStatus)) func(model.Object) error {
	return spoiling(func(stack *v1.Stack) {
		if status := stack.Status.Group; status != nil {
			for i := range status.Groups {
				spoil(&status.Groups[i], status)
			}
		}
	})
}

// TestSpoiledGroupsAreCaught shows that the stories of groups reach the checks.
func TestSpoiledGroupsAreCaught(t *testing.T) {
	for want, test := range map[string]struct {
		story string
		admit func(model.Object) error
	}{
		"WholeGroup": {"groups are created", spoiling(func(pod *corev1.Pod) { pod.Labels[v1.LabelServing] = "true" })},
		"RemovalOrder": {"groups roll with a surge", spoiling(func(pod *corev1.Pod) {
			pod.Annotations[v1.AnnotationServingChanged] = "2000-01-01T00:00:00Z"
		})},
		"UpdateBounds": {
			"groups roll with a surge",
			spoilingRecords(func(g *v1.GroupStatus, all *v1.GroupsStatus) { g.Revision = all.UpdateRevision }),
		},
		"RestartRecord": {"groups lose a worker and a leader", spoilingRecords(func(g *v1.GroupStatus, _ *v1.GroupsStatus) {
			if g.LastRestart != nil {
				g.LastRestart.NextAttempt = g.LastRestart.At
			}
		})},
		"ArmIsolation": {"groups as an arm", spoiling(func(pod *corev1.Pod) {
			if strings.Contains(pod.Name, "baseline") {
				pod.Labels[v1.LabelStackVersion] = "v1"
			}
		})},
	} {
		t.Run(want, func(t *testing.T) {
			s, story := New(Config{Options: DefaultOptions()}), bySegments.groupStories()[test.story]
			if err := s.Play(story.stage); err != nil {
				t.Fatal(err)
			}
			s.Admit = test.admit
			if err := s.Play(story.plot); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a violation of %s", err, want)
			}
		})
	}
}
