package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// scaleStories are about the StackSet's own size, and about sizes that are divided by the weights.
func scaleStories() map[string]story {
	type sizes = map[string]int32
	ship, gate := edit(Version("v2")).then(time.Minute), Releasing(v1.Step{Weight: Percent(25), Approve: true})
	quarter := func(options ...Option) Scenario {
		return Scenario{create(append([]Option{Scaled(4), gate}, options...)...), ship}
	}
	return map[string]story{
		"workers are released and rolled back": {Scenario{create(Replicas(4), gate, AsWorkers)}, Scenario{
			ship.in(v1.PhasePaused).serving(Split{"v1": 75, "v2": 25}).sized(sizes{"v1": 3, "v2": 1}),
			command(release.Approve, "v2").then(time.Minute).in(v1.PhaseStable).sized(sizes{"v1": 0, "v2": 4}),
			command(release.Rollback, "v1").then(time.Minute).in(v1.PhaseRolledBack).sized(sizes{"v1": 4, "v2": 0}),
		}},
		"workers are scaled, and aborted at zero": {quarter(AsWorkers), Scenario{
			edit(Scaled(8)).then(time.Minute).sized(sizes{"v1": 6, "v2": 2}),
			edit(Scaled(0)).then(time.Hour).in(v1.PhaseProgressing).sized(sizes{"v1": 0, "v2": 0}),
			command(release.Abort, "v2").then(time.Minute).in(v1.PhaseAborted).serving(Split{"v1": 100}),
			edit(Scaled(2)).then(time.Minute).sized(sizes{"v1": 2, "v2": 0}),
		}},
		"workers with a surge of one": {append(quarter(AsWorkers, MaxSurge("1")), within(5)), Scenario{
			command(release.Approve, "v2").then(time.Minute).in(v1.PhaseStable).sized(sizes{"v1": 0, "v2": 4}),
		}},
		"a canary wakes from zero": {quarter(), Scenario{
			edit(Scaled(0)).then(time.Hour).sized(sizes{"v1": 0, "v2": 0}),
			edit(Scaled(8)).then(time.Minute).in(v1.PhasePaused).serving(Split{"v1": 75, "v2": 25}).
				sized(sizes{"v1": 8, "v2": 2}),
		}},
	}
}

// TestEveryScaledReleaseEnds is TestEveryReleaseEnds under an autoscaler that goes anywhere, zero included.
func TestEveryScaledReleaseEnds(t *testing.T) {
	t.Parallel()
	for run := range uint64(*runs * 8) {
		s, log := scaledChaos(rand.New(rand.NewPCG(*seed+run, 3)))
		if err := errors.Join(waitOut(s), s.Err(), ended(s), sizedByWeights(s)); err != nil {
			t.Fatalf("with -seed %d: %v\n%s\n%s",
				*seed+run, err, strings.Join(log, "\n"), change.Encode(Get[*v1.StackSet](s.Cluster, App).Status))
		}
	}
}

// waitOut gives a release the time to end. A single replica with no surge is refused, and the user takes the advice.
func waitOut(s *Simulation) error {
	if err := s.Wait(3 * time.Hour); err != nil {
		return err
	}
	set := Get[*v1.StackSet](s.Cluster, App)
	stalled := meta.FindStatusCondition(set.Status.Conditions, v1.ConditionStalled)
	if *set.Spec.Replicas != 1 || stalled == nil || !strings.Contains(stalled.Message, "scale it to 2") {
		return nil
	}
	s.Change(Scaled(2))
	return s.Wait(3 * time.Hour)
}

// sizedByWeights checks that workers at rest have spec.replicas between them, and a pod just if they have weight.
func sizedByWeights(s *Simulation) error {
	spec, weights := Get[*v1.StackSet](s.Cluster, App).Spec, s.Reported()
	if spec.Release.Split == "" {
		return nil
	}
	var sum int32
	for _, version := range []string{"v1", "v2", "v3"} {
		size := s.Size(App + "-" + version)
		if sum += size; (size > 0) != (weights[version] > 0) {
			return fmt.Errorf("%s has %d pods at the weight %v", version, size, weights[version])
		}
	}
	if want := max(*spec.Replicas, int32(len(weights))); sum != want {
		return fmt.Errorf("there are %d pods, want %d", sum, want)
	}
	return nil
}

func scaledChaos(random *rand.Rand) (*Simulation, []string) {
	config := Config{Options: DefaultOptions(), Faults: Faults{}}
	for range 12 {
		config.Faults[random.IntN(200)] = pick(random, Refuse, LoseReply, Crash)
	}
	steps := make([]v1.Step, random.IntN(3))
	for i := range steps {
		steps[i] = pick(random, v1.Step{Weight: Percent(10)}, v1.Step{Weight: Percent(40)}, v1.Step{Weight: Percent(100)},
			v1.Step{Replicas: Count("1")}, v1.Step{Replicas: Count("60%")})
		steps[i].Wait, steps[i].Approve = pick(random, nil, For(20*time.Second)), random.IntN(2) == 0
	}
	nothing := func(*v1.StackSet) {}
	watched := func(set *v1.StackSet) { set.Spec.Release.Watch = &v1.Watch{Duration: *For(30 * time.Second)} }
	lenient := func(set *v1.StackSet) { set.Spec.MinReadyPercent = 30 }
	s := New(config)
	s.Put(NewApp(Scaled(4), Releasing(steps...), pick(random, AsWorkers, AsWorkers, ViaPodCounts, ViaIngress),
		pick(random, nothing, nothing, MaxSurge("1"), NoSurge("25%")), pick(random, nothing, watched),
		pick(random, nothing, lenient)))
	log := []string{fmt.Sprint(s.Settle()), string(change.Encode(Get[*v1.StackSet](s.Cluster, App).Spec))}

	for range 12 {
		version := pick(random, "v1", "v2", "v3")
		deed := "ship"
		switch dice := random.IntN(12); {
		case dice < 3 || Get[*v1.Stack](s.Cluster, App+"-"+version) == nil:
			s.Change(Version(version))
		case dice < 7:
			verb := pick(random, release.Approve, release.Promote, release.Abort, release.Retry, release.Rollback)
			deed = string(verb)
			s.Command(verb, version)
		case dice < 11:
			size := pick[int32](random, 0, 0, 1, 2, 5, 9)
			deed = fmt.Sprint("scale to ", size)
			s.Change(Scaled(size))
		default:
			deed = "break"
			s.ReadyAtMost[App+"-"+version] = random.Int32N(4)
		}
		for range pick(random, 0, 1, 3, 10, 40) {
			s.Step()
		}
		status := s.Release()
		log = append(log, fmt.Sprintf("%s %s %s: %s %s stable=%s candidate=%s step=%d %v sizes %d %d %d",
			s.Now.Format(time.TimeOnly), deed, version, status.Phase, status.Reason, status.Stable, status.Candidate,
			status.Step, s.Reported(), s.Size("app-v1"), s.Size("app-v2"), s.Size("app-v3")))
	}
	clear(s.ReadyAtMost)
	s.Change(Scaled(1 + random.Int32N(7)))
	return s, log
}
