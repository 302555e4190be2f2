package sharedservice

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// aim is where the Services are to send connections once this plan's writes are made.
type aim struct {
	weights traffic.Weights
	// stack is the one Stack to select. It is model.NoStack for selecting the label.
	stack int
	// labelled means that pods have the label, or are about to get it.
	labelled bool
}

func (r *routes) selectorFor(a aim) map[string]string {
	if a.stack == model.NoStack {
		return change.Overlay(r.in.PodLabels(), map[string]string{v1.LabelBehindService: "true"})
	}
	return r.in.Backends[a.stack].Selector
}

func (r *routes) annotationsFor(a aim) []change.Annotation {
	marker := change.Annotation{Key: v1.AnnotationPodsLabelled, Absent: true}
	if a.labelled {
		marker = change.Annotation{Key: v1.AnnotationPodsLabelled, Value: "true"}
	}
	return []change.Annotation{
		{Key: v1.AnnotationSharedService, Value: r.in.StackSet.Name}, r.weightsAnnotation(a.weights), marker,
	}
}

// pointAt gives a shallow copy of a Service its aim. The annotations come and go with the
// traffic, so they are left out of the record of keys, which only an edit of the spec renews.
func (r *routes) pointAt(service *corev1.Service, a aim) {
	service.Spec.Selector = r.selectorFor(a)
	for _, annotation := range r.annotationsFor(a) {
		change.Annotate(service, annotation)
	}
}

// PlanWeights writes the Services first and the pods after them, so no pod is labelled for weights that are not stored.
func (r *routes) PlanWeights(b *change.Builder, goal router.Goal) change.Task {
	weights := goal.WeightsOr(r.state.Shares)
	usable := r.spec != nil && r.reportRefusal(b)
	if weights.Sum() == 0 {
		return change.Task{}
	}
	a, found := r.aimFor(b, weights, goal.Changeover)
	if !found {
		return change.Blocked()
	}
	moved := r.planMoves(b, a, goal.After)
	made := change.Task{Blocked: r.spec != nil && r.own() == nil}
	if usable && (moved.Done() || r.own() == nil) {
		made = r.planOwn(b, a, goal)
	}
	switch {
	case r.lead != nil:
		made.Blocked = false // The Service of the earlier name goes on serving.
	case !r.alone():
		return change.Task{} // A Service that cannot be had must not hold up the other routers.
	}
	if r.splitsBy(weights) {
		return made.And(r.planLabels(b, weights, moved))
	}
	r.planUnlabelling(b, moved)
	if r.carries && !r.splits && a.stack != model.NoStack && weights.Count() > 1 {
		b.Warn(r.in.StackSet, v1.ReasonWeightsUnused, change.EventTrafficNotSwitched,
			"spec.service sends everything to %s, and no router carries the weights: set spec.service.split to Replicas",
			r.in.Stacks[a.stack].Name)
	}
	return made.And(moved)
}

func (r *routes) splitsBy(weights traffic.Weights) bool { return r.splits && weights.Count() > 1 }

// aimFor reports false if no Stack could be selected.
func (r *routes) aimFor(b *change.Builder, weights traffic.Weights, gate *router.Changeover) (aim, bool) {
	a := aim{weights: weights, stack: r.selected(r.lead), labelled: r.splitsBy(weights) || r.labelsRemain()}
	splitting := r.lead != nil && selectsLabel(r.lead)
	switch {
	case r.splitsBy(weights) && (splitting || r.labelsHaveSettled(b.Clock, weights)):
		a.stack = model.NoStack
	case r.splitsBy(weights) && a.stack != model.NoStack:
		// The present Stack serves alone until the labels are in place.
	case r.splits:
		a.stack = router.Heaviest(weights, a.stack)
	default:
		a.stack = r.changeOver(b, a.stack, weights, gate)
	}
	return a, len(r.selectorFor(a)) > 0
}

// changeOver returns the Stack that is to have all callers now. No gate is asked if the Service would reach none.
func (r *routes) changeOver(b *change.Builder, present int, weights traffic.Weights, gate *router.Changeover) int {
	if serves := present != model.NoStack || r.lead != nil && selectsLabel(r.lead); !serves {
		return gate.Wanted(present, weights)
	}
	next, awaited := gate.Next(present, weights)
	if awaited != model.NoStack {
		router.AwaitChangeover(b, r.lead, awaited)
	}
	return next
}

func (r *routes) planMoves(b *change.Builder, a aim, after change.Task) (moved change.Task) {
	for _, service := range r.services {
		moved = moved.And(r.planMove(b, service, a, after))
	}
	return moved
}

// planMove moves a live Service to its aim. An edit of spec.service stays out of the write, as it may be refused.
func (r *routes) planMove(b *change.Builder, live *corev1.Service, a aim, after change.Task) change.Task {
	differs := func(want change.Annotation) bool { return live.Annotations[want.Key] != want.Value }
	redirects := !maps.Equal(live.Spec.Selector, r.selectorFor(a))
	if !redirects && !slices.ContainsFunc(r.annotationsFor(a), differs) {
		return change.Task{}
	}
	intent := change.Intent{Owner: r.in.StackSet, Topic: change.TopicService, After: after}
	if redirects || differs(r.weightsAnnotation(a.weights)) {
		intent.Stamp = stamp(b.Clock, v1.AnnotationUpdated)
	}
	return change.Edit(b, live, intent, func(want *corev1.Service) {
		r.pointAt(want, a)
		want.Spec.Ports = r.portsAfterMove(live, a)
	})
}

// portsAfterMove returns the ports that have to change in the same write as the selector, or else the live ones.
func (r *routes) portsAfterMove(live *corev1.Service, a aim) []corev1.ServicePort {
	if a.stack != model.NoStack && (r.followsStacks(live) || r.misfit(live.Spec.Ports, a.stack) != "") {
		if ports, _ := r.portsFor(live, a); !samePorts(live.Spec.Ports, ports) {
			return ports
		}
	}
	return live.Spec.Ports
}

func stamp(clock *model.Clock, key string) change.Annotation {
	return change.Annotation{Key: key, Value: clock.Text(time.RFC3339)}
}

// reportRefusal tells what keeps spec.service from being followed, whatever the weights, if anything does.
func (r *routes) reportRefusal(b *change.Builder) (usable bool) {
	set, failure := r.in.StackSet, change.TopicService.Failure()
	if err := r.check(); err != nil {
		b.Stall(set, v1.ReasonInvalidSpec, failure, "%v", err)
		return false
	}
	if other := r.other(); other != nil {
		if why := withheld(other, set); why != "" {
			b.Stall(set, v1.ReasonNameTaken, failure, "Service %s %s", other.GetName(), why)
			return false
		}
	}
	return true
}

// other returns the foreign Service that has the name which the spec asks for, unless it is about to be deleted.
func (r *routes) other() model.Object {
	other := r.in.Others.Get(model.KindService, nameOf(r.in.StackSet))
	if model.LeftByNamesake(other, r.in.StackSet) {
		return nil
	}
	return other
}

// planOwn edits, takes over or makes the Service that the spec asks for. Nothing waits for an edit.
func (r *routes) planOwn(b *change.Builder, a aim, goal router.Goal) change.Task {
	if own := r.own(); own != nil {
		r.sync(b, own, a, change.Task{})
		return change.Task{}
	}
	if offered, is := r.other().(*corev1.Service); is {
		return r.planTakeover(b, offered, a, goal)
	}
	return r.sync(b, nil, a, goal.After)
}

// sync makes a Service as spec.service describes it. live is nil if it is missing.
func (r *routes) sync(b *change.Builder, live *corev1.Service, a aim, after change.Task) change.Task {
	set := r.in.StackSet
	ports, misfit := r.portsFor(live, a)
	if misfit != "" && (live == nil || len(r.spec.Ports) > 0) {
		return b.Stall(set, v1.ReasonInvalidSpec, change.TopicService.Failure(), "%s", misfit)
	}
	desired := change.ForStackSet(set, change.TopicService)
	desired.Name, desired.After = nameOf(set), after
	desired.Labels = change.Overlay(desired.Labels, r.spec.Metadata.Labels, map[string]string{v1.LabelStackSet: set.Name})
	desired.Annotations = r.spec.Metadata.Annotations
	kind := r.typeFor(live)
	desired.Due = live != nil && (live.Spec.Type != kind || !samePorts(live.Spec.Ports, ports) || !change.Managed(live))
	return change.Sync(b, live, desired, func(want *corev1.Service) {
		want.Spec.Type, want.Spec.Ports = kind, ports
		r.pointAt(want, a)
	})
}

// PlanPreview tells of a Stack that the Service could not reach, if that one has pods.
func (r *routes) PlanPreview(b *change.Builder, stack int) {
	if why := r.obstacle(stack); why != "" && r.in.Backends[stack].Ready > 0 && !r.in.Stacks[stack].IsArm() {
		b.Stall(r.in.Stacks[stack].Stack, v1.ReasonNotRoutable, change.EventFailedManageStack, "%s", why)
	}
}

// PlanConversionEnd removes the Services of earlier names, once callers have had the switch TTL to follow.
func (r *routes) PlanConversionEnd(b *change.Builder, after change.Task) {
	if since, complete := r.CompleteSince(); r.state.Converting && complete && r.in.OutlastedTTL(b.Clock, since) {
		for _, service := range r.services[1:] {
			r.letGo(b, service, after)
		}
	}
}

// PlanRemoval takes the labels off last, as the Services may be selecting them.
func (r *routes) PlanRemoval(b *change.Builder, after change.Task) {
	var gone change.Task
	for _, service := range r.services {
		gone = gone.And(r.letGo(b, service, after))
	}
	if slices.ContainsFunc(r.services, selectsLabel) {
		r.unlabelAll(b, gone)
	}
}
