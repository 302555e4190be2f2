package simulation

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// TestPodsDieAtRandom lets pods die and recover at random during a release, and plays that again with a fault
// at each write. The checker must find nothing, the candidate must not come back more often than the limit of
// losses allows, and once all pods are well the release must end. A sampled run has a fault at every fifth write.
func TestPodsDieAtRandom(t *testing.T) {
	t.Parallel()
	stride := 1
	if *runs <= defaultRuns {
		stride = 5
	}
	comebacks := 0
	for run := range uint64(*runs) {
		plot := *seed + run
		calm, err := playWithDyingPods(plot, nil)
		if err != nil {
			t.Fatalf("with -seed %d: %v", plot, err)
		}
		comebacks += calm.comebacks
		random := rand.New(rand.NewPCG(plot, 4))
		for k := random.IntN(stride); k < calm.Writes(); k += stride {
			fault := pick(random, AllFaults()...)
			if _, err := playWithDyingPods(plot, Faults{k: fault}); err != nil {
				t.Fatalf("with -seed %d, %s at write %d: %v", plot, fault, k, err)
			}
		}
	}
	t.Logf("the candidates came back %d times", comebacks)
}

// plagued is a simulation that follows the weight of the candidate.
type plagued struct {
	*Simulation
	weight    v1.Weight
	withdrawn bool
	// comebacks counts how often the weight has risen after a fall.
	comebacks int
}

func (p *plagued) follow(c *Cluster) error {
	weight := c.Reported()["v2"]
	if weight > p.weight && p.withdrawn {
		p.comebacks++
	}
	if weight != p.weight {
		p.weight, p.withdrawn = weight, weight < p.weight
	}
	if p.comebacks > 2 {
		return errors.New("the candidate's weight flaps")
	}
	return nil
}

func playWithDyingPods(plot uint64, faults Faults) (*plagued, error) {
	random := rand.New(rand.NewPCG(plot, 3))
	size := 1 + random.Int32N(5)
	nothing := func(*v1.StackSet) {}
	options := slices.Concat(pick(random, bySegments, byCentral, byGateway, sideBySide).routing, []Option{
		Replicas(size), pick(random, nothing, OnCloneSet, Autoscaled(size, 9), InGroups(1)),
		Releasing(
			v1.Step{Weight: Percent(25), Wait: For(15 * time.Second), Match: betaTesters()},
			v1.Step{Weight: Percent(75), Wait: For(15 * time.Second)},
		),
		pick(random, nothing, watching), pick(random, nothing, nothing, MaxSurge("1"), tightest(size)),
	})
	stage := New(Config{Options: DefaultOptions()})
	stage.Put(NewApp(options...))
	if err := stage.Settle(); err != nil {
		return nil, err
	}
	p := &plagued{Simulation: stage.Fork(Config{
		Options: DefaultOptions(), Faults: faults, GatewayLag: pick(random, 0, gatewayLag),
	})}
	p.Always = p.follow
	p.Change(Version("v2"))
	for range 10 {
		for range pick(random, 1, 2, 5, 12) {
			p.Step()
		}
		name := pick(random, "app-v1", "app-v2", "app-v2")
		if _, ailing := p.ReadyAtMost[name]; ailing && random.IntN(4) > 0 {
			delete(p.ReadyAtMost, name)
		} else {
			p.ReadyAtMost[name] = random.Int32N(size)
		}
		if random.IntN(3) == 0 {
			if err := p.Settle(); err != nil {
				return p, err
			}
		}
	}
	p.LandLateWrites()
	clear(p.ReadyAtMost)
	return p, errors.Join(p.Wait(time.Hour), p.Err(), leftovers(p.Simulation), ended(p.Simulation))
}
