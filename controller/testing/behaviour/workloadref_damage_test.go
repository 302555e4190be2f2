package behaviour_test

import (
	"testing"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// halfReleased has v2 of a referenced workload wait at half of the traffic.
func halfReleased(t *testing.T, kind v1.Workload, router sim.Option) *fixture {
	t.Helper()
	f := newFixture(t)
	f.Install(sim.NewWorkload(kind, 2), sim.NewService())
	f.create(router, spec(`release: {steps: [{weight: 50, approve: true}]}`), sim.Referring(kind))
	f.Ship("v2")
	f.settle()
	wantEqual(t, "the weights", f.TagWeights(), sim.Split{"v1": 50, "v2": 50})
	return f
}

func TestARevisionKeepsItsPodsWhenItsStackLosesItsMarks(t *testing.T) {
	for _, kind := range []v1.Workload{v1.WorkloadDeployment, v1.WorkloadCloneSet} {
		t.Run(string(kind), func(t *testing.T) {
			f := halfReleased(t, kind, sim.ViaIngress)
			for _, name := range f.names(model.KindStack) {
				edit(f, name, func(s *v1.Stack) { s.Labels, s.Annotations = nil, nil })
				wantEqual(t, "the endpoints of "+name, len(f.Endpoints(name)), 1)
			}
			wantEqual(t, "the pods", f.Pods(), sim.Tally{"v1": 2, "v2": 1})
			f.wantExists(model.Kind(kind), f.Release().Candidate, false)
		})
	}
}

func TestAStatusThatNamesNoStackDoesNotMoveThePin(t *testing.T) {
	f := halfReleased(t, v1.WorkloadDeployment, sim.ViaIngress)
	stable := f.Release().Stable
	edit(f, sim.App, func(set *v1.StackSet) { set.Status.Release.Stable = "app-gone" })
	wantEqual(t, "the stable Stack", f.Release().Stable, stable)
	wantEqual(t, "the endpoints", f.Endpoints(sim.Shop), sim.Tally{"v1": 2})
	f.wantExists(model.KindStack, "app-gone", false)
}

func TestASplitSurvivesTheLossOfItsServiceWhileACloneSetsPodsAreListed(t *testing.T) {
	f := halfReleased(t, v1.WorkloadCloneSet, sim.ViaPodCounts)
	f.StopAudit() // The team's own Service is not the one that is split.
	f.Ship("v3")
	f.Delete(model.KindService, sim.App)
	f.settle()
	wantEqual(t, "the weights", f.TagWeights(), sim.Split{"v1": 50, "v3": 50})
	wantEqual(t, "the endpoints", f.Endpoints(sim.App), sim.Tally{"v1": 1, "v3": 1})
}
