package router

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxBackends is the Gateway API's limit for one rule.
const maxBackends = 16

func checkHTTPRoute(block *v1.HTTPRoute) error {
	switch {
	case block == nil:
		return nil
	case len(block.ParentRefs) == 0:
		return errors.New("spec.httpRoute.parentRefs is empty, so no gateway would serve the route: name one")
	case block.BackendPort < 1 || block.BackendPort > math.MaxUint16:
		return fmt.Errorf("spec.httpRoute.backendPort is %d: use the number of a port of the Stack's Service", block.BackendPort)
	case len(block.Rules) > 0 && !slices.ContainsFunc(block.Rules, func(rule v1.HTTPRouteRule) bool { return !redirects(rule.Filters) }):
		return errors.New("spec.httpRoute.rules all redirect, so no request would reach a Stack: add a rule without RequestRedirect")
	}
	for _, key := range [...]string{v1.AnnotationAcknowledged, v1.AnnotationEarlierBackends} {
		if _, set := block.Metadata.Annotations[key]; set {
			return fmt.Errorf("spec.httpRoute.metadata.annotations has %s, which is the controller's: remove it", key)
		}
	}
	return nil
}

// renderable reports whether routes can be made from the StackSet's block.
func (r *gateway) renderable() bool {
	return r.wanted() && checkHTTPRoute(r.c.StackSet.Spec.HTTPRoute) == nil
}

// redirects reports whether a rule answers by itself. Such a rule may have no backends.
func redirects(filters []gwv1.HTTPRouteFilter) bool {
	return slices.ContainsFunc(filters, func(filter gwv1.HTTPRouteFilter) bool { return filter.RequestRedirect != nil })
}

func (r *gateway) carry(b *change.Builder, goal Goal) change.Step {
	weights := goal.or(r.carried)
	// A trial that is live and still wanted stays. A new one has to pass the gate.
	var trial Trial
	if r.trying(goal.Trial) {
		trial = goal.Trial
	}
	moves := r.live != nil && (r.dangling || !slices.Equal(weights, weightsOf(r.carried)) || !r.trying(trial))
	if !moves || weights.Sum() == 0 {
		// It comes first, so that an edit which the API server refuses holds up no drain.
		r.noteAcknowledgement(b)
	}
	var step change.Step
	switch {
	case weights.Sum() == 0:
	case r.live == nil && r.wanted() && !r.canBegin(weights):
		step.Blocked = true
	// An edit of the block stays out of a write that moves traffic, as the API server may refuse the edit.
	case r.renderable() && (!moves || weightedBackends(r.live) == nil || r.live.Annotations[v1.AnnotationRouteHash] == r.blockHash()):
		step = r.render(b, weights, trial, goal.After)
	case r.live != nil:
		step = r.reweigh(b, weights, goal.After)
	}
	if step.Done() {
		r.reportAnswer(b)
	}
	return step
}

// canBegin holds a new route back until its Services exist, or the gateways would reject it.
func (r *gateway) canBegin(weights traffic.Weights) bool {
	for i, weight := range weights {
		if s := &r.c.Stacks[i]; weight > 0 && !hasService(s) {
			return false
		}
	}
	return !tooMany(weights)
}

func hasService(s *model.Stack) bool {
	return s.Owned.Get(model.KindService, workload.ServiceName(s)) != nil
}

func tooMany(weights traffic.Weights) bool {
	count := 0
	for _, weight := range weights {
		if weight > 0 {
			count++
		}
	}
	return count > maxBackends
}

func (r *gateway) desired(after change.Step) change.Desired {
	desired := change.Desired{Name: r.c.StackSet.Name, Owner: r.c.StackSet, Topic: change.TopicHTTPRoute, After: after}
	if r.live != nil {
		desired.Stamp = change.Annotation{Key: v1.AnnotationEarlierBackends, Value: strings.Join(r.reached, " ")}
	}
	return desired
}

func (r *gateway) render(b *change.Builder, weights traffic.Weights, trial Trial, after change.Step) change.Step {
	set := r.c.StackSet
	block := set.Spec.HTTPRoute
	desired := r.desired(after)
	desired.Labels = change.Overlay(map[string]string{v1.LabelStackSet: set.Name}, set.Labels, block.Metadata.Labels)
	desired.Annotations = block.Metadata.Annotations
	desired.Driven = []change.Annotation{
		{Key: v1.AnnotationRouteHash, Value: r.blockHash()},
		{Key: v1.AnnotationTrial, Value: r.trialID(trial), Absent: trial.Empty()},
	}
	spec := httpRouteSpec(block, block.Hostnames, r.backends(weights))
	if !trial.Empty() {
		spec.Rules = r.withTrial(spec.Rules, trial)
	}
	desired.Due = r.live != nil && !equality.Semantic.DeepEqual(&spec, &r.live.Spec)
	step := change.Sync(b, r.live, desired, func(want *gwv1.HTTPRoute) { want.Spec = spec })
	// A CRD that drops the percentage would have every request mirrored.
	if trial.Mirror > 0 && len(step.Writes) > 0 {
		b.Writes[step.Writes[0]].Rehearse = true
	}
	return step
}

// reweigh moves the weights and ends any trial, and leaves the rest of the live route as it is.
// The rules that a match has copied then do just what their originals do.
func (r *gateway) reweigh(b *change.Builder, weights traffic.Weights, after change.Step) change.Step {
	return change.Edit(b, r.live, r.desired(after), func(want *gwv1.HTTPRoute) {
		want.Spec.Rules = slices.Clone(r.live.Spec.Rules)
		for i := range want.Spec.Rules {
			if rule := &want.Spec.Rules[i]; len(rule.BackendRefs) > 0 {
				rule.BackendRefs, rule.Filters = r.backends(weights), r.withoutMirror(rule.Filters)
			}
		}
		change.Annotate(want, change.Annotation{Key: v1.AnnotationTrial, Absent: true})
	})
}

// backends lists only Stacks with weight, scaled to the smallest power of ten that makes all whole.
func (r *gateway) backends(weights traffic.Weights) []gwv1.HTTPBackendRef {
	step := traffic.Precision(0).Fitting(weights...).Step()
	var backends []gwv1.HTTPBackendRef
	for i, weight := range weights {
		if weight > 0 {
			backends = append(backends, httpBackend(r.c, &r.c.Stacks[i], int32(weight/step)))
		}
	}
	return backends
}

// httpBackend writes out what the API server would fill in, and always the weight, whose default is 1.
func httpBackend(c *model.Container, s *model.Stack, weight int32) gwv1.HTTPBackendRef {
	port := int32(portNumber(c, s, int(ptr.Deref(c.StackSet.Spec.HTTPRoute, v1.HTTPRoute{}).BackendPort)))
	return gwv1.HTTPBackendRef{BackendRef: gwv1.BackendRef{Weight: &weight, BackendObjectReference: gwv1.BackendObjectReference{
		Group: new(gwv1.Group), Kind: new(gwv1.Kind(model.KindService)), Name: gwv1.ObjectName(workload.ServiceName(s)), Port: &port,
	}}}
}

func httpRouteSpec(block *v1.HTTPRoute, hostnames []gwv1.Hostname, backends []gwv1.HTTPBackendRef) gwv1.HTTPRouteSpec {
	spec := gwv1.HTTPRouteSpec{CommonRouteSpec: gwv1.CommonRouteSpec{ParentRefs: block.ParentRefs}, Hostnames: hostnames}
	rules := block.Rules
	if len(rules) == 0 {
		rules = []v1.HTTPRouteRule{{}}
	}
	for _, rule := range rules {
		rendered := gwv1.HTTPRouteRule{Matches: rule.Matches, Filters: rule.Filters, Timeouts: rule.Timeouts}
		if len(rule.Matches) == 0 {
			rendered.Matches = []gwv1.HTTPRouteMatch{{Path: &gwv1.HTTPPathMatch{Type: new(gwv1.PathMatchPathPrefix), Value: new("/")}}}
		}
		if !redirects(rule.Filters) {
			rendered.BackendRefs = backends
		}
		spec.Rules = append(spec.Rules, rendered)
	}
	return spec
}

func (r *gateway) blockHash() string {
	if r.hash == "" {
		r.hash = model.Hash(r.c.StackSet.Spec.HTTPRoute)
	}
	return r.hash
}
