package simulation

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/core/model"
)

var (
	seed = flag.Uint64("seed", 1, "chooses the sample of faults, and is the first seed of the random runs")
	runs = flag.Int("runs", defaultRuns, "random runs of each story; above the default, every fault is tried")
)

const (
	defaultRuns = 5
	// longStory is the number of writes above which a sampled story has
	// a fault at only every second one, as its cost grows with their square.
	longStory = 40
	// gatewayLag lets the daemon make passes between a write and its acknowledgement.
	gatewayLag = 2 * Round
)

func TestMain(m *testing.M) {
	// The runs make much garbage and keep little, so collecting less often is cheap.
	debug.SetGCPercent(800)
	os.Exit(m.Run())
}

// trial plays one story in many ways, and compares each ending with the faultless one.
type trial struct {
	plot Scenario
	// starts holds the cluster before each act of the faultless run, and writes the number of writes in each.
	starts []*Simulation
	writes []int
	ending map[string]string
	// kinds holds those that change in the faultless run.
	kinds map[model.Kind]bool
	// sampled gives each write one fault, chosen by the seed, in place of each.
	sampled bool
}

func newTrial(t *testing.T, s story) *trial {
	t.Helper()
	config := Config{Options: DefaultOptions()}
	now := New(config)
	if err := now.Play(s.stage); err != nil {
		t.Fatalf("setting the stage: %v", err)
	}
	tr := &trial{plot: s.plot, kinds: map[model.Kind]bool{}}
	for i := range s.plot {
		tr.starts = append(tr.starts, now)
		now = now.Fork(config)
		if err := now.Play(s.plot[i : i+1]); err != nil {
			t.Fatalf("without faults, from act %d: %v", i, err)
		}
		tr.writes = append(tr.writes, now.Writes())
		for _, r := range now.history {
			tr.kinds[model.KindOf(r.object)] = true
		}
	}
	if err := now.Leaks(); err != nil {
		t.Fatalf("without faults: %v", err)
	}
	tr.ending = now.State()
	if tr.allWrites() == 0 {
		t.Fatal("the plot makes no write")
	}
	return tr
}

func (tr *trial) allWrites() (sum int) {
	for _, writes := range tr.writes {
		sum += writes
	}
	return sum
}

func (tr *trial) play(config Config) error { return tr.playFrom(0, config) }

func (tr *trial) playFrom(act int, config Config) error {
	config.Options = DefaultOptions()
	s := tr.starts[act].Fork(config)
	if err := s.Play(tr.plot[act:]); err != nil {
		return err
	}
	if err := s.Leaks(); err != nil {
		return err
	}
	if ending := s.State(); !maps.Equal(ending, tr.ending) {
		return fmt.Errorf("the ending differs (-faultless +this):\n%s", cmp.Diff(tr.ending, ending))
	}
	return nil
}

// eachFault returns the first failure among the runs that have one fault at one write.
func (tr *trial) eachFault(config Config, faults ...Fault) error {
	random := rand.New(rand.NewPCG(*seed, 2))
	for act, writes := range tr.writes {
		for k := range writes {
			chosen := faults
			if tr.sampled {
				if tr.allWrites() > longStory && uint64(k)%2 != *seed%2 {
					continue
				}
				chosen = []Fault{pick(random, faults...)}
			}
			for _, fault := range chosen {
				config.Faults = Faults{k: fault}
				if err := tr.playFrom(act, config); err != nil {
					return fmt.Errorf("from act %d, %s at write %d: %w", act, fault, k, err)
				}
			}
		}
	}
	return nil
}

// eachLag returns the first failure among the runs in which one kind's cache lags.
func (tr *trial) eachLag(config Config) error {
	for _, kind := range new(DefaultOptions()).EnabledKinds() {
		if !tr.kinds[kind] {
			continue
		}
		config.Lag = map[model.Kind]time.Duration{kind: 3 * Round}
		if err := tr.play(config); err != nil {
			return fmt.Errorf("with a lagging %s cache: %w", kind, err)
		}
	}
	return nil
}

// atRandom plays runs with several faults each, and with all caches lagging by different amounts.
func (tr *trial) atRandom() error {
	for run := range uint64(*runs) {
		random := rand.New(rand.NewPCG(*seed+run, 0))
		config := Config{Faults: Faults{}, Lag: map[model.Kind]time.Duration{}}
		for _, kind := range new(DefaultOptions()).EnabledKinds() {
			config.Lag[kind] = time.Duration(random.IntN(3)) * Round
		}
		// No process can fence a write that is still on its way when another process dies.
		faults := []Fault{Refuse, LoseReply, Crash}
		if random.IntN(2) == 0 {
			faults = []Fault{Refuse, LoseReply, Delay, DelayLong}
		}
		for range 4 {
			config.Faults[random.IntN(tr.allWrites())] = faults[random.IntN(len(faults))]
		}
		// The longest outlasts the drain time.
		config.GatewayLag = pick(random, 0, gatewayLag, 12*Round)
		if err := tr.play(config); err != nil {
			return fmt.Errorf(
				"in the run of seed %d (%v, %v, gateway %v): %w",
				*seed+run,
				config.Faults,
				config.Lag,
				config.GatewayLag,
				err,
			)
		}
	}
	return nil
}

// testStory plays a story without faults, and if it is to be faulty then with them too.
func testStory(t *testing.T, name string, s story, faulty bool) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		tr := newTrial(t, s)
		tr.sampled = *runs <= defaultRuns
		if !faulty {
			return
		}
		config := Config{GatewayLag: gatewayLag}
		check := func(name string, play func() error) {
			t.Run(name, func(t *testing.T) {
				if err := play(); err != nil {
					t.Errorf("with -seed %d: %v", *seed, err)
				}
			})
		}
		check("each fault", func() error { return tr.eachFault(config, AllFaults()...) })
		check("each lag", func() error { return tr.eachLag(config) })
		check("at random", tr.atRandom)
		t.Logf("%d writes", tr.allWrites())
	})
}

// TestAnyWriteMayGoWrong plays each story on every router.
// In a sampled run it has faults on only one of them, and the next seed takes the next.
func TestAnyWriteMayGoWrong(t *testing.T) {
	sampled := *runs <= defaultRuns
	routers := []router{bySegments, byCentral, byGateway, byIstio}
	inTurn := func(prefix string, all map[string]story, turn int) {
		for i, name := range slices.Sorted(maps.Keys(all)) {
			testStory(t, prefix+"/"+name, all[name], !sampled || (*seed+uint64(i))%uint64(len(routers)) == uint64(turn))
		}
	}
	for turn, r := range routers {
		inTurn(r.name, r.stories(), turn)
		inTurn(r.name, r.stickyStories(), turn)
	}
	inTurn("gateway", gatewayStories(), 0)
	inTurn("gRPC", grpcStories(sampled), 2)
	inTurn("istio", istioStories(), 2)
	inTurn("service", serviceStories(), 1)
	inTurn("pod counts", podCountStories(), 2)
	inTurn("routes", routeStories(), 2)
	inTurn("scale", scaleStories(), 2)
	for name, s := range skipperStories() {
		testStory(t, "skipper/"+name, s, true)
	}
}

func TestSabotageIsCaught(t *testing.T) {
	// The user goes back to the first weights while the segments of the second are still unseen.
	changeOfMind := story{append(bySegments.threeStacks(), finally(Split{"v1": 40, "v2": 20, "v3": 40})), Scenario{
		do(func(s *Simulation) {
			s.Step()
			s.Change(Traffic(Split{"v1": 10, "v2": 50, "v3": 40}))
			s.Step()
			s.Change(Traffic(Split{"v1": 40, "v2": 20, "v3": 40}))
		}).serving(Split{"v1": 40, "v2": 20, "v3": 40}),
	}}
	for name, test := range map[string]struct {
		story    story
		sabotage Sabotage
		run      func(*trial, Config) error
		want     string
	}{
		"segments written in the order of their names": {
			bySegments.switches(), Sabotage{SegmentOrder: true}, (*trial).play, "NoGap",
		},
		"no barrier": {changeOfMind, Sabotage{Barrier: true}, (*trial).eachLag, "NoGap"},
		"no fence": {bySegments.trafficStories()["a Stack is wanted just as it is scaled down"], Sabotage{Fence: true},
			func(tr *trial, config Config) error { return tr.eachFault(config, DelayLong) }, "TeardownOrder"},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, test.story)
			if err := test.run(tr, Config{}); err != nil {
				t.Fatalf("the sound daemon fails: %v", err)
			}
			if err := test.run(tr, Config{Sabotage: test.sabotage}); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("the sabotaged daemon gives %v, want a violation of %s", err, test.want)
			}
		})
	}
}
