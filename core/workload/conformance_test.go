package workload_test

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// contract is what the planner relies on in every workload.
var contract = []struct {
	name  string
	check func(*rig)
}{
	{"it is asked for by its own settings only", isAskedByItsSettings},
	{"a Stack keeps it, whatever the spec says later", staysWithItsStack},
	{"its kinds and rights cover what it writes", declaresItsWrites},
	{"it stalls while one of its kinds is off", stallsWhileOff},
	{"it leaves a foreign object with one of its names alone", leavesForeignObjects},
	{"it runs at each wanted size, and is then at rest", runsAtTheWantedSize},
	{"it stops at zero, and starts again", scalesToZero},
	{"an autoscaler can size it", followsAnAutoscaler},
	{"a unit that is not ready does not count as ready", countsReadyUnits},
	{"its kinds tell the loop of a loss of ready pods", showsLostPods},
	{"a unit of an earlier template does not count as updated", countsUpdatedUnits},
	{"its selector never changes", keepsItsSelector},
	{"a change of size waits for BeforeResize", waitsToResize},
	{"a new template waits for BeforeNewPods, and a change of size does not", waitsToStartPods},
	{"a removal waits, and then ends all pods", removesItsPods},
	{"questions change nothing, and plans are deterministic", isPure},
	{"it reads nothing that Shrink drops", survivesShrinking},
}

func TestEveryWorkloadHasASample(t *testing.T) {
	for _, w := range builtin.Workloads() {
		if !slices.ContainsFunc(samples(), func(s sample) bool { return s.workload == w }) {
			t.Errorf("%T has no sample: add one to samples_test.go", w)
		}
	}
}

func TestEveryWorkloadKeepsTheContract(t *testing.T) {
	for _, s := range samples() {
		for _, clause := range contract {
			t.Run(s.name+"/"+clause.name, func(t *testing.T) { clause.check(newRig(t, s)) })
		}
	}
}

// wholeLife takes a Stack through all that the planner may ask of its workload.
func wholeLife(r *rig) {
	r.scale(2)
	r.changeImage()
	r.settle()
	r.scale(1)
	r.removing = true
	r.settle()
}

// holds returns the two ways in which a task holds back what depends on it.
func holds(r *rig) []change.Task { return []change.Task{change.Blocked(), r.failing} }

func applicationOf(s sample) *v1.Application {
	return &sim.NewApp(s.ask).Spec.StackTemplate.Spec.Application
}

func isAskedByItsSettings(r *rig) {
	chosen := builtin.Workloads().For(r.stack())
	if chosen != r.workload {
		r.Fatalf("the sample asks for %T", chosen)
	}
	if err := builtin.Workloads().Validate(r.stack(), r.workload); err != nil {
		r.Fatalf("the sample is invalid: %v", err)
	}
	for _, other := range samples() {
		application := applicationOf(other)
		if other.workload != r.workload && (r.workload.Asked(application) || r.workload.HasSettings(application)) {
			r.Fatalf("it takes the settings of %s for its own", other.name)
		}
	}
}

func staysWithItsStack(r *rig) {
	if r.workload.Exists(r.stack()) || r.state().Exists {
		r.Fatalf("it exists before anything is written")
	}
	r.scale(1)
	for _, other := range samples() {
		r.edit(func(stack *v1.Stack) { stack.Spec.Application = *applicationOf(other) })
		chosen := builtin.Workloads().For(r.stack())
		if chosen != r.workload || !r.state().Exists {
			r.Fatalf("with the spec of %s, the Stack runs as %T and has the state %+v", other.name, chosen, r.state())
		}
	}
}

func declaresItsWrites(r *rig) {
	wholeLife(r)
	rights := map[model.Kind][]model.Verb{}
	for _, feature := range []model.Feature{model.Owners(), model.Common(), r.workload.Feature()} {
		for _, info := range feature.Kinds {
			rights[info.Kind] = info.Writes
		}
		for _, right := range feature.Rights {
			rights[right.Kind] = slices.Concat(rights[right.Kind], right.Verbs)
		}
	}
	needed := map[change.Verb]model.Verb{
		change.Create: model.VerbCreate, change.Update: model.VerbPatch, change.Delete: model.VerbDelete,
	}
	for _, w := range r.written {
		key := w.Key()
		info := builtin.Kinds().Info(key.Kind)
		allowed := slices.Contains(rights[key.Kind], needed[w.Verb]) || w.Verb == change.UpdateStatus && info.WritesStatus
		if !allowed {
			r.Fatalf("it declares no right to %s %s", w.Verb, key)
		}
		if w.Verb == change.Create && key.Name == stackName && !info.NamedAfterStack {
			r.Fatalf("it creates %s, and does not declare the kind as NamedAfterStack", key)
		}
	}
}

func stallsWhileOff(first *rig) {
	for _, info := range first.workload.Feature().Kinds {
		if info.Flag == "" {
			continue
		}
		r := newRig(first.T, first.sample)
		r.cluster.Options.Flags.Turn(info.Flag, false)
		r.scale(2)
		b, task := r.plan(r.container())
		if len(r.written) > 0 || !task.Blocked || !r.reported(v1.ReasonFeatureOff) {
			r.Fatalf("without --%s it makes %d writes, and plans %q", info.Flag, len(r.written), fixtures.Summary(b.Set))
		}
	}
}

func leavesForeignObjects(first *rig) {
	first.scale(1)
	for _, creation := range first.written {
		if creation.Verb != change.Create {
			continue
		}
		key := creation.Key()
		r := newRig(first.T, first.sample)
		foreign := builtin.Kinds().Info(key.Kind).New()
		foreign.SetName(key.Name)
		r.cluster.Put(foreign)
		wholeLife(r)
		if slices.ContainsFunc(r.written, func(w change.Write) bool { return w.Key() == key }) {
			r.Fatalf("it writes to the foreign %s", key)
		}
		// Where foreign objects are not cached, only the API server's refusal tells that a name is taken.
		explained := func(w change.Write) bool { return w.Key() == key && w.NameTakenRemedy != "" }
		if !r.reported(v1.ReasonNameTaken) && !slices.ContainsFunc(r.refused, explained) {
			r.Fatalf("it does not report the foreign %s: tell its name in Names, or set NameTakenRemedy", key)
		}
	}
}

func runsAtTheWantedSize(r *rig) {
	for _, size := range []int32{3, 5, 1} {
		r.scale(size)
		r.wantUnits(size, firstImage)
		r.cluster.Now = r.cluster.Now.Add(time.Hour)
		state := r.state()
		b, task := r.plan(r.container())
		if !state.Complete() || !task.Done() || fixtures.Summary(b.Set) != "" {
			r.Fatalf("at rest it has the state %+v, and plans %q", state, fixtures.Summary(b.Set))
		}
	}
}

func scalesToZero(r *rig) {
	r.scale(2)
	r.watch = func() {
		state := r.state()
		if state.Stopped() {
			r.wantNoPods(firstImage)
		}
	}
	r.scale(0)
	r.wantUnits(0, firstImage)
	state := r.state()
	if !state.Stopped() || !state.Exists {
		r.Fatalf("at zero it has the state %+v", state)
	}
	r.scale(2)
	r.wantUnits(2, firstImage)
}

func followsAnAutoscaler(r *rig) {
	r.edit(func(stack *v1.Stack) { stack.Spec.Autoscaler = &v1.Autoscaler{MaxReplicas: 9} })
	hpa := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: ownedBy(r.stack().Stack)}
	hpa.Spec.ScaleTargetRef = r.workload.ScaleTarget(r.stack())
	hpa.Spec.MaxReplicas = 9
	r.cluster.Put(hpa)
	if r.workload.Traits().ScalesStack != (hpa.Spec.ScaleTargetRef.Kind == string(model.KindStack)) {
		r.Fatalf("Traits.ScalesStack does not agree with the target %+v", hpa.Spec.ScaleTargetRef)
	}
	r.target.Autoscaled = true
	r.scale(3)
	r.wantUnits(3, firstImage)

	r.cluster.Load[stackName] = 5
	r.cluster.Down(1)
	state := r.state()
	if state.Size != 5 || !state.Current {
		r.Fatalf("after the autoscaler has asked for 5 units, the state is %+v", state)
	}
	r.scale(state.Size)
	r.wantUnits(5, firstImage)
}

func countsReadyUnits(r *rig) {
	r.cluster.ReadyAtMost[stackName] = 1
	r.scale(3)
	state := r.state()
	if state.Replicas != 3 || state.Ready != 1 || state.UpdatedReady != 1 || state.Available > 1 || state.Complete() {
		r.Fatalf("with one of three units ready, the state is %+v", state)
	}
}

func showsLostPods(r *rig) {
	readyPods := func() (sum int32) {
		for _, obj := range r.cluster.All() {
			if count := builtin.Kinds().Info(model.KindOf(obj)).ReadyPods; count != nil {
				sum += count(obj)
			}
		}
		return sum
	}
	r.scale(3)
	before := readyPods()
	r.scale(1)
	if after := readyPods(); after == 0 || before != 3*after {
		r.Fatalf("three units have %d ready pods, and one has %d", before, after)
	}
}

func countsUpdatedUnits(r *rig) {
	r.scale(3)
	r.changeImage()
	state := r.state()
	if state.Current || state.Complete() {
		r.Fatalf("before the new template is written, the state is %+v", state)
	}
	r.watch = func() {
		state := r.state()
		updated := r.running(state.Selector, nextImage)
		if state.Current && state.Observed && state.Updated > updated {
			r.Fatalf("%d units run the new template, and the state is %+v", updated, state)
		}
	}
	r.settle()
	r.wantUnits(3, nextImage)
	r.wantNoPods(firstImage)
	state = r.state()
	if state.Updated != 3 || !state.Complete() {
		r.Fatalf("after the update, the state is %+v", state)
	}
}

func keepsItsSelector(r *rig) {
	// A Service is made from the selector in the same pass as the workload.
	selector := r.state().Selector
	r.watch = func() {
		now := r.state().Selector
		if len(now) == 0 || !maps.Equal(now, selector) {
			r.Fatalf("the selector was %v, and is %v", selector, now)
		}
	}
	r.scale(2)
	r.edit(func(stack *v1.Stack) {
		stack.Labels[v1.LabelStackVersion] = "relabelled"
		stack.Spec.PodTemplate.Labels = map[string]string{v1.LabelStackSet: "other"}
	})
	r.changeImage()
	r.settle()
	r.wantUnits(2, nextImage)
}

func waitsToResize(r *rig) {
	r.scale(2)
	for _, hold := range holds(r) {
		r.target.BeforeResize = hold
		for _, size := range []int32{3, 1} {
			r.scale(size)
			r.wantUnits(2, firstImage)
		}
	}
}

func waitsToStartPods(first *rig) {
	for i := range holds(first) {
		r := newRig(first.T, first.sample)
		hold := holds(r)[i]
		r.target.BeforeNewPods = hold
		r.scale(2)
		r.wantNoPods(firstImage)
		r.target.BeforeNewPods = change.Task{}
		r.settle()

		r.changeImage()
		r.target.BeforeNewPods = hold
		r.watch = func() { r.wantNoPods(nextImage) }
		r.settle()
		r.wantUnits(2, firstImage)

		// A task may stay blocked for good, and the Stack must still follow its traffic.
		if hold.Blocked {
			for _, size := range []int32{3, 1} {
				r.scale(size)
				r.wantUnits(size, firstImage)
			}
		}
	}
}

func removesItsPods(r *rig) {
	r.scale(2)
	r.removing = true
	for _, hold := range holds(r) {
		r.target.BeforeResize = hold
		r.settle()
		r.wantUnits(2, firstImage)
	}
	r.target.BeforeResize = change.Task{}
	r.settle()
	r.wantNoPods(firstImage)
	b, task := r.plan(r.container())
	if !task.Done() {
		r.Fatalf("after the removal it plans %q", fixtures.Summary(b.Set))
	}
}

func isPure(r *rig) {
	r.watch = func() {
		objects := change.Encode(r.cluster.All())
		c := r.container()
		first, _ := r.plan(c)
		askEverything(r, &c.Stacks[0])
		for _, again := range []*model.Container{c, r.container()} {
			second, _ := r.plan(again)
			if !bytes.Equal(change.Encode(first.Set), change.Encode(second.Set)) {
				r.Fatalf("the same objects give another plan")
			}
		}
		if !bytes.Equal(objects, change.Encode(r.cluster.All())) {
			r.Fatalf("asking or planning has changed the input")
		}
	}
	wholeLife(r)
}

// askEverything calls those methods that neither assembling a container nor planning does.
func askEverything(r *rig, s *model.Stack) {
	application := &s.Spec.Application
	if err := r.workload.Validate(s.Name, r.workload.WithDefaults(application)); err != nil {
		r.Fatalf("the sample is invalid with its defaults: %v", err)
	}
	r.workload.InPlaceSettings(application)
	r.workload.CopyInPlaceSettings(new(*application), &v1.Application{})
	r.workload.ServingTemplate(application)
	r.workload.ScaleTarget(s)
	r.workload.Observe(s)
	r.workload.Conditions(s)
}

func survivesShrinking(r *rig) {
	r.watch = func() {
		var cached model.Objects
		for _, obj := range r.cluster.All() {
			copied, _ := obj.DeepCopyObject().(model.Object)
			cached = append(cached, kube.Shrink(copied))
		}
		c := r.assemble(cached)
		state := r.workload.Observe(&c.Stacks[0])
		if !reflect.DeepEqual(state, r.state()) {
			r.Fatalf("the cached objects give the state %+v, and the whole ones %+v", state, r.state())
		}
		fromCached, _ := r.plan(c)
		fromWhole, _ := r.plan(r.container())
		got, want := fixtures.Summary(fromCached.Set), fixtures.Summary(fromWhole.Set)
		if got != want {
			r.Fatalf("the cached objects give the plan %q, and the whole ones %q", got, want)
		}
	}
	wholeLife(r)
}
