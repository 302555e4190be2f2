package gateway

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (r *route) PlanWeights(b *change.Builder, goal router.Goal) change.Task {
	if off := r.in.Off(r.kind()); off != "" {
		b.Stall(r.in.StackSet, v1.ReasonFeatureOff, r.topic().Failure(), "%s has no effect. %s", r.field(), off)
	}
	r.reportMeshParents(b)
	weights := goal.WeightsOr(r.split.Shares)
	r.reportExcess(b, weights)
	// A match, mirror or pin that is live and still wanted stays. A new one has to pass the gate first.
	kept := r.heldOf(goal.MatchAndMirror)
	moves := r.live != nil && (r.split.Dangling || !r.split.Has(weights) || !r.holds(kept))
	if !moves || weights.Sum() == 0 {
		// The record comes first, so that an edit which the API server refuses holds up no drain.
		r.recordAcknowledgement(b)
	}
	task := r.write(b, weights, kept, moves, goal.After)
	if task.Done() {
		r.reportAnswers(b)
	}
	return task
}

// write chooses between rendering the whole route and changing only its weights.
func (r *route) write(
	b *change.Builder, weights traffic.Weights, kept router.MatchAndMirror, moves bool, after change.Task,
) change.Task {
	// An edit of the block stays out of a write that moves traffic, as the API server may refuse the edit.
	keepsEditOut := moves && weightedBackends(r.live) != nil && r.live.Annotations[v1.AnnotationRouteHash] != r.blockHash
	switch {
	case weights.Sum() == 0:
		return change.Task{}
	case r.live == nil && r.wanted() && !r.canBegin(weights):
		return change.Blocked()
	case r.renderable() && !keepsEditOut:
		desired, spec := r.render(weights, kept, after)
		return r.sync(b, r.stored, desired, spec)
	case r.live != nil:
		return r.reweigh(b, weights, after)
	}
	return change.Task{}
}

// canBegin holds a new route back until its Services exist, or the gateways would reject it.
func (r *route) canBegin(weights traffic.Weights) bool {
	for i, weight := range weights {
		s := &r.in.Stacks[i]
		if weight > 0 && s.Owned.Get(model.KindService, s.ServiceName) == nil {
			return false
		}
	}
	return weights.Count() <= r.MaxBackends()
}

// intent has each write list the Services of the generations before it. They
// count as serving until the gateways have acknowledged the new generation.
func (r *route) intent(after change.Task) change.Intent {
	intent := change.Intent{Owner: r.in.StackSet, Topic: r.topic(), After: after}
	if r.live != nil {
		intent.Stamp = change.Annotation{Key: v1.AnnotationEarlierBackends, Value: strings.Join(r.split.Reached, " ")}
	}
	return intent
}

// render describes the whole route.
func (r *route) render(
	weights traffic.Weights, extra router.MatchAndMirror, after change.Task,
) (change.Desired, *gwv1.HTTPRouteSpec) {
	detours, err := r.detours(extra)
	if err != nil {
		extra = router.MatchAndMirror{} // CheckMatchAndMirror reports it.
	}
	desired := change.ForStackSet(r.in.StackSet, r.topic())
	desired.Intent = r.intent(after)
	// A CRD that drops the mirror's percentage would have every request mirrored.
	desired.Rehearse = extra.Mirror > 0
	desired.Labels = change.Overlay(desired.Labels, r.block.Metadata.Labels)
	desired.Annotations = r.block.Metadata.Annotations
	desired.Computed = []change.Annotation{
		{Key: v1.AnnotationRouteHash, Value: r.blockHash},
		{Key: v1.AnnotationTrial, Value: r.identify(extra).String(), Absent: extra.Empty()},
		delayAnnotation(r.block),
	}
	spec := specOf(r.block, r.block.Hostnames, r.backends(weights))
	if !extra.Empty() {
		spec.Rules = r.withTrial(spec.Rules, extra, detours)
	}
	desired.Due = r.live != nil && !equality.Semantic.DeepEqual(&spec, &r.live.Spec)
	return desired, &spec
}

func delayAnnotation(block *v1.HTTPRoute) change.Annotation {
	if block.AcknowledgeAfterSeconds <= 0 {
		return change.Annotation{Key: v1.AnnotationAcknowledgeAfter, Absent: true}
	}
	return change.Annotation{Key: v1.AnnotationAcknowledgeAfter, Value: strconv.Itoa(int(block.AcknowledgeAfterSeconds))}
}

// reweigh moves the weights and ends any match, mirror or pin, and leaves the rest of the live route as it is.
// The rules that were copied for detours then do just what their originals do.
func (r *route) reweigh(b *change.Builder, weights traffic.Weights, after change.Task) change.Task {
	return r.edit(b, r.stored, r.intent(after), func(want *gwv1.HTTPRoute) {
		want.Spec.Rules = slices.Clone(r.live.Spec.Rules)
		for i := range want.Spec.Rules {
			if rule := &want.Spec.Rules[i]; len(rule.BackendRefs) > 0 {
				rule.BackendRefs = r.backends(weights)
				rule.Filters = r.withoutMirror(rule.Filters)
			}
		}
		change.Annotate(want, change.Annotation{Key: v1.AnnotationTrial, Absent: true})
	})
}

// backends lists only the Stacks with weight, scaled to the smallest power of ten that makes all weights whole.
func (r *route) backends(weights traffic.Weights) []gwv1.HTTPBackendRef {
	unit := weights.Unit()
	var backends []gwv1.HTTPBackendRef
	for i, weight := range weights {
		if weight > 0 {
			backends = append(backends, r.backend(i, int32(weight/unit)))
		}
	}
	return backends
}

// backend writes out what the API server would fill in, and always the weight, whose default is 1.
func (r *route) backend(stack int, weight int32) gwv1.HTTPBackendRef {
	port := r.in.PortNumber(stack, int(ptr.Deref(r.block, v1.HTTPRoute{}).BackendPort))
	service := gwv1.BackendObjectReference{
		Group: new(gwv1.Group),
		Kind:  new(gwv1.Kind(model.KindService)),
		Name:  gwv1.ObjectName(r.in.Stacks[stack].ServiceName),
		Port:  new(int32(port)),
	}
	return gwv1.HTTPBackendRef{BackendRef: gwv1.BackendRef{Weight: &weight, BackendObjectReference: service}}
}

func specOf(block *v1.HTTPRoute, hostnames []gwv1.Hostname, backends []gwv1.HTTPBackendRef) gwv1.HTTPRouteSpec {
	spec := gwv1.HTTPRouteSpec{CommonRouteSpec: gwv1.CommonRouteSpec{ParentRefs: block.ParentRefs}, Hostnames: hostnames}
	rules := block.Rules
	if len(rules) == 0 {
		rules = []v1.HTTPRouteRule{{}}
	}
	for _, rule := range rules {
		rendered := gwv1.HTTPRouteRule{Matches: rule.Matches, Filters: rule.Filters, Timeouts: rule.Timeouts}
		if len(rule.Matches) == 0 {
			rendered.Matches = []gwv1.HTTPRouteMatch{{Path: everyPath()}}
		}
		if !redirects(rule.Filters) {
			rendered.BackendRefs = backends
		}
		spec.Rules = append(spec.Rules, rendered)
	}
	return spec
}

func everyPath() *gwv1.HTTPPathMatch {
	return &gwv1.HTTPPathMatch{Type: new(gwv1.PathMatchPathPrefix), Value: new("/")}
}

// redirects reports whether a rule answers by itself. Such a rule may have no backends.
func redirects(filters []gwv1.HTTPRouteFilter) bool {
	return slices.ContainsFunc(filters, func(filter gwv1.HTTPRouteFilter) bool { return filter.RequestRedirect != nil })
}
