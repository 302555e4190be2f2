package behaviour_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAnIdleStackIsScaledDownAndComesBack(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0}, sim.Autoscaled(1, 5))
	wantEqual(t, "whether the idle Stack has noTrafficSince", f.stack("v2").Status.NoTrafficSince != nil, true)
	wantEqual(t, "noTrafficSince of the serving Stack", f.stack("v1").Status.NoTrafficSince, nil)
	wantEqual(t, "writes",
		f.sentDuring(func() { f.wait(time.Hour) }),
		[]string{"update Deployment app-v2", "delete HorizontalPodAutoscaler app-v2"},
	)
	wantEqual(t, "replicas", f.replicas("v2"), 0)

	f.Change(sim.Traffic(sim.Split{"v2": 100}))
	f.Step()
	wantEqual(t, "noTrafficSince once it is wanted", f.stack("v2").Status.NoTrafficSince, nil)
	f.wantWeights(sim.Split{"v1": 100})
	f.settle()
	f.wantWeights(sim.Split{"v2": 100})
}

func TestTheLimitCountsScaledDownStacksOnly(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 25, "v2": 25, "v3": 25, "v4": 25})
	// v2 is idle for the longest, though v1 is older.
	for _, split := range []sim.Split{{"v1": 1, "v3": 1, "v4": 1}, {"v3": 1, "v4": 1}, {"v4": 1}} {
		f.change(sim.Traffic(split))
	}
	f.wait(time.Hour)
	f.change(sim.Version("v5"), sim.Lifecycle(300, 2))
	f.wantAll(model.KindStack, "app-v1", "app-v3", "app-v4", "app-v5")
	f.wantAll(model.KindService, "app-v1", "app-v3", "app-v4", "app-v5")
}

func TestAnUnroutedStackSetLosesItsOldestStack(t *testing.T) {
	f := deploy(t, sim.Unrouted, sim.Lifecycle(0, 2), sim.Version("v9"))
	f.change(sim.Version("v2"))
	f.change(sim.Version("v3"), sim.Traffic(sim.Split{"v3": 100}))
	f.wait(time.Hour)
	f.wantAll(model.KindStack, "app-v2", "app-v3")
	wantEqual(t, "replicas", f.replicas("v2"), 2)
	wantEqual(t, "noTrafficSince", f.stack("v2").Status.NoTrafficSince, nil)
	wantEqual(t, "status.traffic", f.set().Status.Traffic, nil)
	f.wantSpecTraffic(nil)
}

func TestAStackSetThatIsBeingDeletedGetsNothing(t *testing.T) {
	f := deploy(t)
	f.Change(sim.Version("v2"), func(set *v1.StackSet) {
		set.DeletionTimestamp = &metav1.Time{Time: f.Now.Truncate(time.Second)}
	})
	f.Delete(model.KindService, "app-v1")
	wantEqual(t, "writes", f.sentDuring(f.settle), nil)
}

func TestAStackThatIsBeingDeletedLosesItsShareAtOnce(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50})
	for _, obj := range f.All() {
		wantEqual(t, "finalizers", obj.GetFinalizers(), nil)
	}
	f.ReadyAtMost["app-v2"] = 1
	sim.Edit(f.Cluster, "app-v1", func(stack *v1.Stack) {
		stack.DeletionTimestamp = &metav1.Time{Time: f.Now.Truncate(time.Second)}
	})
	f.Delete(deployment.KindDeployment, "app-v1")
	f.Step()
	f.wantSegments("0.00, 0.00", "0.00, 1.00")
	f.settle()
	f.wantWeights(sim.Split{"v2": 100})
	f.wantAll(deployment.KindDeployment, "app-v2")
}

func TestAWeightedStackWithoutRoutingIsNeverRemoved(t *testing.T) {
	f := deploy(t, sim.Unrouted, sim.Lifecycle(0, 3))
	f.change(sim.Version("v2"))
	f.change(sim.Version("v3"))
	f.change(sim.Version("v4"), sim.ViaIngress, sim.Traffic(sim.Split{"v1": 50, "v4": 50}), sim.Lifecycle(0, 1))
	f.wait(time.Hour)
	f.wantAll(model.KindStack, "app-v1", "app-v3", "app-v4")
	f.wantStalled(f.stack("v1"), v1.ReasonNotRoutable, "ingress", "routegroup")
	wantEqual(t, "replicas", f.replicas("v1"), 2)
	wantEqual(t, "the routable Stack's weight", f.Reported(), sim.Split{"v4": 100})
}

func TestPodsOutliveTheirTraffic(t *testing.T) {
	for lifecycle, want := range map[string]time.Duration{
		`{scaledownTTLSeconds: 0}`:                    10 * time.Second,
		`{scaledownTTLSeconds: -5}`:                   10 * time.Second,
		`{scaledownTTLSeconds: 0, drainSeconds: 0}`:   0,
		`{scaledownTTLSeconds: 20, drainSeconds: 45}`: 45 * time.Second,
		`{scaledownTTLSeconds: 60, drainSeconds: 45}`: 60 * time.Second,
		`{}`: 300 * time.Second,
	} {
		t.Run(lifecycle, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, spec("stackLifecycle: "+lifecycle))
			f.Change(sim.Traffic(sim.Split{"v2": 100}))
			f.Step()
			f.wantSegments("0.00, 0.00", "0.00, 1.00")
			lostAt := f.Now
			f.wait(time.Hour)
			wantEqual(t, "replicas", f.replicas("v1"), 0)

			var scaledAt time.Time
			for _, sent := range f.Sent {
				if key := sent.Key(); key.Kind == deployment.KindDeployment && key.Name == "app-v1" {
					scaledAt = sent.At
				}
			}
			if lived := scaledAt.Sub(lostAt); lived < want-time.Second || lived > want+2*sim.Round {
				t.Errorf("the pods outlived their traffic by %v, want %v", lived, want)
			}
		})
	}
}
