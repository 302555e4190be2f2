package router

import (
	"fmt"
	"slices"
	"strings"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// desired returns what both kinds of segment object have in common, and the predicate.
func (p *segmentPlan) desired(stack, form int, after change.Step) (change.Desired, string) {
	s, g, target := &p.c.Stacks[stack], &p.stacks[stack], p.targets[stack]
	desired := change.Desired{Name: g.name, Owner: s.Stack, Topic: segmentTopic(form), Labels: s.Labels, After: after}
	// The drain time counts from this stamp, so it is in the very write that takes the traffic.
	if f := &g.forms[form]; !f.at(target) && (f.object != nil || !target.Empty()) {
		desired.Due, desired.Stamp = true, p.stamp()
	}
	return desired, target.Predicate(traffic.PrecisionOf(p.c.StackSet))
}

func (p *segmentPlan) stamp() change.Annotation {
	return change.Annotation{Key: v1.AnnotationSegmentChanged, Value: p.b.Now.UTC().Format(time.RFC3339Nano)}
}

// render plans one segment object from its Stack's spec.
func (p *segmentPlan) render(stack, form int, after change.Step) change.Step {
	desired, predicate := p.desired(stack, form, after)
	if form == 0 {
		return p.renderIngress(stack, desired, predicate)
	}
	return p.renderGroup(stack, desired, predicate)
}

func (p *segmentPlan) renderIngress(stack int, desired change.Desired, predicate string) change.Step {
	s, live := &p.c.Stacks[stack], p.stacks[stack].ingress
	source := blockAnnotations(&p.c.StackSet.Spec.Routing, model.KindIngress)
	desired.Annotations = s.Spec.Ingress.Metadata.Annotations
	own := desired.Annotations[annotationPredicate]
	if slices.Contains(p.c.Options.SyncedAnnotations, annotationPredicate) {
		own = source[annotationPredicate]
	}
	if own != "" {
		predicate += " && " + own
	}
	if p.needsLift(stack) {
		if predicate += lift; live != nil && !lifted(live) {
			desired.Stamp = p.stamp()
		}
	}
	desired.Driven = withForwarding([]change.Annotation{{Key: annotationPredicate, Value: predicate}}, s, live)
	desired.Driven = p.withSynced(desired.Driven, source)
	if live != nil && s.Forwards() && !ingressForwards(live) {
		desired.Stamp = p.stamp()
	}
	return syncIngress(p.b, live, desired, stackRules(s, s.Spec.Ingress.Hosts))
}

func (p *segmentPlan) renderGroup(stack int, desired change.Desired, predicate string) change.Step {
	s, live := &p.c.Stacks[stack], p.stacks[stack].group
	source := blockAnnotations(&p.c.StackSet.Spec.Routing, model.KindRouteGroup)
	desired.Annotations, desired.Driven = s.Spec.RouteGroup.Metadata.Annotations, p.withSynced(nil, source)
	spec := stackGroup(s, s.Spec.RouteGroup.Hosts)
	spec.Routes = slices.Clone(spec.Routes)
	for i := range spec.Routes {
		spec.Routes[i].Predicates = append(slices.Clip(spec.Routes[i].Predicates), predicate)
	}
	if live != nil && s.Forwards() && !groupForwards(&live.Spec) {
		desired.Stamp = p.stamp()
	}
	return syncRouteGroup(p.b, live, desired, spec)
}

// withSynced adds the annotations that follow the StackSet, other than those driven already.
func (p *segmentPlan) withSynced(driven []change.Annotation, source map[string]string) []change.Annotation {
	for _, key := range p.c.Options.SyncedAnnotations {
		if !slices.ContainsFunc(driven, func(known change.Annotation) bool { return known.Key == key }) {
			value, present := source[key]
			driven = append(driven, change.Annotation{Key: key, Value: value, Absent: !present})
		}
	}
	return driven
}

// moveOnly plans the move of a live segment object, and nothing else about it.
func (p *segmentPlan) moveOnly(stack, form int, after change.Step) change.Step {
	desired, predicate := p.desired(stack, form, after)
	if form == 0 {
		return change.Edit(p.b, p.stacks[stack].ingress, desired, func(want *networkingv1.Ingress) {
			change.Annotate(want, change.Annotation{Key: annotationPredicate, Value: replaceSegment(want.Annotations[annotationPredicate], predicate)})
		})
	}
	return change.Edit(p.b, p.stacks[stack].group, desired, func(want *rgv1.RouteGroup) {
		want.Spec.Routes = slices.Clone(want.Spec.Routes)
		for i := range want.Spec.Routes {
			predicates := slices.Clone(want.Spec.Routes[i].Predicates)
			if at := segmentPredicate(predicates); at >= 0 {
				predicates = slices.Delete(predicates, at, at+1)
			}
			want.Spec.Routes[i].Predicates = slices.Concat(predicates, []string{predicate})
		}
	})
}

func replaceSegment(expression, predicate string) string {
	before, _, after, found := traffic.CutPredicate(expression)
	switch {
	case found:
		return before + predicate + after
	case strings.TrimSpace(before) == "":
		return predicate
	default:
		return predicate + " && " + strings.TrimRight(before, "& ")
	}
}

// CheckPredicates refuses a segment of the user's own, which would narrow the Stack's and leave a gap.
func CheckPredicates(routing *v1.Routing) error {
	const refusal = "spec.%s has a TrafficSegment predicate, which is the controller's to set: remove it, and use spec.traffic"
	isSegment := func(predicate string) bool { return strings.Contains(predicate, "TrafficSegment(") }
	if isSegment(blockAnnotations(routing, model.KindIngress)[annotationPredicate]) {
		return fmt.Errorf(refusal, "ingress.metadata.annotations")
	}
	if routing.RouteGroup != nil {
		for i, route := range routing.RouteGroup.Routes {
			if slices.ContainsFunc(route.Predicates, isSegment) {
				return fmt.Errorf(refusal, fmt.Sprintf("routegroup.routes[%d].predicates", i))
			}
		}
	}
	return nil
}
