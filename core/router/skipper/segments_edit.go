package skipper

import (
	"slices"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// awaitsEdit reports whether a live segment was made from another overlay than its Stack has now.
func (p *segmentPlan) awaitsEdit(stack int, f form) bool {
	live := p.stacks[stack].objects[f].live
	return live != nil && live.GetAnnotations()[v1.AnnotationOverlayHash] != overlayHash(&p.in.Stacks[stack])
}

// planEdits brings the segments to their overlays. Each write leaves its range as it is, so they need no order.
// They come after the moves and nothing depends on them, so one that the API server refuses holds up no traffic.
func (p *segmentPlan) planEdits(moves change.Task) {
	for i := range p.stacks {
		for f := range forms {
			if p.awaitsEdit(i, f) && p.renderable(i, f) && (f == asIngress || !p.awaitsTieBreaker(i)) {
				p.planEdit(i, f, moves)
			}
		}
	}
}

// planEdit renders one object as the moves will have left it.
func (p *segmentPlan) planEdit(stack int, f form, moves change.Task) {
	g, target := p.stacks[stack], p.targets[stack]
	object := &g.objects[f]
	var after change.Task
	if at := slices.IndexFunc(moves.Writes, func(w *change.Write) bool { return w.Live == object.live }); at >= 0 {
		after.Writes = moves.Writes[at : at+1]
		object.live, object.segment, object.readable = moves.Writes[at].Want, target, true
		switch moved := object.live.(type) {
		case *networkingv1.Ingress:
			g.ingress = moved
		case *rgv1.RouteGroup:
			g.group = moved
		}
	}
	if !object.readable {
		return
	}
	later, state := *p, *p.segments
	later.segments, later.targets, state.stacks = &state, slices.Clone(p.targets), slices.Clone(p.stacks)
	later.targets[stack], state.stacks[stack] = object.segment, g
	later.render(stack, f, after)
}

// mayTakeOverHosts reports whether an edit may give a serving segment a host that the other kind is to give up.
func (p *segmentPlan) mayTakeOverHosts(stack int, f form) bool {
	asked := &p.in.StackSet.Spec.Routing
	return asked.Ingress != nil && asked.RouteGroup != nil && p.carried[stack].Serving && p.awaitsEdit(stack, f)
}

// hosts returns those of a Stack's block, and any that an edit is moving to the other kind, which lacks it so far.
func (p *segmentPlan) hosts(stack int, f form) []string {
	hosts := blockHosts(p.in.Stacks[stack].Routing(), routeKinds()[f])
	moving := blockHosts(&p.in.StackSet.Spec.Routing, routeKinds()[f.other()])
	if moving == nil || !editsAllStacks(p.in.StackSet) {
		return hosts
	}
	for _, host := range liveHosts(p.stacks[stack].objects[f].live) {
		if !slices.Contains(hosts, host) && slices.Contains(moving, host) && !p.servedBy(f.other(), host) {
			hosts = append(slices.Clip(hosts), host)
		}
	}
	return hosts
}

// servedBy reports whether one kind has had all requests for a host for the drain time. Skipper lists the kinds apart.
func (p *segmentPlan) servedBy(f form, host string) bool {
	for i, share := range p.carried {
		if share.Serving && (!slices.Contains(liveHosts(p.stacks[i].objects[f].live), host) || !p.drained(i)) {
			return false
		}
	}
	return true
}
