package scenarios

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestGroupsWithTheRealSchedulerAndAutoscaler(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, sandbox.Options{Scheduler: true, Autoscaling: true})
	for name, run := range map[string]func(*testing.T, *scenario){
		"one per rack":             groupsLandOnePerRack,
		"subgroups one per host":   subgroupsLandOnePerHost,
		"subgroups in one rack":    subgroupsStayInTheirRack,
		"release with one spare":   oneSpare.groupsAreReleased,
		"abort with one spare":     oneSpare.groupsAreAborted,
		"release with no spare":    noSpare.groupsAreReleased,
		"abort with no spare":      noSpare.groupsAreAborted,
		"autoscaler counts groups": autoscalerCountsGroups,
	} {
		t.Run(name, func(t *testing.T) { run(t, newGroupScenarioOn(t, cluster)) })
	}
}

// onRacks adds nodes of eight GPUs for this scenario alone. The edit puts pods there.
func (s *scenario) onRacks(racks, hostsPerRack int, gpusPerPod int64) edit {
	s.t.Helper()
	require.NoError(s.t, s.cluster.AddNodes(s.t.Context(), nodes.Pool{
		Name:         s.namespace,
		Racks:        racks,
		HostsPerRack: hostsPerRack,
		GPUsPerHost:  8,
	}))
	return func(set *zv1.StackSet) {
		pod := &set.Spec.StackTemplate.Spec.PodTemplate.Spec
		pod.NodeSelector = map[string]string{nodes.PoolLabel: s.namespace}
		pod.Containers[0].Resources.Limits = corev1.ResourceList{
			nodes.GPU: *resource.NewQuantity(gpusPerPod, resource.DecimalSI),
		}
	}
}

// host names a node of the scenario's first rack.
func (s *scenario) host(index int) string { return fmt.Sprintf("%s-rack0-host%d", s.namespace, index) }

// setSchedulable cordons or uncordons some of those.
func (s *scenario) setSchedulable(schedulable bool, hosts ...int) {
	s.t.Helper()
	for _, index := range hosts {
		_, err := s.cluster.Kube.CoreV1().Nodes().Patch(s.t.Context(), s.host(index), types.MergePatchType,
			fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, !schedulable), metav1.PatchOptions{})
		require.NoError(s.t, err)
	}
}

// assertExclusive checks that n values of a pod label are placed, each in one domain of a topology, and alone there.
func (s *scenario) assertExclusive(n int, label, topology string) {
	s.t.Helper()
	placed := map[string][]string{}
	domains, values := map[string]bool{}, map[string]bool{}
	for _, pod := range s.listPods(s.t) {
		if value := pod.Labels["leaderworkerset.sigs.k8s.io/"+label]; value != "" && pod.Spec.NodeName != "" {
			domain := get(s.t.Context(), s.t, s.cluster.Kube.CoreV1().Nodes(), pod.Spec.NodeName).Labels[topology]
			domains[domain], values[value] = true, true
			placed[domain+" "+value] = append(placed[domain+" "+value], pod.Name)
		}
	}
	assert.Equal(s.t, []int{n, n, n}, []int{len(values), len(domains), len(placed)},
		"values of %s, domains, and pairs of them: %v", label, placed)
}

// Each pod takes one GPU, so that nothing but the topology keeps groups apart,
// and the scheduler would rather spread them.
func groupsLandOnePerRack(t *testing.T, s *scenario) {
	a := s.deploy("app", inPlace, replicas(3), s.onRacks(3, 2, 1),
		s.grouped(`size: 3, exclusiveTopology: `+nodes.RackLabel))
	s.assertExclusive(3, "group-key", nodes.RackLabel)

	a.update(replicas(4))

	s.awaitEvent("app-v1-3", "FailedScheduling", "anti-affinity")
	s.awaitEvent("app-v1-3-2", "FailedScheduling", "anti-affinity")
	s.awaitEvent("app-v1", "PodBlocked", "a pod cannot be scheduled: node(s) didn't ")
	s.assertExclusive(3, "group-key", nodes.RackLabel)
	assert.EqualValues(t, 3, s.stack(t, "app-v1").Status.ReadyReplicas)
	s.assertRests()
}

func subgroupsLandOnePerHost(t *testing.T, s *scenario) {
	racks := s.onRacks(9, 3, 1)
	both := `exclusiveTopology: ` + nodes.RackLabel + `, subGroup: {size: 2, exclusiveTopology: ` + corev1.LabelHostname
	s.create("even", replicas(2), racks, s.grouped(`size: 6, `+both+`}`))
	s.create("odd", racks, s.grouped(`size: 5, `+both+`}`))
	s.create("apart", racks, s.grouped(`size: 5, restartPolicy: None, `+both+`, type: LeaderExcluded}`))
	s.awaitGroups("even-v1", 2)
	s.awaitGroups("odd-v1", 1)
	s.awaitGroups("apart-v1", 1)
	s.assertExclusive(4, "group-key", nodes.RackLabel)
	s.assertExclusive(10, "subgroup-key", corev1.LabelHostname)

	// A member that is replaced alone goes back to its subgroup, whether or not it is the first.
	before := s.podIdentities(t)
	s.deletePod("apart-v1-0-1")
	s.deletePod("apart-v1-0-4")
	s.awaitReplaced(before, "apart-v1-0-1", "apart-v1-0-4")
	s.awaitPublished("apart-v1", "apart-v1-0", "apart-v1-0-1", "apart-v1-0-2", "apart-v1-0-3", "apart-v1-0-4")
	s.assertExclusive(4, "group-key", nodes.RackLabel)
	s.assertExclusive(10, "subgroup-key", corev1.LabelHostname)
}

// The scheduler leans to the group's rack anyway, so only a rack that is too small shows whether it is bound to.
func subgroupsStayInTheirRack(t *testing.T, s *scenario) {
	s.create("app", s.onRacks(2, 1, 1),
		s.grouped(`size: 4, exclusiveTopology: `+nodes.RackLabel+`, `+
			`subGroup: {size: 2, exclusiveTopology: `+corev1.LabelHostname+`}`))

	s.eventually(func(t *assert.CollectT) {
		for _, name := range []string{"app-v1-0", "app-v1-0-1", "app-v1-0-2", "app-v1-0-3"} {
			require.NotEmpty(t, s.pod(t, name).Status.Conditions, "the scheduler's word on %s", name)
		}
	})

	s.assertExclusive(1, "group-key", nodes.RackLabel)
	assert.Empty(t, s.pod(t, "app-v1-0-2").Spec.NodeName)
}

// A drain has a cluster of its own, as a cordon changes what the scheduler says of every pod that waits.
func TestKubectlDrain(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, sandbox.Options{Scheduler: true})
	t.Run("groups", func(t *testing.T) { aPlainDrainMovesGroupsOneAtATime(t, newGroupScenarioOn(t, cluster)) })
}

func aPlainDrainMovesGroupsOneAtATime(t *testing.T, s *scenario) {
	kubectl := binaries.Kubectl.Need(t)
	hosts := s.onRacks(1, 2, 1)
	s.setSchedulable(false, 1)
	s.deploy("app", replicas(3), hosts, s.grouped(`size: 2`), mayLose(1))
	s.setSchedulable(true, 1)

	output, err := exec.CommandContext(patiently(t), kubectl, "--kubeconfig", s.cluster.Kubeconfig(),
		"--cache-dir", t.TempDir(), "drain", s.host(0)).CombinedOutput()

	require.NoError(t, err, "%s", output)
	s.awaitGroups("app-v1", 3)
	for _, pod := range s.listPods(t) {
		assert.Equal(t, s.host(1), pod.Spec.NodeName)
	}
	assert.Equal(t, 2, s.fewestWholeGroups(3, 2))
}

// room is how many racks there are for four groups, and what a release has to say to keep to them.
type room struct {
	racks int
	plan  string
}

var (
	oneSpare = room{racks: 5, plan: `maxSurge: 1`}
	noSpare  = room{racks: 4, plan: `maxSurge: 0, maxUnavailable: 1`}
)

// deploy fills four of the racks.
func (r room) deploy(s *scenario, steps string) releasedApp {
	s.t.Helper()
	return s.deployReleased(`{`+r.plan+`, steps: `+steps+`}`, replicas(4), s.onRacks(r.racks, 2, 8),
		s.grouped(`size: 2, exclusiveTopology: `+nodes.RackLabel))
}

func (a releasedApp) assertOnlyGroupsOf(version string, r room) {
	a.t.Helper()
	var names []string
	for group := range 4 {
		names = append(names, fmt.Sprintf("app-%s-%d", version, group), fmt.Sprintf("app-%s-%d-1", version, group))
	}
	a.awaitNames(pods, names...)
	a.awaitGroups("app-"+version, 4)
	a.assertAnswers(version, nil)
	a.assertExclusive(4, "group-key", nodes.RackLabel)
	assert.Equal(a.t, r.racks, a.mostGroups())
}

func (r room) groupsAreReleased(t *testing.T, s *scenario) {
	a := r.deploy(s, `[{weight: 25}, {weight: 75}]`)

	counts := a.underLoad(func() {
		a.update(version("v2"))
		a.awaitStable("v2")
		a.assertOnlyGroupsOf("v2", r)
	})

	assert.Equal(t, []string{"v1", "v2"}, slices.Sorted(maps.Keys(counts.Served)))
	s.assertRests()
}

func (r room) groupsAreAborted(_ *testing.T, s *scenario) {
	a := r.deploy(s, `[{weight: 75, approve: true}]`)

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.assertServed(weights{"v1": 25, "v2": 75})

		a.give(release.Abort, "v2")

		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.assertOnlyGroupsOf("v1", r)
	})

	a.awaitOutcome("v2", zv1.OutcomeAborted, zv1.ReasonAbortedByCommand)
	s.assertRests()
}

// With no metrics, the HPA controller still enforces the bounds, and it does so through the scale subresource.
func autoscalerCountsGroups(t *testing.T, s *scenario) {
	a := s.deploy("app", inPlace, replicas(2), autoscaled(2, 3, utilization(zv1.MetricCPU, 60)), s.grouped(`size: 3`))
	assert.Equal(t, autoscalingv2.CrossVersionObjectReference{APIVersion: "zalando.org/v1", Kind: "Stack", Name: "app-v1"},
		s.hpa(t, "app-v1").Spec.ScaleTargetRef)
	leaders, err := s.cluster.Kube.CoreV1().Pods(s.namespace).List(t.Context(), metav1.ListOptions{
		LabelSelector: s.stack(t, "app-v1").Status.LabelSelector,
	})
	require.NoError(t, err)
	assert.Len(t, leaders.Items, 2)
	s.awaitLastWrite()
	before, writes := s.podIdentities(t), len(s.objectWrites())
	scaleTo := func(n int) {
		_, err := s.cluster.Dynamic.Resource(stacks).Namespace(s.namespace).Patch(t.Context(), "app-v1",
			types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, n), metav1.PatchOptions{}, "scale")
		require.NoError(t, err)
	}

	a.underLoad(func() {
		scaleTo(3)
		s.awaitGroups("app-v1", 3)
		assert.Empty(t, s.replaced(t, before))
		s.eventually(func(t *assert.CollectT) { assert.EqualValues(t, 3, s.hpa(t, "app-v1").Status.CurrentReplicas) })

		scaleTo(1)
		s.awaitEvent("app-v1", "SuccessfulRescale", "New size: 2; reason: Current number of replicas below Spec.MinReplicas")
		s.awaitGroups("app-v1", 2)
		s.eventually(func(t *assert.CollectT) { assert.Len(t, s.names(t, pods), 6) })
	})

	s.assertRests()
	for _, write := range s.objectWrites()[writes:] {
		assert.Equal(t, pods.Resource, write.Resource, "%s", write)
	}
	assert.Equal(t, new(int32(2)), s.stack(t, "app-v1").Spec.Replicas)

	// The template's replicas are not put back, and a Stack that was scaled can still take traffic.
	a.ship("v2")
	a.switchTo(weights{"v2": 100})
	scaleTo(3)
	a.switchTo(weights{"v1": 100})
	s.awaitGroups("app-v1", 3)
}
