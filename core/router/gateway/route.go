package gateway

import (
	"cmp"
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

// route is a StackSet's HTTPRoute or GRPCRoute, which may be yet to be made, or on its way out.
type route struct {
	router.NoRoutes
	Protocol
	in *router.Input
	// block is nil if the StackSet has dropped it, and live is nil if the object does not exist.
	block *v1.HTTPRoute
	live  *gwv1.HTTPRoute
	// stored is the object that live is a view of. A write must start from it.
	stored model.Object
	// invalid says why nothing can be rendered from the block, if so. That may be refusedParent.
	invalid error
	// refusedParent and keptParent are the results of checkMeshParents.
	refusedParent, keptParent error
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

func (p Protocol) readRoute(in *router.Input, stored model.Object, assumed traffic.Weights) *route {
	r := &route{
		Protocol: p, in: in, block: p.blockOf(&in.StackSet.Spec.Routing), live: p.view(stored), stored: stored,
		shares: make([]router.Share, len(in.Stacks)),
	}
	if r.block != nil {
		r.blockHash = model.Hash(r.block)
		r.refusedParent, r.keptParent = p.checkMeshParents(in.StackSet.Namespace, r.block, r.live)
		r.invalid = cmp.Or(p.checkBlock(r.block), r.refusedParent)
	}
	weights := router.FillUp(in.Container, assumed)
	if r.live != nil {
		r.answers = p.readAnswers(r.live)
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

// weightedBackends returns those of the first rule that has any. The rules of detours come after all others.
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
func (r *route) wanted() bool { return r.block != nil && r.in.Off(r.kind()) == "" }

// renderable reports whether objects can be made from the StackSet's block.
func (r *route) renderable() bool { return r.wanted() && r.invalid == nil }

// inUse reports whether there is a route, or is to be one.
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
		return []string{r.field() + ".backendPort"}
	}
	return nil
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
	b.Remove(r.stored, r.in.StackSet, r.topic(), after)
}
