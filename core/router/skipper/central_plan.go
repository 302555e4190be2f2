package skipper

import (
	"slices"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const annotationAuthoritative = "zalando.org/traffic-authoritative"

// centralPlan is one planning of the central objects.
type centralPlan struct {
	*central
	b *change.Builder
	// after is what a change of the weights waits for.
	after change.Task
	// edits holds the writes that move no traffic, and only bring an edit of a block to its object.
	edits change.Task
}

func (r *central) planWeights(b *change.Builder, goal router.Goal, replaced bool) change.Task {
	p := centralPlan{central: r, b: b, after: goal.After}
	routing := &r.in.StackSet.Spec.Routing
	wantsIngress := routing.Ingress != nil && (r.ingress != nil || !replaced)
	wantsGroup := usesRouteGroups(r.in.Container, routing) && (r.group != nil || !replaced)
	ingressWeights, groupWeights := orElse(goal.Weights, r.ingressWeights), orElse(goal.Weights, r.groupWeights)

	var ingress, group change.Task
	if wantsIngress {
		ingress = p.renderIngress(ingressWeights)
	}
	if wantsGroup {
		group = p.renderGroup(groupWeights)
	}
	if !wantsIngress && r.ingress != nil {
		ingress = p.phaseOutIngress(ingressWeights, replaced, group)
	}
	if !wantsGroup && r.group != nil {
		group = p.phaseOutGroup(groupWeights, replaced, ingress)
	}
	return ingress.And(group)
}

// phaseOutIngress keeps the weights in an Ingress whose block is gone, until the RouteGroup can do without it.
func (p *centralPlan) phaseOutIngress(weights traffic.Weights, replaced bool, group change.Task) change.Task {
	if replaced || p.in.StackSet.Spec.RouteGroup != nil && (p.group == nil || !p.proven(p.group, group)) {
		return p.reweighIngress(weights)
	}
	p.b.Remove(p.ingress, p.in.StackSet, TopicIngress, change.Task{})
	return change.Task{}
}

// phaseOutGroup keeps the weights in a RouteGroup whose block is gone, until the Ingress can do without it.
func (p *centralPlan) phaseOutGroup(weights traffic.Weights, replaced bool, ingress change.Task) change.Task {
	if replaced || p.in.StackSet.Spec.Ingress != nil && (p.ingress == nil || !p.proven(p.ingress, ingress)) {
		return p.reweighGroup(weights)
	}
	p.b.Remove(p.group, p.in.StackSet, TopicRouteGroup, change.Task{})
	return change.Task{}
}

// proven reports whether an object needs no write, and has had none for the switch TTL.
func (p *centralPlan) proven(successor model.Object, pending change.Task) bool {
	updated := annotatedTime(successor, v1.AnnotationUpdated)
	return pending.And(p.edits).Done() && !updated.IsZero() && p.in.OutlastedTTL(p.b.Clock, updated)
}

func (p *centralPlan) desired(topic change.Topic) change.Desired {
	desired := change.ForStackSet(p.in.StackSet, topic)
	desired.After = p.after
	desired.Stamp = change.Annotation{Key: v1.AnnotationUpdated, Value: p.b.Clock.Text(time.RFC3339)}
	return desired
}

// withDue decides on a write that is not the mere repair of drift. An object that this controller
// has never written may hold more than is wanted until the StackSet is next edited, but not less.
func (p *centralPlan) withDue(desired change.Desired, live model.Object, holdsWanted func() bool) change.Desired {
	switch {
	case annotatedTime(live, v1.AnnotationUpdated).IsZero():
		// A stamp alone causes no write, so a missing one has to be asked for.
		desired.Due = true
		desired.Computed = append(desired.Computed, desired.Stamp)
	case !change.Managed(live):
		set := p.in.StackSet
		edited := set.Status.ObservedGeneration > 0 && set.Status.ObservedGeneration != set.Generation
		desired.Due = edited || editsAllStacks(set) || !holdsWanted() || !holdsMetadata(live, &desired)
	}
	return desired
}

// holdsMetadata passes over the annotations that the controller sets, whatever the block says of them.
// Zalando's controller leaks its time stamp into the block, where it soon differs from the one on the route.
func holdsMetadata(live model.Object, desired *change.Desired) bool {
	annotations := change.Overlay(desired.Annotations)
	delete(annotations, desired.Stamp.Key)
	for _, computed := range desired.Computed {
		delete(annotations, computed.Key)
	}
	return change.Includes(live.GetLabels(), desired.Labels) && change.Includes(live.GetAnnotations(), annotations)
}

func (p *centralPlan) renderIngress(weights traffic.Weights) change.Task {
	if weights.Sum() == 0 {
		return change.Task{}
	}
	block := p.in.StackSet.Spec.Ingress
	if checkAnnotations(block.Metadata.Annotations, everyKey) != nil || checkPaths(block) != nil {
		if p.ingress == nil {
			return change.Blocked()
		}
		return p.reweighIngress(weights)
	}
	desired := p.desired(TopicIngress)
	desired.Annotations = block.Metadata.Annotations
	weighted := p.weightsAnnotation(weights)
	desired.Computed = []change.Annotation{{Key: annotationAuthoritative, Value: "false"}, weighted}
	rules := ingressRules{hosts: sorted(block.Hosts), paths: pathsOf(block), services: p.services(weights)}
	object := ingressObject{p.ingress, desired, rules, frontOf(block)}
	if p.ingress == nil {
		return object.sync(p.b)
	}
	object.desired = p.withDue(desired, p.ingress, func() bool { return p.ingressHolds(rules) })
	return p.apart(p.ingress, centralWrite{
		moves:   weighted.Value != p.ingress.Annotations[weighted.Key],
		edited:  object.edited,
		reweigh: func() change.Task { return p.reweighIngress(weights) },
		render:  func() change.Task { return object.sync(p.b) },
	})
}

// ingressHolds also accepts the rules as Zalando's controller writes them, with the StackSet's port for every Stack.
func (p *centralPlan) ingressHolds(rules ingressRules) bool {
	port, _ := portOf(&p.in.StackSet.Spec.Routing)
	uniform := ingressRules{hosts: rules.hosts, paths: rules.paths}
	for _, service := range rules.services {
		uniform.services = append(uniform.services, serviceBackend(service.Name, port))
	}
	live := p.ingress.Spec.Rules
	return rules.match(live) || equality.Semantic.DeepDerivative(uniform.render(), live)
}

func (p *centralPlan) services(weights traffic.Weights) []networkingv1.IngressServiceBackend {
	var services []networkingv1.IngressServiceBackend
	for i, weight := range weights {
		if weight > 0 {
			services = append(services, serviceBackend(p.in.Stacks[i].ServiceName, p.portOf(i)))
		}
	}
	return services
}

// portOf falls back to the port in the live objects, for a Stack that was made for a router which needs none.
func (p *centralPlan) portOf(stack int) intstr.IntOrString {
	if backend := &p.in.Backends[stack]; backend.HasPort {
		return backend.Port
	}
	if p.group != nil && len(p.group.Spec.DefaultBackends) > 0 {
		name := p.group.Spec.DefaultBackends[0].BackendName
		weighted := func(known rgv1.RouteGroupBackend) bool { return known.Name == name }
		if at := slices.IndexFunc(p.group.Spec.Backends, weighted); at >= 0 {
			return intstr.FromInt(p.group.Spec.Backends[at].ServicePort)
		}
	}
	if p.ingress != nil {
		if path := firstPath(p.ingress); path != nil && path.Backend.Service != nil {
			if port := path.Backend.Service.Port; port.Name != "" {
				return intstr.FromString(port.Name)
			}
			return intstr.FromInt32(path.Backend.Service.Port.Number)
		}
	}
	return intstr.IntOrString{}
}

// weightsAnnotation keeps the live text if it differs by floating-point noise only.
func (p *centralPlan) weightsAnnotation(weights traffic.Weights) change.Annotation {
	wanted, live := amounts{}, p.ingressAmounts()
	same := true
	for i, weight := range weights {
		if s := &p.in.Stacks[i]; weight > 0 {
			wanted[s.ServiceName] = weight.AsPercent()
			same = same && traffic.FromPercent(live[s.Name]) == weight
		}
	}
	if same && len(live) == len(wanted) {
		return change.Annotation{Key: p.weightsKey(), Value: p.ingress.Annotations[p.weightsKey()]}
	}
	return change.Annotation{Key: p.weightsKey(), Value: string(change.Encode(wanted))}
}

// reweighIngress moves the weights, and keeps the hosts and the paths that are live.
func (p *centralPlan) reweighIngress(weights traffic.Weights) change.Task {
	if weights.Sum() == 0 || firstPath(p.ingress) == nil {
		return change.Task{}
	}
	return change.Edit(p.b, p.ingress, p.desired(TopicIngress).Intent, func(want *networkingv1.Ingress) {
		if annotation := p.weightsAnnotation(weights); annotation.Value != want.Annotations[annotation.Key] {
			change.Annotate(want, annotation)
			rules := ingressRules{hosts: liveHosts(p.ingress), paths: livePaths(p.ingress), services: p.services(weights)}
			want.Spec.Rules = rules.render()
		}
	})
}

func (p *centralPlan) renderGroup(weights traffic.Weights) change.Task {
	if weights.Sum() == 0 {
		return change.Task{}
	}
	block := p.in.StackSet.Spec.RouteGroup
	problem := p.backendProblem(block)
	if problem != nil {
		p.b.Note(problem.About(p.in.StackSet))
	}
	if problem != nil || checkGroup(block) != nil {
		if p.group == nil {
			return change.Blocked()
		}
		return p.reweighGroup(weights)
	}
	desired := p.desired(TopicRouteGroup)
	desired.Annotations = block.Metadata.Annotations
	spec := rgv1.RouteGroupSpec{
		Hosts:           block.Hosts,
		Routes:          block.Routes,
		Backends:        p.backends(func(stack int) int { return p.in.PortNumber(stack, block.BackendPort) }),
		DefaultBackends: p.references(weights),
	}
	object := groupObject{p.group, desired, spec}
	if p.group == nil {
		return object.sync(p.b)
	}
	object.desired = p.withDue(desired, p.group, func() bool { return p.groupHolds(spec) })
	return p.apart(p.group, centralWrite{
		moves:   !slices.Equal(spec.DefaultBackends, p.group.Spec.DefaultBackends),
		edited:  func() bool { return object.edited(block) },
		reweigh: func() change.Task { return p.reweighGroup(weights) },
		render:  func() change.Task { return object.sync(p.b) },
	})
}

func (p *centralPlan) backendProblem(block *v1.RouteGroup) *change.Problem {
	for i := range p.in.Stacks {
		if problem := checkBackends(block, &p.in.Stacks[i]); problem != nil {
			return problem
		}
	}
	return nil
}

// groupHolds also accepts the spec as Zalando's controller writes it, with the StackSet's port for every Stack.
func (p *centralPlan) groupHolds(spec rgv1.RouteGroupSpec) bool {
	live := &p.group.Spec
	if sameGroup(&spec, live) {
		return true
	}
	spec.Backends = p.backends(func(int) int { return p.in.StackSet.Spec.RouteGroup.BackendPort })
	return slices.Equal(spec.DefaultBackends, live.DefaultBackends) && equality.Semantic.DeepDerivative(spec, *live)
}

// backends lists every Stack that may be given weight, beside the block's own backends.
func (p *centralPlan) backends(port func(stack int) int) []rgv1.RouteGroupBackend {
	block := p.in.StackSet.Spec.RouteGroup
	var stacks []rgv1.RouteGroupBackend
	for i := range p.in.Stacks {
		if s := &p.in.Stacks[i]; !s.Leaving() && (!s.IsArm() || model.Routed(s.Routing())) {
			stacks = append(stacks, stackBackend(s, port(i), block.LBAlgorithm))
		}
	}
	return sortedBackends(stacks, block.AdditionalBackends...)
}

// references scales the weights to the smallest power of ten that makes them whole.
func (p *centralPlan) references(weights traffic.Weights) []rgv1.RouteGroupBackendReference {
	unit := weights.Unit()
	var references []rgv1.RouteGroupBackendReference
	for i, weight := range weights {
		if weight > 0 {
			reference := rgv1.RouteGroupBackendReference{BackendName: p.in.Stacks[i].Name, Weight: int(weight / unit)}
			references = append(references, reference)
		}
	}
	return references
}

// reweighGroup moves the weights, adds the backends that they need, and keeps the rest that is live.
func (p *centralPlan) reweighGroup(weights traffic.Weights) change.Task {
	if weights.Sum() == 0 {
		return change.Task{}
	}
	return change.Edit(p.b, p.group, p.desired(TopicRouteGroup).Intent, func(want *rgv1.RouteGroup) {
		want.Spec.DefaultBackends = p.references(weights)
		for i, weight := range weights {
			s := &p.in.Stacks[i]
			isStack := func(known rgv1.RouteGroupBackend) bool { return known.Name == s.Name }
			if weight > 0 && !slices.ContainsFunc(want.Spec.Backends, isStack) {
				port := p.in.PortNumber(i, int(p.portOf(i).IntVal))
				want.Spec.Backends = sortedBackends(want.Spec.Backends, stackBackend(s, port, ""))
			}
		}
	})
}
