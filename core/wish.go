package core

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// wish is the desired weights. They have one origin, and reach the routes through the gate alone.
type wish struct {
	// weights is what to move to now. A release may be on its way to others.
	weights traffic.Weights
	trial   router.Trial
	// fallback means that nothing serves, and that the weights were chosen for want of any other.
	fallback bool
	// verbatim means that spec.traffic holds something that writing the weights back would lose.
	verbatim bool
}

func (p *planner) wish() wish {
	if !p.routed {
		return wish{weights: make(traffic.Weights, len(p.stacks)), verbatim: p.set.Spec.Release != nil}
	}
	if p.releasing() {
		return p.releaseWish()
	}
	w := wish{weights: p.withoutArms(p.table.Weights())}
	if !p.frozen() {
		w.weights, w.verbatim = p.askedWeights()
	}
	if w.weights.Sum() == 0 {
		w.weights = p.withoutArms(p.table.Weights())
		if w.fallback = w.weights.Sum() == 0; w.fallback {
			w.weights = p.fallback()
		} else if !w.verbatim && len(p.stacks) > 1 {
			p.Warn(p.set, v1.ReasonWeightsKept, change.EventTrafficNotSwitched, "spec.traffic gives no Stack any weight, so the present weights stay")
		}
	}
	for i, weight := range w.weights {
		p.stacks[i].desired = weight
	}
	return w
}

// askedWeights reads spec.traffic. The weights are all zero if it asks for nothing that can be had.
func (p *planner) askedWeights() (weights traffic.Weights, verbatim bool) {
	const event = change.EventTrafficNotSwitched
	entries := p.set.Spec.Traffic
	if len(entries) > MaxListLength {
		p.Stall(p.set, v1.ReasonLimitExceeded, event, "%v", tooLong("spec.traffic", len(entries)))
		return nil, true
	}
	amounts := make([]v1.Weight, len(p.stacks))
	var unknown []string
	for at, entry := range entries {
		if !(entry.Weight >= 0) || entry.Weight > math.MaxFloat64 {
			p.Stall(p.set, v1.ReasonInvalidWeights, event, "spec.traffic[%d].weight is %v: use 0 or more. The present weights stay", at, entry.Weight)
			return nil, true
		}
		if i, exists := p.c.StackIndex(entry.StackName); exists && !p.c.Stacks[i].Leaving() && !p.c.Stacks[i].IsArm() {
			amounts[i] = entry.Weight
			continue
		}
		name := strconv.Quote(entry.StackName)
		if unknown = slices.DeleteFunc(unknown, func(earlier string) bool { return earlier == name }); entry.Weight == 0 {
			continue
		}
		unknown = append(unknown, name)
		if slices.Contains(p.c.Tried, model.Key{Kind: model.KindStack, Namespace: p.set.Namespace, Name: entry.StackName}) {
			// Its creation has just failed, or may yet succeed. Its share is not for the others.
			return nil, true
		}
	}
	if len(unknown) > 0 {
		p.Stall(p.set, v1.ReasonUnknownStack, event,
			"spec.traffic names %s, but this StackSet has no such Stack: correct or remove the entry. Until then the other Stacks serve", strings.Join(unknown, ", "))
	}
	return traffic.Normalise(amounts, traffic.PrecisionOf(p.set)), len(unknown) > 0
}

// writeBack puts the desired weights, and the routing mode that the flags impose, into the StackSet.
// Like every write it is conditional, so it cannot undo an edit that this pass has not seen.
func (p *planner) writeBack(w wish) {
	entries := p.set.Spec.Traffic
	if !w.verbatim && (!p.routed || w.weights.Sum() > 0) {
		entries = p.entries(w.weights)
	}
	mode, annotate := router.ModeAnnotation(p.c)
	if !annotate && slices.EqualFunc(entries, p.set.Spec.Traffic, sameEntry) {
		return
	}
	change.Edit(&p.Builder, p.set, change.Desired{Owner: p.set, Topic: change.TopicStackSet}, func(want *v1.StackSet) {
		want.Spec.Traffic = entries
		if annotate {
			change.Annotate(want, change.Annotation{Key: v1.AnnotationTrafficSegments, Value: mode})
		}
	})
}

// entries returns weights in the form of spec.traffic.
func (p *planner) entries(weights traffic.Weights) []v1.DesiredTraffic {
	entries := make([]v1.DesiredTraffic, 0, len(p.set.Spec.Traffic))
	for i, weight := range weights {
		if weight > 0 {
			entries = append(entries, v1.DesiredTraffic{StackName: p.stacks[i].name, Weight: weight.AsPercent()})
		}
	}
	return entries
}

// sameEntry forgives floating-point noise.
func sameEntry(a, b v1.DesiredTraffic) bool {
	return a.StackName == b.StackName && math.Abs(float64(a.Weight-b.Weight)) < 1e-9
}
