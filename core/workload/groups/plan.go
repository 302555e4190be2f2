package groups

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxCreations keeps one pass short. The pods that it makes bring on the next.
const maxCreations = 400

// Order is what the planner asks of a Stack's groups.
type Order struct {
	Replicas int32
	// Selector is used if none is recorded yet.
	Selector map[string]string
	// Size is what a change of the replicas waits for, and Template what a new revision does.
	Size, Template change.Task
}

type planner struct {
	*change.Builder
	s *model.Stack
	// status is a copy. Whatever acts on it waits for recorded.
	status   *v1.GroupsStatus
	recorded change.Task
	events   []change.Event

	revisions map[string]*revision
	// subdomains holds the step of each headless Service.
	subdomains map[string]change.Task
	claims     map[string]*corev1.PersistentVolumeClaim
	creations  int
}

// Off explains why no groups can run, with the remedy. It is empty if they can.
func Off(c *model.Container) string {
	for _, kind := range [...]model.Kind{KindPod, KindRevision, KindClaim} {
		if off := c.Off(kind); off != "" {
			return off
		}
	}
	return ""
}

// Run plans a Stack's groups, and returns the step that records their progress.
func Run(b *change.Builder, s *model.Stack, order Order) change.Task {
	if off := Off(b.Container); off != "" {
		return b.Stall(s.Stack, v1.ReasonFeatureOff, EventStalled, "spec.group is set, but no pod is made or deleted. %s", off)
	}
	p := &planner{Builder: b, s: s, status: s.Status.Group.DeepCopy(), revisions: map[string]*revision{}, subdomains: map[string]change.Task{}}
	if p.status == nil {
		// With no record, the Stack may still become another kind of workload.
		if order.Template.Blocked {
			return order.Template
		}
		p.status = &v1.GroupsStatus{Groups: recovered(s)}
	}
	if len(p.status.Selector) == 0 {
		p.status.Selector = order.Selector
	}
	before := *p.status
	p.followSpec(order.Template)
	// Added groups are to start on a new revision, so they wait for the one pass that stores it.
	pending := p.status.UpdateRevision != p.status.Spec.Revision
	if pending && before.UpdateRevision != "" && before.Spec.Revision != p.status.Spec.Revision {
		order.Replicas = min(order.Replicas, before.Replicas)
	}
	resized := p.resize(order)
	p.status.Groups = slices.DeleteFunc(p.status.Groups, func(record v1.GroupStatus) bool {
		// Even while an update stands still, only a surge group is past the replicas, and only on a revision that it can run.
		return record.Index < 0 || record.Index >= p.status.Replicas && (!record.Surge || p.storedRevision(record.Revision) == nil)
	})
	groups := read(s, p.status.Groups)
	if p.status.UpdateRevision != "" {
		for _, g := range groups {
			if g.record != nil {
				p.follow(g)
			}
		}
		// The bounds in a spec are for its own revision. While that cannot be had, only a scaling changes which groups there are.
		switch {
		case !pending && !order.Template.Blocked:
			p.status.Groups = p.roll(groups, boundsOf(&s.Spec.Application, p.status.Replicas))
		case p.status.Replicas != before.Replicas:
			p.status.Groups = p.roll(groups, Bounds{Replicas: p.status.Replicas, Partition: p.status.Replicas})
		}
		groups = read(s, p.status.Groups)
	}
	for _, g := range groups {
		p.nameStuckPod(g)
	}
	p.readClaims(groups)
	p.record(order.Size, resized)

	// What touches live pods goes first, while their versions are fresh.
	for _, g := range groups {
		p.remove(g, p.label(g))
	}
	p.serveNames(groups)
	for _, g := range groups {
		p.create(g)
	}
	p.keepClaims(groups)
	p.removeRevisions()
	return p.recorded
}

// recovered makes records from the pods, so that losing a status, as to a restore from a backup, restarts nothing.
func recovered(s *model.Stack) []v1.GroupStatus {
	var records []v1.GroupStatus
	for _, g := range read(s, nil) {
		if g.leader != nil && g.index >= 0 {
			records = append(records, v1.GroupStatus{Index: g.index, Revision: g.leader.Labels[v1.LabelRevision], Phase: v1.GroupStarting})
		}
	}
	return records
}

// resize returns the step that the new number of groups waits for.
func (p *planner) resize(order Order) change.Task {
	status := p.status
	status.Replicas = min(max(status.Replicas, 0), MaxReplicas)
	if order.Replicas == status.Replicas || order.Size.Blocked {
		return change.Task{}
	}
	if err := checkScale(p.s.Name, &p.s.Spec.Application, order.Replicas); err != nil && (order.Replicas > status.Replicas || order.Replicas < 0) {
		p.Stall(p.s.Stack, v1.ReasonLimitExceeded, EventStalled, "spec.%v", err)
		return change.Task{}
	}
	status.Replicas, status.ScaledFrom = order.Replicas, max(status.ScaledFrom, status.Replicas)
	return order.Size
}

func (p *planner) record(earlier, after change.Task) {
	if reflect.DeepEqual(p.status, p.s.Status.Group) {
		return
	}
	// A status is sent whole, so it must hold what this plan has recorded in it already.
	live := change.Latest(earlier, p.s.Stack)
	want := *live
	want.Status.Group = p.status
	p.recorded = p.Add(change.Write{Verb: change.UpdateStatus, Live: live, Want: &want, Subject: p.s.Stack, Topic: change.TopicStackStatus, Events: p.events}, after)
}

// remove takes a failed group away at once. Any other loses its label, drains, and loses its leader, and then its workers, so that streams finish.
func (p *planner) remove(g *group, labelled change.Task) {
	remove := func(pod *corev1.Pod, after change.Task) {
		p.removeObject(pod, TopicPod, after.And(p.recorded))
	}
	switch leader := g.leader; {
	case leader == nil || leaving(leader) || g.led():
	case g.failedUnder(string(leader.UID)):
		remove(leader, labelled)
	case !serving(leader) && p.settled(leader, p.Container.Drain()):
		remove(leader, labelled)
	}
	for _, worker := range g.workers {
		// A worker that is replaced alone has no back-off of its own, and a node may refuse it as fast as it is made.
		alone := g.led() && ended(worker) && p.Clock.Passed(worker.CreationTimestamp.Add(firstBackoff))
		if alone || !g.follows(worker) || g.failedUnder(worker.Annotations[v1.AnnotationLeader]) {
			remove(worker, change.Task{})
		}
	}
}

// create makes a leader once all earlier pods are gone, and workers once their leader is recorded.
func (p *planner) create(g *group) {
	record := g.record
	switch {
	case record == nil || p.creations >= maxCreations:
	case g.empty():
		if record.LastRestart == nil || p.Clock.Passed(record.LastRestart.NextAttempt.Time) {
			p.createPod(g, 0)
		}
	case g.led() && record.Leader == g.leader.UID && int32(len(g.workers)) < g.size()-1:
		// Once the first worker is there, later unreadiness of the leader holds nothing back.
		_, marked := markOf(g.leader)
		if settings(&p.s.Spec.Application).StartupPolicy == v1.StartupLeaderReady && !ready(g.leader) && !marked && len(g.workers) == 0 {
			return
		}
		for member := int32(1); member < g.size() && p.creations < maxCreations; member++ {
			if !slices.ContainsFunc(g.workers, func(worker *corev1.Pod) bool { return memberOf(worker) == member }) {
				p.createPod(g, member)
			}
		}
	}
}

func (p *planner) createPod(g *group, index int32) {
	r := p.revision(g.record.Revision)
	if r == nil {
		return
	}
	m := member{revision: r, namespace: p.s.Namespace, stack: p.s.Name, hash: g.record.Revision, selector: p.status.Selector, group: g.index, index: index}
	if index > 0 {
		m.leader, m.joins = g.leader.UID, r.subgroupPlaced(g.members(), index)
	}
	want := m.pod()
	want.OwnerReferences = p.metadata("").OwnerReferences
	after := p.recorded.And(p.subdomains[m.subdomain()])
	if step := p.createObject(want, TopicPod, after.And(p.createClaims(&m, after))); !step.Blocked {
		p.creations++
	}
}
