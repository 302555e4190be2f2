package release

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Where a weight is a share of the pods, the base is divided between the Stacks, and the stable one does not keep it.

func (v *view) divided() bool { return model.Divided(v.set) }

// shrinksByWeight reports whether a Stack of the attempt under way loses units with each part of its traffic.
func (v *view) shrinksByWeight() bool {
	return v.state != Idle && (v.status.Plan.MaxSurge != nil || v.divided())
}

// mustNotShrink says why the stable Stack has to keep the base, though its weight would take less. No such attempt
// starts, but the routers or spec.release.split may change under one.
func (v *view) mustNotShrink() error {
	if v.state != Stepping && v.state != Promoting || !v.shrinksByWeight() {
		return nil
	}
	plan := *v.status.Plan
	plan.Split = v.set.Spec.Release.Split
	return v.o.Routes.CheckRelease(&plan)
}

// timesWeights reports whether the status says since when the weights have held. Weights
// by hand divide the size outside an attempt too, and workers have no route to tell that time.
func (v *view) timesWeights() bool { return v.shrinksByWeight() || v.status.Overridden && v.divided() }

// divide replaces the sizes of the Stacks that are to have less than all traffic by their parts of the whole.
func (v *view) divide(g *goal, stepSize int32) {
	whole := v.sizeToDivide(g)
	if whole == 0 {
		return
	}
	division := sizing.Divide(v.o, whole, v.weights, g.weights)
	g.parts = division.Parts
	for i, weight := range g.weights {
		retired := weight == 0 && i != g.stable && history.Failed(v.record(i))
		if weight == traffic.Total || retired || !v.o.Stacks[i].IsVersion() {
			continue
		}
		size := division.Size(i, v.drained(i))
		// A step's size holds without any weight too, as for a preview, or for a candidate that is to recover.
		if i == g.candidate && !v.status.Overridden {
			g.parts[i] = max(g.parts[i], stepSize)
			size = desired.Size{Mode: desired.Hold, Replicas: max(size.Replicas, stepSize), NoShrink: !v.drained(i)}
		}
		g.stacks[i].Size = size
	}
}

// sizeToDivide returns the size that serves all traffic, or 0 if the Stacks are not to share it.
func (v *view) sizeToDivide(g *goal) int32 {
	switch {
	case !v.divided() || g.stable == none || v.awaitsFirst():
		return 0
	case v.state == Watching && !model.RunsWorkers(v.set):
		return 0 // Requests could not wait for the previous Stack to grow again.
	case v.state != Idle:
		return v.status.BaseReplicas
	case v.set.Spec.Replicas != nil:
		return v.scale()
	case v.o.Stacks[g.stable].Spec.Autoscaler != nil:
		return 0 // Only the autoscaler knows the size, and no attempt has recorded it.
	}
	return v.ownSize(g.stable)
}

// dividedStep gives a step the part of the base that its weight takes. It gets more only if it asks for that.
func (v *view) dividedStep(step resolvedStep) resolvedStep {
	if !v.divided() || step.weight == 0 {
		return step
	}
	// The order is that of the Stacks, which settles a tie.
	weights, candidate := traffic.Weights{traffic.Total - step.weight, step.weight}, 1
	if v.status.Candidate < v.status.Stable {
		weights, candidate = traffic.Weights{step.weight, traffic.Total - step.weight}, 0
	}
	part := traffic.Apportion(v.status.BaseReplicas, weights)[candidate]
	if step.Replicas == nil || v.status.Plan.Split == v1.SplitReplicas {
		step.size = part
	} else {
		step.size = max(step.size, part)
	}
	return step
}

// weightOfReplicas returns the weight of a step that gives replicas under spec.release.split. A count leaves
// the stable Stack a unit, or a canary of one would replace an application that has been scaled down to one.
func weightOfReplicas(step *v1.Step, base int32) traffic.Weight {
	units, whole := int64(countOf(step.Replicas, 100)), int64(100)
	if step.Replicas.Type == intstr.Int {
		whole = max(int64(base), 2)
		units = min(units, whole-1)
	}
	weight := traffic.Weight(min((units*int64(traffic.Total)+whole/2)/whole, int64(traffic.Total)))
	left := traffic.Total
	for _, arm := range armWeights(step) {
		left -= arm
	}
	return min(max(weight, 1), left)
}

// checkSplit checks what only a plan with spec.release.split must keep to.
func checkSplit(plan *v1.Release) error {
	if plan.Split != v1.SplitReplicas {
		return nil
	}
	switch {
	case plan.KeepPrevious != nil:
		return errors.New("spec.release.keepPrevious would leave the old version at work: remove it, or spec.release.split")
	case plan.Sticky != nil:
		return errors.New("spec.release.sticky keeps browsers on the stable Stack, " +
			"which spec.release.split shrinks by its weight: remove one of them")
	}
	for i := range plan.Steps {
		if err := checkSplitStep(&plan.Steps[i], i == 0); err != nil {
			return fmt.Errorf("spec.release.steps[%d]%w", i, err)
		}
	}
	return nil
}

func checkSplitStep(step *v1.Step, first bool) error {
	switch {
	case step.Weight != nil && step.Replicas != nil:
		return errors.New(" has weight and replicas, and under spec.release.split each follows from the other: remove one")
	case step.Weight != nil && traffic.FromPercent(*step.Weight) == 0:
		return errors.New(".weight is 0, which under spec.release.split gives the new version no pod: raise it")
	case step.Weight == nil && step.Replicas == nil && first:
		return errors.New(" gives the new version no pod under spec.release.split: set weight or replicas")
	case step.Replicas != nil && step.Replicas.Type == intstr.String && countOf(step.Replicas, 100) > 100:
		return fmt.Errorf(".replicas is %s, and under spec.release.split it is a share: give up to 100%%", step.Replicas)
	}
	return nil
}
