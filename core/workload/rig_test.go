package workload_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	stackName  = "app-v1"
	firstImage = "app"
	nextImage  = "app:next"
)

// rig runs a workload without the rest of the planner, for one Stack. The simulation plays only Kubernetes.
type rig struct {
	*testing.T
	sample
	cluster *sim.Simulation

	target workload.Target
	// removing has the rig call PlanRemoval, after target.BeforeResize, in the place of Plan.
	removing bool
	// failing is a task that is planned before the workload's writes, and that never succeeds.
	failing change.Task
	// watch, if set, is called in every state that the objects pass through, also between the writes of one plan.
	watch func()

	// written holds the writes that were made, and refused the creations that met an object of the same name.
	written, refused []change.Write
	findings         []change.Finding
}

func newRig(t *testing.T, s sample) *rig {
	r := &rig{T: t, sample: s, cluster: sim.New(sim.Config{Options: sim.DefaultOptions()})}
	r.cluster.Put(sim.NewApp(sim.Unrouted, s.ask))
	stack := &v1.Stack{ObjectMeta: ownedBy(r.set())}
	stack.Labels = map[string]string{v1.LabelStackSet: sim.App, v1.LabelStackVersion: "v1"}
	stack.Spec.Application = r.set().Spec.StackTemplate.Spec.Application
	r.cluster.Put(stack)
	r.failing = change.Task{Writes: []*change.Write{{Verb: change.Update, Want: r.set()}}}
	return r
}

func ownedBy(owner model.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: stackName, OwnerReferences: []metav1.OwnerReference{model.Reference(owner)}}
}

func (r *rig) set() *v1.StackSet { return sim.Get[*v1.StackSet](r.cluster.Cluster, sim.App) }

func (r *rig) edit(edit func(*v1.Stack)) { sim.Edit(r.cluster.Cluster, stackName, edit) }

func (r *rig) changeImage() {
	r.edit(func(stack *v1.Stack) { stack.Spec.PodTemplate.Spec.Containers[0].Image = nextImage })
}

func (r *rig) assemble(objects model.Objects) *model.Container {
	index := model.NewDraft(r.cluster.Options.Kinds)
	for _, obj := range objects {
		index.Put(obj)
	}
	c := assemble.Container(index, model.OwnerOf(r.set()))
	c.Options = &r.cluster.Options
	return c
}

func (r *rig) container() *model.Container { return r.assemble(r.cluster.All()) }

func (r *rig) stack() *model.Stack { return &r.container().Stacks[0] }

func (r *rig) state() workload.State { return r.workload.Observe(r.stack()) }

func (r *rig) plan(c *model.Container) (*change.Builder, change.Task) {
	scope := change.Scope{Container: c, Clock: model.NewClock(r.cluster.Now)}
	b := scope.Builder()
	if r.removing {
		return b, r.workload.PlanRemoval(b, &c.Stacks[0], r.target.BeforeResize)
	}
	return b, r.workload.Plan(b, &c.Stacks[0], r.target)
}

// scale brings the workload to a size, as far as it will go.
func (r *rig) scale(replicas int32) {
	r.Helper()
	r.target.Replicas = replicas
	r.settle()
}

// settle plans, writes and lets Kubernetes act, until nothing changes and no deadline is left.
func (r *rig) settle() {
	r.Helper()
	for range 200 {
		before := r.cluster.All()
		r.cluster.Down(1)
		r.notify()
		b, _ := r.plan(r.container())
		r.findings = append(r.findings, b.Findings...)
		r.apply(b.Set)
		switch {
		case !slices.Equal(before, r.cluster.All()):
		case !b.Clock.NextDeadline().IsZero():
			r.cluster.Now = b.Clock.NextDeadline().Add(-sim.Round)
		default:
			return
		}
	}
	r.Fatalf("the workload does not come to rest")
}

func (r *rig) notify() {
	if r.watch != nil {
		r.watch()
	}
}

// apply makes each write whose dependencies were made. The first of all is that of r.failing.
func (r *rig) apply(set change.Set) {
	writes := change.Combine(change.Set{Writes: r.failing.Writes}, set).Ordered()
	made := make([]bool, len(writes))
	notMade := func(id change.ID) bool { return !made[id] }
	for i := 1; i < len(writes); i++ {
		if !slices.ContainsFunc(writes[i].After, notMade) {
			made[i] = r.write(writes[i])
			r.notify()
		}
	}
}

// write reports whether the API server would have accepted a write, and makes it if so.
func (r *rig) write(w change.Write) bool {
	key := w.Key()
	stored := r.cluster.All().Get(key.Kind, key.Name)
	switch {
	case w.Verb == change.Create && stored != nil:
		r.refused = append(r.refused, w)
		return false
	case stored != w.Live:
		return false
	case w.Verb == change.Delete:
		r.cluster.Delete(key.Kind, key.Name)
	default:
		r.cluster.Put(w.Want)
	}
	r.written = append(r.written, w)
	return true
}

// running counts the pods that have some labels and run an image.
func (r *rig) running(selector map[string]string, image string) int32 {
	var count int32
	for _, obj := range r.cluster.All() {
		for _, pod := range r.pods(obj) {
			if change.Includes(pod.Labels, selector) && pod.Spec.Containers[0].Image == image {
				count++
			}
		}
	}
	return count
}

// wantUnits checks that so many units run an image and are ready, and that there are no others.
func (r *rig) wantUnits(want int32, image string) {
	r.Helper()
	state := r.state()
	selected := r.running(state.Selector, image)
	if selected != want || r.running(state.ServingSelector, image) < want {
		r.Fatalf("%d units run %s, want %d that serve: %+v", selected, image, want, state)
	}
	if state.Size != want || state.Replicas != want || state.Ready != want || state.Occupied() != want {
		r.Fatalf("the state is %+v, want %d ready units", state, want)
	}
}

func (r *rig) wantNoPods(image string) {
	r.Helper()
	count := r.running(nil, image)
	if count > 0 {
		r.Fatalf("%d pods run %s, want none", count, image)
	}
}

func (r *rig) reported(reason v1.Reason) bool {
	return slices.ContainsFunc(r.findings, func(f change.Finding) bool { return f.Reason == reason })
}
