package behaviour_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// census counts the groups that have pods and those that serve, and fails if one mixes images.
func (f *fixture) census() (exist, serve int) {
	f.t.Helper()
	images, whole := map[string]string{}, map[string]int{}
	for _, obj := range f.All() {
		pod, isPod := obj.(*corev1.Pod)
		if !isPod {
			continue
		}
		index, image := pod.Labels[v1.LabelGroupIndex], pod.Spec.Containers[0].Image
		if other, seen := images[index]; seen && other != image {
			f.t.Fatalf("group %s mixes %s and %s", index, other, image)
		}
		images[index] = image
		ready := pod.DeletionTimestamp == nil && len(pod.Status.Conditions) > 0 &&
			pod.Status.Conditions[0].Status == corev1.ConditionTrue
		if ready && (pod.Labels[v1.LabelMemberIndex] != "0" || pod.Labels[v1.LabelServing] == "true") {
			if whole[index]++; whole[index] == 2 {
				serve++
			}
		}
	}
	return len(images), serve
}

func TestSampledUpdatesKeepTheirBoundsOnPods(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		replicas := 1 + random.IntN(5)
		unavailable := random.IntN(min(replicas, 2) + 1)
		surge := random.IntN(min(replicas, 2) + 1)
		partition := random.IntN(replicas+1) * random.IntN(2)
		bounds := fmt.Sprintf("maxUnavailable: %d, maxSurge: %d, partition: %d", unavailable, surge, partition)
		t.Run(fmt.Sprint("seed ", seed, ", replicas: ", replicas, ", ", bounds), func(t *testing.T) {
			t.Parallel()
			f := deployGroups(t, sim.Replicas(int32(replicas)), group("rollingUpdate: {"+bounds+"}"),
				spec(`stackLifecycle: {drainSeconds: 1}`))
			for index := partition; index < replicas; index++ {
				if random.IntN(4) == 0 {
					f.Troubles[fmt.Sprintf("app-v1-%d-1", index)] = sim.Unready
				}
			}
			f.settle()
			least := replicas - max(unavailable, 1-surge)
			_, served := f.census()
			f.Change(image("b"))
			for round, again := 0, random.IntN(20); round < 40+20*replicas; round++ {
				if round == again {
					f.Change(image("c"))
				}
				// A fault ends with its pod, and new pods are slow at random.
				for index := range replicas + surge {
					name := fmt.Sprintf("app-v1-%d-1", index)
					if pod := sim.Get[*corev1.Pod](f.Cluster, name); pod == nil || f.Troubles[name] == sim.Unscheduled {
						f.Troubles[name] = sim.Unscheduled * sim.Trouble(random.IntN(2))
					}
				}
				f.Step()
				exist, serve := f.census()
				if exist > replicas+surge || serve < min(served, least) {
					t.Fatalf("round %d: %d groups exist, and %d serve where %d did", round, exist, serve, served)
				}
				served = serve
			}
			f.wantImages(strings.TrimSpace(strings.Repeat("app app ", partition) + strings.Repeat("c c ", replicas-partition)))
			f.wantCondition(f.stack("v1"), v1.ConditionAvailable, v1.ReasonAllGroupsReady)
		})
	}
}

func TestAHeldGroupComesBackOnItsOwnRevision(t *testing.T) {
	f := deployGroups(t)
	f.roll(image("b"), group(`size: 3, rollingUpdate: {partition: 1}`))
	f.KillPod("app-v1-0")
	f.wait(time.Minute)
	f.wantImages("app app b b b")
	wantEqual(t, "revisions", len(f.names(groups.KindRevision)), 2)
	f.roll(group(`rollingUpdate: {partition: 0}`))
	f.wantImages("b b b b b b")
	wantEqual(t, "revisions", len(f.names(groups.KindRevision)), 1)
}

func TestABadRevisionStopsTheUpdate(t *testing.T) {
	f := deployGroups(t)
	f.Troubles["app-v1-1-1"] = sim.Unscheduled
	f.roll(image("bad"))
	f.wantImages("app app bad bad")
	f.wantCondition(f.stack("v1"), v1.ConditionUpdateInProgress, v1.ReasonGroupsUpdating)
	clear(f.Troubles)
	writes := f.podWrites(func() { f.roll(image("app")) })
	wantEqual(t, "the rollback replaced group 0", slices.Contains(writes, "delete 0"), false)
	f.wantImages("app app app app")
}

func TestOneEditAppliesAsAWhole(t *testing.T) {
	t.Run("added groups start on the new revision", func(t *testing.T) {
		f := deployGroups(t)
		writes := f.podWrites(func() { f.roll(image("b"), sim.Replicas(3)) })
		wantEqual(t, "the added group was replaced", slices.Contains(writes, "delete 2"), false)
		f.wantImages("b b b b b b")
	})
	t.Run("a lower partition does not spread the earlier revision", func(t *testing.T) {
		f := deployGroups(t)
		f.roll(image("bad"), group(`rollingUpdate: {partition: 1}`))
		f.Change(image("c"), group(`rollingUpdate: {partition: 0}`))
		wantOrder(t, f.podWrites(func() { f.roll() }), "create 1", "update 0")
		f.wantImages("c c c c")
	})
}

func TestRollingUpdateIsAppliedInPlace(t *testing.T) {
	for _, onChange := range []string{"Update", "NewStack"} {
		t.Run(onChange, func(t *testing.T) {
			f := deployGroups(t, spec(`stackTemplate: {onChange: `+onChange+`}`))
			f.Change(group(`rollingUpdate: {partition: 7}`))
			writes := core.Plan(f.Container(f.set()), f.Now).Writes
			if len(writes) != 1 || writes[0].Verb != change.Update || writes[0].Key().Name != "app-v1" {
				t.Fatalf("want one update of the Stack, got %+v", writes)
			}
			stack, _ := writes[0].Want.(*v1.Stack)
			wantEqual(t, "partition", stack.Spec.Group.RollingUpdate.Partition, 7)
			f.Change(sim.InGroups(2))
		})
	}
}

func TestDefaultsAndLabelsRestartNothing(t *testing.T) {
	f := deployGroups(t)
	f.wantPodsUntouched(func() {
		f.change(group(`restartPolicy: RecreateGroupOnPodRestart, startupPolicy: LeaderReady`))
		edit(f, "app-v1", func(s *v1.Stack) { s.Labels["team"] = "a" })
	})
}
