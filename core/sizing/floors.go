package sizing

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// floorRenewal is how often the lastTrafficIncrease of a Stack that waits for
// its pods is renewed. Renewing it on every pass would make each status write cause the next.
const floorRenewal = 10 * time.Second

// Floors is the prescaling of each Stack: the least size that it has while it gains traffic, and for a while after.
type Floors struct {
	Changes change.Set
	// stacks is nil if the StackSet does not prescale.
	stacks []v1.PrescalingStatus
}

// Status returns a Stack's prescaling as its status is to show it.
func (f Floors) Status(stack int) v1.PrescalingStatus {
	if f.stacks == nil {
		return v1.PrescalingStatus{}
	}
	return f.stacks[stack]
}

// Of returns a Stack's floor, or 0.
func (f Floors) Of(stack int) int32 { return f.Status(stack).Replicas }

// Renewed returns the floors with the present time as the last increase of each Stack that gains traffic now.
func (f Floors) Renewed(clock *model.Clock, gains func(stack int) bool) Floors {
	renewed := slices.Clone(f.stacks)
	for i := range renewed {
		if renewed[i].Active && gains(i) {
			renewed[i].LastTrafficIncrease = clock.Stored()
		}
	}
	return Floors{stacks: renewed}
}

// PlanFloors gives each Stack that is to gain traffic a floor, in proportion to what serves the traffic now.
func PlanFloors(scope *change.Scope, o *observed.State, want *desired.State) Floors {
	resetDelay, on := traffic.Prescaling(o.StackSet)
	if !on || !o.Routed || o.Referent != nil {
		return Floors{}
	}
	b := scope.Builder()
	capacity := capacityOf(o)
	floors := make([]v1.PrescalingStatus, len(o.Stacks))
	for i := range o.Stacks {
		s, weight := &o.Stacks[i], want.Stacks[i].Weight
		recorded := s.Status.Prescaling
		switch {
		case s.Live.Podless || want.Stacks[i].Size.Mode != desired.FromSpec:
		case o.Routes.Grows(i, weight) && o.Routes.Serves():
			floors[i] = floorToGain(scope.Clock, s, weight, &capacity)
		case recorded.Active && !scope.Clock.Passed(lastIncrease(&recorded).Add(resetDelay)):
			floors[i] = recorded
		}
		if capped(s, &floors[i], &capacity) {
			warnOfCap(b, s.Stack)
		}
	}
	return Floors{Changes: b.Set, stacks: floors}
}

func capacityOf(o *observed.State) (capacity traffic.Capacity) {
	for i := range o.Stacks {
		if s := &o.Stacks[i]; !s.Leaving() {
			capacity.Add(s.Live.Size, o.Routes.Shares[i].Weight, &s.Status.Prescaling)
		}
	}
	return capacity
}

func lastIncrease(status *v1.PrescalingStatus) time.Time {
	return ptr.Deref(status.LastTrafficIncrease, metav1.Time{}).Time
}

// floorToGain keeps a recorded floor that was worked out for the weight, or for more.
func floorToGain(
	clock *model.Clock, s *observed.Stack, weight traffic.Weight, capacity *traffic.Capacity,
) v1.PrescalingStatus {
	floor := s.Status.Prescaling
	if !floor.Active || traffic.FromPercent(floor.DesiredTrafficWeight) < weight {
		replicas := cmp.Or(capacity.For(weight), s.Replicas())
		if autoscaler := s.Spec.Autoscaler; autoscaler != nil {
			replicas = min(replicas, autoscaler.MaxReplicas)
		}
		floor = v1.PrescalingStatus{Active: true, DesiredTrafficWeight: weight.AsPercent(), Replicas: replicas}
	}
	if floor.LastTrafficIncrease == nil || clock.Passed(lastIncrease(&floor).Add(floorRenewal)) {
		floor.LastTrafficIncrease = clock.Stored()
	}
	return floor
}

// capped reports whether a floor stops at the autoscaler's maximum, short of what its weight needs.
func capped(s *observed.Stack, floor *v1.PrescalingStatus, capacity *traffic.Capacity) bool {
	autoscaler := s.Spec.Autoscaler
	return floor.Active && autoscaler != nil && floor.Replicas == autoscaler.MaxReplicas &&
		capacity.For(traffic.FromPercent(floor.DesiredTrafficWeight)) > autoscaler.MaxReplicas
}
