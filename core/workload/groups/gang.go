package groups

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A PodGroup belongs to one index and one revision, is never changed, and outlasts the restarts of its group.
// One that was replaced with each leader could be collected under the new pods, or be kept dying by them.

// queuedAfter is how long a gang may be without a node before it is said to be queued. A usual start is quicker.
const queuedAfter = 3 * time.Second

// podGroupName fits into a label, which is how the pods of one provider name it.
func podGroupName(stack string, index int32, revision string) string {
	leader := podName(stack, index, 0)
	suffix := "-" + model.Hash([]string{leader, revision})
	return leader[:min(len(leader), validation.LabelValueMaxLength-len(suffix))] + suffix
}

func isPodGroup(obj model.Object) bool {
	kind := model.KindOf(obj)
	return kind == KindPodGroup || kind == KindVolcanoPodGroup || kind == KindCoschedulingPodGroup
}

// checkGang refuses a gang that could never be placed, or that would be placed pod by pod.
func checkGang(r *revision, startup v1.GroupStartupPolicy) error {
	gang := r.Group.Gang
	if gang == nil {
		return nil
	}
	provider := providerOf(gang)
	leader, worker := r.template(0), r.template(*r.Group.Size-1)
	switch {
	case provider.kind == "":
		return fmt.Errorf("group.gang.provider is %q: give Kubernetes, Volcano or Coscheduling", gang.Provider)
	case gang.Queue != "" && gang.Provider != v1.GangVolcano:
		return fmt.Errorf("group.gang.queue is set, but the provider %s has no queues: remove it", gang.Provider)
	case startup == v1.StartupLeaderReady && *r.Group.Size > 1:
		return errors.New("group.startupPolicy LeaderReady makes no worker before the leader runs, " +
			"and group.gang places no leader before the workers exist: remove one of the two")
	case provider.schedulerOf(worker) == "":
		return errors.New("podTemplate.spec.schedulerName is empty: name the scheduler that runs the plugin Coscheduling, " +
			"such as scheduler-plugins-scheduler")
	case provider.schedulerOf(leader) != provider.schedulerOf(worker):
		return errors.New("group.leaderTemplate.spec.schedulerName is not that of podTemplate: give a gang one scheduler")
	case leader.Spec.PriorityClassName != worker.Spec.PriorityClassName:
		return errors.New("group.leaderTemplate.spec.priorityClassName is not that of podTemplate: give a gang one priority")
	}
	return nil
}

// whyNoGang explains why a gang, which may be nil, cannot be had in this cluster. It is empty if it can.
func whyNoGang(c *model.Container, gang *v1.Gang) string {
	if gang == nil {
		return ""
	}
	provider := providerOf(gang)
	if c.Outages[provider.kind] == model.NotInstalled {
		return "The cluster has no PodGroups of that provider, which need " + provider.needs
	}
	return c.Off(provider.kind)
}

func stallGang(b *change.Builder, s *model.Stack, gang *v1.Gang, why string) change.Task {
	return b.Stall(s.Stack, v1.ReasonFeatureOff, EventStalled,
		"spec.group.gang asks for %s, so no pod is made without it. %s", gang.Provider, why)
}

// gangOf returns the gang of a revision, or nil. That of the spec's revision needs no decoding.
func (in *inputs) gangOf(hash string, status *v1.GroupsStatus) *v1.Gang {
	if group := in.stack.Spec.Group; group != nil && hash == status.Spec.Revision {
		return group.Gang
	}
	if r := in.revision(hash); r != nil {
		return r.Group.Gang
	}
	return nil
}

// joinGang makes a pod a member of its group's PodGroup.
func (m *member) joinGang(pod *corev1.Pod) {
	if gang := m.Group.Gang; gang != nil {
		provider := providerOf(gang)
		pod.Spec.SchedulerName = provider.schedulerOf(m.template(m.index))
		provider.join(pod, podGroupName(m.stack, m.group, m.hash))
	}
}

// syncPodGroups keeps a PodGroup for each gang that is to exist or still has pods, and no other.
func (w *writer) syncPodGroups(groups []*group) {
	live := map[string]model.Object{}
	for _, obj := range w.stack.Owned {
		if isPodGroup(obj) {
			live[obj.GetName()] = obj
		}
	}
	byIndex := map[int32]*group{}
	for _, g := range groups {
		byIndex[g.index] = g
		if g.record != nil && w.gangOf(g.record.Revision, w.status) != nil {
			name := podGroupName(w.stack.Name, g.index, g.record.Revision)
			w.podGroups[g.index] = w.ensurePodGroup(g, name, live[name])
		}
	}
	for _, obj := range w.stack.Owned {
		if isPodGroup(obj) && !byIndex[indexOf(obj)].needs(revisionLabel(obj)) {
			w.removeObject(obj, TopicPodGroup, w.recorded)
		}
	}
}

// needs reports whether a group, which may be nil, is to run a revision or still has a pod of it.
func (g *group) needs(revision string) bool {
	runs := func(pod *corev1.Pod) bool { return revisionLabel(pod) == revision }
	return g != nil && (g.record != nil && g.record.Revision == revision || slices.ContainsFunc(g.pods(), runs))
}

// ensurePodGroup returns the task that a group's new pods wait for. The live PodGroup may be nil.
func (w *writer) ensurePodGroup(g *group, name string, live model.Object) change.Task {
	if live != nil {
		// A finalizer keeps a deleted PodGroup while it has pods, so a new leader waits until it has gone.
		return change.Task{Blocked: live.GetDeletionTimestamp() != nil && !g.hasLeader()}
	}
	r := w.revision(g.record.Revision)
	if r == nil || r.Group.Gang == nil || w.creations >= maxPodWrites {
		return change.Blocked()
	}
	if why := whyNoGang(w.b.Container, r.Group.Gang); why != "" {
		return stallGang(w.b, w.stack, r.Group.Gang, why)
	}
	meta := w.metadata(name)
	meta.Labels = change.Overlay(change.Untracked(r.Labels), w.status.Selector,
		map[string]string{v1.LabelGroupIndex: itoa(g.index), v1.LabelRevision: g.record.Revision})
	w.creations++
	return w.createObject(providerOf(r.Group.Gang).podGroup(r, meta), TopicPodGroup, w.recorded)
}

// queued reports whether all pods of a gang exist, and have waited for a while without any of them getting a node.
func (in *inputs) queued(g *group, status *v1.GroupsStatus) bool {
	return g.hasLeader() && g.record.StartedAt != nil && g.unplaced() && !slices.Contains(g.members(), nil) &&
		in.gangOf(g.record.Revision, status) != nil && in.clock.Passed(g.record.StartedAt.Add(queuedAfter))
}

func (g *group) unplaced() bool {
	return !slices.ContainsFunc(g.pods(), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
}
