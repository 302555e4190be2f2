package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func leaveReady(version string, units int32) Act {
	return do(func(s *Simulation) { s.ReadyAtMost[App+"-"+version] = units })
}

func heal(version string) Act {
	return do(func(s *Simulation) { delete(s.ReadyAtMost, App+"-"+version) })
}

func watching(set *v1.StackSet) { set.Spec.Release.Watch = &v1.Watch{Duration: *For(10 * time.Minute)} }

func (r router) healthStories() map[string]story {
	type sizes = map[string]int32
	ship, step := edit(Version("v2")), v1.Step{Weight: Percent(75), Match: r.testers(), Approve: true}
	canary := Scenario{r.create(Replicas(4), Releasing(step)), ship}
	watched := Scenario{r.create(Releasing(), watching)}
	back, shared := Split{"v1": 100}, Split{"v1": 25, "v2": 75}
	dies, recovers := leaveReady("v2", 0).serving(back), heal("v2").serving(shared)
	failingOver := func(set *v1.StackSet) { set.Spec.Failover = true }
	return map[string]story{
		"a candidate fails too often": {canary, Scenario{
			dies, recovers, dies, recovers, dies.then(time.Minute).in(v1.PhaseAborted),
		}},
		"an abort to a Stack that is short": {append(canary, leaveReady("v1", 1)), Scenario{
			command(release.Abort, "v2").serving(shared),
			leaveReady("v1", 2).then(time.Minute).serving(back).in(v1.PhaseAborted),
		}},
		"a watch passes": {watched, Scenario{ship.in(v1.PhaseWatching), idle().then(time.Hour).in(v1.PhaseStable)}},
		"a watch fails":  {append(watched, ship), Scenario{dies.then(time.Minute).in(v1.PhaseRolledBack)}},
		"a first Stack gives way": {Scenario{leaveReady("v1", 0)}, Scenario{
			r.create(Releasing(step)).serving(Split{}), ship.then(time.Minute).serving(Split{"v2": 100}).in(v1.PhaseStable),
		}},
		"more replicas in a pause": {canary, Scenario{edit(Replicas(8)).sized(sizes{"v1": 8, "v2": 6})}},
		"a failover": {
			Scenario{r.create(failingOver), ship, finally(shared), leaveReady("v1", 1)}, Scenario{dies, recovers},
		},
	}
}

// misreading has the daemon see one kind of object other than it is.
func misreading[T model.Object](name string, spoil func(T)) func(model.Object) {
	return func(obj model.Object) {
		if typed, is := obj.(T); is && obj.GetName() == name {
			spoil(typed)
		}
	}
}

func misreadingRelease(spoil func(*v1.ReleaseStatus)) func(model.Object) {
	return misreading(App, func(set *v1.StackSet) {
		if set.Status.Release != nil {
			spoil(set.Status.Release)
		}
	})
}

// TestMisjudgedHealthIsCaught has the daemon misread the cluster, to show that each check of health can fail.
func TestMisjudgedHealthIsCaught(t *testing.T) {
	stories := bySegments.healthStories()
	canary := stories["a candidate fails too often"].stage
	blindTo := func(name string) func(model.Object) {
		return misreading(name, func(d *appsv1.Deployment) { d.Status.ReadyReplicas = d.Status.Replicas })
	}
	forgetsLosses := misreadingRelease(func(status *v1.ReleaseStatus) { status.Health = nil })
	lost := slices.Concat(canary, Scenario{leaveReady("v2", 0)})
	dies, recovers := leaveReady("v2", 0), heal("v2")
	for want, test := range map[string]struct {
		story   story
		misread func(model.Object)
	}{
		"NoTrafficToDead: app-v2 has 0 of 3": {story{canary, Scenario{dies}}, blindTo("app-v2")},
		"which has lost its health":          {story{lost, Scenario{recovers}}, forgetsLosses},
		"moves the release on":               {story{lost, Scenario{command(release.Approve, "v2")}}, forgetsLosses},
		"NoFlap: updating StackSet default/app withdraws": {
			story{canary, Scenario{idle()}}, misreading("app-v2", func(d *appsv1.Deployment) { d.Status.ReadyReplicas = 0 }),
		},
		"come back from failure 3": {
			story{canary, Scenario{dies, recovers, dies, recovers, dies, recovers}},
			misreadingRelease(func(status *v1.ReleaseStatus) { status.Health.Losses = 0 }),
		},
		"ReadyMeansServing: app is Ready": {story{canary[:1], Scenario{leaveReady("v1", 0)}}, blindTo("app-v1")},
		"calls it Ready": {
			story{Scenario{create(), leaveReady("v1", 0)}, Scenario{idle()}},
			blindTo("app-v1"),
		},
		"CapacityGate: updating Ingress default/app-v1": {
			story{slices.Concat(canary, Scenario{leaveReady("v1", 1)}), Scenario{command(release.Abort, "v2")}},
			misreading("app-v1", func(d *appsv1.Deployment) { d.Status.ReadyReplicas = 2 }),
		},
		"routes the first Stack": {stories["a first Stack gives way"], blindTo("app-v1")},
		"FailedStaysSmall": {
			story{slices.Concat(canary, Scenario{command(release.Abort, "v2")}), Scenario{idle()}},
			misreadingRelease(func(status *v1.ReleaseStatus) { status.History[1].Outcome = v1.OutcomeReplaced }),
		},
		"before the end of its watch": {
			story{stories["a watch fails"].stage, Scenario{idle().then(time.Minute)}},
			misreadingRelease(func(status *v1.ReleaseStatus) { status.StepRoutedAt = &metav1.Time{Time: time.Unix(1, 0)} }),
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := New(Config{Options: DefaultOptions()})
			if err := s.Play(test.story.stage); err != nil {
				t.Fatal(err)
			}
			if err := s.Fork(s.Config).Play(test.story.plot); err != nil {
				t.Fatalf("the sound daemon fails: %v", err)
			}
			s.Sabotage.Misread = test.misread
			if err := s.Play(test.story.plot); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a violation with %q", err, want)
			}
		})
	}
}
