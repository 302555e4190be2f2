package gateway

import (
	"cmp"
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

	split   router.Split
	answers answers
}

func (p Protocol) readRoute(in *router.Input, stored model.Object, assumed traffic.Weights) *route {
	r := &route{
		Protocol: p, in: in, block: p.blockOf(&in.StackSet.Spec.Routing), live: p.view(stored), stored: stored,
	}
	if r.block != nil {
		r.blockHash = model.Hash(r.block)
		r.refusedParent, r.keptParent = p.checkMeshParents(in.StackSet.Namespace, r.block, r.live)
		r.invalid = cmp.Or(p.checkBlock(r.block), r.refusedParent)
	}
	var split router.LiveSplit
	if r.live != nil {
		r.answers = p.readAnswers(r.live)
		split = r.liveSplit()
	}
	r.split = router.ReadSplit(in, split, assumed)
	return r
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

func (r *route) liveSplit() router.LiveSplit {
	split := router.LiveSplit{ChangedAt: r.answers.recordedAt}
	for _, backend := range weightedBackends(r.live) {
		service := router.WeightedService{Name: string(backend.Name), Weight: ptr.Deref(backend.Weight, 1)}
		split.Weighted = append(split.Weighted, service)
	}
	if !r.answers.recorded {
		split.Named = strings.Fields(r.live.Annotations[v1.AnnotationEarlierBackends])
	}
	for i := range r.live.Spec.Rules {
		rule := &r.live.Spec.Rules[i]
		for _, backend := range rule.BackendRefs {
			split.Named = append(split.Named, string(backend.Name))
		}
		for _, filter := range rule.Filters {
			if filter.RequestMirror != nil {
				split.Named = append(split.Named, string(filter.RequestMirror.BackendRef.Name))
			}
		}
	}
	return split
}

// wanted reports whether the StackSet asks for the route, and can have it.
func (r *route) wanted() bool { return r.block != nil && r.in.Off(r.kind()) == "" }

// renderable reports whether objects can be made from the StackSet's block.
func (r *route) renderable() bool { return r.wanted() && r.invalid == nil }

// inUse reports whether there is a route, or is to be one.
func (r *route) inUse() bool { return r.live != nil || r.wanted() }

func (r *route) State() router.State {
	return router.State{
		Shares: r.split.Shares, OwnWeights: r.split.OwnWeights, Exists: r.live != nil, Unconfirmed: r.unconfirmed(),
	}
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
	for i := range r.split.Shares {
		if r.split.Shares[i].Weight > 0 && r.Reach(i) != router.Reaches {
			return time.Time{}, false
		}
	}
	return r.answers.acceptedAt, r.answers.recorded
}

func (r *route) PlanRemoval(b *change.Builder, after change.Task) {
	b.Remove(r.stored, r.in.StackSet, r.topic(), after)
}
