package traffic

import (
	"fmt"
	"math"
	"slices"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Spec is what the entries of spec.traffic ask for.
type Spec struct {
	// Amounts has the relative amount for each Stack. Of two entries for a Stack, the last counts.
	Amounts []v1.Weight
	// Unknown holds the names that are given weight, but are no Stack that can take it.
	Unknown []string
}

// ReadSpec reads spec.traffic for a number of Stacks. find returns the position of a named Stack, or a negative
// number. One bad weight voids the whole list, as the others would then be shares of something that nobody meant.
func ReadSpec(entries []v1.DesiredTraffic, stacks int, find func(name string) int) (Spec, error) {
	spec := Spec{Amounts: make([]v1.Weight, stacks)}
	for at, entry := range entries {
		if !(entry.Weight >= 0 && entry.Weight <= math.MaxFloat64) {
			return Spec{}, fmt.Errorf("spec.traffic[%d].weight is %v: use 0 or more", at, entry.Weight)
		}
		if i := find(entry.StackName); i >= 0 {
			spec.Amounts[i] = entry.Weight
			continue
		}
		spec.Unknown = slices.DeleteFunc(spec.Unknown, func(earlier string) bool { return earlier == entry.StackName })
		if entry.Weight != 0 {
			spec.Unknown = append(spec.Unknown, entry.StackName)
		}
	}
	return spec, nil
}
