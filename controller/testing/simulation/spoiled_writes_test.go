package simulation

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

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
		"RestartRecord": {
			"groups fail while the process is down",
			spoilingRecords(func(g *v1.GroupStatus, _ *v1.GroupsStatus) {
				if g.LastRestart != nil {
					g.LastRestart.NextAttempt = g.LastRestart.At
				}
			}),
		},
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

// TestSpoiledWritesAreCaught has a webhook spoil the daemon's writes, to show that the stories reach the checks.
func TestSpoiledWritesAreCaught(t *testing.T) {
	made := 0
	for want, test := range map[string]struct {
		story string
		spoil func(model.Object)
	}{
		"Evidence: updating StackExperiment": {"a step analysis fails", func(obj model.Object) {
			if e, is := obj.(*v1.StackExperiment); is && e.Status.Phase == v1.VerdictFailed {
				e.Status.Phase = v1.VerdictSuccessful
			}
		}},
		"Evidence: updating StackSet": {"a step analysis passes", func(obj model.Object) {
			if set, is := obj.(*v1.StackSet); is && set.Status.Release.StepRun != nil {
				set.Status.Release.Step, set.Status.Release.StepRun = 2, nil
			}
		}},
		"ArmIsolation": {"a free-standing experiment", func(obj model.Object) {
			if obj.GetAnnotations()[v1.AnnotationArm] != "" {
				obj.GetLabels()[v1.LabelStackVersion] = "v1"
			}
		}},
		"NoDuplicate": {"Jobs complete", func(obj model.Object) {
			if job, is := obj.(*batchv1.Job); is && made < 2 {
				made++
				job.Name = fmt.Sprint("renamed-", made)
			}
		}},
	} {
		t.Run(want, func(t *testing.T) {
			s, story := New(Config{Options: DefaultOptions()}), bySegments.analysisStories()[test.story]
			if err := s.Play(story.stage); err != nil {
				t.Fatal(err)
			}
			s.Admit = func(obj model.Object) error {
				test.spoil(obj)
				return nil
			}
			if err := errors.Join(s.Play(story.plot), s.Leaks()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a violation of %s", err, want)
			}
		})
	}
}

// TestSpoiledHTTPRoutesAreCaught shows that the stories reach the checks of HTTPRoutes.
func TestSpoiledHTTPRoutesAreCaught(t *testing.T) {
	heldDrain := gatewayStories()["a silent gateway holds a drain"]
	for want, test := range map[string]struct {
		story story
		spoil func(*gwv1.HTTPRoute)
	}{
		"NoGap": {byGateway.switches(), func(route *gwv1.HTTPRoute) { route.Spec.Rules[0].BackendRefs[0].Name = "missing" }},
		"CapacityGate": {byGateway.trafficStories()["a version that never starts"], func(route *gwv1.HTTPRoute) {
			route.Spec.Rules[0].BackendRefs[0].Name = "app-v2"
		}},
		"which a gateway may still send requests to": {heldDrain, func(route *gwv1.HTTPRoute) {
			delete(route.Annotations, v1.AnnotationEarlierBackends)
		}},
	} {
		t.Run(want, func(t *testing.T) {
			s := New(Config{Options: DefaultOptions()})
			if err := s.Play(test.story.stage); err != nil {
				t.Fatal(err)
			}
			s.Admit = spoiling(func(route *gwv1.HTTPRoute) {
				if route.Name == App {
					test.spoil(route)
				}
			})
			if err := s.Play(test.story.plot); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a violation with %q", err, want)
			}
		})
	}
}
