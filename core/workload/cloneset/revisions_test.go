package cloneset

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
)

// scaled is what Kruise makes of some pods, by revision, while it is paused. Among those
// that are not updated it may take any that is not named, and here takes the ones that would hurt most.
func scaled(n *census, named []string, size, partition int32, wanted map[string]int32) map[string]int32 {
	pods := map[string]int32{}
	var total int32
	for _, pod := range n.listed {
		if !slices.Contains(named, pod.Name) {
			pods[pod.Labels[model.LabelRevision]]++
			total++
		}
	}
	for ; total < size; total++ {
		if total-pods[n.update] < partition {
			pods[n.current]++
		} else {
			pods[n.update]++
		}
	}
	for ; total > size; total-- {
		victim := n.update
		for _, version := range slices.Sorted(maps.Keys(pods)) {
			old := version != n.update && pods[version] > 0 && total-pods[n.update] > partition
			if old && (victim == n.update || wanted[version] > wanted[victim]) {
				victim = version
			}
		}
		pods[victim]--
	}
	return pods
}

func counted(update string, pods map[string]int32) *census {
	n := &census{current: "a", update: update, of: map[string]podCount{}}
	for _, version := range slices.Sorted(maps.Keys(pods)) {
		n.of[version] = podCount{pods: pods[version], ready: pods[version]}
		for i := range pods[version] {
			meta := metav1.ObjectMeta{Name: fmt.Sprint(version, i), Labels: map[string]string{model.LabelRevision: version}}
			n.listed = append(n.listed, model.ListedPod{Stub: &model.Stub{ObjectMeta: meta}, Ready: true})
		}
	}
	return n
}

func TestThreeWritesBringEveryRevisionToItsSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		update := []string{"a", "b"}[random.IntN(2)]
		stable := []string{"a", update}[random.IntN(2)]
		pods := map[string]int32{"a": random.Int32N(5), update: random.Int32N(5), "c": random.Int32N(3)}
		wanted := map[string]int32{"a": random.Int32N(5), update: random.Int32N(5), "c": pods["c"] * random.Int32N(2)}
		wanted[stable] = max(wanted[stable], 1)
		story := fmt.Sprintf("from %v to %v, with %s updated and %s stable", pods, wanted, update, stable)

		for range 3 {
			n := counted(update, pods)
			sizes := n.nextSizes(&CloneSet{}, stable, workload.RevisionGoal{Sizes: wanted, MayGrow: true})
			settings := n.settings(stable, sizes)
			size, partition := model.CountOf(settings[fieldReplicas]), model.CountOf(settings[fieldPartition])
			next := scaled(n, n.surplus(sizes), size, partition, wanted)
			for version, count := range pods {
				if next[version] < min(count, wanted[version]) || next[version] > max(count, wanted[version]) {
					t.Fatalf("%s: %v takes %v to %v", story, settings, pods, next)
				}
			}
			if stable != update && next[update] == size {
				t.Fatalf("%s: %v leaves only updated pods, whose revision Kruise would make current", story, settings)
			}
			for version := range pods {
				pods[version] = next[version]
			}
		}
		if !maps.Equal(pods, wanted) {
			t.Fatalf("%s: it ends at %v", story, pods)
		}
	}
}

func TestPodsBeyondTheReplicasDoNotStay(t *testing.T) {
	n := counted("b", map[string]int32{"a": 4, "b": 3})
	for _, test := range []struct{ replicas, partition, old, updated int32 }{
		{7, 4, 4, 3}, {9, 4, 4, 3}, {7, 0, 4, 3}, {5, 4, 4, 1}, {2, 4, 2, 0},
		{5, 0, 2, 3}, {2, 0, 0, 2}, {6, 6, 4, 2}, {4, 3, 3, 1},
	} {
		live := &CloneSet{}
		live.Spec.Replicas = &test.replicas
		strategyField(fieldPartition, "partition").Set(live, model.CountText(test.partition))
		if old, updated := n.staying(live, "a"), n.staying(live, "b"); old != test.old || updated != test.updated {
			t.Errorf("%+v: %d old and %d updated pods stay", test, old, updated)
		}
	}
}

// Kruise's status counts the pods that it found before it scaled, so it lacks those that it has just made.
func TestPodsThatWereAskedForAreKeptWhileAnotherRevisionShrinks(t *testing.T) {
	refused := []Condition{{Type: ConditionFailedScale, Status: corev1.ConditionTrue, Message: "exceeded quota"}}
	for name, test := range map[string]struct {
		replicas   int32
		conditions []Condition
		want       int32
	}{
		"all are there":       {replicas: 4, want: 2},
		"two are on the way":  {replicas: 6, want: 4},
		"more than are asked": {replicas: 9, want: 4},
		"they were refused":   {replicas: 6, conditions: refused, want: 2},
	} {
		live := &CloneSet{Status: Status{Conditions: test.conditions}}
		live.Spec.Replicas = &test.replicas
		goal := workload.RevisionGoal{Sizes: map[string]int32{"b": 4}, MayGrow: true}
		got := counted("b", map[string]int32{"a": 2, "b": 2}).nextSizes(live, "b", goal)
		if want := map[string]int32{"a": 0, "b": test.want}; !maps.Equal(got, want) {
			t.Errorf("%s: the sizes are %v, want %v", name, got, want)
		}
	}
}
