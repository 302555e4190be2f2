package router

import (
	"slices"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const annotationAuthoritative = "zalando.org/traffic-authoritative"

func (r *central) carry(b *change.Builder, goal Goal, replaced bool) change.Step {
	routing := &r.c.StackSet.Spec.Routing
	wantsIngress := routing.Ingress != nil && (r.ingress != nil || !replaced)
	wantsGroup := usesRouteGroups(r.c, routing) && (r.group != nil || !replaced)
	ingressWeights, groupWeights := orElse(goal.Weights, r.ingressWeights), orElse(goal.Weights, r.groupWeights)

	var ingress, group change.Step
	if wantsIngress {
		ingress = r.renderIngress(b, ingressWeights, goal.After)
	}
	if wantsGroup {
		group = r.renderGroup(b, groupWeights, goal.After)
	}
	// An object whose block is gone carries the weights until its successor has been unchanged for the TTL.
	if !wantsIngress && r.ingress != nil {
		if !replaced && (routing.RouteGroup == nil || r.group != nil && r.settled(b, r.group, group)) {
			b.Remove(r.ingress, r.c.StackSet, change.TopicIngress, change.Step{})
		} else {
			ingress = r.reweighIngress(b, ingressWeights, goal.After)
		}
	}
	if !wantsGroup && r.group != nil {
		if !replaced && (!wantsIngress || r.ingress != nil && r.settled(b, r.ingress, ingress)) {
			b.Remove(r.group, r.c.StackSet, change.TopicRouteGroup, change.Step{})
		} else {
			group = r.reweighGroup(b, groupWeights, goal.After)
		}
	}
	return ingress.And(group)
}

func (r *central) settled(b *change.Builder, successor model.Object, pending change.Step) bool {
	updated := annotatedTime(successor, v1.AnnotationUpdated)
	return pending.Done() && !updated.IsZero() && b.Passed(model.EndOfSecond(updated).Add(r.c.Options.SourceSwitchTTL))
}

func (r *central) desired(b *change.Builder, topic change.Topic, after change.Step) change.Desired {
	set := r.c.StackSet
	return change.Desired{
		Name: set.Name, Owner: set, Topic: topic, After: after,
		Labels: change.Overlay(map[string]string{v1.LabelStackSet: set.Name}, set.Labels),
		Stamp:  change.Annotation{Key: v1.AnnotationUpdated, Value: b.Now.UTC().Format(time.RFC3339)},
	}
}

// markDue decides on a write that is not the mere repair of drift. An object that this controller
// has never written may hold more than is wanted until the StackSet is next edited, but not less.
func (r *central) markDue(desired *change.Desired, live model.Object, holdsWanted func() bool) {
	set := r.c.StackSet
	if desired.Due = annotatedTime(live, v1.AnnotationUpdated).IsZero(); desired.Due {
		// A stamp alone is never written, so here it is driven.
		desired.Driven = append(desired.Driven, desired.Stamp)
	} else if !change.Recorded(live) {
		edited := set.Status.ObservedGeneration != 0 && set.Status.ObservedGeneration != set.Generation
		desired.Due = edited || !holdsWanted() ||
			!change.Includes(live.GetLabels(), desired.Labels) || !change.Includes(live.GetAnnotations(), desired.Annotations)
	}
}

func (r *central) renderIngress(b *change.Builder, weights traffic.Weights, after change.Step) change.Step {
	if weights.Sum() == 0 {
		return change.Step{}
	}
	block := r.c.StackSet.Spec.Ingress
	desired := r.desired(b, change.TopicIngress, after)
	desired.Annotations = block.Metadata.Annotations
	desired.Driven = []change.Annotation{{Key: annotationAuthoritative, Value: "false"}, r.weightsAnnotation(weights)}
	rules := ingressRules{hosts: sorted(block.Hosts), path: block.Path, services: r.services(weights)}
	if r.ingress != nil {
		r.markDue(&desired, r.ingress, func() bool {
			port, _ := Port(&r.c.StackSet.Spec.Routing)
			uniform := ingressRules{hosts: rules.hosts, path: rules.path}
			for _, service := range rules.services {
				uniform.services = append(uniform.services, serviceBackend(service.Name, port))
			}
			return rules.match(r.ingress.Spec.Rules) || equality.Semantic.DeepDerivative(uniform.render(), r.ingress.Spec.Rules)
		})
	}
	return syncIngress(b, r.ingress, desired, rules)
}

func (r *central) services(weights traffic.Weights) []networkingv1.IngressServiceBackend {
	var services []networkingv1.IngressServiceBackend
	for i, weight := range weights {
		if s := &r.c.Stacks[i]; weight > 0 {
			port, _ := StackPort(r.c, s)
			services = append(services, serviceBackend(workload.ServiceName(s), port))
		}
	}
	return services
}

// weightsAnnotation keeps the live text if it differs by floating-point noise only.
func (r *central) weightsAnnotation(weights traffic.Weights) change.Annotation {
	key := r.c.Options.BackendWeightsKey
	wanted, live := amounts{}, r.ingressAmounts()
	same := true
	for i, weight := range weights {
		if s := &r.c.Stacks[i]; weight > 0 {
			wanted[workload.ServiceName(s)] = weight.AsPercent()
			same = same && traffic.FromPercent(live[s.Name]) == weight
		}
	}
	if same && len(live) == len(wanted) {
		return change.Annotation{Key: key, Value: r.ingress.Annotations[key]}
	}
	return change.Annotation{Key: key, Value: string(change.Encode(wanted))}
}

func (r *central) reweighIngress(b *change.Builder, weights traffic.Weights, after change.Step) change.Step {
	live := r.ingress.Spec.Rules
	if weights.Sum() == 0 || len(live) == 0 || live[0].HTTP == nil || len(live[0].HTTP.Paths) == 0 {
		return change.Step{}
	}
	return change.Edit(b, r.ingress, r.desired(b, change.TopicIngress, after), func(want *networkingv1.Ingress) {
		if annotation := r.weightsAnnotation(weights); annotation.Value != want.Annotations[annotation.Key] {
			change.Annotate(want, annotation)
			want.Spec.Rules = ingressRules{LiveHosts(r.ingress), live[0].HTTP.Paths[0].Path, r.services(weights)}.render()
		}
	})
}

func (r *central) renderGroup(b *change.Builder, weights traffic.Weights, after change.Step) change.Step {
	if weights.Sum() == 0 {
		return change.Step{}
	}
	block := r.c.StackSet.Spec.RouteGroup
	for i := range r.c.Stacks {
		if err := CheckBackends(block, &r.c.Stacks[i]); err != nil {
			step := b.Stall(r.c.StackSet, v1.ReasonInvalidSpec, change.TopicRouteGroup.Failure(), "%v", err)
			if r.group != nil {
				step = r.reweighGroup(b, weights, after)
			}
			return step
		}
	}
	desired := r.desired(b, change.TopicRouteGroup, after)
	desired.Annotations = block.Metadata.Annotations
	spec := rgv1.RouteGroupSpec{Hosts: block.Hosts, Routes: block.Routes, DefaultBackends: r.references(weights)}
	var stacks, uniform []rgv1.RouteGroupBackend
	for i := range r.c.Stacks {
		if s := &r.c.Stacks[i]; !s.Leaving() && (!s.IsArm() || Routed(&s.Spec.Routing)) {
			stacks = append(stacks, stackBackend(s, portNumber(r.c, s, block.BackendPort), block.LBAlgorithm))
			uniform = append(uniform, stackBackend(s, block.BackendPort, block.LBAlgorithm))
		}
	}
	spec.Backends = sortedBackends(stacks, block.AdditionalBackends)
	if r.group != nil {
		r.markDue(&desired, r.group, func() bool {
			tolerant := spec
			tolerant.Backends = sortedBackends(uniform, block.AdditionalBackends)
			return sameGroup(&spec, &r.group.Spec) ||
				slices.Equal(spec.DefaultBackends, r.group.Spec.DefaultBackends) && equality.Semantic.DeepDerivative(tolerant, r.group.Spec)
		})
	}
	return syncRouteGroup(b, r.group, desired, spec)
}

// references scales the weights to the smallest power of ten that makes them whole.
func (r *central) references(weights traffic.Weights) []rgv1.RouteGroupBackendReference {
	step := traffic.Precision(0).Fitting(weights...).Step()
	var references []rgv1.RouteGroupBackendReference
	for i, weight := range weights {
		if weight > 0 {
			references = append(references, rgv1.RouteGroupBackendReference{BackendName: r.c.Stacks[i].Name, Weight: int(weight / step)})
		}
	}
	return references
}

func (r *central) reweighGroup(b *change.Builder, weights traffic.Weights, after change.Step) change.Step {
	if weights.Sum() == 0 {
		return change.Step{}
	}
	return change.Edit(b, r.group, r.desired(b, change.TopicRouteGroup, after), func(want *rgv1.RouteGroup) {
		want.Spec.DefaultBackends = r.references(weights)
		for i, weight := range weights {
			s := &r.c.Stacks[i]
			if weight > 0 && !slices.ContainsFunc(want.Spec.Backends, func(known rgv1.RouteGroupBackend) bool { return known.Name == s.Name }) {
				want.Spec.Backends = sortedBackends(want.Spec.Backends, []rgv1.RouteGroupBackend{stackBackend(s, portNumber(r.c, s, 0), "")})
			}
		}
	})
}
