package groups

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// inputs is what every stage reads. Its methods are questions, which plan nothing.
type inputs struct {
	stack *model.Stack
	clock *model.Clock
	// revisions caches the decoded ControllerRevisions by their hash.
	revisions map[string]*revision
}

// writer plans the writes that bring a Stack's objects in line with a status that has been decided.
type writer struct {
	*inputs
	b *change.Builder
	// status is only read. Whatever acts on it waits for recorded, which is the write that stores it.
	status   *v1.GroupsStatus
	recorded change.Task

	// subdomains holds the creation of each headless Service that pods need.
	subdomains map[string]change.Task
	claims     map[string]*corev1.PersistentVolumeClaim
	// podGroups holds that of each gang's PodGroup, by index.
	podGroups map[int32]change.Task
	// creations counts the pods and PodGroups planned so far.
	creations int
}

// run plans a Stack's groups, and returns the task that records their progress. It first decides the next status,
// then stores it, and then acts on it. The selector is used if none is recorded yet.
func run(b *change.Builder, s *model.Stack, target workload.Target, selector map[string]string) change.Task {
	off := whyOff(b.Container)
	if off != "" {
		return b.Stall(s.Stack, v1.ReasonFeatureOff, EventStalled,
			"spec.group is set, but no pod is made or deleted. %s", off)
	}
	// No group is given up for a revision whose pods could not be made.
	gang := settings(&s.Spec.Application).Gang
	if why := whyNoGang(b.Container, gang); why != "" && !target.BeforeNewPods.Blocked {
		target.BeforeNewPods = stallGang(b, s, gang, why)
	}
	// With no status, the Stack may still become another kind of workload, so none is stored early.
	if s.Status.Group == nil && target.BeforeNewPods.Blocked {
		return target.BeforeNewPods
	}
	in := &inputs{stack: s, clock: b.Clock, revisions: map[string]*revision{}}
	next := decide(in, target, selector)
	for _, problem := range next.problems {
		b.Note(problem.About(s.Stack))
	}

	w := &writer{
		inputs: in, b: b, status: next.status, claims: claimsOf(s),
		subdomains: map[string]change.Task{}, podGroups: map[int32]change.Task{},
	}
	w.storeRevision(target.BeforeNewPods)
	w.recorded = storeStatus(b, s, next, target.BeforeResize)
	w.act(next.groups)
	return w.recorded
}

// storeStatus plans the write of the next status, if that differs from the Stack's.
func storeStatus(b *change.Builder, s *model.Stack, next *decision, beforeResize change.Task) change.Task {
	if reflect.DeepEqual(next.status, s.Status.Group) {
		return change.Task{}
	}
	// A status is sent whole, so it must hold what this plan has recorded in it already.
	live := change.Latest(beforeResize, s.Stack)
	want := *live
	want.Status.Group = next.status
	write := change.StatusWrite(live, &want, next.events...)
	write.Subject = s.Stack
	return b.Add(write, next.after)
}

// act plans the pods, Services, PodGroups, claims and revisions that the status asks for.
func (w *writer) act(groups []*group) {
	// What touches live pods goes first, while their versions are fresh.
	for _, g := range groups {
		w.removePods(g, w.syncLeader(g))
	}
	w.syncHeadlessServices(groups)
	w.syncPodGroups(groups)
	for _, g := range groups {
		w.createPods(g)
	}
	w.takeControl(groups)
	w.applyRetention(groups)
	w.removeRevisions()
}
