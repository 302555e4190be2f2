package behaviour_test

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// awaitHandOver returns once a revision's ReplicaSet has become the Deployment's, which has yet to act on that.
func (f *fixture) awaitHandOver(tag string) {
	f.t.Helper()
	isOwn := func() bool {
		return metav1.IsControlledBy(get[*appsv1.ReplicaSet](f, sim.Shop+"-"+f.Revision(tag)), f.Workload())
	}
	f.stepUntil("the ReplicaSet is beside the Deployment", func() bool { return !isOwn() })
	f.stepUntil("the ReplicaSet is handed over", isOwn)
}

// The cache still shows the old pods, which the Deployment has ended. The audit fails if a Service is left with none.
func TestARevertAfterTheHandOverWaitsForNewPods(t *testing.T) {
	f := withTeamsCanary(t, v1.WorkloadDeployment)
	f.Lag = map[model.Kind]time.Duration{deployment.KindReplicaSet: 2 * sim.Round}
	f.Command(release.Promote, f.Revision("v2"))
	f.awaitHandOver("v2")
	f.Step()
	f.ship("v1")
	f.wantAlone("v1", 4)
}

func TestADeploymentThatIsScaledInTheHandOverEndsOnTheStableRevision(t *testing.T) {
	for _, size := range []int32{1, 3, 5, 9} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			f := withTeamsCanary(t, v1.WorkloadDeployment)
			f.order(release.Promote, "v2")
			f.Ship("v1")
			f.awaitHandOver("v1")
			f.Scale(size)
			f.drain()
			f.wantAlone("v1", size)
		})
	}
}

func TestNoRevisionLosesPodsWhileTheStatusCannotBeStored(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind)
		f.command(release.Abort, f.Revision("v2"))

		f.refuse(model.KindStackSet, sim.App)
		f.Command(release.Retry, f.Revision("v2"))
		for range 30 {
			f.Step()
		}
		f.wantPods(sim.Tally{"v1": 4, "v2": 2})

		f.relent()
		f.drain()
		f.wantTagWeights(sim.Split{"v1": 75, "v2": 25})
	})
}

// Kruise has deleted most stable pods, and those of v2 hold their places for as long as they have traffic.
func TestContestedReplicasThatLeaveTooFewStablePodsNeedAForcedAbort(t *testing.T) {
	f := installed(t, v1.WorkloadCloneSet).refer(releasePlan(`steps: [{replicas: 3, weight: 25, approve: true}]`))
	f.ship("v2")
	f.Scale(4)
	f.drain()
	f.Ship("v1")
	f.Scale(4)
	f.drain()
	f.wantPods(sim.Tally{"v1": 1, "v2": 3})
	f.wantTagWeights(sim.Split{"v1": 75, "v2": 25})
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonCapacityShort, "abort --force")

	f.force(release.Abort, f.Revision("v2"))
	f.drain()
	f.wantPods(sim.Tally{"v1": 4})
}

// Kruise makes the added pods from v3. After the next edit its status counts them among the old ones.
func TestPodsThatARaiseMadeFromAPassingTemplateAreFound(t *testing.T) {
	f := withTeamsCanary(t, v1.WorkloadCloneSet)
	f.Ship("v3")
	f.Scale(8)
	f.Down(3)
	f.wantPods(sim.Tally{"v1": 4, "v2": 2, "v3": 2})
	f.Ship("v2")
	f.Down(1)
	f.drain()
	f.wantPods(sim.Tally{"v1": 8, "v2": 4})
}

// The Stack's status still has the time from which it was idle after its first attempt.
func TestWithoutARouterACandidateDrainsThoughItsStatusIsBehind(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind, sim.Unrouted, releasePlan(`steps: [{replicas: 2, approve: true}]`))
		f.order(release.Abort, "v2")
		f.Command(release.Retry, f.Revision("v2"))
		f.refuse(model.KindStack, sim.App+"-"+f.Revision("v2"))
		f.struggle()
		f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4, "v2": 2})

		f.Ship("v1")
		f.struggle()
		f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})
		f.wantPods(sim.Tally{"v1": 4, "v2": 2})

		f.relent()
		f.drain()
		f.wantPods(sim.Tally{"v1": 4})
	})
}

// Kruise deletes the pods of v1, and counts them as ready until it has seen the repair of the replicas.
func TestARollbackDoesNotReturnToPodsThatACutHasDeleted(t *testing.T) {
	f := withTeamsCanary(t, v1.WorkloadCloneSet, sim.ViaGateway)
	f.order(release.Promote, "v2")
	f.Ship("v1")
	f.stepUntil("the Service selects v1", func() bool { return f.Endpoints(sim.Shop)["v1"] > 0 })
	f.Scale(1)
	f.Step()
	f.wantEndpoints(sim.Shop, sim.Tally{"v2": 1})
	f.drain()
	f.wantAlone("v1", 1)
}

func TestDeletingTheStackSetTakesNoPodsThatTheServiceIsPinnedTo(t *testing.T) {
	f := withTeamsCanary(t, v1.WorkloadCloneSet, releasePlan(halfThenAll+`, watch: {duration: 1h}`))
	f.order(release.Promote, "v2")

	f.refuse(model.KindService, sim.Shop)
	f.Delete(model.KindStackSet, sim.App)
	f.struggle()
	f.wantEndpoints(sim.Shop, sim.Tally{"v2": 4})

	f.relent()
	f.drain()
	f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})
}
