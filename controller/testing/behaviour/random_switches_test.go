package behaviour_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	switchesInAll    = 100_000
	switchesPerRun   = 250
	leastStacks      = 2
	mostStacks       = 8
	switchTestShards = 4
)

// TestRandomSwitches has the invariant checker judge every route write of 100,000 switches. Writes are refused at
// random and passes end at any write, so most switches start from the half-made layout of the one before.
// Stacks lose and regain their pods all the while, and no status is ever written.
func TestRandomSwitches(t *testing.T) {
	stages := map[[2]int]*sim.Simulation{}
	routings := []sim.Option{sim.ViaIngress, sim.ViaIngress, sim.ViaIngress, sim.ViaRouteGroup, sim.ViaBoth}
	for stacks := leastStacks; stacks <= mostStacks; stacks++ {
		for kind, routing := range routings {
			stages[[2]int{stacks, kind}] = withStacks(t, stacks, routing)
		}
	}
	for shard := range switchTestShards {
		t.Run(fmt.Sprint("shard ", shard), func(t *testing.T) {
			t.Parallel()
			var total switcher
			for seed := shard; seed < switchesInAll/switchesPerRun; seed += switchTestShards {
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				stage := stages[[2]int{leastStacks + random.IntN(mostStacks-leastStacks+1), random.IntN(len(routings))}]
				s := newSwitcher(stage.Fork(stage.Config), random)
				for range switchesPerRun {
					if err := s.switchOnce(); err != nil {
						t.Fatalf("seed %d: %v", seed, err)
					}
				}
				total.writes += s.writes
				total.midway += s.midway
				total.held += s.held
				total.finished += s.finished
			}
			t.Logf("%d writes; %d switches began midway, %d were held by the gate, %d were finished",
				total.writes, total.midway, total.held, total.finished)
			if least := switchesInAll / switchTestShards / 10; min(total.midway, total.held, total.finished) < least {
				t.Errorf("want at least %d of each kind of switch", least)
			}
		})
	}
}

func withStacks(t *testing.T, count int, routing sim.Option) *sim.Simulation {
	t.Helper()
	s := sim.New(sim.Config{Options: sim.DefaultOptions()})
	s.Put(sim.NewApp(routing, sim.Lifecycle(1_000_000, 10)))
	for version := 1; version <= count; version++ {
		s.Change(sim.Version(fmt.Sprint("v", version)))
		if err := s.Settle(); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// switcher keeps an index of its own, as going through the daemon's cache would take several times as long.
type switcher struct {
	*sim.Simulation
	random  *rand.Rand
	index   *model.Index
	set     *v1.StackSet
	unready []bool

	writes, midway, held, finished int
}

func newSwitcher(s *sim.Simulation, random *rand.Rand) *switcher {
	w := &switcher{
		Simulation: s,
		random:     random,
		index:      model.NewIndex(builtin.Kinds()),
		set:        sim.Get[*v1.StackSet](s.Cluster, sim.App),
	}
	for _, obj := range s.All() {
		w.index.Put(obj)
	}
	w.unready = make([]bool, w.set.Status.Stacks)
	return w
}

func (s *switcher) container() *model.Container {
	c := assemble.Container(s.index, model.OwnerOf(s.set))
	c.Options = &s.Options
	return c
}

func (s *switcher) switchOnce() error {
	if s.random.IntN(4) == 0 {
		s.toggleReadiness()
	}
	want := s.ask()
	c := s.container()
	table := routesOf(c)
	if table.InTransit() {
		s.midway++
	}
	open := true
	for i, share := range table.Shares {
		open = open && (!s.unready[i] || want[i] <= share.Ungated)
	}

	faulty := s.random.IntN(3) > 0
	s.apply(core.Plan(c, s.Now).Writes, faulty)
	switch {
	case !open:
		s.held++
	case !faulty:
		s.finished++
		if after := routesOf(s.container()); after.InTransit() || !slices.Equal(after.Weights(), want) {
			return fmt.Errorf("one faultless pass gives %v, want %v", after.Shares, want)
		}
	}
	return s.Err()
}

func (s *switcher) toggleReadiness() {
	i := slices.Index(s.unready, true)
	if i < 0 || s.random.IntN(3) == 0 {
		i = s.random.IntN(len(s.unready))
	}
	s.unready[i] = !s.unready[i]
	name := fmt.Sprint("app-v", i+1)
	sim.Edit(s.Cluster, name, func(d *appsv1.Deployment) {
		if d.Status.ReadyReplicas = d.Status.Replicas; s.unready[i] {
			d.Status.ReadyReplicas--
		}
	})
	s.index.Put(sim.Get[*appsv1.Deployment](s.Cluster, name))
}

func (s *switcher) ask() traffic.Weights {
	amounts := make([]int32, len(s.unready))
	amounts[s.random.IntN(len(amounts))] = 1
	for i := range amounts {
		if s.random.IntN(4) > 0 {
			amounts[i] += s.random.Int32N(100)
		}
	}
	set := *s.set
	set.Spec.Traffic = nil
	weights := traffic.Normalise(amounts, 0)
	for i, weight := range weights {
		if weight > 0 {
			set.Spec.Traffic = append(set.Spec.Traffic,
				v1.DesiredTraffic{StackName: fmt.Sprint("app-v", i+1), Weight: weight.AsPercent()})
		}
	}
	s.index.Put(&set)
	return weights
}

func (s *switcher) apply(writes []change.Write, faulty bool) {
	if faulty {
		writes = writes[:s.random.IntN(len(writes)+1)]
	}
	applied := make([]bool, len(writes))
	for i := range writes {
		blocked := slices.ContainsFunc(writes[i].After, func(id change.ID) bool { return !applied[id] })
		if applied[i] = !blocked && (!faulty || s.random.IntN(5) > 0); applied[i] {
			s.index.Put(s.Commit(&writes[i]))
			s.writes++
		}
	}
}

func routesOf(c *model.Container) *router.Table {
	o, _ := observed.Read(c)
	return o.Routes
}
