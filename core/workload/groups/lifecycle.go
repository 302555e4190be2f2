package groups

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxPodWrites keeps one pass short. The pods that it writes bring on the next.
const maxPodWrites = 400

// removePods takes a failed group away at once. Any other group leaves the Service, drains, loses its
// leader and only then its workers, so that running requests finish. labelled is the leader's label change.
func (w *writer) removePods(g *group, labelled change.Task) {
	if g.leader != nil && !leaving(g.leader) && !g.hasLeader() {
		failed := g.failedUnder(string(g.leader.UID))
		if failed || !serving(g.leader) && w.servingUnchangedFor(g.leader, w.b.Container.Drain()) {
			w.removeObject(g.leader, TopicPod, labelled.And(w.recorded))
		}
	}
	for _, worker := range g.workers {
		// A worker that is replaced alone has no back-off of its own, and a node may refuse it as fast as it is made.
		alone := g.hasLeader() && ended(worker) && w.clock.Passed(worker.CreationTimestamp.Add(firstBackoff))
		if alone || !g.ownsWorker(worker) || g.failedUnder(worker.Annotations[v1.AnnotationLeader]) {
			w.removeObject(worker, TopicPod, w.recorded)
		}
	}
}

// createPods makes a leader once all earlier pods are gone, and workers once their leader is recorded.
func (w *writer) createPods(g *group) {
	record := g.record
	switch {
	case record == nil || w.creations >= maxPodWrites:
	case g.empty():
		if record.LastRestart == nil || w.clock.Passed(record.LastRestart.NextAttempt.Time) {
			w.createPod(g, 0)
		}
	case g.hasLeader() && record.Leader == g.leader.UID && int32(len(g.workers)) < g.size()-1 && !w.awaitsLeader(g):
		for index := int32(1); index < g.size() && w.creations < maxPodWrites; index++ {
			if !slices.ContainsFunc(g.workers, func(worker *corev1.Pod) bool { return memberOf(worker) == index }) {
				w.createPod(g, index)
			}
		}
	}
}

// awaitsLeader reports whether the startup policy holds a group's workers back until its leader is ready.
// Once the first worker is there, later unreadiness of the leader holds nothing back.
// A gang of an earlier revision is not held back, as its leader gets no node without the workers.
func (w *writer) awaitsLeader(g *group) bool {
	_, complete := completionOf(g.leader)
	leaderFirst := settings(&w.stack.Spec.Application).StartupPolicy == v1.StartupLeaderReady
	return leaderFirst && !ready(g.leader) && !complete && len(g.workers) == 0 &&
		w.gangOf(g.record.Revision, w.status) == nil
}

// createPod plans one member of a group, after the status and the other objects that it needs.
func (w *writer) createPod(g *group, index int32) {
	r := w.revision(g.record.Revision)
	if r == nil {
		return
	}
	m := member{
		revision: r, namespace: w.stack.Namespace, stack: w.stack.Name, hash: g.record.Revision,
		selector: w.status.Selector, group: g.index, index: index,
	}
	if index > 0 {
		m.leader = g.leader.UID
		m.joins = r.subgroupPlaced(g.members(), index)
	}
	want := m.pod()
	want.OwnerReferences = w.metadata("").OwnerReferences
	makeEvictable(want, w.stack, r.template(index))
	if w.stack.Spec.DisruptionBudget != nil {
		want.Labels[v1.LabelDown] = "true"
	}
	after := w.recorded.And(w.subdomains[m.subdomain()]).And(w.podGroups[g.index])
	after = after.And(w.createClaims(&m, after))
	if !w.createObject(want, TopicPod, after).Blocked {
		w.creations++
	}
}
