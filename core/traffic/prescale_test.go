package traffic_test

import (
	"math"
	"testing"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCapacity(t *testing.T) {
	type stack struct {
		size   int32
		actual traffic.Weight
		state  v1.PrescalingStatus
	}
	held := func(replicas int32, weight v1.Weight) v1.PrescalingStatus {
		return v1.PrescalingStatus{Active: true, Replicas: replicas, DesiredTrafficWeight: weight}
	}
	for name, test := range map[string]struct {
		stacks []stack
		asked  traffic.Weight
		want   int32
	}{
		"in proportion":                  {[]stack{{size: 10, actual: 10000}}, 3000, 3},
		"exactly, where floats round up": {[]stack{{size: 25, actual: 10000}}, 2800, 7},
		"rounded up":                     {[]stack{{size: 10, actual: 7000}, {3, 3000, held(3, 30)}}, 6000, 8},
		"an idle Stack adds nothing":     {[]stack{{size: 10, actual: 10000}, {size: 90}}, 3000, 3},
		"a held Stack adds its target":   {[]stack{{size: 10, actual: 10000}, {1, 0, held(20, 50)}}, 5000, 10},
		"a grown Stack adds its size":    {[]stack{{size: 10, actual: 7000}, {30, 3000, held(3, 30)}}, 5000, 20},
		"a grown idle one adds nothing":  {[]stack{{size: 10, actual: 10000}, {30, 0, held(3, 30)}}, 5000, 5},
		"no traffic":                     {[]stack{{size: 10}}, 5000, 0},
		"no overflow":                    {[]stack{{size: math.MaxInt32, actual: 1}}, 10000, math.MaxInt32},
	} {
		var capacity traffic.Capacity
		for _, s := range test.stacks {
			capacity.Add(s.size, s.actual, &s.state)
		}
		if got := capacity.For(test.asked); got != test.want {
			t.Errorf("%s: %v%% need %d replicas, want %d", name, test.asked, got, test.want)
		}
	}
}
