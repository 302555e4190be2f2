package sizing

import (
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/traffic"
)

// Division shares one size out between the Stacks, for a StackSet in which a weight is a share of the pods.
//
// It keeps no record. A Stack has the larger of the parts for its present and its desired weight, so the receiver grows
// first, and the giver shrinks once the weight has moved and drained.
//
//	10 pods, from 100/0 to 70/30    giver  receiver
//	grow                              10      3
//	shift, drain                      10      3
//	shrink                             7      3
type Division struct {
	o *observed.State
	// Parts holds those for the desired weights.
	Parts   []int32
	present []int32
}

// Divide shares a size out, for the weights that the Stacks have and for those that they are to have.
func Divide(o *observed.State, size int32, present, wanted traffic.Weights) Division {
	return Division{o: o, Parts: traffic.Apportion(size, wanted), present: traffic.Apportion(size, present)}
}

// Size returns a Stack's size. It pins any autoscaler, which would otherwise undo the share.
// drained means that the routers have had time to follow the present weights.
func (d Division) Size(stack int, drained bool) desired.Size {
	part := max(d.Parts[stack], d.present[stack])
	if part == 0 && !model.RunsWorkers(d.o.StackSet) {
		// Pods that get no request do no harm, so they stay for a preview or a way back, as any idle Stack's do.
		return desired.Size{Mode: desired.Hold, Replicas: 1, NoShrink: true}
	}
	return desired.Size{Mode: desired.Hold, Replicas: part, NoShrink: !drained}
}

// DivideByHand divides spec.replicas between Stacks whose weights no release sets, if it is to be divided.
// A Stack that is to have all traffic has the whole size anyway.
func DivideByHand(clock *model.Clock, o *observed.State, stacks []desired.Stack, wanted traffic.Weights) {
	scale := o.StackSet.Spec.Replicas
	if scale == nil || !model.Divided(o.StackSet) {
		return
	}
	division := Divide(o, *scale, o.Routes.Weights(), wanted)
	for i := range stacks {
		if o.Stacks[i].IsVersion() && wanted[i] < traffic.Total {
			stacks[i].Size = division.Size(i, Drained(clock, o, i))
		}
	}
}

// Drained reports whether the routers have had time to follow a Stack's present weight, as far as they say.
func Drained(clock *model.Clock, o *observed.State, stack int) bool {
	return !o.Routes.InTransit() && clock.Passed(o.Routes.Shares[stack].ChangedAt.Add(o.Drain()))
}
