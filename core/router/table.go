package router

import (
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Table is the routing of one container: the router it is meant to use with Skipper,
// during a conversion the one that it is leaving, and the gateway if it has one.
type Table struct {
	// Shares has an entry for each Stack. The weights add up to the whole, or are all zero.
	Shares []Share

	c        *model.Container
	recorded traffic.Weights
	active   router
	outgoing router
	gateway  *gateway
}

// Read returns what the routes of a container carry. Where the active router's objects
// are silent, the outgoing router's speak, then the gateway's, and last status.traffic.
func Read(c *model.Container) *Table {
	t := &Table{c: c, recorded: Recorded(c)}
	if t.gateway = readGateway(c, t.recorded); t.gateway == nil {
		t.readSkipper(t.recorded)
	} else {
		t.readSkipper(weightsOf(t.gateway.carried))
		t.Shares = slices.Clone(t.Shares)
		t.addGateway()
	}
	t.countTrials()
	return t
}

func (t *Table) readSkipper(otherwise traffic.Weights) {
	c := t.c
	readActive, readOther, otherExists := readSegments, readCentral, hasCentral
	if modeOf(c) == modeCentral {
		readActive, readOther, otherExists = readCentral, readSegments, hasSegments
	}
	if !otherExists(c) {
		t.active = readActive(c, otherwise)
		t.Shares = t.active.shares()
		return
	}
	t.outgoing = readOther(c, otherwise)
	t.active = readActive(c, weightsOf(t.outgoing.shares()))
	for i, share := range t.active.shares() {
		other := t.outgoing.shares()[i]
		share.Ungated = min(share.Ungated, other.Ungated)
		share.Serving = share.Serving || other.Serving
		share.ChangedAt = latest(share.ChangedAt, other.ChangedAt)
		t.Shares = append(t.Shares, share)
	}
}

// Weights returns the actual weights.
func (t *Table) Weights() traffic.Weights { return weightsOf(t.Shares) }

// InTransit reports whether routes overlap, disagree or are not acknowledged, so that the router's choice decides the true split.
func (t *Table) InTransit() bool {
	return t.Unconfirmed() != "" || slices.ContainsFunc(t.Shares, func(share Share) bool { return share.Uncertain })
}

// Reportable returns the weights for a status. A switch shows there only once all its writes are made.
func (t *Table) Reportable() traffic.Weights {
	if t.InTransit() && t.recorded.Sum() == traffic.Total {
		return slices.Clone(t.recorded)
	}
	return t.Weights()
}

// Routable reports whether traffic can be sent to a Stack. Beside Skipper, the HTTPRoute has to reach it too.
func (t *Table) Routable(stack int) bool {
	if t.gateway.inUse() {
		return t.gateway.reaches(stack)
	}
	return !t.ByStatus(stack) || t.c.StackSet.Spec.ExternalIngress != nil
}

// ByStatus reports whether a Stack's weight stands in status.traffic alone.
func (t *Table) ByStatus(stack int) bool {
	return (t.leavesSkipper() || !t.active.reaches(stack)) && !t.gateway.reaches(stack)
}

// RouteName is the name of the Ingress and RouteGroup through which a Stack's traffic flows.
func (t *Table) RouteName(stack int) string { return t.active.routeName(stack) }

// Converting reports whether the objects of an earlier routing mode are still there.
func (t *Table) Converting() bool { return t.outgoing != nil }

// Pending names a route that a Stack lacks before it can gain traffic, if any.
func (t *Table) Pending(stack int) string {
	if t.leavesSkipper() {
		return ""
	}
	if pending := pendingPreview(t.c, &t.c.Stacks[stack]); pending != "" {
		return pending
	}
	return t.active.pending(stack)
}

// Blind says why the routes may be other than they seem, so that no traffic may move. It is empty if they are not.
func (t *Table) Blind() string {
	for _, key := range t.c.Unsettled {
		carries := key.Name == t.c.StackSet.Name
		if stack, isSegment := strings.CutSuffix(key.Name, model.SegmentSuffix); isSegment && !carries {
			_, carries = t.c.StackIndex(stack)
		}
		if carries && (key.Kind == model.KindIngress || key.Kind == model.KindRouteGroup || key.Kind == model.KindHTTPRoute) {
			return "a write to " + string(key.Kind) + " " + key.Name + " got no answer, and may yet be made"
		}
	}
	if t.c.Outages[model.KindHTTPRoute] == model.Forbidden && t.c.StackSet.Spec.HTTPRoute != nil {
		return "HTTPRoutes cannot be read"
	}
	usesGroups := func(s model.Stack) bool { return s.Spec.RouteGroup != nil }
	if t.c.Outages[model.KindRouteGroup] == model.Forbidden && (t.c.StackSet.Spec.RouteGroup != nil || slices.ContainsFunc(t.c.Stacks, usesGroups)) {
		return "RouteGroups cannot be read"
	}
	return ""
}

// Carry plans the writes that bring the goal to every route.
func (t *Table) Carry(b *change.Builder, goal Goal) change.Step {
	var recording change.Step
	if goal.Weights != nil {
		recording = t.record(b, goal)
		goal.After = goal.After.And(recording)
	}
	step := recording
	if t.gateway != nil {
		t.warnOfGateway(b, goal.or(t.Shares))
		// With no goal each router keeps its own weights, but a new route has none.
		own := goal
		if !t.gateway.weighed {
			own.Weights = goal.or(t.Shares)
		}
		step = step.And(t.gateway.carry(b, own))
	}
	if t.leavesSkipper() {
		return step.And(t.carryLeaving(b, goal))
	}
	step = step.And(t.active.carry(b, goal, false))
	if t.outgoing != nil && !t.pointless() {
		_, complete := t.active.completeSince()
		step = step.And(t.outgoing.carry(b, goal, complete))
	}
	return step
}

// Retire plans the end of a conversion or a migration, once it is due.
func (t *Table) Retire(b *change.Builder, after change.Step) {
	if t.gateway != nil {
		t.retireOther(b, after)
	}
	if t.outgoing != nil && !t.leavesSkipper() && t.replaceable(b) {
		t.outgoing.retire(b, after)
	}
}

// pointless reports whether there is no traffic for the outgoing router to carry.
func (t *Table) pointless() bool { return len(t.c.Stacks) == 0 || !Routed(&t.c.StackSet.Spec.Routing) }

func (t *Table) replaceable(b *change.Builder) bool {
	if t.pointless() {
		return true
	}
	since, complete := t.active.completeSince()
	return complete && b.Passed(model.EndOfSecond(since).Add(t.c.Options.SourceSwitchTTL)) && !t.losesRoutes(b)
}

// record puts the goal into status.traffic if that is the only route of a Stack whose weight changes.
func (t *Table) record(b *change.Builder, goal Goal) change.Step {
	for i, weight := range goal.Weights {
		if t.ByStatus(i) && weight != t.recorded[i] && !t.c.Stacks[i].Leaving() {
			want := *t.c.StackSet
			want.Status.Traffic = Record(t.c, goal.Weights)
			return b.Add(change.Write{
				Verb: change.UpdateStatus, Live: t.c.StackSet, Want: &want,
				Subject: t.c.StackSet, Topic: change.TopicStackSetStatus,
			}, goal.After)
		}
	}
	return change.Step{}
}

// Recorded returns the weights in status.traffic, less those of Stacks that are gone or leaving.
func Recorded(c *model.Container) traffic.Weights {
	weights := make(traffic.Weights, len(c.Stacks))
	for _, entry := range c.StackSet.Status.Traffic {
		if i, found := stackBehind(c, entry.ServiceName); found && !c.Stacks[i].Leaving() {
			weights[i] = traffic.FromPercent(entry.Weight)
		}
	}
	return weights
}

// Record returns weights in the form of status.traffic.
func Record(c *model.Container, weights traffic.Weights) []v1.ActualTraffic {
	var entries []v1.ActualTraffic
	for i := range c.Stacks {
		s := &c.Stacks[i]
		if port, has := StackPort(c, s); has && !s.Leaving() {
			if entries == nil {
				entries = make([]v1.ActualTraffic, 0, len(c.Stacks))
			}
			entries = append(entries, v1.ActualTraffic{StackName: s.Name, ServiceName: workload.ServiceName(s), ServicePort: port, Weight: weights[i].AsPercent()})
		}
	}
	return entries
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
