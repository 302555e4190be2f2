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

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// TestEveryReleaseEnds gives random plans random commands, edits and faults. Once those stop,
// each release must end or wait for a person, leave nothing behind, and never have written the spec.
func TestEveryReleaseEnds(t *testing.T) {
	t.Parallel()
	endings := map[v1.Phase]int{}
	for run := range uint64(*runs * 20) {
		s, log := chaos(rand.New(rand.NewPCG(*seed+run, 1)))
		err := errors.Join(s.Wait(3*time.Hour), s.Err(), leftovers(s), ended(s))
		for _, sent := range s.Sent {
			set, isSet := sent.Live.(*v1.StackSet)
			want, _ := sent.Want.(*v1.StackSet)
			if isSet && !change.Equal(&set.Spec, &want.Spec) {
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

// tightest leaves a release of some size the least room in which it can run.
func tightest(size int32) Option {
	if size == 1 {
		return MaxSurge("1")
	}
	return NoSurge("1")
}

// randomPlan takes nil for a plan with no limit to its room.
func randomPlan(random *rand.Rand, trials bool, limit Option) Option {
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
		if set.Spec.Release = (&v1.Release{Steps: steps, Autoscaling: autoscaling}); limit != nil {
			limit(set)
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
	router, size := random.IntN(6), 1+random.Int32N(5)
	limit := pick(random, nil, nil, MaxSurge("1"), tightest(size))
	routing := []Option{
		ViaIngress, ViaBoth, ViaGateway, AlsoViaGateway, ViaExternal, Annotated(v1.AnnotationTrafficSegments, "central"),
	}[router]
	s := New(config)
	s.Put(
		NewApp(routing, Replicas(size), pick(random, Replicas(size), OnCloneSet, Autoscaled(size, 9)),
			randomPlan(random, router < 4, limit)),
	)
	log := []string{fmt.Sprint(s.Settle()), string(change.Encode(Get[*v1.StackSet](s.Cluster, App).Spec))}
	if surge := Get[*v1.StackSet](s.Cluster, App).Spec.Release.MaxSurge; surge != nil {
		within(size + surge.IntVal).Do(s)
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
		case dice == 9 && limit == nil: // Outside a release, a Stack that is given weight takes its own size.
			deed = "override"
			s.Change(Traffic(Split{"v1": v1.Weight(random.IntN(100)), version: 50}))
		case dice == 10:
			deed = "replan"
			s.Change(randomPlan(random, router < 4, limit))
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
