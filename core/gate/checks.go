package gate

import (
	"fmt"

	"github.com/stackshift-io/stackshift/core/autoscaler"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/service"
	"github.com/stackshift-io/stackshift/core/sizing"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Shortfall is why a Stack cannot take more traffic. The zero value means that it can.
type Shortfall struct {
	Reason  v1.Reason
	Message string
}

// None reports whether the Stack is ready for more traffic.
func (s Shortfall) None() bool { return s.Reason == "" }

// Check judges a Stack at a size. It gives the first shortfall that the checks find, in their order.
func Check(o *observed.State, stack int, size sizing.Size) Shortfall {
	checks := [...]struct {
		reason v1.Reason
		find   func(o *observed.State, stack int, size sizing.Size) string
	}{
		{v1.ReasonInvalidSpec, invalidSpec},
		{v1.ReasonPodsNotReady, tooFewReadyUnits},
		{v1.ReasonObjectsPending, unansweredWrite},
		{v1.ReasonObjectsPending, outdatedObject},
	}
	for _, check := range checks {
		if message := check.find(o, stack, size); message != "" {
			return Shortfall{check.reason, message}
		}
	}
	return Shortfall{}
}

// CheckAt judges a Stack at the size that it would be given with traffic, under a desired size and a floor.
func CheckAt(o *observed.State, stack int, want desired.Size, floor int32) Shortfall {
	return Check(o, stack, sizing.Of(&o.Stacks[stack], sizing.Needs{Desired: want, Floor: floor}))
}

func invalidSpec(o *observed.State, stack int, _ sizing.Size) string {
	switch s := &o.Stacks[stack]; {
	case s.Leaving():
		return "it is being deleted"
	case s.InvalidRoutes: // An invalid spec has invalid routes too.
		return "its spec is invalid"
	}
	return ""
}

func tooFewReadyUnits(o *observed.State, stack int, size sizing.Size) string {
	s := &o.Stacks[stack]
	live := &s.Live
	have, need := live.UpdatedReady, unitsNeeded(size, live.Size, o.StackSet.Spec.MinReadyPercent)
	switch {
	case live.Podless:
		return ""
	case !live.Exists || !live.Current || !live.Observed || live.Size < size.Replicas:
		// The counts are of another spec. One text for all these brief states saves a status write for each.
		have = 0
	case live.Size <= 0 || size.Replicas <= 0:
		return "it is scaled to zero"
	case have >= need:
		return ""
	}
	return live.Diagnosis.Explain(Readiness{Ready: have, Needed: need}.Describe(s.Workload.Traits().Units))
}

// Readiness is how many of a Stack's units are updated and ready, and how many the gate needs.
type Readiness struct {
	Ready, Needed int32
}

// Describe puts the counts into words, for units that are called so.
func (r Readiness) Describe(units string) string {
	return fmt.Sprintf("%d of the %d %s it needs are updated and ready", r.Ready, r.Needed, units)
}

// ReadinessOf applies the gate's count to a Stack's status, for a reader that cannot see its workload.
// The floor of prescaling counts only for a Stack that gains traffic.
func ReadinessOf(status *v1.StackStatus, minReadyPercent int, gains bool) Readiness {
	size := sizing.Size{Replicas: status.DesiredReplicas}
	if gains && status.Prescaling.Active {
		size.Floor = status.Prescaling.Replicas
	}
	return Readiness{
		Ready:  min(status.ReadyReplicas, status.UpdatedReplicas),
		Needed: unitsNeeded(size, status.DesiredReplicas, minReadyPercent),
	}
}

// unitsNeeded is how many units must be ready. minReadyPercent does not relax a floor.
func unitsNeeded(size sizing.Size, live int32, minReadyPercent int) int32 {
	if minReadyPercent <= 0 || minReadyPercent > 100 {
		minReadyPercent = 100
	}
	// An autoscaler is about to raise a smaller workload to its minimum.
	share := (int64(max(size.Replicas, size.Min, live))*int64(minReadyPercent) + 99) / 100
	return max(int32(share), size.Floor)
}

// unansweredWrite finds a write that may yet shrink the Stack.
func unansweredWrite(o *observed.State, stack int, _ sizing.Size) string {
	for _, key := range o.Unsettled {
		if o.Sizes(key, stack) {
			return "a write to its " + string(key.Kind) + " got no answer, and may yet be made"
		}
	}
	return ""
}

// outdatedObject finds a Service, autoscaler or route that is missing, or was made from an earlier spec.
func outdatedObject(o *observed.State, stack int, size sizing.Size) string {
	s := &o.Stacks[stack]
	var object string
	switch {
	case !s.NeedsNoService && !service.Current(s.Stack):
		object = "Service " + s.ServiceName
	case !autoscaler.Current(s.Stack, size):
		object = "HorizontalPodAutoscaler " + s.Name
	default:
		object = o.Routes.Pending(stack)
	}
	if object == "" {
		return ""
	}
	return object + " does not match the spec yet"
}
