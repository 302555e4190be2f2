package router

import (
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// gateway routes with one HTTPRoute for the whole StackSet. One write moves all weights, but the
// gateways have the last word: until each has acknowledged a generation, it may still follow an earlier one.
type gateway struct {
	c       *model.Container
	live    *gwv1.HTTPRoute
	carried []Share
	// hash is that of the StackSet's block, once it is needed.
	hash string
	// weighed means that the weights are the live route's own, and dangling that it also has a backend that is no lasting Stack.
	weighed, dangling bool
	// reached is the Services that some gateway may be sending requests to, sorted.
	reached []string

	acknowledgement
}

// readGateway returns nil for a container that neither has nor wants an HTTPRoute.
func readGateway(c *model.Container, recorded traffic.Weights) *gateway {
	live := model.Find[*gwv1.HTTPRoute](c.Owned, c.StackSet.Name)
	if live == nil && c.StackSet.Spec.HTTPRoute == nil {
		return nil
	}
	r := &gateway{c: c, live: live, carried: make([]Share, len(c.Stacks))}
	weights := fillUp(c, recorded)
	if live != nil {
		r.acknowledgement = readAcknowledgement(live)
		if own := r.readWeights(); own.Sum() > 0 {
			weights, r.weighed = own, true
		}
		r.readReached()
	}
	for i, weight := range weights {
		r.carried[i] = Share{Weight: weight, Ungated: weight, Serving: r.carried[i].Serving || weight > 0, ChangedAt: r.notedAt}
	}
	return r
}

// readWeights reads the first rule that has backends. Those of a trial come after all others.
func (r *gateway) readWeights() traffic.Weights {
	amounts := make([]v1.Weight, len(r.c.Stacks))
	precision := traffic.Finest
	for _, backend := range weightedBackends(r.live) {
		if i, exists := stackBehind(r.c, string(backend.Name)); exists && !r.c.Stacks[i].Leaving() {
			amounts[i] += v1.Weight(ptr.Deref(backend.Weight, 1))
		} else {
			precision, r.dangling = traffic.PrecisionOf(r.c.StackSet), true
		}
	}
	return traffic.Normalise(amounts, precision)
}

func weightedBackends(route *gwv1.HTTPRoute) []gwv1.HTTPBackendRef {
	for i := range route.Spec.Rules {
		if backends := route.Spec.Rules[i].BackendRefs; len(backends) > 0 {
			return backends
		}
	}
	return nil
}

func (r *gateway) readReached() {
	reach := func(service string) {
		if i, exists := stackBehind(r.c, service); exists && !r.carried[i].Serving {
			r.carried[i].Serving, r.reached = true, append(r.reached, service)
		}
	}
	if !r.noted {
		for service := range strings.FieldsSeq(r.live.Annotations[v1.AnnotationEarlierBackends]) {
			reach(service)
		}
	}
	for i := range r.live.Spec.Rules {
		rule := &r.live.Spec.Rules[i]
		for _, backend := range rule.BackendRefs {
			reach(string(backend.Name))
		}
		for _, filter := range rule.Filters {
			if filter.RequestMirror != nil {
				reach(string(filter.RequestMirror.BackendRef.Name))
			}
		}
	}
	slices.Sort(r.reached)
}

func (r *gateway) wanted() bool {
	return r != nil && r.c.StackSet.Spec.HTTPRoute != nil && r.c.Off(model.KindHTTPRoute) == ""
}

// inUse reports whether there is an HTTPRoute, or is to be one.
func (r *gateway) inUse() bool { return r.wanted() || r != nil && r.live != nil }

// reaches is false for a forwarding Stack, as only Skipper can forward.
func (r *gateway) reaches(stack int) bool { return r.inUse() && !r.c.Stacks[stack].Forwards() }

// completeSince is since when the gateways could have served alone.
func (r *gateway) completeSince() (time.Time, bool) {
	for i := range r.carried {
		if r.carried[i].Weight > 0 && !r.reaches(i) {
			return time.Time{}, false
		}
	}
	return r.acceptedAt, r.noted
}

func (r *gateway) retire(b *change.Builder, after change.Step) {
	if r.live != nil {
		b.Remove(r.live, r.c.StackSet, change.TopicHTTPRoute, after)
	}
}
