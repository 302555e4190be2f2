package behaviour_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/status"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	whyCrash    = "container app crashes with exit code 1"
	oneCanary   = `stepDeadline: 5m, steps: [{replicas: 1, weight: 25, approve: true}]`
	quotaAnswer = `exceeded quota: q, requested: pods=1, used: pods=4, limited: pods=4`
	whyQuota    = "a pod is refused: exceeded quota: q, requested: pods=1, limited: pods=4"
)

// forEachWorkload gives a test the option that asks for a workload.
func forEachWorkload(t *testing.T, test func(*testing.T, sim.Option)) {
	t.Run("Deployment", func(t *testing.T) { test(t, template("workload: Deployment")) })
	t.Run("CloneSet", func(t *testing.T) { test(t, template("workload: CloneSet")) })
	t.Run("groups", func(t *testing.T) { test(t, sim.InGroups(2)) })
}

// withCanary returns a cluster in which one unit of v2 has a quarter of the traffic.
func withCanary(t *testing.T, plan string, options ...sim.Option) *fixture {
	t.Helper()
	f := deployWithPlan(t, plan, options...)
	f.wait(5 * time.Second)
	f.change(sim.Version("v2"))
	f.wait(5 * time.Second)
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	return f
}

// ail leaves v2 without a ready unit.
func (f *fixture) ail(ailment sim.Ailment) {
	f.t.Helper()
	f.ReadyAtMost["app-v2"], f.Ailments["app-v2"] = 0, ailment
	f.settle()
}

// cure leaves time for a group's back-off.
func (f *fixture) cure() {
	f.t.Helper()
	delete(f.ReadyAtMost, "app-v2")
	delete(f.Ailments, "app-v2")
	f.wait(3 * time.Minute)
}

func (f *fixture) wantLosses(want int32) {
	f.t.Helper()
	wantEqual(f.t, "losses", f.Release().Health.Losses, want)
}

func (f *fixture) wantAbortedAs(reason v1.Reason, why string) {
	f.t.Helper()
	f.wantStalled(f.set(), reason, why)
	f.wantWarning(sim.App, release.EventAborting, why)
}

func TestThePodsReasonReachesEveryMessage(t *testing.T) {
	for why, ailment := range map[string]sim.Ailment{
		whyCrash: sim.Crashing,
		"container app cannot pull its image app":     sim.BadImage,
		"a pod cannot be scheduled: Insufficient cpu": sim.NoRoom,
	} {
		for _, workload := range []string{"Deployment", "CloneSet"} {
			t.Run(workload+"/"+why, func(t *testing.T) {
				f := deployWithPlan(t, oneCanary, template("workload: "+workload))
				f.Change(sim.Version("v2"))
				f.ail(ailment)
				f.wantCondition(f.stack("v2"), v1.ConditionReconciling, v1.ReasonPodsNotReady, why)
				f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonScaling, "Stack app-v2 is not ready: "+why)

				// Neither the phases of a loop nor a new process write anything.
				f.wantSilence()
				f.Restart()
				f.wantSilence()
				f.wantSilence()

				f.wait(6 * time.Minute)
				f.wantAbortedAs(v1.ReasonDeadlineExceeded, why)
				events := 0
				for _, warning := range f.warnings() {
					if strings.HasPrefix(warning, "Pod") && strings.Contains(warning, why) {
						events++
					}
				}
				wantEqual(t, "warnings about the pods", events, 1)
			})
		}
	}
}

func TestARefusalIsToldWithoutARightOnPods(t *testing.T) {
	forEachWorkload(t, func(t *testing.T, workload sim.Option) {
		f := deployWithPlan(t, oneCanary, workload)
		f.wait(5 * time.Second)
		f.PodsForbidden, f.ReadyAtMost["app-v2"] = true, 0
		f.Admit = func(obj model.Object) error {
			if model.KindOf(obj) == model.KindPod && strings.HasPrefix(obj.GetName(), "app-v2") {
				return errors.New(quotaAnswer)
			}
			return nil
		}
		f.Change(sim.Version("v2"))
		f.struggle()
		f.reportRefusal(`pods "app-v2-x2x4z" is forbidden: ` + quotaAnswer)
		f.struggle()
		f.wantCondition(f.stack("v2"), v1.ConditionPodTrouble, v1.ReasonPodBlocked, whyQuota)
		f.wantWarning("app-v2", status.EventPodBlocked, whyQuota)

		f.Now = f.Now.Add(6 * time.Minute)
		f.struggle()
		f.wantAbortedAs(v1.ReasonDeadlineExceeded, whyQuota)
		f.wait(time.Minute)
	})
}

// reportRefusal has the controller of v2's pods say that it cannot make them.
func (f *fixture) reportRefusal(message string) {
	if sim.Get[*appsv1.Deployment](f.Cluster, "app-v2") != nil {
		sim.Edit(f.Cluster, "app-v2", func(d *appsv1.Deployment) {
			d.Status.Conditions = []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentReplicaFailure, Status: "True", Reason: "FailedCreate", Message: message},
			}
		})
	}
	if sim.Get[*cloneset.CloneSet](f.Cluster, "app-v2") != nil {
		sim.Edit(f.Cluster, "app-v2", func(c *cloneset.CloneSet) {
			c.Status.Conditions = []cloneset.Condition{{Type: "FailedScale", Status: "True", Message: message}}
		})
	}
}

func TestEvictionsNeverReachTheLossLimit(t *testing.T) {
	forEachWorkload(t, func(t *testing.T, workload sim.Option) {
		f := withCanary(t, oneCanary, workload)
		for range 4 {
			f.ail(sim.Eviction)
			f.wantWeights(sim.Split{"v1": 100})
			f.cure()
			f.wantWeights(sim.Split{"v1": 75, "v2": 25})
		}
		f.wantLosses(0)
	})
}

func TestFailuresReachTheLossLimit(t *testing.T) {
	forEachWorkload(t, func(t *testing.T, workload sim.Option) {
		f := withCanary(t, oneCanary, workload)
		for i := range int32(2) {
			f.ail(sim.Crashing)
			f.cure()
			f.wantLosses(i + 1)
		}
		f.ail(sim.Crashing)
		f.wantAbortedAs(v1.ReasonUnhealthy, "lossLimit at 2: container ")
	})
}

func TestAnEvictionCountsOnlyOnceItsReplacementFails(t *testing.T) {
	f := withCanary(t, oneCanary)
	f.ail(sim.NoRoom)
	f.wantLosses(0)
	f.wantWarning("app-v2", status.EventPodBlocked, "cannot be scheduled")
	f.ail(sim.Crashing)
	f.wantLosses(1)
}

func TestAnEvictionWhileTheControllerIsDownDoesNotCount(t *testing.T) {
	forEachWorkload(t, func(t *testing.T, workload sim.Option) {
		f := withCanary(t, oneCanary, workload)
		f.ReadyAtMost["app-v2"], f.Ailments["app-v2"] = 0, sim.Eviction
		f.Down(5)
		f.settle()
		f.wantWeights(sim.Split{"v1": 100})
		f.cure()
		f.wantLosses(0)
	})
}

func TestWithoutARightOnPodsTheCountsDecide(t *testing.T) {
	f := withCanary(t, oneCanary)
	f.PodsForbidden, f.ReadyAtMost["app-v2"] = true, 0
	f.Step()
	f.wantLosses(1)
	f.cure()

	f.ReadyAtMost["app-v2"] = 0
	sim.Edit(f.Cluster, "app-v2", func(d *appsv1.Deployment) {
		d.Status.ReadyReplicas, d.Status.TerminatingReplicas = 0, new(int32(1))
	})
	f.settle()
	f.wantWeights(sim.Split{"v1": 100})
	edit(f, "app-v2", func(d *appsv1.Deployment) { d.Status.TerminatingReplicas = nil })
	f.cure()
	f.wantLosses(1)
}

func TestOnlyAFailureRollsAWatchBack(t *testing.T) {
	forEachWorkload(t, func(t *testing.T, workload sim.Option) {
		f := withCanary(t, oneCanary+", watch: {duration: 1h}", workload)
		f.command(release.Approve, "v2")
		f.wait(10 * time.Second)
		f.ail(sim.Eviction)
		f.wantWeights(sim.Split{"v1": 100})
		f.cure()
		wantEqual(t, "phase", f.Release().Phase, v1.PhaseWatching)
		f.wantWeights(sim.Split{"v2": 100})

		f.ail(sim.Crashing)
		f.wantOutcome("v2", v1.OutcomeRolledBack, v1.ReasonUnhealthy)
	})
}

func TestAGroupIsEvictedUntilItFailsByItself(t *testing.T) {
	f := withCanary(t, oneCanary, sim.InGroups(2))
	// The leader crashes for want of its worker, and the controller sees both at once.
	f.EvictPod("app-v2-0-1")
	f.RestartContainer("app-v2-0")
	f.Troubles["app-v2-0-1"] = sim.Unscheduled
	f.wait(time.Minute)
	wantEqual(t, "phase of the new leader", get[*corev1.Pod](f, "app-v2-0").Status.Phase, corev1.PodRunning)
	f.wantWeights(sim.Split{"v1": 100})
	f.wantLosses(0)

	f.RestartContainer("app-v2-0")
	f.settle()
	f.wantLosses(1)
	// The reason outlasts the pods that had it, and is told once.
	f.wait(time.Minute)
	f.RestartContainer("app-v2-0")
	f.wait(time.Minute)
	f.wantCondition(f.stack("v2"), v1.ConditionPodTrouble, v1.ReasonPodFailed, "crashes with exit code 1")
	f.wantWarning("app-v2", status.EventPodFailed, "crashes with exit code 1")

	clear(f.Troubles)
	f.wait(10 * time.Second)
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	f.Delete(model.KindPod, "app-v2-0-1")
	f.wait(2 * time.Minute)
	f.wantLosses(1)
}
