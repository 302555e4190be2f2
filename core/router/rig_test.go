package router_test

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const switchTTL = 10 * time.Minute

var stackNames = []string{"app-v1", "app-v2", "app-v3"}

// failer is what the rig needs of a test. Fatalf does not return.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// rig runs routers without the rest of the planner, on a StackSet with three Stacks.
type rig struct {
	failer
	sample
	routers router.List
	cluster *sim.Cluster
	options model.Options

	// goal is what the routes are to carry, and gate is what match and mirror wait for.
	goal router.Goal
	gate change.Task
	// silent keeps the proxy from acknowledging, and followed is the objects that it last took in.
	silent   bool
	followed model.Objects
	// watch, if set, is called in every state that the objects pass through, also between the writes of one plan.
	watch func()

	written  []*change.Write
	findings []change.Finding
}

func newRig(t failer, s sample) *rig {
	r := &rig{failer: t, sample: s, routers: router.List{s.router}, options: sim.DefaultOptions()}
	r.options.SourceSwitchTTL = switchTTL
	r.cluster = sim.NewCluster(invariants.Options{})
	r.cluster.Put(sim.NewApp(s.ask))
	set := r.set()
	for _, name := range stackNames {
		spec := v1.StackSpec{Application: set.Spec.StackTemplate.Spec.Application, Routing: set.Spec.Routing}
		r.cluster.Put(&v1.Stack{ObjectMeta: ownedBy(set, name), Spec: spec})
		r.cluster.Put(&corev1.Service{ObjectMeta: ownedBy(sim.Get[*v1.Stack](r.cluster, name), name)})
	}
	r.addPods()
	return r
}

// addPods gives each Stack two ready pods, if the router works on pods.
func (r *rig) addPods() {
	if r.selects == nil {
		return
	}
	for _, stack := range stackNames {
		for _, suffix := range []string{"-a", "-b"} {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: stack + suffix, Labels: selectorOf(stack)}}
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			r.cluster.Put(pod)
		}
	}
}

func selectorOf(stack string) map[string]string {
	return map[string]string{v1.LabelStackSet: sim.App, v1.LabelStackVersion: strings.TrimPrefix(stack, sim.App+"-")}
}

func ownedBy(owner model.Object, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{model.Reference(owner)}}
}

func (r *rig) set() *v1.StackSet { return sim.Get[*v1.StackSet](r.cluster, sim.App) }

func (r *rig) statusOnly() bool { return r.router.Traits().StatusOnly }

func (r *rig) input() *router.Input {
	index := model.NewDraft(r.options.Kinds)
	for _, obj := range r.cluster.All() {
		index.Put(obj)
	}
	c := assemble.Container(index, model.OwnerOf(r.set()))
	c.Options = &r.options
	c.Listed = controller.ListPods(context.Background(), r.cluster, c)
	in := &router.Input{Container: c, Backends: make([]router.Backend, len(c.Stacks))}
	for i := range c.Stacks {
		s := &c.Stacks[i]
		in.Backends[i] = router.Backend{
			Portless: !model.Routed(&c.StackSet.Spec.Routing), Selector: selectorOf(s.Name), Ready: 2, Pods: &s.Spec.PodTemplate,
			Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(80), Protocol: corev1.ProtocolTCP}},
		}
		in.Backends[i].Port, in.Backends[i].HasPort = r.routers.StackPort(c, &c.Stacks[i])
	}
	return in
}

func (r *rig) read() *router.Table { return r.routers.Read(r.input()) }

// routes reads the sample's router without a Table, and returns a builder for its plans.
func (r *rig) routes() (router.Routes, *change.Builder) {
	in := r.input()
	return r.router.Read(in, router.Role{Assumed: router.Reported(in.Container)}), r.builder(in)
}

func (r *rig) builder(in *router.Input) *change.Builder {
	scope := change.Scope{Container: in.Container, Clock: model.NewClock(r.cluster.Now)}
	return scope.Builder()
}

// plan calls a Table in the order that the planner does.
func (r *rig) plan(table *router.Table) *change.Builder {
	b := r.builder(table.Input)
	carried := table.PlanWeights(b, r.goal)
	table.PlanMatchAndMirror(b, r.goal.MatchAndMirror, r.gate.BlockedIf(!carried.Done()))
	for i := range table.Stacks {
		table.PlanPreview(b, i)
	}
	if carried.Done() && !r.goal.After.Blocked {
		table.PlanRetirement(b, change.Task{})
	}
	return b
}

// settle plans and writes until no write, answer or deadline is left.
func (r *rig) settle() {
	r.Helper()
	for range 50 {
		r.observe()
		r.cluster.Now = r.cluster.Now.Add(sim.Round)
		b := r.plan(r.read())
		r.findings = append(r.findings, b.Findings...)
		switch {
		case len(b.Writes) > 0:
			r.apply(b.Writes)
		case r.answer():
		case !b.Clock.NextDeadline().IsZero():
			r.cluster.Now = b.Clock.NextDeadline().Add(-sim.Round)
		default:
			return
		}
	}
	r.Fatalf("the routes do not come to rest")
}

func (r *rig) observe() {
	if r.acknowledge == nil {
		r.followed = r.cluster.All()
	}
	if r.watch != nil {
		r.watch()
	}
}

// apply makes writes in their order, up to the first that was planned from a version which is gone.
func (r *rig) apply(writes []*change.Write) {
	r.Helper()
	for _, w := range writes {
		isLive := func(obj model.Object) bool { return obj.GetResourceVersion() == w.Live.GetResourceVersion() }
		if w.Live != nil && !slices.ContainsFunc(r.cluster.All(), isLive) {
			return
		}
		r.write(w)
		r.observe()
	}
}

func (r *rig) write(w *change.Write) {
	r.Helper()
	key := w.Key()
	if w.Verb == change.Create && r.cluster.All().Get(key.Kind, key.Name) != nil {
		r.Fatalf("%s is to be created, although it exists", key)
	}
	r.written = append(r.written, w)
	switch {
	case w.Verb == change.Delete:
		r.cluster.Delete(key.Kind, key.Name)
	case key.Kind == model.KindPod:
		sim.Edit(r.cluster, key.Name, func(pod *corev1.Pod) {
			pod.Labels, pod.Annotations = w.Want.GetLabels(), w.Want.GetAnnotations()
		})
	default:
		r.cluster.Put(w.Want)
	}
}

// answer has a proxy that acknowledges catch up, and reports whether it was behind.
func (r *rig) answer() bool {
	if r.acknowledge == nil || r.silent {
		return false
	}
	before := r.cluster.All()
	for _, obj := range before {
		r.acknowledge(r.cluster, obj)
	}
	r.followed = r.cluster.All()
	return !slices.Equal(before, r.followed)
}

// carry brings the routes to some weights, and reports them in the status as a pass would.
func (r *rig) carry(weights ...traffic.Weight) {
	r.Helper()
	r.goal.Weights = weights
	r.settle()
	table := r.read()
	r.setStatus(table.StatusEntries(table.Reportable()))
}

// beginStep asks for a match or mirror, and records the release that it would come from.
func (r *rig) beginStep(asked router.MatchAndMirror) {
	r.goal.MatchAndMirror = asked
	plan := &v1.Release{Steps: []v1.Step{{Match: asked.Match, Mirror: asked.Mirror.AsPercent()}}}
	if asked.Sticky.On() {
		plan.Sticky = &v1.Sticky{Cookie: asked.Sticky.Cookie}
	}
	r.cluster.Change(func(set *v1.StackSet) {
		set.Status.Release = &v1.ReleaseStatus{
			Stable: stackNames[asked.Stable], Candidate: stackNames[asked.Candidate], Step: 1, Plan: plan,
		}
	})
}

func (r *rig) setStatus(entries []v1.ActualTraffic) {
	r.cluster.Change(func(set *v1.StackSet) { set.Status.Traffic = entries })
}

// proxySends reports whether the proxy sends a Stack some request, other than through its preview.
func (r *rig) proxySends(stack int) bool {
	if r.selects != nil {
		return r.selects(r.cluster, stackNames[stack])
	}
	return slices.ContainsFunc(r.followed, func(obj model.Object) bool {
		return !slices.Contains(stackNames, obj.GetName()) && r.sends(obj, stackNames[stack])
	})
}

// carriers returns the objects of which the router says that they carry weights.
func (r *rig) carriers() []model.Key {
	c := r.input().Container
	var keys []model.Key
	for _, obj := range r.cluster.All() {
		if key := model.KeyOf(obj); r.router.CarriesWeights(c, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (r *rig) wantWeights(want ...traffic.Weight) {
	r.Helper()
	if got := r.read().Weights(); !slices.Equal(got, traffic.Weights(want)) {
		r.Fatalf("the weights are %v, want %v", got, want)
	}
}

func (r *rig) wantNoWrites(when string) {
	r.Helper()
	if writes := r.plan(r.read()).Writes; len(writes) > 0 {
		r.Fatalf("%s, there is a plan to %s %s", when, writes[0].Verb, writes[0].Key())
	}
}

// wantWaiting makes a task the condition of the next plan: nothing
// is planned while it is blocked, and all writes follow it while it is pending.
func (r *rig) wantWaiting(condition *change.Task, name string) {
	r.Helper()
	*condition = change.Blocked()
	r.wantNoWrites("while " + name + " is blocked")

	earlier := &change.Write{Verb: change.Update, Want: r.set()}
	*condition = change.Task{Writes: []*change.Write{earlier}}
	writes := change.Combine(change.Set{Writes: condition.Writes}, r.plan(r.read()).Set).Ordered()
	if len(writes) == 1 {
		r.Fatalf("nothing is planned to follow %s", name)
	}
	// Dependencies point backwards, so if each write has one, they all lead to the first.
	for i := 1; i < len(writes); i++ {
		if len(writes[i].After) == 0 {
			r.Fatalf("the write to %s does not wait for %s", writes[i].Key(), name)
		}
	}
	*condition = change.Task{}
}
