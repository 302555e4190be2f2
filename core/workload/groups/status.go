package groups

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// decision is a Stack's next status.group, with all that follows from it. Making one plans no write.
type decision struct {
	*inputs
	status *v1.GroupsStatus
	// groups joins the records of the status with the live pods.
	groups []*group
	// after is what storing the status has to wait for, and events are sent once it is stored.
	after  change.Task
	events []change.Event
	// problems need a person.
	problems []change.Problem
}

// decide works out the next status from the present one, the pods and the target.
func decide(in *inputs, target workload.Target, selector map[string]string) *decision {
	s := in.stack
	before := startingStatus(s, selector)
	d := &decision{inputs: in, status: new(before)}
	d.status.Spec = specRecord(s, before.Spec)
	// Groups are brought to the spec's revision only once it is stored, and all that its pods need is there.
	hash := d.status.Spec.Revision
	if target.BeforeNewPods.Done() && hash != before.UpdateRevision && in.revision(hash) != nil {
		d.status.UpdateRevision = hash
	}
	// Added groups are to start on a new revision, so they wait for the one pass that stores it.
	pending := d.status.UpdateRevision != d.status.Spec.Revision
	if pending && before.UpdateRevision != "" && before.Spec.Revision != d.status.Spec.Revision {
		target.Replicas = min(target.Replicas, before.Replicas)
	}
	d.resize(target)
	d.status.Groups = slices.DeleteFunc(d.status.Groups, d.unwanted)
	d.groups = groupsOf(s, d.status.Groups)
	if d.status.UpdateRevision != "" {
		mayUpdate := !pending && !target.BeforeNewPods.Blocked
		d.advanceGroups(mayUpdate, d.status.Replicas != before.Replicas)
	}
	for _, g := range d.groups {
		d.reportDelay(g)
	}
	if d.scaleDownFinished() {
		d.status.ScaledFrom = 0
	}
	return d
}

// startingStatus returns a copy of the Stack's status.group, or a first one.
func startingStatus(s *model.Stack, selector map[string]string) v1.GroupsStatus {
	status := s.Status.Group.DeepCopy()
	if status == nil {
		status = &v1.GroupsStatus{Groups: recovered(s)}
	}
	// One empty selector in place of another would count as a change on every pass.
	if len(status.Selector) == 0 && len(selector) > 0 {
		status.Selector = selector
	}
	return *status
}

// recovered makes records from the pods, so that losing a status, as to a restore from a backup, restarts nothing.
func recovered(s *model.Stack) []v1.GroupStatus {
	var records []v1.GroupStatus
	for _, g := range groupsOf(s, nil) {
		if g.leader != nil && g.index >= 0 {
			hash := g.leader.Labels[v1.LabelRevision]
			records = append(records, v1.GroupStatus{Index: g.index, Revision: hash, Phase: v1.GroupStarting})
		}
	}
	return records
}

// resize takes over the target's number of groups, unless that has to wait or exceeds a limit.
func (d *decision) resize(target workload.Target) {
	status := d.status
	status.Replicas = min(max(status.Replicas, 0), MaxReplicas)
	if target.Replicas == status.Replicas || target.BeforeResize.Blocked {
		return
	}
	// A Stack that is over a limit may still shrink.
	if target.Replicas > status.Replicas || target.Replicas < 0 {
		if err := checkScale(d.stack.Name, &d.stack.Spec.Application, target.Replicas); err != nil {
			d.stall(v1.ReasonLimitExceeded, "spec."+err.Error())
			return
		}
	}
	status.ScaledFrom = max(status.ScaledFrom, status.Replicas)
	status.Replicas = target.Replicas
	d.after = target.BeforeResize
}

func (d *decision) stall(reason v1.Reason, message string) {
	d.problems = append(d.problems, change.Problem{Reason: reason, Event: EventStalled, Message: message})
}

// unwanted reports whether a record is to be dropped. Even while an update stands still,
// only a surge group is past the replicas, and only on a revision that it can run.
func (d *decision) unwanted(record v1.GroupStatus) bool {
	if record.Index < d.status.Replicas {
		return record.Index < 0
	}
	return !record.Surge || d.storedRevision(record.Revision) == nil
}

// advanceGroups brings each record up to date with its pods, and then decides which groups are to exist. The bounds
// in a spec are for its own revision, so while no update to that may run, only a resize changes the set of groups.
func (d *decision) advanceGroups(mayUpdate, resized bool) {
	for _, g := range d.groups {
		if g.record != nil {
			d.refreshRecord(g)
		}
	}
	replicas := d.status.Replicas
	switch {
	case mayUpdate:
		d.status.Groups = d.roll(d.groups, boundsOf(&d.stack.Spec.Application, replicas))
	case resized:
		d.status.Groups = d.roll(d.groups, rollBounds{Replicas: replicas, Partition: replicas})
	}
	d.groups = groupsOf(d.stack, d.status.Groups)
}
