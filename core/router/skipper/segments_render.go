package skipper

import (
	"slices"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// desired returns what both forms of a segment have in common, and the predicate for its target.
func (p *segmentPlan) desired(stack int, f form, after change.Task) (change.Desired, string) {
	g, target := &p.stacks[stack], p.targets[stack]
	desired := change.ForStack(&p.in.Stacks[stack], g.name, f.topic())
	desired.After = after
	// The drain time counts from this stamp, so it is in the very write that takes the traffic.
	if object := &g.objects[f]; !object.at(target) && (object.live != nil || !target.Empty()) {
		desired.Due = true
		desired.Stamp = p.stamp()
	}
	return desired, Predicate(target, traffic.PrecisionOf(p.in.StackSet))
}

func (p *segmentPlan) stamp() change.Annotation {
	return change.Annotation{Key: v1.AnnotationSegmentChanged, Value: p.b.Clock.Text(time.RFC3339Nano)}
}

// render plans one segment object from its Stack's spec.
func (p *segmentPlan) render(stack int, f form, after change.Task) change.Task {
	desired, predicate := p.desired(stack, f, after)
	if p.mayTakeOverHosts(stack, f) {
		desired.Stamp = p.stamp()
	}
	if f == asIngress {
		return p.renderIngress(stack, desired, predicate)
	}
	return p.renderGroup(stack, desired, predicate)
}

func (p *segmentPlan) renderIngress(stack int, desired change.Desired, predicate string) change.Task {
	s, live := &p.in.Stacks[stack], p.stacks[stack].ingress
	ofStackSet := blockAnnotations(&p.in.StackSet.Spec.Routing, KindIngress)
	desired.Annotations = s.Routing().Ingress.Metadata.Annotations
	own := desired.Annotations[annotationPredicate]
	if slices.Contains(syncedKeys(p.in.Container), annotationPredicate) {
		own = ofStackSet[annotationPredicate]
	}
	predicate = joinExpressions(predicate, " && ", own)
	breaksTie := p.breakTie(stack)
	if breaksTie {
		predicate += tieBreaker
	}
	// Both of these change where requests go, so a drain counts from them.
	if live != nil && (breaksTie && !hasTieBreaker(live) || s.Forwards() && !ingressForwards(live)) {
		desired.Stamp = p.stamp()
	}
	computed := withForwarding([]change.Annotation{{Key: annotationPredicate, Value: predicate}}, s, live)
	desired.Computed = p.withSynced(p.withCookie(computed, stack, desired.Annotations), ofStackSet)
	return stackIngress(s, p.hosts(stack, asIngress), live, desired).sync(p.b)
}

func (p *segmentPlan) renderGroup(stack int, desired change.Desired, predicate string) change.Task {
	s, live := &p.in.Stacks[stack], p.stacks[stack].group
	desired.Annotations = s.Routing().RouteGroup.Metadata.Annotations
	desired.Computed = p.withSynced(nil, blockAnnotations(&p.in.StackSet.Spec.Routing, KindRouteGroup))
	spec := stackGroup(s, p.hosts(stack, asGroup))
	spec.Routes = withPredicates(spec.Routes, predicate)
	p.addCookie(spec.Routes, stack, &desired)
	if live != nil && s.Forwards() && !groupForwards(&live.Spec) {
		desired.Stamp = p.stamp()
	}
	return groupOf(s, spec, live, desired).sync(p.b)
}

// syncedKeys returns the annotations that follow the StackSet on every segment, instead of being frozen with the Stack.
func syncedKeys(c *model.Container) []string { return c.Options.Flags.List(FlagSyncedAnnotations) }

// withSynced adds the annotations that follow the StackSet, other than those that are computed already.
func (p *segmentPlan) withSynced(computed []change.Annotation, ofStackSet map[string]string) []change.Annotation {
	for _, key := range syncedKeys(p.in.Container) {
		if !slices.ContainsFunc(computed, func(known change.Annotation) bool { return known.Key == key }) {
			value, present := ofStackSet[key]
			computed = append(computed, change.Annotation{Key: key, Value: value, Absent: !present})
		}
	}
	return computed
}

// moveOnly plans the move of a live segment object, and nothing else about it.
func (p *segmentPlan) moveOnly(stack int, f form, after change.Task) change.Task {
	desired, predicate := p.desired(stack, f, after)
	if f == asIngress {
		return change.Edit(p.b, p.stacks[stack].ingress, desired.Intent, func(want *networkingv1.Ingress) {
			expression := replaceSegment(want.Annotations[annotationPredicate], predicate)
			change.Annotate(want, change.Annotation{Key: annotationPredicate, Value: expression})
		})
	}
	return change.Edit(p.b, p.stacks[stack].group, desired.Intent, func(want *rgv1.RouteGroup) {
		want.Spec.Routes = slices.Clone(want.Spec.Routes)
		for i := range want.Spec.Routes {
			predicates := slices.Clone(want.Spec.Routes[i].Predicates)
			if at := lastSegment(predicates); at >= 0 {
				predicates = slices.Delete(predicates, at, at+1)
			}
			want.Spec.Routes[i].Predicates = slices.Concat(predicates, []string{predicate})
		}
	})
}
