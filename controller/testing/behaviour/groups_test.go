package behaviour_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestGroupsHaveTheirObjects(t *testing.T) {
	f := deployGroups(t)
	f.wantAll(groups.KindPod, "app-v1-0", "app-v1-0-1", "app-v1-1", "app-v1-1-1")
	f.wantAll(model.KindService, "app-v1", "app-v1-serve")
	f.wantCondition(f.stack("v1"), v1.ConditionAvailable, v1.ReasonAllGroupsReady)
	headless := get[*corev1.Service](f, "app-v1").Spec
	wantEqual(t, "headless, portless and publishing",
		headless.ClusterIP == "None" && headless.Ports == nil && headless.PublishNotReadyAddresses, true)
	wantEqual(t, "selector", get[*corev1.Service](f, "app-v1-serve").Spec.Selector[v1.LabelServing], "true")
	wantEqual(t, "labelSelector", f.stack("v1").Status.LabelSelector,
		"stack-version=v1,stackset-controller.zalando.org/member-index=0,stackset=app")

	f.Troubles["app-v1-1-1"] = sim.Unready
	wantEqual(t, "writes for an unready worker", f.podWrites(f.settle), []string{"update 1", "update 1"})
	wantEqual(t, "serving", f.pod("1").Labels[v1.LabelServing], "")
	wantEqual(t, "ready groups", f.stack("v1").Status.ReadyReplicas, 1)
	clear(f.Troubles)
	f.roll(group(`subdomainPolicy: UniquePerReplica`))
	f.wantAll(model.KindService, "app-v1-0", "app-v1-1", "app-v1-serve")
}

func TestEveryRouteUsesTheServeService(t *testing.T) {
	for name, options := range map[string][]sim.Option{
		"segments": {sim.ViaBoth, inSegmentMode}, "central": {sim.ViaBoth, inCentralMode}, "external": {sim.ViaExternal},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployGroups(t, options...)
			f.roll(sim.Version("v2"), sim.Traffic(sim.Split{"v1": 60, "v2": 40}))
			f.wantWeights(sim.Split{"v1": 60, "v2": 40})
			wantEqual(t, "serviceName", f.set().Status.Traffic[1].ServiceName, "app-v2-serve")
			for _, obj := range f.All() {
				if kind := model.KindOf(obj); kind == skipper.KindIngress || kind == skipper.KindRouteGroup {
					text := strings.ReplaceAll(string(change.Encode(obj)), `"service":{"name"`, `"serviceName"`)
					served := strings.Count(text, `"serviceName":"app-v1-serve"`) + strings.Count(text, `"serviceName":"app-v2-serve"`)
					if served == 0 || served != strings.Count(text, `"serviceName"`) {
						t.Errorf("a backend is wrong in %s", text)
					}
				}
			}
		})
	}
}

func TestRestartPolicies(t *testing.T) {
	whole := []string{"0", "0-1", "0-2"}
	for name, c := range map[string]struct {
		deed func(*sim.Cluster, string)
		pod  string
		// alone is what is made again under the policy None.
		alone []string
	}{
		"worker's container": {(*sim.Cluster).RestartContainer, "0-1", nil},
		"leader's container": {(*sim.Cluster).RestartContainer, "0", nil},
		"worker vanishes":    {(*sim.Cluster).KillPod, "0-1", []string{"0-1"}},
		"worker is evicted":  {(*sim.Cluster).EvictPod, "0-2", []string{"0-2"}},
		"leader vanishes":    {(*sim.Cluster).KillPod, "0", whole},
		"leader is evicted":  {(*sim.Cluster).EvictPod, "0", whole},
	} {
		for policy, want := range map[string][]string{
			"RecreateGroupOnPodRestart": whole,
			"RecreateGroupAfterStart":   whole,
			"None":                      c.alone,
		} {
			t.Run(name+" under "+policy, func(t *testing.T) {
				f := deployGroups(t, group(`size: 3, restartPolicy: `+policy))
				c.deed(f.Cluster, "app-v1-"+c.pod)
				f.Down(5)
				var made []string
				for _, write := range f.podWrites(func() { f.wait(time.Minute) }) {
					if pod, is := strings.CutPrefix(write, "create "); is {
						made = append(made, pod)
					}
				}
				wantEqual(t, "pods made", made, want)
				wantEqual(t, "restarts", f.record(0).Restarts, int32(len(want)/len(whole)))
				wantEqual(t, "ready groups", f.stack("v1").Status.ReadyReplicas, 2)
			})
		}
	}
}

func TestRestartsBeforeTheStartAreForgiven(t *testing.T) {
	f := deployGroups(t, group(`restartPolicy: RecreateGroupAfterStart`))
	f.Troubles["app-v1-2-1"] = sim.Unscheduled
	f.roll(sim.Replicas(3))
	f.RestartContainer("app-v1-2")
	f.settle()
	clear(f.Troubles)
	f.wait(time.Minute)
	wantEqual(t, "restarts", f.record(2).Restarts, 0)
	wantEqual(t, "phase", f.record(2).Phase, v1.GroupReady)
}

func TestWorkersWaitForAReadyLeader(t *testing.T) {
	f := deployGroups(t, group(`startupPolicy: LeaderReady`))
	f.Troubles["app-v1-2"] = sim.Unready
	wantEqual(t, "writes", f.podWrites(func() { f.roll(sim.Replicas(3)) }), []string{"create 2"})
	clear(f.Troubles)
	f.wait(time.Minute)
	wantEqual(t, "phase", f.record(2).Phase, v1.GroupReady)
}

func TestRestartsBackOff(t *testing.T) {
	f := deployGroups(t)
	for i, seconds := range []int{10, 20, 40, 80, 160, 300, 300, 10} {
		backoff := time.Duration(seconds) * time.Second
		if i == 7 {
			f.wait(10 * time.Minute)
		}
		f.RestartContainer("app-v1-0-1")
		f.Step()
		last := f.record(0).LastRestart
		wantEqual(t, "back-off", last.NextAttempt.Sub(last.At.Time), backoff)
		f.wait(backoff + 10*time.Second)
		wantEqual(t, "the leader came early", f.pod("0").CreationTimestamp.Before(&last.NextAttempt), false)
	}
	f.wantWarning("app-v1", "RecreateGroup", "group 0", "in 40s", "container app of pod app-v1-0-1", "exit code 1")
}

func TestNoPodGoesBeforeItsRestartIsStored(t *testing.T) {
	f := deployGroups(t)
	f.refuse(model.KindStack, "app-v1")
	f.KillPod("app-v1-0-1")
	wantEqual(t, "writes", applied(f, f.struggle), []string{"update app-v1-0", "update app-v1-0"})
	f.relent()
	f.wait(time.Minute)
	wantEqual(t, "restarts", f.record(0).Restarts, 1)
}

// applied lists the writes that are made while deed runs.
func applied(f *fixture, deed func()) (writes []string) {
	before := len(f.Sent)
	deed()
	for _, sent := range f.Sent[before:] {
		if sent.Result == change.Applied && sent.Verb != change.UpdateStatus {
			writes = append(writes, string(sent.Verb)+" "+sent.Key().Name)
		}
	}
	return writes
}

func TestStuckPodsAreNamedAndWaitedFor(t *testing.T) {
	f := deployGroups(t)
	f.Troubles["app-v1-0-1"] = sim.Stuck
	f.KillPod("app-v1-0")
	f.wait(5 * time.Minute)
	f.wantExists(groups.KindPod, "app-v1-0", false)
	f.wantStalled(f.stack("v1"), v1.ReasonPodStuck, "app-v1-0-1")
	clear(f.Troubles)
	f.wait(time.Minute)
	wantEqual(t, "restarts", f.record(0).Restarts, 1)
	f.wantHealthy(f.set())
}

func TestPlannedRemovalGoesInOrder(t *testing.T) {
	f := deployGroups(t)
	f.Troubles["app-v1-1"] = sim.Stuck
	wantEqual(t, "within the drain time",
		f.podWrites(func() { f.change(sim.Replicas(1)) }),
		[]string{"update 1", "update 1"},
	)
	wantEqual(t, "while the leader runs", f.podWrites(func() { f.wait(20 * time.Second) }), []string{"delete 1"})
	clear(f.Troubles)
	wantEqual(t, "once it has exited", f.podWrites(f.settle), []string{"delete 1-1"})
}

func TestTheDrainCountsFromWhenTheLabelIsSeenGone(t *testing.T) {
	f := deployGroups(t)
	f.Change(sim.Replicas(1))
	for range 3 {
		if f.pod("1").Labels[v1.LabelServing] != "" {
			f.Step()
		}
	}
	wantEqual(t, "serving", f.pod("1").Labels[v1.LabelServing], "")
	f.Down(20) // To the planner, this is a write that took so long to land.
	wantEqual(t, "within the drain time", f.podWrites(func() { f.wait(9 * time.Second) }), []string{"update 1"})
	f.wait(10 * time.Second)
	f.wantAll(groups.KindPod, "app-v1-0", "app-v1-0-1")
}

func TestClaimsGoOnlyWithAScaling(t *testing.T) {
	all := []string{"data-app-v1-0", "data-app-v1-0-1", "data-app-v1-1", "data-app-v1-1-1"}
	for policy, left := range map[string][]string{"Retain": all, "Delete": all[:2]} {
		t.Run(policy, func(t *testing.T) {
			f := deployGroups(t, group(`volumeClaimTemplates: [{metadata: {name: data},
				spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],
				persistentVolumeClaimRetentionPolicy: {whenScaled: `+policy+`, whenDeleted: `+policy+`}`))
			writes := f.sentDuring(func() { f.KillPod("app-v1-0"); f.roll(image("b")) })
			wantEqual(t, "a claim was written",
				slices.ContainsFunc(writes, func(write string) bool { return strings.Contains(write, "Claim") }),
				false,
			)
			f.roll(sim.Replicas(1))
			f.wantAll(groups.KindClaim, left...)
			wantEqual(t, "owned", get[*corev1.PersistentVolumeClaim](f, all[0]).OwnerReferences != nil, policy == "Delete")
			wantOrder(t,
				f.sentDuring(func() { f.roll(sim.Replicas(3)) }),
				"create PersistentVolumeClaim data-app-v1-2",
				"create Pod app-v1-2",
			)
		})
	}
}

func TestAutoscalerScalesGroupsAndRewritesNothing(t *testing.T) {
	f := deployGroups(t, sim.Autoscaled(1, 5))
	wantEqual(t, "target", f.hpa("v1").Spec.ScaleTargetRef.Kind, "Stack")
	for _, load := range []int32{4, 1} {
		f.Load["app-v1"] = load
		writes := f.sentDuring(func() { f.wait(time.Minute) })
		wantEqual(t, "other writes",
			slices.DeleteFunc(writes, func(write string) bool { return strings.Contains(write, " Pod ") }),
			nil,
		)
		wantEqual(t, "ready groups", f.stack("v1").Status.ReadyReplicas, load)
		f.wantHealthy(f.set())
	}
	clear(f.Load)
	f.roll(image("b"))
	f.wantImages("b b")
}

func TestWeightsAndPrescalingCountGroups(t *testing.T) {
	f := deployGroups(t, prescaled, sim.Autoscaled(1, 9))
	f.Load["app-v1"], f.Troubles["app-v2-3-1"] = 4, sim.Unready
	f.roll(sim.Version("v2"))
	f.roll(sim.Traffic(sim.Split{"v2": 100}))
	f.wantSizes(sizes{"v2": 4})
	f.wantWeights(sim.Split{"v1": 100})
	f.wantCondition(f.stack("v2"), v1.ConditionReconciling, v1.ReasonPodsNotReady, "3 of the 4 groups")
	clear(f.Troubles)
	f.wait(7 * time.Minute)
	f.wantWeights(sim.Split{"v2": 100})
	f.wantExists(groups.KindPod, "app-v1-0-1", false)
}

func TestReleasesCountGroups(t *testing.T) {
	f := deployWithPlan(t, twoGates, sim.InGroups(2), sim.MaxSurge("1"))
	f.wait(5 * time.Second)
	f.roll(sim.Version("v2"))
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantSizes(sizes{"v2": 1})
	f.Command(release.Promote, "v2")
	for range 150 {
		if f.Step(); len(f.names(groups.KindPod)) > 10 {
			t.Fatalf("more than five groups: %q", f.names(groups.KindPod))
		}
	}
	f.wantStable("v2")
	f.wantSizes(sizes{"v1": 0, "v2": 4})
}

func TestArmsAreGroups(t *testing.T) {
	f := releaseWith(t, `steps: [{weight: 20, approve: true, `+twoArms+`}]`, sim.InGroups(2), sim.Replicas(1))
	f.wait(time.Minute)
	f.wantWeights(sim.Split{"v1": 65, "v2": 20, oldArm: 10, newArm: 5})
	f.wantSizes(sizes{oldArm: 1, newArm: 1})
	wantEqual(t, "pods", len(f.names(groups.KindPod)), 8)
	f.wait(6 * time.Minute)
	f.wantVerdict(stepRun, v1.VerdictSuccessful, v1.ReasonCompleted)
	f.wantAll(groups.KindPod, "app-v1-0", "app-v1-0-1", "app-v2-0", "app-v2-0-1")
}
