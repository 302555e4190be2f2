package behaviour_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var (
	generatedFrom = flag.Uint64("generated.seed", 1, "first seed of the generated StackSets")
	generatedRuns = flag.Uint64("generated.runs", 80, "number of generated StackSets")
)

const (
	disturbances = 6
	// roundsToRest is far more than any StackSet needs.
	roundsToRest = 40
)

// TestGeneratedStackSets runs odd StackSets beside a sound one that is asked to switch. Each must
// come to rest after every disturbance, and the sound one must end just as it does alone.
func TestGeneratedStackSets(t *testing.T) {
	create := func(s *sim.Simulation, g *generator) { s.Put(g.stackSet()) }
	runGenerated(t, soundStage(t), *generatedRuns, create, inheritRefusedStack, (*generator).disturb)
}

func soundStage(t *testing.T) *fixture {
	t.Helper()
	return deploySplit(t, sim.Split{"v1": 100, "v2": 0}, sim.Lifecycle(math.MaxInt32, 10))
}

// runGenerated plays some seeds. follow acts once, after the first pass.
func runGenerated(t *testing.T, stage *fixture, runs uint64,
	create func(*sim.Simulation, *generator), follow func(*sim.Simulation), disturb func(*generator, *sim.Simulation),
) {
	t.Helper()
	begin := func() *sim.Simulation {
		s := stage.Fork(stage.Config)
		s.Admit = validateAsAServer
		// These have names that the generator uses.
		s.Receivers = model.Receivers{"a": {Default: true}, "http": {}, "odd": {Namespaces: []string{"other"}}}
		s.Change(sim.Traffic(sim.Split{"v1": 30, "v2": 70}))
		return s
	}
	alone := begin()
	alone.Step()
	want := soundState(alone)

	var ran, served int
	for seed := *generatedFrom; seed < *generatedFrom+runs; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			ran++
			s, g := begin(), newGenerator(seed)
			create(s, g)
			s.Step()
			wantEqual(t, "the sound StackSet's weights after one pass", s.Reported(), sim.Split{"v1": 30, "v2": 70})
			follow(s)
			for range disturbances {
				comeToRest(t, s, g)
				s.Now = s.Now.Add(oneOf(g, 0, time.Minute, time.Hour))
				disturb(g, s)
			}
			comeToRest(t, s, g)
			wantEqual(t, "the sound StackSet's objects", soundState(s), want)
			if err := s.Err(); err != nil {
				t.Error(err)
				logHistory(t, s)
			}
			status := sim.Get[*v1.StackSet](s.Cluster, oddName).Status
			if status.ReadyStacks > 0 && status.StacksWithTraffic > 0 {
				served++
			}
		})
	}
	// A generator that is too odd would test nothing but the refusal of input.
	if ran >= 20 && served < ran/5 {
		t.Errorf("only %d of %d StackSets ended with a ready Stack and with traffic", served, ran)
	}
}

func soundState(s *sim.Simulation) map[string]string {
	state := s.State()
	maps.DeleteFunc(state, func(key, _ string) bool { return !strings.Contains(key, "/"+sim.App) })
	return state
}

// validateAsAServer refuses the numbers and names that the API server and Kruise's webhook do. The
// simulated autoscaler relies on that, and so does a router that waits for a Service before it names it.
func validateAsAServer(obj model.Object) error {
	switch obj := obj.(type) {
	case *corev1.Service:
		if len(validation.IsDNS1035Label(obj.Name)) > 0 {
			return errors.New("the name must be a DNS label")
		}
	case *appsv1.Deployment:
		if *obj.Spec.Replicas < 0 {
			return errors.New("replicas must not be negative")
		}
	case *cloneset.CloneSet:
		if *obj.Spec.Replicas < 0 {
			return errors.New("replicas must not be negative")
		}
	case *autoscalingv2.HorizontalPodAutoscaler:
		if least := ptr.Deref(obj.Spec.MinReplicas, 1); least < 1 || obj.Spec.MaxReplicas < least {
			return errors.New("the bounds must be positive and in order")
		}
	}
	return nil
}

// comeToRest steps until a round changes nothing and sends no event. Refused writes may go on.
func comeToRest(t *testing.T, s *sim.Simulation, g *generator) {
	t.Helper()
	var restless []string
	for range roundsToRest {
		checkPurity(t, s.Container(sim.Get[*v1.StackSet](s.Cluster, oddName)), s.Now, g)
		objects, sent, events := s.All(), len(s.Sent), len(s.Events)
		s.Step()
		restless = nil
		for _, write := range s.Sent[sent:] {
			if write.Result == change.Applied {
				restless = append(restless, fmt.Sprint(write.Verb, " ", write.Key()))
			}
		}
		for _, event := range s.Events[events:] {
			restless = append(restless, event.Message)
		}
		if restless == nil && slices.Equal(objects, s.All()) {
			return
		}
	}
	logHistory(t, s)
	t.Fatalf("no rest after %d rounds: %q", roundsToRest, restless)
}

// checkPurity plans and reports twice, with made-up outcomes.
func checkPurity(t *testing.T, c *model.Container, now time.Time, g *generator) {
	t.Helper()
	before := copyObjects(c)
	decision := core.Plan(c, now)
	if !reflect.DeepEqual(decision, core.Plan(c, now)) {
		t.Fatal("two plans from one container differ")
	}
	checkDependencies(t, decision.Writes)

	outcomes := make([]change.Outcome, len(decision.Writes))
	for i, write := range decision.Writes {
		outcomes[i] = usually(
			g,
			change.Outcome{Result: change.Applied},
			change.Outcome{Result: change.Unknown, Error: g.text()},
			change.Outcome{Result: change.Refused, Cause: change.Rejected, Error: g.text()},
		)
		if slices.ContainsFunc(write.After, func(id change.ID) bool { return outcomes[id].Result != change.Applied }) {
			outcomes[i] = change.Outcome{Result: change.Skipped}
		}
		if outcomes[i].Result == change.Applied && write.Verb != change.Delete {
			stored, _ := write.Want.DeepCopyObject().(model.Object)
			if write.Verb == change.Create {
				stored.SetUID(types.UID(write.Key().String()))
			}
			outcomes[i].Object = stored
		}
	}
	account := core.Report(decision, outcomes, now)
	if !reflect.DeepEqual(account, core.Report(decision, outcomes, now)) {
		t.Fatal("two reports from one plan differ")
	}
	checkDependencies(t, account.Writes)
	for _, event := range account.Events {
		if !utf8.ValidString(event.Message) || strings.ContainsFunc(event.Message, unicode.IsControl) ||
			len(event.Message) > 1024 {
			t.Fatalf("an event is not one short line of text: %q", event.Message)
		}
	}
	if after := copyObjects(c); !reflect.DeepEqual(before, after) {
		t.Fatalf("the input was changed:\n%s", cmp.Diff(before, after))
	}
}

func copyObjects(c *model.Container) (objects model.Objects) {
	c.Each(func(obj model.Object) {
		copied, _ := obj.DeepCopyObject().(model.Object)
		objects = append(objects, copied)
	})
	return objects
}

func checkDependencies(t *testing.T, writes []change.Write) {
	t.Helper()
	for i, write := range writes {
		if slices.ContainsFunc(write.After, func(id change.ID) bool { return id < 0 || int(id) >= i }) {
			t.Fatalf("write %d, to %s, depends on %v", i, write.Key(), write.After)
		}
	}
}

// logHistory shows how the generated StackSet's objects came to be as they are.
func logHistory(t *testing.T, s *sim.Simulation) {
	t.Helper()
	for _, sent := range s.Sent {
		if !strings.HasPrefix(sent.Key().Name, sim.App) && sent.Result == change.Applied {
			t.Logf("%s %s %s: %s", sent.At.Format(time.TimeOnly), sent.Verb, sent.Key(), change.Encode(sent.Write.Object()))
		}
	}
}
