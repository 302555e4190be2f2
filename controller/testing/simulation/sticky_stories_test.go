package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func withSticky(set *v1.StackSet) { set.Spec.Release.Sticky = &v1.Sticky{} }

// pinnedVersions returns those whose cookie some route tests. Its dot is escaped only in a regular expression.
func pinnedVersions(c *Cluster) (versions []string) {
	for _, version := range []string{"v1", "v2"} {
		tests := func(obj model.Object) bool { return strings.Contains(string(change.Encode(obj)), "app-"+version+`\\`) }
		if slices.ContainsFunc(c.All(), tests) {
			versions = append(versions, version)
		}
	}
	return versions
}

func wantPinned(c *Cluster, want ...string) error {
	if got := pinnedVersions(c); !slices.Equal(got, want) {
		return fmt.Errorf("browsers are pinned to %v, want %v", got, want)
	}
	return nil
}

func (a Act) pinning(versions ...string) Act {
	return a.checking(func(s *Simulation) error { return wantPinned(s.Cluster, versions...) })
}

// keepingPins wants both pins after every write of an act.
func (a Act) keepingPins() Act {
	deed := a.Do
	a.Do = func(s *Simulation) {
		s.Always = func(c *Cluster) error { return wantPinned(c, "v1", "v2") }
		deed(s)
	}
	return a.checking(func(s *Simulation) error {
		s.Always = nil
		return nil
	})
}

func (r router) stickyStories() map[string]story {
	start := r.create(Replicas(4), Releasing(
		v1.Step{Weight: Percent(25), Approve: true}, v1.Step{Weight: Percent(75), Approve: true}), withSticky)
	ship := edit(Version("v2")).serving(Split{"v1": 75, "v2": 25}).pinning("v1", "v2")
	next := command(release.Approve, "v2").serving(Split{"v1": 25, "v2": 75}).keepingPins()
	return map[string]story{
		"a sticky canary is aborted": {Scenario{start}, Scenario{
			ship, next, command(release.Abort, "v2").then(time.Minute).in(v1.PhaseAborted).serving(Split{"v1": 100}).pinning(),
		}},
		"a sticky canary recovers and is promoted": {Scenario{start, ship, next}, Scenario{
			leaveReady("v2", 0).serving(Split{"v1": 100}).pinning(),
			heal("v2").pinning("v1", "v2"),
			command(release.Approve, "v2").then(time.Hour).in(v1.PhaseStable).serving(Split{"v2": 100}).pinning(),
		}},
	}
}

// TestMisjudgedPinsAreCaught has the daemon misread the cluster, to show that pinned requests count as traffic.
func TestMisjudgedPinsAreCaught(t *testing.T) {
	stage := bySegments.stickyStories()["a sticky canary recovers and is promoted"].stage
	overlooked := func(pin string) func(model.Object) {
		return misreading(pin, func(ingress *networkingv1.Ingress) { ingress.OwnerReferences[0].UID = "another" })
	}
	neverDeleted := misreading("app-v2-traffic-pin", func(ingress *networkingv1.Ingress) {
		ingress.DeletionTimestamp = &metav1.Time{Time: time.Unix(1, 0)}
	})
	losesPinAndPod := do(func(s *Simulation) {
		s.ReadyAtMost["app-v2"] = 2
		if s.Settle() == nil {
			s.Delete(skipper.KindIngress, "app-v2-traffic-pin")
		}
	})
	for want, test := range map[string]struct {
		plot    Act
		misread func(model.Object)
	}{
		"CapacityGate: creating Ingress default/app-v2-traffic-pin": {
			losesPinAndPod, misreading("app-v2", func(d *appsv1.Deployment) { d.Status.ReadyReplicas = d.Status.Replicas }),
		},
		"NoTrafficToDead: app-v2 has 0 of":              {leaveReady("v2", 0), neverDeleted},
		"NoTrafficToDead: app-v2 keeps pinned browsers": {command(release.Abort, "v2"), neverDeleted},
		"NoTrafficToDead: app-v1 keeps pinned browsers": {command(release.Approve, "v2"), overlooked("app-v1-traffic-pin")},
		"TeardownOrder: updating Deployment default/app-v2": {
			do(func(s *Simulation) {
				s.Command(release.Abort, "v2")
				for range 3 {
					s.Step()
					s.Now = s.Now.Add(time.Minute)
				}
			}),
			overlooked("app-v2-traffic-pin"),
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := New(Config{Options: DefaultOptions()})
			if err := s.Play(stage); err != nil {
				t.Fatal(err)
			}
			if err := s.Fork(s.Config).Play(Scenario{test.plot}); err != nil {
				t.Fatalf("the sound daemon fails: %v", err)
			}
			s.Sabotage.Misread = test.misread
			if err := s.Play(Scenario{test.plot}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a violation with %q", err, want)
			}
		})
	}
}
