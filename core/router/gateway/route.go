package gateway

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxBackends is the Gateway API's limit for one rule.
const maxBackends = 16

// route is a StackSet's HTTPRoute, which may be yet to be made, or on its way out.
type route struct {
	router.NoRoutes
	in *router.Input
	// block is nil if the StackSet has dropped it, and live is nil if the object does not exist.
	block *v1.HTTPRoute
	live  *gwv1.HTTPRoute
	// blockHash identifies the block that an object was rendered from.
	blockHash string

	shares []router.Share
	// ownWeights means that the weights are the live object's own.
	ownWeights bool
	// dangling means that the object gives weight to a backend that is no lasting Stack.
	dangling bool
	// reached holds, sorted, the Services that some gateway may be sending requests to.
	reached []string
	answers answers
}

func readRoute(in *router.Input, live *gwv1.HTTPRoute, assumed traffic.Weights) *route {
	r := &route{in: in, block: in.StackSet.Spec.HTTPRoute, live: live, shares: make([]router.Share, len(in.Stacks))}
	if r.block != nil {
		r.blockHash = model.Hash(r.block)
	}
	weights := router.FillUp(in.Container, assumed)
	if live != nil {
		r.answers = readAnswers(live)
		r.readReached()
		if own := r.readWeights(); own.Sum() > 0 {
			weights, r.ownWeights = own, true
		}
	}
	for i, weight := range weights {
		share := &r.shares[i]
		share.Weight, share.Ungated = weight, weight
		share.Serving = share.Serving || weight > 0
		share.ChangedAt = r.answers.recordedAt
	}
	return r
}

func (r *route) readWeights() traffic.Weights {
	amounts := make([]v1.Weight, len(r.in.Stacks))
	for _, backend := range weightedBackends(r.live) {
		i, exists := router.StackBehind(r.in.Container, string(backend.Name))
		if exists && !r.in.Stacks[i].Leaving() {
			amounts[i] += v1.Weight(ptr.Deref(backend.Weight, 1))
		} else {
			r.dangling = true
		}
	}
	if r.dangling {
		return traffic.Normalise(amounts, traffic.PrecisionOf(r.in.StackSet))
	}
	return traffic.Normalise(amounts, traffic.Finest)
}

// weightedBackends returns those of the first rule that has any. The rules of a match come after all others.
func weightedBackends(live *gwv1.HTTPRoute) []gwv1.HTTPBackendRef {
	for i := range live.Spec.Rules {
		if backends := live.Spec.Rules[i].BackendRefs; len(backends) > 0 {
			return backends
		}
	}
	return nil
}

// readReached marks as serving each Stack that the route names, or that
// an earlier generation named which some gateway may still be following.
func (r *route) readReached() {
	reach := func(service string) {
		if i, exists := router.StackBehind(r.in.Container, service); exists && !r.shares[i].Serving {
			r.shares[i].Serving = true
			r.reached = append(r.reached, service)
		}
	}
	if !r.answers.recorded {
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

// wanted reports whether the StackSet asks for the route, and can have it.
func (r *route) wanted() bool { return r.block != nil && r.in.Off(KindHTTPRoute) == "" }

// renderable reports whether objects can be made from the StackSet's block.
func (r *route) renderable() bool { return r.wanted() && checkBlock(r.block) == nil }

// inUse reports whether there is an HTTPRoute, or is to be one.
func (r *route) inUse() bool { return r.live != nil || r.wanted() }

func (r *route) State() router.State {
	return router.State{Shares: r.shares, OwnWeights: r.ownWeights, Exists: r.live != nil, Unconfirmed: r.unconfirmed()}
}

// Reach refuses a forwarding Stack, as the Gateway API has no backend that forwards to another cluster.
func (r *route) Reach(stack int) router.Reach {
	switch {
	case !r.inUse():
		return router.NoRoute
	case r.in.Stacks[stack].Forwards():
		return router.Refuses
	}
	return router.Reaches
}

// Frozen has only the port to name, as all routes follow the rest of the StackSet's block.
func (r *route) Frozen(stack int) []string {
	if r.block != nil && !r.in.LeadsTo(stack, intstr.FromInt32(r.block.BackendPort)) {
		return []string{"spec.httpRoute.backendPort"}
	}
	return nil
}

func (r *route) CheckWeights(weights traffic.Weights) string {
	if r.inUse() && weights.Count() > maxBackends {
		return "an HTTPRoute can give weight to 16 Stacks, and more are asked for: give fewer any weight"
	}
	return ""
}

func (r *route) CompleteSince() (time.Time, bool) {
	for i := range r.shares {
		if r.shares[i].Weight > 0 && r.Reach(i) != router.Reaches {
			return time.Time{}, false
		}
	}
	return r.answers.acceptedAt, r.answers.recorded
}

func (r *route) PlanRemoval(b *change.Builder, after change.Task) {
	b.Remove(r.live, r.in.StackSet, TopicHTTPRoute, after)
}
