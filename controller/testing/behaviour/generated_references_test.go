package behaviour_test

import (
	"cmp"
	"testing"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// TestGeneratedReferences is TestGeneratedStackSets for odd StackSets that name a sound workload, which its team edits.
func TestGeneratedReferences(t *testing.T) {
	stage := soundStage(t)
	stage.Install()
	stage.StopAudit() // It knows sound plans only.
	runGenerated(t, stage, max(*generatedRuns/4, 1), func(s *sim.Simulation, g *generator) {
		kind := oneOf(g, v1.WorkloadDeployment, v1.WorkloadCloneSet)
		s.Install(sim.NewWorkload(kind, 1+g.Int32N(3)), sim.NewService())
		s.ReleaseBy(oddName)
		s.Put(g.referringStackSet(kind))
	}, func(*sim.Simulation) {}, (*generator).disturbReference)
}

// referringStackSet keeps to the CRD's rules for spec.workloadRef.
func (g *generator) referringStackSet(kind v1.Workload) *v1.StackSet {
	set := g.stackSet()
	spec := &set.Spec
	spec.StackTemplate, spec.Replicas, spec.Traffic = v1.StackTemplate{}, nil, usually(g, nil, spec.Traffic)
	spec.WorkloadRef = &v1.WorkloadRef{Kind: kind, Name: sim.Shop, Service: usually(g, sim.Shop, "", g.text())}
	spec.Release = cmp.Or(spec.Release, &v1.Release{Steps: g.soundSteps()})
	spec.Release.Split = usually(g, "", "", spec.Release.Split)
	return set
}

// disturbReference does one thing to the team's objects, to the StackSet or to what that owns.
func (g *generator) disturbReference(s *sim.Simulation) {
	set := sim.Get[*v1.StackSet](s.Cluster, oddName)
	switch g.IntN(10) {
	case 0, 1, 2, 3:
		s.Ship(oneOf(g, "v1", "v2", "v3"))
	case 4:
		s.Scale(g.Int32N(5))
	case 5:
		s.ReleaseBy(oneOf(g, "", oddName, sim.App))
	case 6:
		replacement := g.referringStackSet(set.Spec.WorkloadRef.Kind)
		replacement.Status = set.Status // The API server keeps it.
		s.Put(replacement)
	case 7:
		s.Amend(oneOf(g, model.KindService, model.KindOf(s.Workload())), func(obj model.Object) {
			mark := oneOf(g, v1.AnnotationBorrowed, v1.AnnotationWorkload)
			obj.SetAnnotations(change.Overlay(obj.GetAnnotations(), map[string]string{mark: g.text()}))
		})
	case 8:
		if victim := g.victim(s); model.KindOf(victim) != model.KindStackSet {
			s.Delete(model.KindOf(victim), victim.GetName())
		}
	default:
		victim := g.victim(s)
		g.mangle(victim)
		s.Put(victim)
	}
}
