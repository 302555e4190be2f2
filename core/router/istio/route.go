package istio

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// route is a StackSet's VirtualService, which may be yet to be made, or on its way out.
type route struct {
	router.NoRoutes
	in     *router.Input
	naming naming
	// block is nil if the StackSet has dropped it, and live is nil if the object does not exist.
	block *v1.VirtualService
	live  *VirtualService
	// rules holds those that the live object was made from, which Istio's webhook has accepted.
	rules []v1.VirtualServiceRule

	split router.Split
	// pushed is the record that the push time is over.
	pushed record
}

func readRoute(in *router.Input, live *VirtualService, assumed traffic.Weights) *route {
	r := &route{in: in, naming: namingOf(in.Container), block: in.StackSet.Spec.VirtualService, live: live}
	var split router.LiveSplit
	if live != nil {
		r.rules, r.pushed = rulesIn(live.Spec.HTTP), readRecord(live, v1.AnnotationAcknowledged)
		split = r.liveSplit()
	}
	r.split = router.ReadSplit(in, split, assumed)
	return r
}

func (r *route) liveEntries() []Entry {
	if r.live == nil {
		return nil
	}
	return r.live.Spec.HTTP
}

// stackAt returns the position of the Stack whose Service a destination is.
func (r *route) stackAt(host string) (int, bool) {
	return router.StackBehind(r.in.Container, serviceOf(host, r.naming.namespace))
}

func (r *route) liveSplit() router.LiveSplit {
	split := router.LiveSplit{ChangedAt: r.pushed.at}
	for _, target := range weightedTargets(r.live.Spec.HTTP) {
		service := serviceOf(target.Destination.Host, r.naming.namespace)
		split.Weighted = append(split.Weighted, router.WeightedService{Name: service, Weight: target.Weight})
	}
	hosts := hostsIn(r.live.Spec.HTTP)
	if !r.pushed.current {
		hosts = append(hosts, strings.Fields(r.live.Annotations[v1.AnnotationEarlierBackends])...)
	}
	for _, host := range hosts {
		split.Named = append(split.Named, serviceOf(host, r.naming.namespace))
	}
	return split
}

// wanted reports whether the StackSet asks for the route, and can have it.
func (r *route) wanted() bool { return r.block != nil && r.in.Off(KindVirtualService) == "" }

// inUse reports whether there is a VirtualService, or is to be one.
func (r *route) inUse() bool { return r.live != nil || r.wanted() }

func (r *route) State() router.State {
	return router.State{
		Shares: r.split.Shares, OwnWeights: r.split.OwnWeights, Exists: r.live != nil, Unconfirmed: r.unconfirmed(),
	}
}

// Reach refuses a forwarding Stack, as it has no pods behind its Service.
func (r *route) Reach(stack int) router.Reach {
	switch {
	case !r.inUse():
		return router.NoRoute
	case r.in.Stacks[stack].Forwards():
		return router.Refuses
	}
	return router.Reaches
}

// Frozen has only the port to name, as the route follows the rest of the StackSet's block.
func (r *route) Frozen(stack int) []string {
	if r.block != nil && !r.in.LeadsTo(stack, intstr.FromInt32(r.block.BackendPort)) {
		return []string{blockPath + ".backendPort"}
	}
	return nil
}

func (r *route) CompleteSince() (time.Time, bool) {
	for i := range r.split.Shares {
		if r.split.Shares[i].Weight > 0 && r.Reach(i) != router.Reaches {
			return time.Time{}, false
		}
	}
	if !r.pushed.current {
		return time.Time{}, false
	}
	return model.EndOfSecond(r.live.CreationTimestamp.Time).Add(r.pushTime()), true
}

// PlanRemoval waits for the last push, as the object holds the only record of the Stacks that proxies still reach.
func (r *route) PlanRemoval(b *change.Builder, after change.Task) {
	b.Remove(r.live, r.in.StackSet, TopicVirtualService, after.BlockedIf(!r.pushed.current))
}
