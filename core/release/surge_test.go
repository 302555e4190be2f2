package release

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/traffic"
)

func TestRoundsOfThreeReplicas(t *testing.T) {
	for size, want := range []traffic.Weight{0, 3300, 6600, 10000, 10000} {
		fixtures.Expect(t, fmt.Sprint("the weight for ", size), weightFor(3, int32(size)), want)
	}
	for weight, want := range map[traffic.Weight]int32{0: 0, 1: 1, 3400: 1, 3500: 2, 6700: 2, 6800: 3, 10000: 3} {
		fixtures.Expect(t, fmt.Sprint("the size to keep for ", int(weight)), sizeToKeep(3, weight), want)
	}
}

// The base is at most 10,000, beyond which one replica carries less than the least weight.
func TestRoundsNeverOverloadAndNeverStall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.OneOf(rapid.Int32Range(1, 120), rapid.Int32Range(1, 10_000)).Draw(t, "base")
		size := rapid.Int32Range(1, base).Draw(t, "size")
		weight, most := weightFor(base, size), mostWeightKept(base, size)
		for claim, holds := range map[string]bool{
			"no replica gets more than its share": int64(weight)*int64(base) <= int64(size)*int64(traffic.Total),
			"each further replica takes traffic":  weight > weightFor(base, size-1),
			"the loser frees as many replicas":    sizeToKeep(base, traffic.Total-weight) <= base-size,
			"the loser frees no more":             sizeToKeep(base, traffic.Total-weight) >= base-size,
			"the most weight kept fits the size":  most >= weight && sizeToKeep(base, most) <= size,
		} {
			if !holds {
				t.Errorf("it is not so that %s", claim)
			}
		}
	})
}
