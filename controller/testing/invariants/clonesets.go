package invariants

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// cloneSet is what a user's CloneSet has that a Deployment has not.
type cloneSet struct {
	Spec struct {
		UpdateStrategy struct {
			Partition *intstr.IntOrString `json:"partition"`
			Paused    bool                `json:"paused"`
		} `json:"updateStrategy"`
		ScaleStrategy struct {
			PodsToDelete []string `json:"podsToDelete"`
		} `json:"scaleStrategy"`
	} `json:"spec"`
	Status struct {
		Replicas             int    `json:"replicas"`
		ReadyReplicas        int    `json:"readyReplicas"`
		UpdatedReplicas      int    `json:"updatedReplicas"`
		UpdatedReadyReplicas int    `json:"updatedReadyReplicas"`
		CurrentRevision      string `json:"currentRevision"`
		UpdateRevision       string `json:"updateRevision"`
	} `json:"status"`
}

// readCloneSet returns nil for any other object.
func readCloneSet(object runtime.Object) *cloneSet {
	plain, is := object.(*unstructured.Unstructured)
	if !is || plain.GetKind() != "CloneSet" {
		return nil
	}
	read := &cloneSet{}
	if err := json.Unmarshal([]byte(jsonOf(plain.Object)), read); err != nil {
		panic(err) // An oracle must not pass over what it cannot read.
	}
	return read
}

func (c *cloneSet) partitionText() string { return jsonOf(c.Spec.UpdateStrategy.Partition) }

// unobservedVersion stands for a template that Kruise has yet to give a revision.
const unobservedVersion = "a template that is not yet observed"

// versions returns the two revisions of which Kruise makes pods: the last that all pods had, and that of the template.
func (r *referent) versions() (current, update string) {
	current, update = r.cloneSet.versions()
	if !equal(r.observed, &r.workload.Spec.Template) {
		update = unobservedVersion
	}
	return current, update
}

func (c *cloneSet) versions() (current, update string) {
	hash := func(revision string) string { return revision[strings.LastIndex(revision, "-")+1:] }
	return hash(c.Status.CurrentRevision), hash(c.Status.UpdateRevision)
}

type podCount struct{ all, ready int }

// census counts a CloneSet's pods by revision. Those for which the replicas leave no room do not count as
// ready, though Kruise's status has them for one more pass.
func (r *referent) census() map[string]podCount {
	counts := r.found()
	_, update := r.cloneSet.versions()
	replicas, old := int(ptr.Deref(r.workload.Spec.Replicas, 1)), 0
	for version, count := range counts {
		if version != update {
			old += count.all
		}
	}
	partition, _ := intstr.GetScaledValueFromIntOrPercent(r.cloneSet.Spec.UpdateStrategy.Partition, replicas, true)
	room := replicas - min(old, partition, replicas)
	roomForOld := replicas - min(counts[update].all, room)
	for version, count := range counts {
		most := roomForOld
		if version == update {
			most = room
		}
		counts[version] = podCount{count.all, min(count.ready, most)}
	}
	return counts
}

// found goes by the status, unless that cannot tell the revisions apart or is behind the pods.
func (r *referent) found() map[string]podCount {
	status := &r.cloneSet.Status
	current, update := r.cloneSet.versions()
	counts := map[string]podCount{}
	for _, pod := range r.pods {
		if !isActive(pod) {
			continue
		}
		count := counts[pod.Labels[revisionLabel]]
		if count.all++; isEndpoint(pod) {
			count.ready++
		}
		counts[pod.Labels[revisionLabel]] = count
	}
	third := func(version string) bool { return version != current && version != update }
	// The status still counts the pods of a third revision just after they have gone, and the loan still lists it.
	if slices.ContainsFunc(slices.AppendSeq(loanOf(r.workload).Revisions, maps.Keys(counts)), third) {
		return counts
	}
	// It also counts those that Kruise has just deleted, as somebody has lowered the borrowed replicas.
	borrowed, is := loanOf(r.workload).Fields[replicasField]
	repairUnseen := borrowed.Disturbance != "" && r.workload.Status.ObservedGeneration < r.workload.Generation
	if is && borrowed.Set != jsonOf(r.workload.Spec.Replicas) || repairUnseen {
		return counts
	}
	clear(counts)
	updated := podCount{status.UpdatedReplicas, status.UpdatedReadyReplicas}
	counts[current] = podCount{status.Replicas - updated.all, status.ReadyReplicas - updated.ready}
	counts[update] = updated
	return counts
}

func isActive(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded
}

// outcome returns the pods of each revision that Kruise would end up with, from the present ones, under some spec.
// Kruise tells only the updated pods from the old, so each of several old revisions counts with the most it may keep.
func (r *referent) outcome(workload *appsv1.Deployment, clones *cloneSet) map[string]int {
	current, update := r.versions()
	sizes := map[string]int{}
	for version, count := range r.census() {
		sizes[version] = count.all
	}
	for _, name := range clones.Spec.ScaleStrategy.PodsToDelete {
		if pod := r.pods[name]; pod != nil && isActive(pod) && sizes[pod.Labels[revisionLabel]] > 0 {
			sizes[pod.Labels[revisionLabel]]--
		}
	}
	updated, old := sizes[update], 0
	delete(sizes, update)
	for _, size := range sizes {
		old += size
	}
	replicas, strategy := int(ptr.Deref(workload.Spec.Replicas, 1)), clones.Spec.UpdateStrategy
	partition, _ := intstr.GetScaledValueFromIntOrPercent(strategy.Partition, replicas, true)
	partition = min(partition, replicas)
	if missing := replicas - old - updated; missing > 0 && current != update {
		added := min(missing, max(partition-old, 0))
		sizes[current], old = sizes[current]+added, old+added
	} else if missing < 0 {
		old = max(old+missing, min(old, partition))
	}
	if !strategy.Paused {
		old = min(old, partition)
	}
	for version, size := range sizes {
		sizes[version] = min(size, old)
	}
	sizes[update] = replicas - old
	return sizes
}
