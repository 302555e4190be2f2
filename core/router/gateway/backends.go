package gateway

import (
	"fmt"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxBackends is the Gateway API's limit for one rule.
const maxBackends = 16

// MaxBackends implements router.Limited.
func (r *route) MaxBackends() int {
	if r.block != nil && r.block.MaxBackends > 0 {
		return min(int(r.block.MaxBackends), maxBackends)
	}
	return maxBackends
}

// CheckWeights lets traffic move among the backends that the route has, even if the limit was lowered below them.
func (r *route) CheckWeights(weights traffic.Weights) string {
	if !r.inUse() || weights.Count() <= r.MaxBackends() {
		return ""
	}
	for i, weight := range weights {
		if weight > 0 && (!r.split.OwnWeights || r.split.Shares[i].Weight == 0) {
			return r.backendLimit() + ", and more are asked for: give fewer any weight"
		}
	}
	return ""
}

func (r *route) backendLimit() string {
	limit := fmt.Sprintf("%s can give weight to %d Stacks", r.aRoute(), r.MaxBackends())
	if r.MaxBackends() < maxBackends {
		limit += " by " + r.field() + ".maxBackends"
	}
	return limit
}

// reportExcess tells of a route that stays above a limit which was lowered.
func (r *route) reportExcess(b *change.Builder, weights traffic.Weights) {
	if r.split.OwnWeights && weights.Count() > r.MaxBackends() {
		b.Stall(r.in.StackSet, v1.ReasonLimitExceeded, r.topic().Failure(),
			"%s, and %d have some: give fewer any weight", r.backendLimit(), weights.Count())
	}
}
