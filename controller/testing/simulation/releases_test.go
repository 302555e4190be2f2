package simulation

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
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
		if hpa, is := obj.(*autoscalingv2.HorizontalPodAutoscaler); is {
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
				v1.Step{Replicas: Count("1"), Match: betaTesters(), Mirror: r.mirror, Wait: For(time.Minute)}, gate))},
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
		"a promotion with a surge of one": {Scenario{r.create(Replicas(2), Releasing(), MaxSurge("1")), within(3)}, Scenario{
			ship.then(5 * time.Minute).in(v1.PhaseStable).serving(Split{"v2": 100}).sized(sizes{"v1": 0, "v2": 2}),
		}},
	}
}

// TestEveryReleaseEnds gives random plans random commands, edits and faults. Once those stop,
// each release must end or wait for a person, leave nothing behind, and never have written the spec.
func TestEveryReleaseEnds(t *testing.T) {
	t.Parallel()
	endings := map[v1.Phase]int{}
	for run := range uint64(*runs * 20) {
		s, log := chaos(rand.New(rand.NewPCG(*seed+run, 1)))
		err := errors.Join(s.Wait(3*time.Hour), s.Err(), leftovers(s), ended(s))
		for _, sent := range s.Sent {
			if sent.Verb == change.Update && sent.Key().Kind == model.KindStackSet {
				err = errors.Join(err, errors.New("the StackSet's spec was written"))
			}
		}
		if err != nil {
			t.Fatalf("with -seed %d: %v\n%s\n%s",
				*seed+run, err, strings.Join(log, "\n"), change.Encode(Get[*v1.StackSet](s.Cluster, App).Status))
		}
		endings[s.Release().Phase]++
	}
	if t.Log(endings); len(endings) < 3 {
		t.Errorf("the runs end only in %v", slices.Collect(maps.Keys(endings)))
	}
}

func ended(s *Simulation) error {
	status, conditions := s.Release(), Get[*v1.StackSet](s.Cluster, App).Status.Conditions
	switch status.Phase {
	case v1.PhaseStable, v1.PhaseAborted, v1.PhaseRolledBack:
		if want := (Split{status.Stable[len(App)+1:]: 100}); !maps.Equal(s.Reported(), want) {
			return fmt.Errorf("the weights are %v, want %v", s.Reported(), want)
		}
		return nil
	case v1.PhasePaused:
		if meta.IsStatusConditionTrue(conditions, v1.ConditionPaused) {
			return nil
		}
	default:
	}
	return fmt.Errorf("the release is left in %s", status.Phase)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomPlan(random *rand.Rand, trials, surge bool) Option {
	steps := make([]v1.Step, random.IntN(4))
	for i := range steps {
		steps[i] = v1.Step{
			Weight:   pick(random, nil, Percent(0), Percent(0.5), Percent(25), Percent(75), Percent(100)),
			Replicas: pick(random, nil, nil, Count("1"), Count("50%"), Count("100%")),
			Wait:     pick(random, nil, For(20*time.Second)),
			Approve:  random.IntN(3) == 0,
		}
		if trials {
			steps[i].Match, steps[i].Mirror = pick(random, nil, betaTesters()), pick[v1.Weight](random, 0, 0, 20)
		}
	}
	autoscaling := pick(random, v1.AutoscalingFloor, v1.AutoscalingHold)
	return func(set *v1.StackSet) {
		if set.Spec.Release = (&v1.Release{Steps: steps, Autoscaling: autoscaling}); surge {
			MaxSurge("1")(set)
		}
	}
}

func chaos(random *rand.Rand) (*Simulation, []string) {
	config := Config{Options: DefaultOptions(), Faults: Faults{}, GatewayLag: pick(random, 0, gatewayLag)}
	for range 12 {
		config.Faults[random.IntN(250)] = pick(random, Refuse, LoseReply, Crash)
	}
	if random.IntN(2) == 0 {
		lagging := pick(random,
			model.KindStack, deployment.KindDeployment, skipper.KindIngress, gateway.KindHTTPRoute, model.KindHPA)
		config.Lag = map[model.Kind]time.Duration{lagging: Round}
	}
	router, surge, size := random.IntN(6), random.IntN(3) == 0, 1+random.Int32N(5)
	routing := []Option{
		ViaIngress, ViaBoth, ViaGateway, AlsoViaGateway, ViaExternal, Annotated(v1.AnnotationTrafficSegments, "central"),
	}[router]
	s := New(config)
	s.Put(
		NewApp(routing, Replicas(size), pick(random, Replicas(size), OnCloneSet, Autoscaled(size, 9)),
			randomPlan(random, router < 4, surge)),
	)
	log := []string{fmt.Sprint(s.Settle()), string(change.Encode(Get[*v1.StackSet](s.Cluster, App).Spec))}
	if surge {
		within(size + 1).Do(s)
	}
	for range 12 {
		version := pick(random, "v1", "v2", "v3")
		exists := Get[*v1.Stack](s.Cluster, App+"-"+version) != nil
		var deed string
		switch dice := random.IntN(12); {
		case dice < 4 || !exists:
			deed = "ship"
			s.Change(Version(version))
		case dice < 9:
			verb := pick(random, release.Approve, release.Approve, release.Promote, release.Pause, release.Resume, release.Abort,
				release.Retry, release.Rollback)
			deed = string(verb)
			s.Command(verb, version)
		case dice == 9 && !surge: // Outside a release, a Stack that is given weight takes its own size.
			deed = "override"
			s.Change(Traffic(Split{"v1": v1.Weight(random.IntN(100)), version: 50}))
		case dice == 10:
			deed = "replan"
			s.Change(randomPlan(random, router < 4, surge))
		default:
			deed = "break"
			s.ReadyAtMost[App+"-"+version] = random.Int32N(size)
		}
		for range pick(random, 0, 1, 3, 10, 40) {
			s.Step()
		}
		status := s.Release()
		log = append(log, fmt.Sprintf("%s %s %s: %s %s stable=%s candidate=%s step=%d %v sizes %d %d %d",
			s.Now.Format(time.TimeOnly), deed, version, status.Phase, status.Reason, status.Stable, status.Candidate,
			status.Step, s.Reported(), s.Size("app-v1"), s.Size("app-v2"), s.Size("app-v3")))
	}
	if random.IntN(2) == 0 {
		log = append(log, fmt.Sprint("an hour with broken pods: ", s.Wait(time.Hour)))
	}
	clear(s.ReadyAtMost)
	return s, log
}
