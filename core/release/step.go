package release

import (
	"cmp"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultStepDeadline = 10 * time.Minute
	// maxReplicas keeps sums of sizes far from overflowing.
	maxReplicas = 1_000_000
)

// resolvedStep is a step with the weight and the size that it leaves out filled in.
type resolvedStep struct {
	v1.Step
	weight traffic.Weight
	size   int32
}

// step returns the step that the attempt is at. While the first Stack has never been
// ready, there is no traffic to share, and the candidate gets the size to take all of it.
func (v *view) step() resolvedStep {
	step := stepOf(v.status)
	if v.state == Stepping && v.awaitsFirst() {
		return resolvedStep{Step: v1.Step{Deadline: step.Deadline}, size: v.status.BaseReplicas}
	}
	if v.restored() {
		step = v.restoredStep(step)
	}
	return v.dividedStep(step)
}

func stepOf(status *v1.ReleaseStatus) resolvedStep {
	return resolveStep(status.Plan, status.Step, status.BaseReplicas)
}

// promotionStep and watchStep are the numbers of the two steps that follow a plan's own.
func promotionStep(plan *v1.Release) int32 { return int32(len(plan.Steps)) + 1 }

func watchStep(plan *v1.Release) int32 { return promotionStep(plan) + 1 }

// resolveStep returns the step of a number. The promotion and the watch have all traffic at the base size.
// A step without a weight keeps the last one's, and one without a size grows to what its weight takes.
func resolveStep(plan *v1.Release, number, base int32) resolvedStep {
	switch {
	case number == watchStep(plan) && plan.Watch != nil:
		return resolvedStep{Step: v1.Step{Wait: &plan.Watch.Duration}, weight: traffic.Total, size: base}
	case number >= promotionStep(plan):
		return resolvedStep{weight: traffic.Total, size: base}
	}
	var resolved resolvedStep
	for _, step := range plan.Steps[:max(number, 0)] {
		resolved.Step = step
		if step.Weight != nil {
			resolved.weight = traffic.FromPercent(*step.Weight)
		}
		if step.Replicas != nil && plan.Split == v1.SplitReplicas {
			resolved.weight = weightOfReplicas(&step, base)
		}
		if step.Replicas != nil {
			resolved.size = countOf(step.Replicas, base)
		} else {
			resolved.size = max(resolved.size, sizeFor(base, resolved.weight), 1)
		}
	}
	return resolved
}

// countOf takes a count that checkCount has passed. A percentage is of the base, and is rounded up.
func countOf(count *intstr.IntOrString, base int32) int32 {
	if count.Type == intstr.Int {
		return count.IntVal
	}
	percent, _ := intstr.GetScaledValueFromIntOrPercent(count, 100, true)
	return int32(min((int64(percent)*int64(base)+99)/100, maxReplicas))
}

// sizeFor is the size that a weight takes, rounded up, if the base size takes all traffic.
func sizeFor(base int32, weight traffic.Weight) int32 {
	return int32(min((int64(base)*int64(weight)+int64(traffic.Total)-1)/int64(traffic.Total), math.MaxInt32))
}

// deadlineOf returns a step's own deadline, which may be nil, or else the plan's.
func deadlineOf(plan *v1.Release, own *metav1.Duration) time.Duration {
	if set := cmp.Or(own, plan.StepDeadline); set != nil {
		return set.Duration
	}
	return defaultStepDeadline
}
