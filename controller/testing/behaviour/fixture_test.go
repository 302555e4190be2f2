package behaviour_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// fixture is a simulated cluster whose test fails unless it ends at rest, with every invariant kept.
type fixture struct {
	*sim.Simulation
	t *testing.T
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	return newFixtureWith(t, sim.DefaultOptions())
}

func newFixtureWith(t *testing.T, options model.Options) *fixture {
	t.Helper()
	f := &fixture{sim.New(sim.Config{Options: options}), t}
	t.Cleanup(func() {
		if !t.Failed() {
			f.settle()
			f.Restart()
			f.wantSilence()
		}
		if err := f.Err(); err != nil {
			t.Error(err)
		}
	})
	return f
}

// deploy returns a cluster in which app-v1 runs.
func deploy(t *testing.T, options ...sim.Option) *fixture {
	t.Helper()
	f := newFixture(t)
	f.create(options...)
	return f
}

// deploySplit returns a cluster that serves a split, with a Stack for each of its versions.
func deploySplit(t *testing.T, split sim.Split, options ...sim.Option) *fixture {
	t.Helper()
	f := deploy(t, options...)
	for _, version := range slices.Sorted(maps.Keys(split)) {
		f.change(sim.Version(version))
	}
	f.change(sim.Traffic(split))
	f.wantWeights(split)
	return f
}

func (f *fixture) create(options ...sim.Option) {
	f.t.Helper()
	f.Put(sim.NewApp(options...))
	f.settle()
}

func (f *fixture) change(options ...sim.Option) {
	f.t.Helper()
	f.Change(options...)
	f.settle()
}

func (f *fixture) settle() {
	f.t.Helper()
	f.wait(0)
}

func (f *fixture) wait(duration time.Duration) {
	f.t.Helper()
	if err := f.Wait(duration); err != nil {
		f.t.Fatal(err)
	}
}

// struggle stands in for settle while writes are refused, as those are tried again on every pass.
func (f *fixture) struggle() {
	for range 8 {
		f.Step()
	}
}

// refuse has the API server turn down every creation and update of one object, until relent.
func (f *fixture) refuse(kind model.Kind, name string) {
	f.Admit = func(obj model.Object) error {
		if model.KindOf(obj) == kind && obj.GetName() == name {
			return errors.New("denied by policy")
		}
		return nil
	}
}

func (f *fixture) relent() {
	f.t.Helper()
	f.Admit, f.Faults = nil, nil
	f.settle()
}

// inherit leaves the objects as the reference controller writes them, and starts a new process.
func (f *fixture) inherit() {
	for _, obj := range f.All() {
		obj, _ = obj.DeepCopyObject().(model.Object)
		obj.SetAnnotations(contractAnnotations(obj))
		f.Put(obj)
	}
	f.Restart()
}

// makeStackByHand makes the Stack that the template describes, past the controller's checks of a new one.
func (f *fixture) makeStackByHand() {
	f.t.Helper()
	f.Put(stackOf(f.set()))
	f.settle()
}

// stackOf returns the Stack that a controller with no checks would make of a template.
func stackOf(set *v1.StackSet) *v1.Stack {
	template := &set.Spec.StackTemplate
	stack := &v1.Stack{Spec: v1.StackSpec{Application: template.Spec.Application, Routing: set.Spec.Routing}}
	stack.Name, stack.Annotations = set.Name+"-"+template.Spec.Version, template.Metadata.Annotations
	identity := map[string]string{v1.LabelStackSet: set.Name, v1.LabelStackVersion: template.Spec.Version}
	stack.Labels = change.Overlay(set.Labels, identity)
	stack.OwnerReferences = []metav1.OwnerReference{model.Reference(set)}
	return stack
}

func get[T model.Object](f *fixture, name string) T {
	f.t.Helper()
	obj, exists := f.All().Get(model.KindOf(*new(T)), name).(T)
	if !exists {
		f.t.Fatalf("there is no %T %s; the warnings are %q", obj, name, f.warnings())
	}
	return obj
}

func edit[T model.Object](f *fixture, name string, deed func(T)) {
	f.t.Helper()
	sim.Edit(f.Cluster, name, deed)
	f.settle()
}

func (f *fixture) set() *v1.StackSet { return get[*v1.StackSet](f, sim.App) }

func (f *fixture) stack(version string) *v1.Stack {
	f.t.Helper()
	return get[*v1.Stack](f, "app-"+version)
}

func (f *fixture) hpa(version string) *autoscalingv2.HorizontalPodAutoscaler {
	f.t.Helper()
	return get[*autoscalingv2.HorizontalPodAutoscaler](f, "app-"+version)
}

func (f *fixture) replicas(version string) int32 {
	f.t.Helper()
	return *get[*appsv1.Deployment](f, "app-"+version).Spec.Replicas
}

func (f *fixture) names(kind model.Kind) (names []string) {
	for _, obj := range f.All() {
		if model.KindOf(obj) == kind {
			names = append(names, obj.GetName())
		}
	}
	return names
}

// sentDuring lists the writes, other than statuses, that are sent while deed runs, each as "verb Kind name".
func (f *fixture) sentDuring(deed func()) (writes []string) {
	before := len(f.Sent)
	deed()
	for _, sent := range f.Sent[before:] {
		if key := sent.Key(); sent.Verb != change.UpdateStatus {
			writes = append(writes, fmt.Sprint(sent.Verb, " ", key.Kind, " ", key.Name))
		}
	}
	return writes
}

func (f *fixture) warnings() (messages []string) {
	for _, event := range f.Events {
		if event.Warning {
			messages = append(messages, string(event.Reason)+": "+event.Message)
		}
	}
	return messages
}

// fromYAML decodes text that may be indented with tabs as a whole.
func fromYAML[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "\t", "")), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// template lays YAML over the template's spec.
func template(text string) sim.Option {
	return func(set *v1.StackSet) { mustOverlay(text, &set.Spec.StackTemplate.Spec) }
}

// spec lays YAML over the StackSet's spec.
func spec(text string) sim.Option {
	return func(set *v1.StackSet) { mustOverlay(text, &set.Spec) }
}

func mustOverlay[T any](text string, target *T) {
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "\t", "")), target); err != nil {
		panic(err)
	}
}

func unannotated(key string) sim.Option {
	return func(set *v1.StackSet) { delete(set.Annotations, key) }
}

// The keys are spelt out, so that a changed constant fails a test.
const (
	keyMode       = "stackset-controller.zalando.org/use-traffic-segments"
	keyPrescale   = "alpha.stackset-controller.zalando.org/prescale-stacks"
	keyResetDelay = "alpha.stackset-controller.zalando.org/reset-hpa-min-replicas-delay"
	keyForward    = "zalando.org/forward-backend"
	keyGeneration = "stackset-controller.zalando.org/stack-generation"
	keyPredicate  = "zalando.org/skipper-predicate"
	keyWeights    = "zalando.org/backend-weights"
)

var (
	inCentralMode = sim.Annotated(keyMode, "central")
	inSegmentMode = sim.Annotated(keyMode, "true")
	prescaled     = sim.Annotated(keyPrescale, "yes")
	forwarding    = sim.Annotated(keyForward, "yes")
)
