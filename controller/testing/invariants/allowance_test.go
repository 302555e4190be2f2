package invariants

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWeightsAndSizesKeepToTheAllowance(t *testing.T) {
	// Four of five pods may carry all traffic, so one carries a quarter. a and b have half of it, and three pods each.
	releasing := func(deed func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.halves()
			edit(c.they, theSet(), func(set *v1.StackSet) {
				set.Spec.Release = &v1.Release{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromString("10%"))}
				set.Status.Release = &v1.ReleaseStatus{Plan: set.Spec.Release, BaseReplicas: 5, Stable: "a", Candidate: "b"}
			})
			deed(c)
		}
	}
	shift := func(c *cluster, to float64) { c.we.put(segment("b", to, 1), segment("a", 0, to)) }
	run(t, map[string]scenario{
		"what three pods carry": {play: releasing(func(c *cluster) { shift(c, .25) })},
		"more than that": {
			want: "Allowance: gives 80% to b, which has 3 ready of the 4 units",
			play: releasing(func(c *cluster) { shift(c, .2) }),
		},
		"more, from a dead Stack": {play: releasing(func(c *cluster) {
			c.crash("a")
			shift(c, 0)
		})},
		"shrinking to the share": {play: releasing(func(c *cluster) { c.we.put(deployment("a", 2, 2)) })},
		"shrinking below it": {
			want: "Allowance: leaves a 1 of the 4 units",
			play: releasing(func(c *cluster) { c.we.put(deployment("a", 1, 1)) }),
		},
		"shrinking before the drain": {want: "Allowance: had 50% within the drain time", play: releasing(func(c *cluster) {
			shift(c, .25)
			c.wait(9 * time.Second)
			c.we.put(deployment("a", 1, 1))
		})},
		"shrinking after it": {play: releasing(func(c *cluster) {
			shift(c, .25)
			c.wait(10 * time.Second)
			c.we.put(deployment("a", 1, 1))
		})},
	})
}
