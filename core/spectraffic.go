package core

import (
	"math"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// specTraffic is what spec.traffic asks for.
type specTraffic struct {
	// weights is nil or all zero if it asks for nothing that can be had.
	weights traffic.Weights
	// complete means that the weights say all that it does, so that writing them back loses nothing.
	complete bool
}

// readSpecTraffic reads spec.traffic, and reports what is wrong with it.
func readSpecTraffic(b *change.Builder, o *observed.State) specTraffic {
	const event = change.EventTrafficNotSwitched
	set := o.StackSet
	if err := model.CheckLength("spec.traffic", len(set.Spec.Traffic)); err != nil {
		b.Stall(set, v1.ReasonLimitExceeded, event, "%v", err)
		return specTraffic{}
	}
	find := func(name string) int { return o.FindVersion(o.StackMeant(name)) }
	spec, err := traffic.ReadSpec(set.Spec.Traffic, len(o.Stacks), find)
	if err != nil {
		b.Stall(set, v1.ReasonInvalidWeights, event, "%v. The present weights stay", err)
		return specTraffic{}
	}
	var unknown []string
	for _, name := range spec.Unknown {
		if b.HasFailed(model.Key{Kind: model.KindStack, Namespace: set.Namespace, Name: o.StackMeant(name)}) {
			return specTraffic{} // Its creation has just failed, or may yet succeed. Its share is not for the others.
		}
		unknown = append(unknown, strconv.Quote(name))
	}
	if len(unknown) > 0 {
		b.Stall(set, v1.ReasonUnknownStack, event, "spec.traffic names %s, but this StackSet has no such Stack: "+
			"correct or remove the entry. Until then the other Stacks serve", strings.Join(unknown, ", "))
	}
	return specTraffic{weights: traffic.Normalise(spec.Amounts, traffic.PrecisionOf(set)), complete: len(unknown) == 0}
}

// writeBack puts the desired weights, and the annotations that the routers' flags impose, into the
// StackSet. Like every write it is conditional, so it cannot undo an edit that this pass has not seen.
func writeBack(scope *change.Scope, o *observed.State, want *desired.State) change.Set {
	if o.Standalone() {
		return change.Set{}
	}
	set := o.StackSet
	weights := want.Next
	if set.Spec.Failover {
		weights = want.Weights() // A share that is only lent stays in the spec.
	}
	rewrite := want.WriteBack && !specSays(o, weights)
	var annotations []change.Annotation
	for _, r := range o.Routes.Routers() {
		if annotation := r.Annotation(o.Container); annotation.Key != "" {
			annotations = append(annotations, annotation)
		}
	}
	if !rewrite && annotations == nil {
		return change.Set{}
	}
	b := scope.Builder()
	change.Edit(b, set, change.Intent{Owner: set, Topic: change.TopicStackSet}, func(edited *v1.StackSet) {
		if want.WriteBack {
			edited.Spec.Traffic = specEntries(o, weights)
		}
		for _, annotation := range annotations {
			change.Annotate(edited, annotation)
		}
	})
	return b.Set
}

// specEntries returns weights in the form of spec.traffic.
func specEntries(o *observed.State, weights traffic.Weights) []v1.DesiredTraffic {
	entries := make([]v1.DesiredTraffic, 0, weights.Count())
	for i, weight := range weights {
		if weight > 0 {
			entries = append(entries, v1.DesiredTraffic{StackName: asWritten(o, o.Stacks[i].Name), Weight: weight.AsPercent()})
		}
	}
	return entries
}

// asWritten returns a Stack's name as spec.traffic spells it, so that a write-back leaves the user's dots.
func asWritten(o *observed.State, stack string) string {
	for _, entry := range o.StackSet.Spec.Traffic {
		if o.StackMeant(entry.StackName) == stack {
			return entry.StackName
		}
	}
	return stack
}

// specSays reports whether spec.traffic is what specEntries gives for some weights, short of floating-point noise.
func specSays(o *observed.State, weights traffic.Weights) bool {
	entries := o.StackSet.Spec.Traffic
	if len(entries) != weights.Count() {
		return false
	}
	for i, weight := range weights {
		if weight == 0 {
			continue
		}
		near := math.Abs(float64(entries[0].Weight-weight.AsPercent())) < 1e-9
		if o.StackMeant(entries[0].StackName) != o.Stacks[i].Name || !near {
			return false
		}
		entries = entries[1:]
	}
	return true
}
