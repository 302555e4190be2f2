package core

import (
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/sizing"
)

// records is the status writes that must be stored before a Stack grows, in size or in traffic.
type records struct {
	Changes change.Set
	// Floors is those of the earlier stage, renewed for the Stacks that gain traffic now.
	Floors sizing.Floors
	// byStack holds the task of each Stack that has such a write.
	byStack map[int]change.Task
	all     change.Task
}

// recordBeforeGrowth stores what a crash must not lose once a Stack has grown.
func recordBeforeGrowth(
	scope *change.Scope, o *observed.State, want *desired.State, floors sizing.Floors, admitted gate.Admitted,
) records {
	b := scope.Builder()
	gains := func(stack int) bool {
		return admitted.Weights != nil && admitted.Weights[stack] > o.Routes.Shares[stack].Weight
	}
	r := records{Floors: floors.Renewed(scope.Clock, gains), byStack: map[int]change.Task{}}
	for i := range o.Stacks {
		s := o.Stacks[i].Stack
		floor, stored := r.Floors.Status(i), &s.Status.Prescaling
		// A floor that was acted on and then lost would be worked out again from sizes that it had inflated.
		newFloor := floor.Active && (!stored.Active || stored.DesiredTrafficWeight != floor.DesiredTrafficWeight)
		// Neither status.traffic nor a deleted route can say when traffic ended. For requests
		// that come by those, an old noTrafficSince must go first, or it would cut the next drain short.
		tried := !want.MatchAndMirror.Empty() && i == want.MatchAndMirror.Candidate
		staleIdleTime := s.Status.NoTrafficSince != nil && (tried || gains(i) && o.Routes.ByStatus(i))
		awaited := newFloor || staleIdleTime
		if !awaited && !reachedWhileIdle(o, i) {
			continue
		}
		updated := *s.Stack
		updated.Status.NoTrafficSince = nil
		if awaited {
			updated.Status.Prescaling = floor
		}
		// Nothing waits for a Stack that was only reached while idle, as that route is to go in any case.
		if task := b.Add(change.StatusWrite(s.Stack, &updated), change.Task{}); awaited {
			r.byStack[i], r.all = task, r.all.And(task)
		}
	}
	r.Changes = b.Set
	return r
}

// reachedWhileIdle reports whether a route without weight reaches the pods of a Stack that counts as idle. A delayed
// creation of a match can do that, as no fence stops one. The drain has to start again once that route is gone.
func reachedWhileIdle(o *observed.State, stack int) bool {
	s, share := &o.Stacks[stack], o.Routes.Shares[stack]
	return s.Status.NoTrafficSince != nil && share.Serving && share.Weight == 0 && s.Live.Size > 0
}
