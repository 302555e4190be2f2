package behaviour_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/referent"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestADeletedCandidateAbortsItsRelease(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind)
		f.StopAudit() // Its Service goes with it.
		f.deleteVersion(f.Revision("v2"))
		f.drain()
		f.wantTagWeights(sim.Split{"v1": 100})
		f.wantPods(sim.Tally{"v1": 4})
		f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})
	})
}

func TestTheStableRevisionGetsItsStackBack(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind)
		f.StopAudit() // Its Service goes with it.
		pods := f.names(model.KindPod)
		f.deleteVersion(f.Revision("v1"))
		f.drain()
		wantEqual(t, "stable", f.Tag(f.Release().Stable), "v1")
		f.wantTagWeights(sim.Split{"v1": 75, "v2": 25})
		f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})
		f.wantAll(model.KindPod, pods...)
	})
}

func TestARevisionWithoutAStatusDoesNotPassForScaledDown(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind)
		sim.Edit(f.Cluster, sim.App+"-"+f.Revision("v2"), func(s *v1.Stack) { s.Status = v1.StackStatus{} })
		f.Ship("v1")
		sent := len(f.Sent)
		f.settle()
		for _, write := range f.Sent[sent:] {
			if s, is := write.Want.(*v1.Stack); is && s.Status.NoTrafficSince != nil && s.Status.LabelSelector == "" {
				t.Errorf("%s has pods, but is taken for idle since %v", s.Name, s.Status.NoTrafficSince)
			}
		}
		f.drain()
		f.wantAlone("v1", 4)
	})
}

func TestAnOrphanedReleaseIsTakenUpAgain(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := installed(t, kind).refer()
		pods := f.names(model.KindPod)
		f.orphanAndApply()
		f.drain()
		f.wantAlone("v1", 4)
		f.wantAll(model.KindPod, pods...)

		f.ship("v2")
		f.StopAudit()
		f.orphanAndApply()
		f.drain()
		wantEqual(t, "stable", f.Tag(f.Release().Stable), "v1")
		wantEqual(t, "pods of v1", f.Pods()["v1"], 4)
		f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})
		f.order(release.Promote, "v2")
		f.wantAlone("v2", 4)
	})
}

func TestARestoreAtRestKeepsTheRevision(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind)
		f.order(release.Promote, "v2")
		other := f.elsewhere()
		other.StopAudit() // The routes come before the pods.
		other.restore(f.Backup())
		other.drain()
		other.wantAlone("v2", 4)
		other.optOut()
	})
}

func TestARestoreInMidReleaseLetsADeploymentAdoptNoCandidate(t *testing.T) {
	f := withTeamsCanary(t, v1.WorkloadDeployment)
	other := f.elsewhere()
	other.StopAudit() // The routes come before the pods.
	other.restore(f.Backup())
	other.drain()
	other.wantPods(sim.Tally{"v1": 4, "v2": 2})
	other.wantTagWeights(sim.Split{"v1": 75, "v2": 25})
	owners := get[*appsv1.ReplicaSet](other, "shop-"+f.Revision("v2")).OwnerReferences
	if len(owners) != 1 || owners[0].Kind != string(model.KindStack) {
		t.Errorf("the candidate's ReplicaSet has the owners %v", owners)
	}
	other.order(release.Promote, "v2")
	other.wantAlone("v2", 4)
}

func TestAnUnpromotedTemplateKeepsTheHoldUntilItIsLifted(t *testing.T) {
	for _, way := range []string{"deletion", "label"} {
		t.Run(way, func(t *testing.T) {
			forEachReferable(t, func(t *testing.T, kind v1.Workload) {
				f := withTeamsCanary(t, kind)
				if way == "label" {
					f.ReleaseBy("")
				} else {
					f.Delete(model.KindStackSet, sim.App)
				}
				f.drain()
				f.wantPods(sim.Tally{"v1": 4})
				f.StopAudit()
				if kind == v1.WorkloadCloneSet {
					f.wantWarning(sim.Shop, referent.EventHoldStays, "remove spec.updateStrategy.partition to roll it out")
					amend(f, setStrategy("partition", 0))
				} else {
					f.wantWarning(sim.Shop, referent.EventHoldStays, "remove spec.paused to roll it out")
					amend(f, func(d *appsv1.Deployment) { d.Spec.Paused = false })
				}
				f.drain()
				f.wantPods(sim.Tally{"v2": 4})
				f.wantReturned()
			})
		})
	}
}

func TestAWorkloadThatHasLeftMayRollOutAndOptInAgain(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := installed(t, kind).refer()
		f.optOut()
		f.ship("v2")
		f.wantEndpoints("app-"+f.Revision("v1"), sim.Tally{"v2": 4})
		f.ReleaseBy(sim.App)
		f.drain()
		f.wantAlone("v2", 4)
	})
}
