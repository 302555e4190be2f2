package cloneset

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
)

// census is the pods of a referenced CloneSet, by revision.
type census struct {
	current, update string
	of              map[string]podCount
	// listed holds the pods themselves, if the status could not tell their revisions apart.
	listed []model.ListedPod
	// partial means that they were needed and could not be had, so that the counts are a guess.
	partial bool
}

type podCount struct{ pods, ready int32 }

func censusOf(c *model.Container) census {
	live := referenced(c)
	n := census{of: map[string]podCount{}, partial: c.Referent.ListsPods && !c.Listed.Whole}
	n.current, n.update = live.versions()
	if !c.Referent.ListsPods || n.partial {
		status := &live.Status
		n.of[n.current] = podCount{
			pods: status.Replicas - status.UpdatedReplicas, ready: status.ReadyReplicas - status.UpdatedReadyReplicas,
		}
		n.of[n.update] = podCount{pods: status.UpdatedReplicas, ready: status.UpdatedReadyReplicas}
		return n
	}

	for _, pod := range c.Listed.Pods {
		if !pod.Active || !metav1.IsControlledBy(pod, live) {
			continue
		}
		count := n.of[pod.Labels[model.LabelRevision]]
		count.pods++
		if pod.Ready {
			count.ready++
		}
		n.of[pod.Labels[model.LabelRevision]] = count
		n.listed = append(n.listed, pod)
	}
	return n
}

// beside counts the pods of all revisions but one.
func (n *census) beside(version string) (pods int32) {
	for other, count := range n.of {
		if other != version {
			pods += count.pods
		}
	}
	return pods
}

// asked returns how many pods of a revision Kruise is to have. It makes current ones up to the partition, and updated
// ones for the rest. The pods that there are of other revisions take their places.
func (n *census) asked(live *CloneSet, version string) int32 {
	size := ptr.Deref(live.Spec.Replicas, 1)
	room, partition := size-n.beside(version), heldByPartition(live.Spec.UpdateStrategy, size)
	switch {
	case version == n.update && n.current == n.update:
		return max(room, 0)
	case version == n.update:
		return max(min(room, size-partition), 0)
	case version == n.current:
		return max(min(room, partition-n.beside(version)+n.of[n.update].pods), 0)
	}
	return 0
}

// staying returns the pods of a revision, less any that the replicas leave no room for. Kruise's status
// counts the pods that it found before it scaled, so after a scale-down it has some that are already gone.
func (n *census) staying(live *CloneSet, version string) int32 {
	size := ptr.Deref(live.Spec.Replicas, 1)
	held := min(n.beside(n.update), heldByPartition(live.Spec.UpdateStrategy, size))
	updated := min(n.of[n.update].pods, size-held)
	if version == n.update {
		return updated
	}
	return min(n.of[version].pods, size-updated)
}

// surplus names the pods that are to go, unready ones first, if Kruise could take others in their place.
// It tells only the updated pods from the rest.
func (n *census) surplus(sizes map[string]int32) []string {
	mixed := slices.ContainsFunc(n.listed, func(pod model.ListedPod) bool {
		version := pod.Labels[model.LabelRevision]
		return version != n.update && n.of[version].pods < n.beside(n.update)
	})
	if !mixed {
		return nil
	}
	pods := slices.Clone(n.listed)
	slices.SortFunc(pods, func(a, b model.ListedPod) int {
		return cmp.Or(model.TrueFirst(a.Ready, b.Ready), cmp.Compare(a.Name, b.Name))
	})
	var names []string
	kept := map[string]int32{}
	for _, pod := range pods {
		version := pod.Labels[model.LabelRevision]
		if kept[version]++; kept[version] > sizes[version] {
			names = append(names, pod.Name)
		}
	}
	return names
}
