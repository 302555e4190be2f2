package behaviour_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const halfThenAll = `steps: [{replicas: 50%, weight: 25, approve: true}, {replicas: 100%, weight: 50, approve: true}]`

func forEachReferable(t *testing.T, test func(*testing.T, v1.Workload)) {
	t.Helper()
	for _, kind := range []v1.Workload{v1.WorkloadDeployment, v1.WorkloadCloneSet} {
		t.Run(string(kind), func(t *testing.T) { test(t, kind) })
	}
}

// installed returns a cluster in which a team runs four pods of v1 behind its Service, with no StackSet.
func installed(t *testing.T, kind v1.Workload, more ...model.Object) *fixture {
	t.Helper()
	f := newFixture(t)
	f.Install(append(more, sim.NewWorkload(kind, 4), sim.NewService())...)
	f.settle()
	return f
}

// refer makes the StackSet for the team's workload.
func (f *fixture) refer(options ...sim.Option) *fixture {
	f.t.Helper()
	kind := v1.Workload(model.KindOf(f.Workload()))
	f.create(append([]sim.Option{releasePlan(halfThenAll), sim.Referring(kind)}, options...)...)
	f.drain()
	return f
}

// withTeamsCanary returns a cluster in which two pods of v2 have a quarter of the traffic.
func withTeamsCanary(t *testing.T, kind v1.Workload, options ...sim.Option) *fixture {
	t.Helper()
	f := installed(t, kind).refer(options...)
	f.ship("v2")
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantPods(sim.Tally{"v1": 4, "v2": 2})
	return f
}

func (f *fixture) drain() {
	f.t.Helper()
	f.wait(time.Minute)
}

func (f *fixture) ship(tag string) {
	f.t.Helper()
	f.Ship(tag)
	f.drain()
}

func (f *fixture) order(verb release.Verb, tag string) {
	f.t.Helper()
	f.Command(verb, f.Revision(tag))
	f.drain()
}

func (f *fixture) wantPods(want sim.Tally) {
	f.t.Helper()
	wantEqual(f.t, "pods", f.Pods(), want)
}

func (f *fixture) wantEndpoints(service string, want sim.Tally) {
	f.t.Helper()
	wantEqual(f.t, "endpoints of "+service, f.Endpoints(service), want)
}

func (f *fixture) wantTagWeights(want sim.Split) {
	f.t.Helper()
	wantEqual(f.t, "weights by tag", f.TagWeights(), want)
}

// wantAlone checks that a revision is stable, and has all the pods.
func (f *fixture) wantAlone(tag string, pods int32) {
	f.t.Helper()
	f.wantStable(f.Revision(tag))
	f.wantPods(sim.Tally{tag: pods})
}

// wantReturned checks that the team's objects are as it has written them.
func (f *fixture) wantReturned() {
	f.t.Helper()
	if err := f.Unreturned(); err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) optOut() {
	f.t.Helper()
	f.ReleaseBy("")
	f.drain()
	f.wantReturned()
}

// appliedBy records that a tool has applied some fields of an object server-side.
func appliedBy(manager, fields string) func(model.Object) {
	return func(obj model.Object) {
		obj.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Manager: manager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(fields),
		}})
	}
}
