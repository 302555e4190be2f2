package simulation

import (
	"fmt"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func command(verb release.Verb, version string) Act {
	return do(func(s *Simulation) { s.Command(verb, version) })
}

func (a Act) in(phase v1.Phase) Act {
	return a.checking(func(s *Simulation) error {
		if got := s.Release(); got.Phase != phase {
			return fmt.Errorf("the phase is %s (%s), want %s", got.Phase, got.Reason, phase)
		}
		return leftovers(s)
	})
}

func (a Act) sized(want map[string]int32) Act {
	return a.checking(func(s *Simulation) error {
		for version, size := range want {
			if got := s.Size(App + "-" + version); got != size {
				return fmt.Errorf("%s has %d replicas, want %d", version, got, size)
			}
		}
		return nil
	})
}

// leftovers finds what a release that has ended must not leave behind.
func leftovers(s *Simulation) error {
	if s.Release().Plan != nil {
		return nil
	}
	for _, obj := range s.All() {
		if name := obj.GetName(); strings.Contains(name, "-traffic-") && !strings.HasSuffix(name, skipper.SegmentSuffix) {
			return fmt.Errorf("%s is left", model.KeyOf(obj))
		}
		if hpa, is := obj.(*autoscalingv2.HorizontalPodAutoscaler); is && hpa.Name != Shop {
			own := Get[*v1.Stack](s.Cluster, hpa.Name).Spec.Autoscaler
			if *hpa.Spec.MinReplicas != *own.MinReplicas || hpa.Spec.MaxReplicas != own.MaxReplicas {
				return fmt.Errorf("the HPA %s is left at %d to %d", hpa.Name, *hpa.Spec.MinReplicas, hpa.Spec.MaxReplicas)
			}
		}
	}
	return nil
}

// within keeps all workloads together to a size.
func within(limit int32) Act {
	return do(func(s *Simulation) {
		s.Always = func(c *Cluster) error {
			var sum int32
			for key := range c.objects {
				if key.Kind == model.KindStack {
					sum += c.Size(key.Name)
				}
			}
			if sum > limit {
				return fmt.Errorf("%d replicas are more than the %d that maxSurge allows", sum, limit)
			}
			return nil
		}
	})
}

func betaTesters() []v1.Match {
	return []v1.Match{{Headers: []v1.ValueMatch{{Name: "x-beta", Value: "1"}}}}
}

func (r router) releaseStories() map[string]story {
	type sizes = map[string]int32
	ship, gate := edit(Version("v2")), v1.Step{Weight: Percent(50), Approve: true}
	neverStarts := do(func(s *Simulation) { s.ReadyAtMost["app-v2"] = 0 })
	abortFrom := func(split Split) story {
		return story{
			Scenario{
				r.create(Replicas(3), Releasing(v1.Step{Weight: Percent(33), Approve: true}), MaxSurge("1")), within(4),
				ship.then(time.Minute), edit(Version("v3")).then(time.Minute), finally(split).then(5 * time.Minute),
			},
			Scenario{
				command(release.Abort, "v3").then(5 * time.Minute).
					in(v1.PhaseAborted).
					serving(Split{"v1": 100}).
					sized(sizes{"v1": 3, "v2": 0, "v3": 0}),
			},
		}
	}
	halfway := func(options ...Option) Scenario {
		return Scenario{
			r.create(append([]Option{Replicas(4), Releasing(gate)}, options...)...),
			ship.then(2 * time.Minute).serving(Split{"v1": 50, "v2": 50}),
		}
	}
	return map[string]story{
		"a canary": {
			Scenario{r.create(Replicas(4), Autoscaled(3, 8), Releasing(
				v1.Step{Replicas: Count("1"), Match: r.testers(), Mirror: r.mirror, Wait: For(time.Minute)}, gate))},
			Scenario{
				ship.in(v1.PhaseProgressing).serving(Split{"v1": 100}).sized(sizes{"v1": 4, "v2": 1}),
				do(func(*Simulation) {}).then(2*time.Minute).
					in(v1.PhasePaused).
					sized(sizes{"v2": 2}).
					without(skipper.KindIngress, "app-v2-traffic-tap"),
				command(release.Approve, "v2").in(v1.PhaseStable).serving(Split{"v2": 100}).sized(sizes{"v1": 4, "v2": 4}),
			},
		},
		"held batches on a CloneSet": {Scenario{r.create(Replicas(4), Autoscaled(2, 8), OnCloneSet, Releasing(
			v1.Step{Replicas: Count("50%")}, v1.Step{Replicas: Count("100%"), Approve: true}), Holding)}, Scenario{
			ship.in(v1.PhasePaused).serving(Split{"v1": 100}).sized(sizes{"v1": 4, "v2": 4}),
			command(release.Approve, "v2").in(v1.PhaseStable).serving(Split{"v2": 100}),
		}},
		"an abort": {
			halfway(Autoscaled(2, 8), Holding),
			Scenario{
				command(release.Abort, "v2").then(time.Minute).
					in(v1.PhaseAborted).
					serving(Split{"v1": 100}).
					sized(sizes{"v1": 4, "v2": 0}),
			},
		},
		"a deadline": {Scenario{r.create(Releasing(gate)), neverStarts}, Scenario{
			ship.then(time.Hour).in(v1.PhaseAborted).serving(Split{"v1": 100}).sized(sizes{"v2": 0}),
		}},
		"a third version": {
			halfway(),
			Scenario{
				edit(Version("v3")).then(time.Minute).
					in(v1.PhasePaused).
					serving(Split{"v1": 50, "v3": 50}).
					sized(sizes{"v2": 0, "v3": 2}),
			},
		},
		"rollbacks": {
			append(halfway(), command(release.Promote, "v2")),
			Scenario{
				command(release.Rollback, "v1").then(time.Minute).
					in(v1.PhaseRolledBack).
					serving(Split{"v1": 100}).
					sized(sizes{"v2": 0}),
				edit(Version("v1")).in(v1.PhaseStable),
			},
		},
		"an override, and the end of the plan": {halfway(), Scenario{
			finally(Split{"v1": 10, "v2": 90}).in(v1.PhasePaused).sized(sizes{"v2": 4}),
			command(release.Resume, "v2").then(time.Minute).serving(Split{"v1": 50, "v2": 50}).sized(sizes{"v2": 2}),
			edit(func(set *v1.StackSet) { set.Spec.Release = nil }).serving(Split{"v1": 50, "v2": 50}).sized(sizes{"v2": 4}),
		}},
		"an abort with a surge of one": {
			append(halfway(Replicas(3), Autoscaled(3, 8), MaxSurge("1")), within(4)),
			Scenario{
				command(release.Abort, "v2").then(5 * time.Minute).
					in(v1.PhaseAborted).
					serving(Split{"v1": 100}).
					sized(sizes{"v1": 3, "v2": 0}),
			},
		},
		// The stable Stack's second replica takes it to 66%, which leaves both others a part of a replica.
		"an abort from three even Stacks with a surge of one":   abortFrom(Split{"v1": 33, "v2": 33, "v3": 34}),
		"an abort from three uneven Stacks with a surge of one": abortFrom(Split{"v1": 60, "v2": 20, "v3": 20}),
		"a promotion with no surge": {
			Scenario{r.create(Replicas(2), OnCloneSet, Releasing(), NoSurge("1")), within(2)},
			Scenario{ship.then(5 * time.Minute).in(v1.PhaseStable).serving(Split{"v2": 100}).sized(sizes{"v1": 0, "v2": 2})},
		},
		"an abort with no surge": {append(halfway(Replicas(3), Autoscaled(3, 8), NoSurge("1")), within(3)), Scenario{
			command(release.Abort, "v2").then(5 * time.Minute).in(v1.PhaseAborted).sized(sizes{"v1": 3, "v2": 0}),
		}},
		"a promotion with a surge of one": {Scenario{r.create(Replicas(2), Releasing(), MaxSurge("1")), within(3)}, Scenario{
			ship.then(5 * time.Minute).in(v1.PhaseStable).serving(Split{"v2": 100}).sized(sizes{"v1": 0, "v2": 2}),
		}},
	}
}
