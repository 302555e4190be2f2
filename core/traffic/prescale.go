package traffic

import (
	"math"
	"time"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const defaultResetDelay = 10 * time.Minute

// Prescaling reports whether a StackSet asks for prescaling, and for how long it outlasts a switch.
func Prescaling(set *v1.StackSet) (resetDelay time.Duration, on bool) {
	if _, on = set.Annotations[v1.AnnotationPrescale]; !on {
		return 0, false
	}
	resetDelay, err := time.ParseDuration(set.Annotations[v1.AnnotationPrescaleResetDelay])
	if err != nil {
		return defaultResetDelay, true
	}
	return resetDelay, true
}

// Capacity is how many replicas it takes to carry how much traffic.
type Capacity struct {
	replicas int64
	traffic  int64
}

// Add counts one Stack. One that is still held at its prescaled size counts with the weight
// it was sized for; otherwise every further step would be sized from an inflated ratio.
func (c *Capacity) Add(size int32, actual Weight, state *v1.PrescalingStatus) {
	replicas, traffic := size, actual
	if state.Active && size <= state.Replicas {
		replicas, traffic = state.Replicas, FromPercent(state.DesiredTrafficWeight)
	}
	if traffic > 0 {
		c.replicas += int64(replicas)
		c.traffic += int64(traffic)
	}
}

// For returns the replicas that a weight needs, or 0 if no traffic is carried.
func (c *Capacity) For(weight Weight) int32 {
	if c.traffic == 0 {
		return 0
	}
	return int32(min((int64(weight)*c.replicas+c.traffic-1)/c.traffic, math.MaxInt32))
}
