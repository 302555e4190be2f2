package skipper

import (
	"fmt"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// routes is all of Skipper's objects in one container.
//
// A conversion from one mode to the other goes like this. The active mode starts from the weights of the outgoing
// one, and makes its objects. Both then carry every switch. Once the active mode has been complete for the
// switch TTL, and would lose no host or path, PlanConversionEnd deletes the objects of the outgoing one.
type routes struct {
	in   *router.Input
	role router.Role
	mode modeName
	// outgoing is nil unless objects of the other mode exist.
	active, outgoing mode
	hasSegments      bool
	// copies holds the live routes of match and mirror, and the pins and draws.
	copies []liveCopy
	state  router.State
	// outranked keeps the answers of checkNeighbours, which a pass asks for each step and many times over.
	outranked map[*model.Stack]error
	// centrallyRouted keeps the answers of asRouted, so that each Stack has one key in outranked.
	centrallyRouted map[int]*model.Stack
}

func readRoutes(in *router.Input, role router.Role) *routes {
	r := &routes{in: in, role: role, mode: modeOf(in.Container), hasSegments: hasSegments(in.Container)}
	hasCentral := hasCentral(in.Container)
	readActive, readOutgoing, converting := readSegments, readCentral, hasCentral
	if r.mode == modeCentral {
		readActive, readOutgoing, converting = readCentral, readSegments, r.hasSegments
	}
	// Skipper has the say even before it has objects, as it knows how to fill the holes between its segments.
	r.state = router.State{OwnWeights: true, Exists: hasCentral || r.hasSegments, Converting: converting}
	if converting {
		r.outgoing = readOutgoing(in, role.Assumed)
		r.active = readActive(in, router.WeightsOf(r.outgoing.shares()))
		r.state.Shares = mergeModes(r.active.shares(), r.outgoing.shares())
	} else {
		r.active = readActive(in, role.Assumed)
		r.state.Shares = r.active.shares()
	}
	for i := range r.state.Shares {
		r.state.Shares[i].LeftOut = r.leftOut(i)
	}
	r.copies = readCopies(in.Container)
	r.markCopiedRoutes()
	return r
}

// mergeModes keeps the active mode's weights. A Stack serves, drains and is gated as the more careful mode says.
// The outgoing mode's weights make no share uncertain: it creates no route for a new Stack, so it may never agree
// again, and its removal waits for the end of that very switch.
func mergeModes(active, outgoing []router.Share) []router.Share {
	merged := make([]router.Share, len(active))
	for i, share := range active {
		share.Ungated = min(share.Ungated, outgoing[i].Ungated)
		share.Serving = share.Serving || outgoing[i].Serving
		share.ChangedAt = model.Later(share.ChangedAt, outgoing[i].ChangedAt)
		merged[i] = share
	}
	return merged
}

// leftOut reports whether a Stack lacks the segment that others have, and will get none as Skipper is being left.
func (r *routes) leftOut(stack int) bool {
	s := &r.in.Stacks[stack]
	return r.role.Leaving && r.hasSegments && !hasSegment(s) && !s.HasLentRouting()
}

func (r *routes) State() router.State { return r.state }

func (r *routes) Reach(stack int) router.Reach {
	if r.role.Leaving || !r.active.reaches(stack) {
		return router.NoRoute
	}
	return router.Reaches
}

func (r *routes) Pending(stack int) string {
	if pending := pendingPreview(r.in.Container, &r.in.Stacks[stack]); pending != "" {
		return pending
	}
	return r.active.pending(stack)
}

func (*routes) CheckWeights(traffic.Weights) string { return "" }

// CompleteSince counts from the last switch too, which may be what gave Skipper a route for every request.
func (r *routes) CompleteSince() (time.Time, bool) {
	since, complete := r.active.completeSince()
	for _, share := range r.active.shares() {
		since = model.Later(since, share.ChangedAt)
	}
	return since, complete && r.firstUnreached(router.WeightsOf(r.state.Shares)) == model.NoStack
}

// firstUnreached returns a Stack that has weight and no route of Skipper's.
func (r *routes) firstUnreached(weights traffic.Weights) int {
	for i, weight := range weights {
		if weight > 0 && !r.active.reaches(i) {
			return i
		}
	}
	return model.NoStack
}

func (r *routes) PlanWeights(b *change.Builder, goal router.Goal) change.Task {
	goal.MatchAndMirror = r.oncePinned(goal.MatchAndMirror)
	if r.role.Leaving {
		return r.planWeightsWhileLeaving(b, goal)
	}
	if r.loansAreOver(b.Clock, goal) {
		r.removeLentSegments(b)
		return change.Task{}
	}
	reportSyntax(b, r.in.Container)
	reportInvalidEdit(b, r.in.Container)
	if goal.Beside != "" && hasBlock(&r.in.StackSet.Spec.Routing) {
		r.warnOfUnreached(b, goal)
	}
	task := r.active.planWeights(b, goal, false)
	if r.outgoing != nil && !r.nothingToRoute() {
		_, replaced := r.active.completeSince()
		task = task.And(r.outgoing.planWeights(b, goal, replaced))
	}
	return task
}

// planWeightsWhileLeaving keeps the routes at the goal while they can reach all of it, and else where they are.
func (r *routes) planWeightsWhileLeaving(b *change.Builder, goal router.Goal) change.Task {
	if !r.state.Exists {
		return change.Task{}
	}
	for i, weight := range goal.Weights {
		if weight > 0 && r.leftOut(i) {
			return change.Task{}
		}
	}
	task := r.active.planWeights(b, goal, true)
	if r.outgoing != nil {
		task = task.And(r.outgoing.planWeights(b, goal, true))
	}
	return task
}

func (r *routes) warnOfUnreached(b *change.Builder, goal router.Goal) {
	if i := r.firstUnreached(goal.WeightsOr(r.state.Shares)); i != model.NoStack {
		b.Warn(r.in.StackSet, v1.ReasonRoutesDiffer, EventFailedManageSegments,
			"%s was made without an ingress or routegroup, so only the %s reaches it: "+
				"switch to a new version before clients come through Skipper", r.in.Stacks[i].Name, goal.Beside)
	}
}

func (r *routes) nothingToRoute() bool {
	return len(r.in.Stacks) == 0 || !model.Routed(&r.in.StackSet.Spec.Routing)
}

// PlanConversionEnd ends a conversion, once that is due.
func (r *routes) PlanConversionEnd(b *change.Builder, after change.Task) {
	if r.outgoing == nil {
		return
	}
	if !r.nothingToRoute() {
		since, complete := r.active.completeSince()
		if !complete || !r.in.OutlastedTTL(b.Clock, since) {
			return
		}
		if loss := r.lossByConversion(); loss != "" {
			b.Warn(r.in.StackSet, v1.ReasonConversionHeld, EventFailedManageSegments,
				"the central routes stay, as %s: switch to a new version, or give the Stack the StackSet's routing", loss)
			return
		}
	}
	r.outgoing.planRemoval(b, after)
}

// lossByConversion says how ending a conversion to segments would take a host's or a path's route away, if it would.
// Central objects follow the StackSet's spec, while segments have what is frozen in their Stacks.
func (r *routes) lossByConversion() string {
	if r.mode != modeSegments {
		return ""
	}
	routing := &r.in.StackSet.Spec.Routing
	for i := range r.in.Stacks {
		s := &r.in.Stacks[i]
		if r.state.Shares[i].Weight == 0 {
			continue
		}
		if host := hostNotIn(routing, s.Routing()); host != "" {
			return fmt.Sprintf("%s has traffic but lacks the host %q", s.Name, host)
		}
		if !samePaths(routing, s.Routing()) {
			return s.Name + " has traffic but serves other paths"
		}
	}
	return ""
}

func (r *routes) PlanRemoval(b *change.Builder, after change.Task) {
	r.active.planRemoval(b, after)
	if r.outgoing != nil {
		r.outgoing.planRemoval(b, after)
	}
}
